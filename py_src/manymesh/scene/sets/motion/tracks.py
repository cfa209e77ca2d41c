"""What keyframes can hold. Each track is blended as the user gave it, and only then becomes a pose.

So a segment's ends move in straight lines, where a blend of its rotation would swing them.
"""

from collections.abc import Callable, Collection
from itertools import combinations
from typing import NamedTuple

import numpy as np

from manymesh.model.rotations import rotation_onto, slerp, swing
from manymesh.model.transform import Array, compose
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields.transform import arrow_shape, segment_shape


def _straight(first: Array, second: Array, blend: float) -> Array:
    blended: Array = first + (second - first) * blend
    return blended


def _held(first: Array, second: Array, blend: float) -> Array:
    return first


class Track(NamedTuple):
    width: int | None  # None if that depends on the model.
    changes: tuple[str, ...]  # Among the fields that every set has.
    blend: Callable[[Array, Array, float], Array] = _straight
    kind: str = "f"  # Of its dtype.


_POSE = "position", "rotation", "scale"
SEGMENT_TRACKS = "start", "end", "radius"
FLAG_TRACKS = "visible", "present"
PLACE_TRACKS = "position", "start", "end"

TRACKS = {
    "position": Track(3, ("position",)),
    "rotation": Track(4, ("rotation",), slerp),
    "direction": Track(3, ("rotation",), swing),
    "scale": Track(3, ("scale",)),
    "vector": Track(3, ("rotation", "scale")),
    "start": Track(3, _POSE),
    "end": Track(3, _POSE),
    "radius": Track(1, _POSE),
    "color": Track(4, ("color",)),
    "visible": Track(1, ("visible",), _held, "b"),  # In place of the field.
    "present": Track(1, ("visible",), _held, "b"),  # As well as it: false where a place was NaN.
    "joints": Track(None, ()),  # posing.py plays these two.
    "link_poses": Track(None, ()),
    "clock": Track(1, (), _held, "b"),  # It only keeps the time, for a surface's keyframes.
}


def refuse_clashes(names: Collection[str]) -> None:
    for one, other in combinations(names, 2):
        are_kin = any({one, other} <= {*kin} for kin in (SEGMENT_TRACKS, FLAG_TRACKS))
        if not (are_kin or {*TRACKS[one].changes}.isdisjoint(TRACKS[other].changes)):
            raise ValueError(f"give either {one} or {other}; not both")


def posed(own: Columns, now: Columns) -> Columns:
    """The fields that the tracks change, from instances' own values and the tracks' at a moment."""
    changed = {name: now[name] for name in (*_POSE, "color") if name in now}
    if "direction" in now:
        changed["rotation"] = rotation_onto(now["direction"])
    if "vector" in now:
        changed |= arrow_shape(now["vector"])
    if not now.keys().isdisjoint(SEGMENT_TRACKS):
        segment = segment_fields(own) | now
        changed["position"] = segment["start"]
        changed |= segment_shape(segment["start"], segment["end"], segment["radius"])
    if not now.keys().isdisjoint(FLAG_TRACKS):
        visible = now["visible"][:, 0] if "visible" in now else own["visible"]
        changed["visible"] = visible & now["present"][:, 0] if "present" in now else visible
    return changed


def segment_fields(own: Columns) -> Columns:
    """A segment's start, end and radius, from its position, rotation and scale."""
    span = compose(own["rotation"], own["scale"])[:, :, 2]
    end = np.add(own["position"], span, dtype=np.float64)
    return {"start": own["position"], "end": end, "radius": abs(own["scale"][:, :1])}
