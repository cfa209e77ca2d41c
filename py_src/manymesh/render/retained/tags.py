"""Whether and how each slot of a retained set is drawn.

A slot's *class* says which draw it belongs to. It reaches the shader in a tag beside the
instance's serial number, so a run can span slots that are empty, hidden or of another class.
"""

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draw.payload import SERIAL_SHIFT
from manymesh.render.retained.slots import as_indices
from manymesh.scene.store import Cells, distinct, grown

# Flags. The level of detail takes three bits, and LEVELLED says that one has been chosen.
ARRIVED, VISIBLE, MIRRORED, TRANSLUCENT = 1, 2, 4, 8
LEVEL_SHIFT = 4
LEVEL = 7 << LEVEL_SHIFT
LEVELLED = 128

# Classes. From FIRST_OPAQUE on, there are two for each level: plain, then mirrored.
NOT_DRAWN, SORTED, FIRST_OPAQUE = 0, 1, 2
CLASS_MASK = 15
SERIAL_MASK = (1 << (32 - SERIAL_SHIFT)) - 1

# Marks, for the view that tints uploads.
PENDING_MARK, SENT_MARK = 1 << 4, 2 << 4


def _class_of(flags: int) -> int:
    if not (flags & ARRIVED and flags & VISIBLE):
        return NOT_DRAWN
    if flags & TRANSLUCENT:
        return SORTED
    return FIRST_OPAQUE + 2 * ((flags & LEVEL) >> LEVEL_SHIFT) + bool(flags & MIRRORED)


_CLASS_OF_FLAGS = bytes(map(_class_of, range(256)))


def _classes(flags: Array) -> Array:
    # `take` would first widen every byte to an index.
    return np.frombuffer(flags.tobytes().translate(_CLASS_OF_FLAGS), np.uint8)


class Tags:
    def __init__(self) -> None:
        self.flags = np.zeros(0, np.uint8)
        self.words = np.zeros(0, np.uint32)
        self.population = [0] * (CLASS_MASK + 1)  # By class; that of NOT_DRAWN is not kept.
        self.version = 0
        self.unsent: list[Array] = []
        self.marked = False

    def grow(self, capacity: int) -> None:
        self.flags, self.words = grown(self.flags, capacity), grown(self.words, capacity)

    def start(self, slots: Cells, serials: Array, visible: Array) -> None:
        """New instances, which are not drawn until their data has arrived."""
        self.words[slots] = serials.astype(np.uint32) << SERIAL_SHIFT
        self.flags[slots] = visible.view(np.uint8) * VISIBLE

    def change(self, slots: Cells, mask: int, values: Array | int) -> None:
        """Sets the flags in `mask` to `values`. A slot may be given only once."""
        before = self.flags[slots]
        after = (before & (255 - mask)) | values
        moved = np.flatnonzero(before != after)
        if not len(moved):
            return
        some = slice(None) if len(moved) == len(after) else moved
        old, new = _classes(before[some]), _classes(after[some])
        self.flags[slots] = after
        moved = moved + slots.start if isinstance(slots, slice) else slots[some]
        self.words[slots if isinstance(some, slice) else moved] ^= old ^ new
        size = len(self.population)
        gained = np.bincount(new, minlength=size) - np.bincount(old, minlength=size)
        self.population = (gained + self.population).tolist()
        self.version += 1
        self._queue(moved[old != new])

    def mark(self, pending: Array | None, sent: Cells) -> None:
        """Marks pending and just-sent slots; None takes all marks away."""
        self.marked = pending is not None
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
        if len(self.unsent) > 64:  # Many edits between frames must not pile up.
            self.unsent = [self.unsent_slots()]
