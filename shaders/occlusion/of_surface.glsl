// What a mesh or a sphere leaves in the layer that surfaces.glsl reads.
#slot fragment
#include "occlusion/ambient_share.glsl"

#slot surface
mm_out_surfaces.a = 1.0;

#slot output
vec3 right = normalize(vec3(mm_clip_from_eye[0].x, mm_clip_from_eye[1].x, mm_clip_from_eye[2].x));
vec3 in_view = normal * mat3(right, cross(right, mm_forward.xyz), -mm_forward.xyz);
vec2 flattened = in_view.xy * inversesqrt(max(2.0 + 2.0 * in_view.z, 1e-4));
vec3 signed_values = vec3(mm_ambient_share(mm_ambient, color.rgb), flattened);
mm_out_surfaces.rgb = (128.0 + 127.0 * signed_values) / 255.0;
