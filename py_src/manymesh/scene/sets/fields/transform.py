"""The fields that place an instance.

A set has `rotation` and `scale` until it is given a matrix. From then on it has `linear`, which is
a scale, then a shear, then a rotation.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from manymesh.model.rotations import are_rotations, rotation_onto
from manymesh.model.transform import Array, compose, decompose, lengths, shear_of
from manymesh.scene.sets.fields.checks import (
    MAX_INSTANCES,
    check_finite,
    numbers,
    read_vectors,
    refuse,
    shaped,
    sum_of_squares,
)
from manymesh.scene.sets.fields.field import Field

_LAST_ROW = np.array([0.0, 0.0, 0.0, 1.0])
_FLOATS = np.dtype(np.float32), np.dtype(np.float64)


class Position(Field):
    """It stays float32 for as long as that holds it."""

    name, default, input = "position", np.zeros((1, 3)), "mm_position"

    def check(self, value: Any) -> Array:
        is_ready = type(value) is np.ndarray and value.shape[1:] == (3,) and value.dtype in _FLOATS
        if is_ready and len(value) <= MAX_INSTANCES:  # As in most frames, where each call counts.
            return check_finite(self.name, value)
        return read_vectors(self.name, value)


class Rotation(Field):
    name, default, input = "rotation", np.array([[0, 0, 0, 1]], np.float32), "mm_rotation"

    def check(self, value: Any) -> Array:
        array = numbers(self.name, value.as_quat() if hasattr(value, "as_quat") else value)
        if array.shape[-2:] == (3, 3):
            matrices = shaped(self.name, array, (3, 3), np.float64)
            rule = "a rotation matrix must not scale, shear or mirror; for that, give matrix="
            with np.errstate(all="ignore"):
                refuse(self.name, matrices, are_rotations(matrices), rule)
            return decompose(matrices)[0]
        rows = shaped(self.name, array, (4,), np.float32)
        if not sum_of_squares(rows) < 1e30 or np.count_nonzero(rows[:, 3]) < len(rows):
            squares = np.einsum("ij,ij->i", rows, rows)
            good = (squares > 1e-30) & (squares < 1e30)
            refuse(self.name, rows, good, "a quaternion (x, y, z, w) must be finite and not zero")
        return rows


class Scale(Field):
    """One that is the same on every axis is kept as one number."""

    name, default, input = "scale", np.ones((1, 3), np.float32), "mm_scale"

    def check(self, value: Any) -> Array:
        array = numbers(self.name, value)
        if array.ndim <= 1 and array.size != 3:
            array = array.reshape(-1, 1)
        width = 1 if array.shape[1:] == (1,) else 3
        return check_finite(self.name, shaped(self.name, array, (width,), np.float32))

    def decoded(self, rows: Array) -> Array:
        return rows if rows.shape[1] == 3 else rows.repeat(3, axis=1)


class Linear(Field):
    """With `position`, what `matrix=` gives."""

    name, default, input = "linear", np.eye(3, dtype=np.float32)[None], "mm_linear"
    is_optional, is_public = True, False

    def pack(self, rows: Array) -> Array:
        return super().pack(rows.swapaxes(1, 2))  # GLSL reads a mat3 by columns.


class Factors(Field):
    """The rotation, scale and shear from which `linear` was made, where it cannot give them back.

    That is where a scale is zero or negative. Other rows hold zeros, and a row no longer counts
    once it does not make its matrix.
    """

    name, default = "factors", np.zeros((1, 4 + 3 + 9), np.float32)
    is_optional, is_public = True, False


def factors_of(linear: Array, factors: Array) -> tuple[Array, Array, Array]:
    """The rotation, scale and shear of some rows of a set of matrices."""
    rotation, scale = decompose(linear)
    shear = shear_of(linear, rotation, scale)
    if len(known := np.flatnonzero(factors[:, :4].any(axis=1))):
        kept, actual = factors[known], linear[known]
        parts = kept[:, :4], kept[:, 4:7], kept[:, 7:].reshape(-1, 3, 3)
        off = abs(_sheared(*parts) - actual).max(axis=1)
        fits = (off <= 1e-5 * abs(actual).max(axis=1)).all(axis=1)
        for worked_out, part in zip((rotation, scale, shear), parts, strict=True):
            worked_out[known[fits]] = part[fits]
    return rotation, scale, shear


def matrix_columns(rotation: Array, scale: Array, shear: Array | None = None) -> dict[str, Array]:
    """What a set of matrices keeps of those. Each is one row, or one for each instance."""
    scale, factors = Scale().decoded(scale), Factors.default
    if shear is None:
        linear, shear = compose(rotation, scale), Linear.default
    else:
        linear = _sheared(rotation, scale, shear)
    if len(linear) and scale.min() <= 0:
        factors = np.empty((len(linear), factors.size), np.float32)
        factors[:, :4], factors[:, 4:7], factors[:, 7:] = rotation, scale, shear.reshape(-1, 9)
        factors *= scale.min(axis=1, keepdims=True) <= 0
    return {"linear": linear, "factors": factors}


def _sheared(rotation: Array, scale: Array, shear: Array) -> Array:
    turn = compose(rotation.astype(np.float64), Scale.default, np.float64)
    linear: Array = (turn @ shear * scale[:, None]).astype(np.float32)
    return linear


def arrow_shape(vector: Array) -> dict[str, Array]:
    """The rotation and scale of a unit arrow along +Z. Its girth follows its length."""
    return {"rotation": rotation_onto(vector), "scale": lengths(vector)}


def segment_shape(start: Array, end: Array, radius: Array) -> dict[str, Array]:
    """The rotation and scale of a unit cylinder along +Z."""
    vector = np.subtract(end, start, dtype=np.float64)
    radius, length = np.broadcast_arrays(radius, lengths(vector))
    # With no length it has no direction, so it is flattened to nothing. x keeps its radius.
    scale = np.hstack([radius, radius * (length > 0), length])
    return {"rotation": rotation_onto(vector), "scale": scale}


def read_matrices(value: Any) -> tuple[Array, Array]:
    """The position and the linear part of what was given as `matrix=`."""
    if np.shape(value)[-2:] != (4, 4) and np.size(value):
        raise ValueError(f"matrix must be shaped (4, 4) or (N, 4, 4); got {np.shape(value)}")
    rows = check_finite("matrix", shaped("matrix", numbers("matrix", value), (4, 4), np.float64))
    off = rows[:, 3] - _LAST_ROW
    if sum_of_squares(off) > 1e-10:
        rule = "its last row must be 0, 0, 0, 1 (translation goes in the last column)"
        refuse("matrix", rows, abs(off) <= 1e-5, rule)
    return rows[:, :3, 3], rows[:, :3, :3].astype(np.float32)


def refuse_ambiguous_scale(given: Mapping[str, Any], count: int) -> None:
    """For three instances, an array of three could be a scale for each, or one for each axis."""
    scale = given.get("scale", 1)
    if count == 3 and not isinstance(scale, tuple) and np.shape(scale) == (3,) and np.ptp(scale):
        raise ValueError(
            "scale has 3 values for 3 instances; shape it (3, 1) for one value each, "
            "or give a tuple (x, y, z) to scale them all along each axis"
        )
