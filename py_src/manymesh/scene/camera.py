"""A camera that looks from an eye at a target, in perspective or along parallel rays."""

import math
from operator import sub
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene import framing
from manymesh.scene.attributes import warn_if_misspelt

Vector = tuple[float, float, float]

_MAX_PITCH_RAD = math.radians(89.5)
_NEAR_PER_DISTANCE = 1 / 200
_MOST_NEAR_PER_DISTANCE = 1 / 10
_WIDEST_ASPECT = 3
# How far an orthographic camera sees before and behind its target, in distances to it.
_LEAST_ORTHOGRAPHIC_REACH = 8
_SETTABLE = "eye", "target", "fov_degrees", "near", "far", "placed", "orthographic"
# From the target towards the eye, with y up.
NAMED_VIEWS = {
    "top": (0.0, 1.0, 0.0),
    "front": (0.0, 0.0, 1.0),
    "right": (1.0, 0.0, 0.0),
    "back": (0.0, 0.0, -1.0),
    "left": (-1.0, 0.0, 0.0),
    "bottom": (0.0, -1.0, 0.0),
    "iso": (3**-0.5, 3**-0.5, 3**-0.5),
}
# What other libraries call these. Nobody means such a name as an attribute of their own.
_NAMES_ELSEWHERE = {"position": "eye", "focal_point": "target", "fov": "fov_degrees"}


def _point(name: str, value: Any) -> Vector:
    try:
        x, y, z = map(float, value)
        if math.isfinite(x + y + z):
            return x, y, z
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name} must be three finite numbers; got {value!r}")


def _ascending(low: Any, value: Any, high: Any) -> bool:
    try:
        return bool(low < value < high)
    except (TypeError, ValueError):
        return False


def _is_distance(value: Any, may_be_infinite: bool) -> bool:
    return _ascending(0, value, math.inf) or (may_be_infinite and value == math.inf)


