"""The fields that say whether an instance is drawn, and as which model."""

from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import numbers, read_whole_numbers, refuse, shaped
from manymesh.scene.sets.fields.field import Field


class Visible(Field):
    name, default = "visible", np.ones(1, bool)

    def check(self, value: Any) -> Array:
        rows = shaped(self.name, numbers(self.name, value), ())
        if rows.dtype.kind == "f":
            refuse(self.name, rows, ~np.isnan(rows), "it must be true or false")
        return rows.astype(bool, copy=False)


class MeshNumber(Field):
    name, default = "mesh", np.zeros(1, np.int32)
    is_optional = True

    def check(self, value: Any) -> Array:
        rule = "it is a whole number from 0: a place in the set's list of models"
        return read_whole_numbers(self.name, value, np.int32, 0, rule)


def check_meshes(rows: Array, model_count: int) -> None:
    if not model_count:
        raise ValueError("mesh= chooses among a list of models, as in scene.add([a, b], mesh=...)")
    refuse("mesh", rows, rows < model_count, f"this set's models run from 0 to {model_count - 1}")
