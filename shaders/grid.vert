// One rectangle. The fragment shader finds the lines in it.
#include "view.glsl"
#include "Grid"

out vec2 v_cell;

void main() {
    int corner = gl_VertexID % 3 + gl_VertexID / 3;
    // A little wider, to hold the whole width of the outermost lines.
    v_cell = mix(grid_cells.xy - 0.05, grid_cells.zw + 0.05, vec2(corner & 1, corner >> 1));
    vec3 from_eye = grid_origin.xyz + grid_u_step.xyz * v_cell.x + grid_v_step.xyz * v_cell.y;
    // A quarter of a pixel nearer along the ray, so that it shows on a floor at its own level.
    from_eye -= (mm_is_orthographic() ? mm_forward.xyz : from_eye) * (0.25 / mm_viewport.w);
    gl_Position = mm_clip_from_eye * vec4(from_eye, 1.0);
}
