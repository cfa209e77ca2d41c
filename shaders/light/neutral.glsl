// Khronos PBR Neutral tone mapping: ordinary colours stay, and highlights bend towards white.
#slot fragment
vec3 mm_neutral(vec3 light) {
    const float KNEE = 0.76, HEADROOM = 1.0 - KNEE;
    float least = min(min(min(light.r, light.g), light.b), 0.08);
    light -= least - 6.25 * least * least;
    float peak = max(max(max(light.r, light.g), light.b), KNEE);
    float bent = 1.0 - HEADROOM * HEADROOM / (peak + HEADROOM - KNEE);
    return mix(vec3(bent), light * (bent / peak), 1.0 / (0.15 * (peak - bent) + 1.0));
}

#slot light
vec3 without_ambient = mm_neutral(color.rgb - mm_ambient);
color.rgb = mm_neutral(color.rgb);
mm_ambient = color.rgb - without_ambient;
