"""A renderer's copy of one retained set: notes its edits, and commits them."""

import math
from functools import reduce

import numpy as np

from manymesh.gpu.uploader import Uploader
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedModel, pivot_of, radii_of
from manymesh.render.draw import classes
from manymesh.render.retained.bounds import Bounds
from manymesh.render.retained.buffers import SetBuffers
from manymesh.render.retained.slots import Slots, morton_order
from manymesh.render.retained.snapshot import (
    ATTRIBUTES,
    BIT_OF_COLUMN,
    EVERYTHING,
    POSITION,
    SCALE,
    Snapshot,
)
from manymesh.render.upload.pending import URGENT, Pending
from manymesh.scene.contents import Member
from manymesh.scene.feed import (
    Cells,
    Columns,
    RowChange,
    RowsAdded,
    RowsCompacted,
    RowsRemoved,
    RowsWritten,
)
from manymesh.scene.sets.fields import PLAYING
from manymesh.scene.sets.store import as_indices, distinct, length_of

_SORT_FROM_INSTANCES = 2048
_SORT_FROM_INSTANCES_WITH_LOD = 64
# This many instance radii from the origin, float32 misplaces one by 1/4096 of its radius.
_FLOAT32_REACH_RADII = 4096
_NO_SLOTS = slice(0, 0)


