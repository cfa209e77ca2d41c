"""A survey of rolling ground, measured to the millimetre along its scan lines: points or boxes."""

import math
import sys

import numpy as np

import manymesh as mm

p = mm.params(count=1000, kind=["points", "boxes"])
SPACING, PIECE = 0.25, 1 << 18


def survey(count):
    side, rng = math.isqrt(count) + 1, np.random.default_rng(0)
    position, color = np.empty((count, 3), np.float32), np.empty((count, 3), np.uint8)
    for start in range(0, count, PIECE):
        z, x = np.divmod(np.arange(start, min(start + PIECE, count)), side)
        noise, rows = rng.random((3, len(x)), np.float32), slice(start, start + len(x))
        relief = np.sin(x * (17 / side)) * np.cos(z * (11 / side))
        places = np.array([x, relief * (side / 16), z]) + noise
        position[rows] = np.round(places * SPACING, 3).T
        color[rows] = (np.outer([70, 50, 60], relief) + [[120], [150], [90]] + 16 * noise).T
    return position, color


def note(moment):
    if sys.platform == "emscripten":
        import js

        js.opening.note(moment)


position, color = survey(p.count)
note("arrays")
scene = mm.Scene()
if p.kind == "points":
    scene.add_points(position, color=color, size_px=2)
else:
    corners = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
    sides = np.array(
        [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
    )
    box = mm.Mesh(
        corners[sides.ravel()], (np.arange(6)[:, None] * 4 + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    )
    scene.add(box, position=position, color=color, scale=SPACING)
del position, color
note("script")
