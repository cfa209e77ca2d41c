#slot discard
if (!mm_is_cap && mm_is_cut(mm_from_eye, 0.0, mm_cutting.x)) discard;
