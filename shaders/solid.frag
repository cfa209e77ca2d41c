// Makes opaque whatever passes the depth test. The blend leaves its colour alone.
layout(location = 0) out vec4 out_srgb;
#ifdef GLOW
layout(location = 1) out vec4 out_glow;
#endif

void main() {
    out_srgb = vec4(1.0);
#ifdef GLOW
    out_glow = vec4(1.0);
#endif
}
