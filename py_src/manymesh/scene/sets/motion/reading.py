"""Turns the keyframes that a user gives into tracks, checked and copied."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array, decompose, lengths
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import count_rows, field_of
from manymesh.scene.sets.fields.checks import read_sizes, read_vectors
from manymesh.scene.sets.fields.paths import PATH_COLOR
from manymesh.scene.sets.motion.tracks import PLACE_TRACKS, TRACKS

Reader = Callable[[dict[str, Any]], Columns]
_PLACE_AXES = {**dict.fromkeys(PLACE_TRACKS, 1), "matrix": 2}  # How many one value has.


def read_tracks(
    given: Mapping[str, Any], count: int, track_of: Mapping[str, str], read: Reader
) -> Columns:
    """`track_of` names the fields that are kept as given. `read` makes columns of the others."""
    fields = {name: _keyframes(name, each) for name, each in given.items()}
    sizes = {name: len(each) for name, each in fields.items()}
    if len(set(sizes.values())) > 1:
        raise ValueError(f"all need the same number of keyframes; got {sizes}")
    present = _bridge_gaps(fields, count)
    found: dict[str, list[Array]] = {}
    for number, values in enumerate(zip(*fields.values(), strict=True)):
        try:
            columns = _keyframe(dict(zip(fields, values, strict=True)), count, track_of, read)
            if number and columns.keys() != found.keys():
                raise ValueError("a value is missing")
        except ValueError as error:
            raise ValueError(f"keyframe {number}: {error}") from None
        if not columns or not columns.keys() <= TRACKS.keys():
            raise ValueError(
                "keyframes can move, turn, size, colour and hide instances; "
                f"got {', '.join(fields)}"
            )
        for name, rows in columns.items():
            found.setdefault(name, []).append(rows.reshape(len(rows), -1))
    tracks = {name: np.array(np.broadcast_arrays(*each)) for name, each in found.items()}
    return tracks if present is None else tracks | {"present": present[:, :, None]}


def _keyframes(name: str, value: Any) -> list[Any]:
    refuse_masked(name, value)
    value = np.asarray(value) if hasattr(value, "__array__") else value
    if isinstance(value, str | Mapping) or not np.iterable(value) or not (each := list(value)):
        raise ValueError(f"{name} needs a value for each keyframe; got {value!r:.60}")
    return each


def _keyframe(
    values: dict[str, Any], count: int, track_of: Mapping[str, str], read: Reader
) -> Columns:
    kept: Columns = {}
    for name in [name for name in values if name in track_of]:
        if track_of[name] in kept:
            raise ValueError(f"give either position or {track_of[name]}; not both")
        rows = (read_sizes if name == "radius" else read_vectors)(name, values.pop(name))
        kept[track_of[name]] = _units(rows) if name == "direction" else rows
    count_rows(kept, count, "the set")
    columns = {name: field_of(name, rows).decoded(rows) for name, rows in read(values).items()}
    if "linear" in columns:
        columns["rotation"], columns["scale"] = decompose(columns.pop("linear"))
    if not any(columns.get(PATH_COLOR, ())):  # Any lines have one colour each.
        columns.pop(PATH_COLOR, None)
    return kept | columns


def _units(vectors: Array) -> Array:
    """No direction at all leaves a model as it is, along +Z."""
    length = lengths(vectors)
    return np.where(length > 0, vectors / np.where(length > 0, length, 1), (0, 0, 1)).astype("f4")


def _bridge_gaps(fields: dict[str, list[Any]], count: int) -> Array | None:
    """Which instances each keyframe has, if a NaN place says that some are absent.

    Their values, where those are NaN, are replaced by the last ones before the gap. So an instance
    holds still until it vanishes, and no bounds or blend ever meets a NaN.
    """
    stacks = {name: each for name in fields if (each := _with_gaps(fields[name])) is not None}
    gaps: dict[str, Any] = {}
    for name, stack in stacks.items():
        is_by_instance = stack.ndim - 1 > _PLACE_AXES.get(name, 0) and stack.shape[1] == count
        stacks[name] = stack if is_by_instance else stack[:, None]
        gaps[name] = np.isnan(stacks[name]).reshape(*stacks[name].shape[:2], -1).any(axis=2)
    if not (absences := [gaps[name] for name in gaps if name in _PLACE_AXES]):
        return None
    absent: Any = reduce(np.logical_or, absences)
    for name, stack in stacks.items():
        gap = gaps[name] & (absent if gaps[name].shape[1] == count else absent.all(1)[:, None])
        if gap.all():
            raise ValueError(f"{name} is NaN in every keyframe")
        # Before an instance first appears, it has its first values; if it never does, another's.
        rows = np.where(gap.all(axis=0), gap.all(axis=0).argmin(), np.arange(gap.shape[1]))
        last = stack[gap.argmin(axis=0)[rows], rows]
        for keyframe, is_gap in zip(stack, gap, strict=True):
            keyframe[is_gap] = last[is_gap]
            last = keyframe
        fields[name] = list(stack if stack.shape[1] == count > 1 else stack[:, 0])
    return np.asarray(~absent)


def _with_gaps(keyframes: list[Any]) -> Array | None:
    """A copy of them as one array, if they are floats among which is a NaN."""
    try:
        arrays = [np.asarray(each) for each in keyframes]
        if any(each.dtype.kind == "f" and np.isnan(each.min()) for each in arrays):
            stack = np.array(np.broadcast_arrays(*arrays))
            return stack if stack.dtype.kind == "f" else None
    except ValueError:  # The field's own check says what is wrong with them.
        pass
    return None
