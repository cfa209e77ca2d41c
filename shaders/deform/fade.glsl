// Blends in the clip that an instance had before. scene/sets/fields/clips.py describes the inputs,
// and model/screw.py how a joint gets from one pose to the other.
#slot vertex
uvec2 mm_old_keys;
vec2 mm_old_shares;
float mm_fade_left = 0.0;

vec4 mm_clip_weights(uint index) {
    vec4 weights = mm_blended_texel(mm_keys + index, mm_key_shares);
    if (mm_fade_left == 0.0) return weights;
    return mix(weights, mm_blended_texel(mm_old_keys + index, mm_old_shares), mm_fade_left);
}

// The axis and the angle from one to the other. Each is given by its rows.
vec4 mm_turn_between(mat3 first, mat3 second) {
    mat3 cofactors = mat3(cross(first[1], first[2]), cross(first[2], first[0]), cross(first[0], first[1]));
    mat3 turn = transpose(second) * cofactors * sign(dot(first[0], cofactors[0]));
    float size = sqrt((dot(turn[0], turn[0]) + dot(turn[1], turn[1]) + dot(turn[2], turn[2])) / 3.0);
    turn = size > 0.0 ? turn / size : mat3(1.0);
    vec3 sines = 0.5 * vec3(turn[1].z - turn[2].y, turn[2].x - turn[0].z, turn[0].y - turn[1].x);
    float cosine = 0.5 * (turn[0].x + turn[1].y + turn[2].z - 1.0);
    mat3 outer = turn + transpose(turn) - mat3(2.0 * cosine);
    vec3 longest = outer[0].x >= max(outer[1].y, outer[2].z) ? outer[0]
        : outer[1].y >= outer[2].z ? outer[1] : outer[2];
    vec3 axis = cosine >= 0.0 ? sines : dot(longest, sines) < 0.0 ? -longest : longest;
    return vec4(axis / max(length(axis), 1e-20), atan(length(sines), cosine));
}

mat3x4 mm_clip_joint(uint index) {
    mat3x4 rows = mm_blended_joint(mm_keys + index, mm_key_shares);
    if (mm_fade_left == 0.0) return rows;
    mat3x4 old = mm_blended_joint(mm_old_keys + index, mm_old_shares);
    vec4 turn = mm_turn_between(mat3(rows), mat3(old));
    float half_angle = max(0.5 * turn.w, 1e-3), lag = (mm_fade_left - 1.0) * half_angle;
    // A GPU's sine is too coarse near 0 to divide by.
    float ratio = half_angle < 0.05 ? mm_fade_left : sin(mm_fade_left * half_angle) / sin(half_angle);
    mat3 along = outerProduct(turn.xyz, turn.xyz);
    mat3 about = mat3(0.0, -turn.z, turn.y, turn.z, 0.0, -turn.x, -turn.y, turn.x, 0.0);
    return rows + (old - rows) * (mm_fade_left * along + ratio * (cos(lag) * (mat3(1.0) - along) + sin(lag) * about));
}

#slot deform
if (mm_fade.x > 0.0 && mm_fade.y == mm_instance.playing.x) {
    mm_fade_left = clamp(1.0 - (mm_time - mm_fade_from.w) / mm_fade.x, 0.0, 1.0);
    if (mm_fade_left > 0.0) mm_old_keys = mm_keys_of(mm_fade_from.xyz, mm_old_shares);
}
