// Samples a cutout's texture. Its colours are premultiplied, and in its smaller levels alpha is the
// share of texels that pass the cutoff. That share of the pixels is kept, by an even dither.
#ifdef TEXTURE_ARRAY
#define TEXEL(uv, level) textureLod(mm_texture, vec3(uv, uv_and_layer.z), level)
#else
#define TEXEL(uv, level) textureLod(mm_texture, uv, level)
#endif

vec4 covering_texel(vec3 uv_and_layer) {
    vec2 uv = uv_and_layer.xy, across = dFdx(uv), down = dFdy(uv);
    vec2 size = vec2(textureSize(mm_texture, 0).xy);
    float level = log2(max(max(length(across * size), length(down * size)), 1e-6));
    vec4 texel = TEXEL(uv, level);
    vec2 slope = vec2(dFdx(texel.a), dFdy(texel.a));
    texel.rgb /= max(texel.a, 0.002);
    if (level <= 0.0) return texel;
#ifdef NEAREST
    // Pixel art packs small faces among empty texels, which would thin them out. One texel decides.
    texel.a = max(TEXEL(uv, 0.0).a, step(0.75, texel.a));
#else
    // Each surface's level shifts the pattern, or the holes of one behind another would line up.
    float needed = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)) + 16.0 * level);
    float share = texel.a;
    if (share > 0.0 && share < 1.0) {
        // A shape that can still be made out keeps a clean edge, half way up its blur.
        vec2 to_side = (across * slope.x + down * slope.y) * (2.0 / max(length(slope), 1e-6));
        float one = TEXEL(uv + to_side, level).a, other = TEXEL(uv - to_side, level).a;
        float low = min(share, min(one, other)), high = max(share, max(one, other));
        needed = mix(needed, 0.5, smoothstep(0.2, 0.55, high - low));
        share = 2.0 * share > low + high ? high : low;
    }
    float far = min(level, 1.0);
    bool is_kept = mix(texel.a, share, far) >= mix(mm_alpha_cutoff, 0.004 + 0.992 * needed, far);
    texel.a = is_kept ? mix(max(texel.a, mm_alpha_cutoff), 1.0, far) : 0.0;
#endif
    return texel;
}
