// Tilts the normal. The tangents are the directions in which the map's u grows and its v shrinks.
#slot surface
vec2 uv_across = dFdx(mm_v_normal_map), uv_down = dFdy(mm_v_normal_map);
vec3 across = dFdx(mm_from_eye), down = dFdy(mm_from_eye);
float winding = sign(uv_across.x * uv_down.y - uv_across.y * uv_down.x);
vec3 right = winding * (across * uv_down.y - down * uv_across.y);
vec3 up = winding * (across * uv_down.x - down * uv_across.x);
right -= normal * dot(normal, right);
right /= max(dot(abs(right), vec3(1.0)), 1e-37); // In small units, its square would be 0.
right *= inversesqrt(max(dot(right, right), 1e-12));
vec3 aside = cross(normal, right);
vec3 tilt = 2.0 * mm_normal_map_texel.xyz - 1.0;
vec3 lean = (right * tilt.x + aside * (sign(dot(aside, up)) * tilt.y)) * mm_side;
normal = normalize(lean * mm_map_strengths.x + normal * max(tilt.z, 1e-3));
