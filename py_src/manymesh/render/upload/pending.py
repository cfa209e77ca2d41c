"""Decides which changed records go up in a frame, and in which ranges.

`UploadQueue` and the renderer's retained sets both run on this.
"""

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.upload.backlog import Backlog
from manymesh.scene.feed import Cells
from manymesh.scene.sets.store import as_indices, distinct, grown, length_of

URGENT = 1_000_001  # Above any user's priority.
_SCAN_ABOVE = 1 / 256  # With more of the records marked, one pass over all beats sorting.
_NO_ROWS = np.zeros(0, np.intp)


class Pending:
    """Which streams of each record are waiting.

    Records are *fresh* until a commit has to choose among them, or leaves them behind. Only then
    do they enter the backlog, so edits that go at once never pay for an order.
    """

    def __init__(self, capacity: int) -> None:
        self.dirty = np.zeros(capacity, np.uint8)  # A bit per stream.
        self.streams = 0  # Every bit that may be set in `dirty`.
        self.mixed = False  # Unless so, every waiting record has exactly those bits.
        self._backlog: Backlog | None = None
        self._fresh: list[Cells] = []  # They may since have been cleared, or filed.
        self._fresh_count = 0

    @property
    def count(self) -> int:
        filed = self._backlog.count if self._backlog else 0
        return filed + length_of(self._fresh_rows())

    def grow(self, capacity: int) -> None:
        self.dirty = grown(self.dirty, capacity)
        if self._backlog:
            self._backlog.grow(capacity)

    def mark(self, rows: Cells, streams: int, priority: int = 0) -> None:
        """A record that is already waiting keeps its age and the higher priority."""
        if priority or self._backlog:
            self._ranked().raise_to(rows, priority, waiting=self.dirty[rows] != 0)
        self.mixed = self.mixed or self.streams not in (0, streams)
        if self.mixed:
            self.dirty[rows] |= streams
        else:
            self.dirty[rows] = streams
        self.streams |= streams
        self._fresh_count += length_of(rows)
        self._fresh.append(rows)
        if len(self._fresh) > 1 and self._fresh_count > len(self.dirty) * _SCAN_ABOVE:
            self._fresh = [slice(0, len(self.dirty))]

    def clear(self, rows: Cells) -> None:
        """A row may be given only once."""
        self.dirty[rows] = 0
        if self._backlog:
            self._backlog.remove(rows)

    def everything(self) -> Cells:
        """Every waiting record, ascending."""
        if self._backlog and self._backlog.count:
            return self.dirty.view(bool).nonzero()[0]
        return self._fresh_rows()

    def select(self, cost_of_bits: Array, budget: int) -> Array:
        """The records that fit the budget, taken by priority, age, then index; ascending."""
        if self.count * int(cost_of_bits[self.streams]) <= budget:
            return as_indices(self.everything())
        self._file_fresh()
        alone = [1 << bit for bit in range(self.streams.bit_length()) if self.streams >> bit & 1]
        least = int(cost_of_bits[alone if self.mixed else self.streams].min())
        best = self._ranked().best(budget // max(least, 1))
        fits = np.cumsum(cost_of_bits.take(self.dirty.take(best)), dtype=np.int64) <= budget
        return np.sort(best[fits])

    def end_commit(self, all_sent: bool = False) -> int:
        """Ages what still waits, and returns how many records that is."""
        if not all_sent:
            self._file_fresh()
            if self._backlog and self._backlog.count:
                self._backlog.now += 1
                return self._backlog.count
        self.streams, self.mixed, self._backlog = 0, False, None
        self._fresh, self._fresh_count = [], 0
        return 0

    def _ranked(self) -> Backlog:
        if self._backlog is None:
            self._backlog = Backlog(len(self.dirty))
        return self._backlog

    def _file_fresh(self) -> None:
        if length_of(rows := self._fresh_rows()):
            self._ranked().add(as_indices(rows))
        self._fresh, self._fresh_count = [], 0

    def _fresh_rows(self) -> Cells:
        """Ascending, and as a slice where they are one."""
        if not self._fresh:
            return _NO_ROWS
        rows = self._fresh[0]
        if len(self._fresh) > 1:
            rows = distinct(np.concatenate(list(map(as_indices, self._fresh))))
        elif not isinstance(rows, slice) and len(rows) > len(self.dirty) * _SCAN_ABOVE:
            rows = slice(0, len(self.dirty))
        elif not isinstance(rows, slice):
            rows = distinct(rows)
        waiting = self.dirty[rows].view(bool)
        if self._backlog and self._backlog.count:
            waiting = np.logical_and(waiting, self._backlog.born[rows] == 0)
        if not isinstance(rows, slice):
            rows = rows[waiting.nonzero()[0]]
        elif np.count_nonzero(waiting) < len(waiting):
            rows = waiting.nonzero()[0] + rows.start if rows.start else waiting.nonzero()[0]
        self._fresh, self._fresh_count = [rows], length_of(rows)
        return rows


def merge_rows(rows: Array, breaks: Array) -> Array:
    """(first, count) ranges over ascending `rows`, with a new one after each true of `breaks`."""
    last = breaks.nonzero()[0]
    ranges = np.empty((len(last) + 1, 2), np.int32)
    firsts, counts = ranges[:, 0], ranges[:, 1]
    firsts[0], firsts[1:] = rows[0], rows[1:].take(last)
    counts[-1], counts[:-1] = rows[-1], rows.take(last)
    counts -= firsts
    counts += 1
    return ranges


def expand_runs(runs: Array) -> Array:
    """Every index in the (first, count) runs."""
    firsts, counts = runs.T.astype(np.intp)
    jumps = np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    jumps += np.arange(len(jumps))
    return jumps


def plan_ranges(
    rows: Array, total: int, spare: float, bridge: int = 0, full_above: float | None = None
) -> Array:
    """(first, count) ranges that cover ascending `rows`, and carry at most `spare` other records.

    Gaps of up to `bridge` records are spanned, smallest first. When more than the fraction
    `full_above` of all `total` records is to go, they all go as one range.
    """
    if full_above is not None and len(rows) > full_above * total and total - len(rows) <= spare:
        return np.array([[0, total]], np.int32)
    steps = rows[1:] - rows[:-1]
    breaks = steps > 1
    if bridge and spare >= len(rows) * bridge:
        breaks = steps > bridge + 1
    elif bridge and spare >= 1:
        small = np.flatnonzero(breaks & (steps <= bridge + 1))
        small = small[np.argsort(steps[small], kind="stable")]
        breaks[small[np.cumsum(steps[small] - 1) <= spare]] = False
    return merge_rows(rows, breaks)
