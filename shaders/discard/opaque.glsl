// What is left of an opaque surface is solid.
#slot discard
color.a = 1.0;
