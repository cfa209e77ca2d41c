"""Trees, buildings and the rest. White and grey faces take each instance's colour."""

import math

from modelling import Obj, Point, Ring, ring

WHITE, CREAM, TILE, SLATE, WOOD = "#ffffff", "#f6efe0", "#c4573a", "#4a5866", "#6b4a35"


def _nature(obj: Obj) -> None:
    obj.group("pine")
    obj.rod((0, -1, 0), (0, 2, 0), 0.35, "#c08070")
    for tier, (radius, base, top) in enumerate(((2.7, 1.3, 6), (2.1, 3.9, 8.2), (1.4, 6.4, 10.5))):
        shade = ("#c8c8c8", "#e4e4e4", WHITE)[tier]
        obj.loft([ring(radius, base, 6, turn=tier / 2), ring(0, top, 6)], shade)
    obj.group("distant_pine")
    obj.loft([ring(2.9, 0.8, 5), ring(0, 10.5, 5)], "#e0e0e0")
    obj.group("tree")
    obj.rod((0, -1, 0), (0, 3.5, 0), 0.38, "#a07870")
    obj.blob((0, 5.2, 0), (3, 2.9, 3), WHITE)
    obj.blob((1.7, 3.7, 0.8), (2, 1.7, 2), "#e0e0e0", seed=2)
    obj.group("distant_tree")
    obj.loft([ring(0, 0.5, 5), ring(3.2, 4.6, 5), ring(0, 8, 5)], "#f0f0f0")
    obj.group("rock")
    obj.blob((0, 0.2, 0), (1.2, 0.9, 1), WHITE, seed=5)
    obj.group("cloud")
    for seed, (x, z, size) in enumerate(((0, 0, 1), (1.2, 0.3, 0.72), (-1.1, -0.2, 0.66))):
        obj.blob((x, size * 0.3, z), (size, size * 0.62, size), WHITE, seed=seed)
    obj.blob((2.0, 0.1, 0), (0.6, 0.26, 0.5), WHITE, seed=7)
    obj.group("sheep")
    obj.box((0, 0.25, 0), (0.85, 0.75, 1.4), CREAM, taper=0.14)
    obj.box((0, 0.55, 0.8), (0.36, 0.42, 0.45), "#33302e")
    obj.group("person")
    obj.box((0, 0, 0), (0.38, 0.8, 0.26), "#505868")
    obj.box((0, 0.8, 0), (0.54, 0.66, 0.32), WHITE, taper=0.05)
    obj.group("head")
    obj.box((0, 1.48, 0), (0.25, 0.28, 0.25), "#e2b08a", WOOD)


def _openings(
    obj: Obj, width: float, depth: float, y: float, size: tuple[float, float], out: float, tint: str
) -> None:
    """A row of rectangles round the walls of a building, about 2.6 m apart."""
    half, rise = size[0] / 2, size[1] / 2
    corners = ((-half, -rise), (half, -rise), (half, rise), (-half, rise))
    for wall, (span, away) in enumerate([(width, depth), (depth, width)] * 2):
        sin, cos = math.sin(wall * math.pi / 2), math.cos(wall * math.pi / 2)
        count, z = max(1, int(span / 2.6)), away / 2 + out
        for index in range(count):
            x = span * ((index + 0.5) / count - 0.5)
            points = [((x + a) * cos + z * sin, y + b, z * cos - (x + a) * sin) for a, b in corners]
            obj.face(points, tint)


