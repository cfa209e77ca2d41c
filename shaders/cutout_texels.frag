// Writes an image into a material's texture, with its alpha map, and ready for holes if it has any.
uniform sampler2D image;
#ifdef ALPHA_MAP
uniform sampler2D alpha_map;
#endif
uniform vec2 target_px;
uniform float cutoff;
uniform float is_for_mipmaps;

out vec4 out_color;

vec4 source_texel(ivec2 at) {
    vec4 texel = texelFetch(image, at, 0);
#ifdef ALPHA_MAP
    // A map that is opaque throughout gives its brightness instead.
    vec4 mask = texelFetch(alpha_map, at, 0);
    bool has_alpha = textureLod(alpha_map, vec2(0.5), 32.0).a < 0.998;
    texel.a *= has_alpha ? mask.a : dot(mask.rgb, vec3(1.0 / 3.0));
#endif
#ifdef COVERAGE
    // Averages of these give the share of texels that pass, and the colour of those alone.
    texel.a = is_for_mipmaps > 0.0 ? step(cutoff, texel.a) : texel.a;
    texel.rgb *= texel.a;
#endif
    return texel;
}

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy), size = textureSize(image, 0);
    ivec2 first = at * size / ivec2(target_px), end = (at + 1) * size / ivec2(target_px);
    vec4 sum = vec4(0.0);
    for (int y = first.y; y < end.y; y++) {
        for (int x = first.x; x < end.x; x++) sum += source_texel(ivec2(x, y));
    }
    out_color = sum / float((end.x - first.x) * (end.y - first.y));
    // No texel is all zeros, which is what picking reads from a context that draws nothing.
    out_color.b += is_for_mipmaps == 0.0 && out_color.a < 0.002 ? 0.0003 : 0.0;
}
