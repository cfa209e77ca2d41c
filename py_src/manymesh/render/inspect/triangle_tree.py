"""Boxes around a large mesh's triangles, so that a ray tests only those near it."""

from weakref import WeakKeyDictionary

import numpy as np

from manymesh.model.model import Mesh
from manymesh.model.transform import Array
from manymesh.render.sets.slots import morton_order

_FROM_TRIANGLES = 4096
_BRANCHES = 32
_SLACK = 1e-5  # Of the mesh's size, for the rounding of float32.


class _Tree:
    """Each level has a box for every _BRANCHES of the level below, and at the bottom, triangles."""

    def __init__(self, mesh: Mesh) -> None:
        corners = np.ascontiguousarray(mesh.indices.T, np.intp)
        axes = np.ascontiguousarray(mesh.positions.T)
        self._order = morton_order(axes.take(corners[0], axis=1).T)
        corners = corners.take(self._order, axis=1)
        boxes = np.empty((2, 3, len(self._order)), np.float32)
        for axis, values in enumerate(axes):
            first, second, third = values.take(corners)
            np.minimum(np.minimum(first, second), third, out=boxes[0, axis])
            np.maximum(np.maximum(first, second), third, out=boxes[1, axis])
        self._slack = _SLACK * float(abs(mesh.bounds).max())
        self._levels: list[Array] = []
        while boxes.shape[2] > _BRANCHES:
            starts = np.arange(0, boxes.shape[2], _BRANCHES)
            low, high = (
                np.minimum.reduceat(boxes[0], starts, 1),
                np.maximum.reduceat(boxes[1], starts, 1),
            )
            self._levels.insert(0, boxes := np.array([low, high]))

    def near(self, start: Array, direction: Array) -> Array:
        inverse = (1 / np.where(direction == 0, 1e-300, direction))[:, None]
        offsets = np.array([start + self._slack, start - self._slack])[:, :, None]
        rows = np.arange(_BRANCHES)
        for boxes in self._levels:
            rows = rows[rows < boxes.shape[2]]
            crossings = (boxes.take(rows, axis=2) - offsets) * inverse
            enters, leaves = crossings.min(axis=0).max(axis=0), crossings.max(axis=0).min(axis=0)
            rows = (rows[enters <= leaves, None] * _BRANCHES + np.arange(_BRANCHES)).ravel()
        return self._order.take(rows[rows < len(self._order)])


_trees: WeakKeyDictionary[Mesh, _Tree] = WeakKeyDictionary()


def triangles_near(mesh: Mesh, start: Array, direction: Array) -> Array:
    """The corners of every triangle that a line in mesh space may cross."""
    if len(mesh.indices) < _FROM_TRIANGLES:
        return mesh.indices
    if mesh not in _trees:
        _trees[mesh] = _Tree(mesh)
    return mesh.indices.take(_trees[mesh].near(start, direction), axis=0)
