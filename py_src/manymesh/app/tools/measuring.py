"""Shows the distance between two picked points."""

import math

import numpy as np

from manymesh.app.gestures import Point
from manymesh.app.screen import Screen
from manymesh.app.tools.tool import Button, Shape, Tool
from manymesh.scene.camera import Vector

_DIGITS = 5


class Measuring(Tool):
    _points: tuple[Vector, ...] = ()

    def click(self, place: Point) -> bool:
        with self.session.guarded():
            if hit := self.showing.renderer.pick(*place):
                self._points = (
                    (*self._points, hit.point) if len(self._points) == 1 else (hit.point,)
                )
        return True

    def shapes(self) -> list[Shape]:
        screen, points = Screen(self.showing), np.array(self._points)
        shapes = [Shape("dot", place=own) for each in points if (own := screen.place_of(each))]
        if len(points) == 2:
            shapes.insert(0, Shape("line", screen.path(points[None])))
            if middle := screen.place_of(points.mean(axis=0)):
                shapes.append(Shape("label", place=middle, text=self._lengths()[0]))
        return shapes

    def buttons(self) -> list[Button]:
        return [Button("Clear", lambda: setattr(self, "_points", ()))] if self._points else []

    def status(self) -> str:
        if len(self._points) < 2:
            return "Pick a second point" if self._points else "Pick two points"
        return "Distance {} (x {}, y {}, z {})".format(*self._lengths())

    def _lengths(self) -> list[str]:
        """The distance, in the scale bar's unit; and its parts along the axes, to that digit."""
        start, end = self._points
        distance, parts = math.dist(start, end), abs(np.subtract(end, start)).tolist()
        decimals = _DIGITS - 1 - math.floor(math.log10(distance or 1))
        texts = [f"{round(each, decimals):,.{_DIGITS + 3}g}" for each in (distance, *parts)]
        units = (getattr(each, "unit", "") for each in self.showing.contents.guides)
        return [f"{texts[0]} {next(filter(None, units), '')}".rstrip(), *texts[1:]]
