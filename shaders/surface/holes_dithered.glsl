// Far away, a cutout keeps as many of its pixels as of its texels, by an even dither.
#slot surface
vec2 slope = vec2(dFdx(mm_texel.a), dFdy(mm_texel.a));
float level = mm_texture_level;
if (level > 0.0) {
    // Each surface's level shifts the pattern, or the holes of one behind another would line up.
    float needed = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403)) + 16.0 * level);
    float share = mm_texel.a;
    if (share > 0.0 && share < 1.0) {
        // A shape that can still be made out keeps a clean edge, half way up its blur.
        vec2 to_side = mm_uv_across * slope.x + mm_uv_down * slope.y;
        to_side *= 2.0 / max(length(slope), 1e-6);
        float one = mm_texel_at(mm_v_uv + to_side, level).a;
        float other = mm_texel_at(mm_v_uv - to_side, level).a;
        float low = min(share, min(one, other)), high = max(share, max(one, other));
        needed = mix(needed, 0.5, smoothstep(0.2, 0.55, high - low));
        share = 2.0 * share > low + high ? high : low;
    }
    float far = min(level, 1.0);
    bool is_kept = mix(mm_texel.a, share, far) >= mix(mm_alpha_cutoff, 0.004 + 0.992 * needed, far);
    mm_texel.a = is_kept ? mix(max(mm_texel.a, mm_alpha_cutoff), 1.0, far) : 0.0;
}
