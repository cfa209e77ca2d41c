"""A static mesh on the GPU, and the vertex arrays that join it to instance buffers."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.commands import encode, runs_encoder
from manymesh.gl.state import CachedGL
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.layout import Attribute, Layout
from manymesh.model.color import linear_from_srgb
from manymesh.model.model import Mesh

MOST_INSTANCE_LOCATIONS = 12  # Of the 16 that WebGL2 promises, a mesh may take four.
UV_INPUTS = "mm_uv", "mm_more_uvs"  # Each holds up to two sets.


def layout_of(mesh: Mesh) -> Layout:
    return vertex_layout(0 if mesh.uvs is None else mesh.uvs.shape[1] // 2, mesh.colors is not None)


@cache
def vertex_layout(uv_sets: int, has_colors: bool) -> Layout:
    stream = [Attribute("mm_vertex", "vec3"), Attribute("mm_normal", "vec3")]
    for name, left in zip(UV_INPUTS, range(uv_sets, 0, -2), strict=False):
        stream.append(Attribute(name, "vec2" if left == 1 else "vec4"))
    if has_colors:
        stream.append(Attribute("mm_vertex_color", "vec4", "u2", normalized=True))
    return Layout((tuple(stream),))


class MeshBuffers:
    """A mesh that was joined from several has `starts`: each one's first triangle, then the end.

    With `back_first`, each one's triangles come twice: turned over, and then as they are.
    Culling then draws the far side of a glass shape before the near one, within each instance of
    one draw. The turned triangles use the even vertices, whose normals the shader reverses.
    """

    def __init__(
        self,
        device: Device,
        mesh: Mesh,
        starts: NDArray[Any] | None = None,
        back_first: bool = False,
        lender: "MeshBuffers | None" = None,
    ) -> None:
        """With a `lender`, it has only indices of its own, into that one's vertices."""
        self._device, self._mesh, self.back_first = device, mesh, back_first
        self._lender = lender
        self.starts = np.array([0, len(mesh.indices)]) if starts is None else starts
        self.doubled: MeshBuffers | None = None  # Once `for_glass` has made it.
        self.layout = layout_of(mesh)
        # WebGL2 always takes the largest index as a primitive restart, so 65,535 needs 32 bits.
        self._is_short = len(mesh.positions) << back_first <= 65535
        self.index_type = C.UNSIGNED_SHORT if self._is_short else C.UNSIGNED_INT
        self.index_count = mesh.indices.size << back_first
        self.mode = C.POINTS if mesh.shape == "points" else C.TRIANGLES
        self.primitives = len(mesh.indices) << back_first
        self._buffers: tuple[Buffer, Buffer] | None = None

    @cached_property
    def ranges(self) -> NDArray[np.int32]:
        """For each mesh that was joined, its count of indices and their offset in bytes."""
        starts = self._mesh.indices.shape[1] * self.starts << self.back_first
        offsets = starts[:-1] * (2 if self._is_short else 4)
        return np.column_stack([np.diff(starts), offsets]).astype(np.int32)

    def uploaded(self) -> tuple[Buffer, Buffer]:
        """The vertices and the indices. A part that is only drawn merged never needs its own."""
        if self._buffers is None:
            indices = self._mesh.indices
            if self.back_first:
                indices = _doubled(indices, self.starts)
            indices = np.ascontiguousarray(indices, np.uint16 if self._is_short else np.uint32)
            self._buffers = (
                self._lender.uploaded()[0] if self._lender else self._vertex_buffer(),
                Buffer(self._device, indices, C.ELEMENT_ARRAY_BUFFER, C.STATIC_DRAW),
            )
        return self._buffers

    def with_triangles(self, mesh: Mesh, starts: NDArray[Any]) -> "MeshBuffers":
        """For a mesh that has the same vertices."""
        return MeshBuffers(self._device, mesh, starts, self.back_first, lender=self)

    @cached_property
    def for_glass(self) -> "MeshBuffers":
        """The buffers for a two-sided translucent draw. A flat mesh hides none of itself."""
        if self._mesh.shape != "triangles":
            return self
        if self._lender:
            if (doubled := self._lender.for_glass).back_first:
                self.doubled = doubled.with_triangles(self._mesh, self.starts)
            return self.doubled or self
        points = self._mesh.used_axes().astype(np.float64)
        points -= points.mean(axis=1, keepdims=True)
        least, _, most = np.linalg.eigvalsh(np.einsum("in,jn->ij", points, points))
        if least > 1e-10 * most or self._mesh.deformer:  # Which may bend it.
            self.doubled = MeshBuffers(self._device, self._mesh, self.starts, back_first=True)
        return self.doubled or self

    def release(self) -> None:
        if self.doubled:
            self.doubled.release()
        for buffer in (self._buffers or ())[bool(self._lender) :]:
            buffer.release()

    def _vertex_buffer(self) -> Buffer:
        mesh = self._mesh
        vertices = np.empty(len(mesh.positions), self.layout.dtypes[0])
        vertices["mm_vertex"], vertices["mm_normal"] = mesh.positions, mesh.normals
        if mesh.uvs is not None:
            for name, first in zip(UV_INPUTS, range(0, mesh.uvs.shape[1], 4), strict=False):
                vertices[name] = mesh.uvs[:, first : first + 4]
        if mesh.colors is not None:
            linear = mesh.colors.clip(0, 1)
            linear[:, :3] = linear_from_srgb(linear[:, :3])
            vertices["mm_vertex_color"] = linear * 65535 + 0.5
        vertices = vertices.repeat(2) if self.back_first else vertices
        return Buffer(self._device, vertices.view(np.uint8), usage=C.STATIC_DRAW)


