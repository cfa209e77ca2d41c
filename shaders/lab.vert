// One quad, placed in three ways. The locations are the ones in the lab's table.
layout(location = 0) in vec2 corner;

#if defined(UNIFORM_COUNT)
uniform vec2 offsets[UNIFORM_COUNT];
#elif defined(MATRIX)
layout(location = 1) in vec3 color;
layout(location = 2) in mat4 model; // Takes locations 2 to 5, one for each column.
#else
layout(location = 1) in vec3 color;
layout(location = 2) in vec2 offset;
#endif

uniform vec3 view; // xy keeps the grid square, and z is half a quad's side.
out vec3 shade;

void main() {
#if defined(UNIFORM_COUNT)
    vec2 offset = offsets[gl_InstanceID];
    vec3 color = vec3(0.55 + 0.45 * offset.x, 0.6 + 0.3 * offset.y, 0.65 - 0.35 * offset.x);
#endif
#if defined(MATRIX)
    gl_Position = model * vec4(corner, 0.0, 1.0);
#else
    gl_Position = vec4(corner * view.z + offset, 0.0, 1.0);
#endif
    gl_Position.xy *= view.xy;
    gl_Position.z = 0.0; // Or a broken matrix would mostly be clipped, and show nothing.
    shade = color * (0.9 + 0.1 * corner.y);
}
