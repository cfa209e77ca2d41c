"""A static mesh on the GPU, and the vertex arrays that join it to instance buffers."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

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

FIRST_INSTANCE_LOCATION = 4


@cache
def vertex_layout(has_uvs: bool, has_colors: bool) -> Layout:
    stream = [Attribute("mm_vertex", "vec3"), Attribute("mm_normal", "vec3")]
    if has_uvs:
        stream.append(Attribute("mm_uv", "vec2"))
    if has_colors:
        stream.append(Attribute("mm_vertex_color", "vec4", "u2", normalized=True))
    return Layout((tuple(stream),))


class MeshBuffers:
    """With `back_first`, every triangle comes twice: turned over, and then as it is.

    Culling then draws the far side of a glass shape before the near one, within each instance of
    one draw. The turned triangles use the even vertices, whose normals the shader reverses.
    """

    def __init__(self, device: Device, mesh: Mesh, back_first: bool = False) -> None:
        self._device, self._mesh = device, mesh
        self.doubled: MeshBuffers | None = None  # Once `for_glass` has made it.
        self.layout = vertex_layout(mesh.uvs is not None, mesh.colors is not None)
        vertices = np.empty(len(mesh.positions), self.layout.dtypes[0])
        vertices["mm_vertex"], vertices["mm_normal"] = mesh.positions, mesh.normals
        if mesh.uvs is not None:
            vertices["mm_uv"] = mesh.uvs
        if mesh.colors is not None:
            linear = mesh.colors.clip(0, 1)
            linear[:, :3] = linear_from_srgb(linear[:, :3])
            vertices["mm_vertex_color"] = linear * 65535 + 0.5
        indices = mesh.indices
        if back_first:
            vertices, indices = (
                vertices.repeat(2),
                np.vstack([2 * indices[:, ::-1], 2 * indices + 1]),
            )
        # WebGL2 always takes the largest index as a primitive restart, so 65,535 needs 32 bits.
        short = len(vertices) <= 65535
        self.index_type = C.UNSIGNED_SHORT if short else C.UNSIGNED_INT
        self.index_count = indices.size
        indices = np.ascontiguousarray(indices, np.uint16 if short else np.uint32)
        self.vertices = Buffer(device, vertices.view(np.uint8), usage=C.STATIC_DRAW)
        self.indices = Buffer(device, indices, C.ELEMENT_ARRAY_BUFFER, C.STATIC_DRAW)

    @cached_property
    def for_glass(self) -> "MeshBuffers":
        """The buffers for a two-sided translucent draw. A flat mesh hides none of itself."""
        points = self._mesh.used_axes().astype(np.float64)
        points -= points.mean(axis=1, keepdims=True)
        least, _, most = np.linalg.eigvalsh(np.einsum("in,jn->ij", points, points))
        if least > 1e-10 * most:
            self.doubled = MeshBuffers(self._device, self._mesh, back_first=True)
        return self.doubled or self

    def release(self) -> None:
        if self.doubled:
            self.doubled.release()
        self.vertices.release()
        self.indices.release()


class VertexArray:
    """Each instance record serves `repeat` consecutive instances: the divisor.

    One that `moves` sets its pointers for each run that it draws. Any other stays at the first
    record, which recorded commands count on.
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
        gl = device.gl
        gl.bindVertexArray(self.handle)
        if mesh:
            gl.bindBuffer(C.ELEMENT_ARRAY_BUFFER, mesh.indices.handle)
            _enable(gl, mesh.layout.pointers([mesh.vertices.handle]), 0)
        if layout:
            self.pointers = layout.pointers([buffer.handle for buffer in buffers])
            _enable(gl, self.pointers, repeat)

    def draw_code(self, runs: NDArray[np.int32]) -> bytes:
        """Draws the mesh for each (first, count) run of instance records, once this is bound."""
        if self.moves:
            return self._encode_runs(runs)
        return encode.drawElementsInstanced(*self._indices, runs.item(1) * self.repeat)

    @property
    def _indices(self) -> tuple[int, int, int, int]:
        assert self.mesh is not None
        return C.TRIANGLES, self.mesh.index_count, self.mesh.index_type, 0

    @cached_property
    def _encode_runs(self) -> Callable[[NDArray[np.int32]], bytes]:
        return runs_encoder(self._indices, self.pointers, self.repeat)

    def pointers_code(self, first: int) -> bytes:
        """Points float attributes at a record, once this is bound."""
        return b"".join(
            encode.bindBuffer(C.ARRAY_BUFFER, buffer)
            + encode.vertexAttribPointer(*pointer, stride, offset + first * stride)
            for buffer, *pointer, _, stride, offset in self.pointers.tolist()
        )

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
