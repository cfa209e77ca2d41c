"""The latest values of a set's instances, as columns. Every edit goes into the feed.

Instances fill *cells* in the order of their creation. Removal only marks a cell; the holes are
closed when they outnumber the living, or when someone wants a field as one array.
"""

from collections.abc import Hashable, Iterable, Set
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakValueDictionary, ref

import numpy as np

from manymesh.model.transform import Array, compose, decompose
from manymesh.scene.feed import (
    Cells,
    Columns,
    Feed,
    RowsAdded,
    RowsCompacted,
    RowsRemoved,
    RowsWritten,
    SetChanged,
)
from manymesh.scene.sets.fields import (
    ATTRIBUTE,
    CLIP_FIELDS,
    DEFAULTS,
    attribute_widths,
    check_count,
    check_meshes,
)

if TYPE_CHECKING:
    from manymesh.scene.sets.tooltips import Tooltips

# Ids start far above any row number, so an index into a field can be either, unambiguously.
FIRST_ID = 1_000_000_000
SMALL_BLOCK, LARGE_BLOCK = 32, 1024
TRANSFORM_COLUMNS = frozenset({"position", "rotation", "scale", "linear"})


class Deferred(Protocol):
    """A reading of the transforms that is put off until it is needed, or they change."""

    def read_now(self) -> object: ...


