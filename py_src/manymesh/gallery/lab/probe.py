"""The lab's instruments. They ask the context, and know nothing of the fault that was chosen."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from manymesh.gl import constants as C
from manymesh.gl.protocol import GL


class Attribute(NamedTuple):
    """One location of the bound vertex array. Sizes are in floats, the rest in bytes."""

    name: str
    location: int
    size: int
    stride: int
    offset: int
    divisor: int
    buffer_size: int
    first_value: tuple[float, ...]

    def bytes_read(self, vertices: int, instances: int) -> int:
        items = -(-instances // self.divisor) if self.divisor else vertices
        return self.offset + (items - 1) * (self.stride or 4 * self.size) + 4 * self.size


class Difference(NamedTuple):
    row: int
    field: str
    baseline: Any
    found: Any


def attributes(gl: GL) -> list[Attribute]:
    """What the program in use would fetch, by location."""
    program = gl.getParameter(C.CURRENT_PROGRAM)
    bound = gl.getParameter(C.COPY_READ_BUFFER_BINDING)
    found = [_attribute(gl, name, at) for at, name in sorted(_locations(gl, program))]
    gl.bindBuffer(C.COPY_READ_BUFFER, bound)
    return found


def _locations(gl: GL, program: int) -> Iterator[tuple[int, str]]:
    for index in range(gl.getProgramParameter(program, C.ACTIVE_ATTRIBUTES)):
        name, _, type = gl.getActiveAttrib(program, index)
        first = gl.getAttribLocation(program, name)
        if type == C.FLOAT_MAT4:
            yield from ((first + column, f"{name}[{column}]") for column in range(4))
        elif first >= 0:  # Browsers list gl_InstanceID too, with no location.
            yield first, name


def _attribute(gl: GL, name: str, location: int) -> Attribute:
    size = gl.getVertexAttrib(location, C.VERTEX_ATTRIB_ARRAY_SIZE)
    stride = gl.getVertexAttrib(location, C.VERTEX_ATTRIB_ARRAY_STRIDE)
    divisor = gl.getVertexAttrib(location, C.VERTEX_ATTRIB_ARRAY_DIVISOR)
    offset = gl.getVertexAttribOffset(location, C.VERTEX_ATTRIB_ARRAY_POINTER)
    buffer = gl.getVertexAttrib(location, C.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING)
    gl.bindBuffer(C.COPY_READ_BUFFER, buffer)
    buffer_size = gl.getBufferParameter(C.COPY_READ_BUFFER, C.BUFFER_SIZE)
    value = np.zeros(size, np.float32)
    if offset + value.nbytes <= buffer_size:
        gl.getBufferSubData(C.COPY_READ_BUFFER, offset, value)
    first_value = tuple(round(each, 4) for each in value.tolist())
    return Attribute(name, location, size, stride, offset, divisor, buffer_size, first_value)


def differences(baseline: list[Attribute], found: list[Attribute]) -> list[Difference]:
    """The first differing field of each row that has one."""
    changed = []
    for row, pair in enumerate(zip(baseline, found, strict=True)):
        fields = zip(Attribute._fields, *pair, strict=True)
        changed += [Difference(row, name, old, new) for name, old, new in fields if old != new][:1]
    return changed


class Trace:
    """A GL that writes down each call on its way to another."""

    def __init__(self, gl: GL) -> None:
        self._gl = gl
        self.lines: list[str] = []

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            shown = map(_argument, arguments, _ENUMS.get(name, "").ljust(len(arguments)))
            self.lines.append(f"{name}({', '.join(shown)})")
            return getattr(self._gl, name)(*arguments)

        return call


# Marks the arguments that are enums, since a count can equal one.
_ENUMS = {
    "bindBuffer": "e",
    "bufferData": "e e",
    "clear": "e",
    "drawArraysInstanced": "e",
    "vertexAttribPointer": "  e",
}


def _argument(value: Any, mark: str) -> str:
    if mark == "e":
        return "TRIANGLES" if value == C.TRIANGLES else C.name_of(value)
    if isinstance(value, np.ndarray):
        return f"<{value.nbytes} bytes>"
    return f"{value:.3g}" if isinstance(value, float) else str(value).lower()
