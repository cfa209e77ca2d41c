"""Parts that move on their car: wheels and keyframed parts."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from manymesh.model.rotations import slerp
from manymesh.model.transform import rotation_rows
from manymesh.rail.checks import Floats, assign, numbers, positive
from manymesh.rail.doors import Door
from manymesh.rail.frames import Local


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

    @cached_property
    def _first_pose(self) -> Local:
        turn = rotation_rows(np.asarray(self.rotation)[0])
        pose: Local = np.column_stack([turn, np.asarray(self.position)[0]]).tolist()
        return pose

    @cached_property
    def _changing(self) -> tuple[list[int], bool]:
        """The axes along which the part moves, and whether it turns."""
        moves, turns = (np.ptp(np.asarray(keys), axis=0) for keys in (self.position, self.rotation))
        return np.flatnonzero(moves).tolist(), bool(turns.any())

    def looped(self, at: Any) -> Any:
        if not self.loop or self.driver == "doors":
            return at
        first, last = np.asarray(self.times).item(0), np.asarray(self.times).item(-1)
        return (at - first) % (last - first) + first

    def pose(self, at: Floats) -> Local:
        """The part's matrix about its pivot. Entries that never change are plain floats."""
        times, position, rotation = map(np.asarray, (self.times, self.position, self.rotation))
        at = self.looped(at)
        local = [row.copy() for row in self._first_pose]
        axes, turns = self._changing
        for axis in axes:
            local[axis][3] = np.interp(at, times, position[:, axis])
        if turns:
            progress = np.interp(at, times, np.arange(len(times)))
            key = np.minimum(progress.astype(np.intp), len(times) - 2)
            turn = rotation_rows(
                slerp(rotation[key], rotation[key + 1], (progress - key)[..., None]).T
            )
            for row, entries in zip(local, turn, strict=True):
                row[:3] = entries
        return local


Motion = Door | Wheel | Keyframes
