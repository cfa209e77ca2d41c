// A line of one CSS pixel around each face. It fades where the faces are too small to show by it.
#slot fragment
uniform vec4 mm_edge_color;

#slot discard
vec3 away_px = mm_corner_weights * mm_altitudes_px + mm_are_diagonals * 1e6;
vec3 covers = clamp(0.5 * mm_viewport.z + 0.5 - away_px, 0.0, 1.0);
covers *= smoothstep(1.0, 5.0, mm_altitudes_px / mm_viewport.z);
float cover = max(covers.x, max(covers.y, covers.z)) * mm_edge_color.a;
color.rgb = linear_from_srgb(mix(srgb_from_linear(color.rgb), mm_edge_color.rgb, cover));
