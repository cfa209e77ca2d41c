"""Commands, in an order that is always valid: transfers outside passes, draws inside one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.pipeline import Pipeline

Viewport = tuple[int, int, int, int]


class EncoderError(RuntimeError):
    """A command came at a time when it is not allowed."""


class CommandEncoder:
    """One frame's commands, and the count of its draws."""

    def __init__(self, gl: CachedGL) -> None:
        self.gl = gl
        self.open_pass: RenderPass | None = None
        self.draw_calls = 0

    def write_buffer(self, buffer: Buffer, data: NDArray[Any]) -> None:
        """Replaces the start of the buffer, which grows if it must."""
        self._outside_pass("write_buffer")
        self.gl.bindBuffer(buffer.target, buffer.handle)
        if data.nbytes > buffer.nbytes:
            buffer.nbytes = data.nbytes * 3 // 2
            self.gl.bufferData(buffer.target, buffer.nbytes, buffer.usage)
        self.gl.bufferSubData(buffer.target, 0, data)

    def write_ranges(self, buffer: Buffer, records: NDArray[Any], ranges: NDArray[Any]) -> int:
        """Sends each (first, count) range of records to its own place; returns the bytes sent."""
        self._outside_pass("write_ranges")
        byte_ranges = np.multiply(ranges, records.strides[0], dtype=np.int32)
        self.gl.bindBuffer(buffer.target, buffer.handle)
        self.gl.bufferSubDataRanges(buffer.target, records.view(np.uint8), byte_ranges)
        return int(np.add.reduce(byte_ranges[:, 1]))

    def scatter(
        self, staging: Buffer, buffer: Buffer, packed: NDArray[Any], ranges: NDArray[Any]
    ) -> int:
        """As `write_ranges`, from records that lie together: one upload, then copies on the GPU.

        A copy costs the main thread a fifth of what a small upload does.
        """
        self.write_buffer(staging, packed.view(np.uint8))
        byte_ranges = np.multiply(ranges, packed.strides[0], dtype=np.int32)
        self.gl.bindBuffer(C.COPY_WRITE_BUFFER, buffer.handle)
        self.gl.copyBufferSubDataRanges(staging.target, C.COPY_WRITE_BUFFER, byte_ranges)
        return packed.nbytes

    def copy_buffer(self, source: Buffer, destination: Buffer) -> None:
        self._outside_pass("copy_buffer")
        self.gl.bindBuffer(C.COPY_READ_BUFFER, source.handle)
        self.gl.bindBuffer(C.COPY_WRITE_BUFFER, destination.handle)
        self.gl.copyBufferSubData(C.COPY_READ_BUFFER, C.COPY_WRITE_BUFFER, 0, 0, source.nbytes)

    def begin_pass(
        self,
        name: str,
        framebuffer: int,
        viewport: Viewport,
        clear_color: tuple[float, float, float, float] | None = None,
        clear_depth: bool = False,
    ) -> "RenderPass":
        """Use it in a `with` block, which closes the pass even on an exception."""
        self._outside_pass(f"begin_pass({name!r})")
        gl = self.gl
        gl.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
        gl.viewport(*viewport)
        mask = 0
        if clear_color is not None:
            gl.clearColor(*clear_color)
            mask |= C.COLOR_BUFFER_BIT
        if clear_depth:
            gl.depthMask(True)
            mask |= C.DEPTH_BUFFER_BIT
        if mask:
            gl.clear(mask)
        self.open_pass = RenderPass(self, name)
        return self.open_pass

    def _outside_pass(self, command: str) -> None:
        if self.open_pass:
            raise EncoderError(f"{command} must wait until pass {self.open_pass.name!r} has ended")


class RenderPass:
    def __init__(self, encoder: CommandEncoder, name: str) -> None:
        self.encoder, self.name = encoder, name
        self._pipeline: Pipeline | None = None

    def __enter__(self) -> "RenderPass":
        return self

    def __exit__(self, *exception: object) -> None:
        if self.encoder.open_pass is self:
            self.encoder.open_pass = None

    @property
    def gl(self) -> CachedGL:
        """The context, for as long as the pass is open."""
        if self.encoder.open_pass is not self:
            raise EncoderError(f"pass {self.name!r} has ended, and takes no more commands")
        return self.encoder.gl

    def set_pipeline(self, pipeline: Pipeline) -> None:
        gl = self.gl
        if pipeline is not self._pipeline:
            pipeline.apply(gl, self._pipeline)
            self._pipeline = pipeline

    def bind_texture(self, unit: int, target: int, texture: int, sampler: int = 0) -> None:
        gl = self.gl
        gl.activeTexture(C.TEXTURE0 + unit)
        gl.bindTexture(target, texture)
        gl.bindSampler(unit, sampler)

    def bind_uniforms(self, binding: int, buffer: Buffer) -> None:
        self.gl.bindBufferBase(C.UNIFORM_BUFFER, binding, buffer.handle)

    def start_draws(self, vertices: VertexArray | None, count: int) -> CachedGL:
        """Binds and counts for `count` draws that the caller is about to make."""
        gl = self.gl
        if self._pipeline is None:
            raise EncoderError(f"pass {self.name!r} needs set_pipeline before it draws")
        gl.bindVertexArray(vertices.handle if vertices else 0)
        self.encoder.draw_calls += count
        return gl

    def draw_arrays(
        self, vertices: VertexArray | None, count: int, instances: int = 1, mode: int = C.TRIANGLES
    ) -> None:
        self.start_draws(vertices, 1).drawArraysInstanced(mode, 0, count, instances)

    def draw_runs(self, vertices: VertexArray, runs: NDArray[np.int32]) -> None:
        """Draws the mesh for each (first, count) run of instance records."""
        gl, mesh = self.start_draws(vertices, len(runs)), vertices.mesh
        assert mesh is not None
        indices = C.TRIANGLES, mesh.index_count, mesh.index_type, 0
        first, count = runs.item(-2), runs.item(-1)
        if len(runs) == 1 and first == vertices.first_instance:
            gl.drawElementsInstanced(*indices, count * vertices.repeat)
        else:
            vertices.first_instance = -1
            gl.drawElementsInstancedRuns(*indices, vertices.pointers, runs, vertices.repeat)
            vertices.first_instance = first
