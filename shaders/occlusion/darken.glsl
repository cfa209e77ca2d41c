// Takes the hidden light out of the picture: the blend scales it by alpha, and subtracts the colour.
ivec2 pixel = ivec2(gl_FragCoord.xy);
float share = share_of(texelFetch(surfaces, pixel, 0)), hidden = 0.0;
if (share > NO_SHARE) {
    vec2 guess = textureLod(estimate, (gl_FragCoord.xy + 0.5) / lens_view.xy, 0.0).rg;
    hidden = guess.r / max(guess.g, 1e-3);
    if (sky_round.x > 0.0) {
        // A slight blur smooths the edges, since a pixel was gathered for only one of its samples.
        vec2 at = uv - depth_sample.xy / lens_view.xy, reach = 0.25 / lens_view.xy;
        vec3 sum = textureLod(gathered, at + reach, 0.0).rgb;
        sum += textureLod(gathered, at - reach, 0.0).rgb;
        sum += textureLod(gathered, at + reach * vec2(1.0, -1.0), 0.0).rgb;
        sum += textureLod(gathered, at - reach * vec2(1.0, -1.0), 0.0).rgb;
        // The estimate stands in for the part of the sky that has not been tried.
        hidden = sum.b > 0.0 ? min((sum.r + hidden * max(sum.b - sum.g, 0.0)) / sum.b, 1.0) : hidden;
    }
} else if (share < -NO_SHARE) {
#include "occlusion/eye_dome.glsl"
}
float kept = 1.0 - abs(share) * hidden;
if (kept > 0.999) discard;
// That is the same as scaling the linear light, given sRGB's power and its offset.
color.a = pow(max(kept, 1e-6), 1.0 / 2.4);
color.rgb = vec3(0.055 * (1.0 - color.a));
