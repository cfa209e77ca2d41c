"""Where each instance of a set lives in its GPU buffers.

WebGL2 cannot draw a chosen list of instances, only runs of them. So a large batch is laid out
along a space-filling curve, which makes whatever a view sees a few long runs. An instance keeps
its slot for life.
"""

from collections.abc import Generator

import numpy as np

from manymesh.formats.steps import result_of
from manymesh.model.transform import Array
from manymesh.scene.feed import Cells
from manymesh.scene.sets.rows import (
    LARGE_BLOCK,
    SMALL_BLOCK,
    as_indices,
    capacity_for,
    grown,
    length_of,
    take_rows,
)

LEAF_SLOTS = SMALL_BLOCK
GROUP_LEAVES = LARGE_BLOCK // SMALL_BLOCK

_CELLS = 1024  # Along each axis.
_CACHED_ROWS = 65_536


def _curve_tables(extents: list[float]) -> list[Array]:
    """What each cell of each axis adds to a code. Each bit halves the axis that is then longest."""
    tables, halvings = [np.zeros(_CELLS, np.uint32) for _ in extents], [0] * len(extents)
    cells = np.arange(_CELLS, dtype=np.uint32)
    for bit in range(31, 1, -1):
        axis = max(range(3), key=lambda n: (halvings[n] < 10, extents[n] / 2 ** halvings[n]))
        halvings[axis] += 1
        tables[axis] |= (cells >> (10 - halvings[axis]) & 1) << bit
    return tables


class Curve:
    """Through a box. What lies outside that counts as on its surface."""

    def __init__(self, lows: Array, highs: Array) -> None:
        self._lows, self._extents = lows, (highs - lows).tolist()
        self._tables = _curve_tables(self._extents)

    def codes(self, axes: Array) -> Array:
        """How far along it each of (3, N) positions is."""
        codes = np.zeros(axes.shape[1], np.uint32)
        for axis, low, extent, table in zip(
            axes, self._lows, self._extents, self._tables, strict=True
        ):
            cells = (axis - low) * (_CELLS / max(extent, 1e-30))
            with np.errstate(invalid="ignore"):  # For one that lies far outside, any cell will do.
                codes |= table.take(cells.astype(np.intp), mode="clip")
        return codes


def crowded_box(axes: Array) -> tuple[Array, Array]:
    """Their bounds, less a few far strays, which would leave the others a single cell."""
    some = np.sort(axes[:, :: axes.shape[1] // 512 + 1])
    lows, highs = some[:, some.shape[1] // 100], some[:, -1 - some.shape[1] // 100]
    reach = 2 * (highs - lows).max() or np.inf
    return np.maximum(axes.min(axis=1), lows - reach), np.minimum(axes.max(axis=1), highs + reach)


def morton_steps(position: Array) -> Generator[None, None, Array]:
    """The order along the curve, in steps that each take a small part of the time."""
    axes = np.ascontiguousarray(position.T)
    curve, codes = Curve(*crowded_box(axes)), np.empty(len(position), np.uint32)
    for start in range(0, len(position), _CACHED_ROWS):
        yield
        some = slice(start, start + _CACHED_ROWS)
        codes[some] = curve.codes(axes[:, some])
    # NumPy sorts 16-bit keys by radix. One pass is enough, unless the instances crowd together.
    yield
    coarse = (codes >> 16).astype(np.uint16)
    sample = coarse[:: (stride := len(coarse) // _CACHED_ROWS + 1)]
    crowds = np.bincount(sample).astype(np.int64)
    if (crowds * (crowds - 1)).sum() * stride < len(sample) * LEAF_SLOTS:
        return np.argsort(coarse, kind="stable")
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    yield
    return take_rows(order, np.argsort(take_rows(coarse, order), kind="stable"))


def morton_order(position: Array) -> Array:
    return result_of(morton_steps(position))


class Slots:
    def __init__(self) -> None:
        self.used = 0  # No slot from here on has ever held an instance.
        self.capacity = 0
        self.free = np.zeros(0, np.int32)
        self.in_order = True  # Every slot is its cell, so a slice can stay a slice.
        self._cell_of_slot = np.zeros(0, np.int32)  # Unless they are in order.
        self._slot_of_cell: Array | None = None  # From the first edit after that.

    def slots_of(self, cells: Cells) -> Cells:
        """In any order."""
        if self.in_order:
            return cells
        if not isinstance(cells, slice):
            known = self._slot_of_cell
            return (self._inverse() if known is None else known).take(cells)
        if cells.stop - cells.start == self.used and not len(self.free):
            return slice(0, self.used)
        return self._inverse()[cells].copy()

    def cells_of(self, slots: Cells) -> Cells:
        if self.in_order:
            return slots
        cells = self._cell_of_slot  # As take_rows, less a call in every edit's frame.
        return cells[slots] if isinstance(slots, slice) else cells.take(slots, mode="wrap")

    def allocate(self, cells: Cells, order: Array | None) -> Cells:
        """Gives ascending slots to the new `cells`, taken in `order`."""
        reused = min(length_of(cells), len(self.free))
        fresh = slice(self.used, self.used + length_of(cells) - reused)
        slots: Cells = fresh
        if reused or order is not None or not isinstance(cells, slice) or cells != fresh:
            self._leave_order()
        if reused:
            self._inverse()
            self.free.sort()
            slots = np.concatenate([self.free[:reused], as_indices(fresh)])
            self.free = self.free[reused:]
        self.used = fresh.stop
        if self.used > self.capacity:
            self.capacity = capacity_for(self.used, self.capacity)
        if self.in_order:
            return slots
        if len(self._cell_of_slot) < self.capacity:
            self._cell_of_slot = grown(self._cell_of_slot, self.capacity)
        new_cells, known = as_indices(cells), self._slot_of_cell
        if known is not None and new_cells[-1] >= len(known):
            self._slot_of_cell = grown(known, max(int(new_cells[-1]) + 1, len(known) * 3 // 2))
        self._cell_of_slot[slots] = new_cells = (
            new_cells if order is None else take_rows(new_cells, order)
        )
        if self._slot_of_cell is not None:
            self._slot_of_cell[new_cells] = as_indices(slots)
        return slots

    def reserve(self, slots: int, cells: int) -> None:
        """Makes room for a large batch, and for finding its slots without a pass over them all."""
        if slots > self.capacity:
            self.capacity = capacity_for(slots, self.capacity)
        if not self.in_order:
            self._cell_of_slot = grown(self._cell_of_slot, self.capacity)
            self._slot_of_cell = grown(self._inverse(), max(cells, len(self._inverse())))

    def release(self, cells: Array) -> Array:
        slots = as_indices(self.slots_of(cells))
        self.free = np.concatenate([self.free, slots])
        return slots

    def renumber(self, kept_cells: Array, placed: Cells) -> None:
        """The store has closed its holes. Of its cells, only those `placed` have slots."""
        self._leave_order()
        self._slot_of_cell = self._inverse().take(kept_cells, mode="clip")
        self._cell_of_slot[self._slot_of_cell[placed]] = as_indices(placed)

    def _leave_order(self) -> None:
        if self.in_order:
            self.in_order, self._cell_of_slot = False, np.arange(self.capacity, dtype=np.int32)

    def _inverse(self) -> Array:
        """It is made by the first removal at the latest, while each slot's cell is still right."""
        if self._slot_of_cell is None:
            cells = self._cell_of_slot[: self.used]
            self._slot_of_cell = np.zeros(int(cells.max(initial=0)) + 1, np.int32)
            self._slot_of_cell[cells] = np.arange(self.used)
        return self._slot_of_cell
