"""The upload budget on its own, for a buffer that the user manages."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array
from manymesh.render.draws.ranges import merge_rows
from manymesh.render.sets.backlog import Backlog
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.sets.fields import check_count, check_finite
from manymesh.scene.sets.instances import check_priority


class Commit(NamedTuple):
    ranges: list[tuple[int, int]]  # (start, count)
    uploaded_records: int
    uploaded_bytes: int
    pending: int


def _whole(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 0:
        raise ValueError(f"{name} must be a whole number from 0; got {value!r}")
    return int(value)


class UploadQueue:
    """Holds staged float32 records until `commit` sends as many as its budget allows.

    Every record starts as `initial`, by default the 4x4 identity, which also gives their shape.
    A range may span up to `bridge` records that were not chosen, and above the dirty fraction
    `full_above` the whole buffer goes at once. Both count against the budget.
    """

    def __init__(
        self,
        capacity: int,
        *,
        initial: Any = None,
        bridge: int = 0,
        full_above: float | None = None,
    ) -> None:
        self.capacity = _whole("capacity", capacity)
        check_count(self.capacity)
        if full_above is not None and not 0 <= full_above <= 1:
            raise ValueError(f"full_above must be None or from 0 to 1; got {full_above!r}")
        self._bridge, self._full_above = _whole("bridge", bridge), full_above
        record = np.array(np.eye(4) if initial is None else initial, np.float32)
        self._committed = np.repeat(record[None], self.capacity, axis=0)
        self._staged = np.zeros_like(self._committed)
        self._dirty: dict[int, DirtyRows] = defaultdict(DirtyRows)  # By priority.
        self._backlog = Backlog(self.capacity)
        self._is_sending = False  # What is staged meanwhile has to outlast the commit.

    @property
    def pending(self) -> int:
        while self._dirty and not self._is_sending:
            priority, rows = self._dirty.popitem()
            self._backlog.add(rows.rows(), 1, priority)
        return self._backlog.count

    def stage(self, index: Any, matrix: Any, priority: int = 0) -> None:
        """Stages a copy of one record, or of one per index. A bad call changes nothing."""
        rows, priority = np.atleast_1d(self._rows(index)), check_priority(priority)
        shape = self._committed.shape[1:]
        refuse_masked("the record", matrix)
        given = np.asarray(matrix)
        if not len(rows) and not given.size:
            return
        fits = given.shape == shape or (np.ndim(index) and given.shape == (len(rows), *shape))
        if given.dtype.kind not in "fiub" or not fits:
            raise ValueError(
                f"the record for index {index} must be numbers shaped {shape}; "
                f"got {given.dtype} shaped {given.shape}"
            )
        with np.errstate(over="ignore"):
            records = given.astype(np.float32).reshape(-1, *shape)
        check_finite(f"staging index {np.array2string(rows, threshold=8)}: record", records)
        self._staged[rows] = records
        self._dirty[priority].add(rows)

    def value(self, index: Any) -> Array:
        """A copy of what is committed."""
        return np.array(self._committed[self._rows(index)])

    def commit(self, max_records: int | None, upload: Callable[[int, Array], Any]) -> Commit:
        """Calls `upload(start, records)` for each range. If it raises, the rest stays pending."""
        budget = self.capacity if max_records is None else _whole("max_records", max_records)
        rows = self._backlog.select({1: 1}, min(budget, self.pending))[0]
        ranges = self._ranges(rows, budget - len(rows)) if len(rows) else []
        self._is_sending = True
        try:
            for start, count in ranges:
                chosen = rows[slice(*np.searchsorted(rows, (start, start + count)).tolist())]
                records = self._committed[start : start + count].copy()
                sent = records[chosen - start] = self._staged[chosen]
                upload(start, records)
                self._committed[chosen] = sent
                self._backlog.remove(chosen)
        finally:
            self._is_sending = False
            pending = self.pending
            self._backlog.now += 1
        total = sum(count for _, count in ranges)
        return Commit(ranges, total, total * self._committed[:1].nbytes, pending)

    def _ranges(self, rows: Array, spare: int) -> list[tuple[int, int]]:
        """They cover ascending `rows`, and at most `spare` others: the smallest gaps first."""
        is_dense = self._full_above is not None and len(rows) > self._full_above * self.capacity
        if is_dense and self.capacity - len(rows) <= spare:
            return [(0, self.capacity)]
        gaps = np.diff(rows) - 1
        breaks = gaps > 0
        small = np.flatnonzero(breaks & (gaps <= self._bridge))
        small = small[np.argsort(gaps[small], kind="stable")]
        breaks[small[np.cumsum(gaps[small]) <= spare]] = False
        return [(start, count) for start, count in merge_rows(rows, breaks).tolist()]

    def _rows(self, index: Any) -> Array:
        rows = np.asarray(index)
        if rows.ndim > 1 or (rows.size and rows.dtype.kind not in "iu"):
            raise IndexError(f"index must be an integer or a flat list of them; got {index!r}")
        outside = np.atleast_1d((rows < 0) | (rows >= self.capacity))
        if outside.any():
            row = int(np.argmax(outside))
            raise IndexError(
                f"row {row}: index {rows.flat[row]} is outside 0 to {self.capacity - 1}"
            )
        return rows.astype(np.intp)
