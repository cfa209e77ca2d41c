"""A set's columns and tooltips, cell by cell, and the colouring and filter that read them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.colors.palette import VIRIDIS
from manymesh.scene.colors.scale import Ramp, Survey, Swatches, scale_of
from manymesh.scene.columns.column import Column, Number, alike
from manymesh.scene.columns.reading import named_columns, read_column
from manymesh.scene.columns.steps import Steps, among, keys_of, within
from manymesh.scene.columns.ticks import Ticks, read_ticks
from manymesh.scene.feed import Cells, Feed, RowsCompacted, RowsWritten, RulesChanged, SetChanged
from manymesh.scene.sets.rows import distinct, length_of
from manymesh.scene.sets.store import Store

DATA, TOOLTIP = "#", "?"  # One starts each column's name, and its heading follows.
MAX_FILTERS = 8  # Each takes one of a vertex shader's 16 textures.

Filter = dict[str, tuple[Any, Any] | list[Any]]  # By heading: a range, or the values that pass.


@dataclass(frozen=True, eq=False)
class Coloring:
    column: str
    colors: Any = None  # None leaves the choice to the column's kind.
    vmin: Any = None
    vmax: Any = None
    log: bool = False
    ticks: Ticks = None  # Of its key.


@dataclass(frozen=True)
class Rows:
    """What a call gave as `data=` and `tooltip=`. It is checked before anything is changed."""

    DATA: ClassVar[str] = DATA
    TOOLTIP: ClassVar[str] = TOOLTIP
    data: dict[str, Column]
    tooltips: dict[str, Column] | None

    @classmethod
    def read(cls, data: Any, tooltip: Any, count: int, rows_are: str) -> "Rows":
        if isinstance(tooltip, bool):
            raise ValueError(f"for the whole set, write instances.tooltip = {tooltip}")
        return cls(
            {} if data is None else _read_table(data, count, rows_are, DATA),
            None if tooltip is None else _read_table(tooltip, count, rows_are, TOOLTIP),
        )

    def put(self, store: Store, cells: Cells) -> None:
        """Only the columns of data that it has change, but a tooltip replaces all of the last."""
        data, columns = data_of(store), self.data
        if self.tooltips is not None:
            others = [name for name in data.columns if name[0] == TOOLTIP]
            columns = dict.fromkeys(others, read_column(None)) | self.tooltips | columns
        data.write(cells, columns)


def _read_table(given: Any, count: int, rows_are: str, part: str) -> dict[str, Column]:
    """Columns of `count` rows, or of one that stands for all, under their names in a `Data`."""
    what, named = "data" if part == DATA else "tooltip", named_columns(given)
    if named is None:  # One text or column. In the data it needs a heading.
        heading = "" if part == TOOLTIP else getattr(given, "name", None) or "value"
        named = {str(heading): given}
    columns = {part + heading: read_column(values) for heading, values in named.items()}
    for name, column in columns.items():
        if len(column) not in (1, count):
            what = f"the {what}'s column {name[1:]!r}" if name[1:] else what
            raise ValueError(f"{what} has {len(column)} rows for {count} {rows_are}")
    return columns


def data_of(store: Store) -> "Data":
    if store.data is None:
        store.data = Data(store)
    data: Data = store.data
    return data


def tooltip_of(columns: Mapping[str, Column], row: int, shows_data: bool) -> str:
    """The row's own, or else its data."""
    for part in TOOLTIP + DATA * shows_data:
        texts = ((name[1:], each.text(row)) for name, each in columns.items() if name[0] == part)
        if lines := [f"{name}: {text}" if name else text for name, text in texts if text]:
            return "\n".join(lines)
    return ""


