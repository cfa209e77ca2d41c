#slot shared
varying vec2 mm_v_uv;

#slot project
mm_v_uv = uv;
