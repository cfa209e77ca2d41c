"""Colour maps: one number or category per instance in, one sRGB colour per instance out."""

import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from manymesh.model.color import parse_color, parse_colors
from manymesh.scene.colors.colormap_tables import RAMPS, SETS

Colors = NDArray[np.float32]

_LEVELS = 1021  # Four steps per 8-bit level, and odd, so that the middle of a blend is exact.


class _Unchosen(str):
    """Viridis for numbers. Unlike one that was asked for, it gives way for categories."""


_VIRIDIS = _Unchosen("viridis")


class Palette(NamedTuple):
    levels: Colors  # Each takes an equal share of the range, as in Matplotlib.
    beyond: Colors  # For the values below the range, and above it.
    distinct: Colors | None = None  # What categories take in turn. If None, they span the levels.


def palette_of(name: Any) -> Palette:
    """From a built-in map's name, a Matplotlib colormap, or a list of evenly spaced colours."""
    if isinstance(name, str):
        return _named(name)
    if callable(name) and hasattr(name, "N"):
        colors = parse_colors(name(np.arange(-1, name.N + 1)), "colour map")
        return Palette(colors[1:-1], colors[[0, -1]], colors[1:-1] if name.N < 64 else None)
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
    return Palette(levels, levels[[0, -1]], levels if plain in SETS else None)


def colormap(
    values: ArrayLike,
    name: Any = _VIRIDIS,
    vmin: float | None = None,
    vmax: float | None = None,
    missing: Any = "#808080",
) -> Colors:
    """RGBA colours shaped (*values.shape, 4), ready for `color=`.

    `name` is a built-in map, a Matplotlib colormap or a list of evenly spaced colours.
    `vmin` and `vmax` default to the range of the finite values; fix them to keep colours
    comparable from frame to frame. Values outside the range take the end colours, and NaN takes
    `missing`.

    Values that are not numbers are categories, which take the colours of tab10 in sorted order.
    `name` may then also be a dict from category to colour.
    """
    try:
        numbers = None if isinstance(name, Mapping) else _numbers(values)
    except (TypeError, ValueError) as error:
        if vmin is not None or vmax is not None:
            raise ValueError(f"with vmin or vmax, colormap needs numbers: {error}") from None
        numbers = None
    if numbers is None:
        categories, places = categories_of(values)
        unknown_color = parse_color(missing, "missing")
        table = [*_category_colors(categories, name, unknown_color), unknown_color]
        return np.array(table, np.float32)[places]

    levels, beyond, _ = palette_of(name)
    flat = numbers.ravel()
    low, high = value_range(flat, vmin, vmax)
    if high > low:
        fraction = (flat - low) / (high - low)
    else:
        fraction = np.where(flat == low, 0.5, 2 * np.sign(flat - low))
    unknown = np.isnan(fraction)
    fraction[unknown] = 0
    level = np.clip(fraction * len(levels), 0, len(levels) - 1).astype(np.intp)
    colors = levels.take(level, axis=0)
    if (beyond != levels[[0, -1]]).any():
        colors[fraction < 0], colors[fraction > 1] = beyond
    if unknown.any():
        colors[unknown] = parse_color(missing, "missing")
    return colors.reshape(*numbers.shape, 4)


def _numbers(values: Any) -> NDArray[np.float64]:
    numbers = np.asarray(values, np.float64)
    return np.where(values.mask, np.nan, numbers) if hasattr(values, "filled") else numbers


def categories_of(values: Any) -> tuple[list[Any], NDArray[np.intp]]:
    """The categories in order, and each value's place among them: -1 for None, NaN and ""."""
    declared = getattr(values, "cat", values)
    if hasattr(declared, "categories") and hasattr(declared, "codes"):  # As in pandas.
        return list(declared.categories), np.asarray(declared.codes, np.intp)
    array = np.asarray(values, object)
    items = array.ravel().tolist()
    try:
        known = [each for each in dict.fromkeys(items) if not is_blank(each)]
    except TypeError:
        raise ValueError(
            f"give one number or one category for each instance; got {values!r:.60}"
        ) from None
    try:
        known.sort()
    except TypeError:
        known.sort(key=str)
    place_of = {each: place for place, each in enumerate(known)}
    return known, np.array([place_of.get(each, -1) for each in items], np.intp).reshape(array.shape)


def is_blank(value: Any) -> bool:
    """None, "" or what is not equal to itself: NaN, NaT, and the NA of pandas."""
    try:
        return bool(value is None or value != value or value == "")
    except TypeError:
        return True


def _category_colors(categories: list[Any], name: Any, missing: Any) -> Any:
    count = len(categories)
    if isinstance(name, Mapping):
        return [parse_color(name.get(each, missing), f"{each!r}") for each in categories]
    if name is _VIRIDIS:
        name = "tab10" if count <= 10 else "tab20" if count <= 20 else "turbo"
    levels, _, distinct = palette_of(name)
    if distinct is None:
        return levels[np.linspace(0, len(levels) - 1, count).round().astype(np.intp)]
    if count > len(distinct):
        warnings.warn(
            f"{count} categories share the {len(distinct)} colours of this colour map", stacklevel=3
        )
    return distinct[np.arange(count) % len(distinct)]


def value_range(
    values: NDArray[np.float64], vmin: float | None, vmax: float | None
) -> tuple[float, float]:
    for label, limit in (("vmin", vmin), ("vmax", vmax)):
        if limit is not None and not np.isfinite(limit):
            raise ValueError(f"{label} is {limit}; it must be finite")
    if vmin is not None and vmax is not None:
        if vmin > vmax:
            raise ValueError(
                f"vmin ({vmin}) is above vmax ({vmax}); to reverse a map, add _r to its name"
            )
        return vmin, vmax
    finite = values[np.isfinite(values)]
    least, most = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if vmin is not None:
        return vmin, max(vmin, most)
    return (least, most) if vmax is None else (min(least, vmax), vmax)
