"""The track and what stands along it. +Z is ahead, -X is the right, and Y = 0 is the rail top."""

import math
from itertools import pairwise

from modelling import Obj, ring

STONE, PALE_STONE, IRON = "#c9b8a2", "#e6dcca", "#3d4a52"
WIRE = "#6c7678"


def _track(obj: Obj) -> None:
    """4 m of it. Sleepers are in the texture, where mipmaps keep them from shimmering."""
    obj.group("ballast", "ballast")
    section = [(2.9, -1.1, 0.0), (1.75, -0.16, 0.15), (-1.75, -0.16, 0.85), (-2.9, -1.1, 1.0)]
    for (x0, y0, u0), (x1, y1, u1) in pairwise(section):
        points = [(x0, y0, 2.12), (x0, y0, -2), (x1, y1, -2), (x1, y1, 2.12)]
        obj.face(points, "#ffffff", [(u0, 3.09), (u0, 0), (u1, 0), (u1, 3.09)])
    obj.group("rails")
    for x in (-0.75, 0.75):
        a, b = x + 0.055, x - 0.055
        obj.face([(a, -0.16, 2.01), (a, -0.16, -2.01), (a, 0, -2.01), (a, 0, 2.01)], "#6a4c3c")
        obj.face([(a, 0, 2.01), (a, 0, -2.01), (b, 0, -2.01), (b, 0, 2.01)], "#dfe3e8")
        obj.face([(b, 0, 2.01), (b, 0, -2.01), (b, -0.16, -2.01), (b, -0.16, 2.01)], "#6a4c3c")


def _catenary(obj: Obj) -> None:
    """One span of 26 m."""
    obj.group("catenary")
    obj.box((-2.7, -1, -13), (0.24, 8, 0.24), "#a9b3b5", taper=0.03)
    obj.rod((-2.7, 6.7, -13), (0.1, 6.5, -13), 0.05, "#a9b3b5")
    obj.rod((-2.7, 5.2, -13), (0, 6.5, -13), 0.05, "#a9b3b5")
    obj.rod((-1.9, 5.6, -13), (0.1, 5.52, -13), 0.035, "#a9b3b5")
    obj.rod((0, 5.5, -13), (0, 5.5, 13), 0.024, WIRE)
    sag = [(0, 5.8 + 0.7 * (z / 13) ** 2, z) for z in (-13, -6.5, 0, 6.5, 13)]
    for start, end in pairwise(sag):
        obj.rod(start, end, 0.018, WIRE)
    for x, y, z in sag[1::2]:
        obj.rod((x, 5.5, z), (x, y, z), 0.014, WIRE)


def _viaduct(obj: Obj) -> None:
    """One arch of 16 m, wide enough for two tracks."""
    obj.group("viaduct")
    width, spring = 5.4, -8.6
    angles = [math.pi * step / 8 for step in range(9)]
    arch = [(spring + 6.4 * math.sin(a), 6.4 * math.cos(a)) for a in angles]
    rim = [(spring + 7.2 * math.sin(a), 7.2 * math.cos(a)) for a in angles]
    for ((y0, z0), (y1, z1)), ((v0, w0), (v1, w1)) in zip(
        pairwise(arch), pairwise(rim), strict=True
    ):
        obj.face([(width, y0, z0), (-width, y0, z0), (-width, y1, z1), (width, y1, z1)], STONE)
        obj.pair([(width, y0, z0), (width, y1, z1), (width, v1, w1), (width, v0, w0)], PALE_STONE)
        obj.pair([(width, v0, w0), (width, v1, w1), (width, -0.9, w1), (width, -0.9, w0)], STONE)
    for end in (-1, 1):
        obj.box((0, spring, end * 7.8), (2 * width, 7.7, 1.2), STONE)
        obj.box((0, spring - 0.6, end * 7.3), (2 * width + 0.7, 0.6, 2.2), PALE_STONE, under=STONE)
        obj.box((0, -24, end * 7.5), (2 * width + 1, 15, 3), STONE, taper=0.45)
    obj.box((0, -0.95, 0), (2 * width + 0.8, 0.45, 16.4), PALE_STONE, "#a99c8a", under=STONE)
    for x in (-width, width):
        obj.box((x, -0.5, 0), (0.4, 0.85, 16.4), STONE, PALE_STONE)


def _station(obj: Obj) -> None:
    obj.group("platform")  # 6 m of it.
    obj.box((-4.2, -2.5, 0), (4.2, 3.6, 6.4), "#b9a78c", "#ddd2bf")
    obj.box((-1.95, -0.3, 0), (0.5, 1.41, 6.2), "#8a7f70", "#f4c542")
    obj.rod((-6.2, 2.0, -3.1), (-6.2, 2.0, 3.1), 0.06, "#f6efe0")
    for z in (-2, 0, 2):
        obj.rod((-6.2, 1.1, z), (-6.2, 2.0, z), 0.06, "#f6efe0")
    obj.group("shelter")
    obj.gable((-4.7, 4.0, 0), (3.4, 0.7, 9), "#2f6f6a", "#f6efe0")
    for z in (-3.6, 0, 3.6):
        obj.box((-5.2, 1.1, z), (0.18, 2.9, 0.18), "#f6efe0")
    for z in (-1.8, 1.8):
        obj.box((-5.1, 1.1, z), (0.55, 0.5, 2.2), IRON, "#a8683c")
    obj.group("lamp")
    obj.box((-5.8, 1.1, 0), (0.16, 4.2, 0.16), IRON, taper=0.03)
    obj.loft([ring(0.45, 5.75, 4, x=-5.8), ring(0, 6.1, 4, x=-5.8)], IRON)
    obj.group("lamp", "window")
    obj.loft([ring(0.18, 5.2, 4, x=-5.8), ring(0.36, 5.75, 4, x=-5.8)], "#ffffff")


def lineside() -> Obj:
    obj = Obj()
    for build in (_track, _catenary, _viaduct, _station):
        build(obj)
    return obj
