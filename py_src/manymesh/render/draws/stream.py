"""A buffer of general records that is packed afresh and uploaded in one piece."""

import numpy as np

from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.geometry import MeshBuffers, VertexArray
from manymesh.gpu.layout import Layout
from manymesh.gpu.table import Scratch
from manymesh.gpu.uploader import Uploader
from manymesh.model.transform import Array
from manymesh.render.draws.shared_meshes import SharedMeshes


class Stream:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.scratch = Scratch(device)  # For the records and the list of listed draws.
        self.shared_meshes = SharedMeshes(device, self._forget_vertex_arrays)
        self._buffer: Buffer | None = None
        self._bytes = np.zeros(0, np.uint8)
        self._used_bytes = 0
        self._vertex_arrays: dict[tuple[MeshBuffers, Layout | None, int], VertexArray] = {}

    def reserve(self, layout: Layout, count: int) -> tuple[int, Array]:
        """The index of the first record, and the records, to be filled before the next call."""
        dtype = layout.dtypes[0]
        first = -(-self._used_bytes // dtype.itemsize)  # Aligned, so that an index addresses it.
        end = (first + count) * dtype.itemsize
        if end > len(self._bytes):
            self._bytes = np.concatenate([self._bytes, np.zeros(end, np.uint8)])
        self._used_bytes = end
        return first, self._bytes[first * dtype.itemsize : end].view(dtype)

    def restart(self) -> None:
        self._used_bytes = 0
        self.scratch.restart()

    def upload(self, uploader: Uploader) -> int:
        if self._used_bytes:
            uploader.write_buffer(self._gpu_buffer(), self._bytes[: self._used_bytes])
        return self._used_bytes + self.scratch.sent_bytes

    def vertex_array(
        self, mesh: MeshBuffers, layout: Layout | None = None, repeat: int = 1
    ) -> VertexArray:
        """Without a layout, the mesh alone, for the per-object path."""
        key = mesh, layout, repeat
        if key not in self._vertex_arrays:
            buffers = [self._gpu_buffer()] if layout else []
            self._vertex_arrays[key] = VertexArray(
                self._device, mesh, layout, buffers, repeat, moves=True
            )
        return self._vertex_arrays[key]

    def forget(self, meshes: set[MeshBuffers]) -> None:
        self._forget_vertex_arrays(meshes)
        self.shared_meshes.forget(meshes)

    def release(self) -> None:
        self._forget_vertex_arrays({mesh for mesh, *_ in self._vertex_arrays})
        self.shared_meshes.release()
        self.scratch.release()
        if self._buffer:
            self._buffer.release()

    def _forget_vertex_arrays(self, meshes: set[MeshBuffers]) -> None:
        for key in [key for key in self._vertex_arrays if key[0] in meshes]:
            self._vertex_arrays.pop(key).release()

    def _gpu_buffer(self) -> Buffer:
        if self._buffer is None:
            self._buffer = Buffer(self._device, 256)
        return self._buffer
