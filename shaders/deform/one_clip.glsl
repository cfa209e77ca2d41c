// In a set whose clips have never faded, an instance's pose is that of its own clip.
#slot vertex
vec4 mm_clip_weights(uint index) {
    return mm_blended_texel(mm_keys + index, mm_key_shares);
}

mat3x4 mm_clip_joint(uint index) {
    return mm_blended_joint(mm_keys + index, mm_key_shares);
}
