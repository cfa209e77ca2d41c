"""Turns an index into a field into the rows that it touches, so that k rows cost O(k)."""

from collections.abc import Callable
from types import EllipsisType, NoneType
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.color import parse_colors
from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array
from manymesh.scene.editing import one_edit
from manymesh.scene.feed import Cells
from manymesh.scene.sets.fields import ATTRIBUTE
from manymesh.scene.sets.store import FIRST_ID, Store

Index = tuple[Any, ...]
_ALL = slice(None)


class FieldView:
    """One field of a set, until instances are added or removed. Its rows are the store's cells."""

    def __init__(
        self,
        store: Store,
        name: str,
        owner: str,
        write: Callable[[Cells, dict[str, Any]], None],
        derive: Callable[[str, Cells], Array],
    ) -> None:
        self._derive = derive
        store.prepare_view(name)
        self.store, self.name, self._owner, self._write = store, name, owner, write
        self._arrangement = store.arrangement
        self.last_edited: object = None

    @property
    def is_stored(self) -> bool:
        """If not, it is worked out from other columns."""
        return self.name in self.store.fields

    def read(self, rows: range | Array) -> Array:
        store, cells = self.store, _as_cells(rows)
        if not self.is_stored:
            return self._derive(self.name, cells)
        column = store.read(self.name, cells)
        return column[:, 0] if self.name[0] == ATTRIBUTE and column.shape[1] == 1 else column

    def write(self, rows: range | Array, values: Array) -> None:
        name, deferred = self.name, self.store.deferred
        fields = {"attributes": {name[1:]: values}} if name[0] == ATTRIBUTE else {name: values}
        own = deferred.pop(self, None)  # It shows what is written through it, so it can wait on.
        try:
            self._write(_as_indices(rows), fields)
        finally:
            if own is not None:
                deferred[self] = own

    def rows_for_ids(self, key: Any) -> Any:
        """The index, with any ids at its start turned into rows."""
        first, *rest = _as_index(key)
        index = np.asarray(first)
        if index.dtype.kind not in "iu" or not index.size or index.max() < FIRST_ID:
            return key
        self.check_current()
        rows = np.reshape(self.store.cells_of(index.ravel()), index.shape)  # type: ignore[arg-type]
        return (rows if index.ndim else int(rows), *rest)

    def check_current(self) -> None:
        if self._arrangement != self.store.arrangement:
            raise ValueError(
                f"instances were added to or removed from {self._owner!r} since this array "
                f"was taken; read .{self.name.lstrip(ATTRIBUTE)} again"
            )


