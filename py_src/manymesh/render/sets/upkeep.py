"""Keeps a set's bounds and order as good as they are worth, and no better.

A set that is rewritten whole in frame after frame is *restless*. Unless most of it is out of view,
it does without bounds, and its slots go back to the order of its cells, so that an edit is a plain
copy. A set whose leaves have come to overlap is laid out along the curve again.

A light set that a deformer moves also keeps the order of its cells, unless most of it is out of
view. Its tables are in that order, and reading them at random would cost more than culling saves.

To change the order, a second replica is filled, and then takes the place of the first.
"""

import math
from collections.abc import Generator

import numpy as np

from manymesh.render.assets.registry import PreparedModel
from manymesh.render.sets.replica import Replica
from manymesh.render.sets.slots import LEAF_SLOTS, morton_steps
from manymesh.render.view import View, boxes_around

RESTLESS_SLOTS = 16_384
_RESTLESS_FRAMES = 3
# Culling a restless set costs about as much as drawing this many triangles of each instance.
_CULLING_TRIANGLES, _INSTANCE_TRIANGLES = 16, 16
_SAMPLE_SLOTS = 256
_FRAMES_BETWEEN_SAMPLES = 16

_TIDY_FROM_SLOTS = 2048
MOST_SLOTS_TO_LAY_OUT = 1 << 23  # A second replica of more might not fit in the page.
_SPREAD_ALLOWED = 3  # Times what it was when the set was laid out.
_FRAMES_BETWEEN_LAYOUTS = 120
_FRAMES_TO_FILL, _LEAST_RECORDS_A_FRAME = 32, 4096


def _may_lay_out(replica: Replica) -> bool:
    return not replica.intake and replica.slots.used <= MOST_SLOTS_TO_LAY_OUT


