"""Geometry that the shaders give its size on screen: points, lines and impostor spheres.

Each is a Mesh, so it can be a part of any model. Its `normals` hold a vector that an instance's
transform must carry along: to a line's other end, or a sphere's radius.
"""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from manymesh.model.model import Mesh, vertex_array

_QUAD = np.array([(0, 1, 2), (0, 2, 3)], np.uint32)
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)
_END_OF_CORNER = [0, 1, 1, 0]


class Points(Mesh):
    """Discs of a size in pixels. Each row of `indices` is one point."""

    shape = "points"

    def __init__(self, positions: ArrayLike, colors: ArrayLike | None = None) -> None:
        if not (count := len(np.asarray(positions))):
            raise ValueError("points need at least one position")
        rows = np.arange(count, dtype=np.uint32)[:, None]
        normals = np.zeros((count, 3), np.float32)
        super().__init__(positions, np.broadcast_to(rows, (count, 3)), normals, colors=colors)
        vars(self)["indices"] = rows

    def moved_to(self, positions: NDArray[Any]) -> Mesh:
        return Points(positions, self.colors)


class Lines(Mesh):
    """Straight lines of a width in pixels, from `ends[2 * i]` to `ends[2 * i + 1]`.

    Each is a quad, whose `uvs` say which corner a vertex is: -1 or 1 along it, and across it.
    """

    shape = "lines"

    def __init__(self, ends: ArrayLike, end_colors: ArrayLike | None = None) -> None:
        points = vertex_array("ends", ends, 3, None, np.float64)
        if not len(points) or len(points) % 2:
            raise ValueError(f"lines need two ends each; got {len(points)}")
        firsts = np.arange(0, len(points), 2, dtype=np.uint32)
        rows = (firsts[:, None] + _END_OF_CORNER).ravel()
        if end_colors is not None:
            end_colors = vertex_array("colors", end_colors, 4, len(points))[rows]
        super().__init__(
            points[rows],
            (2 * firsts[:, None, None] + _QUAD).reshape(-1, 3),
            points[rows ^ 1] - points[rows],
            np.tile(_CORNERS, (len(firsts), 1)),
            end_colors,
        )

    @property
    def ends(self) -> NDArray[Any]:
        return _of_ends(self.positions)

    @property
    def end_colors(self) -> NDArray[Any] | None:
        return None if self.colors is None else _of_ends(self.colors)

    @property
    def primitives(self) -> int:
        return len(self.indices) // 2

    def moved_to(self, positions: NDArray[Any]) -> Mesh:
        return Lines(_of_ends(positions), self.end_colors)


class Sphere(Mesh):
    """A unit sphere, traced in the fragments of one quad. `uvs` say which corner a vertex is."""

    shape = "spheres"
    primitives = 1

    def __init__(self) -> None:
        super().__init__(np.zeros((4, 3)), _QUAD, [(1, 0, 0)] * 4, _CORNERS)

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        return np.array([(-1.0,) * 3, (1.0,) * 3])


def from_vertices(shape: str, positions: NDArray[Any], colors: NDArray[Any] | None) -> Mesh:
    """Points or lines, from the vertices of others like them."""
    if shape == "points":
        return Points(positions, colors)
    return Lines(_of_ends(positions), None if colors is None else _of_ends(colors))


def _of_ends(of_corners: NDArray[Any]) -> NDArray[Any]:
    width = of_corners.shape[1]
    return of_corners.reshape(-1, 4, width)[:, :2].reshape(-1, width)


def turned(profile: list[tuple[float, float]], sides: int = 16) -> Mesh:
    """The solid that (radius, z) points sweep about the z axis, with a crease at each of them."""
    angles = np.arange(sides) * (2 * np.pi / sides)
    around = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(sides)])
    step, ahead = np.arange(sides), (np.arange(sides) + 1) % sides
    positions, normals, triangles = [], [], []
    for band in range(len(profile) - 1):
        (r0, z0), (r1, z1) = profile[band : band + 2]
        positions += [around * r0 + (0, 0, z0), around * r1 + (0, 0, z1)]
        normals += [(around * (z1 - z0) + (0, 0, r0 - r1)) / np.hypot(z1 - z0, r0 - r1)] * 2
        halves = (r0, (step, ahead, ahead + sides)), (r1, (step, ahead + sides, step + sides))
        triangles += [np.column_stack(each) + 2 * sides * band for r, each in halves if r]
    return Mesh(np.vstack(positions), np.vstack(triangles), np.vstack(normals))
