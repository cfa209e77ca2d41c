"""The fields that pose a robot. Each is as wide as its robot needs."""

from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import check_finite, numbers
from manymesh.scene.sets.fields.field import Field

JOINTS, LINKS = "joints", "link_poses"


class Joints(Field):
    """No shader reads it as an input: render/deform/joints.py keeps it in a table."""

    name, default = JOINTS, np.zeros((1, 1), np.float32)
    is_optional, is_public = True, False

    def for_rows(self, rows: Array) -> Field:
        field = type(self)()
        field.default = np.zeros((1, *rows.shape[1:]), np.float32)
        return field

    def check(self, value: Any) -> Array:
        rows = (
            value
            if type(value) is np.ndarray and value.dtype.char in "fd"
            else numbers(self.name, value)
        )
        if rows.ndim != 2:
            raise ValueError(f"the column {self.name} cannot be shaped {rows.shape}")
        if rows.dtype.char == "f":
            return check_finite(self.name, rows)
        return check_finite(self.name, rows.astype(np.float64, copy=False)).astype(np.float32)


class LinkPoses(Joints):
    """Poses that were assigned, in the robot's own space; zeros for one that its joints pose.

    Each link has eight numbers, as the GPU reads them: a position, a 1, and a quaternion.
    """

    name = LINKS
