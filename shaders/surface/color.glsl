#slot shared
varying vec3 mm_v_color;

#slot project
mm_v_color = color.rgb;

#slot surface
color.rgb = mm_v_color * mm_texel.rgb;
