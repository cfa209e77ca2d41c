"""Draws the grid, behind whatever stands on it. The guides' layout says which part of it."""

from manymesh.gpu.block import UniformBlock
from manymesh.gpu.pipeline import Pipeline
from manymesh.render.effects.context import PassContext
from manymesh.render.effects.effect import Effect
from manymesh.render.effects.plan import Plan
from manymesh.render.frame import Frame, GridPatch, Output
from manymesh.render.view import View
from manymesh.scene.camera import Camera


class GridLines(Effect):
    block = UniformBlock("Grid", **dict.fromkeys(GridPatch._fields, "vec4"))

    def behind_glass(self, plan: Plan) -> None:
        plan.draw_over("grid", self._draw)

    def look(self, frame: Frame, camera: Camera, view: View) -> bool:
        if frame.grid and frame.grid != self.uniforms.source:
            self.uniforms.set(**frame.grid._asdict())
            self.uniforms.send(frame.grid)
        return frame.grid is None

    def _draw(self, context: PassContext, into: Output) -> None:
        if context.frame.grid is None:  # The scene is empty.
            return
        snippets = {"corners": ("the grid", _VERTEX), "lines": ("the grid's lines", _FRAGMENT)}
        program = self.device.program("corners", "lines", snippets=snippets, blocks=(self.block,))
        recording = context.recording
        recording.draw_into(*into)
        context.viewpoint.block.bind(recording)
        self.bind(context)
        recording.set_pipeline(Pipeline(program, blend="over", depth_write=False, cull=False))
        recording.draw_arrays(self.device.no_attributes, 6)


_VERTEX = """
// One rectangle. The fragment shader finds the lines in it.
#include "view.glsl"
#include "Grid"

out vec2 v_cell;

void main() {
    int corner = gl_VertexID % 3 + gl_VertexID / 3;
    // Lines this far from the target have faded. Stopping there keeps the numbers small.
    vec4 cells = clamp(grid_cells, -400.0, 400.0);
    // A little wider, to hold the whole width of the outermost lines.
    v_cell = mix(cells.xy - 0.05, cells.zw + 0.05, vec2(corner & 1, corner >> 1));
    vec3 from_eye = grid_origin.xyz + grid_u_step.xyz * v_cell.x + grid_v_step.xyz * v_cell.y;
    // A quarter of a pixel nearer along the ray, so that it shows on a floor at its own level.
    from_eye -= (mm_is_orthographic() ? mm_forward.xyz : from_eye) * (0.25 / mm_viewport.w);
    gl_Position = mm_clip_from_eye * vec4(from_eye, 1.0);
}
"""
_FRAGMENT = """
// Lines one CSS pixel wide at whole cells, and around the rim. They fade where they would merge.
#include "View"
#include "Grid"

in vec2 v_cell;
layout(location = 0) out vec4 out_srgb;
layout(location = 1) out vec4 out_glow;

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
    out_glow = vec4(0.0);
}
"""
