#slot deform
mm_instance.scale.x = mm_keyframed(2, mm_instance.scale.xxxx).x;
