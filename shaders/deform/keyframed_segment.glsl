// Lays a segment between its blended ends, as segment_shape in scene/sets/fields does.
#slot deform
if (mm_is_keyframed) {
    vec4 q = normalize(mm_instance.rotation);
    vec3 along = vec3(2.0 * (q.xy * q.z + vec2(q.y, -q.x) * q.w), 1.0 - 2.0 * dot(q.xy, q.xy));
    vec3 span = along * mm_instance.scale.z + mm_keyframed_span;
    // Ends that meet leave only rounding, and then it is flattened to nothing.
    float has_length = float(length(span) > 1e-6 * abs(mm_instance.scale.z));
    float radius = abs(mm_instance.scale.x);
    mm_instance.rotation = mm_rotation_onto(span);
    mm_instance.scale = vec3(radius, vec2(radius, length(span)) * has_length);
}
