"""Brings the scene in an older file up to the present version, so that it shows as it did."""

from dataclasses import replace

import numpy as np

from manymesh.wire.format import Fields


def migrate(message: Fields, version: int) -> None:
    """Changes a decoded scene in place."""
    for step in _FROM_EACH_VERSION[version - 1 :]:
        step(message)


def _from_version_1(message: Fields) -> None:
    """Its time and its loops started at 0. They now start at the earliest keyframe."""
    motions = [each["motion"] for each in message.get("sets", ()) if "motion" in each]
    animated = [each for each in motions if each.get("animation")]
    moving = [each for each in animated if len(each["animation"].times) > 1]
    first = min(moving, key=lambda each: each["animation"].times[0], default=None)
    if first and (old := first["animation"]).times[0]:
        tracks = {name: np.concatenate([each[:1], each]) for name, each in old.tracks.items()}
        first["animation"] = replace(old, times=np.append(0.0, old.times), tracks=tracks)


_FROM_EACH_VERSION = (_from_version_1,)
