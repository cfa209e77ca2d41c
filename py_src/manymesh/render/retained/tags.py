"""Whether and how each slot of a retained set is drawn.

A slot's *class* says which draw it belongs to. It reaches the shader in a tag beside the
instance's serial number, so a run can span slots that are empty, hidden or of another class.
"""

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.declarations import CLASS_MASK, PENDING_MARK, SENT_MARK, SERIAL_SHIFT
from manymesh.render.draw import classes
from manymesh.render.retained.slots import LEAF_SLOTS
from manymesh.scene.feed import Cells
from manymesh.scene.sets.store import as_indices, distinct, grown

_MOST_PIECES = 64  # Many edits between frames must not pile up.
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
        self.words = np.zeros(0, np.uint32)
        self.population = [0] * (CLASS_MASK + 1)  # By class; that of NOT_DRAWN is not kept.
        self.version = 0
        self._ever_raised = 0
        self.unsent: list[Array] = []
        self._counts: dict[int, Array] = {}  # By class: how many of it each leaf holds.
        self._uncounted: list[Array] = []

    def grow(self, capacity: int) -> None:
        self.flags, self.words = grown(self.flags, capacity), grown(self.words, capacity)
        self._counts, self._uncounted = {}, []

    def start(self, slots: Cells, serials: Array, visible: Array | bool) -> None:
        """New instances, which are not drawn until their data has arrived."""
        self.words[slots] = serials.astype(np.uint32) << SERIAL_SHIFT
        self.flags[slots] = np.asarray(visible).view(np.uint8) * classes.VISIBLE

    def flag(self, slots: Cells, flag: int, raised: Array | bool) -> None:
        """As `change`, for one flag. Most sets never raise it, and then that is all the work."""
        if flag & self._ever_raised or np.any(raised):
            self._ever_raised |= flag
            self.change(slots, flag, np.asarray(raised).view(np.uint8) * flag)

    def change(self, slots: Cells, mask: int, values: Array | int) -> None:
        """Sets the flags in `mask` to `values`. A slot may be given only once."""
        before = self.flags[slots]
        after = (before & (255 - mask)) | values
        moved = np.flatnonzero(before != after)
        if not len(moved):
            return
        some = slice(None) if len(moved) == len(after) else moved
        old, new = classes.of_flags(before[some]), classes.of_flags(after[some])
        self.flags[slots] = after
        moved = moved + slots.start if isinstance(slots, slice) else slots[some]
        self.words[slots if isinstance(some, slice) else moved] ^= old ^ new
        size = len(self.population)
        gained = _census(new, size) - _census(old, size)
        self.population = (gained + self.population).tolist()
        self.version += 1
        self._queue(moved := moved[old != new])
        if self._counts:
            self._uncounted.append(moved)
            if len(self._uncounted) > _MOST_PIECES:
                self._counts, self._uncounted = {}, []

    def counts_by_leaf(self, number: int) -> Array:
        """How many instances of that class each leaf of LEAF_SLOTS slots holds."""
        words = self.words.reshape(-1, LEAF_SLOTS)
        if self._uncounted:
            leaves = distinct(np.concatenate(self._uncounted) // LEAF_SLOTS)
            numbers = words.take(leaves, axis=0).astype(np.uint8) & CLASS_MASK
            for known, counts in self._counts.items():
                counts[leaves] = count_per_row(numbers == known)
            self._uncounted = []
        if number not in self._counts:
            self._counts[number] = count_per_row(words.astype(np.uint8) & CLASS_MASK == number)
        return self._counts[number]

    def mark(self, pending: Array | None, sent: Cells) -> None:
        """Marks pending and just-sent slots; None takes all marks away."""
        marks = np.zeros(len(self.words), np.uint32)
        if pending is not None:
            marks[pending != 0] = PENDING_MARK
            marks[as_indices(sent)] = SENT_MARK
        marks ^= self.words & (PENDING_MARK | SENT_MARK)
        self.words ^= marks
        self._queue(np.flatnonzero(marks != 0))

    def unsent_slots(self) -> Array:
        """Ascending, and without repeats."""
        return distinct(np.concatenate(self.unsent))

    def _queue(self, slots: Array) -> None:
        if len(slots):
            self.unsent.append(slots)
        if len(self.unsent) > _MOST_PIECES:
            self.unsent = [self.unsent_slots()]
