"""Parts that move on their car: wheels and keyframed parts."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from manymesh.rail.checks import Floats, assign, numbers, positive
from manymesh.rail.doors import Door


@dataclass(frozen=True)
class Wheel:
    """Rolls a part about its X axis. The axle passes through `pivot`, or the part's middle."""

    radius: float
    pivot: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        assign(self, radius=positive("radius", self.radius))
        if self.pivot is not None:
            assign(self, pivot=tuple(numbers("pivot", self.pivot, (3,)).tolist()))


@dataclass(frozen=True, eq=False)
class Keyframes:
    """Moves a part through poses, turning it about `pivot`.

    `driver` says what `times` measure: seconds, the train's distance or its door value. Seconds
    and distances repeat unless `loop` is False. Rotations are x, y, z, w quaternions.
    """

    times: ArrayLike
    _: KW_ONLY
    position: ArrayLike = (0.0, 0.0, 0.0)
    rotation: ArrayLike = (0.0, 0.0, 0.0, 1.0)
    pivot: ArrayLike = (0.0, 0.0, 0.0)
    driver: Literal["time", "distance", "doors"] = "time"
    loop: bool = True

    def __post_init__(self) -> None:
        times = numbers("times", self.times, (-1,)).copy()
        if len(times) < 2 or not (np.diff(times) > 0).all():
            raise ValueError(f"times must be two or more rising numbers; got {times.tolist()}")
        if self.driver not in ("time", "distance", "doors"):
            raise ValueError(f"driver is {self.driver!r}; choose from time, distance, doors")
        count = len(times)
        position = numbers("position", self.position, (3,), (count, 3)) * np.ones((count, 1))
        rotation = numbers("rotation", self.rotation, (4,), (count, 4)) * np.ones((count, 1))
        lengths = np.linalg.norm(rotation, axis=1, keepdims=True)
        if not lengths.all():
            raise ValueError(f"rotation row {lengths.argmin()} is zero; no turn is (0, 0, 0, 1)")
        pivot = numbers("pivot", self.pivot, (3,)).copy()
        assign(self, times=times, position=position, rotation=rotation / lengths, pivot=pivot)

    def pose(self, at: Floats) -> Floats:
        """The top three rows of the part's matrix about its pivot, shaped (3, 4, N)."""
        times, position, rotation = map(np.asarray, (self.times, self.position, self.rotation))
        if self.loop and self.driver != "doors":
            at = times[0] + (at - times[0]) % (times[-1] - times[0])
        progress = np.interp(at, times, np.arange(len(times)))
        key = np.minimum(progress.astype(np.intp), len(times) - 2)
        blend = progress - key
        shift = position[key].T * (1 - blend) + position[key + 1].T * blend
        x, y, z, w = _slerp(rotation[key].T, rotation[key + 1].T, blend) * np.sqrt(2)
        return np.array(
            [
                [1 - y * y - z * z, x * y - z * w, x * z + y * w, shift[0]],
                [x * y + z * w, 1 - x * x - z * z, y * z - x * w, shift[1]],
                [x * z - y * w, y * z + x * w, 1 - x * x - y * y, shift[2]],
            ]
        )


def _slerp(first: Floats, second: Floats, blend: Floats) -> Any:
    cosine = (first * second).sum(axis=0)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1.0)), 1e-6)
    shorter_way = np.copysign(np.sin(blend * angle), cosine)
    return (first * np.sin((1 - blend) * angle) + second * shorter_way) / np.sin(angle)


Motion = Door | Wheel | Keyframes
