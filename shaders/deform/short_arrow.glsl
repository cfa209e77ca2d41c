// An arrow's girth follows its length, but only down to that of one which is `least_px` long on
// the screen. It keeps a fifth of that length too. One of no length stays nothing.
#slot deform
vec3 tip = vec3(0.0, 0.0, 1.0), unused = tip;
mm_place(tip, unused);
float length_px = length(tip) * abs(mm_px_per_unit(mm_origin())) / mm_viewport.z;
float shortfall = length_px > 0.0 ? vec4(mm_custom_arrow_least_px).x / length_px : 0.0;
position *= max(vec3(1.0, 1.0, 0.2) * shortfall, 1.0);
