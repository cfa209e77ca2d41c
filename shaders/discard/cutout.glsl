#slot fragment
uniform float mm_alpha_cutoff;

#slot discard
if (color.a < mm_alpha_cutoff) discard;
