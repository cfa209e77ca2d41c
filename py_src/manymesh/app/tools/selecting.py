"""Selects by a box or a lasso."""

import math
from functools import partial
from typing import Any

import numpy as np

from manymesh.app.gestures import Point
from manymesh.app.session import Session
from manymesh.app.showing import Showing
from manymesh.app.tools.tool import Button, Drag, Shape, Tool

_MODES = {"replace": "New", "add": "Add", "subtract": "Subtract"}
_MODE_WITH = {"shift": "add", "alt": "subtract"}
_LEAST_STEP_PX = 2


def select(session: Session, polygon: Any, mode: str) -> int:
    """Returns how many are selected now. A callback's error is shown, and the selection stays."""
    if (showing := session.showing) is None or showing.draws_itself:
        return 0
    with session.guarded():
        showing.renderer.select(polygon, mode)
    session.host.controls_changed()
    session.host.redraw()
    return _count_selected(showing)


def _count_selected(showing: Showing) -> int:
    stores = [each.store for each in showing.contents.members.values()]
    return sum(int(np.count_nonzero(s.read("selected", s.living_cells()))) for s in stores)


class Selecting(Tool):
    mode = "replace"
    _places: tuple[Point, ...] = ()  # Of the drag that is under way.

    def grab(self, place: Point, modifier: str) -> Drag:
        self._places, self._drag_mode = (place,), _MODE_WITH.get(modifier, self.mode)
        return self

    def move(self, place: Point) -> None:
        if self.name == "box" or math.dist(place, self._places[-1]) >= _LEAST_STEP_PX:
            self._places += (place,)

    def end(self, cancelled: bool) -> None:
        corners, self._places = self._corners(), ()
        if len(corners) > 2 and not cancelled:
            select(self.session, corners, self._drag_mode)

    def shapes(self) -> list[Shape]:
        path = "L".join(f"{x:.1f} {y:.1f}" for x, y in self._corners())
        return [Shape("area", f"M{path}Z")] if path else []

    def buttons(self) -> list[Button]:
        modes = [
            Button(label, partial(setattr, self, "mode", mode), mode == self.mode)
            for mode, label in _MODES.items()
        ]
        return [*modes, Button("Clear", partial(select, self.session, [], "replace"))]

    def status(self) -> str:
        hint = (
            "Drag a box around what you want" if self.name == "box" else "Draw around what you want"
        )
        return f"{count:,} selected" if (count := _count_selected(self.showing)) else hint

    def _corners(self) -> tuple[Point, ...]:
        if self.name != "box" or len(self._places) < 2:
            return self._places
        (x0, y0), (x1, y1) = self._places[0], self._places[-1]
        return (x0, y0), (x1, y0), (x1, y1), (x0, y1)
