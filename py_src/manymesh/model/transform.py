"""Rotations, scales and matrices, many at a time. Quaternions are x, y, z, w."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def rotation_rows(quaternion: Array) -> list[list[Array]]:
    """The nine entries of the matrices of (4, N) quaternions, which need not be unit."""
    x, y, z, w = quaternion
    twice = 2 / (x * x + y * y + z * z + w * w)
    x2, y2, z2 = x * twice, y * twice, z * twice
    return [
        [1 - y * y2 - z * z2, x * y2 - w * z2, x * z2 + w * y2],
        [x * y2 + w * z2, 1 - x * x2 - z * z2, y * z2 - w * x2],
        [x * z2 - w * y2, y * z2 + w * x2, 1 - x * x2 - y * y2],
    ]


def compose(rotation: Array, scale: Array, dtype: Any = np.float32) -> Array:
    """(N, 3, 3) matrices that scale, then rotate."""
    rows = rotation_rows(np.ascontiguousarray(rotation.T))
    scaled: Array = np.array(rows, dtype) * np.asarray(scale.T, dtype)
    return scaled.transpose(2, 0, 1)


def determinants(linear: Array) -> Array:
    """Of (N, 3, 3) matrices; negative where one mirrors."""
    (a, b, c), (d, e, f), (g, h, i) = linear.transpose(1, 2, 0)
    result: Array = a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g)
    return result


def mirrors(shape: Array) -> Array:
    """For (N, 3, 3) matrices, or (N, 3) scales."""
    if shape.ndim == 3:
        return determinants(shape) < 0
    negative = shape < 0
    odd: Array = negative[:, 0] ^ negative[:, 1] ^ negative[:, 2]
    return odd


def transformed(linear: Array, point: Sequence[float] | Array) -> Array:
    """Each (3, 3) matrix times one point, or a point of its own, as (3, N) float64."""
    x, y, z = np.asarray(point, np.float64).T
    rows = linear.transpose(1, 2, 0)
    result: Array = rows[:, 0] * x + rows[:, 1] * y + rows[:, 2] * z
    return result


def lengths(vectors: Array) -> Array:
    """Of (N, 3) vectors, as (N, 1) float64."""
    found: Array = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    return found


def stretch(linear: Array) -> Array:
    """At least the most that each (3, 3) matrix lengthens any vector; exact without shear."""
    columns = np.ascontiguousarray(linear.transpose(2, 1, 0))
    gram = abs(np.einsum("irn,jrn->ijn", columns, columns))
    result: Array = np.sqrt(gram.sum(axis=1).max(axis=0))
    return result


def decompose(linear: Array) -> tuple[Array, Array]:
    """The rotation and scale nearest to each (3, 3) matrix. `shear_of` gives the rest."""
    linear = linear.astype(np.float64)
    scale = np.linalg.norm(linear, axis=1)
    scale[:, 0] *= np.where(determinants(linear) < 0, -1, 1)
    unit = linear / np.where(scale == 0, 1, scale)[:, None, :]
    # Where axes are squashed or aslant, they span less than a unit of volume.
    if (skew := determinants(unit) < 1 - 1e-12).any():
        left, _, right = np.linalg.svd(unit[skew])
        left[:, :, 2] *= np.sign(determinants(left @ right))[:, None]
        unit[skew] = left @ right
    (a, b, c), (d, e, f), (g, h, i) = unit.transpose(1, 2, 0)
    # Each row is the quaternion times one of its components; the longest is the most exact.
    multiples = np.array(
        [
            [1 + a - e - i, b + d, c + g, h - f],
            [b + d, 1 - a + e - i, f + h, c - g],
            [c + g, f + h, 1 - a - e + i, d - b],
            [h - f, c - g, d - b, 1 + a + e + i],
        ]
    )
    longest = np.einsum("iin->in", multiples).argmax(axis=0)
    rotation = multiples[longest, :, np.arange(len(linear))]
    rotation /= np.linalg.norm(rotation, axis=1, keepdims=True)
    return rotation.astype(np.float32), scale.astype(np.float32)


def shear_of(linear: Array, rotation: Array, scale: Array) -> Array:
    """What lies between the two in `linear = rotation @ shear @ scale`; none on a squashed axis."""
    is_squashed = (scale == 0)[:, None, :]
    unit = linear / np.where(is_squashed, 1, scale[:, None, :])
    turned_back = compose(rotation.astype(np.float64), np.ones((1, 3)), np.float64).swapaxes(1, 2)
    return np.where(is_squashed, np.eye(3), turned_back @ unit)


def affine(linear: Array, position: Array) -> Array:
    """(N, 4, 4) float64 matrices from their two parts."""
    matrix = np.zeros((len(position), 4, 4))
    matrix[:, :3, :3] = linear
    matrix[:, :3, 3] = position
    matrix[:, 3, 3] = 1
    return matrix


def world_bounds(linear: Array, position: Array, model_bounds: Array) -> Array:
    """[min, max] around a (2, 3) box, or (2, 3, N) boxes, under every one of the transforms."""
    centre, half = model_bounds.mean(axis=0), (model_bounds[1] - model_bounds[0]) / 2
    rows = linear.transpose(1, 2, 0)
    low, high = [], []
    for row, offset in zip(rows, position.T, strict=True):
        middle = offset + row[0] * centre[0] + row[1] * centre[1] + row[2] * centre[2]
        reach = abs(row[0]) * half[0] + abs(row[1]) * half[1] + abs(row[2]) * half[2]
        low.append((middle - reach).min())
        high.append((middle + reach).max())
    return np.array([low, high])


def about_axis(axis: Sequence[float] | Array, angle: float) -> Array:
    """The 4 x 4 matrix of a turn about a unit vector, in radians."""
    turn = np.array([[*np.multiply(axis, np.sin(angle / 2)), np.cos(angle / 2)]], np.float64)
    matrix: Array = affine(compose(turn, np.ones((1, 3)), np.float64), np.zeros((1, 3)))[0]
    return matrix
