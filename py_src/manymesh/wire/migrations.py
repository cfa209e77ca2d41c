"""Brings the scene in an older file up to the present version, so that it shows as it did."""

from dataclasses import dataclass, replace

import numpy as np

from manymesh.formats import limits
from manymesh.model.transform import Array
from manymesh.scene.columns.reading import read_column
from manymesh.scene.feed import Columns
from manymesh.scene.sets.data import TOOLTIP
from manymesh.scene.sets.rows import are_alike
from manymesh.wire.columns import checked_ids
from manymesh.wire.data import plain_column
from manymesh.wire.format import Fields

_MOST_TOOLTIP_VALUES = 256_000_000
_USUAL_IN_VERSION_1: dict[str, Fields] = {
    "PointSet": {"size_px": 3, "color": "#3d8fd9"},
    "LineSet": {"width_px": 2, "color": "#3d8fd9"},
    "SegmentSet": {"radius": 0.1},
    "SphereSet": {},
    "ArrowSet": {"least_px": 20},
}
_SIZE_OF = {
    "PointSet": ("size_px", "@size_px"),
    "LineSet": ("width_px", "@size_px"),
    "SegmentSet": ("radius", "scale"),
    "SphereSet": ("radius", "scale"),
}


@dataclass(frozen=True, eq=False)
class TooltipBatch:
    """What one call gave, in version 1. An id's tooltip is in the last batch that has it."""

    ids: Array
    columns: dict[str, Array]  # By heading, with a row for each id or one for all.


def migrate(message: Fields, version: int) -> None:
    """Changes a decoded scene in place."""
    for step in _FROM_EACH_VERSION[version - 1 :]:
        step(message)


def _from_version_1(message: Fields) -> None:
    for entries in message.get("sets", ()):
        if (kind := entries["new"]["kind"]) in _USUAL_IN_VERSION_1:
            blocks = entries.get("added") or [{"columns": {}}]
            entries["new"]["usual"] = _usual(kind, blocks[0]["columns"])
        if kind == "ArrowSet":
            entries["new"]["columns"]["@arrow_least_px"] = np.zeros((0, 1), np.float32)
            for block in entries.get("added", ()):
                block["columns"]["@arrow_least_px"] = np.full((1, 1), 20, np.float32)
        if batches := entries.pop("tooltips", None):
            entries["data"] = {"written": _tooltip_columns(batches, entries.get("added", ()))}
    _start_at_0(message)


def _tooltip_columns(batches: list[TooltipBatch], added: list[Fields]) -> list[Fields]:
    untold = np.concatenate([np.zeros(0, np.int64), *(checked_ids(rows["ids"]) for rows in added)])
    values = sum(len(batch.ids) * len(batch.columns) for batch in batches)
    limits.check("", values, _MOST_TOOLTIP_VALUES, "values in tooltips")
    written: list[Fields] = []
    for batch in reversed(batches):
        ids = checked_ids(batch.ids)
        if any(len(each) not in (1, len(ids)) for each in batch.columns.values()):
            raise ValueError("tooltips need a row for each id")
        rows, untold = np.flatnonzero(np.isin(ids, untold)), untold[~np.isin(untold, ids)]
        written[:0] = [
            plain_column(TOOLTIP + heading, ids[rows], read_column(each).take(rows % len(each)))
            for heading, each in batch.columns.items()
            if len(rows)
        ]
    return written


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
