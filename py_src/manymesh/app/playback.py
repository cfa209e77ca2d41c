"""The speed and the looping that a viewer has chosen, for a scene that has a length."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets.motion.length import Length

FITTED_S = 10  # How long a whole recording takes at its fitted speed.
_SHORTEST_AT_FULL_SPEED_S = 1 / 60  # A shorter one would be over within a frame.


def time_in_link(scene: Scene) -> str:
    """Rounded up, or the last fixed step might not be due yet; but never past a keyframe."""
    length, time = contents_of(scene).length, scene.time
    digits = max(6, math.ceil(-math.log10(length.slack_s / 2))) if length else 6
    tick_s = 10.0**-digits
    if (rounded := round(time, digits)) < time - tick_s / 1000:
        rounded = round(rounded + tick_s, digits)
    return repr(float(rounded)).removesuffix(".0")


def is_at_end(length: Length, time: float) -> bool:
    return length.position_s(time) >= length.end_s - length.slack_s


@dataclass
class Playback:
    speed: float | None = None  # None leaves it to the scene, here and below.
    loops: bool | None = None

    def speed_for(self, length: Length) -> float:
        if self.speed is not None:
            return self.speed
        return length.span_s / FITTED_S if length.span_s < _SHORTEST_AT_FULL_SPEED_S else 1.0

    def pace(self, scene: Scene, dt: float, jump: Callable[[float], None]) -> float | None:
        """How far the scene goes in `dt` real seconds; None when it has just come to its end."""
        length = contents_of(scene).length
        if length is None:
            return dt
        dt *= self.speed_for(length)
        if self.loops in (None, length.loops) or not dt:
            return dt
        beyond_s = length.position_s(scene.time) + dt - length.end_s
        if beyond_s < -length.slack_s:
            return dt
        if self.loops or is_at_end(length, scene.time):  # Play, pressed at the end, starts again.
            jump(length.start_s + max(0.0, beyond_s) % length.span_s)
            return 0.0
        jump(length.end_s)
        return None
