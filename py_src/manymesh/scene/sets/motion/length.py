"""How long a scene plays, which is what a timeline shows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manymesh.model.model import Model
from manymesh.scene.sets.store import Store

_CLIP_STEP_SECONDS = 1 / 30


class Length(NamedTuple):
    seconds: float
    loops: bool
    step_seconds: float  # From one keyframe to the next, on average.


def lengths_of(store: Store, model: Model) -> Iterator[Length]:
    """That of a set's keyframes, and that of its longest clip."""
    if store.motion and (animation := store.motion.animation) and animation.seconds:
        step_seconds = animation.seconds / max(len(animation.times) - 1, 1)
        yield Length(animation.seconds, animation.loop, step_seconds)
    if "clip" in store.fields:
        clip, speed = (store.read(name, store.living_cells()) for name in ("clip", "speed"))
        seconds = np.take([0.0, *model.clips.values()], clip[speed != 0] + 1, mode="clip")
        if seconds.any():
            yield Length(float(seconds.max()), True, _CLIP_STEP_SECONDS)
