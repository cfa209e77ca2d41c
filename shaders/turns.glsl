// Unit quaternions.
vec3 mm_turned(vec4 turn, vec3 vector) {
    return vector + 2.0 * cross(turn.xyz, cross(turn.xyz, vector) + turn.w * vector);
}

// The second, and then the first.
vec4 mm_times(vec4 first, vec4 second) {
    vec3 vector = first.w * second.xyz + second.w * first.xyz + cross(first.xyz, second.xyz);
    return vec4(vector, first.w * second.w - dot(first.xyz, second.xyz));
}

vec4 mm_back(vec4 turn) {
    return vec4(-turn.xyz, turn.w);
}
