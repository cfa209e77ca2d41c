// Colours stay in sRGB, as in CSS. The fills are listed in render/overlay/typeset.py.
#include "fills"
#include "srgb.glsl"
#include "bank"
uniform sampler2D image;

in vec4 v_place;
in vec2 v_uv;
flat in vec4 v_shape;
flat in vec4 v_color;
flat in vec4 v_clip;
out vec4 out_color;

void main() {
    int fill = int(v_shape.w) % FILLS;
    vec4 texel = texture(image, v_uv);
#ifdef BANK
    vec4 banked = bank_texel(int(v_shape.w) / FILLS, v_uv, dFdx(v_uv), dFdy(v_uv));
    if (int(v_shape.w) >= FILLS) texel = vec4(srgb_from_linear(banked.rgb), banked.a);
#endif
#ifdef LINEAR_TEXELS
    texel.rgb = srgb_from_linear(texel.rgb);
#endif
    if (fill == SOLID || fill == GLYPH) texel.rgb = vec3(1.0);
    if (fill == SOLID || fill == OPAQUE_IMAGE) texel.a = 1.0;

    vec2 past = abs(v_place.xy) - v_shape.xy + v_shape.z;
    float outside_px = length(max(past, 0.0)) + min(max(past.x, past.y), 0.0) - v_shape.z;
    float cover = fill < GLYPH ? clamp(0.5 - outside_px, 0.0, 1.0) : 1.0;
    vec2 kept = step(v_clip.xy, v_place.zw) - step(v_clip.zw, v_place.zw);

    out_color = v_color * texel;
    out_color.a *= cover * kept.x * kept.y;
}
