// How much of a colour's brightness occlusion may take away.
float mm_ambient_share(vec3 ambient, vec3 color) {
    const vec3 LUMA = vec3(0.2126, 0.7152, 0.0722);
    return clamp(dot(ambient, LUMA) / max(dot(color, LUMA), 1e-9), 0.0, 1.0);
}
