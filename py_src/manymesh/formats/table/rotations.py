"""A table's angles to quaternions."""

import math
from typing import Any

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.table.columns import AXES, DEGREES_PER_UNIT
from manymesh.formats.table.sheet import Sheet
from manymesh.model.problems import FormatError

# The axes of roll, pitch and yaw: as in robotics where Z is up, and as in games where Y is.
_ATTITUDE_AXES = {"z": "xyz", "y": "zxy"}


def read_rotations(sheet: Sheet, up: str) -> Array | None:
    for prefix in "qr":
        roles = [prefix + axis for axis in "xyzw"]
        if sheet.has(*roles):
            quaternions = sheet.stack(roles, 0)
            quaternions[np.linalg.norm(quaternions, axis=1) == 0] = (0, 0, 0, 1)
            unit: Array = quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)
            return unit
    if any(map(sheet.has, ("qx", "qy", "qz", "qw"))):
        raise FormatError(sheet.file, "a quaternion needs all four columns: qx, qy, qz and qw")
    turns = _turns(sheet, up)
    if sheet.has("bearing") and not turns:
        message = "does not turn the copies; name it 'yaw', for degrees anticlockwise"
        sheet.report("note", f"the column {sheet.heading('bearing')!r} {message}")
    degrees = {role: _degrees(sheet, role) for role in turns}
    used = {role: angles for role, angles in degrees.items() if angles is not None}
    if not used:
        return None
    _note_if_like_radians(sheet, used)
    rotations = np.array([[0, 0, 0, 1.0]])
    for role, angles in used.items():  # Each turns what the earlier ones left, about a fixed axis.
        rotations = _product(_about(turns[role], angles), rotations)
    return rotations


def _about(axis: str, degrees: Array) -> Array:
    quaternions = np.zeros((len(degrees), 4))
    halves = np.radians(degrees) / 2
    quaternions[:, AXES.index(axis)], quaternions[:, 3] = np.sin(halves), np.cos(halves)
    return quaternions


def _product(after: Array, before: Array) -> Array:
    (v, s), (w, t) = ((each[:, :3], each[:, 3:]) for each in (after, before))
    return np.hstack([s * w + t * v + np.cross(v, w), s * t - (v * w).sum(axis=1, keepdims=True)])


def upright(fields: dict[str, Any], model_up: str, up: str) -> dict[str, Any]:
    """The same placements, for a model whose own up may be the other axis."""
    if model_up not in ("y", "z"):
        raise ValueError(f"model_up is {model_up!r}; choose 'y' or 'z'")
    if model_up == up:
        return fields
    turn = _about("x", np.array([90.0 if up == "z" else -90.0]))
    rotations = fields.get("rotation", np.tile([0, 0, 0, 1.0], (len(fields["position"]), 1)))
    # Scale applies before the turn, and so along the model's own axes.
    scale = {"scale": fields["scale"][:, [0, 2, 1]]} if "scale" in fields else {}
    return {**fields, "rotation": _product(rotations, turn), **scale}


def _turns(sheet: Sheet, up: str) -> dict[str, str]:
    """The axis of each column of angles, in the order in which they apply."""
    if not any(sheet.has("r" + axis) for axis in AXES):
        turns = dict(zip(("roll", "pitch", "rotation"), _ATTITUDE_AXES[up], strict=True))
        return {role: axis for role, axis in turns.items() if sheet.has(role)}
    for role in filter(sheet.has, ("roll", "pitch")):
        message = "is not used, since others give the angles about x, y or z"
        sheet.report("warning", f"the column {sheet.heading(role)!r} {message}")
    if sheet.has("rotation", "r" + up):
        both = f"{sheet.heading('rotation')!r} and {sheet.heading('r' + up)!r}"
        raise FormatError(sheet.file, f"the columns {both} both turn about {up}; rename one")
    turns = {
        "rotation" if axis == up and sheet.has("rotation") else "r" + axis: axis for axis in AXES
    }
    return {role: axis for role, axis in turns.items() if sheet.has(role)}


def _degrees(sheet: Sheet, role: str) -> Array | None:
    unit, heading = sheet.units[role], sheet.heading(role)
    try:
        angles = sheet.numbers(role, 0)
    except FormatError as error:
        # These are also the words for a football pitch and a payroll.
        if role not in ("roll", "pitch") or sheet.has("rotation"):
            raise
        sheet.report("warning", f"{error.problem.message}, so the column turns nothing")
        return None
    if unit not in DEGREES_PER_UNIT:
        message = f"the column {heading!r} is read as degrees, since {unit!r} is not a known unit"
        sheet.report("warning", message)
    return angles * DEGREES_PER_UNIT.get(unit, 1)


def _note_if_like_radians(sheet: Sheet, degrees: dict[str, Array]) -> None:
    bare = {role: angles for role, angles in degrees.items() if not sheet.units[role]}
    angles = np.abs(np.concatenate([[0], *bare.values()]))
    if 0.5 < angles.max() <= math.tau + 0.01 and (angles % 0.5).any():
        heading = sheet.heading(list(bare)[-1])
        message = f"the angles are read as degrees, though all are small; {heading + ' (rad)'!r}"
        sheet.report("note", f"{message} would say that they are radians")
