#slot deform
mm_instance.scale = mm_keyframed(2, vec4(mm_instance.scale, 0.0)).xyz;
