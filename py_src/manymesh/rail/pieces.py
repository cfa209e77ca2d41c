"""What a track is described with: lines, arcs and the styles that are repeated along them."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from manymesh.formats.convert import as_model
from manymesh.rail.checks import Floats, assign, number, positive

MAX_COPIES_PER_PIECE = 1_000_000


@dataclass(frozen=True, eq=False)
class RailStyle:
    """A model that is repeated along the track every `interval` metres, its +Z pointing ahead.

    Copies are rigid and spaced as in MTR, so the last one may overshoot its piece. With `fit`,
    a whole number of them is stretched to cover the piece exactly.
    """

    model: Any
    interval: float = 0.5
    _: KW_ONLY
    y_offset: float = 0.0
    reverse: bool = False
    fit: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        model = as_model(self.model)
        assign(
            self,
            model=model,
            interval=(positive if self.fit else number)("interval", self.interval),
            y_offset=number("y_offset", self.y_offset),
            name=self.name or model.name,
        )

    def joints(self, length: float) -> Floats:
        """The distances along a piece between which the copies lie."""
        if self.fit:
            count = max(1, round(length / self.interval))
            step = length / count
        else:
            spaced = length >= 0.5 and self.interval > 0
            step = self.interval * length / math.floor(length + 0.5) if spaced else 0.5
            count = max(0, math.ceil((length - 0.001) / step))
        if count > MAX_COPIES_PER_PIECE:
            raise ValueError(
                f"style {self.name!r} needs {count:,} copies on a piece of {length:g} m, and the "
                f"limit is {MAX_COPIES_PER_PIECE:,}; raise its interval ({self.interval:g})"
            )
        return np.arange(count + 1, dtype=np.float64) * step

    def place(self, joints: Floats) -> dict[str, Floats]:
        """Instance fields for one copy between each two neighbours of the (N, 3) points."""
        start, end = (joints[1:], joints[:-1]) if self.reverse else (joints[:-1], joints[1:])
        x, y, z = (end - start).T
        level = np.hypot(x, z)
        scale = np.ones_like(start)
        if self.fit:
            scale[:, 2] = np.hypot(level, y) / self.interval
            roll = np.zeros_like(x)
        else:  # MTR rolls each copy a little, so that overlapping faces do not flicker.
            roll = np.radians(np.fmod(joints[:-1, 0] * joints[:-1, 2], 10) / 100)
        halves = np.array([np.arctan2(x, z), -np.arctan2(y, level), roll]) / 2
        (cy, cx, cz), (sy, sx, sz) = np.cos(halves), np.sin(halves)
        yaw_pitch_roll = [
            cy * sx * cz + sy * cx * sz,
            sy * cx * cz - cy * sx * sz,
            cy * cx * sz - sy * sx * cz,
            cy * cx * cz + sy * sx * sz,
        ]
        return {
            "position": (start + end) / 2 + (0, self.y_offset, 0),
            "rotation": np.stack(yaw_pitch_roll, axis=1),
            "scale": scale,
        }


def as_styles(styles: Any) -> tuple[RailStyle, ...]:
    listed = tuple(styles) if isinstance(styles, Sequence) else (styles,)
    if not all(isinstance(style, RailStyle) for style in listed):
        raise ValueError(f"styles must be RailStyle(model, interval) objects; got {styles!r:.80}")
    return tuple(dict.fromkeys(listed))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Piece:
    rise: float = 0.0  # Height gained, at a constant gradient.
    styles: Sequence[RailStyle] | None = None  # None takes the track's.
    # (block, sky), or a function from (N, 3) positions to (N, 2). None takes the track's.
    light: Any = None

    def __post_init__(self) -> None:
        styles = None if self.styles is None else as_styles(self.styles)
        assign(self, rise=number("rise", self.rise), styles=styles)


@dataclass(frozen=True, eq=False)
class Line(_Piece):
    """A straight piece. Its length is measured on the level."""

    length: float

    def __post_init__(self) -> None:
        super().__post_init__()
        assign(self, length=positive("length", self.length))

    @property
    def curvature(self) -> float:
        return 0.0


@dataclass(frozen=True, eq=False)
class Arc(_Piece):
    """A circular piece that turns left by `degrees`, or right if they are negative."""

    radius: float
    degrees: float

    def __post_init__(self) -> None:
        super().__post_init__()
        assign(
            self, radius=positive("radius", self.radius), degrees=number("degrees", self.degrees)
        )
        if self.degrees == 0:
            raise ValueError("an Arc's degrees cannot be 0; use a Line")

    @property
    def length(self) -> float:
        return self.radius * math.radians(abs(self.degrees))

    @property
    def curvature(self) -> float:
        return math.copysign(1 / self.radius, self.degrees)


Piece = Line | Arc
