"""`scene.page`: what a script shows beside the canvas, and what it asks of the page.

Everything is recorded as plain data, so the same script runs natively. Sections are named by
their titles: a second call replaces the first, and keeps its place.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from manymesh.model.color import parse_color
from manymesh.model.problems import Problem
from manymesh.scene.editing import one_edit
from manymesh.scene.panels.params import Parameters, Values

Callback = TypeVar("Callback", bound=Callable[..., Any])

VIEW_MODES = (None, "path", "batch", "uploads")
_SEVERITIES = ("error", "warning", "note")
_MAX_ROWS = 2000
_CHART_POINTS = 180
_ABSENT: Any = object()


@dataclass
class Requests:
    """What a script has asked of the page."""

    budget: int | None = None
    view_mode: str | None = None
    title: str = ""  # In place of the script's name, or that of what was opened.
    subject: str = ""  # A view that was chosen for one is not carried over to another.
    on_seek: Callable[[float], object] | None = None  # Hears where the timeline has jumped to.
    draw: Callable[[Any, int, int], Any] | None = None


class Page:
    """One scene's side panel. A section is replaced whole, and never edited."""

    def __init__(
        self,
        opened: Path | None = None,
        cache: dict[Any, Any] | None = None,
        parameters: Parameters | None = None,
        echo: "Page | None" = None,
    ) -> None:
        """`parameters` are those of a script's run. `echo` gets each change too."""
        self.opened = opened  # The file or folder that the user opened.
        self.cache = {} if cache is None else cache  # Kept over reruns, until a file changes.
        self.parameters = parameters
        self.renderer: Any = None  # None natively, and until the script has run.
        self.sections: dict[str, dict[str, Any]] = {}
        self.buttons: dict[str, Callable[[], Any]] = {}
        self.controls: dict[str, Parameters] = {}  # Who holds each live parameter.
        self.requests = Requests()
        self.version = 0  # Goes up with every change.
        self._on_change: Callable[[str, Any], object] | None = None
        self._echo = echo
        self._echo_had: dict[tuple[str, Any], Any] = {}

    def live_params(self, /, **defaults: Any) -> Values:
        """`mm.live_params`, for this scene."""
        owner = self.parameters or Parameters({})
        values = owner.declare(defaults, live=True)
        for name in defaults:
            self._put("controls", name, owner)
        return values

    @one_edit
    def defaults(self, *, budget: int | None = None, view_mode: str | None = None) -> None:
        """Sets the renderer's upload budget, unless the URL has one, and its view mode."""
        if budget is not None and not (float(budget).is_integer() and budget > 0):
            raise ValueError(f"budget must be a positive number of bytes or None; got {budget!r}")
        if view_mode not in VIEW_MODES:
            raise ValueError(f"view_mode must be one of {VIEW_MODES}; got {view_mode!r}")
        self._put("requests", "budget", budget and int(budget))
        self._put("requests", "view_mode", view_mode)

    def note(self, title: str, text: Any, severity: str = "note") -> None:
        """Shows text, with its line breaks."""
        if severity not in _SEVERITIES:
            raise ValueError(f"severity must be one of {_SEVERITIES}; got {severity!r}")
        self._put("sections", title, {"kind": "note", "text": str(text), "severity": severity})

    def table(
        self,
        title: str,
        rows: Mapping[Any, Any] | Iterable[Any],
        columns: Sequence[str] = (),
        *,
        marked: Iterable[int] = (),
        folded: bool = False,
    ) -> None:
        """Shows a data frame, a dict as names and values, or rows: sequences, dicts or values.

        `marked` lists the rows to highlight.
        """
        if hasattr(rows, "columns") or getattr(getattr(rows, "dtype", None), "names", None):
            from manymesh.scene.columns.reading import first_rows

            columns, listed, count = first_rows(rows, columns, _MAX_ROWS)
        else:
            listed = list(rows.items() if isinstance(rows, Mapping) else rows)
            count = len(listed)
        named = [row for row in listed if isinstance(row, Mapping)]
        columns = list(columns) or list(dict.fromkeys(name for row in named for name in row))
        shown = (
            [row.get(column, "") for column in columns] if isinstance(row, Mapping) else row
            for row in listed[:_MAX_ROWS]
        )
        section = {
            "kind": "table",
            "columns": [str(each) for each in columns],
            "rows": [_cells(row) for row in shown],
            "more": max(0, count - _MAX_ROWS),
            "marked": [int(row) for row in marked],
            "folded": bool(folded),
        }
        self._put("sections", title, section)

    def problems(self, problems: Iterable[Problem], title: str = "Problems") -> None:
        """Lists what a reader found, the worst first."""
        ordered = sorted(problems, key=lambda each: _SEVERITIES.index(each.severity))
        section = {
            "kind": "problems",
            "rows": [[each.severity, each.file, each.message] for each in ordered[:_MAX_ROWS]],
            "more": max(0, len(ordered) - _MAX_ROWS),
        }
        self._put("sections", title, section)

    def chart(
        self,
        title: str,
        values: Mapping[str, float],
        *,
        limit: float | None = None,
        unit: str = "",
        colors: Sequence[Any] = (),
    ) -> None:
        """Adds a point to each named line of a scrolling chart. `limit` is drawn across it."""
        points = {str(name): float(value) for name, value in values.items()}
        if not all(map(math.isfinite, [*points.values(), limit or 0])):
            raise ValueError(f"chart {title!r} needs finite numbers; got {points}, limit {limit}")

        def grown(old: Any) -> dict[str, Any]:
            if old is _ABSENT or old.get("lines", {}).keys() != points.keys():
                old = {
                    "lines": {name: [] for name in points},
                    "colors": [*map(parse_color, colors)],
                }
            return {
                "kind": "chart",
                "lines": {
                    name: [*line[1 - _CHART_POINTS :], points[name]]
                    for name, line in old["lines"].items()
                },
                "length": _CHART_POINTS,
                "colors": old["colors"],
                "limit": None if limit is None else float(limit),
                "unit": str(unit),
            }

        self._edit("sections", title, grown)

    @one_edit
    def remove(self, title: str) -> None:
        """Takes away the section or button of that title, if there is one."""
        self._put("sections", title, _ABSENT)
        self._put("buttons", title, _ABSENT)

    def button(self, label: str) -> Callable[[Callback], Callback]:
        """Shows a button that calls the decorated function."""
        if not isinstance(label, str):
            raise ValueError(f'write @mm.page.button("Label"); got {label!r}')

        def register(callback: Callback) -> Callback:
            self._put("buttons", label, callback)
            return callback

        return register

    def on_draw(self, callback: Callback) -> Callback:
        """Has `callback(gl, width_px, height_px)` draw each frame, in place of the renderer.

        It may return a dict of figures for the stats, such as `draw_calls`.
        """
        self._put("requests", "draw", callback)
        return callback

    def tell(self, on_change: Callable[[str, Any], object]) -> None:
        """It hears of each change of a live parameter."""
        self._on_change = on_change
        for owner in self.controls.values():
            owner.on_change = on_change

    def absorb(self, other: "Page") -> None:
        """Takes on what the other shows, and becomes it, for whoever holds one of its methods."""
        vars(self.requests).update({k: v for k, v in vars(other.requests).items() if v})
        self.sections |= other.sections
        self.buttons |= other.buttons
        self.controls |= other.controls
        other.__dict__ = vars(self)

    def take_back(self) -> None:
        """Leaves the `echo` as it was before this page's changes."""
        if echo := self._echo:
            for (table, key), old in self._echo_had.items():
                Page._put(echo, table, key, old)

    def _put(self, table: str, key: Any, value: Any) -> None:
        self._edit(table, key, lambda old: value)

    @one_edit
    def _edit(self, table: str, key: Any, change: Callable[[Any], Any]) -> Any:
        """Returns what was there."""
        entries = vars(self.requests) if table == "requests" else getattr(self, table)
        old = entries.get(key, _ABSENT)
        entries[key] = new = change(old)
        if new is _ABSENT:
            del entries[key]
        elif isinstance(new, Parameters):
            new.on_change = self._on_change
        self.version += 1
        if self._echo:
            self._echo_had.setdefault((table, key), Page._edit(self._echo, table, key, change))
        return old


def _cells(row: Any) -> list[str]:
    single = isinstance(row, str | bytes) or not isinstance(row, Iterable)
    return [
        f"{cell:.12g}" if isinstance(cell, float) else "" if cell is None else str(cell)
        for cell in ([row] if single else row)
    ]
