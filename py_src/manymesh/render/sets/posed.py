"""Stands between a set that moves and its replica, which reads it as it would any store.

So slots, bounds, classes and uploads work for children and keyframes as for any other set.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from manymesh.model.transform import Array, compose
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.feed import Cells, Columns, Feed, RowChange, RowsAdded, RowsRemoved, RowsWritten
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.rows import as_indices, take_rows
from manymesh.scene.sets.store import TRANSFORM_COLUMNS, Store


class Overlaid:
    """A store, with some columns replaced by those that `own` gives.

    Working those out takes a pass over the set, so it keeps edits back until the frame.
    """

    def __init__(self, store: Store, own: Callable[[], Columns]) -> None:
        self.feed = Feed()
        self.known_cells = store.used_cells  # The replica has heard of none from here on.
        self._store, self._own = store, own
        self._written: dict[tuple[str, int], DirtyRows] = defaultdict(DirtyRows)  # With a priority.
        self._added_priority = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    @property
    def fields(self) -> dict[str, Any]:
        """A transform is either `linear`, or `rotation` and `scale`. Our own columns decide."""
        own = self._own()
        gone = ("rotation", "scale") if "linear" in own else ("linear",) * ("rotation" in own)
        kept = {name: field for name, field in self._store.fields.items() if name not in gone}
        return kept | {name: FIELDS[name] for name in own}

    @property
    def shared(self) -> Columns:
        own = self._own()
        return {name: row for name, row in self._store.shared.items() if name not in own}

    def rows(self, name: str, cells: Cells) -> Array:
        own = self._own()
        return take_rows(own[name], cells) if name in own else self._store.rows(name, cells)

    def read(self, name: str, cells: Cells) -> Array:
        return self.rows(name, cells) if name in self._own() else self._store.read(name, cells)

    def linear(self, cells: Cells) -> Array:
        if "linear" in self.fields:
            return self.read("linear", cells)
        return compose(self.read("rotation", cells), self.read("scale", cells))

    def lend(self, name: str, rows: int) -> None:
        return None

    def note(self, change: RowChange) -> None:
        if isinstance(change, RowsWritten):
            for name in change.columns:
                self._written[name, change.priority].add(change.cells)
        elif isinstance(change, RowsAdded):
            self._added_priority = max(self._added_priority, change.priority)
        elif isinstance(change, RowsRemoved):
            self.feed.publish(change._replace(cells=change.cells[change.cells < self.known_cells]))
        else:
            for rows in self._written.values():
                rows.renumber(change.kept_cells)
            self._renumber(kept := change.kept_cells[change.kept_cells < self.known_cells])
            self.feed.publish(change._replace(kept_cells=kept))

    def play(self, time: float) -> None:
        """Comes first in a frame in which its set has changed, or moves with the time."""
        store = self._store
        while self._written:
            (name, priority), rows = self._written.popitem()
            self.publish(self._follow_from(name), as_indices(rows.rows()), priority)
        if (new := slice(self.known_cells, store.used_cells)).start < new.stop:
            alive, self.known_cells = store.are_alive(new), new.stop
            cells: Any = new if alive.all() else as_indices(new)[alive]
            self.feed.publish(RowsAdded(store.number, cells, self._added_priority))
        self._added_priority = 0

    def _follow_from(self, name: str) -> Collection[str]:
        """Our fields that change when that one of the store does."""
        return (
            (TRANSFORM_COLUMNS - {"position"}) & self.fields.keys() if name == "linear" else [name]
        )

    def publish(self, names: Collection[str], cells: Array, priority: int) -> None:
        cells = cells[cells < self.known_cells]
        cells, names = cells[self._store.are_alive(cells)], self.fields.keys() & names
        if len(cells) and names:
            some = slice(0, len(cells)) if len(cells) == self.known_cells else cells
            columns = {name: self.rows(name, some) for name in sorted(names)}
            self.feed.publish(RowsWritten(self._store.number, some, columns, priority))

    def _renumber(self, kept_cells: Array) -> None:
        self.known_cells = len(kept_cells)


class Posed(Overlaid):
    """Poses a set on the CPU, and tells the replica which values that has changed."""

    def __init__(self, store: Store, time: float) -> None:
        motion, self._times = store.motion, (times := [time])
        super().__init__(store, lambda: motion.world(times[0]))
        self._told = self._own()

    def play(self, time: float) -> None:
        self._times[0], known = time, self.known_cells
        told, self._told = self._told, self._own()
        priority = max((priority for _, priority in self._written), default=0)
        for name, rows in self._told.items() if self._told is not told and known else ():
            differs = (rows[:known] != told[name][:known]).reshape(known, -1).any(axis=1)
            self.publish([name], np.flatnonzero(differs), priority)
        super().play(time)

    def _follow_from(self, name: str) -> Collection[str]:
        return () if name in self._told else [name]

    def _renumber(self, kept_cells: Array) -> None:
        super()._renumber(kept_cells)
        self._told = {name: rows[kept_cells] for name, rows in self._told.items()}
