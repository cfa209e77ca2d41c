// Drops what lies outside a point, a line or a sphere, and smooths its edge through the alpha.
#slot discard
if (mm_covering == 0.0) discard;
color.a *= mm_covering;
