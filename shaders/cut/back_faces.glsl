// They are drawn only for the caps' sake.
#slot discard
if (!gl_FrontFacing && !mm_is_cap) discard;
