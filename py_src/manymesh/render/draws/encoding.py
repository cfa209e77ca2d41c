"""Encodes a part's draws for one kind of pass."""

from typing import NamedTuple

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.program import Program
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draws.eyes import eye_code
from manymesh.render.draws.table import PartDraw, Totals
from manymesh.render.draws.tints import PATH_TINTS, batch_tint
from manymesh.render.shading.variant import Variant
from manymesh.scene.reasons import DrawPath


class Setup(NamedTuple):
    """All of a draw that does not depend on which instances it has."""

    part: PreparedPart
    program: Program
    order: tuple[object, ...]
    state: tuple[bytes, ...]
    hooks: tuple[bool, bool]
    covers: bool

    def draw(
        self,
        vertices: VertexArray,
        body: bytes,
        calls: int,
        copies: int,
        uniforms: bytes = b"",
        runs: bytes = b"",
        sent: int = 0,
    ) -> PartDraw:
        state = *self.state, uniforms, encode.bindVertexArray(vertices.handle)
        parts = len(self.part.members) or 1
        totals = Totals(calls, copies * parts, copies * self.part.triangles, *self.hooks, sent)
        return PartDraw(self.order, state, self.around(body), totals, self, vertices, runs)

    def around(self, body: bytes) -> bytes:
        """Few draws need this state, so it is not among that which every draw sets."""
        if not (self.covers and body):
            return body
        capability = C.SAMPLE_ALPHA_TO_COVERAGE
        return encode.enable(capability) + body + encode.disable(capability)


def set_up(part: PreparedPart, variant: Variant, eye_slot: int) -> Setup:
    if part.deformer and part.encoded_version != part.deformer.code_version:
        part.encoded, part.encoded_version = {}, part.deformer.code_version
    key = variant, eye_slot
    setup: Setup | None = part.encoded.get(key)
    if setup is None:
        setup = part.encoded[key] = _encoded(part, *key)
    return setup


def _encoded(part: PreparedPart, variant: Variant, eye_slot: int) -> Setup:
    solid = None
    if variant.style.cuts:
        from manymesh.render.draws.solids import solid_to_cap

        solid = solid_to_cap(part, variant)
        variant = variant._replace(capped=bool(solid))
    batch, pipeline = part.batch, part.batch.pipeline(variant)
    program, textures = pipeline.program, b""
    if texture := part.texture:
        textures = program.texture("mm_texture", texture.handle, texture.target, batch.sampler)
    if variant.placed:
        textures += program.texture("mm_placements", part.placement_texture)
        textures += program.uniform("mm_placement_count", (part.copies,))
        textures += program.uniform("mm_texels_per_placement", (3 + variant.placed_colors,))
    if part.link is not None:
        textures += program.uniform("mm_link", (part.link,))
    if part.deformer:
        textures += part.deformer.code(program)
    if solid:
        textures += solid.code(batch.device, program)
    state = (
        encode.useProgram(program.handle),
        pipeline.state_code,
        eye_code(program, eye_slot, variant.mirrored),
        batch.uniforms_code(pipeline) + program.uniform("mm_tint", _tint(part, variant)),
        textures,
    )
    order = *pipeline.sort_key, program.handle, batch.number
    hooks = batch.hooks_in(variant)
    return Setup(part, program, order, state, hooks, batch.covers(variant))


def _tint(part: PreparedPart, variant: Variant) -> tuple[float, ...]:
    if variant.style.view_mode == "path":
        path = DrawPath.PER_OBJECT if variant.per_object else DrawPath.INSTANCED
        return *PATH_TINTS[DrawPath.SORTED if variant.blended else path], 0.9
    if variant.style.view_mode == "batch":
        return *batch_tint(part.batch.number), 0.9
    return 0.0, 0.0, 0.0, 0.0
