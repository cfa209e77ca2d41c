// What is reflected where there is no environment: the sky and the ground, blurred as one would be.
#slot fragment
vec3 mm_surroundings(vec3 direction, float root_of_blur) {
    float blur = root_of_blur * root_of_blur;
    float up = dot(direction, mm_up.xyz), level = max(dot(direction, direction) - up * up, 0.0);
    float alpha = blur * blur, width = 2.45 * alpha / (1.0 + 1.45 * alpha * blur) + 0.004;
    float side = up * inversesqrt(max(up * up + width * width * level, 1e-20));
    float sky = 0.5 + side * (0.5 + 0.25 * (1.0 - alpha) * (1.0 - side * side));
    return mix(mm_ground_light.rgb, mm_sky_light.rgb, sky);
}