class Data:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.columns: dict[
            str, Column
        ] = {}  # Each has a row for every cell that there is room for.
        self.gives_tooltips = True
        self.coloring: Coloring | None = None
        self.filter: Filter = {}  # Replaced, and never edited.
        self.feed = Feed()  # Of the columns' edits.
        self.version = 0  # Goes up with any change at all.
        self.rows_version = 0  # With any but one of the colouring or the filter.
        self._surveys: dict[str, Survey] = {}
        self._scale: Ramp | Swatches | None = None
        self._tests: dict[str, Steps] | None = None

    @property
    def headings(self) -> list[str]:
        return [name[1:] for name in self.columns if name[0] == DATA]

    @property
    def has_tooltips(self) -> bool:
        return any(name[0] == TOOLTIP or self.gives_tooltips for name in self.columns)

    def tooltip(self, cell: int) -> str:
        return tooltip_of(self.columns, cell, self.gives_tooltips)

    def tooltip_at(self, hit: Any, time: float) -> str:
        return self.tooltip(self.store.cells_before(np.array(hit.id)))

    @property
    def keyframe(self) -> int:
        """That whose values `column` gives. Only a surface's columns have keyframes."""
        return 0

    def own_values(self, heading: str) -> Array:
        return self.columns[DATA + heading].take(self.store.living_cells()).as_array()

    def column(self, heading: str) -> Column:
        if DATA + heading not in self.columns:
            known = ", ".join(map(repr, self.headings)) or "none; give it some with data="
            raise ValueError(f"there is no column {heading!r}; this set has {known:.400}")
        return self.columns[DATA + heading]

    def survey(self, heading: str) -> Survey:
        """Of the living rows; or of their sample, while the rest are crossing."""
        if heading not in self._surveys:
            store = self.store
            cells = store.arrival.sampled if store.arrival else store.living_cells()
            self._surveys[heading] = Survey(self.column(heading).take(cells))
        return self._surveys[heading]

    def write(self, cells: Cells, columns: Mapping[str, Column]) -> None:
        """A column that is written whole takes the new type. Any other widens if it has to."""
        store, everywhere = self.store, slice(0, self.store.used_cells)
        is_whole = length_of(cells) >= store.count and (
            isinstance(cells, slice) or len(distinct(cells)) == store.count
        )
        for name, new in columns.items():
            old = self.columns.get(name)
            if old is None or is_whole:
                column = new.blank(store.capacity)
            else:
                column, new = alike(old, new)
            column.values[cells], column.known[cells] = new.values, new.known
            if column.labels and len(column.labels) > 2 * store.capacity and not column.is_declared:
                column = column.trimmed()
            self.columns[name] = column
            written = cells if column is old else everywhere
            self.feed.publish(RowsWritten(store.number, written, {name: column.values}, 0))
        self.note_types()

    def drop(self, heading: str) -> None:
        self.keep(name for name in self.columns if name != DATA + heading)

    def keep_of_part(self, part: str, names: Iterable[str]) -> None:
        self.keep([*(name for name in self.columns if name[0] != part), *names])

    def keep(self, names: Iterable[str]) -> None:
        """Only those columns, and in that order."""
        self.columns = {name: self.columns[name] for name in names}
        self.note_types()

    def read_coloring(
        self, heading: str, colors: Any, vmin: Any, vmax: Any, log: bool, ticks: Any
    ) -> Coloring:
        ticks = None if ticks is None else read_ticks(ticks, self.column(heading))
        return Coloring(heading, colors, vmin, vmax, bool(log), ticks)

    def color_by(self, coloring: Coloring | None) -> None:
        self._scale, self.coloring = self._scale_for(coloring) if coloring else None, coloring
        self._changed(RulesChanged)

    def filter_by(self, given: Mapping[Any, Any]) -> None:
        if not isinstance(given, (dict, Mapping)):  # The first is quicker to test.
            raise ValueError(
                f"filter takes a dict, such as {{'score': (0.2, 0.9)}}; got {given!r:.60}. "
                "To hide rows by a mask, set `visible`"
            )
        if len(given) > MAX_FILTERS:
            raise ValueError(f"a filter reads at most {MAX_FILTERS} columns; got {len(given)}")
        rules = {str(heading): _rule(each) for heading, each in given.items()}
        self._tests, self.filter = {h: self._test_for(h, each) for h, each in rules.items()}, rules
        self._changed(RulesChanged)

    def give_tooltips(self, gives: bool) -> None:
        self.gives_tooltips = gives
        self._changed()

    @property
    def scale(self) -> Ramp | Swatches | None:
        if self._scale is None and self.coloring:
            self._scale = self._scale_for(self.coloring)
        return self._scale

    @property
    def tests(self) -> dict[str, Steps]:
        """The filter's, by heading."""
        if self._tests is None:
            self._tests = {h: self._test_for(h, rule) for h, rule in self.filter.items()}
        return self._tests

    def limits(self, heading: str) -> tuple[Number, Number]:
        """Those of one of the filter's ranges, in its column's unit."""
        return _limits(self.column(heading), heading, self.filter[heading])

    def plain_rule(self, heading: str) -> Any:
        """One of the filter's, made only of what JSON has."""
        rule = self.filter[heading]
        plain = [*map(self.column(heading).plain, rule)]
        return plain if isinstance(rule, list) else tuple(plain)

    def passing(self, cells: Cells) -> Array:
        passes = np.ones(length_of(cells), bool)
        for heading, steps in self.tests.items():
            passes &= steps.at(keys_of(self.column(heading).take(cells))) != 0
        return passes

    def grow(self, capacity: int) -> None:
        for name, old in self.columns.items():
            new = self.columns[name] = old.blank(capacity)
            new.values[: len(old)], new.known[: len(old)] = old.values, old.known

    def compact(self, kept_cells: Array) -> None:
        self.columns = {name: each.take(kept_cells) for name, each in self.columns.items()}
        self.feed.publish(RowsCompacted(self.store.number, kept_cells))
        self.note_rows()

    def note_rows(self) -> None:
        """Some have come, gone or changed, so a range that follows them may have."""
        if not self.store.arrival:  # Its sample's ranges hold until the last piece has come.
            self._surveys, self._scale, self._tests = {}, None, None
        self._changed()

    def note_types(self) -> None:
        """Columns have come, gone or changed, so a rule may no longer suit its own."""
        self.note_rows()
        self._drop_what_no_longer_fits()

    def _changed(self, kind: type[SetChanged] = SetChanged) -> None:
        self.version += 1
        self.rows_version += kind is SetChanged
        self.store.feed.keys_are_stale = True
        self.store.feed.publish(kind(self.store.number))

    def _drop_what_no_longer_fits(self) -> None:
        """As when a range's column has become text, or has gone."""
        for heading, rule in self.filter.items():
            try:
                self._test_for(heading, rule)
            except ValueError:
                self.filter = {h: each for h, each in self.filter.items() if h != heading}
        if coloring := self.coloring:
            try:
                self._scale_for(coloring, Survey(self.column(coloring.column).take(slice(0))))
            except ValueError:
                self.coloring = None

    def _scale_for(self, coloring: Coloring, survey: Survey | None = None) -> Ramp | Swatches:
        colors = VIRIDIS if coloring.colors is None else coloring.colors
        survey = survey or self.survey(coloring.column)
        return scale_of(survey, colors, coloring.vmin, coloring.vmax, coloring.log)

    def _test_for(self, heading: str, rule: tuple[Any, Any] | list[Any]) -> Steps:
        column = self.column(heading)
        if column.kind == "vector":
            raise ValueError(f"{heading!r} has several values in each row, so it cannot filter")
        if isinstance(rule, list):
            return among(column, rule, f"a value of {heading!r}")
        if column.labels is not None or len(rule) != 2:
            raise ValueError(
                f"a tuple is a range of numbers or dates, (low, high); for the values of "
                f"{heading!r} that pass, give a list: {[*rule]!r:.60}"
            )
        return within(column, *_limits(column, heading, rule))


def _limits(column: Column, heading: str, rule: Sequence[Any]) -> tuple[Number, Number]:
    name = f"a limit of {heading!r}"
    low = -math.inf if rule[0] is None else column.number(rule[0], name)
    high = math.inf if rule[1] is None else column.number(rule[1], name)
    if low > high:
        raise ValueError(f"the range of {heading!r} runs backwards: {rule[0]} to {rule[1]}")
    return low, high


def _rule(given: Any) -> tuple[Any, Any] | list[Any]:
    if isinstance(given, tuple):
        return given
    return [*given] if np.iterable(given) and not isinstance(given, str | bytes) else [given]
