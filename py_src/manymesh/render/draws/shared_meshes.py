"""Joins the small meshes of a batch, so that one multi-draw can take them in any order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from manymesh.gpu.device import Device
from manymesh.gpu.geometry import MeshBuffers
from manymesh.model.joining import joined, triangle_starts
from manymesh.model.model import Mesh
from manymesh.render.assets.batch import Batch
from manymesh.render.assets.registry import PreparedPart

_MOST_VERTICES_EACH = 16_384
_MOST_VERTICES = 262_144  # They are joined again whenever another comes into view.


class _Shared(NamedTuple):
    buffers: MeshBuffers
    meshes: dict[MeshBuffers, Mesh]
    numbers: dict[MeshBuffers, int]


class SharedMeshes:
    def __init__(self, device: Device, on_release: Callable[[set[MeshBuffers]], None]) -> None:
        self._device, self._on_release = device, on_release
        self._of_batch: dict[Batch, _Shared] = {}

    def find(self, parts: Sequence[PreparedPart]) -> list[tuple[MeshBuffers, int]]:
        """For each part, buffers that hold its mesh, and its number among their ranges."""
        wanted: dict[Batch, dict[MeshBuffers, Mesh]] = {}
        for part in parts:
            is_joinable = not (part.pieces or part.deformer) and part.mesh.shape != "spheres"
            if is_joinable and len(part.mesh.positions) <= _MOST_VERTICES_EACH:
                wanted.setdefault(part.batch, {})[part.buffers] = part.mesh
        for batch, meshes in wanted.items():
            old = self._of_batch.get(batch)
            if len(meshes) > 1 and not (old and meshes.keys() <= old.meshes.keys()):
                self._join(batch, old.meshes | meshes if old else meshes)
        found = []
        for part in parts:
            shared = self._of_batch.get(part.batch)
            if shared and part.buffers in shared.numbers:
                found.append((shared.buffers, shared.numbers[part.buffers]))
            else:
                found.append((part.buffers, 0))
        return found

    def forget(self, meshes: set[MeshBuffers]) -> None:
        for batch, shared in list(self._of_batch.items()):
            if not meshes.isdisjoint(shared.meshes):
                self._drop(batch)

    def release(self) -> None:
        for batch in list(self._of_batch):
            self._drop(batch)

    def _join(self, batch: Batch, meshes: dict[MeshBuffers, Mesh]) -> None:
        members = list(meshes.values())
        if sum(len(mesh.positions) for mesh in members) <= _MOST_VERTICES:
            self._drop(batch)
            buffers = MeshBuffers(self._device, joined(members), triangle_starts(members))
            numbers = {each: number for number, each in enumerate(meshes)}
            self._of_batch[batch] = _Shared(buffers, meshes, numbers)

    def _drop(self, batch: Batch) -> None:
        if shared := self._of_batch.pop(batch, None):
            self._on_release({shared.buffers, shared.buffers.doubled or shared.buffers})
            shared.buffers.release()
