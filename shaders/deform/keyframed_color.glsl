#slot deform
mm_instance.color = mm_keyframed(3, mm_instance.color);
