// One straight piece of a long line has a colour at each end.
#slot project
vec4 last = vec4(linear_from_unit_srgb(mm_custom_end_color.rgb), mm_custom_end_color.a);
color = mix(color, last * mm_material_color, mm_line.share);