def grown(array: Array, capacity: int, to_be_filled: int = 0) -> Array:
    """A longer copy of `array`, with zeros from the row `to_be_filled` on."""
    longer = np.empty((capacity, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    if not array.dtype.hasobject:
        longer[max(len(array), to_be_filled) :].view(np.uint8).fill(0)
    return longer


def capacity_for(count: int, capacity: int) -> int:
    """Room to grow, in whole blocks."""
    wanted = max(count, capacity * 3 // 2)
    block = SMALL_BLOCK if wanted <= LARGE_BLOCK else LARGE_BLOCK
    return -(-wanted // block) * block


def as_indices(rows: Cells) -> Array:
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows


def length_of(rows: Cells) -> int:
    return rows.stop - rows.start if isinstance(rows, slice) else len(rows)


def distinct(rows: Array) -> Array:
    """Ascending and without repeats, many times faster than `np.unique`, which hashes."""
    if (rows[1:] > rows[:-1]).all():
        return rows
    reach = int(rows.max()) + 1
    if len(rows) * 64 < reach:
        ordered = np.sort(rows)
        return ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))
    present = np.zeros(reach, bool)
    present[rows] = True
    return np.flatnonzero(present)


@cache
def _record_of(size_bytes: int) -> np.dtype[Any]:
    return np.dtype((np.void, size_bytes))


def put_rows(array: Array, rows: Cells, values: Array) -> None:
    """`array[rows] = values`, by the route that NumPy runs fastest."""
    # A short inner loop is the slow case, so rows go as columns or as opaque records.
    if array.ndim != 2:
        array[rows] = values
    elif isinstance(rows, slice) and (len(values) == 1 or not values.flags.c_contiguous):
        for axis, value in enumerate(values.T):
            array[rows, axis] = value
    elif not isinstance(rows, slice) and values.shape == (len(rows), array.shape[1]):
        record = _record_of(array.itemsize * array.shape[1])
        array.view(record)[:, 0][rows] = np.ascontiguousarray(values, array.dtype).view(record)[
            :, 0
        ]
    else:
        array[rows] = values


class Store:
    def __init__(self, number: int, first_columns: Columns) -> None:
        """Starts empty, laid out for `first_columns`. `number` names the set in its feed."""
        self.number = number
        self.feed = Feed()  # Its scene's, for as long as it is in one.
        self.widths = attribute_widths(first_columns)
        self.key_of_id: dict[int, Hashable] = {}
        self.id_of_key: dict[Hashable, int] = {}
        self.tooltips: Tooltips = ()
        self.motion: Any = None  # A Motion, once it has keyframes, a parent or children.
        self.model_count = 0  # In a set of many meshes.
        unused = {"rotation", "scale"} if "linear" in first_columns else {"linear"}
        unused |= {"mesh", *CLIP_FIELDS} - first_columns.keys()
        zeros = {ATTRIBUTE + key: np.zeros((1, n), np.float32) for key, n in self.widths.items()}
        own = {n: rows[:0] for n, rows in first_columns.items() if n not in DEFAULTS}  # Its kind's.
        self._defaults = {**DEFAULTS, **own, **zeros}
        self.columns: Columns = {
            name: default[:0] for name, default in self._defaults.items() if name not in unused
        }
        if "position" in first_columns and first_columns["position"].dtype == np.float32:
            self.columns["position"] = np.zeros((0, 3), np.float32)
        self.id_of_cell = np.zeros(0, np.int64)
        self.alive = np.zeros(0, bool)
        self.used_cells = 0
        self.count = 0
        self.arrangement = 0  # Goes up whenever a view of a column goes out of date.
        self.deferred: WeakValueDictionary[object, Deferred] = WeakValueDictionary()
        self._viewed: set[str] = set()  # Columns of which a user may hold a live view.
        self._lent: set[str] = set()
        self.next_id = FIRST_ID
        self._ids: Array | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "deferred": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, deferred=WeakValueDictionary())

    @property
    def uses_matrix(self) -> bool:
        return "linear" in self.columns

    @property
    def may_play(self) -> bool:
        return self.motion is not None or "clip" in self.columns

    @property
    def ids(self) -> Array:
        if self._ids is None:
            self._ids = self.id_of_cell[self.living_cells()]
            self._ids.flags.writeable = False
        return self._ids

    def living_cells(self) -> Cells:
        if self.count == self.used_cells:
            return slice(0, self.count)
        return np.flatnonzero(self.alive[: self.used_cells])

    def serials(self, cells: Cells) -> Array:
        """Each instance's number in order of creation."""
        known = self.id_of_cell[: self.used_cells]
        if known[-1] - known[0] == len(known) - 1 and known[0] == FIRST_ID:
            return as_indices(cells)
        return known[cells] - FIRST_ID

    def cells_of(self, ids: Any) -> Cells:
        """Raises IndexError for an id that is not, or no longer, in the set."""
        if ids is self._ids and ids is not None:
            return self.living_cells()
        wanted = np.atleast_1d(list(ids) if isinstance(ids, Set) else ids)
        if not wanted.size:
            return np.zeros(0, np.intp)
        if wanted.dtype.kind not in "iu" or wanted.ndim != 1:
            raise IndexError(
                f"ids must be a flat list of integers, such as ids[mask]; got {wanted.dtype} "
                f"shaped {wanted.shape}"
            )
        known = self.id_of_cell[: self.used_cells]
        if not len(known):
            self._refuse(wanted, np.zeros(len(wanted), bool))
        wanted = wanted.astype(np.int64, copy=False)
        gapless = known[-1] - known[0] == len(known) - 1
        found = wanted - known[0] if gapless else np.searchsorted(known, wanted)
        cells = found.astype(np.intp)
        good = (
            found.view(np.uint64) < len(known)
            if gapless
            else known.take(cells, mode="clip") == wanted
        )
        if self.count != self.used_cells:
            good &= self.alive.take(cells, mode="clip")
        if np.count_nonzero(good) < len(good):
            self._refuse(wanted, good)
        return cells

    def _refuse(self, wanted: Array, good: Array) -> None:
        row = int(np.argmin(good))
        removed = FIRST_ID <= int(wanted[row]) < self.next_id
        why = "was removed" if removed else "is not in this set; take ids from .ids or append()"
        raise IndexError(f"ids row {row}: id {wanted[row]} {why}")

    def append(
        self, count: int, columns: Columns, priority: int, ids: Array | None = None
    ) -> Array:
        """`ids` are for a copy of another store: ascending, from `next_id` on."""
        check_count(self.count + count)
        if "mesh" in columns:
            check_meshes(columns["mesh"], self.model_count)
        self._read_deferred()
        cells = slice(self.used_cells, self.used_cells + count)
        if cells.stop > len(self.alive):
            capacity = capacity_for(cells.stop, len(self.alive))
            self.columns = {n: grown(old, capacity, cells.stop) for n, old in self.columns.items()}
            self.id_of_cell = grown(self.id_of_cell, capacity, cells.stop)
            self._lent.clear()
            self.alive = grown(self.alive, capacity)
        if "position" in columns and columns["position"].dtype != np.float32:
            self._widen_positions()
        if "linear" in columns:
            self._switch_to_matrix()
        elif self.uses_matrix:
            rotation, scale = (columns.get(name, DEFAULTS[name]) for name in ("rotation", "scale"))
            columns = {**columns, "linear": compose(rotation, scale)}
        self._take_back(list(self._lent), whole=False)
        for name, column in self.columns.items():
            put_rows(column, cells, columns.get(name, self._defaults[name]))
        if ids is None:
            ids = np.arange(self.next_id, self.next_id + count, dtype=np.int64)
        self.id_of_cell[cells] = ids
        self.alive[cells] = True
        self.next_id = int(ids[-1]) + 1 if count else self.next_id
        self.used_cells += count
        self.count += count
        self._rearranged()
        self.feed.publish(RowsAdded(self.number, cells, priority))
        return ids

    def set_tooltips(self, tooltips: "Tooltips") -> None:
        self.tooltips = tooltips
        self.feed.publish(SetChanged(self.number))

    def add_keys(self, id_of_key: dict[Hashable, int]) -> None:
        self.id_of_key.update(id_of_key)
        self.key_of_id.update(zip(id_of_key.values(), id_of_key, strict=True))

    def write(self, cells: Cells, columns: Columns, priority: int) -> None:
        if "mesh" in columns:
            check_meshes(columns["mesh"], self.model_count)
        if self.deferred and not TRANSFORM_COLUMNS.isdisjoint(columns):
            self._read_deferred()
        for name, values in columns.items():
            # Views of our own columns are read-only, and could change under the write.
            if not values.flags.writeable and self._is_overwritten(values, cells, len(columns)):
                columns = {**columns, name: values.copy()}
        if "position" in columns and columns["position"].dtype != self.columns["position"].dtype:
            self._follow_precision(columns["position"], cells)
        if "linear" in columns:
            self._switch_to_matrix()
        elif self.uses_matrix and columns.keys() & {"rotation", "scale"}:
            columns = dict(columns)
            rotation, scale = decompose(self.columns["linear"][cells])
            columns["linear"] = compose(
                columns.pop("rotation", rotation), columns.pop("scale", scale)
            )
        if self._lent:
            self._take_back(
                columns, isinstance(cells, slice) and length_of(cells) == self.used_cells
            )
        for name, values in columns.items():
            put_rows(self.columns[name], cells, values)
        if self.motion:
            self.motion.note_edit(columns)
        if "clip" in columns or "speed" in columns:
            self.feed.lengths_version += 1
        self.feed.publish(RowsWritten(self.number, cells, columns, priority))

    def remove(self, cells: Cells) -> None:
        self._read_deferred()
        doomed = np.arange(cells.stop) if isinstance(cells, slice) else distinct(cells)
        if self.key_of_id:
            for gone in self.key_of_id.keys() & self.id_of_cell[doomed].tolist():
                del self.id_of_key[self.key_of_id.pop(gone)]
        self.alive[doomed] = False
        self.count -= len(doomed)
        self._rearranged()
        self.feed.publish(RowsRemoved(self.number, doomed))
        if self.count * 2 < self.used_cells:
            self.compact()

    def compact(self) -> None:
        """Closes the holes, so that cell and row are the same."""
        kept = self.living_cells()
        if isinstance(kept, slice):
            return
        self.columns = {name: old.take(kept, axis=0) for name, old in self.columns.items()}
        self.id_of_cell, self.alive = self.id_of_cell[kept], self.alive[kept]
        self.used_cells = self.count
        if self.motion:
            self.motion.note_edit()
        self.feed.publish(RowsCompacted(self.number, kept))

    def prepare_view(self, name: str) -> None:
        """Makes a column fit to be shown live, and keeps it so."""
        self.compact()
        if name == "position":
            self._widen_positions()
        elif name in self.columns:
            self._take_back([name], whole=False)
            self._viewed.add(name)

    def lend(self, name: str, rows: int) -> Array | None:
        """The column's own array, to keep: the next edit goes into another. This spares a copy."""
        column = self.columns[name]
        if (
            name in self._lent
            or name in self._viewed
            or column.dtype != np.float32
            or len(column) < rows
        ):
            return None
        self._lent.add(name)
        return column[:rows]

    def linear(self, cells: Cells) -> Array:
        """The (N, 3, 3) part of each instance's matrix."""
        if self.uses_matrix:
            return self.columns["linear"][cells]
        return compose(self.columns["rotation"][cells], self.columns["scale"][cells])

    def _take_back(self, names: Iterable[str], whole: bool) -> None:
        """With `whole`, every used cell is about to be written."""
        for name in self._lent.intersection(names):
            self._lent.remove(name)
            if (lent := self.columns.get(name)) is not None:
                kept = lent[:0] if whole else lent
                self.columns[name] = grown(kept, len(lent), self.used_cells)

    def _widen_positions(self) -> None:
        """They stay float32 for as long as they all came so, and nobody has a view of them."""
        with np.errstate(invalid="ignore"):  # Unused cells hold whatever the memory did.
            self.columns["position"] = self.columns["position"].astype(np.float64, copy=False)
        self._lent.discard("position")

    def _follow_precision(self, position: Array, cells: Cells) -> None:
        if position.dtype != np.float32:
            self._widen_positions()
        elif isinstance(cells, slice) and length_of(cells) == self.used_cells:
            wide = ref(self.columns["position"])
            self.columns["position"] = grown(
                np.zeros((0, 3), np.float32), len(self.alive), cells.stop
            )
            if (viewed := wide()) is not None:  # A field is a live view, so it has to stay.
                self.columns["position"] = viewed

    def _read_deferred(self) -> None:
        for each in list(self.deferred.values()) if self.deferred else ():
            each.read_now()

    def _is_overwritten(self, values: Array, cells: Cells, column_count: int) -> bool:
        in_one_step = isinstance(cells, slice) and len(values) > 1 and values.flags.c_contiguous
        if in_one_step and column_count == 1:  # NumPy guards a single assignment itself.
            return False
        return any(np.may_share_memory(values, column) for column in self.columns.values())

    def _switch_to_matrix(self) -> None:
        if self.uses_matrix:
            return
        linear = self.linear(slice(0, self.used_cells))
        self.columns["linear"] = grown(linear, len(self.alive))
        del self.columns["rotation"], self.columns["scale"]

    def _rearranged(self) -> None:
        self._ids = None
        self.arrangement += 1
        self.feed.lengths_version += "clip" in self.columns
        if self.motion:
            self.motion.note_edit()
