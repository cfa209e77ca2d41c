#slot deform
mm_paint *= mm_placement_texel(3).rgb;
