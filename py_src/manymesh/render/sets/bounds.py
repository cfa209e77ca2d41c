"""Bounding boxes over a set's slots, in two levels, that follow the committed values.

A leaf is 32 consecutive slots and a group 32 leaves. In a small set, each slot is its own leaf.
Leaves are refreshed only when a view cuts the set. Until then, its one box just grows.
"""

from operator import gt, lt, sub

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draws.classes import ARRIVED
from manymesh.render.sets.slots import GROUP_LEAVES, LEAF_SLOTS
from manymesh.render.sets.snapshot import Snapshot
from manymesh.render.view import Margin, View, boxes_around
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.feed import Cells
from manymesh.scene.sets.rows import as_indices, distinct, length_of

_EMPTY = np.float32(1e38)  # An empty box runs from this to minus this, and is outside any view.
_NO_BOX = np.repeat([[float(_EMPTY)], [-float(_EMPTY)]], 3, axis=0)
_BLOCK_SLOTS = 32_768
_FLOAT32_SLACK = 2.0**-21
_OUTWARDS = np.repeat([[-_FLOAT32_SLACK], [_FLOAT32_SLACK]], 3, axis=0)
_GROUP_OFFSETS = np.arange(GROUP_LEAVES)
_FEW_GROUPS = 4
NO_LEAVES = np.arange(0)


def _merged(boxes: Array, size: int) -> Array:
    """(6, N) boxes, as one box for each `size` of them."""
    if size == 1:
        return boxes
    blocks = boxes.reshape(6, -1, size)
    return np.concatenate([np.minimum.reduce(blocks[:3], 2), np.maximum.reduce(blocks[3:], 2)])


