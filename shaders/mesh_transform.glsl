// Moves a vertex and its normal. Normals go by the cofactors, which are right under any scale or
// shear and need no division; their length and, under a mirror, their sign are mended later.
void mm_apply(mat3 linear, inout vec3 point, inout vec3 normal) {
    point = linear * point;
    normal = mat3(
        cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1])
    ) * normal;
}

// The quaternion need not be unit, which spares the CPU a pass over every rotation.
void mm_apply_rotation_scale(vec4 q, vec3 scale, inout vec3 point, inout vec3 normal) {
    vec3 axis = q.xyz * (2.0 / dot(q, q));
    point *= scale;
    normal *= scale.yxx * scale.zzy;
    point += cross(axis, cross(q.xyz, point) + q.w * point);
    normal += cross(axis, cross(q.xyz, normal) + q.w * normal);
}

#ifdef PLACED
// A mesh that its model holds K times: the instance attributes have divisor K, and the copy comes
// from this table, in which the three rows of each matrix lie side by side.
#include "placement table"
uniform sampler2D mm_placements;
uniform int mm_placement_count;

mat4 mm_model_from_mesh() {
    int index = gl_InstanceID % mm_placement_count;
    ivec2 texel = ivec2(index % MM_PLACEMENTS_PER_ROW * 3, index / MM_PLACEMENTS_PER_ROW);
    return transpose(mat4(
        texelFetch(mm_placements, texel, 0),
        texelFetch(mm_placements, texel + ivec2(1, 0), 0),
        texelFetch(mm_placements, texel + ivec2(2, 0), 0),
        vec4(0.0, 0.0, 0.0, 1.0)
    ));
}
#endif
