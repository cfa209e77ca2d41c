"""Turns a set of lines into a set of straight segments, which is what a replica then follows.

So a long line is budgeted, culled and sorted piece by piece. A segment is the unit line along +Z,
moved, turned and scaled. It carries its line's serial number, for the draw limit and for picking.
"""

from collections.abc import Collection

import numpy as np

from manymesh.model.rotations import rotation_onto
from manymesh.model.transform import Array, lengths
from manymesh.render.declarations import SEGMENT, SEGMENT_END_COLOR
from manymesh.render.draws.ranges import expand_runs
from manymesh.render.sets.numbered import NumberedStore
from manymesh.scene.feed import (
    Cells,
    Columns,
    RowChange,
    RowsAdded,
    RowsCompacted,
    RowsRemoved,
    RowsWritten,
)
from manymesh.scene.sets.fields import ATTRIBUTE, SIZE_PX
from manymesh.scene.sets.fields.paths import PATH, PATH_COLOR, point_counts, unpacked
from manymesh.scene.sets.lines import world_points
from manymesh.scene.sets.rows import as_indices, distinct, grown
from manymesh.scene.sets.store import Store

_WIDTH = ATTRIBUTE + SIZE_PX
_SHAPE = frozenset({PATH, "position", "rotation", "scale", "linear", "factors"})
_PAINT = frozenset({PATH_COLOR, "color"})
_ALMOST_OPAQUE = 254 / 255


class Segments:
    def __init__(self, lines: Store) -> None:
        self._lines = lines
        # Of a line's segments, by its cell.
        self._first_ids, self._counts = np.zeros(0, np.int64), np.zeros(0, np.intp)
        none = np.arange(0)
        self.store = NumberedStore(self._lines.number, self._columns(none, self._lines.fields)[1])
        self._append(as_indices(self._lines.living_cells()), 0)

    def note(self, change: RowChange) -> None:
        """Takes a change to the lines."""
        match change:
            case RowsAdded(_, cells, priority):
                self._append(as_indices(cells), priority)
            case RowsWritten(_, cells, columns, priority):
                self._write(distinct(as_indices(cells)), columns, priority)
            case RowsRemoved(_, cells):
                self._remove(cells)
            case RowsCompacted(_, kept):
                self._first_ids, self._counts = self._first_ids[kept], self._counts[kept]

    def cells_of(self, line_cells: Cells) -> Array:
        counts = self._counts[line_cells]
        firsts = self.store.cells_of(self._first_ids[line_cells][counts > 0])
        return expand_runs(np.column_stack([as_indices(firsts), counts[counts > 0]]))

    def _append(self, cells: Array, priority: int) -> None:
        if (capacity := self._lines.capacity) > len(self._counts):
            self._first_ids = grown(self._first_ids, capacity)
            self._counts = grown(self._counts, capacity)
        counts, columns = self._columns(cells, self._lines.fields)
        self._first_ids[cells] = self.store.next_id + counts.cumsum(dtype=np.int64) - counts
        self._counts[cells] = counts
        if total := int(counts.sum()):
            self.store.append(total, columns, priority)

    def _remove(self, cells: Array) -> None:
        if len(doomed := self.cells_of(cells)):
            self.store.remove(doomed)

    def _write(self, cells: Array, written: Collection[str], priority: int) -> None:
        counts, columns = self._columns(cells, written)
        if (resized := counts != self._counts[cells]).any():
            self._remove(cells[resized])
            self._append(cells[resized], priority)
            kept = (~resized).repeat(counts)
            cells, columns = cells[~resized], {name: rows[kept] for name, rows in columns.items()}
        columns.pop("serial", None)
        if len(segments := self.cells_of(cells)):
            self.store.write(segments, columns, priority)

    def _columns(self, cells: Array, written: Collection[str]) -> tuple[Array, Columns]:
        """How many segments each line has, and those of their columns that follow `written`."""
        lines, columns = self._lines, Columns()
        copied = {*written} - _SHAPE - _PAINT - {_WIDTH}
        if len(copied) == len(written):
            counts = self._counts[cells]
        else:
            point_count, points = world_points(lines, cells)
            line_of_point = np.arange(len(cells)).repeat(point_count)
            is_solid = ~np.isnan(points[:, 0] + points[:, 1] + points[:, 2])
            is_linked = (line_of_point[1:] == line_of_point[:-1]) & is_solid[1:] & is_solid[:-1]
            starts = np.flatnonzero(is_linked)
            counts = np.bincount(line_of_point[starts], minlength=len(cells))
            if not _SHAPE.isdisjoint(written) or _WIDTH in written:
                widths = lines.read(_WIDTH, cells).repeat(counts, axis=0)
                columns |= _shape(points, starts, widths, not _SHAPE.isdisjoint(written))
            if not _PAINT.isdisjoint(written) or PATH in written:
                columns |= _paint(lines, cells, point_count, starts)
            if len(cells) and PATH in written:
                columns["serial"] = lines.serials(cells).repeat(counts)
        if not len(cells):
            columns["serial"] = np.zeros(0, np.int64)
        return counts, columns | {n: lines.read(n, cells).repeat(counts, axis=0) for n in copied}


def _shape(points: Array, starts: Array, widths: Array, moved: bool) -> Columns:
    position = points.take(starts, axis=0)
    follows = np.diff(starts, prepend=-2) == 1
    to_previous = points.take(starts - follows, axis=0) - position
    # A translucent segment leaves out what the one before has drawn. A negative width says
    # that there is none.
    widths = np.where(follows[:, None], widths, -widths)
    columns = {ATTRIBUTE + SEGMENT: np.hstack([to_previous, widths], dtype=np.float32)}
    if moved:
        vector = points.take(starts + 1, axis=0) - position
        scale = lengths(vector).astype(np.float32).repeat(3, axis=1)
        columns |= {"position": position, "rotation": rotation_onto(vector), "scale": scale}
    return columns


def _paint(lines: Store, cells: Array, point_count: Array, starts: Array) -> Columns:
    colors = lines.read("color", cells).repeat(point_count, axis=0)
    own = lines.read(PATH_COLOR, cells)
    has_own = point_counts(own, PATH_COLOR) == point_count
    colors[has_own.repeat(point_count)] = unpacked(own[has_own], PATH_COLOR) / np.float32(255)
    start, end = colors.take(starts, axis=0), colors.take(starts + 1, axis=0)
    # Only the colour at its start decides whether a segment is blended.
    np.minimum(start[:, 3], _ALMOST_OPAQUE, out=start[:, 3], where=end[:, 3] < 1)
    return {"color": start, ATTRIBUTE + SEGMENT_END_COLOR: end}
