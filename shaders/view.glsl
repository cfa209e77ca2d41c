// The view, and what differs between its two projections. Points are relative to the eye.
#include "View"

bool mm_is_orthographic() {
    return mm_forward.w > 0.5;
}

// The unit direction of the ray that passes through a point.
vec3 mm_ray_through(vec3 from_eye) {
    return mm_is_orthographic() ? mm_forward.xyz : normalize(from_eye);
}

// How far that ray has come. Parallel rays start level with the eye.
float mm_ray_length(vec3 from_eye) {
    return mm_is_orthographic() ? dot(from_eye, mm_forward.xyz) : length(from_eye);
}

// Device pixels that one unit covers there, across the view.
float mm_px_per_unit(vec3 from_eye) {
    return mm_viewport.w / (mm_is_orthographic() ? 1.0 : dot(from_eye, mm_forward.xyz));
}