class Bounds:
    def __init__(self, snapshot: Snapshot, model_radii: Array) -> None:
        """`model_radii` has one for each model of a many-mesh set."""
        self._snapshot, self.model_radii = snapshot, model_radii
        self.model_radius = float(model_radii.max())
        self.box: list[float] | None = None  # Low, then high, from the set's origin.
        self.largest_scale = 0.0
        self.version = 0  # Goes up whenever a leaf may have changed.
        self.box_version = 0  # And this, whenever `box` may have.
        self.stale = False  # Whether `box` may have lost some instance.
        self.loose: DirtyRows | None = None  # The slots that their leaves may have lost.
        self.leaf_slots, self._leaves = 1, np.zeros((6, 0))
        self.grow()

    def grow(self) -> None:
        capacity, old = self._snapshot.slots.capacity, self._leaves
        self.leaf_slots = LEAF_SLOTS if capacity > LEAF_SLOTS * GROUP_LEAVES else 1
        self._leaves = self._groups = _NO_BOX.repeat(capacity // self.leaf_slots, axis=1)
        self._spread: float | None = None
        if old.shape[1] > LEAF_SLOTS * GROUP_LEAVES:  # Too many to measure again for nothing.
            self._leaves[:, : old.shape[1]] = old
            self._groups = _merged(self._leaves, GROUP_LEAVES)
            self.version += 1
        elif capacity:
            if self._leaves.shape[1] > _FEW_GROUPS * GROUP_LEAVES:
                self._groups = _NO_BOX.repeat(self._leaves.shape[1] // GROUP_LEAVES, axis=1)
            self.touch(slice(0, self._snapshot.slots.used))

    def touch(self, slots: Cells, moved_to: Array | None = None) -> None:
        """`moved_to` has the new centres, if nothing else about these instances has changed."""
        snapshot, box = self._snapshot, self.box
        if self.loose is None:
            self.loose = DirtyRows()
        self.loose.add(slots)
        self.version += 1
        is_plain = snapshot.choice is None and not snapshot.deformers
        if (
            moved_to is None
            or self.stale
            or not (box and is_plain)
            or (len(moved_to) * 8 > snapshot.slots.capacity)
        ):
            self.stale, self.box_version = True, self.box_version + 1
            return
        axes, reach = moved_to.T.copy(), self.largest_scale * self.model_radius
        (x0, y0, z0), (x1, y1, z1) = (
            np.minimum.reduce(axes, 1).tolist(),
            np.maximum.reduce(axes, 1).tolist(),
        )
        reach += max(x1, y1, z1, -x0, -y0, -z0) * _FLOAT32_SLACK
        low, high = [x0 - reach, y0 - reach, z0 - reach], [x1 + reach, y1 + reach, z1 + reach]
        if any(map(lt, low, box)) or any(map(gt, high, box[3:])):
            self.box = [*map(min, low, box), *map(max, high, box[3:])]
            self.box_version += 1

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

    def boxes(self, slots_each: int) -> Array:
        """(6, N), for every so many slots, a power of two: low, then high, from the origin."""
        self.refresh()
        known, size = self._leaves, slots_each // self.leaf_slots
        if size >= GROUP_LEAVES and self._groups.shape != known.shape:
            known, size = self._groups, size // GROUP_LEAVES
        if not size:
            return known.repeat(self.leaf_slots // slots_each, axis=1)
        spare = -known.shape[1] % size
        return _merged(np.hstack([known, known[:, -1:].repeat(spare, 1)]) if spare else known, size)

    def slots_in(self, leaves: Array) -> Array:
        if self.leaf_slots == 1:
            return leaves
        slots: Array = (leaves[:, None] * LEAF_SLOTS + np.arange(LEAF_SLOTS)).ravel()
        return slots

    def refresh(self) -> None:
        if self.loose is None:
            return
        slots, count, stale = self.loose.rows(), self._leaves.shape[1], None
        has_groups = count > _FEW_GROUPS * GROUP_LEAVES
        if has_groups and length_of(slots) < count * self.leaf_slots // 2:
            stale = distinct(as_indices(slots) // self.leaf_slots)
            stale = stale if len(stale) * 2 <= count else None
        step = _BLOCK_SLOTS // self.leaf_slots  # So that the temporaries stay in the cache.
        self.largest_scale *= stale is not None
        for start in range(0, count if stale is None else len(stale), step):
            some = slice(start, min(start + step, count))
            self._measure(some if stale is None else stale[some])
        if stale is None:
            self._groups = _merged(self._leaves, GROUP_LEAVES if has_groups else 1)
        else:
            groups = distinct(stale // GROUP_LEAVES)
            members = self._leaves.reshape(6, -1, GROUP_LEAVES)[:, groups]
            self._groups[:, groups] = _merged(members, GROUP_LEAVES)
        box = _merged(self._groups, self._groups.shape[1])[:, 0].tolist()
        self.box = box if box[0] <= box[3] else None
        self.stale, self.loose, self._spread = False, None, None

    def _measure(self, leaves: Cells) -> None:
        snapshot, size = self._snapshot, self.leaf_slots
        slots = (
            slice(leaves.start * size, leaves.stop * size)
            if isinstance(leaves, slice)
            else self.slots_in(leaves)
        )
        (centres, scales), travel = snapshot.spheres(slots), np.zeros(1, np.float32)
        for deformer in snapshot.deformers:
            centres, scales, more = deformer.reach(snapshot.serials(slots), centres, scales)
            travel = travel + more
        arrived, choice = (snapshot.tags.flags[slots] & ARRIVED).view(bool), snapshot.choice
        own = self.model_radius if choice is None else self.model_radii.take(choice[slots])
        radii = np.where(arrived, scales * np.asarray(own, np.float32) + travel, -_EMPTY)
        boxes = _merged(boxes_around(centres, radii), size)
        self._leaves[:, leaves] = boxes + abs(boxes) * _OUTWARDS
        self.largest_scale = float(np.maximum.reduce(scales * arrived, initial=self.largest_scale))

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
        seen = view.sees(self._groups, origin, margin).nonzero()[0]
        if self._groups is self._leaves:
            return seen
        candidates = self._leaves.reshape(6, -1, GROUP_LEAVES).take(seen, axis=1)
        leaves: Array = (seen[:, None] * GROUP_LEAVES + _GROUP_OFFSETS).ravel()
        return leaves.compress(view.sees(candidates.reshape(6, -1), origin, margin))
