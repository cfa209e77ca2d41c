"""Keeps each set's bounds and order as good as they are worth, and no better.

A set that is rewritten whole in frame after frame is *restless*. Unless most of it is out of view,
it does without bounds, and its slots go back to the order of its cells, so that an edit is a plain
copy. A set whose leaves have come to overlap is laid out along the curve again.

Either way, a second replica is filled in the new order, and then takes the place of the first.
"""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.retained.replica import Replica
from manymesh.render.retained.slots import LEAF_SLOTS, morton_steps
from manymesh.render.view import View, boxes_around

_RESTLESS_SLOTS = 16_384
_RESTLESS_FRAMES = 3
# Culling a restless set costs about as much as drawing this many triangles of each instance.
_CULLING_TRIANGLES, _INSTANCE_TRIANGLES = 16, 16
_SAMPLE_SLOTS = 256
_FRAMES_BETWEEN_SAMPLES = 16

_TIDY_FROM_SLOTS = 2048
_SPREAD_ALLOWED = 3  # Times what it was when the set was laid out.
_FRAMES_BETWEEN_LAYOUTS = 120
_FRAMES_TO_FILL, _LEAST_RECORDS_A_FRAME = 32, 4096

MakeReplica = Callable[[Replica, Array | None], Replica]


@dataclass
class _Record:
    """What is known of one replica's habits."""

    moves_in_a_row: int = 0
    moved_frame: float = -math.inf
    culling_pays: bool = True
    sampled_frame: float = -math.inf
    tidy_spread: float = 0.0
    checked_version: int = -1
    next_check_frame: int = 0
    next_plain_frame: int = 0


