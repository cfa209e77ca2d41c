#slot deform
mm_keyframed_span += mm_keyframed(1, vec4(0.0)).xyz;