class Replica:
    def __init__(
        self,
        member: Member,
        uploader: Uploader,
        sort_by_place: bool,
        succeeds: "tuple[Replica, Array | None] | None" = None,
    ) -> None:
        """`succeeds` is a replica of the same set to take over from, and the new order, if any."""
        self.member = member
        self.instances, self.store, self.levels = member
        self.number, self._uploader = self.store.number, uploader
        self.shown = False  # As of the last frame.
        self.models: list[PreparedModel] = []  # By level of detail.
        self.gpu: SetBuffers | None = None
        self.slots = Slots()
        self.pending = Pending(0)
        self._last_sent: Cells = _NO_SLOTS
        self.last_served_frame = 0
        self.committed_slots = 0
        widths = tuple(self.store.widths.items())
        if "clip" in self.store.fields:
            widths += ((PLAYING, 3),)
        pivot, has_choice = pivot_of(self.instances.model), "mesh" in self.store.fields
        self.snapshot = Snapshot(widths, self.store.uses_matrix, pivot, has_choice)
        self.tags = self.snapshot.tags
        self.bounds = Bounds(self.snapshot)
        has_lod = len(self.levels) > 1
        self._sort_from = _SORT_FROM_INSTANCES if sort_by_place else math.inf
        if has_lod:
            self._sort_from = _SORT_FROM_INSTANCES_WITH_LOD
        self._float32_reach = 0.0
        self._unarrived = False
        self._first_record_bytes = 0
        self.moved_slots = 0  # In the last commit.
        self.sorted_slots = 0
        self.has_moved = False  # Any instance, since it was given its slot.
        self.sort_by_place = sort_by_place
        if succeeds:
            old, order = succeeds
            self.use_models(old.models)
            self.snapshot.keyframes = old.snapshot.keyframes
            self._first_record_bytes = old.first_record_bytes
            self._place(self.store.living_cells(), 0, order)
        else:
            self._added(self.store.living_cells(), 0)

    def use_models(self, models: list[PreparedModel]) -> None:
        self.models = models
        self.bounds.model_radii = reduce(np.maximum, [model.radii for model in models])
        self.bounds.model_radius = max(model.radius for model in models)

    def note(self, change: RowChange) -> None:
        match change:
            case RowsWritten(_, cells, columns, priority):
                self._written(columns, cells, priority)
            case RowsAdded(_, cells, priority):
                self._added(cells, priority)
            case RowsRemoved(_, cells):
                self._removed(cells)
            case RowsCompacted(_, kept_cells):
                self.slots.renumber(kept_cells)

    def _added(self, cells: Cells, priority: int) -> None:
        order = None
        if length_of(cells) >= self._sort_from:
            order = morton_order(self.snapshot.latest_positions(self.store, cells))
        self._place(cells, priority, order)

    def _place(self, cells: Cells, priority: int, order: Array | None) -> None:
        store, snapshot = self.store, self.snapshot
        if not length_of(cells):
            return
        if not self.slots.used:
            self._choose_origin(cells)
        self._check_reach(cells, store.rows("position", slice(0, 1)))
        self.sorted_slots += 0 if order is None else len(order)
        slots = self.slots.allocate(cells, order)
        if self.slots.capacity > len(self.pending.dirty):
            for follower in snapshot, self.pending, self.bounds:
                follower.grow(self.slots.capacity)
        by_slot = self.slots.cells_of(slots)
        is_visible = True if store.rows("visible", cells).all() else store.read("visible", by_slot)
        self.tags.start(slots, store.serials(by_slot), is_visible)
        self.pending.mark(slots, EVERYTHING, priority)
        self._unarrived = True

    def _written(self, columns: Columns, cells: Cells, priority: int) -> None:
        slots = self.slots.slots_of(cells)
        bits = 0
        for name in columns:
            bits |= BIT_OF_COLUMN.get(name, ATTRIBUTES)
        if bits:
            self.pending.mark(slots, bits, priority)
        if bits & POSITION:
            self.has_moved = True
            self._check_reach(cells, columns.get("position"))
        if "visible" in columns:
            slots = slots if isinstance(slots, slice) else distinct(slots)
            visible = self.store.read("visible", self.slots.cells_of(slots))
            self.tags.change(slots, classes.VISIBLE, visible.view(np.uint8) * classes.VISIBLE)

    def _removed(self, cells: Array) -> None:
        slots = self.slots.release(cells)
        self.pending.clear(slots)
        self.tags.change(slots, 255, 0)
        self.bounds.touch(slots)

    def fit(self) -> int:
        """Makes the buffers ready for a commit; returns the bytes that had to be resent."""
        if self.store.uses_matrix and not self.snapshot.uses_matrix:
            self.snapshot.switch_to_matrix()
        if self.gpu is None or not self.slots.capacity:
            return 0
        return self.gpu.fit(self._uploader, self.committed_slots)

    def mark_uploads(self, wanted: bool) -> None:
        self.tags.mark(self.pending.dirty if wanted else None, self._last_sent)
        self._last_sent = _NO_SLOTS

    @property
    def record_bytes(self) -> int:
        return int(self.snapshot.bytes_of_bits[EVERYTHING])

    @property
    def first_record_bytes(self) -> int:
        """What a budget has to cover. A record may widen later, as when it becomes a matrix."""
        return self._first_record_bytes or self.record_bytes

    @property
    def name(self) -> str:
        return self.instances.name

    def waiting_bytes(self) -> int:
        """At most."""
        return self.pending.count * int(self.snapshot.bytes_of_bits[self.pending.streams])

    def commit(self, allowance_bytes: float) -> int:
        """Moves what the allowance covers into the snapshot and the GPU; returns the bytes sent."""
        pending, snapshot = self.pending, self.snapshot
        spare_bytes = math.inf
        if allowance_bytes < math.inf:
            slots: Cells = pending.select(snapshot.bytes_of_bits, int(allowance_bytes))
            costs = snapshot.bytes_of_bits.take(pending.dirty[slots])
            spare_bytes = allowance_bytes - int(costs.sum(dtype=np.int64))
        else:
            slots = pending.everything()
        dirty = pending.dirty[slots]
        if not len(dirty):
            return 0
        if not isinstance(slots, slice) and slots[-1] - slots[0] + 1 == len(slots):
            slots = slice(int(slots[0]), int(slots[-1]) + 1)
        self.committed_slots = self.slots.used
        self._first_record_bytes = self.first_record_bytes
        snapshot.version += 1
        sent_bytes = 0
        try:
            for name, bits in snapshot.bits.items():
                if not bits & pending.streams:
                    continue
                chosen, count = slots, len(dirty)
                if pending.mixed:
                    wanted = dirty & bits
                    count = int(np.count_nonzero(wanted))
                    if not count:
                        continue
                    if count < len(dirty):
                        chosen = as_indices(slots)[wanted != 0]
                if count == self.store.used_cells:  # A gather waits for each cache miss.
                    cells: Cells = slice(0, count)
                    snapshot.copy_stream(name, self.store, cells, self.slots.each_slot_of(cells))
                else:
                    snapshot.copy_stream(name, self.store, self.slots.cells_of(chosen), chosen)
                if bits & (POSITION | SCALE):
                    self.bounds.touch(chosen, only_moved=not bits & SCALE)
                    self.moved_slots = count
                if self.gpu:
                    carried_bytes = self.gpu.send(
                        self._uploader, name, chosen, self.slots.used, spare_bytes
                    )
                    sent_bytes += carried_bytes
                    spare_bytes -= carried_bytes - count * snapshot.streams[name].itemsize
        except BaseException:
            pending.mark(slots, 0, URGENT)  # The snapshot is ahead of the GPU until they go.
            raise
        pending.clear(slots)
        self._last_sent = slots
        if self._unarrived:
            self.tags.change(slots, classes.ARRIVED, classes.ARRIVED)
            self._unarrived = allowance_bytes < math.inf and bool(pending.count)
        return sent_bytes

    def _choose_origin(self, cells: Cells) -> None:
        """From a sample of the first instances: a poor choice costs bytes, never precision."""
        sample = as_indices(cells)
        sample = sample[:: len(sample) // 256 + 1]
        position = self.snapshot.latest_positions(self.store, sample)
        sizes = abs(self.store.linear(sample)).max(axis=(1, 2))
        size = float(sizes[sizes > 0].mean()) if sizes.any() else 1.0
        radius = size * float(radii_of(self.instances.model, self.snapshot.pivot).mean())
        self._float32_reach = _FLOAT32_REACH_RADII * radius
        low, high = position.min(axis=0), position.max(axis=0)
        centre = (low + high) / 2
        if position.dtype != np.float32 and abs(centre).max() > max(
            (high - low).max(), 64 * radius
        ):
            x, y, z = centre.tolist()
            self.snapshot.origin = x, y, z

    def _check_reach(self, cells: Cells, given: Array | None) -> None:
        """Widens the records if the positions at `cells`, which came as `given`, need it."""
        snapshot = self.snapshot
        is_shifted = any(snapshot.origin) or snapshot.pivot is not None
        # Positions that came as float32 leave nothing over, unless they are shifted.
        if snapshot.wide or not (is_shifted or (given is not None and given.dtype != np.float32)):
            return
        flat = snapshot.latest_positions(self.store, cells).ravel("K")
        if max(flat.max(), -flat.min()) > self._float32_reach:
            snapshot.widen()
