// An arrow's girth follows its length.
#slot deform
if (mm_is_keyframed) {
    vec3 vector = mm_keyframed(1, vec4(0.0)).xyz;
    mm_instance.rotation = mm_rotation_onto(vector);
    mm_instance.scale = vec3(length(vector));
}
