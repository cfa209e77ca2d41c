// The colour of a vertex, as a hook first sees it.
#slot vertex
uniform vec4 mm_material_color;

#slot deform
color *= vec4(mm_paint, mm_instance.color.a) * mm_material_color;
