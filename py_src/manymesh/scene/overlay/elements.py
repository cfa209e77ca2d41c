"""What an overlay holds, as plain values, and the checks that its callers share."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.model.color import Rgba
from manymesh.model.material import Texture
from manymesh.scene.camera import Camera

_ANCHORS = {
    "top-left": (0.0, 0.0),
    "top": (0.5, 0.0),
    "top-right": (1.0, 0.0),
    "left": (0.0, 0.5),
    "center": (0.5, 0.5),
    "right": (1.0, 0.5),
    "bottom-left": (0.0, 1.0),
    "bottom": (0.5, 1.0),
    "bottom-right": (1.0, 1.0),
}

DARK_INK = (0.11, 0.12, 0.14, 1.0)

Rect = tuple[float, float, float, float]  # x, y, width, height


class Pose(NamedTuple):
    """Maps (x, y) to (a x + c y + tx, b x + d y + ty), from a point on the canvas.

    That point is a fraction of the canvas, whose size is not known until the frame is drawn.
    """

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 1.0
    tx: float = 0.0
    ty: float = 0.0
    anchor_x: float = 0.0
    anchor_y: float = 0.0

    def then(self, a: float, b: float, c: float, d: float, tx: float, ty: float) -> "Pose":
        """This pose, with another transform applied inside it."""
        return Pose(
            self.a * a + self.c * b,
            self.b * a + self.d * b,
            self.a * c + self.c * d,
            self.b * c + self.d * d,
            self.a * tx + self.c * ty + self.tx,
            self.b * tx + self.d * ty + self.ty,
            self.anchor_x,
            self.anchor_y,
        )


Scissors = tuple[tuple[Pose, Rect], ...]


class Eraser:
    """The content of a box that makes the canvas clear, as far as its colour's alpha says."""


ERASER = Eraser()


class Box(NamedTuple):
    """A rectangle, filled with a colour, an image or what a camera sees."""

    pose: Pose
    scissors: Scissors
    rect: Rect
    color: Rgba
    radius: float
    content: Texture | Camera | Eraser | None


class TextStyle(NamedTuple):
    size: float
    font: str
    bold: bool
    color: Rgba
    background: Rgba
    shadow: bool
    align: tuple[float, float]  # The point of the text's box that lies at its position.
    on_light: tuple[Rgba, Rgba] | None = None  # Both colours, for a light scene.


class Texts(NamedTuple):
    """Strings in one style, at an offset from the pose's origin or from points in the world."""

    pose: Pose
    scissors: Scissors
    offset: tuple[float, float]
    style: TextStyle
    strings: Sequence[str]
    world: NDArray[np.float64] | None
    max_distance: float


class Stratum(NamedTuple):
    elements: list[Box | Texts]
    blur: float = 0.0
    blur_scissors: Scissors = ()


class Stamp:
    """Elements around (0, 0) that stay the same while their place changes, as a tick does."""

    def __init__(self, elements: Sequence[Box | Texts]) -> None:
        self.elements = elements
        self.built: Any = None  # What the one painter that draws it has made of it.


Stamped = tuple[Stamp, int, int]  # With its place, in device pixels.


def is_light(color: Sequence[float], above: float = 0.19) -> bool:
    """By its luminance. By default, whether dark ink shows better on it than white."""
    red, green, blue = color[:3]
    return bool(0.2126 * red**2.2 + 0.7152 * green**2.2 + 0.0722 * blue**2.2 > above)


def read_number(value: Any, name: str, least: float = -math.inf) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not (math.isfinite(number) and number >= least):
        bound = f", {least:g} or more" if least > -math.inf else ""
        raise ValueError(f"{name} is {value!r}; give a finite number{bound}")
    return number


def read_anchor(value: str, name: str) -> tuple[float, float]:
    if not isinstance(value, str) or value not in _ANCHORS:
        raise ValueError(f"{name} is {value!r}; choose from {', '.join(_ANCHORS)}")
    return _ANCHORS[value]
