#slot deform
mm_paint = linear_from_unit_srgb(mm_instance.color.rgb);
