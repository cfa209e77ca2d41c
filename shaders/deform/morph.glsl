// Adds the morph targets that move this vertex, by the weights in its instance's poses.
#slot vertex
uniform sampler2D mm_morphs;
uniform uvec4 mm_morph_shape; // The row bits, where the weights start in a pose, and the vertices.

vec4 mm_morph_texel(uint index) {
    return mm_table_texel(mm_morphs, mm_morph_shape.x, index);
}

#slot deform
for (uvec2 own = uvec2(mm_morph_texel(uint(mm_vertex_number)).xy); own.x < own.y; own.x++) {
    uint entry = mm_morph_shape.z + 2u * own.x;
    vec4 shift = mm_morph_texel(entry);
    vec4 four = mm_clip_weights(mm_morph_shape.y + (uint(shift.w) >> 2u));
    float weight = dot(four, vec4(equal(uvec4(uint(shift.w) & 3u), uvec4(0, 1, 2, 3))));
    position += weight * shift.xyz;
    normal += weight * mm_morph_texel(entry + 1u).xyz;
}
