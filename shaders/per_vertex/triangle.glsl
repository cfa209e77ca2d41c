// Finds a fragment's triangle and its place in it, of neither of which WebGL2 tells.
//
// Each vertex has a random mark in four dimensions, and a fragment gets their blend. Of the
// triangles about the one corner that it is told of, only its own has that blend in its plane.
#slot shared
varying vec4 mm_v_mark;
flat varying uint mm_v_corner;

vec4 mm_mark_of(uint vertex) {
    uvec4 bits = (4u * vertex + uvec4(1, 2, 3, 4)) * 0x9E3779B9u;
    bits = (bits ^ (bits >> 16u)) * 0x85EBCA6Bu;
    bits = (bits ^ (bits >> 13u)) * 0xC2B2AE35u;
    return vec4((bits ^ (bits >> 16u)) >> 8u) / 16777216.0;
}

#slot project
mm_v_corner = uint(mm_vertex_number);
mm_v_mark = mm_mark_of(mm_v_corner);

#slot fragment
uint mm_nearest_vertex;
vec3 mm_corner_weights;
vec3 mm_altitudes_px; // From each corner to the edge across from it.
vec3 mm_are_diagonals; // 1 where that edge only divides a quad.

#slot surface
vec4 own = mm_mark_of(mm_v_corner), offset = mm_v_mark - own, to_second, to_third;
vec4 across = dFdx(mm_v_mark), up = dFdy(mm_v_mark);
uvec2 others = uvec2(mm_v_corner);
// Off the fragment itself, which may lie on an edge, and so in two of the planes.
vec4 probe = offset + across + 0.618 * up;
float least = 1e30;
uvec2 ring = mm_ring_of(mm_v_corner);
for (uint at = 2u * ring.x; at < 2u * ring.y; at++) {
    uvec4 two = mm_lane_texel(mm_rings, at >> 1u);
    uvec2 pair = (at & 1u) == 0u ? two.xy : two.zw;
    vec4 u = mm_mark_of(pair.x & MM_RING_VERTEX) - own;
    vec4 v = mm_mark_of(pair.y & MM_RING_VERTEX) - own;
    float uu = dot(u, u), uv = dot(u, v), vv = dot(v, v), area = max(uu * vv - uv * uv, 1e-12);
    vec4 to_u = (vv * u - uv * v) / area, to_v = (uu * v - uv * u) / area;
    vec4 miss = probe - u * dot(to_u, probe) - v * dot(to_v, probe);
    if (dot(miss, miss) < least) {
        least = dot(miss, miss), others = pair, to_second = to_u, to_third = to_v;
    }
}
// A draft's merged triangle is in no ring. It is all that one corner's, and has no edges.
bool is_merged = least > 1e-4 * dot(probe, probe) + 1e-9;
if (is_merged) to_second = to_third = vec4(0.0);
mat3x4 to_weights = mat3x4(-to_second - to_third, to_second, to_third);
mm_corner_weights = offset * to_weights + vec3(1.0, 0.0, 0.0);
vec3 by_x = across * to_weights, by_y = up * to_weights;
mm_altitudes_px = inversesqrt(max(by_x * by_x + by_y * by_y, 1e-20));
mm_are_diagonals = is_merged ? vec3(1.0) : vec3((others.xxy >> uvec3(30, 31, 31)) & 1u);
others &= MM_RING_VERTEX;
vec3 weights = mm_corner_weights;
mm_nearest_vertex = weights.y > weights.z ? others.x : others.y;
mm_nearest_vertex = weights.x >= max(weights.y, weights.z) ? mm_v_corner : mm_nearest_vertex;
