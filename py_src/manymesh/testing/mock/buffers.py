"""MockGL's buffers and vertex arrays."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.arguments import as_array, as_table
from manymesh.gl.protocol import Data, Table
from manymesh.testing.mock.context import (
    Context,
    GLObject,
    check_enum,
    check_not_negative,
    invalid_operation,
    invalid_value,
    plain,
)
from manymesh.testing.mock.store import Store

DTYPES: dict[int, np.dtype[Any]] = {
    C.BYTE: np.dtype("i1"),
    C.UNSIGNED_BYTE: np.dtype("u1"),
    C.SHORT: np.dtype("i2"),
    C.UNSIGNED_SHORT: np.dtype("u2"),
    C.INT: np.dtype("i4"),
    C.UNSIGNED_INT: np.dtype("u4"),
    C.FLOAT: np.dtype("f4"),
    C.HALF_FLOAT: np.dtype("f2"),
    C.INT_2_10_10_10_REV: np.dtype("i4"),
    C.UNSIGNED_INT_2_10_10_10_REV: np.dtype("u4"),
}
PACKED = (C.INT_2_10_10_10_REV, C.UNSIGNED_INT_2_10_10_10_REV)
_INTEGERS = range(C.BYTE, C.UNSIGNED_INT + 1)
_BINDINGS = {
    C.ARRAY_BUFFER: C.ARRAY_BUFFER_BINDING,
    C.UNIFORM_BUFFER: C.UNIFORM_BUFFER_BINDING,
    C.COPY_READ_BUFFER: C.COPY_READ_BUFFER_BINDING,
    C.COPY_WRITE_BUFFER: C.COPY_WRITE_BUFFER_BINDING,
    C.PIXEL_PACK_BUFFER: C.PIXEL_PACK_BUFFER_BINDING,
    C.PIXEL_UNPACK_BUFFER: C.PIXEL_UNPACK_BUFFER_BINDING,
}
_USAGES = {
    base + use for base in (C.STREAM_DRAW, C.STATIC_DRAW, C.DYNAMIC_DRAW) for use in (0, 1, 2)
}
_INDEXED = (C.UNIFORM_BUFFER_BINDING, C.UNIFORM_BUFFER_START, C.UNIFORM_BUFFER_SIZE)


@dataclass(eq=False)
class Buffer(GLObject):
    store: Store = field(default_factory=lambda: Store(0))
    usage: int = C.STATIC_DRAW
    holds_indices: bool | None = None  # Its first binding settles this for good.

    @property
    def size(self) -> int:
        return self.store.data.size


class Pointer(NamedTuple):
    """One attribute location of a vertex array."""

    enabled: bool = False
    buffer: Buffer | None = None
    size: int = 4
    type: int = C.FLOAT
    normalized: bool = False
    integer: bool = False
    stride: int = 0
    offset: int = 0
    divisor: int = 0

    @property
    def item_bytes(self) -> int:
        return 4 if self.type in PACKED else self.size * DTYPES[self.type].itemsize


@dataclass(eq=False)
class VertexArray(GLObject):
    pointers: list[Pointer]
    indices: Buffer | None = None


def as_bytes(data: Data) -> NDArray[np.uint8]:
    return as_array(data).reshape(-1).view(np.uint8)


class Buffers(Context):
    buffer_bytes_received = 0
    """Bytes uploaded through ARRAY_BUFFER since the log was cleared."""

    def _reset(self) -> None:
        super()._reset()
        self._default_array = self._new_array()
        self._state |= dict.fromkeys([*_BINDINGS.values(), C.VERTEX_ARRAY_BINDING])
        for index in range(self.limits[C.MAX_UNIFORM_BUFFER_BINDINGS]):
            self._set_indexed(index, None, 0, 0)
        for location in range(self.limits[C.MAX_VERTEX_ATTRIBS]):
            self._state[C.CURRENT_VERTEX_ATTRIB, location] = (0.0, 0.0, 0.0, 1.0, C.FLOAT)

    def _query(self, pname: int) -> Any:
        if pname == C.ELEMENT_ARRAY_BUFFER_BINDING:
            return self._array.indices
        return super()._query(pname)

    def buffer_bytes(self, buffer: int) -> NDArray[np.uint8]:
        """A copy of what a buffer holds now."""
        return self._get(buffer, Buffer).store.data.copy()

    @property
    def buffer_memory(self) -> int:
        """Bytes held by all live buffers."""
        return sum(each.size for each in self._objects.values() if isinstance(each, Buffer))

    def _new_array(self) -> VertexArray:
        return VertexArray([Pointer()] * self.limits[C.MAX_VERTEX_ATTRIBS])

    @property
    def _array(self) -> VertexArray:
        return self._state[C.VERTEX_ARRAY_BINDING] or self._default_array

    def _bound_buffer(self, target: int) -> Buffer:
        if target == C.ELEMENT_ARRAY_BUFFER:
            buffer = self._array.indices
        else:
            check_enum(target, _BINDINGS, "buffer target")
            buffer = self._state[_BINDINGS[target]]
        if buffer is None:
            raise invalid_operation(f"no buffer is bound to {C.name_of(target)}")
        return buffer

    def _claim(self, target: int, handle: int) -> Buffer | None:
        buffer = self._get_or_none(handle, Buffer)
        if buffer:
            for_indices = target == C.ELEMENT_ARRAY_BUFFER
            for_copying = target in (C.COPY_READ_BUFFER, C.COPY_WRITE_BUFFER)
            if buffer.holds_indices is None:
                buffer.holds_indices = for_indices
            elif buffer.holds_indices != for_indices and not for_copying:
                raise invalid_operation(f"buffer {handle} cannot hold both indices and other data")
        return buffer

    def _count_upload(self, target: int, nbytes: int) -> None:
        if target == C.ARRAY_BUFFER:
            self.buffer_bytes_received += nbytes

    def createBuffer(self) -> int:
        return self._create(Buffer())

    def deleteBuffer(self, buffer: int, /) -> None:
        if deleted := self._delete(buffer, Buffer):
            # Only the bound vertex array lets go. Others keep the buffer alive.
            array = self._array
            array.pointers = [
                each._replace(buffer=None) if each.buffer is deleted else each
                for each in array.pointers
            ]
            if array.indices is deleted:
                array.indices = None

    def bindBuffer(self, target: int, buffer: int, /) -> None:
        if target == C.ELEMENT_ARRAY_BUFFER:
            self._array.indices = self._claim(target, buffer)
        else:
            check_enum(target, _BINDINGS, "buffer target")
            self._state[_BINDINGS[target]] = self._claim(target, buffer)

    def _set_indexed(self, index: int, *values: Any) -> None:
        for pname, value in zip(_INDEXED, values, strict=True):
            self._state[pname, index] = value

    def _bind_indexed(self, target: int, index: int, handle: int, offset: int, size: int) -> None:
        check_enum(target, (C.UNIFORM_BUFFER,), "indexed buffer target")
        self._check_index(index, C.MAX_UNIFORM_BUFFER_BINDINGS, "the binding")
        buffer = self._state[C.UNIFORM_BUFFER_BINDING] = self._claim(target, handle)
        self._set_indexed(index, buffer, offset, size)

    def bindBufferBase(self, target: int, index: int, buffer: int, /) -> None:
        self._bind_indexed(target, index, buffer, 0, 0)

    def bindBufferRange(
        self, target: int, index: int, buffer: int, offset: int, size: int, /
    ) -> None:
        alignment = self.limits[C.UNIFORM_BUFFER_OFFSET_ALIGNMENT]
        if buffer and (size <= 0 or offset < 0 or offset % alignment):
            raise invalid_value(
                f"the size ({size}) must be positive, and the offset ({offset}) a multiple of "
                f"{alignment}"
            )
        self._bind_indexed(target, index, buffer, offset, size)

    def getIndexedParameter(self, pname: int, index: int, /) -> Any:
        check_enum(pname, _INDEXED, "indexed parameter")
        self._check_index(index, C.MAX_UNIFORM_BUFFER_BINDINGS, "the binding")
        return plain(self._state[pname, index])

    def bufferData(self, target: int, size_or_data: int | Data, usage: int, /) -> None:
        buffer = self._bound_buffer(target)
        check_enum(usage, _USAGES, "usage")
        if isinstance(size_or_data, int):
            check_not_negative(size=size_or_data)
            buffer.store = Store(size_or_data)
        else:
            source = as_bytes(size_or_data)
            buffer.store = Store(source.size)
            buffer.store.write(slice(None), source)
            self._count_upload(target, source.size)
        buffer.usage = usage

    def bufferSubData(self, target: int, offset: int, data: Data, /) -> None:
        source, buffer = as_bytes(data), self._bound_buffer(target)
        buffer.store.write(_span(buffer, offset, source.size), source)
        self._count_upload(target, source.size)

    def bufferSubDataRanges(self, target: int, data: Data, ranges: Table, /) -> None:
        source, ranges = as_bytes(data), as_table(ranges, 2, "ranges")
        ends = ranges.sum(axis=1, dtype=np.int64)
        outside = (ranges < 0).any(axis=1) | (ends > source.size)
        if outside.any():
            row = int(outside.argmax())
            raise IndexError(
                f"range {row}, {tuple(ranges[row].tolist())}, lies outside the "
                f"{source.size} bytes of data"
            )
        filled = ranges[:, 1] > 0
        if filled.any():
            buffer, ranges = self._bound_buffer(target), ranges[filled]
            _span(buffer, *ranges[ends[filled].argmax()].tolist())
            buffer.store.write_ranges(source, ranges)
            self._count_upload(target, int(ranges[:, 1].sum(dtype=np.int64)))

    def copyBufferSubData(
        self, read_target: int, write_target: int, read_offset: int, write_offset: int, size: int, /
    ) -> None:
        source, target = self._bound_buffer(read_target), self._bound_buffer(write_target)
        read, write = _span(source, read_offset, size), _span(target, write_offset, size)
        if source.holds_indices != target.holds_indices:
            raise invalid_operation(
                "index buffers and other buffers cannot be copied to each other"
            )
        if source is target and abs(read_offset - write_offset) < size:
            raise invalid_value("the two ranges overlap")
        target.store.write(write, source.store.data[read])

    def copyBufferSubDataRanges(
        self, read_target: int, write_target: int, ranges: Table, /
    ) -> None:
        read_offset = 0
        for offset, length in as_table(ranges, 2, "ranges").tolist():
            Buffers.copyBufferSubData(self, read_target, write_target, read_offset, offset, length)
            read_offset += length

    def copyBufferSubDataRows(
        self, read_target: int, write_target: int, rows: Table, record_bytes: int, /
    ) -> None:
        firsts = np.flatnonzero(np.diff(as_table(rows[:, None], 1, "rows")[:, 0], prepend=-2) != 1)
        ranges = np.column_stack([rows[firsts], np.diff(firsts, append=len(rows))]) * record_bytes
        Buffers.copyBufferSubDataRanges(self, read_target, write_target, ranges.astype(np.int32))

    def getBufferParameter(self, target: int, pname: int, /) -> Any:
        buffer = self._bound_buffer(target)
        check_enum(pname, (C.BUFFER_SIZE, C.BUFFER_USAGE), "buffer parameter")
        return buffer.size if pname == C.BUFFER_SIZE else buffer.usage

    def getBufferSubData(self, target: int, offset: int, out: NDArray[Any], /) -> None:
        buffer = self._bound_buffer(target)
        as_bytes(out)[:] = buffer.store.data[_span(buffer, offset, out.nbytes)]

    def createVertexArray(self) -> int:
        return self._create(self._new_array())

    def deleteVertexArray(self, array: int, /) -> None:
        self._delete(array, VertexArray)

    def bindVertexArray(self, array: int, /) -> None:
        self._state[C.VERTEX_ARRAY_BINDING] = self._get_or_none(array, VertexArray)

    def _pointer(self, location: int) -> Pointer:
        self._check_index(location, C.MAX_VERTEX_ATTRIBS, "the attribute location")
        return self._array.pointers[location]

    def enableVertexAttribArray(self, location: int, /) -> None:
        self._array.pointers[location] = self._pointer(location)._replace(enabled=True)

    def disableVertexAttribArray(self, location: int, /) -> None:
        self._array.pointers[location] = self._pointer(location)._replace(enabled=False)

    def vertexAttribDivisor(self, location: int, divisor: int, /) -> None:
        check_not_negative(divisor=divisor)
        self._array.pointers[location] = self._pointer(location)._replace(divisor=divisor)

    def vertexAttribPointer(
        self, location: int, size: int, type: int, normalized: bool, stride: int, offset: int, /
    ) -> None:
        self._point(location, size, type, bool(normalized), False, stride, offset)

    def vertexAttribIPointer(
        self, location: int, size: int, type: int, stride: int, offset: int, /
    ) -> None:
        self._point(location, size, type, False, True, stride, offset)

    def _point(
        self,
        location: int,
        size: int,
        type: int,
        normalized: bool,
        integer: bool,
        stride: int,
        offset: int,
    ) -> None:
        old = self._pointer(location)
        check_enum(type, _INTEGERS if integer else DTYPES, "attribute type")
        if not (1 <= size <= 4 and 0 <= stride <= 255 and offset >= 0):
            raise invalid_value(
                f"size {size}, stride {stride} and offset {offset} must be 1 to 4, 0 to 255, and "
                "not negative"
            )
        if type in PACKED and size != 4:
            raise invalid_operation(f"a packed type has size 4, not {size}")
        step = DTYPES[type].itemsize
        if stride % step or offset % step:
            raise invalid_operation(
                f"stride {stride} and offset {offset} must be multiples of {step}"
            )
        buffer = self._state[C.ARRAY_BUFFER_BINDING]
        if buffer is None and offset:
            raise invalid_operation("no buffer is bound to ARRAY_BUFFER")
        self._array.pointers[location] = Pointer(
            old.enabled, buffer, size, type, normalized, integer, stride, offset, old.divisor
        )

    def _set_constant(self, location: int, *value: float) -> None:
        self._pointer(location)
        self._state[C.CURRENT_VERTEX_ATTRIB, location] = value

    def vertexAttrib4f(self, location: int, x: float, y: float, z: float, w: float, /) -> None:
        self._set_constant(location, x, y, z, w, C.FLOAT)

    def vertexAttribI4i(self, location: int, x: int, y: int, z: int, w: int, /) -> None:
        self._set_constant(location, x, y, z, w, C.INT)

    def vertexAttribI4ui(self, location: int, x: int, y: int, z: int, w: int, /) -> None:
        self._set_constant(location, x, y, z, w, C.UNSIGNED_INT)

    def getVertexAttrib(self, location: int, pname: int, /) -> Any:
        pointer = self._pointer(location)
        values = {
            C.CURRENT_VERTEX_ATTRIB: self._state[C.CURRENT_VERTEX_ATTRIB, location],
            C.VERTEX_ATTRIB_ARRAY_ENABLED: pointer.enabled,
            C.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING: plain(pointer.buffer),
            C.VERTEX_ATTRIB_ARRAY_SIZE: pointer.size,
            C.VERTEX_ATTRIB_ARRAY_TYPE: pointer.type,
            C.VERTEX_ATTRIB_ARRAY_NORMALIZED: pointer.normalized,
            C.VERTEX_ATTRIB_ARRAY_INTEGER: pointer.integer,
            C.VERTEX_ATTRIB_ARRAY_STRIDE: pointer.stride,
            C.VERTEX_ATTRIB_ARRAY_DIVISOR: pointer.divisor,
        }
        check_enum(pname, values, "attribute parameter")
        return values[pname]

    def getVertexAttribOffset(self, location: int, pname: int, /) -> int:
        check_enum(pname, (C.VERTEX_ATTRIB_ARRAY_POINTER,), "attribute parameter")
        return self._pointer(location).offset


def _span(buffer: Buffer, offset: int, size: int) -> slice:
    if offset < 0 or size < 0 or offset + size > buffer.size:
        raise invalid_value(
            f"{size} bytes at offset {offset} do not fit buffer {buffer.handle}, "
            f"which has {buffer.size}"
        )
    return slice(offset, offset + size)
