// A material's array of textures, of which each instance shows one.
#slot shared
varying float mm_v_layer;

#slot project
mm_v_layer = mm_instance.layer;

#slot fragment
uniform sampler2DArray mm_texture;

vec3 mm_texture_place(vec2 uv) {
    return vec3(uv, mm_v_layer);
}
