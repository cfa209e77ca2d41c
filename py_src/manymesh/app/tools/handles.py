"""The handles that move something along each axis and turn it about each: an instance, or a cut."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from manymesh.app.gestures import Point
from manymesh.app.screen import Screen
from manymesh.app.tools.tool import Shape
from manymesh.model.transform import Array

_ARM_PX, _ARC_PX = 100, 64
_KNOB_REACH_PX = 20  # A fingertip's.
_LINE_REACH_PX = 6
_LEAST_SLANT = 0.2  # Below this, an axis points at the eye, or a ring is seen edge on.
_ARM = np.linspace(0.25, 1, 16)[:, None]
_ARC = np.radians(np.linspace(12, 78, 17))[:, None]

Track = Callable[[Screen, Array, Array], Array]
"""From where a knob was and the pixels by which it has been dragged, to how far it has moved."""


class Body(Protocol):
    """What is dragged. Each call counts from where the drag began, in the world's space."""

    def move(self, offset: Array) -> None: ...
    def turn(self, axis: Array, angle_rad: float) -> None: ...
    def drop(self, cancelled: bool) -> None: ...


class Handle(NamedTuple):
    look: str  # Of its knob.
    knob: Array
    body: Body
    follow: Callable[[Screen, Array, Array], object]  # Takes what a Track does.
    line: Array = np.zeros((0, 3))  # Close points, any of which can be taken hold of too.


class HandleDrag:
    def __init__(self, handle: Handle, screen: Screen, place: Point, point: Array) -> None:
        self._handle, self._screen, self._start, self._point = handle, screen, place, point

    def move(self, place: Point) -> None:
        self._handle.follow(self._screen, self._point, np.subtract(place, self._start))

    def end(self, cancelled: bool) -> None:
        self._handle.body.drop(cancelled)


def sliding(look: str, knob: Array, body: Body, track: Track) -> Handle:
    return Handle(look, knob, body, lambda *drag: body.move(track(*drag)))


def for_each_axis(
    screen: Screen, centre: Array, body: Body, turn_axes: Iterable[int] = range(3)
) -> Iterator[Handle]:
    """They keep their size on screen. An axis that points at the eye has no arm."""
    if screen.place_of(centre) is None:
        return
    axes, px, sight = np.eye(3), screen.units_per_px(centre), _sight(screen, centre)
    for name, axis in zip("xyz", axes, strict=True):
        if np.linalg.norm(np.cross(axis, sight)) > _LEAST_SLANT:
            arm = centre + axis * _ARM * _ARM_PX * px
            yield sliding(f"knob {name}", arm[-1], body, along(axis))._replace(line=arm)
    for at in turn_axes:
        axis, first, second = np.roll(axes, -at, axis=0)
        arc = centre + (first * np.cos(_ARC) + second * np.sin(_ARC)) * _ARC_PX * px
        turn = partial(_turn, body, centre, axis)
        yield Handle(f"dot {'xyz'[at]}", arc[len(arc) // 2], body, turn, arc)


def shapes(handles: Iterable[Handle], screen: Screen) -> list[Shape]:
    lines, knobs = list[Shape](), list[Shape]()
    for look, knob, _, _, line in handles:
        if len(line):
            path = screen.path(np.stack([line[:-1], line[1:]], axis=1))
            lines.append(Shape(f"line {look.partition(' ')[2]}", path))
        if place := screen.place_of(knob):
            knobs.append(Shape(look, place=place))
    return lines + knobs


def grab(handles: list[Handle], screen: Screen, place: Point) -> HandleDrag | None:
    """The nearest knob within reach, or else the nearest line; the first, of two that coincide."""
    knobs = [(each, each.knob) for each in handles]
    lines = [(each, point) for each in handles for point in each.line]
    for holds, reach_px in (knobs, _KNOB_REACH_PX), (lines, _LINE_REACH_PX):
        places = (screen.place_of(point) for _, point in holds)
        misses_px = [round(math.dist(own, place)) if own else math.inf for own in places]
        if min(misses_px, default=math.inf) <= reach_px:
            handle, point = holds[misses_px.index(min(misses_px))]
            return HandleDrag(handle, screen, place, point)
    return None


def across_view(screen: Screen, point: Array, drag_px: Array) -> Array:
    """It keeps its depth."""
    start, step = _ray_to(screen, point, drag_px)
    offset: Array = start - point + step * ((point - start) @ screen.view.forward)
    return offset


def along(axis: Array) -> Track:
    """`axis` has unit length. One that points at the eye follows up and down."""

    def track(screen: Screen, point: Array, drag_px: Array) -> Array:
        sight = _sight(screen, point)
        if np.linalg.norm(np.cross(axis, sight)) < _LEAST_SLANT:
            distance = -drag_px[1] * screen.units_per_px(point) * np.sign(axis @ sight)
        else:  # The ray meets the plane that holds the axis and best faces the eye.
            facing, (start, step) = sight - axis * (axis @ sight), _ray_to(screen, point, drag_px)
            depth = (point - start) @ facing / max(step @ facing, 1e-3)
            distance = (start - point + step * depth) @ axis
        offset: Array = axis * distance
        return offset

    return track


def _turn(
    body: Body, centre: Array, axis: Array, screen: Screen, point: Array, drag_px: Array
) -> None:
    """The point goes round after the pointer. Seen edge on, the ring rolls like a wheel."""
    arm, sight = point - centre, _sight(screen, centre)
    offset = across_view(screen, point, drag_px)
    if abs(axis @ sight) < _LEAST_SLANT:
        angle_rad = offset @ np.cross(sight, axis) / np.linalg.norm(arm)
    else:
        sight = _sight(screen, point + offset)
        towards = arm + offset - sight * (offset @ axis) / (sight @ axis or 1)
        angle_rad = math.atan2(np.cross(arm, towards) @ axis, arm @ towards)
    body.turn(axis, float(angle_rad))


def _sight(screen: Screen, point: Array) -> Array:
    step = _ray_to(screen, point, np.zeros(2))[1]
    unit: Array = step / np.linalg.norm(step)
    return unit


def _ray_to(screen: Screen, point: Array, drag_px: Array) -> tuple[Array, Array]:
    x, y = screen.place_of(point) + drag_px
    return screen.ray((x, y))
