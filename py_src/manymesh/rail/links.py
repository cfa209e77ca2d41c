"""Draws the gangways and barriers of a fleet, given where its cars are.

On a curve the panel between two cars is no parallelogram, so no matrix makes it from a square. But
one makes any triangle from another, so each panel is two instances, and no vertex is uploaded.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from manymesh.model.material import Material
from manymesh.model.model import Mesh, Model, Part
from manymesh.rail.car import Car
from manymesh.rail.checks import Floats, Indices
from manymesh.rail.fittings import Link

if TYPE_CHECKING:
    from manymesh.scene.scene import Scene

_LIFT = 1 / 320  # As in MTR, which keeps a gangway's floor off that of its car.
# Corners 0 to 3 are the rear car's: bottom left, top left, top right and bottom right. Corners 4 to
# 7 are the front car's, from its bottom right. A panel's first corner is its image's bottom left.
_PANELS = {
    ("outer", "side"): [(1, 6, 7, 0), (5, 2, 3, 4)],
    ("outer", "top"): [(2, 5, 6, 1)],
    ("outer", "bottom"): [(0, 7, 4, 3)],
    ("inner", "side"): [(6, 1, 0, 7), (2, 5, 4, 3)],
    ("inner", "top"): [(5, 2, 1, 6)],
    ("inner", "bottom"): [(7, 0, 3, 4)],
}
_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
_HALVES = ([0, 1, 2], [0, 2, 3])


class _Draw(NamedTuple):
    model: Model
    triangles: slice


@cache
def _half_mesh(half: int) -> Mesh:
    return Mesh(np.eye(3, k=-1), [(0, 1, 2)], uvs=_UVS[_HALVES[half]])


def _frame(car: Car, link: Link, is_ahead: bool) -> Floats | None:
    """The four corners at the end that faces the train's head, or its tail, in the car's axes."""
    at_head = is_ahead != car.is_turned
    if not link.ends[0 if at_head else 1]:
        return None
    x, y, z = link.width / 2, link.bottom + _LIFT, car.length / 2 - link.inset
    corners = np.array([(x, y, z, 1), (x, y + link.height, z, 1)])
    corners = np.concatenate([corners, corners[::-1] * (-1, 1, 1, 1)])
    return corners if at_head else corners * (-1, 1, -1, 1)


class Links:
    def __init__(self, cars: Sequence[Car], train_of_car: Indices) -> None:
        points: list[Floats] = []
        owners: list[int] = []
        panels: dict[tuple[str, Material], list[Indices]] = {}
        for rear, (front_car, rear_car) in enumerate(pairwise(cars), 1):
            if train_of_car[rear - 1] != train_of_car[rear]:
                continue
            ahead = {link.key: link for link in front_car.links}
            for link in (each for each in rear_car.links if each.key in ahead and each.materials):
                near, far = _frame(rear_car, link, True), _frame(front_car, ahead[link.key], False)
                if near is None or far is None:
                    continue
                for face, material in link.materials.items():
                    listed = panels.setdefault((link.name, material), [])
                    listed.append(np.array(_PANELS[face], np.intp) + len(owners))
                points += [near, far]
                owners += [rear] * 4 + [rear - 1] * 4
        self._points = np.concatenate(points)[:, :, None] if points else np.empty((0, 4, 1))
        self._owners = np.array(owners, np.intp)
        self._draws: list[_Draw] = []
        triangles: list[list[int]] = []
        for (name, material), listed in panels.items():
            quads = np.concatenate(listed)
            for half, picked in enumerate(_HALVES):
                model = Model([Part(_half_mesh(half), material, name)], name)
                self._draws.append(_Draw(model, slice(len(triangles), len(triangles) + len(quads))))
                triangles += quads[:, picked].tolist()
        self._corners = np.array(triangles, np.intp).reshape(-1, 3).T
        self._rear_cars = self._owners[self._corners[0] // 8 * 8]

    def __bool__(self) -> bool:
        return bool(self._draws)

    def draw(self, scene: "Scene", world_from_car: Floats, levels: Floats | None) -> None:
        """`levels` is the light of all cars, or of each."""
        if not self:
            return
        points = (world_from_car[self._owners, :3] @ self._points)[:, :, 0]
        first, second, third = points[self._corners]
        along, across = second - first, third - first
        matrix = np.zeros((len(first), 4, 4))
        for column, values in enumerate((along, across, np.cross(along, across), first)):
            matrix[:, :3, column] = values
        matrix[:, 3, 3] = 1
        for model, triangles in self._draws:
            cars = self._rear_cars[triangles]
            light = levels[cars] if levels is not None and levels.ndim == 2 else levels
            scene.draw(model, matrix=matrix[triangles], light=light)
