// Normals go by the cofactors, which are right under any scale or shear and need no division.
// Their length and, under a mirror, their sign are mended later.
#slot vertex
void mm_apply(mat3 linear, inout vec3 point, inout vec3 normal) {
    point = linear * point;
    normal = mat3(
        cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1])
    ) * normal;
}

void mm_apply_scale(vec3 scale, inout vec3 point, inout vec3 normal) {
    point *= scale;
    normal *= scale.yxx * scale.zzy;
}
