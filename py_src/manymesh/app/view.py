"""The camera as the fragment of an address: `#eye=3,2,5&target=0,0,0`.

It is written like a query, and unknown names are ignored, so that later releases can add to it.
"""

import math
from typing import NamedTuple

from manymesh.app.address import format_query, parse_query
from manymesh.scene.camera import Camera, Vector

_DIGITS = 6  # Of the distance to the target, wherever in the world that is.


class View(NamedTuple):
    eye: Vector
    target: Vector

    @classmethod
    def of(cls, camera: Camera) -> "View":
        return cls(*camera.state()[:2])

    @classmethod
    def parse(cls, fragment: str) -> "View | None":
        """None if the fragment is about something else. Raises if it is damaged."""
        given = parse_query(fragment.removeprefix("#"))
        if given.keys().isdisjoint(cls._fields):
            return None
        view = cls(*(_point(name, given.get(name, "")) for name in cls._fields))
        if not 1e-30 < math.dist(view.eye, view.target) < 1e30:
            raise ValueError("eye and target must be apart, by less than 1e30")
        return view

    @property
    def fragment(self) -> str:
        decimals = max(0, _DIGITS - math.floor(math.log10(math.dist(self.eye, self.target))))
        return format_query(
            {
                name: ",".join(
                    f"{round(each, decimals) + 0.0!r}".removesuffix(".0") for each in xyz
                )
                for name, xyz in self._asdict().items()
            }
        )

    def give_to(self, camera: Camera) -> None:
        camera.resume(self.target, self.eye)


def _point(name: str, text: str) -> Vector:
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        raise ValueError(f"{name} must be three numbers, as in 3,2,5; got {text!r}") from None
    return x, y, z
