// The track holds offsets from the first keyframe, which is the instance's own position.
#slot deform
mm_instance.shift += mm_keyframed(0, vec4(0.0)).xyz;
