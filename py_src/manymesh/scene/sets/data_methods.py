"""A set's calls for its columns. Most sets have none, so the work is imported on first use."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from manymesh.model.transform import Array
from manymesh.scene.editing import one_edit
from manymesh.scene.sets.rows import as_indices
from manymesh.scene.sets.store import Store

if TYPE_CHECKING:
    from manymesh.scene.sets.data import Data, Rows


def _data_of(store: Store) -> "Data":
    if store.data is None:
        from manymesh.scene.sets.data import data_of

        data_of(store)
    data: Data = store.data
    return data


def read_rows(data: Any, tooltip: Any, count: int, rows_are: str = Store.rows_are) -> "Rows":
    from manymesh.scene.sets.data import Rows

    return Rows.read(data, tooltip, count, rows_are)


class DataView(MutableMapping[str, Array]):
    """A set's columns by heading. Each is read as a copy, and assigned whole."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @one_edit
    def __getitem__(self, heading: str) -> Array:
        if heading not in self:
            raise KeyError(heading)
        values = _data_of(self._store).own_values(str(heading))
        values.flags.writeable = False  # An edit of it would never reach the set.
        return values

    @one_edit
    def __setitem__(self, heading: str, values: Any) -> None:
        store = self._store
        read_rows({heading: values}, None, store.count, store.rows_are).put(
            store, store.living_cells()
        )

    @one_edit
    def __delitem__(self, heading: str) -> None:
        if heading not in self:
            raise KeyError(heading)
        _data_of(self._store).drop(str(heading))

    def __contains__(self, heading: object) -> bool:
        return str(heading) in [*self]

    def __iter__(self) -> Iterator[str]:
        return iter(self._store.data.headings if self._store.data else ())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<{self._store.count:,} rows of {[*self]}>"


class DataMethods:
    __slots__ = ()
    _store: Store

    @property
    def _rows(self) -> Store:
        """That whose rows the data describes."""
        return self._store

    @property
    def data(self) -> DataView:
        return DataView(self._rows)

    @data.setter
    @one_edit
    def data(self, table: Any) -> None:
        store = self._rows
        rows = read_rows(table, None, store.count, store.rows_are)
        rows.put(store, store.living_cells())
        _data_of(store).keep_of_part(rows.DATA, rows.data)

    @property
    @one_edit
    def tooltip(self) -> tuple[str, ...]:
        """Assigning False or None takes them all away, and True leaves them to the data."""
        store = self._rows
        if store.data is None:
            return ("",) * store.count
        return tuple(map(store.data.tooltip, as_indices(store.living_cells()).tolist()))

    @tooltip.setter
    @one_edit
    def tooltip(self, given: Any) -> None:
        store = self._rows
        rows = read_rows(
            None, None if isinstance(given, bool) else given, store.count, store.rows_are
        )
        rows.put(store, store.living_cells())
        _data_of(store).keep_of_part(rows.TOOLTIP, rows.tooltips or ())
        _data_of(store).give_tooltips(given is True)

    @one_edit
    def color_by(
        self,
        column: str | None,
        name: Any = None,
        vmin: Any = None,
        vmax: Any = None,
        log: bool = False,
        *,
        ticks: Any = None,
    ) -> None:
        """Colours by a column of `data`, and shows the key. None goes back to `color`.

        `name` is a colour map, as for `mm.colormap`. A limit that is None follows the data.
        `ticks` are the values that a colour bar marks, or a dict of values and texts.
        """
        if not isinstance(column, str | int | None):
            raise ValueError(
                "color_by takes the name of a column; first put the values in with "
                "instances.data['score'] = values"
            )
        data = _data_of(self._rows)
        data.color_by(
            None
            if column is None
            else data.read_coloring(str(column), name, vmin, vmax, log, ticks)
        )

    @one_edit
    def filter(self, rules: Mapping[str, Any] | None = None) -> None:
        """Shows only the rows that pass every rule. It replaces the filter before it.

        By heading, a tuple is a range with its ends included, and a list has the values that pass.
        """
        _data_of(self._rows).filter_by({} if rules is None else rules)
