// A quad at a sphere's centre, in which each ray finds the surface. `normal` is a radius.
#slot shared
varying vec4 mm_v_quad; // From the centre, in radii. w is the radius.
varying vec4 mm_v_ray; // From the eye. w is the radius in pixels.

#slot vertex
float mm_sphere_radius_px = 1e9; // So many that the edge is hard.

#slot fragment
#include "root.glsl"

#slot project
float radius = length(normal);
// The quad must fill the cone of rays that graze the sphere.
float nearness = mm_is_orthographic() ? 0.0 : radius * radius / dot(position, position);
mm_instance.shows = mm_instance.shows && radius > 0.0 && nearness < 1.0;
float reach = inversesqrt(1.0 - nearness) + 1.0 / mm_sphere_radius_px;
vec3 sight = mm_ray_through(position);
vec3 right = normalize(cross(sight, abs(sight.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
vec3 corner = (right * mm_uv.x + cross(right, sight) * mm_uv.y) * reach;
mm_v_quad = vec4(corner, radius);
mm_v_ray = vec4(position + corner * radius, mm_sphere_radius_px);
gl_Position = mm_clip_from_eye * vec4(mm_v_ray.xyz, 1.0);

#slot surface
// This works from the centre, which keeps a far sphere exact.
vec3 sight = mm_ray_through(mm_v_ray.xyz);
vec3 nearest = mm_v_quad.xyz - sight * dot(mm_v_quad.xyz, sight);
float miss = mm_root(dot(nearest, nearest));
normal = nearest / max(miss, 1.0) - sight * mm_root(max(1.0 - miss * miss, 0.0));
mm_from_eye = mm_v_ray.xyz + (normal - mm_v_quad.xyz) * mm_v_quad.w;
mm_covering = clamp((1.0 - miss) * mm_v_ray.w + 0.5, 0.0, 1.0);
