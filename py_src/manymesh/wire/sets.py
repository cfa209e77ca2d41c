"""What one reader lacks of one set. However many edits pass, it grows only with the set."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from manymesh.model.color import parse_color
from manymesh.model.transform import Array
from manymesh.scene.contents import Member
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.feed import (
    Cells,
    Columns,
    RowChange,
    RowsAdded,
    RowsCompacted,
    RowsRemoved,
    RowsWritten,
)
from manymesh.scene.sets.figures import FigureSet
from manymesh.scene.sets.rows import as_indices, distinct, length_of
from manymesh.scene.sets.store import FIRST_ID
from manymesh.wire import kinds
from manymesh.wire.columns import Repeats, packed_column, packed_ids, sample
from manymesh.wire.data import DataBacklog
from manymesh.wire.format import Fields
from manymesh.wire.motion import MotionBacklog
from manymesh.wire.records import attributes_of
from manymesh.wire.surface import SurfaceBacklog

_NO_PRIORITY = np.iinfo(np.int32).min


class SetBacklog:
    def __init__(self, member: Member) -> None:
        self._member, self._store = member, member.store
        self._sent_next_id = FIRST_ID  # The reader has heard of no id from here on.
        self._sent_columns: frozenset[str] | None = None
        self._sent_settings: Fields | None = None
        self._data: DataBacklog | None = None
        self._motion = MotionBacklog(self._store)
        self._surface = member.store.surface and SurfaceBacklog(member.store.surface)
        self._removed_ids: list[Array] = []
        self._repeats = Repeats()
        self._written: dict[str, DirtyRows] = defaultdict(DirtyRows)  # By column.
        self._priorities: Array | None = None
        # The reader's values, by cell, of the columns that get assigned whole.
        self._sent_values: Columns = {}

    def note(self, change: RowChange) -> None:
        store = self._store
        match change:
            case RowsWritten(_, cells, columns, priority):
                for name in columns:
                    self._written[name].add(cells)
                self._rank(cells, priority)
            case RowsAdded(_, cells, priority):
                self._rank(cells, priority)
            case RowsRemoved(_, cells):
                ids = store.ids_of(cells)
                if len(ids := ids[ids < self._sent_next_id]):
                    self._removed_ids.append(ids)
            case RowsCompacted(_, kept):
                for dirty in self._written.values():
                    dirty.renumber(kept)
                if self._priorities is not None:
                    reach = int(kept[-1]) + 1 if len(kept) else 0
                    self._priorities = _reaching(self._priorities, reach)[kept]
                self._sent_values = {}

    def take(self) -> Fields:
        """With nothing to say, it is empty."""
        instances, store, _ = self._member
        entries: Fields = {}
        known_cells = int(store.cells_before(self._sent_next_id))
        if self._sent_columns is None:
            entries["new"] = self._described()
        elif new := [name for name in store.fields if name not in self._sent_columns]:
            self._repeats.forget(new)  # As when a set is first given a matrix.
            for name in new:
                self._written[name].add(slice(0, known_cells))
        removed = self._removed_ids
        entries["removed"] = [packed_ids(np.sort(np.concatenate(removed)))] if removed else []
        entries["written"] = [*self._writes(known_cells)] if known_cells else []
        entries["added"] = [*self._additions(known_cells)]
        if store.data:
            self._data = self._data or DataBacklog(store.data)
            entries["data"] = self._data.take()
        entries["surface"] = self._surface and self._surface.take()
        entries["motion"] = self._motion.take()
        entries["next_id"] = store.next_id != self._sent_next_id and store.next_id
        self._sent_next_id, self._sent_columns = store.next_id, frozenset(store.fields)
        self._removed_ids, self._priorities = [], None
        self._written.clear()
        entries = {name: entry for name, entry in entries.items() if entry}
        # They cross whole, and say something even if they are empty.
        if (settings := attributes_of("settings", instances)) != self._sent_settings:
            entries["settings"] = self._sent_settings = settings
        return entries

    def _described(self) -> Fields:
        instances, store, levels = self._member
        names = {cls: name for name, cls in kinds.SET_KINDS.items()}
        about: Fields = {
            "kind": next(names[cls] for cls in type(instances).__mro__ if cls in names),
            "levels": [*map(list, levels)],
            "columns": {
                n: each.default[:0] for n, each in store.fields.items() if each.is_optional
            },
        }
        if isinstance(instances, FigureSet):
            about["usual"] = _as_numbers(instances._usual)  # noqa: SLF001 (it is not for users)
        return about

    def _rank(self, cells: Cells, priority: int) -> None:
        if priority or self._priorities is not None:
            ranks = np.zeros(0, np.int32) if self._priorities is None else self._priorities
            ranks = self._priorities = _reaching(ranks, self._store.capacity)
            ranks[cells] = np.maximum(ranks[cells], priority)

    def _priorities_of(self, cells: Cells) -> Array:
        assert self._priorities is not None
        ranks = _reaching(self._priorities, self._store.capacity)[cells]
        return np.where(ranks == _NO_PRIORITY, 0, ranks)

    def _living(self, cells: Cells) -> Cells:
        store = self._store
        return (
            cells if store.count == store.used_cells else as_indices(cells)[store.are_alive(cells)]
        )

    def _writes(self, known_cells: int) -> Iterator[Fields]:
        store = self._store
        for name, dirty in self._written.items():
            if name not in store.fields:
                continue
            changed = self._changed_cells(name, _before(dirty.rows(), known_cells), known_cells)
            if not length_of(cells := self._living(changed)):
                continue
            if self._priorities is None:
                entry = {"columns": {name: packed_column(store.rows(name, cells))}}
                is_whole = length_of(changed) == known_cells
                yield entry if is_whole else entry | {"ids": packed_ids(store.ids_of(cells))}
                continue
            ranks = self._priorities_of(cells)
            order = np.argsort(ranks, kind="stable")
            for alike, priority in _runs(as_indices(cells)[order], ranks[order]):
                columns = {name: packed_column(store.rows(name, alike))}
                yield {
                    "columns": columns,
                    "ids": packed_ids(store.ids_of(alike)),
                    "priority": priority,
                }

    def _changed_cells(self, name: str, written: Cells, known_cells: int) -> Cells:
        """A user who assigns a whole field has often changed only a few of its rows."""
        before = self._sent_values.pop(name, None)
        if name in self._store.shared or name == "selected":  # A page changes that one itself.
            return written
        column = self._store.columns[name][:known_cells]
        if before is not None and (before.shape, before.dtype) != (column.shape, column.dtype):
            before = None
        if length_of(written) == known_cells:
            if before is None or _mostly_differ(sample(before), sample(column)):
                self._sent_values[name] = column.copy()
                return slice(0, known_cells)
            written = _differing(before, column)
        if before is not None:
            before[written] = column[written]
            self._sent_values[name] = before
        return written

    def _additions(self, known_cells: int) -> Iterator[Fields]:
        store = self._store
        cells = self._living(slice(known_cells, store.used_cells))
        if not length_of(cells):
            return
        ranked = self._priorities is not None
        runs = _runs(as_indices(cells), self._priorities_of(cells)) if ranked else [(cells, 0)]
        for run, priority in runs:
            ids = store.ids_of(run)
            columns = {
                name: packed_column(field.narrowed(store.rows(name, run)))
                for name, field in store.fields.items()
            }
            entry: Fields = {"ids": packed_ids(ids), "columns": self._repeats.left_out(columns)}
            if store.key_of_id:
                entry["keys"] = [*map(store.key_of_id.get, ids.tolist())]
            yield entry | {"priority": priority} if priority else entry


def _as_numbers(usual: Fields) -> Fields:
    return {
        name: parse_color(np.squeeze(each).tolist()) if name == "color" else float(each)
        for name, each in usual.items()
    }


def _before(cells: Cells, stop: int) -> Cells:
    if isinstance(cells, slice):
        return slice(min(cells.start, stop), min(cells.stop, stop))
    return cells[: cells.searchsorted(stop)]


def _reaching(ranks: Array, length: int) -> Array:
    if len(ranks) >= length:
        return ranks
    return np.pad(ranks, (0, length - len(ranks)), constant_values=_NO_PRIORITY)


def _differing(before: Array, after: Array) -> Array:
    return distinct(np.flatnonzero(before != after) // (after.size // len(after)))


def _mostly_differ(before: Array, after: Array) -> bool:
    return 2 * len(_differing(before, after)) > len(after)


def _runs(cells: Array, ranks: Array) -> list[tuple[Array, int]]:
    starts = np.flatnonzero(ranks[1:] != ranks[:-1]) + 1
    return list(zip(np.split(cells, starts), ranks[[0, *starts]].tolist(), strict=True))
