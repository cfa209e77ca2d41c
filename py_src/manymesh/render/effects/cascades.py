"""Decides which parts of the world the sun's shadow maps cover. No GL.

A cascade is a square seen from the sun. Its size changes only in steps and its centre only by
whole texels, so shadow edges stand still while the camera moves.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]

_AHEAD = 0.7  # How far a cascade's centre lies in front of the eye, in radii.
_FAR_PER_NEAR = 4.0
_USABLE = 0.85  # Shadows fade out over the rest of the radius; see shadows.py.


class Cascade(NamedTuple):
    center: Vector
    radius: float
    clip_from_center: NDArray[np.float64]  # Orthographic; acts on positions minus `center`.
    radii_from_depth: tuple[float, float]  # Scale and offset, to radii behind the centre.

    def clip_from(self, origin: Vector) -> NDArray[np.float64]:
        """The same projection, acting on positions minus `origin`."""
        matrix = self.clip_from_center.copy()
        matrix[:3, 3] += matrix[:3, :3] @ (origin - self.center)
        return matrix


def fit_cascades(
    eye: Vector,
    target: Vector,
    to_sun: Sequence[float],
    bounds: NDArray[np.float64],
    tile_px: int,
    reach: float | None = None,
    orthographic: bool = False,
) -> list[Cascade]:
    """One cascade if it can hold the whole scene, else a near and a far one.

    Without `reach`, they scale with the distance from the eye to its target. Parallel rays see
    no more in the distance, so their cascades lie around the target.
    """
    focus = math.dist(eye, target)
    near = stepped(focus if reach is None else reach / (_AHEAD + _USABLE) / _FAR_PER_NEAR)
    whole = stepped((math.dist(*bounds) or focus) / 2 / _USABLE * 1.01)
    start, forward = (target, np.zeros(3)) if orthographic else (eye, (target - eye) / focus)
    everything = bounds.mean(axis=0), whole
    if whole <= near * 1.3:
        circles = [everything]
    else:
        far = near * _FAR_PER_NEAR
        circles = [
            (start + forward * (near * _AHEAD), near),
            everything if whole <= far else (start + forward * (far * _AHEAD), far),
        ]
    axes = sun_axes(*to_sun)
    return [cascade_around(center, radius, axes, bounds, tile_px) for center, radius in circles]


def stepped(radius: float) -> float:
    # The odd phase keeps round distances, which cameras often orbit at, away from a step.
    return float(2 ** ((math.ceil(math.log2(radius) * 3 - 0.137) + 0.137) / 3))


def sun_axes(x: float, y: float, z: float) -> NDArray[np.float64]:
    """Rows right, up and towards the sun, right-handed."""
    length = math.hypot(x, y, z)
    x, y, z = x / length, y / length, z / length
    level = math.hypot(x, z)
    right_x, right_z = (z / level, -x / level) if level > 1e-9 else (1.0, 0.0)
    up = y * right_z, z * right_x - x * right_z, -y * right_x
    return np.array([(right_x, 0.0, right_z), up, (x, y, z)])


def cascade_around(
    center: Vector, radius: float, axes: NDArray[np.float64], bounds: Vector, tile_px: int
) -> Cascade:
    texel = 2 * radius / tile_px
    center = (np.rint(axes @ center / texel) * texel) @ axes
    # Casters may stand anywhere between the square and the sun, up to where the scene ends.
    low, high = (bounds - center).tolist()
    towards_sun = min(
        ((high[axis] if share > 0 else -low[axis]) + 1.5 * radius) / abs(share)
        for axis, share in enumerate(axes[2].tolist())
        if abs(share) > 1e-6
    )
    top = max(towards_sun, radius)
    depth = top + radius
    matrix = np.identity(4)
    matrix[:3, :3] = axes * np.array([[1 / radius], [1 / radius], [-2 / depth]])
    matrix[2, 3] = 2 * top / depth - 1
    return Cascade(center, radius, matrix, (depth / 2 / radius, (depth / 2 - top) / radius))
