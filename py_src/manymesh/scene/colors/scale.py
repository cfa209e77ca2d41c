"""What a colour map makes of a column. Colours, shaders and keys are all taken from this."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.color import parse_color
from manymesh.model.transform import Array
from manymesh.scene.colors.palette import VIRIDIS, Colors, Palette, category_colors, palette_of
from manymesh.scene.columns.column import Column, Number
from manymesh.scene.columns.steps import LAST_KEY, Steps, first_keys, key_after, keys_of

MISSING = "#808080"


class Survey:
    """What takes a pass over a column, kept so that a new range or map takes none."""

    def __init__(self, column: Column) -> None:
        self.column = column

    @cached_property
    def has_missing(self) -> bool:
        return not self.column.known.all()

    @cached_property
    def extent(self) -> tuple[Number, Number] | None:
        return self.column.extent()

    @cached_property
    def positive_extent(self) -> tuple[Number, Number] | None:
        return self.column.extent(positive=True)

    @cached_property
    def is_whole(self) -> bool:
        values = self.column.values[self.column.known]
        return self.column.kind == "number" and bool((values == np.round(values)).all())

    @cached_property
    def categories(self) -> "Categories":
        column = self.column.as_categories()
        assert column.labels is not None
        codes, rows = column.ordered_codes(), np.flatnonzero(column.known)
        counts = np.bincount(column.values[rows], minlength=len(column.labels))
        if self.column.kind == "truth" and len(codes) < 2:  # Each keeps its colour when alone.
            both = Survey(Column(np.array([False, True]), np.ones(2, bool))).categories
            return both._replace(counts=np.bincount(self.column.numbers[rows], minlength=2))
        if self.column.labels is None:
            some_row = np.zeros(len(codes), np.intp)
            some_row[column.values[rows]] = rows
            one_of_each = self.column.take(some_row[codes])
        else:
            one_of_each = Column(np.array(codes, np.int32), np.ones(len(codes), bool), [])
        return Categories([column.labels[c] for c in codes], keys_of(one_of_each), counts[codes])


class Categories(NamedTuple):
    labels: list[Any]
    keys: Array
    counts: Array


class Ramp(NamedTuple):
    column: Column
    palette: Palette
    low: Number
    high: Number
    log: bool
    missing: Any
    has_missing: bool

    def colors(self) -> Colors:
        (levels, beyond, *_), numbers, low = self.palette, self.column.numbers, self.low
        with np.errstate(all="ignore"):
            if (
                numbers.dtype.kind != "f" and abs(low) > 2**53 > self.high - low
            ):  # A float would lose the digits.
                offsets = numbers.astype(np.int64) - np.array(int(low) % 2**64).astype(np.int64)
            else:
                offsets = np.subtract(numbers, low, dtype=np.float64)
            if self.high > low:
                fraction = offsets / float(self.high - low)
            else:
                fraction = np.where(offsets == 0, 0.5, 2.0 * np.sign(offsets))
        unknown = ~self.column.known
        fraction[unknown] = 0
        level = np.clip(fraction * len(levels), 0, len(levels) - 1).astype(np.intp)
        colors = levels.take(level, axis=0)
        if (beyond != levels[[0, -1]]).any():
            colors[fraction < 0], colors[fraction > 1] = beyond
        if unknown.any():
            colors[unknown] = self.missing
        return colors

    def steps(self) -> Steps:
        (levels, beyond, *_), low, high = self.palette, self.low, self.high
        if high == low:
            levels = levels[len(levels) // 2][None]
        places = np.arange(len(levels))
        if self.log:
            offsets = low * np.expm1(places * (math.log(high / low) / len(levels)))
        else:
            offsets = places * float(high - low) / len(levels)
        edges = np.zeros(len(levels) + 3, np.uint64)
        edges[1], edges[-1] = 1, min(key_after(self.column, high), LAST_KEY)
        np.minimum(first_keys(self.column, low, offsets), edges[-1], out=edges[2:-1])
        return Steps(
            edges, _words(np.concatenate([[self.missing], beyond[:1], levels, beyond[1:]]))
        )


class Swatches(NamedTuple):
    column: Column
    categories: Categories
    of_each: Colors
    missing: Any
    has_missing: bool

    def colors(self) -> Colors:
        edges, table = self._sorted()
        return table.take(edges.searchsorted(keys_of(self.column), "right") - 1, axis=0)

    def steps(self) -> Steps:
        edges, table = self._sorted()
        return Steps(edges, _words(table))

    def _sorted(self) -> tuple[Array, Colors]:
        keys = np.append(np.uint64(0), self.categories.keys)
        order = keys.argsort()
        return keys[order], np.vstack([self.missing, self.of_each], dtype=np.float32)[order]


def scale_of(
    survey: Survey, name: Any, vmin: Any, vmax: Any, log: bool = False, missing: Any = MISSING
) -> Ramp | Swatches:
    column, missing = survey.column, parse_color(missing, "missing")
    if column.kind == "vector":
        raise ValueError("give one number or one category for each instance, and not several")
    is_ranged = vmin is not None or vmax is not None or log
    if isinstance(name, Mapping) or column.labels is not None:
        if is_ranged:
            raise ValueError("with vmin, vmax or log, a colour map needs numbers, not categories")
    elif is_ranged or not (column.kind == "truth" or (palette_of(name).is_set and survey.is_whole)):
        if log and column.kind == "date":
            raise ValueError("dates have no logarithm")
        low, high = _range(survey, vmin, vmax, log)
        return Ramp(column, palette_of(name), low, high, log, missing, survey.has_missing)
    if column.kind == "truth" and name is VIRIDIS:
        name = "viridis"
    categories = survey.categories
    colors = category_colors(categories.labels, name, missing)
    return Swatches(column, categories, colors, missing, survey.has_missing)


def _range(survey: Survey, vmin: Any, vmax: Any, log: bool) -> tuple[Number, Number]:
    low, high = (_limit(survey.column, *each, log) for each in (("vmin", vmin), ("vmax", vmax)))
    if low is not None and high is not None:
        if low > high:
            raise ValueError(
                f"vmin ({vmin}) is above vmax ({vmax}); to reverse a map, add _r to its name"
            )
        return low, high
    least, most = (survey.positive_extent if log else survey.extent) or (int(log), int(log))
    if low is not None:
        return low, max(low, most)
    return (least, most) if high is None else (min(least, high), high)


def _limit(column: Column, name: str, value: Any, log: bool) -> Number | None:
    if value is None:
        return None
    if not math.isfinite(number := column.number(value, name)):
        raise ValueError(f"{name} is {value}; it must be finite")
    if log and number <= 0:
        raise ValueError(f"{name} is {value}; with log=True it must be above 0")
    return number


def _words(colors: Array) -> Array:
    words: Array = (colors * 255 + 0.5).astype(np.uint8).view(np.uint32)[:, 0]
    return words
