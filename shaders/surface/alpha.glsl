#slot shared
varying float mm_v_alpha;

#slot project
mm_v_alpha = color.a;

#slot surface
color.a = mm_v_alpha;