def _building(obj: Obj, name: str, size: Point, floors: int, roof: str) -> None:
    width, pitch, depth = size
    eaves = 0.6 + 2.8 * floors
    obj.group(f"{name}_walls")
    obj.box((0, -4, 0), (width, eaves + 4, depth), WHITE)
    obj.gable((0, eaves, 0), (width, pitch, depth), WHITE, WHITE)
    obj.group(name)
    for side in (-1, 1):
        edge, drop = side * (width / 2 + 0.6), 0.6 * pitch / (width / 2)
        outline = [(0, pitch + 0.35), (0, pitch), (edge, -drop), (edge, 0.35 - drop)][::side]
        back, front = (
            [(x, eaves + y, z) for x, y in outline] for z in (-depth / 2 - 0.5, depth / 2 + 0.5)
        )
        obj.loft([back, front], roof, CREAM, CREAM)
    obj.box((width / 5, eaves, depth / 4), (0.8, pitch + 0.9, 0.8), "#b9a78c", SLATE)
    obj.box((0, -4, 0), (width + 0.2, 4.5, depth + 0.2), "#a99c8a")
    for floor in range(floors):
        _openings(obj, width, depth, 2 + 2.8 * floor, (1.4, 1.7), 0.04, CREAM)
    obj.group(name, "window")
    for floor in range(floors):
        _openings(obj, width, depth, 2 + 2.8 * floor, (1.0, 1.3), 0.09, WHITE)


def _landmarks(obj: Obj) -> None:
    obj.group("tower")
    obj.box((0, -4, 0), (5, 22, 5), CREAM)
    obj.loft([ring(4.2, 18, 4, turn=0.5), ring(1.8, 20, 4, turn=0.5), ring(0, 29, 4)], "#3f8f84")
    obj.group("tower", "window")
    for y in (9, 15):
        _openings(obj, 5, 5, y, (1.3, 2.4), 0.06, WHITE)

    obj.group("lighthouse")
    for band in range(5):
        rings = [ring(3.3 - 0.26 * end, 4.4 * end - 3, 8) for end in (band, band + 1)]
        obj.loft(rings, ("#d8402f", CREAM)[band % 2 == 0])
    obj.loft([ring(2, 18.4, 8), ring(3, 19, 8), ring(3, 19.6, 8)], SLATE, SLATE)
    obj.loft([ring(2.2, 22, 8), ring(0, 24.4, 8)], "#d8402f", bottom=SLATE)
    obj.group("lighthouse", "lamp")
    obj.loft([ring(1.5, 19.6, 8), ring(1.5, 22, 8)], "#ffe2a0")

    obj.group("turbine")
    obj.loft([ring(1.3, -4, 6), ring(0.65, 40, 6)], WHITE)
    obj.box((0, 39.2, -0.4), (1.9, 1.9, 5), WHITE, taper=0.2, under=WHITE)
    obj.group("rotor")  # About the Z axis.
    for blade in range(3):
        sin, cos = math.sin(math.tau * blade / 3), math.cos(math.tau * blade / 3)
        outline = ((-0.4, 0), (0.4, 0), (1.4, 4), (0, 20), (-0.4, 20))
        obj.sheet([(x * cos - y * sin, x * sin + y * cos, 0) for x, y in outline], WHITE)


def _boat(obj: Obj) -> None:
    def hull(y: float, size: float) -> Ring:
        outline = ((0, 4.4), (1.3, 1.2), (1.05, -3.2), (-1.05, -3.2), (-1.3, 1.2))
        return [(x * size, y, z * size) for x, z in outline]

    obj.group("boat")
    obj.loft([hull(-0.4, 0.72), hull(0.8, 1)], WHITE, "#d9b48a")
    obj.rod((0, 0.8, 0.8), (0, 10.4, 0.8), 0.1, WOOD)
    obj.sheet([(0, 1.6, 0.7), (0, 10.2, 0.7), (0.9, 1.7, -3.4)], WHITE)
    obj.sheet([(0, 1.2, 4.2), (0, 9, 0.9), (0.8, 1.5, 1.1)], "#f08a4b")


def landscape() -> Obj:
    obj = Obj()
    _nature(obj)
    _building(obj, "cottage", (6, 2.6, 8.4), 1, TILE)
    _building(obj, "house", (6.4, 3, 8), 2, TILE)
    _building(obj, "hall", (8, 3.2, 19), 2, SLATE)
    _landmarks(obj)
    _boat(obj)
    return obj
