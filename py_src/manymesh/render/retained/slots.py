"""Where each instance of a set lives in its GPU buffers.

WebGL2 cannot draw a chosen list of instances, only runs of them. So a large batch is laid out
along a space-filling curve, which makes whatever a view sees a few long runs. An instance keeps
its slot for life.
"""

from collections.abc import Callable

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.fields import Cells
from manymesh.scene.store import as_indices, grown

LEAF_SLOTS = 32
GROUP_LEAVES = 32

_SPREAD = sum(((np.arange(1024, dtype=np.uint32) >> bit) & 1) << (3 * bit) for bit in range(10))


def morton_order(position: Array) -> Array:
    axes = [position[:, axis] for axis in range(3)]
    lows = [axis.min() for axis in axes]
    extent = max(axis.max() - low for axis, low in zip(axes, lows, strict=True))
    codes = np.zeros(len(position), np.uint32)
    for shift, (axis, low) in enumerate(zip(axes, lows, strict=True)):
        cells = ((axis - low) * (1023 / (extent or 1))).astype(np.intp)
        codes |= np.take(_SPREAD << shift, cells)
    # NumPy sorts 16-bit keys by radix, so two such passes beat one comparison sort.
    order = np.argsort(codes.astype(np.uint16), kind="stable")
    return order.take(np.argsort((codes >> 16).astype(np.uint16).take(order), kind="stable"))


def take_rows(array: Array, rows: Cells) -> Array:
    return array[rows] if isinstance(rows, slice) else array.take(rows, axis=0)


def gatherer(rows: Array, total: int) -> Callable[[Array], Array]:
    """`lambda values: values[rows]`, floats as float32, for when `rows` is most of a long array.

    A gather waits for each cache miss, while a scatter does not, so this scatters.
    """
    places = np.full(total, len(rows), np.intp)  # What is not wanted lands past the end.
    places[rows] = np.arange(len(rows))

    def gather(values: Array) -> Array:
        dtype = np.float32 if values.dtype.kind == "f" else values.dtype
        components = values.T.astype(dtype, copy=False)
        gathered = np.empty((*components.shape[:-1], len(rows) + 1), dtype)
        for index in np.ndindex(components.shape[:-1]):
            gathered[index][places] = components[index]
        return gathered[..., :-1].T

    return gather


class Slots:
    def __init__(self) -> None:
        self.used = 0  # No slot from here on has ever held an instance.
        self.capacity = 0
        self.free = np.zeros(0, np.intp)
        self._in_order = True  # Every slot is its cell, so a slice can stay a slice.
        self._slot_of_cell = np.zeros(0, np.intp)
        self._cell_of_slot = np.zeros(0, np.intp)

    def each_slot_of(self, cells: Cells) -> Cells:
        return cells if self._in_order else take_rows(self._slot_of_cell, cells)

    def slots_of(self, cells: Cells) -> Cells:
        """In any order."""
        if (
            isinstance(cells, slice)
            and cells.stop - cells.start == self.used
            and not len(self.free)
        ):
            return slice(0, self.used)
        return self.each_slot_of(cells)

    def cells_of(self, slots: Cells) -> Cells:
        return slots if self._in_order else take_rows(self._cell_of_slot, slots)

    def allocate(self, cells: Cells, order: Array | None) -> Cells:
        """Gives ascending slots to the new `cells`, taken in `order`."""
        new_cells = as_indices(cells)
        reused = min(len(new_cells), len(self.free))
        fresh = slice(self.used, self.used + len(new_cells) - reused)
        slots: Cells = fresh
        if reused:
            self.free.sort()
            slots = np.concatenate([self.free[:reused], as_indices(fresh)])
            self.free = self.free[reused:]
        same = isinstance(cells, slice) and not reused and order is None and cells == fresh
        self._in_order = self._in_order and same
        self.used = fresh.stop
        if self.used > self.capacity:
            wanted = max(self.used, self.capacity * 3 // 2)
            block = LEAF_SLOTS if wanted <= LEAF_SLOTS * GROUP_LEAVES else LEAF_SLOTS * GROUP_LEAVES
            self.capacity = -(-wanted // block) * block
            self._cell_of_slot = grown(self._cell_of_slot, self.capacity)
        if new_cells[-1] >= len(self._slot_of_cell):
            wanted = max(int(new_cells[-1]) + 1, len(self._slot_of_cell) * 3 // 2)
            self._slot_of_cell = grown(self._slot_of_cell, wanted)
        if order is not None:
            new_cells = new_cells.take(order)
        self._cell_of_slot[slots] = new_cells
        self._slot_of_cell[new_cells] = as_indices(slots)
        return slots

    def release(self, cells: Array) -> Array:
        slots = self._slot_of_cell.take(cells)
        self.free = np.concatenate([self.free, slots])
        return slots

    def renumber(self, kept_cells: Array) -> None:
        """The store has closed its holes."""
        self._slot_of_cell = self._slot_of_cell.take(kept_cells)
        self._cell_of_slot[self._slot_of_cell] = np.arange(len(kept_cells))
        self._in_order = False
