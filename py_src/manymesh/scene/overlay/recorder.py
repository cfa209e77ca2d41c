"""`scene.overlay`. Its calls only record; the renderer draws them after the scene."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from manymesh.model.color import Rgba, parse_color
from manymesh.model.material import Texture
from manymesh.scene.camera import Camera
from manymesh.scene.overlay.elements import (
    DARK_INK,
    Box,
    Pose,
    Rect,
    Scissors,
    Stratum,
    Texts,
    TextStyle,
    is_light,
    read_anchor,
    read_number,
)

_CLEAR = (0.0, 0.0, 0.0, 0.0)
_LIGHT_PLATE = (1.0, 1.0, 1.0, 0.85)
_PALE = 0.45  # Ink with more luminance needs a dark plate.
_AUTO = "auto"


class StaleRecorderError(RuntimeError):
    """A recorder was used after its frame."""


_cached_color = lru_cache(maxsize=512)(parse_color)


def _color(value: Any, name: str) -> Rgba:
    if value is None:
        return _CLEAR
    try:
        return _cached_color(value, name)
    except TypeError:  # Lists and arrays cannot be cache keys.
        return parse_color(value, name)


def _pair(value: Any, name: str) -> tuple[float, float]:
    try:
        x, y = value
    except (TypeError, ValueError):
        raise ValueError(f"{name} is {value!r}; give two numbers, (x, y)") from None
    return read_number(x, name), read_number(y, name)


def _rect(x: float, y: float, width: float, height: float) -> Rect:
    return (
        read_number(x, "x"),
        read_number(y, "y"),
        read_number(width, "width", 0),
        read_number(height, "height", 0),
    )


def _style(*values: Any) -> TextStyle:
    try:
        return _checked_style(*values)
    except TypeError:
        return _checked_style.__wrapped__(*values)


@lru_cache(maxsize=128)
def _checked_style(
    size: float, font: str, bold: bool, color: Any, background: Any, shadow: bool, align: str
) -> TextStyle:
    """Colours that are "auto" suit the text's plate, or else the scene's background."""
    has_ink, has_plate = (not (isinstance(c, str) and c == _AUTO) for c in (color, background))
    ink = _color(color if has_ink else "#fff", "color")
    plate = _color(background if has_plate else "#000a", "background")
    on_light = None
    if not has_ink and has_plate and plate[3] >= 0.5:
        ink = DARK_INK if is_light(plate) else ink
    elif not (has_ink or shadow):
        on_light = DARK_INK, plate if has_plate else _LIGHT_PLATE
    elif not has_plate and not is_light(ink, _PALE):
        on_light = ink, _LIGHT_PLATE
    return TextStyle(
        read_number(size, "size", 1),
        str(font),
        bool(bold),
        ink,
        plate,
        bool(shadow),
        read_anchor(align, "align"),
        on_light,
    )


@dataclass
class Sheet:
    """What one frame has recorded."""

    strata: list[Stratum]
    ease: Callable[[Hashable, float], float]  # From a bar's name and value to what it shows.
    ended: bool = False


class Recorder:
    """Records one frame's overlay, in CSS pixels from the top left. Later calls draw on top."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._strata = sheet, sheet.strata
        self._pose = Pose()
        self._scissors: Scissors = ()
        self._has_boxes = False

    def rect(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        color: Any = "#fff",
        *,
        radius: float = 0,
    ) -> None:
        """A filled rectangle, with corners rounded by `radius`."""
        self._box(_rect(x, y, width, height), color, radius, None)

    def image(
        self,
        texture: Texture,
        x: float,
        y: float,
        width: float,
        height: float,
        color: Any = "#fff",
        *,
        radius: float = 0,
    ) -> None:
        """A texture stretched over a rectangle, and multiplied by `color`."""
        if not isinstance(texture, Texture):
            raise ValueError(
                f"image takes a Texture, not {type(texture).__name__}; "
                "make one once with mm.load_texture(path) or mm.Texture(pixels=...)"
            )
        self._box(_rect(x, y, width, height), color, radius, texture)

    def view(
        self,
        camera: Camera,
        x: float,
        y: float,
        width: float,
        height: float,
        *,
        radius: float = 0,
    ) -> None:
        """The scene as a second camera sees it."""
        if not isinstance(camera, Camera):
            raise ValueError(f"view takes a Camera, not {type(camera).__name__}; use mm.Camera()")
        self._box(_rect(x, y, width, height), "#fff", radius, camera)

    def bar(
        self,
        name: Hashable,
        progress: float,
        x: float,
        y: float,
        width: float,
        height: float = 6,
        color: Any = "#fff",
        *,
        background: Any = "#0008",
    ) -> None:
        """A bar that eases towards `progress` (0 to 1). `name` identifies it between frames."""
        self._check()
        rect = x, y, width, height = _rect(x, y, width, height)
        target = min(max(read_number(progress, "progress"), 0.0), 1.0)
        fill, track = _color(color, "color"), _color(background, "background")
        shown = self._sheet.ease(name, target)
        self._box(rect, track, height / 2, None)
        self._box((x, y, width * shown, height), fill, height / 2, None)

    def text(
        self,
        text: object,
        x: float,
        y: float,
        *,
        size: float = 14,
        color: Any = _AUTO,
        background: Any = None,
        align: str = "top-left",
        font: str = "sans-serif",
        bold: bool = False,
        shadow: bool = False,
    ) -> None:
        """Text in any script, on one or more lines. `align` names the point of it at (x, y)."""
        self._check()
        style = _style(size, font, bold, color, background, shadow, align)
        if self._has_boxes and style.on_light:  # It may well lie on one, and not on the scene.
            style = style._replace(on_light=None)
        offset = read_number(x, "x"), read_number(y, "y")
        self._strata[-1].elements.append(
            Texts(self._pose, self._scissors, offset, style, (str(text),), None, math.inf)
        )

    def label(
        self,
        text: Any,
        position: Any,
        *,
        size: float = 14,
        color: Any = _AUTO,
        background: Any = _AUTO,
        align: str = "bottom",
        font: str = "sans-serif",
        bold: bool = False,
        shadow: bool = False,
        offset: tuple[float, float] = (0, 0),
        max_distance: float | None = None,
    ) -> None:
        """Text pinned to a point in the world, or N texts pinned to (N, 3) points."""
        self._check()
        style = _style(size, font, bold, color, background, shadow, align)
        world = np.array(position, np.float64)
        if world.shape == (3,):
            world, strings = world[None], [str(text)]
        elif world.shape == (0,) or world.shape[1:] == (3,):
            world = world.reshape(-1, 3)
            one_for_all = isinstance(text, str) or not np.iterable(text)
            strings = [str(text)] * len(world) if one_for_all else list(map(str, text))
        else:
            raise ValueError(f"position is shaped {world.shape}; give (3,) or (N, 3)")
        if len(strings) != len(world):
            raise ValueError(f"label has {len(strings)} texts for {len(world)} positions")
        if not np.isfinite(world).all():
            row = int(np.argmin(np.isfinite(world).all(axis=1)))
            raise ValueError(f"position row {row} is {world[row].tolist()}; give finite numbers")
        reach = math.inf if max_distance is None else read_number(max_distance, "max_distance", 0)
        self._strata[-1].elements.append(
            Texts(self._pose, self._scissors, _pair(offset, "offset"), style, strings, world, reach)
        )

    @contextmanager
    def pose(
        self,
        translate: tuple[float, float] = (0, 0),
        rotate_rad: float = 0,
        scale: float | tuple[float, float] = 1,
        *,
        matrix: Any = None,
        anchor: str | None = None,
    ) -> Iterator[None]:
        """Within the block, things are scaled, turned clockwise, then moved.

        `matrix`, [[a, c, tx], [b, d, ty]], acts before those. `anchor` first moves the origin to
        a corner, an edge or the centre of the canvas.
        """
        self._check()
        pose = outer = self._pose
        if anchor is not None:
            pose = Pose(*outer[:4], 0.0, 0.0, *read_anchor(anchor, "anchor"))
        scale_x, scale_y = _pair(scale if np.iterable(scale) else (scale, scale), "scale")
        angle = read_number(rotate_rad, "rotate_rad")
        cos, sin = math.cos(angle), math.sin(angle)
        pose = pose.then(
            cos * scale_x,
            sin * scale_x,
            -sin * scale_y,
            cos * scale_y,
            *_pair(translate, "translate"),
        )
        if matrix is not None:
            given = np.asarray(matrix, np.float64)
            if given.shape != (2, 3) or not np.isfinite(given).all():
                raise ValueError(f"matrix is {given.tolist()}; give [[a, c, tx], [b, d, ty]]")
            pose = pose.then(*given.T.ravel().tolist())
        self._pose = pose
        try:
            yield
        finally:
            self._pose = outer

    @contextmanager
    def scissor(self, x: float, y: float, width: float, height: float) -> Iterator[None]:
        """Within the block, things are cut to this rectangle of the current pose."""
        self._check()
        outer = self._scissors
        self._scissors = (*outer, (self._pose, _rect(x, y, width, height)))
        try:
            yield
        finally:
            self._scissors = outer

    def stratum(self, blur: float = 0) -> None:
        """Start a new stratum. `blur`, in pixels, blurs what lies beneath, within the scissor."""
        self._check()
        blur = read_number(blur, "blur", 0)
        if blur and any(stratum.blur for stratum in self._strata):
            raise ValueError("only one stratum of a frame can blur, and an earlier one does")
        self._strata.append(Stratum([], blur, self._scissors))

    def _box(self, rect: Rect, color: Any, radius: float, content: Texture | Camera | None) -> None:
        self._check()
        rgba, radius = _color(color, "color"), read_number(radius, "radius", 0)
        self._has_boxes = True
        self._strata[-1].elements.append(
            Box(self._pose, self._scissors, rect, rgba, radius, content)
        )

    def _check(self) -> None:
        if self._sheet.ended:
            raise StaleRecorderError(
                "this overlay recorder belongs to a frame that has ended; "
                "read scene.overlay again in each frame, instead of keeping it"
            )
