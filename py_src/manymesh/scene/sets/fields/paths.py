"""The fields of a line: its points, and their colours if each has its own.

A line's points lie in one cell, as bytes, so they are edited, compacted and sent like any value.
"""

from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import FLOAT32_MAX, check_count
from manymesh.scene.sets.fields.field import Field

PATH, PATH_COLOR = "path", "path_color"
POINT_TYPES = {PATH: np.dtype(("<f8", 3)), PATH_COLOR: np.dtype(("u1", 4))}


class PathColors(Field):
    name, default = PATH_COLOR, np.array([b""], object)
    is_optional, is_public = True, False

    def check(self, value: Any) -> Array:
        cells = np.asarray(value)
        if (
            cells.ndim != 1
            or {*map(type, cells)} - {bytes}
            or any(length % POINT_TYPES[self.name].itemsize for length in {*map(len, cells)})
        ):
            raise ValueError(f"the column {self.name} must hold whole points")
        return cells


class Path(PathColors):
    name = PATH

    def check(self, value: Any) -> Array:
        cells = super().check(value)
        check_points(unpacked(cells, PATH), point_counts(cells, PATH))
        return cells


def point_counts(cells: Array, column: str) -> Array:
    sizes_bytes = np.fromiter(map(len, cells), np.intp, len(cells))
    counts: Array = sizes_bytes // POINT_TYPES[column].itemsize
    return counts


def points_in(paths: Array, lines: int) -> int:
    """`paths` has a cell for each of the lines, or one that they share."""
    return int(np.broadcast_to(point_counts(paths, PATH), lines).sum(dtype=np.int64))


def unpacked(cells: Array, column: str) -> Array:
    """The points, or the colours, of those cells in turn."""
    return np.frombuffer(b"".join(cells.tolist()), POINT_TYPES[column])


def check_points(points: Array, counts: Array) -> None:
    check_count(len(points))
    if (bad := abs(points) > FLOAT32_MAX).any():
        at = int(np.argmax(bad.any(axis=1)))
        row = int(np.searchsorted(counts.cumsum(), at, side="right"))
        raise ValueError(
            f"paths row {row} has the point {points[at].tolist()}; values must be finite as "
            "float32, or NaN for a gap"
        )
