"""Brings the scene in an older file up to the present version, so that it shows as it did."""

from dataclasses import replace

import numpy as np

from manymesh.scene.feed import Columns
from manymesh.scene.sets.store import are_alike
from manymesh.wire.format import Fields

_USUAL_IN_VERSION_1: dict[str, Fields] = {
    "PointSet": {"size_px": 3, "color": "#3d8fd9"},
    "LineSet": {"width_px": 2, "color": "#3d8fd9"},
    "SegmentSet": {"radius": 0.1},
    "SphereSet": {},
    "ArrowSet": {},
}
_SIZE_OF = {
    "PointSet": ("size_px", "@size_px"),
    "LineSet": ("width_px", "@size_px"),
    "SegmentSet": ("radius", "scale"),
    "SphereSet": ("radius", "scale"),
}


def migrate(message: Fields, version: int) -> None:
    """Changes a decoded scene in place."""
    for step in _FROM_EACH_VERSION[version - 1 :]:
        step(message)


def _from_version_1(message: Fields) -> None:
    for entries in message.get("sets", ()):
        if (kind := entries["new"]["kind"]) in _USUAL_IN_VERSION_1:
            blocks = entries.get("added") or [{"columns": {}}]
            entries["new"]["usual"] = _usual(kind, blocks[0]["columns"])
    _start_at_0(message)


def _usual(kind: str, columns: Columns) -> Fields:
    """What new rows get was not saved. A size or colour that all rows share is the best guess."""
    usual = dict(_USUAL_IN_VERSION_1[kind])
    if len(columns.get("color", ())) == 1 and not any(columns.get("path_color", ())):
        usual["color"] = columns["color"][0].tolist()
    name, column = _SIZE_OF.get(kind, ("", ""))
    if column in columns and are_alike(sizes := columns[column][:, 0]):
        usual[name] = abs(sizes.item(0))
    return usual


def _start_at_0(message: Fields) -> None:
    """The time and all loops started at 0. They now start at the earliest keyframe."""
    motions = [each["motion"] for each in message.get("sets", ()) if "motion" in each]
    animated = [each for each in motions if each.get("animation")]
    moving = [each for each in animated if len(each["animation"].times) > 1]
    first = min(moving, key=lambda each: each["animation"].times[0], default=None)
    if first and (old := first["animation"]).times[0]:
        tracks = {name: np.concatenate([each[:1], each]) for name, each in old.tracks.items()}
        first["animation"] = replace(old, times=np.append(0.0, old.times), tracks=tracks)


_FROM_EACH_VERSION = (_from_version_1,)
