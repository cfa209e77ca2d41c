#slot fragment
layout(location = 1) out vec4 mm_out_glow;

#slot output
mm_out_glow = vec4(mm_glow, color.a);
