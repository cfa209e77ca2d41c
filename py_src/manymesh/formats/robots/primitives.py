"""The shapes that robots' files give by their sizes. Each is centred, with its length along Z."""

from functools import cache

import numpy as np

from manymesh.model.model import Mesh
from manymesh.model.shapes import turned

_SIDES = 24


@cache
def box() -> Mesh:
    """From -1 to 1."""
    square = np.array([(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1)])
    sides = [np.roll(square * (1, sign, sign), axis, 1) for axis in range(3) for sign in (1, -1)]
    triangles = (np.arange(0, 24, 4)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    return Mesh(np.vstack(sides), triangles, uvs=np.tile((square[:, :2] * (1, -1) + 1) / 2, (6, 1)))


@cache
def cylinder() -> Mesh:
    """Of radius 1, from -1 to 1."""
    return turned([(0, -1), (1, -1), (1, 1), (0, 1)], _SIDES)


@cache
def sphere() -> Mesh:
    """Of radius 1."""
    return capsule(1, 0)


def capsule(radius: float, half_length: float) -> Mesh:
    """The length is that between the centres of its ends."""
    quarter = np.linspace(0, np.pi / 2, _SIDES // 4 + 1)
    rise = np.append(quarter - np.pi / 2, quarter[not half_length :])[:, None]
    ends = np.where(np.arange(len(rise)) < len(quarter), -half_length, half_length)
    around = np.arange(_SIDES) * (2 * np.pi / _SIDES)
    ring = np.cos(rise) * np.cos(around), np.cos(rise) * np.sin(around), np.sin(rise) + 0 * around
    normals = np.stack(ring, axis=-1)
    positions = normals * radius + ends[:, None, None] * (0, 0, 1)
    here = np.arange(len(rise) * _SIDES).reshape(-1, _SIDES)
    ahead = np.roll(here, -1, axis=1)
    # Each pole's band has one triangle to a side.
    halves = (here[1:-1], ahead[1:-1], ahead[2:]), (here[:-2], ahead[1:-1], here[1:-1])
    triangles = np.vstack([np.stack(each, axis=-1).reshape(-1, 3) for each in halves])
    return Mesh(positions.reshape(-1, 3), triangles, normals.reshape(-1, 3))
