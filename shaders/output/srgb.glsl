#slot output
color.rgb = srgb_from_linear(color.rgb);
