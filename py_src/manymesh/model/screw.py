"""Blends poses that are far apart. shaders/deform/fade.glsl does the same."""

import numpy as np

from manymesh.model.transform import Array, determinants


def screwed(first: Array, second: Array, blend: float) -> Array:
    """Between (N, 3, 4) matrices. Each point swings along an arc, so a rigid part keeps its shape.

    A straight blend would shrink a limb that turns, and at half a turn flatten it.
    """
    axis, angle = _turns(first[:, :, :3].astype(float), second[:, :, :3].astype(float))
    chords, axis, half = second - first, axis[:, :, None], np.maximum(angle / 2, 1e-3)
    along = axis * (axis * chords).sum(axis=1, keepdims=True)
    ratio, lag = (
        e[:, None, None] for e in (np.sin(blend * half) / np.sin(half), (blend - 1) * half)
    )
    swung = (chords - along) * np.cos(lag) + np.cross(axis, chords, axis=1) * np.sin(lag)
    blended: Array = first + blend * along + ratio * swung
    return blended


def _turns(first: Array, second: Array) -> tuple[Array, Array]:
    """The axes and angles from one to the other. A joint that has shrunk away has no turn."""
    cofactors = np.cross(first[:, [1, 2, 0]], first[:, [2, 0, 1]])
    turn = second @ cofactors.swapaxes(1, 2) * np.sign(determinants(first))[:, None, None]
    size = np.sqrt((turn * turn).sum(axis=(1, 2)) / 3)[:, None, None]
    turn = np.where(size > 0, turn / np.where(size > 0, size, 1), np.eye(3))
    sines = (turn - turn.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] / 2
    cosine = (np.trace(turn, axis1=1, axis2=2) - 1) / 2
    # Near half a turn the sines vanish, and the axis is in the symmetric part.
    outer = turn + turn.swapaxes(1, 2) - 2 * cosine[:, None, None] * np.eye(3)
    longest = outer[np.arange(len(turn)), np.diagonal(outer, axis1=1, axis2=2).argmax(axis=1)]
    longest *= np.where((longest * sines).sum(axis=1, keepdims=True) < 0, -1, 1)
    axis = np.where(cosine[:, None] < 0, longest, sines)
    axis /= np.maximum(np.linalg.norm(axis, axis=1, keepdims=True), 1e-20)
    return axis, np.arctan2(np.linalg.norm(sines, axis=1), cosine)
