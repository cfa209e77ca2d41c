"""The speed and the looping that a viewer has chosen, for a scene that has a length."""

from collections.abc import Callable
from dataclasses import dataclass

from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.sets.motion.length import Length

_TICK_S = 1e-6  # The address holds the time to this.


def position_s(length: Length, time: float) -> float:
    """Where a time lies on the timeline."""
    if length.loops and not 0 <= time <= length.seconds:
        return time % length.seconds
    return min(max(time, 0.0), length.seconds)


def linkable_s(length: Length, time: float) -> float:
    """The nearest time that a link repeats. One just past the end would show the start."""
    rounded = round(min(max(time, 0.0), length.seconds), 6)
    return round(rounded - _TICK_S, 6) if rounded > length.seconds else rounded


def is_at_end(length: Length, time: float) -> bool:
    return position_s(length, time) >= linkable_s(length, length.seconds)


def length_of(scene: Scene) -> Length | None:
    length = contents_of(scene).length
    return length if length and length.seconds > 0 else None


@dataclass
class Playback:
    speed: float = 1.0
    loops: bool | None = None  # None leaves it to the scene.

    def pace(self, scene: Scene, dt: float, jump: Callable[[float], None]) -> float | None:
        """How far the scene goes in `dt` real seconds; None when it has just come to its end."""
        if self.speed == 1 and self.loops is None:
            return dt
        length = length_of(scene)
        if length is None:
            return dt
        dt *= self.speed
        if self.loops in (None, length.loops) or not dt:
            return dt
        reached_s = position_s(length, scene.time) + dt
        if reached_s < linkable_s(length, length.seconds):
            return dt
        if self.loops or is_at_end(length, scene.time):  # Play, pressed at the end, starts again.
            jump(max(0.0, reached_s - length.seconds) % length.seconds)
            return 0.0
        jump(linkable_s(length, length.seconds))
        return None
