"""Quaternions from the other ways in which people hold a rotation."""

import numpy as np

from manymesh.model.transform import Array, determinants

_TOLERANCE = 0.02  # A matrix that was printed to two decimals is still a rotation.


def rotation_onto(vectors: Array) -> Array:
    """The shortest turns of +Z onto (N, 3) vectors. Zero gives no turn, and -Z one about Y."""
    x, y, z = np.asarray(vectors.T, np.float64)
    aside = x * x + y * y
    reach = np.sqrt(aside + z * z) + abs(z)
    # Near -Z, length + z would cancel to nothing.
    w = np.where(z < 0, aside / np.where(reach > 0, reach, 1), reach)
    size = np.sqrt(aside + w * w)
    is_free = size == 0
    parts = [-y, np.where(is_free, z < 0, x), np.zeros_like(x), np.where(is_free, z >= 0, w)]
    quaternions: Array = np.array(parts) / np.where(is_free, 1, size)
    return np.ascontiguousarray(quaternions.T, np.float32)


def are_rotations(matrices: Array) -> Array:
    """Which of (N, 3, 3) matrices neither scale, shear nor mirror."""
    errors = abs(np.einsum("nki,nkj->nij", matrices, matrices) - np.eye(3))
    good: Array = (errors.reshape(-1, 9) <= _TOLERANCE).all(axis=1) & (determinants(matrices) > 0)
    return good


def slerp(first: Array, second: Array, blend: Array | float) -> Array:
    """Unit quaternions, along the last axis, on the short way between two and at an even pace."""
    first, second = (q / np.sqrt(_dots(q, q)) for q in (first, second))
    cosine = _dots(first, second)
    angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-6)
    onwards = np.copysign(np.sin(blend * angle), cosine)
    blended: Array = (first * np.sin((1 - blend) * angle) + second * onwards) / np.sin(angle)
    return blended


def swing(first: Array, second: Array, blend: float) -> Array:
    """From (N, 3) unit vectors towards others, the short way and at an even pace.

    Between opposite ones it passes +Z or, if they lie along Z, +X.
    """
    cosine = _dots(first, second)
    aside = second - first * cosine
    sine = np.sqrt(_dots(aside, aside))
    detour = np.where(abs(first[:, 2:]) < 0.999, (0, 0, 1) - first * first[:, 2:], (1, 0, 0))
    aside = np.where(sine > 1e-5, aside, detour)
    angle = np.arctan2(sine, cosine) * blend
    swung: Array = first * np.cos(angle) + aside / np.sqrt(_dots(aside, aside)) * np.sin(angle)
    return swung


def _dots(first: Array, second: Array) -> Array:
    dots: Array = np.einsum("...i,...i->...", first, second)[..., None]
    return dots


def turn_matrix(axis: Array, angle_rad: float) -> Array:
    """(3, 3): anticlockwise about a unit axis that points at the viewer."""
    cross = np.cross(np.eye(3), axis)
    matrix: Array = np.eye(3) + np.sin(angle_rad) * cross + (1 - np.cos(angle_rad)) * cross @ cross
    return matrix
