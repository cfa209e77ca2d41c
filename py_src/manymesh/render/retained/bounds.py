"""Bounding boxes over a set's slots, in two levels, that follow the committed values.

A leaf is 32 consecutive slots and a group 32 leaves. In a small set, each slot is its own leaf.
Leaves are refreshed only when a view cuts the set. Until then, its one box just grows.
"""

import math
from operator import sub

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draw.classes import ARRIVED
from manymesh.render.retained.slots import GROUP_LEAVES, LEAF_SLOTS, take_rows
from manymesh.render.retained.snapshot import Snapshot
from manymesh.render.view import Margin, View, boxes_around
from manymesh.scene.feed import Cells
from manymesh.scene.sets.store import distinct, length_of

_EMPTY = np.float32(1e38)  # An empty box runs from this to minus this, and is outside any view.
_BLOCK_SLOTS = 32_768
_FLOAT32_SLACK = 2.0**-21
_GROUP_OFFSETS = np.arange(GROUP_LEAVES)
_SIGNS = np.repeat([1.0, -1.0], 3)
NO_LEAVES = np.arange(0)


def _merged(boxes: Array, size: int) -> Array:
    """(6, N) boxes, as one box for each `size` of them."""
    blocks = boxes.reshape(6, -1, size)
    return np.concatenate([blocks[:3].min(axis=2), blocks[3:].max(axis=2)])


