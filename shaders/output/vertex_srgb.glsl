// A plain point has one colour, so it is made sRGB once instead of in each fragment.
#slot project
color.rgb = srgb_from_linear(color.rgb);
