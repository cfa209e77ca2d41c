// A material's one texture.
#slot fragment
uniform sampler2D mm_texture;

vec2 mm_texture_place(vec2 uv) {
    return uv;
}
