"""The colours of a colour map, and those that it gives to categories."""

import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.model.color import parse_color, parse_colors
from manymesh.scene.colors.colormap_tables import RAMPS, SETS
from manymesh.scene.columns.text import written

Colors = NDArray[np.float32]

_LEVELS = 1021  # Four steps per 8-bit level, and odd, so that the middle of a blend is exact.

_MATPLOTLIBS_SETS = {*SETS, "Accent", "Pastel1", "Pastel2", "tab20b", "tab20c"}


class _Unchosen(str):
    """Viridis for numbers. Unlike one that was asked for, it gives way for categories."""


VIRIDIS = _Unchosen("viridis")


class Palette(NamedTuple):
    levels: Colors  # Each takes an equal share of the range, as in Matplotlib.
    beyond: Colors  # For the values below the range, and above it.
    distinct: Colors | None = None  # What categories take in turn. If None, they span the levels.
    is_set: bool = False  # It is meant for categories, so whole numbers are such too.


def palette_of(name: Any) -> Palette:
    """From a built-in map's name, a Matplotlib colormap, or a list of evenly spaced colours."""
    if isinstance(name, Palette):
        return name
    if isinstance(name, str):
        return _named(name)
    if callable(name) and hasattr(name, "N"):
        colors = parse_colors(name(np.arange(-1, name.N + 1)), "colour map")
        is_set = str(getattr(name, "name", "")).removesuffix("_r") in _MATPLOTLIBS_SETS
        return Palette(colors[1:-1], colors[[0, -1]], colors[1:-1] if name.N < 64 else None, is_set)
    stops = parse_colors(name, "colour map")
    if stops.ndim != 2 or len(stops) < 2:
        raise ValueError(f"a colour map needs a list of two or more colours; got {name!r}")
    at, known = np.linspace(0, 1, _LEVELS), np.linspace(0, 1, len(stops))
    levels = np.stack([np.interp(at, known, channel) for channel in stops.T], 1)
    return Palette(levels.astype(np.float32), stops[[0, -1]], stops)


@lru_cache(maxsize=64)
def _named(name: str) -> Palette:
    plain = name.removesuffix("_r")
    if plain == "gray":
        levels = palette_of(["#000", "#fff"]).levels
    elif digits := RAMPS.get(plain) or SETS.get(plain):
        levels = parse_colors(np.frombuffer(bytes.fromhex(digits), np.uint8).reshape(-1, 3) / 255)
    else:
        raise ValueError(
            f"there is no colour map {name!r}; choose from {', '.join([*RAMPS, 'gray', *SETS])} "
            "(add _r to reverse one), or give a list of colours or a Matplotlib colormap"
        )
    levels = levels if plain == name else levels[::-1].copy()
    return Palette(levels, levels[[0, -1]], levels if plain in SETS else None, plain in SETS)


def category_colors(categories: list[Any], name: Any, missing: Any) -> Colors:
    """A set that has too few gives way to a larger map."""
    count = len(categories)
    if isinstance(name, Mapping):
        by_text = {written(each): color for each, color in name.items()}
        given = (name.get(each, by_text.get(written(each), missing)) for each in categories)
        colors = [
            parse_color(color, repr(each)) for color, each in zip(given, categories, strict=True)
        ]
        return np.array(colors, np.float32).reshape(-1, 4)
    levels, _, distinct, is_set = palette_of(name)
    if name is VIRIDIS or (is_set and count > len(levels)):
        levels, _, distinct, _ = _named(
            "tab10" if count <= 10 else "tab20" if count <= 20 else "turbo"
        )
    if distinct is None:
        return levels[np.linspace(0, len(levels) - 1, count).round().astype(np.intp)]
    if count > len(distinct):
        warnings.warn(
            f"{count} categories share the {len(distinct)} colours of this colour map", stacklevel=5
        )
    return distinct[np.arange(count) % len(distinct)]
