// One instance per quad, in device pixels from the top left.
#include "inputs"
#include "fills"
uniform vec2 canvas_px;

out vec4 v_place;  // From the quad's centre along its own axes; then on the canvas.
out vec2 v_uv;
flat out vec4 v_shape;  // Half size, corner radius, fill.
flat out vec4 v_color;
flat out vec4 v_clip;

void main() {
    vec2 size = vec2(length(quad_axes.xy), length(quad_axes.zw));
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    float fill = quad_origin.z;
    // Shapes grow by a pixel, to make room for their smoothed edges. Glyphs bring their own.
    if (int(fill) % FILLS < GLYPH) corner += (corner * 2.0 - 1.0) / size;
    vec2 pixel = quad_origin.xy + quad_axes.xy * corner.x + quad_axes.zw * corner.y;

    v_place = vec4((corner - 0.5) * size, pixel);
    v_uv = mix(quad_uv.xy, quad_uv.zw, corner);
    v_shape = vec4(size * 0.5, min(quad_origin.w, min(size.x, size.y) * 0.5), fill);
    v_color = quad_color;
    v_clip = quad_clip;
    gl_Position = vec4((pixel / canvas_px - 0.5) * vec2(2.0, -2.0), 0.0, 1.0);
}
