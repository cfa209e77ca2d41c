// The sky behind everything: a gradient, the sun or the moon, and stars.
#include "srgb.glsl"
#include "fog.glsl"
#include "Sky"

in vec2 uv;
layout(location = 0) out vec4 out_srgb;
#ifdef GLOW
layout(location = 1) out vec4 out_glow;
#endif

const float DISC_RAD = 0.022;

vec3 hash(vec3 cell) {
    uvec3 bits = uvec3(ivec3(cell) + 1000) * uvec3(0x9E3779B1u, 0x85EBCA77u, 0xC2B2AE3Du);
    uint mixed = bits.x ^ bits.y ^ bits.z;
    mixed = (mixed ^ (mixed >> 15)) * 0x2C1B3C6Du;
    mixed ^= mixed >> 13;
    return vec3(uvec3(mixed, mixed >> 10, mixed >> 20) & 1023u) / 1023.0;
}

// At most one star in each cell of a grid that the sphere of directions cuts through.
vec3 stars(vec3 direction) {
    const float CELLS = 42.0;
    vec3 cell = floor(direction * CELLS);
    vec3 random = hash(cell);
    vec3 star = normalize(cell + 0.25 + 0.5 * random);
    float brightness = pow(fract(dot(random, vec3(37.0, 57.0, 17.0))), 26.0);
    vec3 inside = star * CELLS - cell;
    bool whole = all(lessThan(abs(inside - 0.5), vec3(0.38)));
    float spot = max(1.0 - distance(direction, star) / clamp(1.3 * ray_forward.w, 0.0008, 0.006), 0.0);
    return mix(vec3(0.7, 0.8, 1.0), vec3(1.0, 0.9, 0.75), random.x)
        * (whole ? 1.4 * brightness * spot * spot : 0.0);
}

void main() {
    vec2 screen = uv * 2.0 - 1.0;
    vec3 direction = normalize(ray_forward.xyz + ray_right.xyz * screen.x + ray_up.xyz * screen.y);
    vec3 color = air_color(direction);

    float height = dot(direction, air_up.xyz);
    float from_sun = distance(direction, air_to_sun.xyz);
    float disc = clamp((DISC_RAD - from_sun) / ray_forward.w + 0.5, 0.0, 1.0);
    float halo = DISC_RAD / max(from_sun, DISC_RAD);
    float above = smoothstep(0.0, 0.02, height);  // Fog has no sun in it, so they meet unseen.
    vec3 glow = disc_color.rgb * (disc * above);
    color += glow + disc_color.rgb * (0.05 * halo * halo * halo * above);
#ifdef STARS
    // Parallel rays would all see the same star.
    color += stars(direction) * (sign(length(ray_up.xyz)) * air_haze.w * smoothstep(0.02, 0.25, height) * (1.0 - disc));
#endif

    // Half a level of noise hides the bands of an 8-bit gradient.
    float noise = fract(dot(gl_FragCoord.xy, vec2(0.7548777, 0.5698403))) - 0.5;
    out_srgb = vec4(srgb_from_linear(color) + noise / 255.0, 1.0);
#ifdef GLOW
    out_glow = vec4(glow, 1.0);
#endif
}
