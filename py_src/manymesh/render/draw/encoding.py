"""Encodes a part's draws for one kind of pass."""

import colorsys
from typing import NamedTuple

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.program import Program
from manymesh.render.assets.batch import Variant
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.declarations import PLACEMENT_UNIT, TEXTURE_UNIT
from manymesh.render.draw.eyes import eye_code
from manymesh.render.draw.table import PartDraw, Totals
from manymesh.scene.reasons import DrawPath

_PATH_TINTS = {
    DrawPath.INSTANCED: (0.05, 0.75, 0.15),
    DrawPath.SORTED: (0.05, 0.3, 1.0),
    DrawPath.PER_OBJECT: (1.0, 0.12, 0.03),
}


class Style(NamedTuple):
    """What the draws of one pass have in common."""

    defines: frozenset[str]
    view_mode: str | None
    instancing: bool

    @property
    def depth_only(self) -> bool:
        return "DEPTH_ONLY" in self.defines

    def draws(self, part: PreparedPart) -> bool:
        batch = part.batch
        return (batch.key.cast_shadow and not batch.translucent) or "DEPTH_ONLY" not in self.defines


class Setup(NamedTuple):
    """All of a draw that does not depend on which instances it has."""

    program: Program
    order: tuple[object, ...]
    state: tuple[bytes, ...]
    triangles: int
    hooks: tuple[bool, bool]
    parts: int  # That were merged into it.
    covers: bool

    def draw(
        self, vertices: VertexArray, body: bytes, calls: int, copies: int, uniforms: bytes = b""
    ) -> PartDraw:
        state = *self.state, uniforms, encode.bindVertexArray(vertices.handle)
        totals = Totals(calls, copies * self.parts, copies * self.triangles, *self.hooks)
        return PartDraw(self.order, state, self.around(body), totals)

    def around(self, body: bytes) -> bytes:
        """Few draws need this state, so it is not among that which every draw sets."""
        if not (self.covers and body):
            return body
        capability = C.SAMPLE_ALPHA_TO_COVERAGE
        return encode.enable(capability) + body + encode.disable(capability)


def set_up(part: PreparedPart, variant: Variant, view_mode: str | None, eye_slot: int) -> Setup:
    key = variant, view_mode, eye_slot
    setup: Setup | None = part.encoded.get(key)
    if setup is None:
        setup = part.encoded[key] = _encoded(part, *key)
    return setup


def _encoded(part: PreparedPart, variant: Variant, view_mode: str | None, eye_slot: int) -> Setup:
    batch, pipeline = part.batch, part.batch.pipeline(variant)
    program, textures = pipeline.program, b""
    if part.texture:
        textures = bind_code(TEXTURE_UNIT, part.texture.target, part.texture.handle, batch.sampler)
    if variant.placed:
        textures += bind_code(PLACEMENT_UNIT, C.TEXTURE_2D, part.placement_texture, 0)
        textures += program.uniform("mm_placement_count", (part.copies,))
    if part.skin:
        textures += part.skin.code(program)
    state = (
        encode.useProgram(program.handle),
        pipeline.state_code,
        eye_code(program, eye_slot, variant.mirrored),
        batch.uniforms_code(pipeline) + program.uniform("mm_tint", _tint(part, variant, view_mode)),
        textures,
    )
    order = *pipeline.sort_key, program.handle, batch.number
    hooks = batch.hooks_in(variant.defines)
    return Setup(
        program, order, state, part.triangles, hooks, len(part.members) or 1, batch.covers(variant)
    )


def bind_code(unit: int, target: int, texture: int, sampler: int) -> bytes:
    code = encode.activeTexture(C.TEXTURE0 + unit) + encode.bindTexture(target, texture)
    return code + encode.bindSampler(unit, sampler)


def _tint(part: PreparedPart, variant: Variant, view_mode: str | None) -> tuple[float, ...]:
    if view_mode == "path":
        path = DrawPath.PER_OBJECT if variant.per_object else DrawPath.INSTANCED
        return *_PATH_TINTS[DrawPath.SORTED if variant.blended else path], 0.9
    if view_mode == "batch":
        return *colorsys.hsv_to_rgb(part.batch.number * 0.618 % 1, 0.95, 0.9), 0.9
    return 0.0, 0.0, 0.0, 0.0