class Camera:
    """Until it is `placed`, the first frame with something in it frames the scene."""

    fov_degrees: float  # Vertical.
    near: float | None  # By default, 1/200 of the way to the target, or more before a framed scene.
    far: float | None  # By default, infinitely far.
    placed: bool
    orthographic: bool  # Everything has the size that perspective would give it at the target.
    _eye: Vector
    _target: Vector
    _framed: tuple[Vector, Vector] | None  # The scene's box, when it last framed itself.
    _held: tuple[Vector, Vector] | None  # What an orthographic camera keeps within its depth.
    _is_automatic: bool  # It was placed for the user, before it had met the scene.

    def __init__(self, up: str = "y") -> None:
        if up not in ("y", "z"):
            raise ValueError(f"up must be 'y' or 'z'; got {up!r}")
        self._up = up
        target = 0.0, 0.0, 0.0
        vars(self).update(fov_degrees=50.0, near=None, far=None, placed=False)
        vars(self).update(orthographic=False, _framed=None, _held=None, _is_automatic=False)
        vars(self).update(_target=target, _eye=self._world_from_y_up((2.4, 2.4, 4.8)))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _NAMES_ELSEWHERE:
            raise AttributeError(f"a Camera has no {name!r}; set {_NAMES_ELSEWHERE[name]!r}")
        if name == "fov_degrees" and not _ascending(0, value, 180):
            raise ValueError(f"the camera needs 0 < fov_degrees < 180; got {value!r}")
        if name in ("near", "far") and not (value is None or _is_distance(value, name == "far")):
            raise ValueError(f"the camera's {name} must be None or above 0; got {value!r}")
        if name == "orthographic":
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"the camera's orthographic must be True or False; got {value!r}")
            value = bool(value)
        warn_if_misspelt(self, name, _SETTABLE)
        super().__setattr__(name, value)

    @property
    def up(self) -> str:
        return self._up

    @property
    def eye(self) -> Array:
        return _frozen(self._eye)

    @eye.setter
    def eye(self, eye: Any) -> None:
        self.look_at(self._target, eye)

    @property
    def target(self) -> Array:
        return _frozen(self._target)

    @target.setter
    def target(self, target: Any) -> None:
        self.look_at(target)

    @property
    def distance(self) -> float:
        return math.dist(self._eye, self._target)

    @property
    def up_vector(self) -> Vector:
        return self._world_from_y_up((0.0, 1.0, 0.0))

    @property
    def is_plan(self) -> bool:
        """Whether its rays run along one of the world's axes, as in a plan or an elevation."""
        return self.orthographic and max(map(abs, self.axes()[2])) > 1 - 1e-9

    def look_at(self, target: Any, eye: Any = None) -> None:
        """Aims at `target`, from `eye` or from where the camera is."""
        new_target = _point("target", target)
        new_eye = self._eye if eye is None else _point("eye", eye)
        if new_eye == new_target:
            raise ValueError(f"eye and target are both {new_eye}; they must differ")
        vars(self).update(_target=new_target, _eye=new_eye, placed=True)

    def follow(self, target: Any) -> None:
        """Moves to a new target, keeping the angle and distance that the user chose."""
        if not self.placed:
            framing.start_from_page(self)
        self.look_at(target, np.add(_point("target", target), self.eye - self.target))

    def view(self, name: str) -> None:
        """Looks from that side. It keeps its target and distance, or will still frame the scene."""
        if not isinstance(name, str) or name not in NAMED_VIEWS:
            raise ValueError(f"there is no view {name!r}; choose from {', '.join(NAMED_VIEWS)}")
        back = self._world_from_y_up(NAMED_VIEWS[name])
        vars(self).update(_eye=_point("eye", self.target + np.multiply(back, self.distance)))

    def orbit(self, yaw_rad: float, pitch_rad: float) -> None:
        """Swings the eye about the target: anticlockwise seen from above, and upwards."""
        if not math.isfinite(yaw_rad + pitch_rad):
            raise ValueError(f"orbit takes finite angles; got {yaw_rad} and {pitch_rad}")
        self._place()
        x, y, z = self.eye - self.target
        if self.up == "z":
            y, z = z, -y
        yaw = (math.atan2(x, z) if x or z else 0.0) + yaw_rad
        pitch = math.atan2(y, math.hypot(x, z)) + pitch_rad
        pitch = max(-_MAX_PITCH_RAD, min(_MAX_PITCH_RAD, pitch))
        level = math.cos(pitch)
        back = self._world_from_y_up(
            (level * math.sin(yaw), math.sin(pitch), level * math.cos(yaw))
        )
        self.look_at(self._target, self.target + np.multiply(back, self.distance))

    def pan(self, right: float, up: float) -> None:
        """Slides eye and target together, in view heights at the target."""
        self._place()
        height = 2 * self.distance * self._slope()
        right_axis, up_axis, _ = np.array(self.axes())
        self.follow(self.target + (right_axis * right + up_axis * up) * height)

    def zoom(self, factor: float) -> None:
        """Multiplies the distance to the target, so below 1 is closer."""
        if not factor > 0:
            raise ValueError(f"the zoom factor must be positive; got {factor!r}")
        self._place()
        # Any closer, and float64 could no longer tell the eye from the target.
        closest = max(1e-11 * max(map(abs, self._target)), 1e-30)
        if closest < self.distance * factor < 1e30:
            self.look_at(self._target, self.target + (self.eye - self.target) * factor)

    def frame(self, bounds: Any, aspect: float = 1.0) -> None:
        """Keeps the direction of view, and moves so that the box [min, max] just fits."""
        box = np.asarray(bounds, np.float64)
        if box.shape != (2, 3) or not np.isfinite(box).all() or not aspect > 0:
            raise ValueError(
                f"frame takes finite [min, max] corners and a positive aspect; got {bounds!r} "
                f"and {aspect!r}"
            )
        low, high = box
        axes = np.array(self.axes())
        signs = np.indices((2, 2, 2)).reshape(3, -1) - 0.5
        across, upward, back = axes @ (signs * (high - low)[:, None])
        slope = self._slope() * 0.9
        to_fit = np.maximum(abs(across) / aspect, abs(upward)) / slope
        distance = (to_fit if self.orthographic else back + to_fit).max()
        centre = (low + high) / 2
        self.look_at(centre, centre + axes[2] * (distance or 1.0))

    def resume(self, target: Any, eye: Any) -> None:
        """`look_at` on the user's behalf. One that would have framed the scene still meets it."""
        is_automatic = self.wants_bounds
        self.look_at(target, eye)
        vars(self).update(_is_automatic=is_automatic)

    @property
    def wants_bounds(self) -> bool:
        return self._is_automatic or not self.placed

    def take_bounds(self, bounds: Array) -> None:
        """The renderer calls this with the scene's box, while the camera `wants_bounds`."""
        vars(self).update(_framed=tuple(map(tuple, bounds.tolist())), _is_automatic=False)

    def hold_in_depth(self, bounds: Array | None) -> None:
        """The renderer calls this with the scene's box, while the camera is orthographic."""
        vars(self).update(_held=None if bounds is None else tuple(map(tuple, bounds.tolist())))

    def axes(self) -> tuple[Vector, Vector, Vector]:
        """Right, up and backwards in world space: the rows of view_from_world."""
        distance = math.dist(self._eye, self._target)
        x, y, z = map(sub, self._eye, self._target)
        x, y, z = x / distance, y / distance, z / distance
        a, b, c = (z, 0.0, -x) if self._up == "y" else (-y, x, 0.0)  # The world's up, times back.
        length = math.hypot(a, b, c)
        a, b, c = (a / length, b / length, c / length) if length > 1e-9 else (1.0, 0.0, 0.0)
        return (a, b, c), (y * c - z * b, z * a - x * c, x * b - y * a), (x, y, z)

    def clip_range(self) -> tuple[float, float]:
        """The near and far distances in use."""
        near, far = math.dist(self._eye, self._target) * _NEAR_PER_DISTANCE, math.inf
        if self.orthographic:
            near, far = self._orthographic_range()
        elif self._framed:
            near = max(near, self._room_before(*self._framed))
        near = near if self.near is None else self.near
        far = far if self.far in (None, math.inf) else self.far
        assert far is not None
        if not near < far:
            raise ValueError(f"the camera needs 0 < near < far; got near {near!r}, far {far!r}")
        return near, far

    def state(self) -> tuple[Any, ...]:
        """Equal for cameras that see the same."""
        lens = self.fov_degrees, self.near, self.far
        return self._eye, self._target, *lens, self._up, self.orthographic

    def _place(self) -> None:
        if not self.placed:
            framing.start_from_scene(self)

    def _orthographic_range(self) -> tuple[float, float]:
        """It starts behind the eye, so that zooming in cuts nothing off."""
        distance = self.distance
        reach = distance * _LEAST_ORTHOGRAPHIC_REACH
        if self._held:
            sides = zip(self._target, *self._held, strict=True)
            reach = max(
                reach, 2 * math.hypot(*(max(at - low, high - at) for at, low, high in sides))
            )
        return distance - reach, max(distance, self.near or 0) + reach

    def _room_before(self, low: Vector, high: Vector) -> float:
        """Depth is finer if it starts farther out, so it uses the room before a framed scene."""
        gaps = map(max, map(sub, low, self._eye), map(sub, self._eye, high), (0, 0, 0))
        slope = self._slope()
        room = math.hypot(*gaps) / math.hypot(1, slope, slope * _WIDEST_ASPECT)
        return min(room, (self.far or math.inf) / 2, self.distance * _MOST_NEAR_PER_DISTANCE)

    def _slope(self) -> float:
        return math.tan(math.radians(self.fov_degrees) / 2)

    def _world_from_y_up(self, vector: Vector) -> Vector:
        x, y, z = vector
        return vector if self._up == "y" else (x, -z, y)


def _frozen(vector: Vector) -> Array:
    """Read-only, since a write to this copy would never reach the camera."""
    array = np.array(vector)
    array.flags.writeable = False
    return array
