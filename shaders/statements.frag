// The frame around the statements of a filter, or of an added pass.
#include "srgb.glsl"
#include "pass inputs"

in vec2 uv;
out vec4 mm_out_color;

void mm_shade(inout vec4 color) {
#include "pass body"
}

void main() {
    vec4 color = vec4(0.0, 0.0, 0.0, 1.0);
    mm_shade(color);
    mm_out_color = color;
}
