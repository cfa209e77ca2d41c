"""What the Data panel shows, as plain data, and what its controls do. web/data.js lays it out."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from manymesh.app.data import cards
from manymesh.app.data_link import OWN_MAP, Choices, arguments_of, sets_with_columns
from manymesh.app.session import Session
from manymesh.model.transform import Array
from manymesh.scene.colors.colormap_tables import RAMPS, SETS
from manymesh.scene.colors.scale import Ramp
from manymesh.scene.sets import large
from manymesh.scene.sets.data import Data
from manymesh.scene.sets.store import Store

_MOST_ROWS = 50
_LONGEST_CELL = 200
_MOST_COUNTED = 4_000_000  # Filtering more would hold up the page at each move of a handle.
_ARGUMENTS = "column", "map", "vmin", "vmax", "log"


class DataPanel:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._place = 0  # Of its set, among those with columns.
        self._opened: list[str] = []  # Columns that have a card, though perhaps no filter yet.
        self._passing: tuple[object, Array] = None, np.zeros(0, bool)

    def state(self) -> str | None:
        if (data := self._data) is None:
            return None
        assert self._session.showing
        names = [each.instances.name for each in sets_with_columns(self._session.showing.contents)]
        colored = [data.coloring.column] if data.coloring else []
        with_cards = dict.fromkeys([*colored, *self._opened, *data.filter])
        selected = self._selected(data)
        columns = [data.column(heading) for heading in data.headings]
        rows = [[each.text(at)[:_LONGEST_CELL] for each in columns] for at in selected[:_MOST_ROWS]]
        state = {
            "sets": names,
            "place": min(self._place, len(names) - 1),
            "columns": [h for h in data.headings if h in with_cards or _is_of_use(data, h)],
            "coloring": self._coloring(data),
            "cards": [cards.card_of(data, h) for h in with_cards if h in data.headings],
            "count": data.store.count,
            **self._count_shown(data),
            "selected": len(selected),
            "table": {"columns": data.headings, "rows": rows, "more": len(selected) - len(rows)},
        }
        return json.dumps(state)

    def csv(self) -> str:
        """The selected rows; with none, those that show."""
        from manymesh.app.data.download import as_csv

        if (data := self._data) is None:
            return ""
        return as_csv(data, cells if len(cells := self._selected(data)) else self._shown(data))

    def choose_set(self, place: int) -> None:
        self._place, self._opened = place, []

    def color(self, name: str, value: Any) -> None:
        """Changes one argument of `color_by`. A new column starts afresh."""
        with self._changing() as (data, choices):
            if name == "column":
                own = choices.own(data).coloring
                is_own = own is not None and own.column == value
                choices.color_by(
                    data, arguments_of(data, own) if is_own else [value] * (value != "")
                )
            elif data.coloring:
                given = dict(zip(_ARGUMENTS, arguments_of(data, data.coloring), strict=False))
                given[name] = value or None
                if value in SETS and name == "map":  # Limits would keep whole numbers a range.
                    given = {"column": given["column"], "map": value}
                choices.color_by(data, [*map(given.get, _ARGUMENTS)])

    def open(self, heading: str) -> None:
        self._opened = [*dict.fromkeys([*self._opened, heading])]

    def close(self, heading: str) -> None:
        self._opened = [each for each in self._opened if each != heading]
        with self._changing() as (data, choices):
            _put(data, choices, heading, None)

    def slide(self, heading: str, end: int, share: float, is_done: bool) -> None:
        with self._changing("now" if is_done else "soon") as (data, choices):
            limit = cards.limit_at(data.survey(heading), share, bool(end))
            self._limit(data, choices, heading, end, limit)

    def type_limit(self, heading: str, end: int, text: str) -> None:
        with self._changing() as (data, choices):
            self._limit(data, choices, heading, end, text.strip() or None)

    def show_entry(self, heading: str, place: int, shows: bool) -> None:
        """A place of -1 is all of them."""
        with self._changing() as (data, choices):
            listed = enumerate(cards.passing_choices(data, heading))
            passes = [shows if place in (at, -1) else each for at, each in listed]
            values = zip(cards.choices_of(data.survey(heading)), passes, strict=True)
            self.open(heading)
            _put(data, choices, heading, None if all(passes) else [v for v, on in values if on])

    @property
    def _data(self) -> Data | None:
        showing = self._session.showing
        members = sets_with_columns(showing.contents) if showing else []
        return members[min(self._place, len(members) - 1)].data if members else None

    @contextmanager
    def _changing(self, how: str = "now") -> Iterator[tuple[Data, Choices]]:
        session, data = self._session, self._data
        assert data and session.showing
        try:
            yield data, session.showing.data_choices()
        except ValueError as error:
            session.host.notify(f"That has not been applied: {error}.")
        else:
            session.host.notify("")
            session.picture_changed(how)

    def _limit(self, data: Data, choices: Choices, heading: str, end: int, limit: Any) -> None:
        """One end pushes the other before it."""
        column, rule = data.column(heading), data.filter.get(heading)
        ends = [*rule] if isinstance(rule, tuple) else [None, None]
        ends[end] = limit
        numbers = [column.number(each, "the limit") for each in ends if each is not None]
        if numbers != sorted(numbers):
            ends = [limit, limit]
        self.open(heading)
        _put(data, choices, heading, (ends[0], ends[1]) if numbers else None)

    def _coloring(self, data: Data) -> dict[str, Any] | None:
        if data.coloring is None:
            return None
        assert self._session.showing
        given = dict(zip(_ARGUMENTS, arguments_of(data, data.coloring), strict=False))
        own, scale = self._session.showing.data_choices().own(data).coloring, data.scale
        has_own_map = own is not None and not isinstance(own.colors, str | None)
        maps = ["", *[OWN_MAP] * has_own_map, *RAMPS, "gray", *SETS, given.get("map") or ""]
        state = {name: "" if (v := given.get(name)) is None else str(v) for name in _ARGUMENTS}
        if not isinstance(scale, Ramp):
            return state | {"maps": [*dict.fromkeys(maps)]}
        ends = [cards.text_of(scale.column, each) for each in (scale.low, scale.high)]
        more = {"ends": ends, "has_log": scale.column.kind != "date"}
        return state | {"maps": [*dict.fromkeys(maps)], **more}

    def _count_shown(self, data: Data) -> dict[str, Any]:
        store = data.store
        if not data.filter:
            visible = store.rows("visible", store.living_cells())
            return {"shown": int(np.count_nonzero(visible)) * (store.count // max(len(visible), 1))}
        if store.count <= _MOST_COUNTED and not store.arrival:
            return {"shown": len(self._shown(data))}
        cells = store.arrival.sampled if store.arrival else _sample(store)
        share = np.mean(data.passing(cells) & store.rows("visible", cells))
        return {"shown": int(float(f"{share * store.count:.2g}")), "is_rough": True}

    def _shown(self, data: Data) -> Array:
        store = data.store
        if self._passing[0] != (source := (data, data.version, data.keyframe)):
            self._passing = source, data.passing(store.living_cells())
        return _those(store, self._passing[1] & store.rows("visible", store.living_cells()))

    def _selected(self, data: Data) -> Array:
        store = data.store
        flags = store.rows("selected", store.living_cells())
        return _those(store, np.broadcast_to(flags, store.count)) if flags.any() else np.arange(0)


def _those(store: Store, flags: Array) -> Array:
    """The cells of the living rows that have a flag."""
    cells = store.living_cells()
    return np.flatnonzero(flags) if isinstance(cells, slice) else cells[flags]


def _sample(store: Store) -> Array:
    cells = large.sample_of(0, store.used_cells, large.sample_step(store.used_cells))
    return cells.compress(store.are_alive(cells))


def _is_of_use(data: Data, heading: str) -> bool:
    column = data.column(heading)
    return column.kind != "vector" and len(column.labels or ()) <= cards.MOST_CATEGORIES


def _put(data: Data, choices: Choices, heading: str, rule: Any) -> None:
    rules = data.filter | {heading: rule}
    choices.filter_by(data, {name: each for name, each in rules.items() if each is not None})
