// A faded instance keeps its holes, but must not become one.
#slot fragment
uniform float mm_alpha_cutoff;

#slot discard
if (mm_texel.a < mm_alpha_cutoff) discard;
