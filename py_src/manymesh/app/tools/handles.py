"""Knobs at points of the world. Dragging one tells its owner where it has been taken."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from manymesh.app.gestures import Point
from manymesh.app.screen import Screen
from manymesh.model.transform import Array

_REACH_PX = 20  # A fingertip's.
_LEAST_SLANT = 0.2  # An axis that points at the eye more nearly than this follows up and down.

Track = Callable[[Screen, Array, Array], Array]
"""From where a knob was and the pixels by which it has been dragged, to where it is now."""


class Handle(NamedTuple):
    point: Array
    track: Track
    moved: Callable[[Array], object]
    dropped: Callable[[bool], object]  # Hears whether the drag was cancelled.


class HandleDrag:
    def __init__(self, handle: Handle, screen: Screen, place: Point) -> None:
        self._handle, self._screen, self._start = handle, screen, place

    def move(self, place: Point) -> None:
        point, track, moved, _ = self._handle
        moved(track(self._screen, point, np.subtract(place, self._start)))

    def end(self, cancelled: bool) -> None:
        self._handle.dropped(cancelled)


def grab(handles: Iterable[Handle], screen: Screen, place: Point) -> HandleDrag | None:
    """The nearest within reach; the first, of two that coincide."""
    misses_px = [
        (math.dist(own, place), each) for each in handles if (own := screen.place_of(each.point))
    ]
    miss_px, nearest = min(misses_px, key=lambda pair: round(pair[0]), default=(math.inf, None))
    return HandleDrag(nearest, screen, place) if nearest and miss_px <= _REACH_PX else None


def across_view(screen: Screen, point: Array, drag_px: Array) -> Array:
    """It keeps its depth."""
    start, step = _ray_to(screen, point, drag_px)
    moved: Array = start + step * ((point - start) @ screen.view.forward)
    return moved


def along(axis: Array) -> Track:
    """`axis` has unit length."""

    def track(screen: Screen, point: Array, drag_px: Array) -> Array:
        sight = _ray_to(screen, point, 0 * drag_px)[1]
        sight = sight / np.linalg.norm(sight)
        aside = axis - sight * (axis @ sight)
        if np.linalg.norm(aside) < _LEAST_SLANT:
            distance = -drag_px[1] * screen.units_per_px(point) * np.sign(axis @ sight)
        else:  # The ray meets the plane that holds the axis and best faces the eye.
            facing, (start, step) = sight - axis * (axis @ sight), _ray_to(screen, point, drag_px)
            depth = (point - start) @ facing / max(step @ facing, 1e-3)
            distance = (start + step * depth - point) @ axis
        moved: Array = point + axis * distance
        return moved

    return track


def around(centre: Array) -> Track:
    """It keeps its distance from the centre, and stays before or behind it."""

    def track(screen: Screen, point: Array, drag_px: Array) -> Array:
        forward, arm = np.array(screen.view.forward), point - centre
        aside = across_view(screen, point, drag_px) - centre - forward * (arm @ forward)
        deep = math.copysign(math.sqrt(max(arm @ arm - aside @ aside, 0)), arm @ forward)
        turned = aside + forward * deep
        moved: Array = centre + turned * (np.linalg.norm(arm) / np.linalg.norm(turned))
        return moved

    return track


def _ray_to(screen: Screen, point: Array, drag_px: Array) -> tuple[Array, Array]:
    x, y = screen.place_of(point) + drag_px
    return screen.ray((x, y))