class Relayout:
    """The making of a replica's successor."""

    def __init__(self, replica: Replica, by_place: bool, make: MakeReplica) -> None:
        self.successor: Replica | None = None
        self._steps = self._make(replica, by_place, make)

    def advance(self, allowance_bytes: float, at_once: bool) -> int:
        """Returns the bytes sent."""
        for _ in self._steps:
            if not at_once:
                return 0
        new = self.successor
        assert new is not None
        if not at_once:
            records = max(new.slots.used // _FRAMES_TO_FILL, _LEAST_RECORDS_A_FRAME)
            allowance_bytes = min(allowance_bytes, records * new.record_bytes)
        sent_bytes = new.fit() + (new.commit(allowance_bytes) if new.pending.streams else 0)
        new.pending.end_commit()
        return sent_bytes

    @property
    def is_done(self) -> bool:
        return self.successor is not None and not self.successor.pending.streams

    def _make(self, old: Replica, by_place: bool, make: MakeReplica) -> Generator[None, None, None]:
        order, store = None, old.store
        store.compact()
        if by_place and store.count:
            ids, arrangement = store.ids.copy(), store.arrangement
            order = yield from morton_steps(
                old.snapshot.latest_positions(store, store.living_cells()).copy()
            )
            yield
            if arrangement != store.arrangement:  # Those that have come since go last.
                ids = ids.take(order)
                rows = np.searchsorted(store.ids, ids[np.isin(ids, store.ids)])
                order = np.concatenate([rows, np.arange(len(rows), store.count)])
        self.successor = make(old, order)
        yield


class Upkeep:
    def __init__(self, make: MakeReplica) -> None:
        self.relayouts: dict[Replica, Relayout] = {}
        self._make = make
        self._records: dict[Replica, _Record] = {}
        self._searched: dict[Replica, None] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self.relayouts or self._searched)

    def forget(self, replica: Replica) -> Replica | None:
        """Returns any successor, which is then the caller's to release."""
        self._records.pop(replica, None)
        self._searched.pop(replica, None)
        relayout = self.relayouts.pop(replica, None)
        return relayout.successor if relayout else None

    def hand_over(self, old: Replica, new: Replica, frame: int) -> None:
        record = self._records[new] = self._records.pop(old)
        if new.sorted_slots:
            record.next_check_frame = frame + _FRAMES_BETWEEN_LAYOUTS
        else:  # A removal ends the plain order, and that may happen in every frame.
            record.next_plain_frame = frame + _FRAMES_BETWEEN_LAYOUTS
        record.tidy_spread = new.bounds.spread() if new.sorted_slots else 0.0
        record.checked_version = new.bounds.version if new.sorted_slots else -1
        del self.relayouts[old]

    def note_searched(self, replica: Replica) -> None:
        """A view or a pick has gone through its leaves, so their order matters."""
        record = self._records.get(replica)
        if record and record.checked_version != replica.bounds.version:
            self._searched[replica] = None

    def note_committed(self, replica: Replica, view: View, frame: int, may_reorder: bool) -> bool:
        """Returns whether the set is to do without bounds in this frame."""
        moved, replica.moved_slots = replica.moved_slots, 0
        if replica.slots.used < _TIDY_FROM_SLOTS:
            return False
        if replica not in self._records:
            self._records[replica] = _Record()
        record = self._records[replica]
        if moved < max(_RESTLESS_SLOTS, replica.store.count // 2):
            return False
        record.moves_in_a_row = record.moves_in_a_row * (record.moved_frame == frame - 1) + 1
        record.moved_frame = frame
        if record.moves_in_a_row < _RESTLESS_FRAMES:
            return False
        if frame >= record.sampled_frame + _FRAMES_BETWEEN_SAMPLES:
            record.sampled_frame, record.culling_pays = frame, _culling_pays(replica, view, record)
            wants_plain = not record.culling_pays and len(replica.levels) == 1
            may_reorder &= frame >= record.next_plain_frame
            if (
                wants_plain
                and may_reorder
                and not replica.slots.in_order
                and replica not in self.relayouts
            ):
                self.relayouts[replica] = Relayout(replica, False, self._make)
        return not record.culling_pays

    def is_restless(self, replica: Replica, frame: int) -> bool:
        record = self._records[replica]
        return record.moves_in_a_row >= _RESTLESS_FRAMES and record.moved_frame >= frame - 1

    def start_layouts(self, frame: int) -> None:
        """For the sets that were searched, and prove to be scattered."""
        for replica in list(self._searched):
            record = self._records[replica]
            if frame < record.next_check_frame:
                continue
            del self._searched[replica]
            record.checked_version = replica.bounds.version
            record.next_check_frame = frame + _FRAMES_BETWEEN_SAMPLES
            is_plain = self.is_restless(replica, frame) and not record.culling_pays
            if not (is_plain or replica in self.relayouts) and self._is_scattered(replica, record):
                self.relayouts[replica] = Relayout(replica, True, self._make)

    @staticmethod
    def _is_scattered(replica: Replica, record: _Record) -> bool:
        spread, used = replica.bounds.spread(), replica.slots.used
        if replica.sorted_slots == used and not replica.has_moved:
            record.tidy_spread = spread
        # A set that fills its box cannot do much better than this.
        filled = (LEAF_SLOTS / used) ** (1 / 3)
        return spread > max(
            _SPREAD_ALLOWED * record.tidy_spread, filled * (1 if record.tidy_spread else 2)
        )


def _culling_pays(replica: Replica, view: View, record: _Record) -> bool:
    """By a sample. The answer changes only when it is clear, since a change costs a new order."""
    used, snapshot = replica.slots.used, replica.snapshot
    centres, scales = snapshot.spheres(np.arange(0, used, max(used // _SAMPLE_SLOTS, 1)))
    seen = view.sees(boxes_around(centres, scales * replica.bounds.model_radius), snapshot.origin)
    saved = (1 - float(seen.mean())) * (replica.models[0].triangles + _INSTANCE_TRIANGLES)
    return saved > _CULLING_TRIANGLES * (0.6 if record.culling_pays else 1)
