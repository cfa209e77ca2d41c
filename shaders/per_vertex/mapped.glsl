// A column gives the colour, in place of the instance's and the vertex's. Their alpha stays.
#slot deform
mm_instance.color.rgb = color.rgb = vec3(1.0);
