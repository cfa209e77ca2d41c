// From the depth buffer back to places in the view. See render/effects/lens.py.
float distance_of(float depth) {
    vec2 ratio = lens_depth.xz + lens_depth.yw * (depth - 1.0);
    return ratio.x / max(ratio.y, 1e-8); // The background may lie beyond infinity.
}

// How far that may be off, since the buffer holds 24 bits.
float distance_error(float depth) {
    return distance_of(depth) - distance_of(depth - 2.4e-7);
}

// The units that a pixel spans there.
float pixel_size(float ahead) {
    return lens_across.y * (lens_view.w > 0.5 ? 1.0 : ahead);
}

vec3 place_of(ivec2 pixel, float depth) {
    float ahead = distance_of(depth);
    vec2 ray = vec2(pixel) * lens_across.xy + lens_across.zw;
    return vec3(ray * (lens_view.w > 0.5 ? 1.0 : ahead), -ahead);
}

vec4 texel_at(sampler2D image, ivec2 pixel) {
    return texelFetch(image, clamp(pixel, ivec2(0), ivec2(lens_view.xy) - 1), 0);
}
