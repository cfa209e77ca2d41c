"""The rows that edits have touched since someone last looked. The renderer and the wire use it."""

from collections import defaultdict

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells, Change, Feed, RowsCompacted, RowsWritten
from manymesh.scene.sets.rows import as_indices, distinct

_LEAST_ROOM = 4096
_ROWS_PER_PIECE = 16  # What a list entry weighs, so that many small edits are folded too.


class DirtyRows:
    """An edit only appends to it. However many pass, it grows only with the rows that they name."""

    __slots__ = "_pieces", "_room", "_span"

    def __init__(self) -> None:
        self._span = slice(0, 0)
        self._pieces: list[Array] = []
        self._room = _LEAST_ROOM

    def add(self, rows: Cells) -> None:
        """It keeps the array, so the caller must not change it."""
        if isinstance(rows, slice):
            span = self._span
            if rows.start <= span.stop and span.start <= rows.stop:
                self._span = slice(min(rows.start, span.start), max(rows.stop, span.stop))
                return
            if rows.stop - rows.start > span.stop - span.start:
                rows, self._span = span, rows
            if rows.start == rows.stop:
                return
            rows = np.arange(rows.start, rows.stop)
        self._pieces.append(rows)
        self._room -= len(rows) + _ROWS_PER_PIECE
        if self._room < 0 and len(self._pieces) > 1:
            self._pieces = [distinct(np.concatenate(self._pieces))]
            self._room = len(self._pieces[0]) + _LEAST_ROOM

    def rows(self) -> Cells:
        """Ascending and without repeats, as a slice if they are consecutive."""
        span, pieces = self._span, self._pieces
        if not pieces:
            return span
        rows = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
        if span.stop > span.start:
            if not len(rows := rows[(rows < span.start) | (rows >= span.stop)]):
                return span
            rows = np.concatenate([as_indices(span), rows])
        if not len(rows):
            return slice(0, 0)
        rows = distinct(rows)
        first, last = rows.item(0), rows.item(-1)
        return slice(first, last + 1) if last - first + 1 == len(rows) else rows

    def parts(self) -> tuple[Array, slice]:
        """The same as scattered rows and one run, which is not spelt out however long it is."""
        rows, span = np.concatenate([np.arange(0), *self._pieces]), self._span
        return distinct(rows[(rows < span.start) | (rows >= span.stop)]), span

    def renumber(self, kept_rows: Array) -> None:
        """Row i is now what `kept_rows[i]` was, which ascend. The others are forgotten."""
        rows = as_indices(self.rows())
        self._span, self._pieces, self._room = slice(0, 0), [], _LEAST_ROOM
        if len(kept_rows):
            places = kept_rows.searchsorted(rows)
            self.add(places[kept_rows.take(places, mode="clip") == rows])


class DirtyColumns:
    """Follows a feed of one table's edits, for one reader."""

    def __init__(self, feed: Feed) -> None:
        self.cells: dict[str, DirtyRows] = defaultdict(DirtyRows)  # By column.
        self.were_renumbered = False
        feed.add(self)

    def note(self, change: Change) -> None:
        if isinstance(change, RowsWritten):
            for name in change.columns:
                self.cells[name].add(change.cells)
        elif isinstance(change, RowsCompacted):
            self.were_renumbered = True
            for each in self.cells.values():
                each.renumber(change.kept_cells)
