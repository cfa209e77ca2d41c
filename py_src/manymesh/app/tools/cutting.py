"""Adds cuts, and slides and tilts them by their handles."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from manymesh.app.gestures import Point
from manymesh.app.screen import Screen
from manymesh.app.tools import handles
from manymesh.app.tools.handles import Handle
from manymesh.app.tools.tool import Button, Drag, Shape, Tool
from manymesh.model.rotations import turn_matrix
from manymesh.model.transform import Array
from manymesh.scene.cuts import MOST_CUTS, Plane, corners_left

_MARGIN = 0.03  # Of the scene's size, so that a cut can be slid clear of it.


class Cutting(Tool):
    _chosen = MOST_CUTS  # The place of the cut that the buttons are for; beyond them, the last.

    def grab(self, place: Point, modifier: str) -> Drag | None:
        screen = Screen(self.showing)
        return handles.grab(self._handles(screen), screen, place)

    def shapes(self) -> list[Shape]:
        screen = Screen(self.showing)
        outlines = [
            Shape(
                "line" + " faint" * (at != self._current), screen.path(_outline(plane, self._box))
            )
            for at, plane in enumerate(self._planes)
        ]
        return outlines + handles.shapes(self._handles(screen), screen)

    def buttons(self) -> list[Button]:
        planes, at = self._planes, self._current
        buttons = [Button(f"+{name}", partial(self._add, axis)) for axis, name in enumerate("xyz")]
        if not planes:
            return buttons
        point, normal, whole = planes[at]
        return [
            *buttons * (len(planes) < MOST_CUTS),
            Button("Flip", partial(self._put, at, Plane.of(point, np.negative(normal), whole))),
            Button("Whole", partial(self._put, at, Plane(point, normal, not whole)), whole),
            Button("Remove", partial(self._put, at, None)),
        ]

    def status(self) -> str:
        if not self._planes:
            return "Add a cut across an axis"
        return "Large knobs move it, small ones turn it"

    @property
    def _planes(self) -> tuple[Plane, ...]:
        return self.showing.contents.planes

    @property
    def _current(self) -> int:
        return min(self._chosen, len(self._planes) - 1)

    @cached_property
    def _box(self) -> Array:
        """It reads every instance, so it is kept until the next change by hand."""
        box, camera = self.showing.scene.bounds(), self.showing.scene.camera
        box = np.array([camera.target] * 2) if box is None else box
        margin = _MARGIN * (np.ptp(box, axis=0).max() or camera.distance)
        padded: Array = box + np.array([[-margin], [margin]])
        return padded

    def _add(self, axis: int) -> None:
        """Through what the camera looks at, taking away the side that faces it."""
        camera, normal = self.showing.scene.camera, np.eye(3)[axis]
        normal *= 1 if camera.axes()[2][axis] >= 0 else -1
        vars(self).pop("_box", None)
        self._put(len(self._planes), Plane.of(camera.target.clip(*self._box), normal))

    def _put(self, at: int, plane: Plane | None, how: str = "now") -> None:
        self.showing.note_cut_by_hand()
        scene, self._chosen = self.showing.scene, at
        if at >= len(scene.cuts):  # It is new, or the script has just removed it.
            if plane:
                scene.cut(*plane)
        elif plane:
            scene.cuts[at].point, scene.cuts[at].normal, scene.cuts[at].whole = plane
        else:
            scene.remove(scene.cuts[at])
        self.session.picture_changed(how)

    def _handles(self, screen: Screen) -> list[Handle]:
        """Each cut has a knob that slides it, and the current one has an instance's handles."""
        knobs, others = list[Handle](), list[Handle]()
        for at, plane in enumerate(self._planes):
            point, normal = np.array(plane.point), np.array(plane.normal)
            place = screen.place_of(point)
            if not (place and np.array_equal(place, np.clip(place, 0, screen.size_px))):
                target = self.showing.scene.camera.target
                point = target - normal * plane.heights(target)
            cut = _Moved(plane, point, self._box, partial(self._put, at), partial(self._drop, at))
            look = "knob" + " faint" * (at != self._current)
            knobs.append(handles.sliding(look, point, cut, handles.along(normal)))
            if at == self._current:
                tilting = np.flatnonzero(abs(normal) < 1 - 1e-9).tolist()
                others += handles.for_each_axis(screen, point, cut, tilting)
        return knobs + others

    def _drop(self, at: int, back_to: Plane | None) -> None:
        if at < len(self._planes):
            self._put(at, back_to or self._planes[at])
        vars(self).pop("_box", None)


class _Moved(NamedTuple):
    """A cut as a drag of its handles, which are at `point`, finds it."""

    plane: Plane
    point: Array
    box: Array
    put: Callable[[Plane, str], None]
    dropped: Callable[[Plane | None], None]

    def move(self, offset: Array) -> None:
        """It stops once it is clear of the scene."""
        (low, high), normal = self.box, np.array(self.plane.normal)
        middle, reach = self.plane.heights((low + high) / 2), abs(normal) @ (high - low) / 2
        height = np.clip(offset @ normal, min(middle - reach, 0), max(middle + reach, 0))
        offset = offset + normal * (height - offset @ normal)
        self.put(Plane.of(self.point + offset, normal, self.plane.whole), "soon")

    def turn(self, axis: Array, angle_rad: float) -> None:
        normal = turn_matrix(axis, angle_rad) @ self.plane.normal
        self.put(Plane.of(self.point, normal, self.plane.whole), "soon")

    def drop(self, cancelled: bool) -> None:
        self.dropped(self.plane if cancelled else None)


def _outline(plane: Plane, box: Array) -> Array:
    """(N, 2, 3) segments, where the plane meets the sides of the box."""
    opposite = Plane.of(plane.point, np.negative(plane.normal))
    if not len(corners := corners_left([plane, opposite], box)):
        return np.zeros((0, 2, 3))
    offsets = corners - corners.mean(axis=0)
    angles = np.arctan2(offsets @ np.cross(plane.normal, offsets[0]), offsets @ offsets[0])
    ring = corners[angles.argsort()]
    return np.stack([ring, np.roll(ring, 1, axis=0)], axis=1)