class Window(NamedTuple):
    """What an array shows of a field: a block of its rows, indexed by each of `steps` in turn."""

    field: FieldView
    rows: range
    steps: tuple[Index, ...] = ()
    by_row: bool = True  # Its first axis still runs along `rows`.

    def resolved(self, key: Any) -> Any:
        """Only the whole field takes ids."""
        return key if self.steps else self.field.rows_for_ids(key)

    def part(self, key: Any) -> "Window":
        """For an index that gives a view."""
        rows, inner = self._narrowed(key)
        assert isinstance(rows, range)
        by_row = self.by_row and inner[0] is _ALL
        return Window(self.field, rows, (*self.steps, inner), by_row)

    def read(self, key: Any) -> Any:
        rows, inner = self._narrowed(key)
        return self._shown(self.field.read(rows))[inner]

    def assign(self, key: Any, value: Any) -> None:
        """`array[key] = value`."""
        rows, inner = self._narrowed(key, any_shape=True)
        is_color = self.field.name == "color"
        if is_color and not self.steps and len(inner) == 1 and inner[0] is _ALL and len(rows):
            value = parse_colors(value)

        def change(shown: Array) -> None:
            is_rgba = shown.shape[-1:] == (4,) and shown.strides[-1] == shown.itemsize
            _assign(shown, inner, value, is_color and is_rgba)

        self._edit(rows, change, changed_only=rows is self.rows)

    def apply_at(self, ufunc: Any, key: Any, *operands: Any) -> None:
        """`ufunc.at(array, key, ...)`."""
        rows, inner = self._narrowed(key)

        def change(shown: Array) -> None:
            as_stored = shown.astype(self.field.read(range(0)).dtype)
            ufunc.at(as_stored, inner, *operands)
            shown[...] = as_stored

        self._edit(rows, change, changed_only=True)

    @one_edit
    def _edit(
        self, rows: range | Array, change: Callable[[Array], None], changed_only: bool
    ) -> None:
        field = self.field
        field.check_current()
        field.last_edited = None
        if not len(rows):
            return
        before = field.read(rows)
        edited = before.astype(np.float64, order="C")  # So that a bad value is refused, not cast.
        change(self._shown(edited))
        if changed_only:
            changed = (edited != before).reshape(len(rows), -1).any(axis=1)
            rows, edited = _as_indices(rows)[changed], edited[changed]
        field.write(rows, edited)

    def _shown(self, block: Array) -> Array:
        for step in self.steps:
            block = block[step]
        return block

    def _narrowed(self, key: Any, any_shape: bool = False) -> tuple[range | Array, Index]:
        """The rows that an index touches, and the same index into a block of just those.

        With `any_shape`, the second may keep an axis for the rows that the index would drop.
        """
        first, *rest = index = _as_index(key)
        if not self.by_row or first is None or first is ...:
            return self.rows, index
        if isinstance(first, slice):
            return self.rows[first], (_ALL, *rest)
        count, picked = len(self.rows), np.asarray(first)
        if picked.dtype.kind == "b" and picked.shape == (count,):
            picked = np.flatnonzero(picked)
        if picked.dtype.kind not in "iu" and picked.shape != (0,):
            return self.rows, index
        if picked.size and not -count <= picked.min() <= picked.max() < count:
            row = picked.max() if picked.max() >= count else picked.min()
            raise IndexError(f"index {row} is out of bounds for axis 0 with size {count}")
        keeps_axis = any_shape and all(isinstance(each, slice | int) for each in rest)
        if picked.ndim == 0:
            row = self.rows[int(picked)]
            return range(row, row + 1), (_ALL if keeps_axis else 0, *rest)
        rows = self.rows.start + picked.astype(np.intp) % max(count, 1) * self.rows.step
        if keeps_axis and picked.ndim == 1:
            return rows, (_ALL, *rest)
        rows, places = np.unique(rows, return_inverse=True)
        return rows, (places.reshape(picked.shape), *rest)


def gives_view(key: Any) -> bool:
    """Whether NumPy answers this index without copying."""
    return all(
        type(each) in (slice, int, NoneType, EllipsisType) or isinstance(each, np.integer)
        for each in _as_index(key)
    )


def _as_index(key: Any) -> Index:
    return (key or (...,)) if isinstance(key, tuple) else (key,)


def _as_indices(rows: range | Array) -> Array:
    return np.arange(rows.start, rows.stop, rows.step) if isinstance(rows, range) else rows


def _as_cells(rows: range | Array) -> Cells:
    if isinstance(rows, range) and rows.step == 1:
        return slice(rows.start, rows.stop)
    return _as_indices(rows)


def _assign(values: Array, key: Any, value: Any, is_color: bool) -> None:
    """`values[key] = value`, where colours may be written as they are to `update`."""
    refuse_masked("the value", value)
    if is_color and _needs_parsing(value) and np.ndim(values[key]):
        channels = np.broadcast_to(np.arange(4), values.shape)[key]
        count = channels.shape[-1] if channels.size else 0
        if count >= 3 and (channels == np.arange(count)).all():
            value = parse_colors(value)[..., :count]
    try:
        values[key] = value
    except TypeError as error:
        raise ValueError(f"a field holds real numbers: {error}") from None


def _needs_parsing(value: Any) -> bool:
    try:
        array = np.asarray(value)
    except ValueError:  # A mix of strings, RGB and RGBA.
        return True
    return array.dtype.kind not in "fiub" or array.dtype.char in "BH" or array.shape[-1:] == (3,)
