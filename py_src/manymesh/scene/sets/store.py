"""The latest values of a set's instances. Every edit goes into the feed.

Instances fill *cells* in the order of their creation. Removal only marks a cell; the holes are
closed when they outnumber the living, or when someone wants a field as one array.

A field is one *shared* row until instances differ in it, and from then on a *column*.
"""

from collections.abc import Hashable, Set
from typing import Any, Protocol
from weakref import ref

import numpy as np

from manymesh.model.transform import Array, compose
from manymesh.scene.feed import (
    Cells,
    Columns,
    Feed,
    RowsAdded,
    RowsCompacted,
    RowsRemoved,
    RowsWritten,
)
from manymesh.scene.sets.fields import ATTRIBUTE, DEFAULTS, FIELDS, Field, check_count, field_of
from manymesh.scene.sets.fields.field import same_form
from manymesh.scene.sets.fields.shown import check_meshes
from manymesh.scene.sets.fields.transform import factors_of, matrix_columns
from manymesh.scene.sets.large import Arrival
from manymesh.scene.sets.rows import (
    are_alike,
    as_indices,
    capacity_for,
    distinct,
    grown,
    length_of,
    put_rows,
)

# Ids start far above any row number, so an index into a field can be either, unambiguously.
FIRST_ID = 1_000_000_000
TRANSFORM_COLUMNS = frozenset({"position", "rotation", "scale", "linear"})
_ONLY_PAINT = frozenset({"color", "light", "layer", "selected"})


class Deferred(Protocol):
    """A reading of the transforms that is put off until it is needed, or they change."""

    def read_now(self) -> object: ...


