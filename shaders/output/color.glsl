#slot fragment
layout(location = 0) out vec4 mm_out_srgb;

#slot output
mm_out_srgb = color;