class Bounds:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.model_radius = 0.0
        self.model_radii = np.zeros(1)  # For each model of a many-mesh set.
        self.leaf_slots = 1
        self.loose = False  # Whether some leaves are out of date.
        self.stale = False  # Whether `box` may have lost some instance.
        self.box: list[float] | None = None  # Low, then high, from the set's origin.
        self.largest_scale = 0.0
        self.version = 0  # Goes up whenever a leaf may have changed.
        self.grow(0)

    def grow(self, capacity: int) -> None:
        self.leaf_slots = LEAF_SLOTS if capacity > LEAF_SLOTS * GROUP_LEAVES else 1
        leaves = capacity // self.leaf_slots
        self._leaves = np.zeros((6, leaves))
        self._groups = np.zeros((6, leaves // GROUP_LEAVES))
        self._stale_leaves = np.ones(leaves, bool)
        self._moved: list[Cells] | None = None  # Since `box` was last right; None for too many.
        self._spread: float | None = None
        self.stale = self.loose = bool(leaves)
        self.version += 1

    def touch(self, slots: Cells, only_moved: bool = False) -> None:
        size = self.leaf_slots
        if isinstance(slots, slice):
            self._stale_leaves[slots.start // size : -(-slots.stop // size)] = True
        else:
            self._stale_leaves[slots >> (size.bit_length() - 1)] = True
        if (
            only_moved
            and self._moved is not None
            and len(self._moved) < 8
            and length_of(slots) * 8 < len(self._stale_leaves) * size
        ):
            self._moved.append(slots)
        else:
            self._moved = None
        self.stale = self.loose = bool(len(self._stale_leaves))
        self.version += 1

    def cover(self) -> None:
        """Makes `box` hold every instance again, in the cheapest way."""
        if self._moved is None or self.box is None or self._snapshot.keyframes:
            self.refresh()
            return
        # The set's largest scale serves, since a change of scale ends `_moved`.
        reach = self.largest_scale * self.model_radius
        for slots in self._moved:
            centres = take_rows(self._snapshot.translations(), slots).T
            ends = (
                np.concatenate([centres, -centres]).min(axis=1, initial=_EMPTY).astype(np.float64)
            )
            ends -= reach + abs(ends) * _FLOAT32_SLACK
            self.box = (np.minimum(ends, np.multiply(self.box, _SIGNS)) * _SIGNS).tolist()
        self._moved, self.stale = [], False

    def spread(self) -> float:
        """How wide a leaf is on average, less its instances' own size, as a part of the set."""
        self.refresh()
        if self._spread is None:
            widths = (self._leaves[3:] - self._leaves[:3]).max(axis=0)
            widths = widths[widths >= 0]
            self._spread = 0.0
            if self.box and (whole := max(map(sub, self.box[3:], self.box[:3]))):
                own = 2 * self.model_radius * self.largest_scale
                self._spread = max(float(widths.mean()) - own, 0) / whole
        return self._spread

    def leaf_width(self) -> float:
        """Roughly, for a set that is spread over a plain."""
        whole = max(map(sub, self.box[3:], self.box[:3])) if self.box else 0.0
        return whole / math.sqrt(len(self._stale_leaves))

    def slots_in(self, leaves: Array) -> Array:
        if self.leaf_slots == 1:
            return leaves
        slots: Array = (leaves[:, None] * LEAF_SLOTS + np.arange(LEAF_SLOTS)).ravel()
        return slots

    def refresh(self) -> None:
        if not self.loose:
            return
        stale = np.flatnonzero(self._stale_leaves)
        everything = len(stale) * 2 > len(self._stale_leaves)
        step = _BLOCK_SLOTS // self.leaf_slots  # So that the temporaries stay in the cache.
        self.largest_scale *= not everything
        for start in range(0, len(self._stale_leaves) if everything else len(stale), step):
            self._measure(slice(start, start + step) if everything else stale[start : start + step])
        if everything:
            self._groups = _merged(self._leaves, GROUP_LEAVES)
        else:
            groups = distinct(stale // GROUP_LEAVES)
            members = self._leaves.reshape(6, -1, GROUP_LEAVES)[:, groups]
            self._groups[:, groups] = _merged(members, GROUP_LEAVES)
        box = _merged(self._groups, self._groups.shape[1])[:, 0].tolist()
        self.box = box if box[0] <= box[3] else None
        self._stale_leaves[:] = False
        self.stale = self.loose = False
        self._moved, self._spread = [], None

    def _measure(self, leaves: Cells) -> None:
        size = self.leaf_slots
        slots = (
            slice(leaves.start * size, leaves.stop * size)
            if isinstance(leaves, slice)
            else self.slots_in(leaves)
        )
        centres, scales = self._snapshot.spheres(slots)
        travel = np.float32(0)
        if keyframes := self._snapshot.keyframes:
            scales, travel = keyframes.reach(self._snapshot, slots, scales)
        arrived = (self._snapshot.tags.flags[slots] & ARRIVED) != 0
        choice = self._snapshot.choice
        own = self.model_radius if choice is None else self.model_radii.take(choice[slots])
        radii = np.where(arrived, scales * np.asarray(own, np.float32) + travel, -_EMPTY)
        boxes = _merged(boxes_around(centres, radii), size).astype(np.float64)
        boxes[:3] -= abs(boxes[:3]) * _FLOAT32_SLACK
        boxes[3:] += abs(boxes[3:]) * _FLOAT32_SLACK
        self._leaves[:, leaves] = boxes
        self.largest_scale = max(self.largest_scale, float((scales * arrived).max()))

    def leaves_in(self, view: View, margin: Margin | None = None) -> Array | None:
        """The leaves that the view may see, ascending; None if it sees the whole set."""
        if self.box is None:
            return NO_LEAVES
        x0, y0, z0, x1, y1, z1 = self.box
        origin, cut = self._snapshot.origin, False
        for a, b, c, d in view.planes_from(origin):  # For one box, floats beat NumPy.
            middle = a * (x0 + x1) + b * (y0 + y1) + c * (z0 + z1) + 2 * d
            reach = abs(a) * (x1 - x0) + abs(b) * (y1 - y0) + abs(c) * (z1 - z0)
            if middle < -reach and margin is None:
                return NO_LEAVES
            cut = cut or middle < reach
        if not cut:
            return None
        self.refresh()

        def seen(boxes: Array) -> Array:
            inside: Array = view.sees(boxes, origin, margin).nonzero()[0]
            return inside

        if self._groups.shape[1] <= 4:
            return seen(self._leaves)
        groups = seen(self._groups)
        candidates = self._leaves.reshape(6, -1, GROUP_LEAVES).take(groups, axis=1)
        leaves = (groups[:, None] * GROUP_LEAVES + _GROUP_OFFSETS).ravel()
        return np.take(leaves, seen(candidates.reshape(6, -1)))
