"""`mm.page`: what a script shows beside the canvas, and what it asks of the page.

Everything is recorded as plain data, so the same script runs natively. Sections are named by
their titles: a second call replaces the first, and keeps its place.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from manymesh.model.color import parse_color
from manymesh.model.problems import Problem
from manymesh.scene.editing import one_edit

Callback = TypeVar("Callback", bound=Callable[..., Any])

VIEW_MODES = (None, "path", "batch", "uploads")
_SEVERITIES = ("error", "warning", "note")
_MAX_ROWS = 2000
_CHART_POINTS = 180


@dataclass
class Requests:
    """What a script has asked of the page."""

    budget: int | None = None
    view_mode: str | None = None
    title: str = ""  # In place of the script's name, or that of what was opened.
    start_s: float = 0.0  # The time of the first frame, unless the address has `t`.
    subject: str = ""  # A view that was chosen for one is not carried over to another.
    on_seek: Callable[[float], object] | None = None  # Hears where the timeline has jumped to.
    draw: Callable[[Any, int, int], Any] | None = None


class Page:
    """The page as one run of a script sees it."""

    def __init__(self, opened: Path | None = None, cache: dict[Any, Any] | None = None) -> None:
        self.opened = opened  # The file or folder that the user opened.
        self.cache = {} if cache is None else cache  # Kept over reruns, until a file changes.
        self.renderer: Any = None  # None natively, and until the script has run.
        self.sections: dict[str, dict[str, Any]] = {}
        self.buttons: dict[str, Callable[[], Any]] = {}
        self.requests = Requests()
        self.version = 0  # Goes up with every change of a section or a button.

    def defaults(self, *, budget: int | None = None, view_mode: str | None = None) -> None:
        """Sets the renderer's upload budget, unless the URL has one, and its view mode."""
        if budget is not None and not (float(budget).is_integer() and budget > 0):
            raise ValueError(f"budget must be a positive number of bytes or None; got {budget!r}")
        if view_mode not in VIEW_MODES:
            raise ValueError(f"view_mode must be one of {VIEW_MODES}; got {view_mode!r}")
        self.requests.budget, self.requests.view_mode = budget and int(budget), view_mode

    @one_edit
    def note(self, title: str, text: Any, severity: str = "note") -> None:
        """Shows text, with its line breaks."""
        if severity not in _SEVERITIES:
            raise ValueError(f"severity must be one of {_SEVERITIES}; got {severity!r}")
        self.sections[title] = {"kind": "note", "text": str(text), "severity": severity}
        self.version += 1

    @one_edit
    def table(
        self,
        title: str,
        rows: Mapping[Any, Any] | Iterable[Any],
        columns: Sequence[str] = (),
        *,
        marked: Iterable[int] = (),
        folded: bool = False,
    ) -> None:
        """Shows one dict as names and values, or rows that are sequences, dicts or single values.

        `marked` lists the rows to highlight.
        """
        listed: list[Any] = list(rows.items() if isinstance(rows, Mapping) else rows)
        named = [row for row in listed if isinstance(row, Mapping)]
        columns = list(columns) or list(dict.fromkeys(name for row in named for name in row))
        shown = (
            [row.get(column, "") for column in columns] if isinstance(row, Mapping) else row
            for row in listed[:_MAX_ROWS]
        )
        self.sections[title] = {
            "kind": "table",
            "columns": [str(each) for each in columns],
            "rows": [_cells(row) for row in shown],
            "more": max(0, len(listed) - _MAX_ROWS),
            "marked": [int(row) for row in marked],
            "folded": bool(folded),
        }
        self.version += 1

    @one_edit
    def problems(self, problems: Iterable[Problem], title: str = "Problems") -> None:
        """Lists what a reader found, the worst first."""
        ordered = sorted(problems, key=lambda each: _SEVERITIES.index(each.severity))
        self.sections[title] = {
            "kind": "problems",
            "rows": [[each.severity, each.file, each.message] for each in ordered[:_MAX_ROWS]],
            "more": max(0, len(ordered) - _MAX_ROWS),
        }
        self.version += 1

    @one_edit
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
        section = self.sections.get(title)
        if section is None or section.get("lines", {}).keys() != points.keys():
            section = self.sections[title] = {
                "kind": "chart",
                "lines": {name: deque(maxlen=_CHART_POINTS) for name in points},
                "length": _CHART_POINTS,
                "colors": [parse_color(each) for each in colors],
            }
        section["limit"], section["unit"] = None if limit is None else float(limit), str(unit)
        for name, value in points.items():
            section["lines"][name].append(value)
        self.version += 1

    @one_edit
    def remove(self, title: str) -> None:
        """Takes away the section or button of that title, if there is one."""
        self.sections.pop(title, None)
        self.buttons.pop(title, None)
        self.version += 1

    def button(self, label: str) -> Callable[[Callback], Callback]:
        """Shows a button that calls the decorated function."""
        if not isinstance(label, str):
            raise ValueError(f'write @mm.page.button("Label"); got {label!r}')

        @one_edit
        def register(callback: Callback) -> Callback:
            self.buttons[label] = callback
            self.version += 1
            return callback

        return register

    def on_draw(self, callback: Callback) -> Callback:
        """Has `callback(gl, width_px, height_px)` draw each frame, in place of the renderer.

        It may return a dict of figures for the stats, such as `draw_calls`.
        """
        self.requests.draw = callback
        return callback


def _cells(row: Any) -> list[str]:
    single = isinstance(row, str | bytes) or not isinstance(row, Iterable)
    return [
        f"{cell:.12g}" if isinstance(cell, float) else "" if cell is None else str(cell)
        for cell in ([row] if single else row)
    ]


current = Page()  # Replaced by the script runner.


class _CurrentPage:
    def __getattr__(self, name: str) -> Any:
        return getattr(current, name)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"mm.page.{name} cannot be set; see mm.page.defaults()")


page: Page = _CurrentPage()  # type: ignore[assignment]
