"""Decides which changed records go up in a frame, and in which ranges.

`UploadQueue` and the renderer's retained sets both run on this.
"""

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.store import Cells, grown

COMMITS_PER_PRIORITY = 4  # A record gains one level of priority for waiting this long.
URGENT = 1_000_001  # Above any user's priority.
_MAX_AGE = (1 << 18) - 1


class Pending:
    """Which streams of each record are waiting, since when, and how urgently."""

    def __init__(self, capacity: int) -> None:
        self.dirty = np.zeros(capacity, np.uint8)  # A bit per stream.
        self.streams = 0  # Every bit that may be set in `dirty`.
        self.mixed = False  # Unless so, every waiting record has exactly those bits.
        # Zero for clean records, and left untouched until something waits or has a priority.
        self._age = np.zeros(capacity, np.int32)
        self._priority = np.zeros(capacity, np.int32)
        self._ranked = False

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.dirty)) if self.streams else 0

    def grow(self, capacity: int) -> None:
        self.dirty = grown(self.dirty, capacity)
        self._age, self._priority = grown(self._age, capacity), grown(self._priority, capacity)

    def mark(self, rows: Cells, streams: int, priority: int = 0) -> None:
        """A record that is already waiting keeps its age and the higher priority."""
        if priority or self._ranked:
            higher = np.maximum(self._priority[rows], priority)
            self._priority[rows] = np.where(self.dirty[rows], higher, priority)
            self._ranked = True
        self.mixed = self.mixed or self.streams not in (0, streams)
        if self.mixed:
            self.dirty[rows] |= streams
        else:
            self.dirty[rows] = streams
        self.streams |= streams

    def clear(self, rows: Cells) -> None:
        self.dirty[rows] = 0
        if self._ranked:
            self._age[rows] = self._priority[rows] = 0

    def rows(self) -> Array:
        return self.dirty.view(bool).nonzero()[0]

    def select(self, rows: Array, costs: Array, budget: int) -> Array:
        """Those of `rows` that fit the budget, taken by priority, age, then index; ascending."""
        if int(costs.sum(dtype=np.int64)) <= budget:
            return rows
        most = budget // int(costs.min())
        if not most:
            return rows[:0]
        age = self._age[rows].astype(np.int64)
        level = self._priority[rows] + age // COMMITS_PER_PRIORITY
        order = np.arange(len(rows), dtype=np.int64) - (level << 42) - (age << 24)
        if most < len(rows):
            order = np.partition(order, most)[:most]
        best = (np.sort(order) & 0xFFFFFF).astype(np.intp)
        fits = np.cumsum(costs[best], dtype=np.int64) <= budget
        chosen: Array = rows[np.sort(best[fits])]
        return chosen

    def end_commit(self) -> int:
        """Ages what still waits, and returns how many records that is."""
        count = self.count
        if count:
            self._age += (self.dirty != 0) & (self._age < _MAX_AGE)
        else:
            self.streams, self.mixed = 0, False
        self._ranked = bool(count)
        return count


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
