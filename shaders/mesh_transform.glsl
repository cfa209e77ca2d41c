// Moves a vertex and its normal. Normals go by the cofactors, which are right under any scale or
// shear and need no division; their length and, under a mirror, their sign are mended later.
// A line or a sphere has no normal: in its place is a vector, which moves as its points do.
void mm_apply(mat3 linear, inout vec3 point, inout vec3 normal) {
    point = linear * point;
#ifdef SHAPED
    normal = linear * normal;
#else
    normal = mat3(
        cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1])
    ) * normal;
#endif
}

// The quaternion need not be unit, which spares the CPU a pass over every rotation.
void mm_apply_rotation_scale(vec4 q, vec3 scale, inout vec3 point, inout vec3 normal) {
    vec3 axis = q.xyz * (2.0 / dot(q, q));
    point *= scale;
#ifdef SHAPED
    normal *= scale;
#else
    normal *= scale.yxx * scale.zzy;
#endif
    point += cross(axis, cross(q.xyz, point) + q.w * point);
    normal += cross(axis, cross(q.xyz, normal) + q.w * normal);
}

#ifdef PLACED
// A mesh that its model holds K times: the instance attributes have divisor K, and the copy comes
// from this table, in which the three rows of each matrix lie side by side, then any colour.
#include "placement table"
uniform sampler2D mm_placements;
uniform int mm_placement_count;

#ifdef PLACEMENT_COLORS
const int MM_TEXELS_PER_PLACEMENT = 4;
#else
const int MM_TEXELS_PER_PLACEMENT = 3;
#endif

vec4 mm_placement_texel(int column) {
#ifdef LISTED
    int index = int(mm_entry.y);
#else
    int index = gl_InstanceID % mm_placement_count;
#endif
    column += index % MM_PLACEMENTS_PER_ROW * MM_TEXELS_PER_PLACEMENT;
    return texelFetch(mm_placements, ivec2(column, index / MM_PLACEMENTS_PER_ROW), 0);
}

mat4 mm_model_from_mesh() {
    return transpose(mat4(
        mm_placement_texel(0),
        mm_placement_texel(1),
        mm_placement_texel(2),
        vec4(0.0, 0.0, 0.0, 1.0)
    ));
}
#endif
