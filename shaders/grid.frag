// Lines one CSS pixel wide at whole cells, and around the rim. They fade where they would run together.
#include "View"
#include "Grid"

in vec2 v_cell;
layout(location = 0) out vec4 out_srgb;
#ifdef GLOW
layout(location = 1) out vec4 out_glow;
#endif

void main() {
    vec2 dx = dFdx(v_cell), dy = dFdy(v_cell);
    vec2 cell_px = inversesqrt(max(dx * dx + dy * dy, 1e-20));
    float half_px = 0.5 * mm_viewport.z;
    vec2 on_line = clamp(half_px + 0.5 - abs(v_cell - round(v_cell)) * cell_px, 0.0, 1.0);
    on_line *= smoothstep(2.0, 8.0, cell_px / mm_viewport.z);
    vec2 within_px = min(v_cell - grid_cells.xy, grid_cells.zw - v_cell) * cell_px;
    float rim_px = min(within_px.x, within_px.y);
    float cover = max(max(on_line.x, on_line.y), clamp(half_px + 0.5 - rim_px, 0.0, 1.0));
    cover *= clamp(half_px + 0.5 + rim_px, 0.0, 1.0);
    out_srgb = vec4(grid_color.rgb, grid_color.a * cover);
#ifdef GLOW
    out_glow = vec4(0.0);
#endif
}
