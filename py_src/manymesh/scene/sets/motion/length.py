"""When a scene plays, which is what a timeline shows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from manymesh.model.model import Model
from manymesh.model.transform import Array
from manymesh.scene.sets.store import Store

if TYPE_CHECKING:
    from manymesh.scene.sets.motion.animation import Animation

_CLIP_STEP_S, _MOST_CLIP_STEPS = 1 / 30, 10_000


@dataclass(frozen=True)
class Length:
    """From the earliest keyframe to the last one, or to the end of a clip that takes longer."""

    start_s: float
    end_s: float
    loops: bool
    animations: "tuple[Animation, ...]"

    @property
    def span_s(self) -> float:
        return self.end_s - self.start_s

    @cached_property
    def slack_s(self) -> float:
        """Times that are no farther apart differ only by rounding."""
        return min((each.slack_s for each in self.animations), default=self.span_s * 1e-6)

    @property
    def reach_s(self) -> float:
        """The end, with room for rounding. A frame at this time shows the last keyframe."""
        return self.end_s + self.slack_s / 2

    @cached_property
    def keyframes_s(self) -> Array:
        """Those of all sets, in order."""
        times = np.sort(np.concatenate([[], *(each.times for each in self.animations)]))
        return times[np.diff(times, prepend=-np.inf) > self.slack_s]

    @cached_property
    def stops_s(self) -> Array:
        """The keyframes, and then even steps for as long as only clips play."""
        keyframes_s = self.keyframes_s if self.animations else np.array([self.start_s])
        step_s = max(_CLIP_STEP_S, self.span_s / _MOST_CLIP_STEPS)
        steps_s = np.arange(keyframes_s[-1], self.end_s - self.slack_s, step_s)
        return np.concatenate([keyframes_s[:-1], steps_s, [self.end_s]])

    def position_s(self, time: float) -> float:
        """Where a scene's time lies between the start and the end."""
        if self.loops and not 0 <= time <= self.end_s + self.slack_s:
            return self.start_s + (time - self.start_s) % self.span_s
        return min(max(time, self.start_s), self.end_s)


def animations_of(stores: Iterable[Store]) -> "list[Animation]":
    """One keyframe is only a pose, whatever its time."""
    found = (store.motion.animation for store in stores if store.motion)
    return [each for each in found if each and len(each.times) > 1]


def start_of(animations: "Iterable[Animation]") -> float:
    return min((float(each.times[0]) for each in animations), default=0.0)


def length_of(sets: Iterable[tuple[Store, Model]]) -> Length | None:
    playing = {store: model for store, model in sets if store.may_play}
    animations = animations_of(playing)
    start_s = start_of(animations)
    ends = [(float(each.times[-1]), each.loop) for each in animations]
    ends += [(start_s + _clip_seconds(*each), True) for each in playing.items()]
    end_s, loops = max(ends, default=(start_s, False))
    return Length(start_s, end_s, loops, tuple(animations)) if end_s > start_s else None


def _clip_seconds(store: Store, model: Model) -> float:
    """How long the slowest instance takes to play its clip once."""
    if "clip" not in store.fields:
        return 0.0
    clip, speed = (store.read(name, store.living_cells()) for name in ("clip", "speed"))
    seconds = np.take([0.0, *model.clips.values()], clip[speed != 0] + 1, mode="clip")
    return float((seconds / abs(speed[speed != 0])).max(initial=0))
