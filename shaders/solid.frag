// Makes opaque whatever passes the depth test. The blend leaves its colour alone.
layout(location = 0) out vec4 out_srgb;
layout(location = 1) out vec4 out_glow;

void main() {
    out_srgb = vec4(1.0);
    out_glow = vec4(1.0);
}
