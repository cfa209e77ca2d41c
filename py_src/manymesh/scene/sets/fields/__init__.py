"""The table of fields, and the reading of what users give for them into columns.

A column is an array with one row per instance, or a single row that stands for all. Nothing
here keeps or changes an input, so a call that fails here has changed nothing.

To add a field, write a `Field` in a module of this folder and list it in `FIELDS`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.rotations import rotation_onto
from manymesh.model.transform import Array
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import clips, joints, paint, paths, selected, shown, transform
from manymesh.scene.sets.fields.attributes import (
    ATTRIBUTE,
    MAX_ATTRIBUTES,
    SIZE_PX,
    Attribute,
    read_attributes,
)
from manymesh.scene.sets.fields.checks import MAX_INSTANCES, check_count, check_finite, read_vectors
from manymesh.scene.sets.fields.clips import CLIP_FIELDS
from manymesh.scene.sets.fields.field import Field, Format

__all__ = [
    "ATTRIBUTE",
    "CLIP_FIELDS",
    "MAX_ATTRIBUTES",
    "MAX_INSTANCES",
    "SIZE_PX",
    "Field",
    "Format",
    "check_count",
    "check_finite",
]

FIELDS: dict[str, Field] = {
    field.name: field
    for field in (
        transform.Position(),
        transform.Rotation(),
        transform.Scale(),
        transform.Linear(),
        transform.Factors(),
        paint.Color(),
        paint.Light(),
        paint.Layer(),
        shown.Visible(),
        selected.Selected(),
        shown.MeshNumber(),
        clips.ClipNumber(),
        clips.Phase(),
        clips.Speed(),
        joints.Joints(),
        joints.LinkPoses(),
        clips.FadeFrom(),
        clips.Fade(),
        paths.Path(),
        paths.PathColors(),
    )
}
DEFAULTS: Columns = {name: field.default for name, field in FIELDS.items()}
_SHORTHANDS = "direction", "matrix", "attributes"  # Each stands for one or more other fields.
_OF_FLEETS = "joints", "link_position", "link_rotation"


class Checked(NamedTuple):
    """A column that a kind of set has made from its own fields, and checked."""

    rows: Array


def field_of(name: str, rows: Array) -> Field:
    """The field of a column. One that is not in the table is described by its rows."""
    if name in FIELDS:
        return FIELDS[name].for_rows(rows)
    if name.startswith(ATTRIBUTE):
        return Attribute(name[1:], rows.shape[1])
    field = Field()
    field.name, field.default = name, np.zeros((1, *rows.shape[1:]), rows.dtype)
    return field


def canonical_columns(columns: Columns) -> Columns:
    return {name: field_of(name, rows).canonical(rows) for name, rows in columns.items()}


def read_fields(
    given: Mapping[str, Any],
    widths: Mapping[str, int] | None = None,
    count: int | None = None,
    source: str = "the selection",
) -> Columns:
    """Columns for the values that are not None.

    `widths` names the only attributes allowed. The columns must fit the `count` rows of `source`.
    """
    columns: Columns = {}
    for name, value in given.items():
        if type(value) is Checked:
            columns[name] = value.rows
        elif name in FIELDS and FIELDS[name].is_public:
            if value is not None:
                columns[name] = FIELDS[name].check(value)
        elif name in _OF_FLEETS:
            raise ValueError(f"{name}= is for scene.add, with a robot such as mm.load('arm.urdf')")
        elif name not in _SHORTHANDS:
            known = ", ".join([*(n for n in FIELDS if FIELDS[n].is_public), *_SHORTHANDS])
            raise TypeError(f"unknown field {name!r}; the fields are {known}")
    if given.get("direction") is not None:
        if "rotation" in columns or given.get("matrix") is not None:
            raise ValueError("give either direction, or rotation or matrix; not both")
        columns["rotation"] = rotation_onto(read_vectors("direction", given["direction"]))
    if given.get("matrix") is not None:
        if columns.keys() & {"position", "rotation", "scale"}:
            raise ValueError("give either matrix, or position, rotation and scale; not both")
        columns["position"], columns["linear"] = transform.read_matrices(given["matrix"])
    if given.get("attributes") is not None:
        columns |= read_attributes(given["attributes"], widths)
    if count is not None and {*map(len, columns.values())} - {1, count}:
        count_rows(columns, count, source)
    if count == 3:
        transform.refuse_ambiguous_scale(given, count)
    return columns


def count_rows(columns: Columns, count: int | None = None, source: str = "the selection") -> int:
    """How many instances the columns describe; `count` is how many they must."""
    for name, column in columns.items():
        label = "matrix" if name == "linear" else name.lstrip(ATTRIBUTE)
        if len(column) == 1:
            continue
        if count is None:
            count, source = len(column), label
        elif len(column) != count:
            raise ValueError(f"{label} has {len(column)} rows, but {source} has {count}")
    return 1 if count is None else count
