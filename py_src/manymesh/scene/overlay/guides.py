"""What tells a reader how to read the picture: colour bars, legends, axes, grid and scale bar.

Each is plain data that checks itself, since it may also come from a file.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from manymesh.model.color import parse_color, parse_colors
from manymesh.scene.camera import Vector
from manymesh.scene.colors.palette import VIRIDIS, palette_of
from manymesh.scene.colors.scale import Ramp, Survey, Swatches, scale_of
from manymesh.scene.columns.column import LARGEST
from manymesh.scene.columns.reading import read_column
from manymesh.scene.columns.text import NO_VALUE, written
from manymesh.scene.columns.ticks import Ticks, one_line, read_ticks, read_ticks_of_axes
from manymesh.scene.effects import read_text_size
from manymesh.scene.overlay.elements import read_anchor, read_number

_MOST_STRIPES = 6
_SCALES = "linear", "log", "date", "duration"


def _finite(value: Any, name: str) -> float:
    if abs(number := read_number(value, name)) > LARGEST:
        raise ValueError(f"{name} is {value!r}; give a number within +-{LARGEST:g}")
    return number


def _bytes(colors: Any) -> bytes:
    return bytes(np.rint(np.multiply(colors, 255)).astype(np.uint8).tobytes())


@dataclass(frozen=True)
class Guide:
    effect: ClassVar[str | None] = None  # What draws it among the meshes, as for a `Setting`.

    @property
    def slot(self) -> object:
        """A guide replaces the one that has the same."""
        return type(self)

    def _settle(self, **checked: Any) -> None:
        vars(self).update(checked)


@dataclass(frozen=True)
class Lettered(Guide):
    text_size: float | None = field(default=None, kw_only=True)  # By default, the scene's.

    def _settle(self, **checked: Any) -> None:
        if self.text_size is not None:
            checked["text_size"] = read_text_size(self.text_size, "text_size")
        vars(self).update(checked)


@dataclass(frozen=True, repr=False)
class ColorBar(Lettered):
    levels: bytes  # RGBA, from vmin to vmax.
    vmin: float
    vmax: float
    label: str = ""
    anchor: str = "right"
    scale: str = "linear"  # The limits of dates and durations are in seconds.
    missing: bytes = b""  # RGBA, if some rows have no value.
    ticks: Ticks = None

    def __post_init__(self) -> None:
        vmin, vmax = _finite(self.vmin, "vmin"), _finite(self.vmax, "vmax")
        if vmin > vmax:
            raise ValueError(
                f"vmin ({vmin}) is above vmax ({vmax}); to reverse a map, add _r to its name"
            )
        if not (isinstance(self.levels, bytes) and self.levels and len(self.levels) % 4 == 0):
            raise ValueError("a colour bar needs four bytes for each level")
        if self.scale not in _SCALES or (self.scale == "log" and vmin <= 0):
            raise ValueError(f"a colour bar from {vmin} cannot have the scale {self.scale!r:.60}")
        if not (isinstance(self.missing, bytes) and len(self.missing) in (0, 4)):
            raise ValueError("a colour bar needs four bytes for what is missing, or none")
        read_anchor(self.anchor, "anchor")
        self._settle(vmin=vmin, vmax=vmax, label=one_line(self.label), ticks=read_ticks(self.ticks))

    @classmethod
    def of(cls, name: Any, vmin: Any, vmax: Any, ticks: Any, **looks: Any) -> "ColorBar":
        palette = palette_of(name)
        if vmin is None or vmax is None:
            raise ValueError(
                "a colour bar needs the vmin and vmax that the colours were made with; or use "
                "instances.color_by(column), which shows its own"
            )
        limits = read_column([vmin, vmax])
        if limits.kind not in _SCALES:
            return cls(_bytes(palette.levels), vmin, vmax, ticks=ticks, **looks)
        low, high = limits.number(vmin, "vmin"), limits.number(vmax, "vmax")
        ends_s = limits.seconds(low), limits.seconds(high)
        ticks = read_ticks(ticks, limits)
        return cls(_bytes(palette.levels), *ends_s, scale=limits.kind, ticks=ticks, **looks)

    @property
    def slot(self) -> object:
        return ColorBar, self.label


@dataclass(frozen=True, repr=False)
class Legend(Lettered):
    names: tuple[str, ...]  # Neighbours that are equal share a striped swatch.
    colors: bytes  # RGBA, one for each name.
    label: str = ""
    anchor: str = "top-right"

    def __post_init__(self) -> None:
        if not (isinstance(self.colors, bytes) and len(self.colors) == 4 * len(self.names)):
            raise ValueError("a legend needs four bytes for each name")
        read_anchor(self.anchor, "anchor")
        self._settle(names=tuple(map(one_line, self.names)), label=one_line(self.label))

    @classmethod
    def of(cls, entries: Any, color: Any, **looks: Any) -> "Legend":
        if isinstance(entries, Mapping):
            if color is not None:
                raise ValueError(f"a dict brings its own colours; got color={color!r:.60} as well")
            listed = [parse_color(each, f"{name!r}") for name, each in entries.items()]
            return cls(tuple(entries), _bytes(listed), **looks)
        column = read_column(entries)
        if column.kind == "vector" or isinstance(entries, str) or not np.iterable(entries):
            raise ValueError(
                f"legend takes a dict of names and colours, or a column of categories; "
                f"got {entries!r:.60}"
            )
        usual = scale_of(Survey(column), VIRIDIS, None, None).colors() if color is None else None
        given, column = parse_colors(color) if usual is None else usual, column.as_categories()
        assert column.labels is not None
        codes = column.ordered_codes()
        names = [*(written(column.labels[code]) for code in codes), NO_VALUE]
        place_of = np.full(len(column.labels) + 1, len(codes))
        place_of[codes] = np.arange(len(codes))
        places = place_of[np.where(column.known, column.values, -1)]
        if given.shape != (len(places), 4):
            raise ValueError(
                f"{len(places)} categories need as many colours; got {given.size // 4}"
            )
        rgba = np.frombuffer(_bytes(given), ">u4")
        pairs = np.unique(places.astype(np.int64) << 32 | rgba)
        present, firsts, counts = np.unique(pairs >> 32, return_index=True, return_counts=True)
        if (counts > 1).any():
            mixed = names[present[counts.argmax()]]
            message = f"the rows of {mixed!r} have {counts.max()} colours, so its swatch is striped"
            warnings.warn(message, stacklevel=3)
        shown = [
            pair
            for first, count in zip(firsts.tolist(), counts.tolist(), strict=True)
            for pair in pairs[first : first + count : math.ceil(count / _MOST_STRIPES)].tolist()
        ]
        colors = b"".join((pair & 0xFFFFFFFF).to_bytes(4) for pair in shown)
        return cls(tuple(names[pair >> 32] for pair in shown), colors, **looks)

    @property
    def slot(self) -> object:
        return Legend, self.label


def keys_to(colorings: list[tuple[str, Any, Ramp | Swatches]]) -> tuple[Guide, ...]:
    """From each set's name, colouring and scale. Sets that are coloured alike share one."""
    if len(colorings) == 1:
        ((_, coloring, scale),) = colorings
        return (_key_to(scale, coloring.column, coloring.ticks),)
    named = {_key_to(scale, each.column, each.ticks): name for name, each, scale in colorings}
    for key in [each for each in named if isinstance(each, ColorBar) and each.missing]:
        named.pop(replace(key, missing=b""), None)
    labels = [key.label for key in named]
    return tuple(
        replace(key, label=f"{key.label} ({name})") if labels.count(key.label) > 1 else key
        for key, name in named.items()
    )


