#slot deform
vec3 offset = mm_keyframed(0, vec4(0.0)).xyz;
mm_instance.shift += offset;
mm_keyframed_span -= offset;
