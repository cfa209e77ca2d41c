#slot place
mm_apply(mm_instance.linear, point, normal);
