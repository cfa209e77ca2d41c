"""Deals a large batch of new instances out in pieces, so that it can take many frames.

A sample of the whole goes first. The rest follow along one curve: a pass files them by the stretch
of the curve that they lie on, and each stretch is then a piece. Values that are still crossing from
a file or a process go in a few such *rounds*, each twice the last. Those never depend on the
timing, since the order of the slots decides between points at one depth.
"""

from collections.abc import Callable, Iterator

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.sets.slots import Curve
from manymesh.scene.feed import Cells, RowChange, RowsAdded, RowsRemoved, RowsWritten
from manymesh.scene.sets import large
from manymesh.scene.sets.rows import as_indices, grown, length_of, take_rows
from manymesh.scene.sets.store import Store

NOTHING_YET = slice(0, 0)  # In place of a piece, after a step that has only prepared some.

_MOST_STRETCHES, _SAMPLED_PER_STRETCH = 255, 256
_STRAYS = 0.001  # So many, at each end of an axis, do not stretch the curve.
_FILING_SHARE = 0.2  # Of a round's work.


class Intake:
    def __init__(self, store: Store, positions: Callable[[Cells], Array] | None) -> None:
        """Without `positions`, the pieces are in the order of their cells."""
        self.waiting = np.zeros(0, bool)  # By cell: whether it has yet to get a slot.
        self.count = self.priority = 0
        self.is_sorted = positions is not None
        self._store, self._positions = store, positions
        self._wants_sample, self._crossing_step = self.is_sorted, 0
        self._round_stops: list[int] = []  # The next is the last.
        self._total = self._filed = 0
        self._pieces = self._deal()

    @property
    def progress(self) -> float:
        """While a set crosses, that is half of the work."""
        dealt = 1 - (self.count - self._filed * _FILING_SHARE) / max(self._total, 1)
        arrival = self._store.arrival
        crossed = arrival.cells / self._store.used_cells if arrival else 1.0
        return (dealt + crossed) / 2 if self._crossing_step else dealt

    def add(self, cells: Cells, priority: int) -> None:
        if len(self.waiting) < self._store.capacity:
            self.waiting = grown(self.waiting, self._store.capacity)
        self.waiting[cells] = True
        self.count, self._total = self.count + length_of(cells), self._total + length_of(cells)
        self.priority = max(self.priority, priority)
        if arrival := self._store.arrival:
            # Few, since each lays one more curve over the same space, which is dearer to cull.
            count = self._store.used_cells
            halvings = range(1, (2 * count // large.PIECE_ROWS).bit_length())
            self._round_stops = [count >> each for each in halvings]
            self._wants_sample, self._crossing_step = True, arrival.step
            self._pieces, self._filed = self._deal(), 0

    def placed(self, cells: Cells) -> Cells:
        """Those that have slots."""
        waiting = self.waiting[cells]
        return as_indices(cells)[~waiting] if waiting.any() else cells

    def note(self, change: RowChange) -> RowChange:
        """Returns the change as it is for the instances that have slots."""
        if isinstance(change, RowsAdded):
            return change
        if isinstance(change, RowsWritten):
            return change._replace(cells=self.placed(change.cells))
        self._pieces, self._filed = self._deal(), 0  # What was filed names the old cells.
        if isinstance(change, RowsRemoved):
            placed = as_indices(self.placed(change.cells))
            self.count -= len(change.cells) - len(placed)
            self.waiting[change.cells] = False
            return change._replace(cells=placed)
        self.waiting = self.waiting.take(change.kept_cells)
        return change

    def take(self) -> Cells | None:
        """A step's piece, ascending. None until more values have come."""
        if (cells := next(self._pieces)) is not None:
            self.waiting[cells] = False
            self.count -= length_of(cells)
        return cells

    def _deal(self) -> Iterator[Cells | None]:
        store = self._store
        wants_sample, self._wants_sample = self._wants_sample, False
        # A sample is a second curve for every view to cull, so it is only for a long wait.
        if wants_sample and (self._crossing_step or self.count > 4 * large.LARGE_ROWS):
            step = self._crossing_step or large.sample_step(self.count)
            yield self._sample(len(self.waiting), step)
        while True:
            stop = min(self._round_stops.pop() if self._round_stops else 2**31, len(self.waiting))
            while store.arrival and store.arrival.cells < stop:
                yield None
            if not (ready := int(np.count_nonzero(self.waiting[:stop]))):
                yield NOTHING_YET
            elif self._positions:
                yield from self._along_curve(self._positions, stop, ready)
            else:
                yield from filter(length_of, self._blocks(stop))

    def _sample(self, stop: int, step: int) -> Array:
        cells = large.sample_of(0, stop, step)
        return cells.compress(self.waiting.take(cells))

    def _blocks(self, stop: int) -> Iterator[Cells]:
        """The waiting cells, as slices where they can be."""
        for start in range(0, stop, large.PIECE_ROWS):
            cells = np.flatnonzero(self.waiting[start : min(start + large.PIECE_ROWS, stop)])
            cells += start
            is_run = len(cells) and cells[-1] - cells[0] + 1 == len(cells)
            yield slice(cells.item(0), cells.item(-1) + 1) if is_run else cells

    def _along_curve(
        self, positions: Callable[[Cells], Array], stop: int, ready: int
    ) -> Iterator[Cells]:
        sample = self._sample(stop, large.PIECE_ROWS // _SAMPLED_PER_STRETCH + 1)
        if ready <= large.LARGE_ROWS or not len(sample):
            yield np.flatnonzero(self.waiting[:stop])
            return
        axes = positions(sample).T
        strays = int(_STRAYS * len(sample))  # np.percentile would import all of numpy.ma.
        curve = Curve(*np.sort(axes)[:, [strays, -1 - strays]].T)
        count = min(-(-ready // large.PIECE_ROWS), _MOST_STRETCHES)
        crowds = np.bincount(curve.codes(axes) >> 16, minlength=1 << 16)
        before = (crowds.cumsum() - crowds) / (len(sample) + 1)
        stretch_of_code = (before * count).astype(np.uint8)
        filed: list[list[Array]] = [[] for _ in range(count)]
        for cells in filter(length_of, self._blocks(stop)):
            stretches = take_rows(stretch_of_code, curve.codes(positions(cells).T) >> 16)
            ordered = take_rows(as_indices(cells), np.argsort(stretches, kind="stable"))
            ends = np.bincount(stretches, minlength=count).cumsum()
            for own, some in zip(filed, np.split(ordered, ends[:-1]), strict=True):
                own.append(some)
            self._filed += len(ordered)
            yield NOTHING_YET
        for own in filed:
            cells = np.concatenate(own)  # Far too many, if they crowd at one place.
            for piece in np.array_split(cells, len(cells) // large.LARGE_ROWS + 1):
                self._filed -= len(piece)
                yield piece
