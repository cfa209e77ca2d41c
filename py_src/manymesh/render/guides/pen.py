"""Draws lines and words in CSS pixels, in an ink that shows on the scene's background."""

import math
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from manymesh.model.color import Rgba
from manymesh.model.material import Texture
from manymesh.scene.contents import Contents
from manymesh.scene.overlay.elements import (
    DARK_INK,
    ERASER,
    Box,
    Pose,
    Rect,
    Texts,
    TextStyle,
    is_light,
)

Point = tuple[float, float]
Measure = Callable[[str, str, bool, int], float]  # Text, font, bold and size to a width, in pixels.
Drawn = TypeVar("Drawn")

_USUAL_TEXT_PX = 12
_MOST_REMEMBERED = 512
_FONT = "Helvetica, Arial, Liberation Sans, sans-serif"
_LIGHT_INK = (0.9, 0.92, 0.95, 1.0)
_PAPER_OPACITY = 0.85
_CLEAR = (0.0, 0.0, 0.0, 0.0)


def ink_and_paper(contents: Contents, shared: bool = False) -> tuple[Rgba, Rgba]:
    """Paper is the background, laid under the words. It shows only where it covers the scene."""
    red, green, blue, alpha = contents.effects.background
    if contents.effects.sky:
        (red, green, blue), alpha = contents.light.horizon_color[:3], 1.0
    alpha = 1.0 if shared else alpha  # A host's picture is not ours to rub out.
    return DARK_INK if is_light((red, green, blue)) else _LIGHT_INK, (red, green, blue, alpha)


def overlap(a: Rect, b: Rect) -> bool:
    return a[0] < b[0] + b[2] and b[0] < a[0] + a[2] and a[1] < b[1] + b[3] and b[1] < a[1] + a[3]


class Pen:
    def __init__(
        self,
        size_px: tuple[int, int],
        ratio: float,
        colors: tuple[Rgba, Rgba],
        measure: Measure,
        text_px: float,
    ) -> None:
        self.size = size_px[0] / ratio, size_px[1] / ratio
        self.ratio, (self.ink, self._paper) = ratio, colors
        self.elements: list[Box | Texts] = []
        self.covered: list[Rect] = []
        self.zoom = text_px / _USUAL_TEXT_PX  # Bars, ticks and gaps grow with the text.
        self.number_px, self.title_px, self.tick_px = text_px, self.px(13), self.px(5)
        self._measure, self._given = measure, (size_px, ratio, colors, measure)
        self._remembered: dict[Hashable, Any] = {}

    def px(self, usual_px: float) -> int:
        """What is that long beside text of the usual size."""
        return max(round(usual_px * self.zoom), 1)

    def blank(self, text_px: float | None = None) -> "Pen":
        return Pen(*self._given, text_px or self.number_px)

    def once(self, draw: Callable[..., Drawn], *arguments: Hashable) -> Drawn:
        """The result of `draw(pen, *arguments)` for a blank pen, which is remembered."""
        if (known := self._remembered.get((draw, arguments))) is None:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            known = self._remembered[draw, arguments] = draw(self.blank(), *arguments)
        return known

    def to_device(self, css_px: float) -> int:
        return math.floor(css_px * self.ratio + 0.501)

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return self._measure(text, _FONT, bold, max(round(size * self.ratio), 1)) / self.ratio

    def shortened(self, text: str, size: float, most: float, bold: bool = False) -> str:
        kept = text[: int(max(most, 0))]  # No letter is narrower than a pixel.
        while kept and (width := self.width(kept + "…" * (kept != text), size, bold)) > most:
            kept = kept[: min(len(kept) - 1, math.ceil(len(kept) * most / width))]
        return kept + "…" * (kept != text)

    def rect(
        self, rect: Rect, color: Rgba, radius: float = 0, image: Texture | None = None
    ) -> None:
        self.elements.append(Box(Pose(), (), self._sharp(rect), color, radius, image))

    def cover(self, rect: Rect, radius: float = 0, opacity: float = _PAPER_OPACITY) -> None:
        """Hides the scene there, beneath all that the pen draws."""
        self.elements[:0] = self._sheets(Pose(), self._sharp(rect), radius, opacity)
        self.covered.append(rect)

    def line(self, start: Point, end: Point) -> None:
        (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
        if min(abs(dx), abs(dy)) < 0.01:
            left, top = min(x, end[0]) - 0.5, min(y, end[1]) - 0.5
            width = self._whole(left + abs(dx)) - self._whole(left) + 1
            height = self._whole(top + abs(dy)) - self._whole(top) + 1
            return self.rect((left, top, width, height), self.ink)
        length = math.hypot(dx, dy)
        pose = Pose(dx / length, dy / length, -dy / length, dx / length, x, y)
        self.elements.append(Box(pose, (), (0, -0.5, length, 1), self.ink, 0, None))

    def text(
        self,
        text: str,
        at: Point,
        size: float,
        align: Point = (0.5, 0.5),
        *,
        along: Point = (1, 0),
        bold: bool = False,
        on_paper: bool = False,
    ) -> None:
        """`along` is the unit direction of writing."""
        style = TextStyle(size, _FONT, bold, self.ink, _CLEAR, False, align)
        pose = Pose(along[0], along[1], -along[1], along[0], *at)
        if on_paper and text:  # Beneath all else, so that it covers no line and no other word.
            width, height = self.width(text, size, bold) + 6, size + 4
            rect = -width * align[0], -height * align[1], width, height
            self.elements[:0] = self._sheets(pose, rect, 3, _PAPER_OPACITY)
        self.elements.append(Texts(pose, (), (0, 0), style, (text,), None, math.inf))

    def _sheets(self, pose: Pose, rect: Rect, radius: float, opacity: float) -> list[Box]:
        """Clear paper would hide nothing, so the scene is rubbed out beneath it."""
        red, green, blue, alpha = self._paper
        paper = Box(pose, (), rect, (red, green, blue, alpha * opacity), radius, None)
        eraser = paper._replace(color=(0, 0, 0, opacity), content=ERASER)
        return [eraser, paper] if alpha < 1 else [paper]

    def _sharp(self, rect: Rect) -> Rect:
        """On whole device pixels."""
        x, y, width, height = rect
        sides = (max(self._whole(side), 1 / self.ratio) for side in (width, height))
        return self._whole(x), self._whole(y), next(sides), next(sides)

    def _whole(self, css_px: float) -> float:
        return self.to_device(css_px) / self.ratio
