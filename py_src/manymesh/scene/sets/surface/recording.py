"""The keyframes of a surface's vertices and values: checked once, and never changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array
from manymesh.scene.colors.scale import Survey
from manymesh.scene.columns.column import Column
from manymesh.scene.columns.reading import read_column
from manymesh.scene.sets.fields.checks import check_finite, read_vectors


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    keyframes: int
    vertices: Array | None  # (keyframes, vertices, 3)
    columns: dict[str, Column]  # By heading. Each has the rows of one keyframe after another.

    def check(self, vertex_count: int) -> None:
        vertices, shape = self.vertices, (self.keyframes, vertex_count, 3)
        if vertices is not None:
            if vertices.shape != shape or vertices.dtype.char not in "fd":
                raise ValueError(f"keyframes of vertices must be {shape}; got {vertices.shape}")
            check_finite("vertices", vertices.reshape(-1, 3))
        if self.keyframes < 1 or {*map(len, self.columns.values())} - {shape[0] * shape[1]}:
            raise ValueError("keyframes of a column need a value for each vertex")

    def column(self, heading: str, keyframe: int) -> Column:
        whole = self.columns[heading]
        count = len(whole) // self.keyframes
        return whole.take(slice(keyframe * count, (keyframe + 1) * count))

    @cached_property
    def surveys(self) -> dict[str, Survey]:
        """Of all the keyframes, so that a colour means the same at any time."""
        return {heading: Survey(column) for heading, column in self.columns.items()}


def read_recording(vertices: Any, data: Any, vertex_count: int) -> Recording:
    """From what a user gives, which it copies."""
    if not isinstance(data, Mapping | None):
        raise ValueError(
            f"keyframes of values go in a dict, as in data={{'heat': frames}}; got {data!r:.60}"
        )
    places = None if vertices is None else _read_vertices(vertices, vertex_count)
    columns = {str(h): _read_values(str(h), each, vertex_count) for h, each in (data or {}).items()}
    sizes = {heading: len(column) // vertex_count for heading, column in columns.items()}
    counts = [*sizes.items(), *([] if places is None else [("vertices", len(places))])]
    if len({count for _, count in counts}) > 1:
        raise ValueError(f"all need the same number of keyframes; got {dict(counts)}")
    return Recording(counts[0][1], places, columns)


def _keyframes(name: str, given: Any) -> list[Any]:
    is_array = hasattr(given, "__array__")
    if isinstance(given, str | Mapping) or not np.iterable(given):
        given = ()
    if not (frames := [*(np.asanyarray(given) if is_array and len(given) else given)]):
        raise ValueError(f"{name} needs a value for each vertex in each keyframe")
    return frames


def _read_vertices(given: Any, count: int) -> Array:
    refuse_masked("vertices", given)
    frames = []
    for number, frame in enumerate(_keyframes("vertices", given)):
        frames.append(rows := read_vectors(f"keyframe {number}: vertices", frame))
        if len(rows) != count:
            raise ValueError(
                f"vertices must be shaped (keyframes, {count}, 3); keyframe {number} is "
                f"shaped {np.shape(frame)}"
            )
    return np.array(frames)


def _read_values(heading: str, given: Any, count: int) -> Column:
    frames = [*map(np.asanyarray, _keyframes(repr(heading), given))]
    for number, frame in enumerate(frames):
        if frame.shape != (count,):
            raise ValueError(
                f"{heading!r} must be shaped (keyframes, {count}); keyframe {number} is "
                f"shaped {frame.shape}"
            )
    is_masked = any(hasattr(each, "mask") for each in frames)
    return read_column((np.ma if is_masked else np).concatenate(frames))
