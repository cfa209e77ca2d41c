"""A small kit for flat-shaded, vertex-coloured OBJ models. Faces are counter-clockwise."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

Point = tuple[float, float, float]
Ring = Sequence[Point]


def _text(values: Iterable[float], digits: int) -> str:
    return " ".join(f"{round(value, digits) + 0.0:g}" for value in values)


def ring(radius: float, y: float, sides: int, x: float = 0, z: float = 0, turn: float = 0) -> Ring:
    """A level polygon, counter-clockwise from above."""
    angles = [math.tau * (side + turn) / sides for side in range(sides)]
    return [(x + radius * math.sin(angle), y, z + radius * math.cos(angle)) for angle in angles]


def mirrored(points: Ring) -> Ring:
    return [(-x, y, z) for x, y, z in reversed(points)]


class Obj:
    def __init__(self) -> None:
        self._vertices: dict[str, int] = {}
        self._uvs: dict[str, int] = {}
        self._lines: list[str] = []

    def group(self, name: str, material: str = "paint") -> None:
        self._lines += [f"g {name}", f"usemtl {material}"]

    def face(self, points: Ring, color: str, uvs: Sequence[Sequence[float]] = ()) -> None:
        rgb = _text((byte / 255 for byte in bytes.fromhex(color[1:])), 2)
        lines = dict.fromkeys(f"v {_text(point, 3)} {rgb}" for point in points)
        corners = [str(self._vertices.setdefault(line, len(self._vertices) + 1)) for line in lines]
        for index, uv in enumerate(uvs):
            corners[index] += f"/{self._uvs.setdefault(f'vt {_text(uv, 3)}', len(self._uvs) + 1)}"
        if len(corners) > 2:
            self._lines.append("f " + " ".join(corners))

    def pair(self, points: Ring, color: str) -> None:
        """A face and its mirror image in X."""
        self.face(points, color)
        self.face(mirrored(points), color)

    def sheet(self, points: Ring, color: str) -> None:
        """A face seen from both sides."""
        self.face(points, color)
        self.face(points[::-1], color)

    def loft(self, rings: Sequence[Ring], color: str, top: str = "", bottom: str = "") -> None:
        """Joins rings that run counter-clockwise as seen from the last; caps need a colour."""
        for lower, upper in pairwise(rings):
            for side in range(len(lower)):
                self.face([lower[side - 1], lower[side], upper[side], upper[side - 1]], color)
        if top:
            self.face(rings[-1], top)
        if bottom:
            self.face(rings[0][::-1], bottom)

    def box(
        self, base: Point, size: Point, color: str, top: str = "", taper: float = 0, under: str = ""
    ) -> None:
        """A box standing on `base`, whose top is set in by `taper`."""
        (x, y, z), (width, height, depth) = base, size
        rings = [
            [
                (x + a * (width / 2 - inset), level, z + b * (depth / 2 - inset))
                for a, b in ((1, 1), (1, -1), (-1, -1), (-1, 1))
            ]
            for level, inset in ((y, 0), (y + height, taper))
        ]
        self.loft(rings, color, top or color, under)

    def rod(self, start: Point, end: Point, radius: float, color: str) -> None:
        """A three-sided bar with open ends."""
        length = math.dist(start, end)
        x, y, z = ((b - a) / length for a, b in zip(start, end, strict=True))
        level = math.hypot(x, z)
        u = (z / level, 0, -x / level) if level else (1, 0, 0)
        v = (y * u[2], z * u[0] - x * u[2], -y * u[0])
        spokes = [(radius * math.sin(a), -radius * math.cos(a)) for a in (0, 2.094, 4.189)]
        rings = [
            [
                (
                    px + c * u[0] + s * v[0],
                    py + c * u[1] + s * v[1],
                    pz + c * u[2] + s * v[2],
                )
                for c, s in spokes
            ]
            for px, py, pz in (start, end)
        ]
        self.loft(rings, color)

    def gable(self, base: Point, size: Point, color: str, ends: str = "") -> None:
        """A pitched roof with its ridge along Z."""
        (x, y, z), (width, height, depth) = base, size
        back, front = (
            [(x - width / 2, y, end), (x + width / 2, y, end), (x, y + height, end)]
            for end in (z - depth / 2, z + depth / 2)
        )
        self.loft([back, front], color, ends, ends)

    def blob(self, centre: Point, radii: Point, color: str, seed: float = 0) -> None:
        """A dented icosahedron."""

        def placed(points: Ring) -> Ring:
            dented = []
            for x, y, z in points:
                swell = 1 + 0.13 * math.sin(seed + 37 * x + 17 * y + 59 * z)
                a, b, c = (
                    middle + value * radius * swell
                    for middle, value, radius in zip(centre, (x, y, z), radii, strict=True)
                )
                dented.append((a, b, c))
            return dented

        low = placed(ring(0.9, -0.45, 5, turn=seed))
        high = placed(ring(0.9, 0.45, 5, turn=seed + 0.5))
        south, north = placed([(0, -0.9, 0), (0, 1, 0)])
        for side in range(5):
            self.face([south, low[side], low[side - 1]], color)
            self.face([low[side - 1], low[side], high[side - 1]], color)
            self.face([low[side], high[side], high[side - 1]], color)
            self.face([high[side - 1], high[side], north], color)

    def text(self) -> str:
        head = ["# Written by generate.py.", "mtllib railway.mtl"]
        return "\n".join([*head, *self._vertices, *self._uvs, *self._lines, ""])
