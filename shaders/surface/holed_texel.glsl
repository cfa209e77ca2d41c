// Samples a cutout's texture. Its colours are premultiplied, and in its smaller levels alpha is the
// share of texels that pass the cutoff.
#slot fragment
vec2 mm_uv_across, mm_uv_down; // The steps to the next pixels.
float mm_texture_level;

vec4 mm_texel_at(vec2 uv, float level) {
    return textureLod(mm_texture, mm_texture_place(uv), level);
}

#slot surface
vec2 size = vec2(textureSize(mm_texture, 0).xy);
mm_uv_across = dFdx(mm_v_uv);
mm_uv_down = dFdy(mm_v_uv);
mm_texture_level = log2(max(max(length(mm_uv_across * size), length(mm_uv_down * size)), 1e-6));
vec4 texel = mm_texel_at(mm_v_uv, mm_texture_level);
mm_texel *= vec4(texel.rgb / max(texel.a, 0.002), texel.a);
