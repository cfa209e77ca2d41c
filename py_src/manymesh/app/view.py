"""The camera as the fragment of an address: `#eye=3,2,5&target=0,0,0`.

Parallel rays add `projection=orthographic`.
It is written like a query, and unknown names are ignored, so that later releases can add to it.
"""

import math
from typing import NamedTuple

from manymesh.app.address import format_query, parse_query
from manymesh.scene.camera import Camera, Vector

_POINTS = "eye", "target"
_DIGITS = 6  # Of the distance to the target, wherever in the world that is.


class View(NamedTuple):
    eye: Vector
    target: Vector
    orthographic: bool = False

    @classmethod
    def of(cls, camera: Camera) -> "View":
        return cls(camera.state()[0], camera.state()[1], camera.orthographic)

    @classmethod
    def parse(cls, fragment: str) -> "View | None":
        """None if the fragment is about something else. Raises if it is damaged."""
        given = parse_query(fragment.removeprefix("#"))
        if given.keys().isdisjoint(_POINTS):
            return None
        projection = given.get("projection", "perspective")
        if projection not in ("perspective", "orthographic"):
            raise ValueError(f"projection must be perspective or orthographic; got {projection!r}")
        eye, target = (_point(name, given.get(name, "")) for name in _POINTS)
        view = cls(eye, target, projection == "orthographic")
        if not 1e-30 < math.dist(view.eye, view.target) < 1e30:
            raise ValueError("eye and target must be apart, by less than 1e30")
        return view

    @property
    def fragment(self) -> str:
        distance = math.dist(self.eye, self.target)
        points = {name: numbers_text(getattr(self, name), distance) for name in _POINTS}
        return format_query(points | ({"projection": "orthographic"} if self.orthographic else {}))

    def give_to(self, camera: Camera) -> None:
        camera.resume(self.target, self.eye)
        camera.orthographic = self.orthographic


def numbers_text(xyz: Vector, distance: float) -> str:
    """With the digits that matter from that far away."""
    decimals = max(0, _DIGITS - math.floor(math.log10(distance)))
    return ",".join(f"{round(each, decimals) + 0.0!r}".removesuffix(".0") for each in xyz)


def _point(name: str, text: str) -> Vector:
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"{name} must be three numbers, as in 3,2,5; got {text!r}") from None
    return x, y, z
