"""A set's instances in one order of slots: notes their edits, and commits them to the GPU."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from manymesh.gpu.device import Device
from manymesh.model.transform import Array
from manymesh.render.deform.deformer import Deformer
from manymesh.render.draws import classes
from manymesh.render.sets.backlog import Backlog
from manymesh.render.sets.bounds import Bounds
from manymesh.render.sets.buffers import SetBuffers
from manymesh.render.sets.slots import morton_order
from manymesh.render.sets.snapshot import LOW, SIZES_PX, Snapshot
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.feed import Cells, RowChange, RowsAdded, RowsRemoved, RowsWritten
from manymesh.scene.sets import large
from manymesh.scene.sets.rows import as_indices, capacity_for, distinct, length_of
from manymesh.scene.sets.store import TRANSFORM_COLUMNS, Store

if TYPE_CHECKING:
    from manymesh.render.sets.intake import Intake

# This many instance radii from the origin, float32 misplaces one by 1/4096 of its radius.
_FLOAT32_REACH_RADII = 4096
_SIZING = SIZES_PX | {"scale", "linear"}


class Replica:
    def __init__(
        self,
        store: Store,
        pivot: Array | None,
        radii: Array,
        deformers: Sequence[Deformer],
        sort_from: float,
    ) -> None:
        """`radii` are the model's. Batches of `sort_from` or more are laid out along the curve.

        It starts with no instances: `add` or `place` those of the store.
        """
        self.store, self.sort_from = store, sort_from
        self.intake: Intake | None = None  # While some of a large batch have no slots.
        self._room: Iterator[None] | None = None
        self.snapshot = snapshot = Snapshot(store, pivot, deformers)
        self.slots, self.tags, self.bounds = snapshot.slots, snapshot.tags, Bounds(snapshot, radii)
        self.gpu: SetBuffers | None = None
        self.dirty: dict[tuple[str, int], DirtyRows] = defaultdict(DirtyRows)  # With a priority.
        self.backlog: Backlog | None = None  # While there is a budget.
        self.sent: DirtyRows | None = None  # For whoever wants to know.
        self.is_reshaped = True  # Its inputs or its capacity may have changed.
        self.committed_slots = self.sorted_slots = self.moved_slots = 0
        self.has_moved = False  # Any instance, since it was given its slot.
        self._bit_of: dict[str, int] = {}  # Each stream's, in the backlog.
        self._float32_reach = 0.0
        self._has_unarrived = self._has_removed = False

    @property
    def record_bytes(self) -> int:
        return sum(self._bytes_of(name) for name in self.snapshot.streams)

    def use_gpu(self, device: Device | None) -> None:
        if self.gpu:
            self.gpu.release()
        self.gpu = SetBuffers(device, self.snapshot) if device else None
        self.is_reshaped = True

    def note(self, change: RowChange) -> None:
        if self.intake:
            change = self.intake.note(change)
            if isinstance(change, RowsWritten) and not length_of(change.cells):
                return
        if isinstance(change, RowsWritten):
            _, cells, columns, priority = change
            self._mark(self.slots.slots_of(cells), columns, priority)
            if (given := columns.get("position")) is not None:
                self.has_moved = True
                # Positions that came as float32 leave nothing over, unless they are shifted.
                if given.itemsize > 4 or self.snapshot.is_shifted:
                    self._check_reach(cells, priority)
        elif isinstance(change, RowsAdded):
            self.add(change.cells, change.priority)
        elif isinstance(change, RowsRemoved):
            slots = self.slots.release(change.cells)
            if self.backlog:
                self.backlog.remove(slots)
            self.tags.change(slots, 255, 0)
            if len(slots):
                self.bounds.touch(slots)
                self._has_removed = True
        else:
            cells = slice(0, len(change.kept_cells))
            placed = self.intake.placed(cells) if self.intake else cells
            self.slots.renumber(change.kept_cells, placed)

    def add(self, cells: Cells, priority: int) -> None:
        """New instances. Those of a large batch wait for `take_in`."""
        count = length_of(cells)
        most = large.LARGE_ROWS if self.slots.used else large.MEDIUM_ROWS
        if not (self.intake or self.store.arrival or count > most):
            self.place(cells, priority, self._order_of(cells) if count >= self.sort_from else None)
            return
        if self.intake is None:
            from manymesh.render.sets.intake import Intake  # Most sets are small.

            is_sorted = count >= self.sort_from
            self.intake = Intake(self.store, self.snapshot.latest_positions if is_sorted else None)
        self.intake.add(cells, priority)

    def take_in(self, until_s: float) -> Iterator[None]:
        """Gives slots to pieces of the intake until that time. Commit after each step."""
        intake, slots = self.intake, self.slots
        assert intake
        while intake.count:
            wanted = slots.used + intake.count - len(slots.free)
            if wanted > slots.capacity and slots.used:  # The first piece does not wait for room.
                self._room = self._room or self._reserve(wanted, len(intake.waiting))
                if next(self._room, True) and until_s < math.inf:
                    return  # The GPU is left to clear its new buffers.
            elif (cells := intake.take()) is None:
                return
            elif length_of(cells):
                order = self._order_of(cells) if intake.is_sorted else None
                self.place(cells, intake.priority, order)
                yield
            if time.monotonic() > until_s:
                break
        if not intake.count:
            self.intake = self._room = None

    def are_pending(self, slots: Array) -> bool:
        noted = (np.isin(slots, as_indices(each.rows())).any() for each in self.dirty.values())
        return any(noted) or bool(self.backlog and self.backlog.bits.take(slots).any())

    def reshape(self) -> int:
        """Comes before a commit, if it `is_reshaped`. Returns the bytes that had to be resent."""
        snapshot, dirty = self.snapshot, self.dirty
        for name, priority in sorted(dirty):
            if name in self.store.fields and name not in snapshot.streams:
                slots, before = dirty[name, priority].rows(), snapshot.rows.get(name)
                snapshot.admit(name, slots, self.committed_slots)
                snapshot.version += 1
                if name in _SIZING and not np.array_equal(before, snapshot.rows[name]):  # type: ignore[arg-type]
                    self.bounds.touch(slots)
        for name, priority in [key for key in dirty if key[0] not in snapshot.streams]:
            rows = dirty.pop((name, priority)).rows()
            if name not in snapshot.rows:  # A rotation or a scale, which a matrix has replaced.
                dirty["linear", priority].add(rows)
        for name in self._bit_of.keys() - snapshot.streams.keys():
            self._bit_of["linear"] = self._bit("linear") | self._bit_of.pop(name)
        self.is_reshaped = False
        return self.gpu.fit(self.committed_slots) if self.gpu else 0

    def rank(self) -> Backlog:
        """Hands the edits that were noted to the backlog, where a budget chooses among them."""
        backlog = self.backlog = self.backlog or Backlog(self.slots.capacity)
        for (name, priority), rows in self.dirty.items():
            backlog.add(self._living(rows.rows()), self._bit(name), priority)
        self.dirty.clear()
        self._has_removed = False
        return backlog

    def commit(self, allowance_bytes: float = math.inf) -> int:
        """Moves what the allowance covers into the snapshot and the GPU; returns the bytes sent."""
        sent_bytes, arrived = 0, None
        self.committed_slots = self.slots.used
        if allowance_bytes == math.inf and not self.backlog:
            for (name, _), rows in self.dirty.items():
                slots = self._living(rows.rows()) if self._has_removed else rows.rows()
                sent_bytes += self._send(name, slots, math.inf)
                if self._has_unarrived and name == "position":
                    self.tags.change(slots, classes.ARRIVED, classes.ARRIVED)
            self.dirty.clear()
            self._has_unarrived = self._has_removed = False
            return sent_bytes
        if (backlog := self.rank()).count:
            costs = {bit: self._bytes_of(name) for name, bit in self._bit_of.items()}
            arrived, cost = backlog.select(costs, allowance_bytes)
            bits, spare_bytes = backlog.bits.take(arrived), allowance_bytes - cost
            for name, bit in self._bit_of.items():
                (some := DirtyRows()).add(arrived[bits & bit != 0])
                carried_bytes = self._send(name, slots := some.rows(), spare_bytes)
                spare_bytes -= max(carried_bytes - length_of(slots) * costs[bit], 0)
                sent_bytes += carried_bytes
            self.tags.change(arrived, classes.ARRIVED, classes.ARRIVED)
            backlog.remove(arrived)
        if allowance_bytes == math.inf:
            self.backlog = None
        return sent_bytes

    def _send(self, name: str, slots: Cells, spare_bytes: float) -> int:
        count = slots.stop - slots.start if isinstance(slots, slice) else len(slots)
        if not count:
            return 0
        snapshot = self.snapshot
        packed = snapshot.put(name, slots)
        snapshot.version += 1
        if name == "position":
            self.moved_slots = count
            self.bounds.touch(slots, None if self._has_unarrived else packed)
        elif name in _SIZING:
            self.bounds.touch(slots)
        if self.sent:
            self.sent.add(slots)
        return self.gpu.send(name, slots, packed, spare_bytes) if self.gpu else 0

    def _mark(self, slots: Cells, names: Iterable[str], priority: int) -> None:
        snapshot, streams = self.snapshot, self.snapshot.streams
        for name in names:
            if name in streams:
                self.dirty[name, priority].add(slots)
            elif name == "visible":
                once = slots if isinstance(slots, slice) else distinct(slots)
                visible = self.store.rows(name, self.slots.cells_of(once))
                self.tags.change(once, classes.VISIBLE, visible.view(np.uint8) * classes.VISIBLE)
            elif name == "serial":
                self.tags.unsent.add(slots)
                self.tags.version += 1
            elif self.store.fields[name].input:
                self.dirty[name, priority].add(slots)
                self.is_reshaped = True
            # The position is that of the pivot, which depends on the mesh and on how it is turned.
            is_placing = name == "mesh" or (
                name in TRANSFORM_COLUMNS and snapshot.pivot is not None
            )
            if is_placing and name != "position":
                self.dirty["position", priority].add(slots)
            if LOW in streams and (is_placing or name == "position"):
                self.dirty[LOW, priority].add(slots)

    def place(self, cells: Cells, priority: int, order: Array | None) -> None:
        """Gives slots to new instances, taken in `order`."""
        store, snapshot = self.store, self.snapshot
        if not length_of(cells):
            return
        if not self.slots.used:
            self._choose_origin(cells)
        self.sorted_slots += 0 if order is None else len(order)
        slots = self.slots.allocate(cells, order)
        if self.slots.capacity > len(self.tags.flags):
            self._grow()
        self.tags.start(slots, store.rows("visible", self.slots.cells_of(slots)))
        self._mark(slots, [name for name in store.fields if name != "visible"], priority)
        if snapshot.is_shifted or store.rows("position", slice(0, 0)).itemsize > 4:
            self._check_reach(cells, priority)
        self._has_unarrived = True

    def _order_of(self, cells: Cells) -> Array:
        return morton_order(self.snapshot.latest_positions(cells))

    def _reserve(self, slots: int, cells: int) -> Iterator[None]:
        from manymesh.scene.heap import room_steps

        capacity = capacity_for(slots, self.slots.capacity)
        sizes = [*map(self._bytes_of, self.snapshot.streams), 4, 4, 3]  # Then both maps and boxes.
        yield from room_steps(capacity * each for each in sizes)
        self.slots.reserve(slots, cells)
        self._grow()
        self._room = None

    def _grow(self) -> None:
        self.snapshot.grow()
        self.bounds.grow()
        if self.backlog:
            self.backlog.grow(self.slots.capacity)
        self.is_reshaped = True

    def _living(self, slots: Cells) -> Cells:
        if not (self._has_removed and len(self.slots.free)):
            return slots
        return as_indices(slots)[np.isin(as_indices(slots), self.slots.free, invert=True)]

    def _bit(self, name: str) -> int:
        return self._bit_of.setdefault(
            name, 1 << max(self._bit_of.values(), default=0).bit_length()
        )

    def _bytes_of(self, name: str) -> int:
        records = self.snapshot.rows[name]
        return int(records.shape[1]) * records.itemsize

    def _choose_origin(self, cells: Cells) -> None:
        """From a sample of the first instances: a poor choice costs bytes, never precision."""
        step = length_of(cells) // 256 + 1
        sample = (
            np.arange(cells.start, cells.stop, step) if isinstance(cells, slice) else cells[::step]
        )
        position = self.snapshot.latest_positions(sample)
        sizes = abs(self.store.linear(sample)).max(axis=(1, 2))
        size = float(sizes[sizes > 0].mean()) if sizes.any() else 1.0
        radius = size * float(self.bounds.model_radii.mean())
        self._float32_reach = _FLOAT32_REACH_RADII * radius
        low, high = position.min(axis=0), position.max(axis=0)
        centre = (low + high) / 2
        is_far = abs(centre).max() > max((high - low).max(), 64 * radius)
        if position.dtype != np.float32 and is_far:
            x, y, z = centre.tolist()
            self.snapshot.origin, self.snapshot.is_shifted = (x, y, z), True

    def _check_reach(self, cells: Cells, priority: int) -> None:
        """Widens the records if the positions at `cells` need it."""
        snapshot = self.snapshot
        if LOW in snapshot.streams:
            return
        flat = snapshot.latest_positions(cells).ravel("K")
        if max(np.maximum.reduce(flat), -np.minimum.reduce(flat)) > self._float32_reach:
            snapshot.widen()
            self.dirty[LOW, priority].add(self.slots.slots_of(cells))
            self.is_reshaped = True
