"""A photographer's studio, as a panorama: grey walls, a darker floor, and white softboxes."""

import numpy as np

from manymesh.model.transform import Array

_HEIGHT_PX = 256
# The light at each height: a pale floor, a dark band that draws a line on metal, and the walls.
_ROOM = (-1, -0.5, -0.15, -0.03, 0.06, 0.4, 1), (0.2, 0.42, 0.3, 0.1, 0.42, 0.36, 0.14)
# Degrees around from +x towards +z, and up; half the width and height, as slopes; and the light.
# None is where the usual sun is, which would burn out white surfaces.
_SOFTBOXES = (
    (145, 30, 0.42, 0.34, 3.2),
    (-12, 12, 0.16, 0.55, 2.4),
    (80, 4, 0.5, 0.3, 0.7),
    (-115, 72, 0.5, 0.25, 1.6),
    (-72, 20, 0.36, 0.26, 2.0),
    (-150, 8, 0.14, 0.5, 2.4),
)


def studio() -> Array:
    """(height, width, 3) linear light."""
    steps = (np.arange(2 * _HEIGHT_PX, dtype=np.float32) + 0.5) * (180 / _HEIGHT_PX)
    rays = _direction(steps - 180, 90 - steps[:_HEIGHT_PX, None])
    light = np.interp(rays[1], *_ROOM).astype(np.float32)
    for around, up, half_width, half_height, brightness in _SOFTBOXES:
        axes = np.array(
            [_direction(*at) for at in ((around, up), (around + 90, 0), (around, up + 90))]
        )
        near = np.einsum("i,iyx->yx", axes[0], rays) > 0.8
        ahead, x, y = np.einsum("ai,in->an", axes, rays[:, near])
        x, y = abs(x / ahead), abs(y / ahead)
        inside = (np.minimum(half_width - x, half_height - y) / 0.08).clip(0, 1)
        falloff = 1 - 0.35 * ((x / half_width) ** 2 + (y / half_height) ** 2)
        light[near] += brightness * inside**2 * (3 - 2 * inside) * falloff
    return np.dstack([light] * 3)


def _direction(around_degrees: float | Array, up_degrees: float | Array) -> Array:
    around, up = np.radians(around_degrees), np.radians(up_degrees)
    x, z = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around)
    return np.array([x, np.broadcast_to(np.sin(up), np.shape(x)), z], np.float32)
