// A software rasteriser takes several times as long over `sqrt` and `length`.
float mm_root(float square) {
    return square * inversesqrt(max(square, 1e-30));
}

float mm_length(vec2 vector) {
    return mm_root(dot(vector, vector));
}
