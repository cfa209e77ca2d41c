"""A view's draws as plain data, and the loop that turns them into GL calls."""

from typing import Any, NamedTuple

import numpy as np

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.encoder import RenderPass
from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.program import BLOCK_BINDINGS, TEXTURE_UNITS, Program
from manymesh.model.transform import Array
from manymesh.render.assets.batch import uniform_values
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draw.payload import SERIAL_SHIFT
from manymesh.render.stats import FrameStats
from manymesh.render.view import View
from manymesh.scene.camera import Vector

_SHADOW_UNIT = (TEXTURE_UNITS["shadow_map"],)
_PLACEMENT_UNIT = (TEXTURE_UNITS["mm_placements"],)


class PartDraw(NamedTuple):
    """One part, for some instances: as `runs` of a buffer, or else as `objects`, one by one."""

    part: PreparedPart
    pipeline: Pipeline
    vertices: VertexArray
    origin: Vector  # Instance positions are relative to this.
    instances: int  # Placements included.
    runs: Array | None = None
    objects: Array | None = None  # Records of a general layout.
    uniforms: tuple[tuple[str, tuple[Any, ...]], ...] = ()


def draw_order(draw: PartDraw) -> tuple[Any, ...]:
    return draw.pipeline.sort_key, draw.pipeline.program.handle, draw.part.batch.number


class DrawList:
    def __init__(
        self,
        view: View,
        view_block: Buffer,
        opaque: list[PartDraw],
        translucent: list[PartDraw],
        stats: FrameStats,
    ) -> None:
        self.view, self.opaque, self.translucent = view, opaque, translucent
        self.has_translucent = bool(translucent)
        self._view_block, self._stats = view_block, stats

    def bind_view(self, render_pass: RenderPass) -> None:
        render_pass.bind_uniforms(BLOCK_BINDINGS["View"], self._view_block)

    def draw_opaque(self, render_pass: RenderPass) -> None:
        self._submit(render_pass, self.opaque)

    def draw_translucent(self, render_pass: RenderPass) -> None:
        self._submit(render_pass, self.translucent)

    def _submit(self, render_pass: RenderPass, draws: list[PartDraw]) -> None:
        self.bind_view(render_pass)
        saved_draws = 0
        bound_pipeline = bound_batch = bound_origin = None
        for part, pipeline, vertices, origin, instances, runs, objects, uniforms in draws:
            program = pipeline.program
            if pipeline is not bound_pipeline:
                render_pass.set_pipeline(pipeline)
                program.set("shadow_map", _SHADOW_UNIT)
                bound_pipeline, bound_batch, bound_origin = pipeline, None, None
            if origin is not bound_origin:
                high, low = self.view.split_eye(origin)
                program.set("mm_eye_high", (*high, -1.0 if pipeline.clockwise else 1.0))
                program.set("mm_eye_low", low)
                bound_origin = origin
            if part.batch is not bound_batch:
                _bind_batch(render_pass, program, part)
                bound_batch = part.batch
            for name, values in uniforms:
                program.set(name, values)
            if runs is None:
                assert objects is not None
                _draw_objects(render_pass, program, part, vertices, objects)
                continue
            if part.placement_texture and pipeline.blend is None:
                render_pass.bind_texture(_PLACEMENT_UNIT[0], C.TEXTURE_2D, part.placement_texture)
                program.set("mm_placements", _PLACEMENT_UNIT)
                program.set("mm_placement_count", (part.copies,))
            render_pass.draw_runs(vertices, runs)
            saved_draws += instances - len(runs)
        self._stats.draws_without_instancing += saved_draws


def _bind_batch(render_pass: RenderPass, program: Program, part: PreparedPart) -> None:
    batch, texture = part.batch, part.texture
    for name, values in batch.uniforms.items():
        program.set(name, values)
    for name, value in batch.material.uniforms.items():
        program.set(name, uniform_values(name, value))
    if texture:
        unit = TEXTURE_UNITS["mm_texture"]
        render_pass.bind_texture(unit, texture.target, texture.handle, batch.sampler)


def _draw_objects(
    render_pass: RenderPass,
    program: Program,
    part: PreparedPart,
    vertices: VertexArray,
    records: Array,
) -> None:
    """A matrix uniform and a draw for each object; other uniforms only where they vary."""
    gl = render_pass.start_draws(vertices, len(records))
    varying: list[tuple[str, list[tuple[Any, ...]]]] = []
    for name in (records.dtype.names or ())[1:]:
        if program.location(name) < 0:
            continue
        values = records[name] / 255 if name == "mm_color" else records[name]
        if (values == values[0]).all():
            program.set(name, tuple(values[0].tolist()))
        else:
            varying.append((name, list(map(tuple, values.tolist()))))
    for name, function in part.batch.material.object_uniforms.items():
        serials = (records["mm_tag"][:, 0] >> SERIAL_SHIFT).tolist()
        varying.append((name, [uniform_values(name, function(serial)) for serial in serials]))

    floats = records.view(np.float32)
    set_matrix, draw = gl.uniformMatrix4fv, gl.drawElements
    location, stride = program.location("mm_matrix"), records.itemsize // 4
    index_count, index_type = part.buffers.index_count, part.buffers.index_type
    for row in range(len(records)):
        for name, column in varying:
            program.set(name, column[row])
        set_matrix(location, False, floats, row * stride, 16)
        draw(C.TRIANGLES, index_count, index_type, 0)
