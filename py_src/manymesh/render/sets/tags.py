"""Whether and how each slot of a set is drawn.

A slot's *class* says which draw it belongs to. Once a set has several, it reaches the shader in a
tag beside the instance's serial number, so a run can span slots that are empty, hidden or another
draw's.
"""

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.declarations import CLASS_MASK, PENDING_MARK, SENT_MARK, SERIAL_SHIFT
from manymesh.render.draws import classes
from manymesh.render.sets.slots import LEAF_SLOTS
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.feed import Cells
from manymesh.scene.sets.rows import as_indices, distinct, grown

_SUM_OF_BYTES = np.uint64(0x0101010101010101)


def count_per_row(mask: Array) -> Array:
    """`mask.sum(axis=1)` for rows of 1 or of 32, which are read eight at a time."""
    if mask.shape[1] == 1:
        return mask[:, 0].view(np.uint8)
    first, second, third, fourth = mask.view(np.uint64).T
    counts: Array = ((first + second + third + fourth) * _SUM_OF_BYTES >> 56).astype(np.uint8)
    return counts


def _census(numbers: Array, size: int) -> Array:
    if numbers.tobytes().count(numbers.item(0)) < len(numbers):
        return np.bincount(numbers, minlength=size)
    return np.where(np.arange(size) == numbers.item(0), len(numbers), 0)  # Many times quicker.


class Tags:
    def __init__(self) -> None:
        self.flags = np.zeros(0, np.uint8)
        self.population = [0] * (CLASS_MASK + 1)  # By class; that of NOT_DRAWN is not kept.
        self.version = 0
        self.unsent = DirtyRows()
        self.are_read = False  # By the shader, which from then on always does.
        self._ever_raised = 0
        self.marks: Array | None = None
        self._counts: dict[int, Array] = {}  # By class: how many of it each leaf holds.
        self._uncounted: DirtyRows | None = None

    def grow(self, capacity: int) -> None:
        self.flags, self._counts, self._uncounted = grown(self.flags, capacity), {}, None
        if self.marks is not None:
            self.marks = grown(self.marks, capacity)

    def start(self, slots: Cells, visible: Array) -> None:
        """New instances, which are not drawn until their data has arrived."""
        self.flags[slots] = visible.view(np.uint8) * classes.VISIBLE

    def flag(self, slots: Cells, flag: int, raised: Array | bool) -> None:
        """As `change`, for one flag. Most sets never raise it, and then that is all the work."""
        if flag & self._ever_raised or np.count_nonzero(raised):
            self._ever_raised |= flag
            self.change(slots, flag, np.asarray(raised).view(np.uint8) * flag)

    def change(self, slots: Cells, mask: int, values: Array | int) -> None:
        """Sets the flags in `mask` to `values`. A slot may be given only once."""
        before = self.flags[slots]
        after = (before & (255 - mask)) | values
        if before.tobytes() == after.tobytes():
            return
        old, new = classes.of_flags(before), classes.of_flags(after)
        self.flags[slots] = after
        self.version += 1
        if not (count := np.count_nonzero(differs := old != new)):
            return
        if count < len(differs):
            moved = differs.nonzero()[0]
            old, new = old.take(moved), new.take(moved)
            slots = moved + slots.start if isinstance(slots, slice) else slots.take(moved)
        size = len(self.population)
        self.population = (_census(new, size) - _census(old, size) + self.population).tolist()
        self.unsent.add(slots)
        if self._counts:
            self._uncounted = self._uncounted or DirtyRows()
            self._uncounted.add(slots)

    def words(self, slots: Cells, serials: Array) -> Array:
        """The tags of those slots."""
        words: Array = serials.astype(np.uint32) << SERIAL_SHIFT
        words |= classes.of_flags(self.flags[slots])
        if self.marks is not None:
            words |= self.marks[slots]
        return words

    def counts_by_leaf(self, number: int) -> Array:
        """How many instances of that class each leaf of LEAF_SLOTS slots holds."""
        flags = self.flags.reshape(-1, LEAF_SLOTS)
        if self._uncounted:
            leaves = distinct(as_indices(self._uncounted.rows()) // LEAF_SLOTS)
            numbers = classes.of_flags(flags.take(leaves, axis=0))
            for known, counts in self._counts.items():
                counts[leaves] = count_per_row(numbers == known)
            self._uncounted = None
        if number not in self._counts:
            self._counts[number] = count_per_row(classes.of_flags(flags) == number)
        return self._counts[number]

    def mark(self, pending: Array | None, sent: Cells) -> bool:
        """For the view that tints uploads. Returns whether any slot now has a mark."""
        marks = np.zeros(len(self.flags), np.uint8)
        if pending is not None:
            marks[pending != 0] = PENDING_MARK
        marks[sent] = SENT_MARK
        self.unsent.add(np.flatnonzero(marks if self.marks is None else marks != self.marks))
        self.version += 1
        self.marks = marks if marks.any() else None
        return self.marks is not None
