// A line or a sphere has no normal. In its place is a vector, which moves as its points do.
#slot vertex
void mm_apply(mat3 linear, inout vec3 point, inout vec3 vector) {
    point = linear * point;
    vector = linear * vector;
}

void mm_apply_scale(vec3 scale, inout vec3 point, inout vec3 vector) {
    point *= scale;
    vector *= scale;
}
