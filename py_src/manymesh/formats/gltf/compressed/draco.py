"""Decodes the meshes of KHR_draco_mesh_compression."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from manymesh.formats.machine import DecodeError, Machine, running

EXTENSION = "KHR_draco_mesh_compression"
_MOST_MEMORY_BYTES = 1 << 30
# The build in site/pins.py shortens its names. Its draco_decoder_gltf_nodejs.js has the long ones.
_MEMORY = "d"
_THROW, _RESIZE_HEAP, _ABORT = (("a", name) for name in "abc")
_EXPORTS = {
    "__wasm_call_ctors": "e",
    "free": "g",
    "malloc": "i",
    "PointAttribute_num_components": "x",
    "Mesh_Mesh": "R",
    "Mesh_num_faces": "S",
    "Mesh_num_points": "U",
    "Mesh___destroy__": "V",
    "Status_ok": "Z",
    "Decoder_Decoder": "La",
    "Decoder_DecodeArrayToMesh": "Na",
    "Decoder_GetAttributeByUniqueId": "Sa",
    "Decoder_GetTrianglesUInt32Array": "Ya",
    "Decoder_GetAttributeDataArrayForAllPoints": "gb",
}
# By glTF's componentType: Draco's DataType, and its size in bytes.
COMPONENTS = {5120: (1, 1), 5121: (2, 1), 5122: (3, 2), 5123: (4, 2), 5125: (6, 4), 5126: (9, 4)}


class Draco:
    """Holds one decoded mesh at a time."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._call("__wasm_call_ctors")
        self._decoder, self._mesh = self._call("Decoder_Decoder"), 0
        self.vertices = self.triangles = 0

    def decode(self, data: memoryview) -> None:
        if self._mesh:
            self._call("Mesh___destroy__", self._mesh)
        self._mesh = self._call("Mesh_Mesh")
        with self._room(len(data)) as source:
            self._machine.write(source, data)
            arguments = self._decoder, source, len(data), self._mesh
            if not self._call("Status_ok", self._call("Decoder_DecodeArrayToMesh", *arguments)):
                raise DecodeError("is damaged, or is not a Draco mesh")
        self.vertices = self._call("Mesh_num_points", self._mesh)
        self.triangles = self._call("Mesh_num_faces", self._mesh)

    def indices(self) -> bytes:
        """As 32-bit numbers."""
        return self._copy("Decoder_GetTrianglesUInt32Array", 12 * self.triangles)

    def attribute(self, id: int, component: tuple[int, int], width: int) -> bytes:
        """`component` is one of COMPONENTS."""
        attribute = self._call("Decoder_GetAttributeByUniqueId", self._decoder, self._mesh, id)
        if not attribute or self._call("PointAttribute_num_components", attribute) != width:
            raise DecodeError(f"has no attribute {id} with {width} components")
        data_type, component_bytes = component
        size_bytes = self.vertices * width * component_bytes
        function = "Decoder_GetAttributeDataArrayForAllPoints"
        return self._copy(function, size_bytes, attribute, data_type)

    def _copy(self, function: str, size_bytes: int, *which: int) -> bytes:
        with self._room(size_bytes) as target:
            if not self._call(function, self._decoder, self._mesh, *which, size_bytes, target):
                raise DecodeError("does not fit the types of its accessors")
            return self._machine.read(target, size_bytes)

    @contextmanager
    def _room(self, size_bytes: int) -> Iterator[int]:
        address = self._call("malloc", size_bytes + 1) if size_bytes < _MOST_MEMORY_BYTES else 0
        if not address:
            raise MemoryError
        yield address
        self._call("free", address)

    def _call(self, function: str, *arguments: int) -> int:
        return self._machine.call(_EXPORTS[function], *arguments)


@contextmanager
def draco() -> Iterator[Draco]:
    def give_up(*_: int) -> NoReturn:
        raise DecodeError("is damaged, or too large to decode")

    def resize_heap(size_bytes: int) -> int:
        return machine.resize_heap(size_bytes, _MOST_MEMORY_BYTES)

    imports = {_THROW: give_up, _ABORT: give_up, _RESIZE_HEAP: resize_heap}
    with running("draco", _MEMORY, imports) as machine:  # type: ignore[arg-type]
        yield Draco(machine)
