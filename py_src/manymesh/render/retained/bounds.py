"""Bounding boxes over a set's slots, in two levels, that follow the committed values.

A leaf is 32 consecutive slots and a group 32 leaves. In a small set, each slot is its own leaf.
"""

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draw.classes import ARRIVED
from manymesh.render.retained.slots import GROUP_LEAVES, LEAF_SLOTS
from manymesh.render.retained.snapshot import Snapshot
from manymesh.render.view import View, boxes_around
from manymesh.scene.fields import Cells
from manymesh.scene.store import distinct

_EMPTY = np.float32(1e38)  # An empty box runs from this to minus this, and is outside any view.
_FLOAT32_SLACK = 2.0**-21
_GROUP_OFFSETS = np.arange(GROUP_LEAVES)
NO_LEAVES = np.arange(0)


def _merged(boxes: Array, size: int) -> Array:
    """(6, N) boxes, as one box for each `size` of them."""
    blocks = boxes.reshape(6, -1, size)
    return np.concatenate([blocks[:3].min(axis=2), blocks[3:].max(axis=2)])


class Bounds:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.model_radius = 0.0
        self.leaf_slots = 1
        self.stale = False
        self.box: list[float] | None = None  # Low, then high, from the set's origin.
        self._centre_and_half: list[float] = []
        self.largest_scale = 0.0
        self.grow(0)

    def grow(self, capacity: int) -> None:
        self.leaf_slots = LEAF_SLOTS if capacity > LEAF_SLOTS * GROUP_LEAVES else 1
        leaves = capacity // self.leaf_slots
        self._leaves = np.zeros((6, leaves))
        self._groups = np.zeros((6, leaves // GROUP_LEAVES))
        self._stale_leaves = np.ones(leaves, bool)
        self.stale = bool(leaves)

    def touch(self, slots: Cells) -> None:
        size = self.leaf_slots
        if isinstance(slots, slice):
            self._stale_leaves[slots.start // size : -(-slots.stop // size)] = True
        else:
            self._stale_leaves[slots >> (size.bit_length() - 1)] = True
        self.stale = bool(len(self._stale_leaves))

    @property
    def stale_slots(self) -> int:
        return int(np.count_nonzero(self._stale_leaves)) * self.leaf_slots if self.stale else 0

    def slots_in(self, leaves: Array) -> Array:
        if self.leaf_slots == 1:
            return leaves
        slots: Array = (leaves[:, None] * LEAF_SLOTS + np.arange(LEAF_SLOTS)).ravel()
        return slots

    def refresh(self) -> None:
        if not self.stale:
            return
        stale = np.flatnonzero(self._stale_leaves)
        everything = len(stale) * 2 > len(self._stale_leaves)
        leaves = slice(None) if everything else stale
        slots = slice(None) if everything else self.slots_in(stale)
        centres, scales = self._snapshot.spheres(slots)
        arrived = (self._snapshot.tags.flags[slots] & ARRIVED) != 0
        radii = np.where(arrived, scales * np.float32(self.model_radius), -_EMPTY)
        boxes = _merged(boxes_around(centres, radii), self.leaf_slots).astype(np.float64)
        boxes[:3] -= abs(boxes[:3]) * _FLOAT32_SLACK
        boxes[3:] += abs(boxes[3:]) * _FLOAT32_SLACK
        self._leaves[:, leaves] = boxes
        if everything:
            self._groups, self.largest_scale = _merged(boxes, GROUP_LEAVES), 0.0
        else:
            groups = distinct(stale // GROUP_LEAVES)
            members = self._leaves.reshape(6, -1, GROUP_LEAVES)[:, groups]
            self._groups[:, groups] = _merged(members, GROUP_LEAVES)
        self.largest_scale = float(scales.max(initial=self.largest_scale, where=arrived))
        box = _merged(self._groups, self._groups.shape[1])[:, 0].tolist()
        self.box = box if box[0] <= box[3] else None
        low, high = np.reshape(box, (2, 3)) / 2
        self._centre_and_half = [*(high + low).tolist(), *(high - low).tolist()]
        self._stale_leaves[:] = False
        self.stale = False

    def leaves_in(self, view: View) -> Array | None:
        """The leaves that the view may see, ascending; None if it sees the whole set."""
        if self.box is None:
            return NO_LEAVES
        x, y, z, half_x, half_y, half_z = self._centre_and_half
        planes = view.planes_from(self._snapshot.origin)
        cut = False
        for a, b, c, d in planes:  # For one box, floats beat NumPy.
            middle = a * x + b * y + c * z + d
            reach = abs(a) * half_x + abs(b) * half_y + abs(c) * half_z
            if middle < -reach:
                return NO_LEAVES
            cut = cut or middle < reach
        if not cut:
            return None

        def seen(boxes: Array) -> Array:
            inside: Array = view.sees(boxes, self._snapshot.origin).nonzero()[0]
            return inside

        if self._groups.shape[1] <= 4:
            return seen(self._leaves)
        groups = seen(self._groups)
        candidates = self._leaves.reshape(6, -1, GROUP_LEAVES).take(groups, axis=1)
        leaves = (groups[:, None] * GROUP_LEAVES + _GROUP_OFFSETS).ravel()
        return np.take(leaves, seen(candidates.reshape(6, -1)))
