"""Planes that cut a scene open. Each hides what lies where its normal points."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, Protocol

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.editing import one_edit

Vector = tuple[float, float, float]

MOST_CUTS = 6
_ROUNDING = 1e-9  # Of a box's size.


class Plane(NamedTuple):
    point: Vector
    normal: Vector  # Of unit length.
    whole: bool  # It hides whole instances, by their positions.

    @classmethod
    def of(cls, point: Any, normal: Any, whole: Any = False) -> "Plane":
        x, y, z = _vector("normal", normal)
        if not (length := math.hypot(x, y, z)):
            raise ValueError("a cut's normal cannot be zero; it points at what is to be hidden")
        if not isinstance(whole, bool | np.bool_ | int):
            raise ValueError(f"whole is {whole!r:.60}; give True or False")
        length = 1 if abs(length - 1) < 1e-15 else length  # So that a copy equals its original.
        return cls(_vector("point", point), (x / length, y / length, z / length), bool(whole))

    def heights(self, points: Array) -> Array:
        """How far (..., 3) points lie on the hidden side."""
        heights: Array = np.einsum("...i,i->...", points - np.array(self.point), self.normal)
        return heights


def _vector(name: str, given: Any) -> Vector:
    try:
        x, y, z = map(float, np.asarray(given, np.float64))
        if max(abs(x), abs(y), abs(z)) < 1e30 and not math.isnan(x + y + z):
            return x, y, z
    except (TypeError, ValueError):
        pass
    raise ValueError(f"a cut's {name} must be three finite numbers; got {given!r:.60}")


class _Holder(Protocol):
    cuts: tuple[Any, ...]
    planes: tuple[Plane, ...]


class Cut:
    """Made by `Scene.cut`. Assign `point`, `normal` or `whole` to change it."""

    __slots__ = "_holder", "plane"

    def __init__(self, holder: _Holder, plane: Plane) -> None:
        self._holder, self.plane = holder, plane

    def __repr__(self) -> str:
        return "<Cut at {} hiding towards {}>".format(*self.plane)

    @property
    def point(self) -> Vector:
        return self.plane.point

    @point.setter
    def point(self, point: Any) -> None:
        self._change(point=point)

    @property
    def normal(self) -> Vector:
        return self.plane.normal

    @normal.setter
    def normal(self, normal: Any) -> None:
        self._change(normal=normal)

    @property
    def whole(self) -> bool:
        return self.plane.whole

    @whole.setter
    def whole(self, whole: bool) -> None:
        self._change(whole=whole)

    @one_edit
    def _change(self, **changes: Any) -> None:
        self.plane = Plane.of(**self.plane._asdict() | changes)
        set_cuts(self._holder, self._holder.cuts)


@one_edit
def set_cuts(holder: _Holder, cuts: Sequence[Cut]) -> None:
    if len(cuts) > MOST_CUTS:
        raise ValueError(f"a scene has at most {MOST_CUTS} cuts; scene.remove(cut) takes one away")
    holder.cuts, holder.planes = tuple(cuts), tuple(each.plane for each in cuts)


def set_planes(holder: _Holder, planes: Sequence[Plane]) -> None:
    """The cuts that there are take the first of them, so a script's own stay in its hands."""
    cuts = [*holder.cuts[: len(planes)], *(Cut(holder, p) for p in planes[len(holder.cuts) :])]
    set_cuts(holder, cuts)
    for cut, plane in zip(cuts, planes, strict=True):
        cut.plane = plane
    holder.planes = tuple(planes)


def kept(planes: Sequence[Plane], points: Array, slack: float = 0.0) -> Array:
    """Which of (..., 3) points no plane hides. One that lies on a plane stays."""
    stay = np.ones(points.shape[:-1], bool)
    for plane in planes:
        stay &= plane.heights(points) <= slack
    return stay


def corners_left(planes: Sequence[Plane], box: Array) -> Array:
    """(N, 3) corners of what the planes leave of a [min, max] box."""
    centre, half = box.mean(axis=0), (box[1] - box[0]) / 2
    normals = np.array([*np.eye(3), *-np.eye(3), *(each.normal for each in planes)])
    limits = np.array([*half, *half, *(-each.heights(centre) for each in planes)])
    triples = np.array([*combinations(range(len(normals)), 3)])
    triples = triples[abs(np.linalg.det(normals[triples])) > _ROUNDING]
    points = np.linalg.solve(normals[triples], limits[triples, None])[..., 0]
    corners: Array = centre + points[(points @ normals.T <= limits + _ROUNDING * half.max()).all(1)]
    return corners


def box_left(planes: Sequence[Plane], box: Array) -> Array:
    """The box around what is left of one; or the same, if nothing is."""
    corners = corners_left(planes, box)
    return np.array([corners.min(axis=0), corners.max(axis=0)]) if len(corners) else box