class Store:
    rows_are = "instances"  # What errors call them.
    surface: Any = None  # A Surface, if each of its instances is a copy of one.

    def __init__(self, number: int, first_columns: Columns) -> None:
        """Starts empty, with the fields that `first_columns` need. `number` names it in a feed."""
        self.number = number
        self.feed = Feed()  # Its scene's, for as long as it is in one.
        self.key_of_id: dict[int, Hashable] = {}
        self.id_of_key: dict[Hashable, int] = {}
        self.data: Any = None  # A Data, once it has columns or tooltips.
        self.motion: Any = None  # A Motion, once it has keyframes, a parent or children.
        self.arrival: Arrival | None = None  # While its values are crossing in pieces.
        self.boxes: dict[bool, Array | None] = {}  # A large set's bounds, until they may change.
        self.outline_cells: Array | None = None  # And the cells by which a view is fitted to it.
        self.model_count = 0  # In a set of many meshes.
        self.fields: dict[str, Field] = {n: f for n, f in FIELDS.items() if not f.is_optional}
        self.fields |= {name: field_of(name, rows) for name, rows in first_columns.items()}
        self.widths = {n[1:]: f.default.size for n, f in self.fields.items() if n[0] == ATTRIBUTE}
        # Each field is in one of these two. A column has `capacity` rows.
        self.shared: Columns = {name: field.default for name, field in self.fields.items()}
        self.columns: Columns = {}
        self.capacity = self.used_cells = self.count = 0
        self.arrangement = 0  # Goes up whenever a view of a column goes out of date.
        self.deferred: dict[object, ref[Deferred]] = {}
        self._viewed: set[str] = set()  # Columns of which a user may hold a live view.
        self._lent: set[str] = set()
        self.next_id = FIRST_ID
        self._first_id: int | None = FIRST_ID  # That of cell 0, while the ids have no gap.
        self._id_of_cell: Array | None = None  # Once they have one, or someone wants them all.
        self._alive: Array | None = None  # While there are holes.
        self._ids: Array | None = None
        if "linear" in first_columns:
            self._switch_to_matrix()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "deferred": {}}

    @property
    def uses_matrix(self) -> bool:
        return "linear" in self.fields

    @property
    def may_play(self) -> bool:
        return self.motion is not None or "clip" in self.fields

    @property
    def ids(self) -> Array:
        if self._ids is None:
            self._ids = self._listed_ids()[self.living_cells()]
            self._ids.flags.writeable = False
        return self._ids

    def living_cells(self) -> Cells:
        if self._alive is None:
            return slice(0, self.count)
        return np.flatnonzero(self._alive[: self.used_cells])

    def are_alive(self, cells: Cells) -> Array:
        return np.ones(length_of(cells), bool) if self._alive is None else self._alive[cells]

    def ids_of(self, cells: Cells) -> Array:
        if self._first_id is None:
            return self._listed_ids()[cells]
        ids: Array = np.add(as_indices(cells), self._first_id, dtype=np.int64)
        return ids

    def serials(self, cells: Cells) -> Array:
        """Each instance's number in order of creation."""
        if self._first_id == FIRST_ID:
            return as_indices(cells)
        return self.ids_of(cells) - FIRST_ID

    def cells_before(self, ids: Any) -> Any:
        """For one id or an array: how many cells have a lower one. For a known id, its cell."""
        if self._first_id is not None:
            return np.clip(ids - self._first_id, 0, self.used_cells).astype(np.intp)
        return self._listed_ids()[: self.used_cells].searchsorted(ids)

    def row_of(self, instance_id: int) -> int:
        """How many of the living have a lower id."""
        cell = int(self.cells_before(np.int64(instance_id)))
        return cell if self._alive is None else int(np.count_nonzero(self._alive[:cell]))

    def cells_of(self, ids: Any) -> Cells:
        """Raises IndexError for an id that is not, or no longer, in the set."""
        if ids is self._ids and ids is not None:
            return self.living_cells()
        wanted = ids
        if type(ids) is not np.ndarray or ids.ndim != 1:
            wanted = np.atleast_1d(list(ids) if isinstance(ids, Set) else ids)
        if not wanted.size:
            return np.zeros(0, np.intp)
        if wanted.dtype.kind not in "iu" or wanted.ndim != 1:
            raise IndexError(
                f"ids must be a flat list of integers, such as ids[mask]; got {wanted.dtype} "
                f"shaped {wanted.shape}"
            )
        wanted = wanted.astype(np.int64, copy=False)
        if self._first_id is not None and self._alive is None:
            cells: Array = wanted - self._first_id
            if np.maximum.reduce(cells.view(np.uint64)) < self.used_cells:
                return cells.astype(np.intp, copy=False)
        cells, good = self.find(wanted)
        if not good.all():
            row = int(np.argmin(good))
            removed = FIRST_ID <= int(wanted[row]) < self.next_id
            why = "was removed" if removed else "is not in this set; take ids from .ids or append()"
            raise IndexError(f"ids row {row}: id {wanted[row]} {why}")
        return cells

    def find(self, ids: Array) -> tuple[Array, Array]:
        """A cell for each of these ids, and whether a living instance of that id is in it."""
        if not self.used_cells:
            return np.zeros(len(ids), np.intp), np.zeros(len(ids), bool)
        cells = np.minimum(self.cells_before(ids), self.used_cells - 1)
        return cells, (self.ids_of(cells) == ids) & self.are_alive(cells)

    def rows(self, name: str, cells: Cells) -> Array:
        """A field's values as they are kept: perhaps narrow, and one row if they are shared."""
        if name in self.shared:
            return self.shared[name]
        column = self.columns[name]
        return column[cells] if isinstance(cells, slice) else column.take(cells, 0, mode="wrap")

    def read(self, name: str, cells: Cells) -> Array:
        """A field's values in its canonical form, a row for each cell. It may be a view."""
        values = self.fields[name].canonical(self.rows(name, cells))
        if name in self.shared:
            return np.broadcast_to(values, (length_of(cells), *values.shape[1:]))
        return values

    def linear(self, cells: Cells) -> Array:
        """The (N, 3, 3) part of each instance's matrix."""
        if self.uses_matrix:
            return self.read("linear", cells)
        scale = self.fields["scale"].decoded(self.rows("scale", cells))
        linear, count = compose(self.rows("rotation", cells), scale), length_of(cells)
        return linear if len(linear) == count else np.broadcast_to(linear, (count, 3, 3))

    def factors(self, cells: Cells) -> tuple[Array, Array, Array | None]:
        """Each instance's rotation and scale and, in a set of matrices, the shear between them."""
        if self.uses_matrix:
            return factors_of(self.read("linear", cells), self.read("factors", cells))
        return self.read("rotation", cells), self.read("scale", cells), None

    def append(
        self, count: int, columns: Columns, priority: int, ids: Array | None = None
    ) -> slice:
        """Returns the new cells. `ids` are for a copy of a store: ascending, from `next_id` on."""
        check_count(self.count + count)
        if "mesh" in columns:
            check_meshes(columns["mesh"], self.model_count)
        self._read_deferred()
        for name in columns.keys() - self.fields.keys():
            self._take_on(name)
        if "linear" in columns:
            self._switch_to_matrix()
        elif self.uses_matrix:
            rotation, scale = (columns.get(name, DEFAULTS[name]) for name in ("rotation", "scale"))
            columns = columns | matrix_columns(rotation, scale)
        cells = slice(self.used_cells, self.used_cells + count)
        if cells.stop > self.capacity:
            self._grow(capacity_for(cells.stop, self.capacity))
        if count:
            self._number(cells, ids)
            if self._alive is not None:
                self._alive[cells] = True
            self.used_cells, self.count = cells.stop, self.count + count
            for name, field in self.fields.items():
                self._put(name, cells, columns.get(name, field.default))
        self._rearranged()
        self.feed.publish(RowsAdded(self.number, cells, priority))
        return cells

    def passing(self, cells: Cells) -> Array:
        """Whether each passes the set's filter."""
        return self.data.passing(cells) if self.data else np.ones(length_of(cells), bool)

    def add_keys(self, id_of_key: dict[Hashable, int]) -> None:
        self.id_of_key.update(id_of_key)
        self.key_of_id.update(zip(id_of_key.values(), id_of_key, strict=True))

    def write(self, cells: Cells, columns: Columns, priority: int) -> None:
        if not columns or (
            cells.stop <= cells.start if isinstance(cells, slice) else not len(cells)
        ):
            return
        if "mesh" in columns:
            check_meshes(columns["mesh"], self.model_count)
        if self.deferred and not TRANSFORM_COLUMNS.isdisjoint(columns):
            self._read_deferred()
        for name, values in columns.items():
            # Views of our own columns are read-only, and could change under the write.
            if not values.flags.writeable and self._is_overwritten(values, cells, len(columns)):
                columns = {**columns, name: values.copy()}
        if "linear" in columns or "linear" in self.fields:
            columns = self._as_matrices(cells, columns)
        for name, values in columns.items():
            if (
                name in self.columns
                and name not in self._lent
                and self.columns[name].dtype == values.dtype
                and self.columns[name].shape[1:] == values.shape[1:]
            ):
                put_rows(self.columns[name], cells, values)
            else:
                self._put(name, cells, values)
        if self.motion:
            self.motion.note_edit(columns)
        is_measured = self.boxes or self.outline_cells is not None
        if is_measured and not (self.arrival or _ONLY_PAINT.issuperset(columns)):
            self.boxes, self.outline_cells = {}, None
        if "clip" in columns or "speed" in columns:
            self.feed.lengths_version += 1
        self.feed.publish(RowsWritten(self.number, cells, columns, priority))

    def remove(self, cells: Cells) -> None:
        self._read_deferred()
        doomed = as_indices(cells) if isinstance(cells, slice) else distinct(cells)
        if self.key_of_id:
            for gone in self.key_of_id.keys() & self.ids_of(doomed).tolist():
                del self.id_of_key[self.key_of_id.pop(gone)]
        if len(doomed):
            if self._alive is None:
                self._alive = np.ones(self.capacity, bool)
            self._alive[doomed] = False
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
        self._lent.clear()
        ids, self.outline_cells = self.ids_of(kept), None
        self.capacity = self.used_cells = self.count
        self._alive = self._id_of_cell = None
        self._first_id = int(ids[0]) if len(ids) else self.next_id
        if len(ids) and ids[-1] != self._first_id + len(ids) - 1:
            self._first_id, self._id_of_cell = None, ids
        if self.motion:
            self.motion.note_edit()
        self.feed.publish(RowsCompacted(self.number, kept))
        if self.data:
            self.data.compact(kept)

    def prepare_view(self, name: str) -> None:
        """Makes a field a column that is fit to be shown live, and keeps it so."""
        self.compact()
        if field := self.fields.get(name):
            if name in self.shared or name in self._lent:
                self._renew(name, field.canonical(self.rows(name, slice(0, self.used_cells))))
            self._widen(name)
            self._viewed.add(name)

    def lend(self, name: str, rows: int) -> Array | None:
        """A column that is in its GPU form, to keep: the next edit goes into another array."""
        column, (dtype, count, _) = self.columns.get(name), self.fields[name].format
        if (
            column is None
            or name in self._lent
            or name in self._viewed
            or (column.dtype, column.shape[1:]) != (np.dtype(dtype), (count,))
            or len(column) < rows
        ):
            return None
        self._lent.add(name)
        return column[:rows]

    def _put(self, name: str, cells: Cells, rows: Array) -> None:
        """Writes one field, and gives it more room or a wider form only if the rows need that."""
        if name not in self.fields:
            self._take_on(name)
        field = self.fields[name]
        if name in self.shared and self._share(field, cells, rows):
            return
        is_whole = isinstance(cells, slice) and length_of(cells) == self.used_cells
        if is_whole and self._drop_unless_viewed(name):
            self._renew(name, rows)
            return
        if name in self.shared:
            as_narrow = field.fitted(self.shared[name], rows)
            self._renew(name, self.shared[name] if as_narrow is None else as_narrow)
        elif name in self._lent:
            self._renew(name, self.columns[name][: self.used_cells])
        if (fitted := field.fitted(rows, self.columns[name])) is None:
            self._widen(name)
            fitted = field.decoded(rows)
        put_rows(self.columns[name], cells, fitted)

    def _take_on(self, name: str) -> None:
        if name in FIELDS and FIELDS[name].comes_late:
            self.fields[name], self.shared[name] = FIELDS[name], DEFAULTS[name]

    def _share(self, field: Field, cells: Cells, rows: Array) -> bool:
        """Writes some cells of a shared field, if it can stay shared."""
        if rows is self.shared[field.name]:
            return True
        if not are_alike(rows):
            return False
        row = rows[:1]
        if length_of(cells) >= self.count and (
            isinstance(cells, slice) or len(distinct(cells)) == self.count
        ):
            self.shared[field.name] = row.copy()
            return True
        return bool((field.decoded(row) == field.decoded(self.shared[field.name])).all())

    def _renew(self, name: str, rows: Array) -> None:
        """Gives a field a new column in the form of `rows`: one for each used cell, or for all."""
        column = grown(rows[:0], self.capacity, self.used_cells)
        put_rows(column, slice(0, self.used_cells), rows)
        self.columns[name] = column
        self.shared.pop(name, None)
        self._lent.discard(name)

    def _widen(self, name: str) -> None:
        if not same_form(column := self.columns[name], (field := self.fields[name]).default):
            self._renew(name, field.canonical(column[: self.used_cells]))

    def _drop_unless_viewed(self, name: str) -> bool:
        """Lets go of a column. If a user's live view keeps it alive, it has to stay."""
        if name in self._viewed:
            if (viewed := ref(self.columns.pop(name))()) is not None:
                self.columns[name] = viewed
                return False
            self._viewed.remove(name)
        return True

    def _grow(self, capacity: int) -> None:
        self.capacity = capacity
        self.columns = {name: grown(old, capacity) for name, old in self.columns.items()}
        self._lent.clear()
        if self._alive is not None:
            self._alive = grown(self._alive, capacity)
        if self._id_of_cell is not None:
            self._id_of_cell = grown(self._id_of_cell, capacity)
        if self.data:
            self.data.grow(capacity)

    def _number(self, cells: slice, ids: Array | None) -> None:
        """Gives new cells their ids: those, or the next ones."""
        first = self.next_id if ids is None else int(ids[0])
        self.next_id = first + length_of(cells) if ids is None else int(ids[-1]) + 1
        if not cells.start:
            self._first_id = first
        if self._first_id is not None and self.next_id != self._first_id + cells.stop:
            self._id_of_cell, self._first_id = self._listed_ids(), None
        if self._id_of_cell is not None:
            counted = np.arange(first, self.next_id, dtype=np.int64) if ids is None else ids
            self._id_of_cell[cells] = counted

    def _listed_ids(self) -> Array:
        if self._id_of_cell is None:
            self._id_of_cell = self.ids_of(slice(0, self.capacity))
        return self._id_of_cell

    def _read_deferred(self) -> None:
        for each in [*self.deferred.values()]:
            if (reading := each()) is not None:
                reading.read_now()

    def _is_overwritten(self, values: Array, cells: Cells, column_count: int) -> bool:
        in_one_step = isinstance(cells, slice) and len(values) > 1 and values.flags.c_contiguous
        if in_one_step and column_count == 1:  # NumPy guards a single assignment itself.
            return False
        return any(np.may_share_memory(values, column) for column in self.columns.values())

    def _as_matrices(self, cells: Cells, columns: Columns) -> Columns:
        """A rotation or a scale keeps the rest of the matrix. Both together replace it."""
        columns = dict(columns)
        if "linear" in columns:
            self._switch_to_matrix()
        elif "rotation" in columns and "scale" in columns:
            columns |= matrix_columns(columns.pop("rotation"), columns.pop("scale"))
        elif "rotation" in columns or "scale" in columns:
            rotation, scale, shear = self.factors(cells)
            rotation, scale = columns.pop("rotation", rotation), columns.pop("scale", scale)
            columns |= matrix_columns(rotation, scale, shear)
        return columns

    def _switch_to_matrix(self) -> None:
        if "rotation" not in self.fields:
            return
        used = slice(0, self.used_cells)
        columns = matrix_columns(self.rows("rotation", used), self.rows("scale", used))
        for name in "rotation", "scale":
            del self.fields[name], (self.shared if name in self.shared else self.columns)[name]
        for name, rows in columns.items():
            self.fields[name], self.shared[name] = FIELDS[name], DEFAULTS[name]
            if self.used_cells:
                self._put(name, used, rows)

    def _rearranged(self) -> None:
        self._ids, self.boxes, self.outline_cells = None, {}, None
        self.arrangement += 1
        self.feed.lengths_version += "clip" in self.fields
        if self.data:
            self.data.note_rows()
        if self.motion:
            self.motion.note_edit()
