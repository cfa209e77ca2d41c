#slot place
mm_apply_scale(mm_instance.scale, point, normal);
