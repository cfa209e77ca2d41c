"""A set's columns, tooltips, colouring and filter: only their present values, and each once."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from manymesh.model.color import parse_color, parse_colors
from manymesh.scene.colors.palette import Palette, palette_of
from manymesh.scene.columns.column import Column
from manymesh.scene.columns.text import written
from manymesh.scene.columns.ticks import read_ticks
from manymesh.scene.dirty import DirtyColumns
from manymesh.scene.feed import Cells
from manymesh.scene.sets.data import DATA, TOOLTIP, Coloring, Data, data_of
from manymesh.scene.sets.rows import as_indices, length_of
from manymesh.scene.sets.store import Store
from manymesh.wire.columns import checked_ids, packed_ids
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import Fields
from manymesh.wire.records import with_defaults, without_defaults

_OF_DATA = "names", "written", "gives_tooltips", "coloring", "filter"
_TIME = re.compile(r"[Mm]8\[([1-9]\d*)?([WDhm]|[munpfa]?s)\]")
_PLAIN = str, int, float, bool


class DataBacklog:
    def __init__(self, data: Data) -> None:
        self._data, self._edits = data, DirtyColumns(data.feed)
        self._sent: Fields = {"names": [], "gives_tooltips": True, "coloring": None}
        self._sent_filter = {} if data.filter else data.filter

    def take(self) -> Fields:
        data, sent = self._data, self._sent
        now = {"names": [*data.columns], "gives_tooltips": data.gives_tooltips}
        entries: Fields = {name: value for name, value in now.items() if value != sent[name]}
        if written := [*filter(None, map(self._written, data.columns))]:
            entries["written"] = written
        # A page's user may have chosen others, so an equal choice is sent again.
        if data.coloring is not sent["coloring"]:
            entries["coloring"] = data.coloring and _plain_coloring(data, data.coloring)
        if data.filter is not self._sent_filter:
            entries["filter"] = {heading: data.plain_rule(heading) for heading in data.filter}
        self._sent, self._sent_filter = now | {"coloring": data.coloring}, data.filter
        self._edits.cells.clear()
        return entries

    def _written(self, name: str) -> Fields | None:
        store = self._data.store
        cells, is_new = store.living_cells(), name not in self._sent["names"]
        if not is_new:
            if name not in self._edits.cells:
                return None
            cells = as_indices(self._edits.cells[name].rows())
            if not len(cells := cells[store.are_alive(cells)]):
                return None
        ids = None if length_of(cells) == store.count else packed_ids(store.ids_of(cells))
        return plain_column(name, ids, self._data.columns[name].take(cells))


def plain_column(name: str, ids: Any, column: Column) -> Fields:
    column = column.trimmed()
    is_time = column.values.dtype.kind in "mM"
    fields = {
        "name": name,
        "ids": ids,
        "values": column.numbers if is_time else column.values,
        "known": None if column.known.all() else column.known,
        "time": column.values.dtype.str[1:] if is_time else "",
        "utc_offset_s": column.utc_offset_s,
        "labels": column.labels and [*map(_plain_label, column.labels)],
        "declared": column.is_declared,
    }
    return without_defaults("written data", fields)


def _plain_label(label: Any) -> Any:
    label = label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label
    return label if type(label) in _PLAIN else written(label)


def _plain_coloring(data: Data, coloring: Coloring) -> Fields:
    colors, palette, column = coloring.colors, None, data.column(coloring.column)
    if isinstance(colors, Mapping):
        colors = {_plain_label(label): parse_color(color) for label, color in colors.items()}
    elif not isinstance(colors, str | None):
        colors, palette = None, [*palette_of(colors)]
    vmin, vmax = (column.plain(each) for each in (coloring.vmin, coloring.vmax))
    fields = {"column": coloring.column, "colors": colors, "palette": palette, "log": coloring.log}
    return without_defaults(
        "coloring", fields | {"vmin": vmin, "vmax": vmax, "ticks": coloring.ticks}
    )


def apply_data(store: Store, entries: Fields) -> None:
    refuse_unknown("part of a set's data", entries, _OF_DATA)
    data = data_of(store)
    for given in entries.get("written", ()):
        ids = given.get("ids")
        cells = store.living_cells() if ids is None else store.cells_of(checked_ids(ids))
        write_column(store, cells, given)
    if "names" in entries:
        data.keep(entries["names"])
    if "gives_tooltips" in entries:
        data.give_tooltips(bool(entries["gives_tooltips"]))
    if "coloring" in entries:
        data.color_by(
            None if entries["coloring"] is None else _checked_coloring(entries["coloring"])
        )
    if "filter" in entries:
        data.filter_by(entries["filter"])


def write_column(store: Store, cells: Cells, given: Fields) -> None:
    if not (isinstance(name := given["name"], str) and name.startswith((DATA, TOOLTIP))):
        raise ValueError(f"a column cannot be named {name!r:.60}")
    data_of(store).write(cells, {name: read_plain_column(given, length_of(cells))})


def read_plain_column(given: Fields, count: int) -> Column:
    fields = with_defaults("written data", given, "part of a column")
    del fields["name"], fields["ids"]
    return _checked_column(count, **fields)


def _checked_column(
    count: int, values: Any, known: Any, time: str, utc_offset_s: Any, labels: Any, declared: Any
) -> Column:
    known = np.ones(count, bool) if known is None else known
    if not (
        isinstance(values, np.ndarray)
        and isinstance(known, np.ndarray)
        and values.dtype.kind in "biuf"
        and known.dtype == bool
        and values.shape[:1] == known.shape == (count,)
    ):
        raise ValueError(f"a column of data needs {count:,} values; got {values!r:.60}")
    if time:
        if not (_TIME.fullmatch(time) and values.dtype == np.int64):
            raise ValueError(f"a column cannot have times of the type {time!r:.60}")
        values = values.view(time)
    if utc_offset_s is not None and not (type(utc_offset_s) is int and abs(utc_offset_s) <= 86400):
        raise ValueError(f"a column cannot be {utc_offset_s!r:.60} s from UTC")
    if values.ndim == 1:
        known = known & (values == values)
    if labels is not None and not (
        type(labels) is list
        and {*map(type, labels)} <= {*_PLAIN}
        and (values.dtype, values.ndim) == (np.int32, 1)
        and (values[known].view(np.uint32) < len(labels)).all()
    ):
        raise ValueError("a column of categories needs a label for each of its numbers")
    return Column(values, known, labels, bool(declared), utc_offset_s)


def _checked_coloring(given: Fields) -> Coloring:
    fields = with_defaults("coloring", given, "part of a colouring")
    if (palette := fields.pop("palette")) is not None:
        levels, beyond, distinct = (None if x is None else parse_colors(x) for x in palette[:3])
        if levels is None or beyond is None or beyond.shape != (2, 4):
            raise ValueError("a colour map needs levels, and a colour beyond each end")
        if any(
            each is not None and (each.ndim != 2 or not len(each)) for each in (levels, distinct)
        ):
            raise ValueError("a colour map needs a list of colours")
        fields["colors"] = Palette(levels, beyond, distinct, bool(palette[3]))
    return Coloring(ticks=read_ticks(fields.pop("ticks")), **fields)