def _doubled(indices: NDArray[Any], starts: NDArray[Any]) -> NDArray[Any]:
    counts = np.diff(starts)
    turned_at = np.arange(len(indices)) + starts[:-1].repeat(counts)
    both = np.empty((2 * len(indices), 3), np.uint32)
    both[turned_at] = 2 * indices[:, ::-1]
    both[turned_at + counts.repeat(counts)] = 2 * indices + 1
    return both


class VertexArray:
    """Each instance record serves `repeat` consecutive instances: the divisor.

    One that `moves` sets its pointers for each run that it draws. Any other stays at the first
    record, which recorded commands count on.

    For a mesh of one point, the roles are swapped: the records are the vertices of one instance,
    since any GPU draws a million vertices much faster than a million instances.
    """

    def __init__(
        self,
        device: Device,
        mesh: MeshBuffers | None,
        layout: Layout | None = None,
        buffers: Sequence[Buffer] = (),
        repeat: int = 1,
        moves: bool = False,
    ) -> None:
        self._device, self.mesh, self.repeat, self.moves = device, mesh, repeat, moves
        self.handle = device.create("VertexArray")
        self._is_swapped = bool(mesh and layout and mesh.index_count == repeat == 1)
        gl = device.gl
        if mesh:
            vertices, indices = mesh.uploaded()
        gl.bindVertexArray(self.handle)
        if mesh:
            gl.bindBuffer(C.ELEMENT_ARRAY_BUFFER, indices.handle)
            _enable(gl, mesh.layout.pointers([vertices.handle]), int(self._is_swapped))
        if layout:
            layout = layout.after(mesh.layout) if mesh else layout
            self.pointers = layout.pointers([buffer.handle for buffer in buffers])
            _enable(gl, self.pointers, 0 if self._is_swapped else repeat)

    def draw_code(self, runs: NDArray[np.int32]) -> bytes:
        """Draws the mesh for each (first, count) run of instance records, once this is bound."""
        if self._is_swapped:
            return b"".join(encode.drawArraysInstanced(C.POINTS, *run, 1) for run in runs.tolist())
        if self.moves:
            return self._encode_runs(runs)
        return encode.drawElementsInstanced(*self._indices, runs.item(1) * self.repeat)

    def any_code(self, runs: NDArray[np.int32], indices: range | None = None) -> bytes:
        """The same for any runs, whether or not it `moves`, and for only some of the indices."""
        if self._is_swapped:
            return self.draw_code(runs)
        mode, count, index_type, _ = self._indices
        first, count = (0, count) if indices is None else (indices.start, len(indices))
        offset = first * (2 if index_type == C.UNSIGNED_SHORT else 4)
        runs = runs if self.moves else np.vstack([runs, (0, 0)])  # An empty run puts it back.
        return encode.drawElementsInstancedRuns(
            mode, count, index_type, offset, self.pointers, runs, self.repeat
        )

    def numbered_code(self, runs: NDArray[np.int32], tell: Callable[[int, int], bytes]) -> bytes:
        """The same, after `tell` has each run's first record and how many instances each serves.

        Where the records are vertices, a vertex's number is its record's, and it is told nothing.
        """
        return b"".join(
            tell(*(0, 0) if self._is_swapped else (run.item(0), self.repeat)) + self.draw_code(run)
            for run in runs[:, None]
        )

    @property
    def _indices(self) -> tuple[int, int, int, int]:
        assert self.mesh is not None
        return self.mesh.mode, self.mesh.index_count, self.mesh.index_type, 0

    @cached_property
    def _encode_runs(self) -> Callable[[NDArray[np.int32]], bytes]:
        return runs_encoder(self._indices, self.pointers, self.repeat)

    def pointers_code(self, first: int) -> bytes:
        """Points float attributes at a record, once this is bound."""
        code, bound = b"", None
        for buffer, *pointer, _, stride, offset in self.pointers.tolist():
            if buffer != bound:
                code += encode.bindBuffer(C.ARRAY_BUFFER, bound := buffer)
            code += encode.vertexAttribPointer(*pointer, stride, offset + first * stride)
        return code

    def release(self) -> None:
        self._device.delete(self.handle)


def _enable(gl: CachedGL, pointers: NDArray[np.int32], divisor: int) -> None:
    for buffer, location, size, gl_type, normalized, integer, stride, offset in pointers.tolist():
        gl.bindBuffer(C.ARRAY_BUFFER, buffer)
        gl.enableVertexAttribArray(location)
        if integer:
            gl.vertexAttribIPointer(location, size, gl_type, stride, offset)
        else:
            gl.vertexAttribPointer(location, size, gl_type, bool(normalized), stride, offset)
        if divisor:
            gl.vertexAttribDivisor(location, divisor)
