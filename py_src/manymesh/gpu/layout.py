"""One declaration of vertex inputs gives their NumPy dtypes, GL pointers and GLSL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C

# GLSL type -> its GL enum, components per location, locations.
_GLSL_TYPES = {
    "float": (C.FLOAT, 1, 1),
    "vec2": (C.FLOAT_VEC2, 2, 1),
    "vec3": (C.FLOAT_VEC3, 3, 1),
    "vec4": (C.FLOAT_VEC4, 4, 1),
    "mat3": (C.FLOAT_MAT3, 3, 3),
    "mat4": (C.FLOAT_MAT4, 4, 4),
    "uint": (C.UNSIGNED_INT, 1, 1),
}
_STORED_TYPES = {"f4": C.FLOAT, "u1": C.UNSIGNED_BYTE, "u2": C.UNSIGNED_SHORT, "u4": C.UNSIGNED_INT}


def float_type(width: int) -> str:
    return "float" if width == 1 else f"vec{width}"


def texel_words(record_bytes: int) -> int:
    """The most words to a texel that leave a record in whole texels."""
    return next(words for words in (4, 2, 1) if record_bytes % (4 * words) == 0)


class Attribute(NamedTuple):
    """A shader input. A matrix is stored by columns, with a location for each."""

    name: str
    glsl_type: str
    stored_as: str = "f4"
    normalized: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        _, components, locations = _GLSL_TYPES[self.glsl_type]
        return (locations, components) if locations > 1 else (components,)


@dataclass(frozen=True, eq=False)
class Layout:
    """Attributes in streams. Each stream is one buffer of interleaved records.

    Layouts compare by identity, which keeps them cheap as keys, so make each one once.
    """

    streams: tuple[tuple[Attribute, ...], ...]
    uniforms: tuple[Attribute, ...] = ()  # Inputs that are the same for all records.
    first_location: int = 0

    @cached_property
    def dtypes(self) -> tuple[np.dtype[Any], ...]:
        return tuple(
            np.dtype([(each.name, each.stored_as, each.shape) for each in stream])
            for stream in self.streams
        )

    @cached_property
    def inputs(self) -> dict[str, tuple[int, int]]:
        """Name -> location and GL type, as the linked program must report them."""
        inputs, location = {}, self.first_location
        for attribute in self.attributes:
            gl_type, _, locations = _GLSL_TYPES[attribute.glsl_type]
            inputs[attribute.name] = location, gl_type
            location += locations
        return inputs

    @property
    def attributes(self) -> list[Attribute]:
        return [attribute for stream in self.streams for attribute in stream]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(each.name for each in (*self.attributes, *self.uniforms))

    @cached_property
    def locations(self) -> int:
        return sum(_GLSL_TYPES[each.glsl_type][2] for each in self.attributes)

    def after(self, other: "Layout") -> "Layout":
        """The same, in the locations that follow the other's."""
        return _starting_at(self, other.first_location + other.locations)

    def glsl(self) -> str:
        """The declarations of the attributes."""
        return "".join(
            f"layout(location = {self.inputs[name][0]}) in {glsl_type} {name};\n"
            for name, glsl_type, _, _ in self.attributes
        )

    def pointers(self, buffers: Sequence[int]) -> NDArray[np.int32]:
        """A row per location: buffer, location, size, type, normalized, integer, stride, offset."""
        rows = []
        for buffer, stream, dtype in zip(buffers, self.streams, self.dtypes, strict=True):
            offset = 0
            for name, glsl_type, stored_as, normalized in stream:
                _, size, locations = _GLSL_TYPES[glsl_type]
                for column in range(locations):
                    location = self.inputs[name][0] + column
                    kind = (_STORED_TYPES[stored_as], normalized, glsl_type == "uint")
                    rows.append((buffer, location, size, *kind, dtype.itemsize, offset))
                    offset += size * np.dtype(stored_as).itemsize
        return np.array(rows, np.int32).reshape(-1, 8)


@cache
def _starting_at(layout: Layout, location: int) -> Layout:
    return replace(layout, first_location=location)