class Upkeep:
    def __init__(self, models: list[PreparedModel], is_deformed: bool) -> None:
        self.is_unbounded = False  # It is restless, and culling it would not pay.
        self.is_searched = False  # A view or a pick has gone through leaves that have changed.
        self.relayout: Generator[None, None, None] | None = None  # The making of the successor.
        self.successor: Replica | None = None
        self._triangles, self.has_levels = models[0].triangles, len(models) > 1
        is_light = self._triangles < _CULLING_TRIANGLES and not self.has_levels
        self.prefers_plain = is_deformed and is_light
        self._moves_in_a_row = 0
        self._moved_frame = self._sampled_frame = -math.inf
        self._culling_pays = True
        self._tidy_spread = 0.0
        self._checked_version = -1
        self._next_check_frame = self._next_plain_frame = 0

    def abandon(self) -> None:
        if self.successor:
            self.successor.use_gpu(None)
        self.relayout = self.successor = None
        self.is_searched = False

    def note_searched(self, replica: Replica) -> bool:
        """Returns whether their order is worth a look."""
        is_large = replica.slots.used >= _TIDY_FROM_SLOTS and _may_lay_out(replica)
        self.is_searched |= is_large and self._checked_version != replica.bounds.version
        return self.is_searched

    def wants_order(self, replica: Replica, view: View) -> bool:
        """Whether the curve's order would serve a view that cuts the set."""
        return not self.prefers_plain or self._sample(replica, view)

    def note_moves(self, replica: Replica, view: View, frame: int, may_reorder: bool) -> None:
        """After a commit that has moved many instances, or any while it `is_unbounded`."""
        self.is_unbounded = False
        if replica.moved_slots < max(RESTLESS_SLOTS, replica.store.count // 2):
            return
        self._moves_in_a_row = self._moves_in_a_row * (self._moved_frame == frame - 1) + 1
        self._moved_frame = frame
        if self._moves_in_a_row < _RESTLESS_FRAMES:
            return
        if frame >= self._sampled_frame + _FRAMES_BETWEEN_SAMPLES:
            self._sampled_frame, self._culling_pays = frame, self._sample(replica, view)
            wants_plain = not (self._culling_pays or self.has_levels or replica.slots.in_order)
            if (
                wants_plain
                and may_reorder
                and _may_lay_out(replica)
                and frame >= self._next_plain_frame
            ):
                self.relayout = self.relayout or self._lay_out(replica, by_place=False)
        self.is_unbounded = not self._culling_pays

    def check_order(self, replica: Replica, frame: int) -> None:
        """Starts a new layout, if the set was searched and proves to be scattered."""
        if not self.is_searched or frame < self._next_check_frame:
            return
        self.is_searched, self._checked_version = False, replica.bounds.version
        self._next_check_frame = frame + _FRAMES_BETWEEN_SAMPLES
        if self.is_unbounded or self.relayout or not _may_lay_out(replica):
            return
        spread, used = replica.bounds.spread(), replica.slots.used
        if replica.sorted_slots == used and not replica.has_moved:
            self._tidy_spread = spread
        # A set that fills its box cannot do much better than this.
        filled = (LEAF_SLOTS / used) ** (1 / 3) * (1 if self._tidy_spread else 2)
        if spread > max(_SPREAD_ALLOWED * self._tidy_spread, filled):
            self.relayout = self._lay_out(replica, by_place=True)

    def is_restless(self, frame: int) -> bool:
        return self._moves_in_a_row >= _RESTLESS_FRAMES and self._moved_frame >= frame - 1

    def fill(self, allowance_bytes: float, at_once: bool) -> int:
        """Takes the new layout a step on. Returns the bytes sent."""
        assert self.relayout
        for _ in self.relayout:
            if not at_once:
                return 0
        new = self.successor
        assert new
        sent_bytes = new.reshape() if new.is_reshaped else 0
        if not at_once:
            records = max(new.slots.used // _FRAMES_TO_FILL, _LEAST_RECORDS_A_FRAME)
            allowance_bytes = min(allowance_bytes, records * new.record_bytes)
        return sent_bytes + new.commit(allowance_bytes)

    def hand_over(self, frame: int) -> Replica | None:
        """The successor, once it has everything."""
        new = self.successor
        if new is None or new.dirty or (new.backlog and new.backlog.count):
            return None
        if new.sorted_slots:
            self._next_check_frame = frame + _FRAMES_BETWEEN_LAYOUTS
        else:  # A removal ends the plain order, and that may happen in every frame.
            self._next_plain_frame = frame + _FRAMES_BETWEEN_LAYOUTS
        self._tidy_spread = new.bounds.spread() if new.sorted_slots else 0.0
        self._checked_version = new.bounds.version if new.sorted_slots else -1
        self.relayout = self.successor = new.backlog = None
        new.moved_slots = 0
        return new

    def _lay_out(self, old: Replica, by_place: bool) -> Generator[None, None, None]:
        order, store, snapshot = None, old.store, old.snapshot
        store.compact()
        if by_place and store.count:
            ids, arrangement = store.ids.copy(), store.arrangement
            order = yield from morton_steps(snapshot.latest_positions(store.living_cells()).copy())
            yield
            if arrangement != store.arrangement:  # Those that have come since go last.
                ids = ids.take(order)
                rows = np.searchsorted(store.ids, ids[np.isin(ids, store.ids)])
                order = np.concatenate([rows, np.arange(len(rows), store.count)])
        alike = snapshot.pivot, old.bounds.model_radii, snapshot.deformers
        self.successor = Replica(store, *alike, old.sort_from)
        self.successor.place(store.living_cells(), 0, order)
        self.successor.use_gpu(old.gpu.device if old.gpu else None)
        yield

    def _sample(self, replica: Replica, view: View) -> bool:
        """Whether culling pays. The answer changes only when clear, as that costs a new order."""
        used, snapshot = replica.slots.used, replica.snapshot
        centres, scales = snapshot.spheres(np.arange(0, used, max(used // _SAMPLE_SLOTS, 1)))
        boxes = boxes_around(centres, scales * replica.bounds.model_radius)
        unseen = 1 - float(view.sees(boxes, snapshot.origin).mean())
        saved = unseen * (self._triangles + _INSTANCE_TRIANGLES)
        return saved > _CULLING_TRIANGLES * (0.6 if self._culling_pays else 1)
