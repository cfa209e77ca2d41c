"""What MockGL logs: calls, and draws that can be decoded later."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.testing.mock.buffers import DTYPES, PACKED, Pointer
from manymesh.testing.mock.context import plain
from manymesh.testing.mock.formats import FORMATS
from manymesh.testing.mock.glsl import Variable
from manymesh.testing.mock.link import Linked
from manymesh.testing.mock.programs import SCALARS
from manymesh.testing.mock.store import Snapshot


class Bytes(NamedTuple):
    """Stands for uploaded data in the log."""

    nbytes: int


class Call(NamedTuple):
    name: str
    args: tuple[Any, ...]


@dataclass(frozen=True)
class BoundTexture:
    """What a sampler uniform saw."""

    handle: int
    unit: int
    format: int
    size: tuple[int, int, int]
    levels: int
    parameters: dict[int, Any] = field(repr=False)
    complete: bool
    """If not, as with a linear filter on an unfilterable format, it samples as black."""
    _texels: Snapshot | None = field(repr=False)

    def pixels(self) -> NDArray[Any]:
        """Level 0 as (layers, height, width, channels). Only uploads from arrays show."""
        stored = FORMATS[self.format]
        if self._texels:
            texels = self._texels.read().copy()
        else:
            texels = np.zeros((*self.size[::-1], stored.texel_bytes), np.uint8)
        return texels.view(DTYPES.get(stored.type, np.uint32))


@dataclass(eq=False)
class Draw:
    """One draw call, with everything as it was at that moment."""

    method: str
    mode: int
    count: int
    """Indices, or vertices for drawArrays."""
    instances: int
    program: int
    framebuffer: int
    textures: dict[str, BoundTexture | None] = field(repr=False)
    sources: tuple[str, str] = field(repr=False)
    _state: dict[Any, Any] = field(repr=False)
    _linked: Linked = field(repr=False)
    _values: dict[str, NDArray[Any]] = field(repr=False)
    _blocks: list[tuple[Snapshot, int]] = field(repr=False)
    _pointers: list[Pointer] = field(repr=False)
    _buffers: dict[int, Snapshot] = field(repr=False)
    _indices: tuple[Snapshot, int] | None = field(repr=False)
    _start: int = field(repr=False)  # The first vertex, or the byte offset of the first index.
    draw_id: int = 0
    """Its gl_DrawID."""

    @cached_property
    def state(self) -> dict[Any, Any]:
        """By getParameter's enums, as in `state[C.BLEND]` and `state[C.FRONT_FACE]`."""
        return {key: plain(value) for key, value in self._state.items()}

    @property
    def attributes(self) -> dict[str, int]:
        """The location of each active attribute."""
        return {name: each.location or 0 for name, each in self._linked.attributes.items()}

    @cached_property
    def uniforms(self) -> dict[str, Any]:
        """Plain uniforms and members of blocks. Matrices are as NumPy would write them."""
        values = {
            name: _shaped(self._values[name], each) for name, each in self._linked.uniforms.items()
        }
        for block, (snapshot, start) in zip(self._linked.blocks, self._blocks, strict=True):
            data = snapshot.read()
            for member, offset in block.members:
                type = member.type
                shape, strides = (member.count, type.columns, type.rows), (16 * type.columns, 16, 4)
                items = np.ndarray(shape, SCALARS[type.scalar], data, start + offset, strides)
                values[member.name] = _shaped(items.copy(), member)
        return values

    @property
    def indices(self) -> NDArray[Any]:
        if self._indices is None:
            return np.arange(self._start, self._start + self.count)
        snapshot, type = self._indices
        return np.frombuffer(snapshot.read(), DTYPES[type], self.count, self._start).copy()

    def pointer(self, name: str, column: int = 0) -> Pointer:
        """The attribute's `size`, `type`, `stride`, `offset`, `divisor` and so on."""
        return self._pointers[(self._attribute(name).location or 0) + column]

    def attribute(self, name: str) -> NDArray[Any]:
        """What the shader receives, in its own type and shape.

        There is a row for each instance if the attribute has a divisor or is a constant, and
        otherwise one for each vertex up to the highest index. Matrices are as NumPy would write
        them, with the translation in the last column.
        """
        variable = self._attribute(name)
        first = variable.location or 0
        columns = [self._fetch(first + at, variable) for at in range(variable.type.columns)]
        if len({len(column) for column in columns}) > 1:
            raise ValueError(f"some columns of {name} advance by vertex and others by instance")
        items = np.stack(columns, axis=-1)
        return (
            items if len(columns) > 1 else items[:, :, 0] if items.shape[1] > 1 else items[:, 0, 0]
        )

    def _attribute(self, name: str) -> Variable:
        if name not in self._linked.attributes:
            raise KeyError(f"{name!r} is not among the active attributes {list(self.attributes)}")
        return self._linked.attributes[name]

    def _fetch(self, location: int, variable: Variable) -> NDArray[Any]:
        pointer, width = self._pointers[location], variable.type.rows
        dtype = SCALARS[variable.type.scalar]
        if not pointer.enabled:
            constant = self._state[C.CURRENT_VERTEX_ATTRIB, location][:width]
            return np.tile(np.array(constant, dtype), (self.instances, 1))
        if pointer.divisor:
            rows = -(-self.instances // pointer.divisor)
        else:
            rows = int(self.indices.max()) + 1 if self.count else 0
        data, stride = self._buffers[location].read(), pointer.stride or pointer.item_bytes
        end = pointer.offset + rows * stride + pointer.item_bytes
        data = data[pointer.offset : end]
        data = np.pad(data, (0, end - pointer.offset - data.size))  # Past the end reads as zero.
        item = DTYPES[pointer.type]
        shape = (rows, pointer.item_bytes // item.itemsize)
        values = np.tile(np.array([0, 0, 0, 1], dtype), (rows, 1))
        raw = np.ndarray(shape, item, data, 0, (stride, item.itemsize))
        values[:, : pointer.size] = _converted(raw, pointer)
        if pointer.divisor > 1:
            values = values[np.arange(self.instances) // pointer.divisor]
        return values[:, :width]


def _converted(raw: NDArray[Any], pointer: Pointer) -> NDArray[Any]:
    signed = raw.dtype.kind == "i"
    bits: Any = 8 * raw.dtype.itemsize
    if pointer.type in PACKED:
        bits = np.array([10, 10, 10, 2], raw.dtype)
        raw = (raw << np.array([22, 12, 2, 0], raw.dtype)) >> (32 - bits)
    if pointer.normalized and raw.dtype.kind != "f":
        raw = np.maximum(raw / (2.0 ** (bits - signed) - 1), -1.0)
    return raw


def _shaped(items: NDArray[Any], variable: Variable) -> Any:
    """From (count, columns, rows) to the variable's own shape."""
    type = variable.type
    items = items.swapaxes(1, 2) if type.columns > 1 else items[:, 0]
    items = items[:, 0] if type.rows == 1 else items
    return items if variable.length else items[0]
