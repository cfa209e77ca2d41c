// The frame around the statements of a pass. They set `color`, and `mm_glow` if they emit light.
#include "srgb.glsl"
#include "pass inputs"

in vec2 uv;
layout(location = 0) out vec4 mm_out_color;
layout(location = 1) out vec4 mm_glow;

void mm_shade(inout vec4 color) {
#include "pass body"
}

void main() {
    mm_out_color = mm_glow = vec4(0.0, 0.0, 0.0, 1.0);
    mm_shade(mm_out_color);
}
