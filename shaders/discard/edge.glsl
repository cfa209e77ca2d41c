// The edge of a point, a line or a sphere is smoothed through the alpha.
#slot discard
color.a *= mm_covering;
