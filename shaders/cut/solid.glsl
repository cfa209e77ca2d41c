// A back face of a closed mesh draws the cap in front of it. See render/draws/solids.py.
#slot shared
varying vec3 mm_v_in_cube;
flat varying mat3 mm_v_cube_from_world;
flat varying vec4 mm_v_cap; // Its colour, and the solid's size.
flat varying ivec2 mm_v_grid; // Its first cell, and the cells along a side.

#include "word table"
uniform highp usampler2D mm_solid;

uvec4 mm_solid_texel(int at) {
    return texelFetch(mm_solid, ivec2(at % MM_ROW_TEXELS, at / MM_ROW_TEXELS), 0);
}

#slot vertex
uniform int mm_solid_pieces;

#slot project
int piece = mm_solid_pieces > 1 ? mm_instance.copy : 0;
uvec4 low = mm_solid_texel(2 * piece), scale = mm_solid_texel(2 * piece + 1);
mm_v_in_cube = (mm_vertex - uintBitsToFloat(low.xyz)) * uintBitsToFloat(scale.xyz);
mm_v_grid = ivec2(low.w, scale.w);
mat3 edges;
float size = 0.0;
for (int axis = 0; axis < 3; axis++) {
    vec3 edge = mm_cut_placement[axis].xyz / uintBitsToFloat(scale[axis]), unused = vec3(0.0);
    mm_place(edge, unused);
    edges[axis] = edge;
    size = max(size, length(edge));
}
mm_v_cube_from_world = inverse(edges / size) / size; // The determinant stays in float32's range.
mm_v_cap = vec4(mm_paint * mm_material_color.rgb, size);

#slot fragment
int mm_solid_word(int at) {
    return int(mm_solid_texel(at >> 2)[at & 3]);
}

bool mm_solid_holds(vec3 point) {
    point.xy += vec2(1.3e-6, 2.9e-6); // Off the edges and diagonals that a square view runs along.
    if (!all(lessThan(abs(point - 0.5), vec3(0.5)))) return false;
    ivec2 cell = ivec2(point.xy * float(mm_v_grid.y));
    int list = mm_v_grid.x + cell.y * mm_v_grid.y + cell.x, winding = 0;
    for (int at = mm_solid_word(list), stop = mm_solid_word(list + 1); at < stop; at++) {
        int triangle = mm_solid_word(at);
        vec3 a = uintBitsToFloat(mm_solid_texel(triangle).xyz) - point;
        vec3 b = uintBitsToFloat(mm_solid_texel(triangle + 1).xyz) - point;
        vec3 c = uintBitsToFloat(mm_solid_texel(triangle + 2).xyz) - point;
        vec3 x = vec3(a.x, b.x, c.x), y = vec3(a.y, b.y, c.y), weights = cross(x, y);
        float height = dot(weights, vec3(a.z, b.z, c.z));
        winding += int(all(greaterThan(vec4(weights, height), vec4(0.0))));
        winding -= int(all(lessThan(vec4(weights, height), vec4(0.0))));
    }
    return winding > 0;
}

#slot discard
gl_FragDepth = gl_FragCoord.z;
if (!gl_FrontFacing && mm_v_grid.y > 0) {
    vec3 sight = mm_ray_through(mm_from_eye);
    MmEntry entry = mm_entry(mm_from_eye, sight);
    vec3 back = sight * entry.along;
    if (entry.exists && entry.along < 0.0 && mm_solid_holds(mm_v_in_cube + mm_v_cube_from_world * back)) {
        mm_is_cap = true;
        mm_from_eye += back;
        normal = entry.normal;
        color = vec4(mm_v_cap.rgb, 1.0);
        gl_FragDepth = mm_cap_depth(mm_from_eye, sight, mm_v_cap.w, color.rgb);
    }
}
