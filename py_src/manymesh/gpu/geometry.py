"""A static mesh on the GPU, and the vertex arrays that join it to instance buffers."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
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
    def __init__(self, device: Device, mesh: Mesh) -> None:
        self.layout = vertex_layout(mesh.uvs is not None, mesh.colors is not None)
        vertices = np.empty(len(mesh.positions), self.layout.dtypes[0])
        vertices["mm_vertex"], vertices["mm_normal"] = mesh.positions, mesh.normals
        if mesh.uvs is not None:
            vertices["mm_uv"] = mesh.uvs
        if mesh.colors is not None:
            linear = mesh.colors.clip(0, 1)
            linear[:, :3] = linear_from_srgb(linear[:, :3])
            vertices["mm_vertex_color"] = linear * 65535 + 0.5
        # WebGL2 always takes the largest index as a primitive restart, so 65,535 needs 32 bits.
        short = len(vertices) <= 65535
        self.index_type = C.UNSIGNED_SHORT if short else C.UNSIGNED_INT
        self.index_count = mesh.indices.size
        indices = mesh.indices.astype(np.uint16) if short else mesh.indices
        self.vertices = Buffer(device, vertices.view(np.uint8), usage=C.STATIC_DRAW)
        self.indices = Buffer(device, indices, C.ELEMENT_ARRAY_BUFFER, C.STATIC_DRAW)

    def release(self) -> None:
        self.vertices.release()
        self.indices.release()


class VertexArray:
    """Each instance record serves `repeat` consecutive instances: the divisor."""

    def __init__(
        self,
        device: Device,
        mesh: MeshBuffers | None,
        layout: Layout | None = None,
        buffers: Sequence[Buffer] = (),
        repeat: int = 1,
    ) -> None:
        self._device, self.mesh, self.repeat = device, mesh, repeat
        self.first_instance = 0  # Where the instance pointers now point; -1 if unknown.
        self.handle = device.create("VertexArray")
        gl = device.gl
        gl.bindVertexArray(self.handle)
        if mesh:
            gl.bindBuffer(C.ELEMENT_ARRAY_BUFFER, mesh.indices.handle)
            _enable(gl, mesh.layout.pointers([mesh.vertices.handle]), 0)
        if layout:
            self.pointers = layout.pointers([buffer.handle for buffer in buffers])
            _enable(gl, self.pointers, repeat)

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
