// Moves a surface's vertex, and works out its normal from the triangles about it, by their areas.
#slot vertex
uniform highp usampler2D mm_vertices;
uniform vec4 mm_vertices_moment;

vec3 mm_vertex_at(uint vertex) {
    vec4 moment = mm_vertices_moment;
    vec3 first = uintBitsToFloat(mm_lane_at(mm_vertices, moment.x, vertex).xyz);
    if (moment.z == 0.0) return first;
    return mix(first, uintBitsToFloat(mm_lane_at(mm_vertices, moment.y, vertex).xyz), moment.z);
}

#slot deform
if (mm_vertices_moment.w != 0.0) {
    position = mm_vertex_at(uint(mm_vertex_number));
    vec3 sum = vec3(0.0);
    for (uvec2 ring = mm_ring_of(uint(mm_vertex_number)); ring.x < ring.y; ring.x++) {
        uvec4 others = mm_lane_texel(mm_rings, ring.x) & MM_RING_VERTEX;
        sum += cross(mm_vertex_at(others.x) - position, mm_vertex_at(others.y) - position);
        sum += cross(mm_vertex_at(others.z) - position, mm_vertex_at(others.w) - position);
    }
    float size = dot(abs(sum), vec3(1.0));
    normal = size > 0.0 ? normalize(sum / size) : normal;
}
