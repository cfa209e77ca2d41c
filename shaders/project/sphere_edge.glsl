// Gives a sphere an edge one pixel wide.
#slot project
float radius = length(normal);
float depth = mm_is_orthographic() ? 1.0 : max(dot(position, mm_forward.xyz), radius);
mm_sphere_radius_px = radius * mm_viewport.w / depth;
