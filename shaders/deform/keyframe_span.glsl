// What a segment's tracks add to the vector from its start to its end in the first keyframe.
#slot vertex
vec3 mm_keyframed_span = vec3(0.0);
