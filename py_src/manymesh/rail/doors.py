"""Sliding doors, with the opening and closing curves of MTR."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manymesh.rail.checks import Floats, assign, choice, number

DOOR_SECONDS = 3.2  # How long MTR takes to run a door's value from 0 to 1.
_UNIT = 1 / 16  # The curves' pauses and bounces have fixed sizes, in MTR's model units.


class DoorCurve(Enum):
    STANDARD = auto()
    STANDARD_SLOW = auto()
    CONSTANT = auto()
    PLUG_FAST = auto()
    PLUG_SLOW = auto()
    PLUG_SLOW_2 = auto()
    PLUG_SLOW_3 = auto()
    BOUNCY_1 = auto()
    BOUNCY_2 = auto()
    MLR = auto()
    R179 = auto()
    R211 = auto()


def _ramp(value: Floats, start: float, end: float) -> Floats:
    return np.minimum(np.maximum((value - start) / (end - start), 0.0), 1.0)


def _ease(value: Floats, start: float, end: float) -> Floats:
    """From 0 to 1, at rest at both ends."""
    return 0.5 - 0.5 * np.cos(np.pi * _ramp(value, start, end))


def _brake(value: Floats, end: float) -> Floats:
    """From 0 to 1, at rest only at the end."""
    return np.sin(np.pi / 2 * _ramp(value, 0, end))


_PLUG_ENDS = {DoorCurve.PLUG_FAST: 0.5, DoorCurve.PLUG_SLOW_2: 0.75, DoorCurve.PLUG_SLOW_3: 1.0}


def _opening(curve: DoorCurve, full: float, value: Floats) -> Floats:
    if curve in _PLUG_ENDS:
        return full * _brake(value, _PLUG_ENDS[curve])
    match curve:
        case DoorCurve.CONSTANT:
            return full * _ramp(value, 0, 0.5)
        case DoorCurve.PLUG_SLOW:
            return full * _ease(value, 0.05, 0.5)
        case DoorCurve.BOUNCY_1:
            return (full - 1) * _brake(value, 0.4) + 0.5 * _ease(value, 0.4, 0.5)
        case DoorCurve.BOUNCY_2:
            return (full - 0.5) * _brake(value, 0.4) + 0.5 * _ease(value, 0.4, 0.5)
        case DoorCurve.R179:
            return (full - 1) * _brake(value, 0.4) + 0.5 * _ease(value, 0.4, 0.6)
        case DoorCurve.MLR | DoorCurve.R211:
            return full * _ramp(value, 0.2, 0.7)
    return full * _ease(value, 0, 0.5)


def _closing(curve: DoorCurve, full: float, value: Floats) -> Floats | None:
    """None for a curve that closes the way it opened."""
    match curve:
        case DoorCurve.STANDARD_SLOW:
            return _ease(value, 0, 0.1) + (full - 1) * _ease(value, 0.2, 0.5)
        case DoorCurve.PLUG_SLOW:
            return 2 * _ease(value, 0.05, 0.3) + (full - 2) * _ease(value, 0.5, 1)
        case DoorCurve.BOUNCY_1:
            bounce = 1.5 * _brake(value, 0.1) - 0.5 * _ease(value, 0.1, 0.2)
            return bounce + (full - 1.5) * _ease(value, 0.2, 0.5)
        case DoorCurve.BOUNCY_2:
            bounce = 3 * _brake(value, 0.1) - 2 * _ease(value, 0.1, 0.3)
            return bounce + (full - 1) * _ease(value, 0.3, 0.5)
        case DoorCurve.MLR:
            pause = 1.5 * _ramp(value, 0, 0.1) + 2 * _ease(value, 0.2, 0.3)
            return np.where(value > 0.25, np.minimum(2.5 + (2 * value - 0.5) * full, full), pause)
        case DoorCurve.R179:
            sweep = 1 + (full - 1.5) * _ease(value, 0.2, 0.6)
            return np.where(value > 0.2, sweep, 1.5 * _brake(value, 0.4))
    return None


@dataclass(frozen=True)
class Door:
    """Slides a part by `z` metres along its own Z. The plug curves first push it out by `x`."""

    z: float
    x: float = 0.0
    curve: DoorCurve | str = DoorCurve.STANDARD

    def __post_init__(self) -> None:
        curve = choice("curve", self.curve, DoorCurve)
        assign(self, z=number("z", self.z), x=number("x", self.x), curve=curve)

    def shift(self, value: ArrayLike, opening: ArrayLike = True) -> tuple[Any, Any]:
        """The (x, z) travel in metres at door values from 0 (shut) to 1."""
        assert isinstance(self.curve, DoorCurve)
        value = np.asarray(value, np.float64)
        x: Any = 0.0
        z: Any = 0.0
        if self.x and (self.curve in _PLUG_ENDS or self.curve is DoorCurve.PLUG_SLOW):
            push = _ramp(value, 0, 0.05) if self.curve in _PLUG_ENDS else _ease(value, 0, 0.1)
            x = push * self.x + np.copysign(0.05 * _UNIT, self.x)
        if self.z:
            full = abs(self.z) / _UNIT
            travel = _opening(self.curve, full, value)
            if (closing := _closing(self.curve, full, value)) is not None:
                travel = np.where(np.asarray(opening), travel, closing)
            z = np.copysign(travel * _UNIT, self.z)
        return x, z
