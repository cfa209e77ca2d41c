// Finishes a picture that was drawn off screen. Its colours are sRGB-encoded, and may pass 1.
#include "srgb.glsl"

uniform sampler2D picture;
uniform sampler2D bloom;
uniform sampler2D depth;
uniform float bloom_strength;

in vec2 uv;
out vec4 out_color;

// Leaves colours up to the knee alone, so that turning bloom on does not regrade a scene.
// Brighter ones bend towards white.
vec3 tone_map(vec3 color) {
    const float KNEE = 0.8;
    vec3 over = max(color - KNEE, 0.0);
    vec3 bent = min(color, KNEE) + (1.0 - KNEE) * over / (over + 1.0 - KNEE);
    float peak = max(max(color.r, color.g), max(color.b, KNEE));
    float bent_peak = max(max(bent.r, bent.g), max(bent.b, KNEE));
    // Bending each channel turns orange yellow, and keeping the hue turns it pink: take half.
    vec3 mapped = mix(bent, color * (bent_peak / peak), 0.5);
    float lost = peak - bent_peak;
    return mix(mapped, vec3(bent_peak), lost / (lost + 12.0));
}

void main() {
    out_color = texture(picture, uv);
#ifdef BLOOM
    vec3 light = linear_from_srgb(clamp(out_color.rgb, 0.0, 64.0));
    light += texture(bloom, uv).rgb * bloom_strength;
    out_color.rgb = srgb_from_linear(tone_map(light));
#ifndef DEPTH
    // A halo over a clear background needs some alpha of its own, or a PNG would lose it.
    out_color.a = max(out_color.a, max(out_color.r, max(out_color.g, out_color.b)));
#endif
#endif
#ifdef DEPTH
    gl_FragDepth = texture(depth, uv).r;
#endif
}
