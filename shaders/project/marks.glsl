// What points and lines share. They are marks, whose size is in pixels.
#slot vertex
// `least_px` is what it takes to reach the centre of some pixel, where there are no samples.
float mm_radius_px(float least_px) {
    float size = mm_instance.size_px * mm_viewport.z;
    return 0.5 * (mm_target.x > 0.0 || size == 0.0 ? size : max(size, least_px));
}

// As near as the front of a ball of that size, so that the surface it lies on does not cut it.
vec4 mm_lifted(vec3 from_eye, float radius_px) {
    float lift = (radius_px + 1.0) / mm_viewport.w;
    from_eye -= mm_is_orthographic() ? mm_forward.xyz * lift : from_eye * min(lift, 0.25);
    return mm_clip_from_eye * vec4(from_eye, 1.0);
}

#slot fragment
#include "root.glsl"

float mm_covered(float radius_px, float distance_px) {
    return clamp(radius_px + 0.5 - distance_px, 0.0, min(2.0 * radius_px, 1.0));
}
