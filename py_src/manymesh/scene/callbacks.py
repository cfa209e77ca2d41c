"""What a scene calls as time passes, and when the user acts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_MAX_FIXED_STEPS_PER_FRAME = 240


@dataclass
class FixedStep:
    callback: Callable[[float, float], Any]
    hz: float
    steps_done: int

    def catch_up(self, due: int) -> None:
        while self.steps_done < due:
            self.steps_done += 1
            self.callback(self.steps_done / self.hz, 1 / self.hz)


class Callbacks:
    def __init__(self) -> None:
        self.fixed_steps: list[FixedStep] = []
        self.handlers: dict[str, list[Callable[..., Any]]] = {
            event: [] for event in ("frame", "click", "hover", "key")
        }

    @property
    def follow_time(self) -> bool:
        return bool(self.fixed_steps or self.handlers["frame"])

    def add_fixed_step(self, callback: Callable[..., Any], hz: float, t: float) -> None:
        self.fixed_steps.append(FixedStep(callback, hz, _steps_by(t, hz)))

    def step_fixed(self, t: float) -> None:
        for fixed in self.fixed_steps:
            due = _steps_by(t, fixed.hz)
            # A callback slower than real time would otherwise fall ever further behind.
            limit = max(_MAX_FIXED_STEPS_PER_FRAME, math.ceil(fixed.hz))
            fixed.steps_done = max(fixed.steps_done, due - limit)
            fixed.catch_up(due)

    def seek(self, t: float) -> None:
        for fixed in self.fixed_steps:
            due = _steps_by(t, fixed.hz)
            fixed.steps_done = min(fixed.steps_done, due)
            fixed.catch_up(due)


def _steps_by(t: float, hz: float) -> int:
    return math.floor(t * hz + 1e-6)  # Sixty steps of 1/60 s add up to just under 1 s.
