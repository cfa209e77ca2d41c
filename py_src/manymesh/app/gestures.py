"""Pointers, the wheel and keys, turned into camera moves."""

import math

from manymesh.scene.camera import Camera

Point = tuple[float, float]  # CSS pixels from the canvas's top left.

_CLICK_SLOP_PX = 5
_ORBIT_RAD_PER_HEIGHT = 1.25 * math.pi
_ZOOM_PER_WHEEL_PX = 0.0012
_KEY_ORBIT_RAD = math.radians(5)
_KEY_PAN_HEIGHTS = 0.05
_KEY_ZOOMS = {"+": 0.85, "=": 0.85, "PageUp": 0.85, "-": 1 / 0.85, "PageDown": 1 / 0.85}
_ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}


class Gestures:
    """One pointer orbits or pans. Two pan by their midpoint and zoom by their spread."""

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

    def move(self, camera: Camera, pointer: int, point: Point, height_px: float) -> bool:
        """Returns whether the camera moved."""
        before = self._points.get(pointer)
        if before is None or (self._may_click and math.dist(before, point) < _CLICK_SLOP_PX):
            return False
        self._may_click = False
        self._points[pointer] = point
        right, down = (point[0] - before[0]) / height_px, (point[1] - before[1]) / height_px
        other = next((each for key, each in self._points.items() if key != pointer), None)
        if other is not None:
            camera.pan(-right / len(self._points), down / len(self._points))
            camera.zoom(max(math.dist(before, other), 1) / max(math.dist(point, other), 1))
        elif self._pans:
            camera.pan(-right, down)
        else:
            camera.orbit(-right * _ORBIT_RAD_PER_HEIGHT, down * _ORBIT_RAD_PER_HEIGHT)
        return True

    def release(self, pointer: int) -> bool:
        """Returns whether that was a click."""
        return self._points.pop(pointer, None) is not None and self._may_click


def turn_wheel(camera: Camera, delta_px: float) -> None:
    camera.zoom(math.exp(max(-600, min(600, delta_px)) * _ZOOM_PER_WHEEL_PX))


def press_key(camera: Camera, key: str, shift: bool) -> bool:
    """Returns whether the key moves the camera."""
    if key in _KEY_ZOOMS:
        camera.zoom(_KEY_ZOOMS[key])
    elif key in _ARROWS:
        right, up = _ARROWS[key]
        if shift:
            camera.pan(right * _KEY_PAN_HEIGHTS, up * _KEY_PAN_HEIGHTS)
        else:
            camera.orbit(right * _KEY_ORBIT_RAD, up * _KEY_ORBIT_RAD)
    else:
        return False
    return True
