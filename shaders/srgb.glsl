vec3 linear_from_srgb(vec3 srgb) {
    return mix(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, lessThan(srgb, vec3(0.04045)));
}

// For 0 to 1, within a tenth of an 8-bit step. A software rasteriser's pow is several times dearer.
vec3 linear_from_unit_srgb(vec3 srgb) {
    vec3 base = (srgb + 0.055) / 1.055;
    vec3 root = sqrt(base);
    vec3 rest = ((0.0896219 * root - 0.3183796) * root + 1.1720981) * root + 0.0566596;
    return mix(base * base * rest, srgb / 12.92, lessThan(srgb, vec3(0.04045)));
}

// Not clamped above 1, so that a float target keeps what is brighter than white.
vec3 srgb_from_linear(vec3 linear) {
    vec3 curved = 1.055 * pow(max(linear, 0.0), vec3(1.0 / 2.4)) - 0.055;
    return mix(curved, linear * 12.92, lessThan(linear, vec3(0.0031308)));
}