def _key_to(scale: Ramp | Swatches, label: str, ticks: Ticks) -> ColorBar | Legend:
    missing = _bytes(scale.missing) if scale.has_missing else b""
    if isinstance(scale, Swatches):
        labels, _, counts = scale.categories
        names = [written(labels[place]) for place in np.flatnonzero(counts).tolist()]
        colors = _opaque(scale.of_each[counts > 0]) + missing
        return Legend((*names, *[NO_VALUE] * scale.has_missing), colors, label)
    kind = scale.column.kind
    as_float = scale.column.seconds if kind in _SCALES else float
    low, high = [min(max(as_float(end), -LARGEST), LARGEST) for end in (scale.low, scale.high)]
    bar = _bar(scale.palette.levels.tobytes(), label, kind, scale.log, missing, ticks)
    moved = object.__new__(ColorBar)  # A range may move in every frame, and has been checked.
    vars(moved).update(vars(bar), vmin=low, vmax=high)
    return moved


@lru_cache(maxsize=16)
def _bar(floats: bytes, label: str, kind: str, log: bool, missing: bytes, ticks: Ticks) -> ColorBar:
    """With any range."""
    levels = _opaque(np.frombuffer(floats, np.float32).reshape(-1, 4))
    label += " (s)" * (log and kind == "duration")
    scale = "log" if log else kind if kind in _SCALES else "linear"
    return ColorBar(levels, 1, 1, label, "right", scale, missing, ticks)


def _opaque(colors: Any) -> bytes:
    """Under `color_by`, the alpha is still that of `color`."""
    return _bytes(np.maximum(colors, (0, 0, 0, 1)))


@dataclass(frozen=True)
class Axes(Lettered):
    labels: tuple[str, ...] = ("x", "y", "z")
    bounds: tuple[Vector, Vector] | None = None  # By default, the scene's.
    ticks: tuple[Ticks, ...] = (None, None, None)

    def __post_init__(self) -> None:
        labels = self.labels
        if isinstance(labels, str) or not np.iterable(labels) or len(labels := (*labels,)) != 3:
            raise ValueError(f"labels must be three texts, for x, y and z; got {labels!r}")
        self._settle(labels=tuple(map(one_line, labels)), ticks=read_ticks_of_axes(self.ticks))
        if self.bounds is not None:
            try:
                box = np.asarray(self.bounds, np.float64)
            except (TypeError, ValueError):
                box = np.zeros(0)
            if box.shape != (2, 3) or not ((abs(box) <= LARGEST) & (box[0] <= box[1])).all():
                raise ValueError(f"bounds must be finite [min, max] corners; got {self.bounds!r}")
            self._settle(bounds=tuple(map(tuple, box.tolist())))


@dataclass(frozen=True)
class Grid(Guide):
    effect = ".grid.GridLines"
    spacing: float | None = None  # By default, a round number that suits the zoom.
    level: float | None = None  # Along the up axis. By default, the bottom of the scene.

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        self._settle(**{name: _finite(value, name) for name, value in given.items()})
        if self.spacing is not None and not 1 / LARGEST < self.spacing < math.inf:
            raise ValueError(f"spacing is {self.spacing!r}; give a number above 0")


@dataclass(frozen=True)
class ScaleBar(Lettered):
    unit: str = ""
    anchor: str = "bottom-left"

    def __post_init__(self) -> None:
        read_anchor(self.anchor, "anchor")
        self._settle(unit=one_line(self.unit))


GUIDES = ColorBar, Legend, Axes, Grid, ScaleBar
