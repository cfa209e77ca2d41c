#slot project
vec3 shift = mm_cut_placement[3].xyz, unused = vec3(0.0);
mm_place(shift, unused);
vec3 origin = mm_origin() - shift;
mm_instance.shows = mm_instance.shows && !mm_is_cut(origin, mm_cutting.x, mm_cutting.y);
