"""What tells a reader how to read the picture: colour bars, legends, axes, grid and scale bar.

Each is plain data that checks itself, since it may also come from a file.
"""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from manymesh.model.color import parse_color, parse_colors
from manymesh.scene.camera import Vector
from manymesh.scene.colors.colormap import categories_of, colormap, palette_of
from manymesh.scene.overlay.elements import read_anchor, read_number

_LARGEST = 1e100  # Ticks are worked out with sums and products of these.
_MOST_STRIPES = 6


def _finite(value: Any, name: str) -> float:
    if abs(number := read_number(value, name)) > _LARGEST:
        raise ValueError(f"{name} is {value!r}; give a number within +-{_LARGEST:g}")
    return number


def _line(text: Any) -> str:
    return "" if text is None else " ".join(str(text).split())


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


@dataclass(frozen=True, repr=False)
class ColorBar(Guide):
    levels: bytes  # RGBA, from vmin to vmax.
    vmin: float
    vmax: float
    label: str = ""
    anchor: str = "right"

    def __post_init__(self) -> None:
        vmin, vmax = _finite(self.vmin, "vmin"), _finite(self.vmax, "vmax")
        if vmin > vmax:
            raise ValueError(
                f"vmin ({vmin}) is above vmax ({vmax}); to reverse a map, add _r to its name"
            )
        if not (isinstance(self.levels, bytes) and self.levels and len(self.levels) % 4 == 0):
            raise ValueError("a colour bar needs four bytes for each level")
        read_anchor(self.anchor, "anchor")
        self._settle(vmin=vmin, vmax=vmax, label=_line(self.label))

    @classmethod
    def of(cls, name: Any, vmin: float, vmax: float, label: str, anchor: str) -> "ColorBar":
        return cls(_bytes(palette_of(name).levels), vmin, vmax, label, anchor)

    @property
    def slot(self) -> object:
        return ColorBar, self.label


@dataclass(frozen=True, repr=False)
class Legend(Guide):
    names: tuple[str, ...]  # Neighbours that are equal share a striped swatch.
    colors: bytes  # RGBA, one for each name.
    label: str = ""
    anchor: str = "top-right"

    def __post_init__(self) -> None:
        if not (isinstance(self.colors, bytes) and len(self.colors) == 4 * len(self.names)):
            raise ValueError("a legend needs four bytes for each name")
        read_anchor(self.anchor, "anchor")
        self._settle(names=tuple(map(_line, self.names)), label=_line(self.label))

    @classmethod
    def of(cls, entries: Any, color: Any, label: str, anchor: str) -> "Legend":
        if isinstance(entries, Mapping):
            if color is not None:
                raise ValueError(f"a dict brings its own colours; got color={color!r:.60} as well")
            listed = [parse_color(each, f"{name!r}") for name, each in entries.items()]
            return cls(tuple(entries), _bytes(listed), label, anchor)
        names, places = categories_of(entries)
        if places.ndim != 1:
            raise ValueError(
                f"legend takes a dict of names and colours, or a column of categories; "
                f"got {entries!r:.60}"
            )
        given = colormap(entries) if color is None else parse_colors(color)
        if given.shape != (len(places), 4):
            raise ValueError(
                f"{len(places)} categories need as many colours; got {given.size // 4}"
            )
        rgba = np.frombuffer(_bytes(given), ">u4")
        pairs = np.unique(places[places >= 0].astype(np.int64) << 32 | rgba[places >= 0])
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
        return cls(tuple(names[pair >> 32] for pair in shown), colors, label, anchor)

    @property
    def slot(self) -> object:
        return Legend, self.label


@dataclass(frozen=True)
class Axes(Guide):
    labels: tuple[str, ...] = ("x", "y", "z")
    bounds: tuple[Vector, Vector] | None = None  # By default, the scene's.

    def __post_init__(self) -> None:
        labels = self.labels
        if isinstance(labels, str) or not np.iterable(labels) or len(labels := (*labels,)) != 3:
            raise ValueError(f"labels must be three texts, for x, y and z; got {labels!r}")
        self._settle(labels=tuple(map(_line, labels)))
        if self.bounds is not None:
            try:
                box = np.asarray(self.bounds, np.float64)
            except (TypeError, ValueError):
                box = np.zeros(0)
            if box.shape != (2, 3) or not ((abs(box) <= _LARGEST) & (box[0] <= box[1])).all():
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
        if self.spacing is not None and not 1 / _LARGEST < self.spacing < math.inf:
            raise ValueError(f"spacing is {self.spacing!r}; give a number above 0")


@dataclass(frozen=True)
class ScaleBar(Guide):
    unit: str = ""
    anchor: str = "bottom-left"

    def __post_init__(self) -> None:
        read_anchor(self.anchor, "anchor")
        self._settle(unit=_line(self.unit))


GUIDES = ColorBar, Legend, Axes, Grid, ScaleBar
