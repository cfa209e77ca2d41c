// Reads a surface's lanes, as render/deform/lanes.py lays them out. A lane's moment has the places
// of two keyframes, the blend between them, and whether they have arrived.
#slot shared
#include "word table"
uniform uint mm_vertex_count;

uvec4 mm_lane_texel(highp usampler2D table, uint index) {
    return texelFetch(table, ivec2(index % uint(MM_ROW_TEXELS), index / uint(MM_ROW_TEXELS)), 0);
}

uvec4 mm_lane_at(highp usampler2D lane, float place, uint vertex) {
    return mm_lane_texel(lane, uint(place) * mm_vertex_count + vertex);
}

// A number and its weight. A missing one is a word of 0 and weighs nothing, so blends leave it out.
vec2 mm_lane_number(highp usampler2D lane, vec4 moment, uint vertex) {
    uvec2 words = uvec2(mm_lane_at(lane, moment.x, vertex).x, mm_lane_at(lane, moment.y, vertex).x);
    vec2 shares = vec2(1.0 - moment.z, moment.z) * vec2(min(words, 1u)) * moment.w;
    return vec2(dot(uintBitsToFloat(words), shares), shares.x + shares.y);
}

vec4 mm_word_color(uint word) {
    vec4 srgb = vec4((uvec4(word) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0;
    return vec4(linear_from_srgb(srgb.rgb), srgb.a);
}
