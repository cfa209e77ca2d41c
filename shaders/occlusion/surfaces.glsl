// Reads the layer that the meshes have left for occlusion.
const float NO_SHARE = 0.004; // Half a step of its red.

// The share of a pixel's light that occlusion may take. It is negative for a point or a line.
float share_of(vec4 surface) {
    return (surface.r * 255.0 - 128.0) / 127.0;
}

// In the view. Lambert's projection has no seam, so the average at an edge is still a normal.
vec3 normal_of(vec4 surface) {
    vec2 flattened = (surface.gb * 255.0 - 128.0) / 127.0;
    float square = min(dot(flattened, flattened), 0.999);
    return vec3(flattened * 2.0 * (1.0 - square) * inversesqrt(1.0 - square), 1.0 - 2.0 * square);
}

// The true distance, over the one that the depth buffer gives. See of_triangle.glsl.
float stretch_of(vec4 surface) {
    return 1.0 - 0.25 * (1.0 - surface.a) * (1.0 - surface.a);
}
