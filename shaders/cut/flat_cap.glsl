#slot discard
mm_normal_spread = mm_is_cap ? 0.0 : mm_normal_spread;
