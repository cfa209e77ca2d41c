// Drops what lies outside a point, a line or a sphere. Where the alpha says which samples a
// fragment covers, an alpha of 0 does that for less.
#slot discard
if (mm_covering == 0.0) discard;
