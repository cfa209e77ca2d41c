"""GL calls that are recorded once, and replayed for as long as they hold.

A recording sets all the state that it needs, so it can follow anything.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Protocol

import numpy as np

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.pipeline import Pipeline

Viewport = tuple[int, int, int, int]


class Chunk(Protocol):
    """Encoded commands, which their owner may change between replays."""

    @property
    def code(self) -> bytes: ...
    @property
    def draw_calls(self) -> int: ...
    @property
    def copies(self) -> int:
        """The draw calls that there would be without instancing."""

    @property
    def primitives(self) -> int:
        """The triangles and points that reach WebGL."""


def primitives_in(mode: int, vertices: int) -> int:
    return vertices if mode == C.POINTS else vertices // 3 if mode == C.TRIANGLES else vertices - 2


class _Fixed(NamedTuple):
    code: bytes
    draw_calls: int
    copies: int
    primitives: int


class Recording:
    def __init__(self) -> None:
        self.needed: Callable[[], object] | None = None  # If given, asked for each frame.
        self._chunks: list[Chunk] = []
        self._code, self._draw_calls, self._primitives = bytearray(), 0, 0
        self._known: dict[object, bytes] = {}

    def add(self, code: bytes, draw_calls: int = 0, primitives: int = 0) -> None:
        self._code += code
        self._draw_calls += draw_calls
        self._primitives += primitives

    def set(self, state: object, code: bytes) -> None:
        """Adds what sets a piece of state, unless this recording has just set it so."""
        if self._known.get(state) != code:
            self._known[state] = code
            self._code += code

    def include(self, chunk: Chunk) -> None:
        """Whatever it holds at each replay."""
        self.chunks().append(chunk)
        self._known.clear()

    def chunks(self) -> list[Chunk]:
        if self._code:
            calls = self._draw_calls
            self._chunks.append(_Fixed(bytes(self._code), calls, calls, self._primitives))
            self._code, self._draw_calls, self._primitives = bytearray(), 0, 0
        return self._chunks

    def bind_framebuffer(self, framebuffer: int, read: int | None = None) -> None:
        code = encode.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
        if read is not None:
            code += encode.bindFramebuffer(C.READ_FRAMEBUFFER, read)
        self.set(C.FRAMEBUFFER, code)

    def draw_into(self, framebuffer: int, viewport: Viewport) -> None:
        self.bind_framebuffer(framebuffer)
        self.set(C.VIEWPORT, encode.viewport(*viewport))

    def clear(self, color: tuple[float, ...] | None = None) -> None:
        """The depth, and the colour if one is given. A clear ignores the viewport."""
        self._known.pop(Pipeline, None)
        self.add(encode.depthMask(True))
        if color is not None:
            self.add(encode.clearColor(*color))
        self.add(encode.clear(C.DEPTH_BUFFER_BIT | (0 if color is None else C.COLOR_BUFFER_BIT)))

    def set_pipeline(self, pipeline: Pipeline) -> None:
        self.set(C.CURRENT_PROGRAM, encode.useProgram(pipeline.program.handle))
        self.set(Pipeline, pipeline.state_code)

    def bind_texture(self, unit: int, texture: int, sampler: int = 0) -> None:
        """Leaves that unit active."""
        self.set(C.ACTIVE_TEXTURE, encode.activeTexture(C.TEXTURE0 + unit))
        self.set((C.TEXTURE_2D, unit), encode.bindTexture(C.TEXTURE_2D, texture))
        self.set((C.SAMPLER_BINDING, unit), encode.bindSampler(unit, sampler))

    def bind_block(self, binding: int, buffer: Buffer) -> None:
        code = encode.bindBufferBase(C.UNIFORM_BUFFER, binding, buffer.handle)
        self.set((C.UNIFORM_BUFFER, binding), code)

    def draw_arrays(
        self, vertex_array: int, count: int, instances: int = 1, mode: int = C.TRIANGLES
    ) -> None:
        self.set(C.VERTEX_ARRAY_BINDING, encode.bindVertexArray(vertex_array))
        code = encode.drawArraysInstanced(mode, 0, count, instances)
        self.add(code, 1, primitives_in(mode, count) * instances)


class FrameTable:
    """A frame's recordings as one table. It is joined again only when one of them has changed."""

    def __init__(self) -> None:
        self.commands = np.zeros(0, np.int32)
        self.needed: list[Recording] = []
        self.draw_calls = self.copies = self.primitives = 0
        self._codes: list[bytes] = []

    def update(self, recordings: Iterable[Recording]) -> None:
        needed = self.needed = [each for each in recordings if each.needed is None or each.needed()]
        chunks = [chunk for each in needed for chunk in each.chunks()]
        codes = [chunk.code for chunk in chunks]
        if codes != self._codes:
            self.commands, self._codes = np.frombuffer(b"".join(codes), np.int32), codes
        self.draw_calls = sum([chunk.draw_calls for chunk in chunks])
        self.primitives = sum([chunk.primitives for chunk in chunks])
        self.copies = sum([chunk.copies for chunk in chunks])
