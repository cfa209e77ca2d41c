// The fragment shader of every mesh. A program's modules fill the slots: see render/shading.
#include "view.glsl"
#include "srgb.glsl"

#slot shared
#slot fragment

void main() {
    vec4 color = vec4(1.0); // In linear light, until the output encodes it.
    vec3 normal = vec3(0.0); // Along the world's axes.
    vec3 mm_from_eye = vec3(0.0);
    vec4 mm_texel = vec4(1.0);
    float mm_covering = 1.0; // The share of its pixel that a point, a line or a sphere covers.
    float mm_sunlit = 1.0; // The share of the sun that reaches the surface.
    float mm_open = 1.0; // The share of the sky, or of the environment, that does.
    vec3 mm_lighting = vec3(0.0); // All the light that falls on it.
    vec3 mm_ambient = vec3(0.0); // The part of `color` that occlusion may dim.
    vec3 mm_glow = vec3(0.0); // The light that it gives off.
#slot surface
#slot discard
#slot light
#slot air
#slot output
}
