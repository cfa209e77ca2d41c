"""Pointers, the wheel and keys, turned into camera moves."""

import math

import numpy as np

from manymesh.scene.camera import Camera, Vector

Point = tuple[float, float]  # CSS pixels from the canvas's top left.

_CLICK_SLOP_PX = 5
_ORBIT_RAD_PER_HEIGHT = 1.25 * math.pi
_ZOOM_PER_WHEEL_PX = 0.0012
_KEY_ORBIT_RAD = math.radians(5)
_KEY_PAN_HEIGHTS = 0.05
_KEY_ZOOMS = {"+": 0.85, "=": 0.85, "PageUp": 0.85, "-": 1 / 0.85, "PageDown": 1 / 0.85}
_ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}


class Gestures:
    """One pointer orbits or pans, and on a plan only pans. Two pan, and zoom by their spread."""

    def __init__(self) -> None:
        self._points: dict[int, Point] = {}
        self._pans = False
        self._may_click = False

    @property
    def active(self) -> bool:
        return bool(self._points)

    def press(self, pointer: int, point: Point, pans: bool) -> None:
        self._points[pointer] = point
        self._pans = pans
        self._may_click = len(self._points) == 1 and not pans

    def follow(self, pointer: int, point: Point) -> Point | None:
        """Returns where the pointer was, unless it is not down or may still be a click."""
        before = self._points.get(pointer)
        if before is None or (self._may_click and math.dist(before, point) < _CLICK_SLOP_PX):
            return None
        self._may_click = False
        self._points[pointer] = point
        return before

    def move(self, camera: Camera, pointer: int, point: Point, size_px: Point) -> bool:
        """Returns whether the camera moved."""
        if (before := self.follow(pointer, point)) is None:
            return False
        height_px = size_px[1]
        right, down = (point[0] - before[0]) / height_px, (point[1] - before[1]) / height_px
        other = next((each for key, each in self._points.items() if key != pointer), None)
        if other is not None:
            camera.pan(-right / len(self._points), down / len(self._points))
            factor = max(math.dist(before, other), 1) / max(math.dist(point, other), 1)
            middle = (point[0] + other[0]) / 2, (point[1] + other[1]) / 2
            _zoom_towards(camera, factor, middle, size_px)
        elif self._pans or camera.is_plan:
            camera.pan(-right, down)
        else:
            camera.orbit(-right * _ORBIT_RAD_PER_HEIGHT, down * _ORBIT_RAD_PER_HEIGHT)
        return True

    def release(self, pointer: int) -> bool:
        """Returns whether that was a click."""
        return self._points.pop(pointer, None) is not None and self._may_click


def turn_wheel(camera: Camera, delta_px: float, point: Point, size_px: Point) -> None:
    factor = math.exp(max(-600, min(600, delta_px)) * _ZOOM_PER_WHEEL_PX)
    _zoom_towards(camera, factor, point, size_px)


def _zoom_towards(camera: Camera, factor: float, point: Point, size_px: Point) -> None:
    """Whatever is under the point stays under it, at any depth."""
    (width_px, height_px), before = size_px, camera.distance
    camera.zoom(factor)
    heights_per_px = (before / camera.distance - 1) / height_px  # It may have met its limit.
    camera.pan(
        (point[0] - width_px / 2) * heights_per_px, (height_px / 2 - point[1]) * heights_per_px
    )


def orbit_about(camera: Camera, point: Vector) -> None:
    """Slides the point to the middle of the view, at the size that it has."""
    back = np.array(camera.axes()[2])
    depth = camera.distance if camera.orthographic else (camera.eye - point) @ back
    camera.look_at(point, point + back * depth)


def press_key(camera: Camera, key: str, shift: bool) -> bool:
    """Returns whether the key moves the camera."""
    if key in _KEY_ZOOMS:
        camera.zoom(_KEY_ZOOMS[key])
    elif key in _ARROWS:
        right, up = _ARROWS[key]
        if shift or camera.is_plan:
            camera.pan(right * _KEY_PAN_HEIGHTS, up * _KEY_PAN_HEIGHTS)
        else:
            camera.orbit(right * _KEY_ORBIT_RAD, up * _KEY_ORBIT_RAD)
    else:
        return False
    return True
