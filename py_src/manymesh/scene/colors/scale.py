"""What a colour map makes of a column. Colours, shaders and keys are all taken from this."""

import math
import struct
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.color import parse_color
from manymesh.model.transform import Array
from manymesh.scene.colors.palette import VIRIDIS, Colors, Palette, category_colors, palette_of
from manymesh.scene.columns.column import Column, Number
from manymesh.scene.columns.steps import LAST_KEY, Steps, first_keys, key_after, keys_of

MISSING = "#808080"
_MOST_COUNTED = 1 << 16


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
        if self.column.kind != "number" or self.column.values.dtype.kind != "f":
            return self.column.kind == "number"
        values = self.column.values[self.column.known]
        return bool((values == np.round(values)).all())

    @cached_property
    def categories(self) -> "Categories":
        if counted := self._counted():
            return counted
        column = self.column.as_categories()
        assert column.labels is not None
        codes, counts = column.ordered_codes(), column.counts(0, len(column.labels))
        if self.column.labels is None:
            some_row, rows = np.zeros(len(codes), np.intp), np.flatnonzero(column.known)
            some_row[column.values[rows]] = rows
            one_of_each = self.column.take(some_row[codes])
        else:
            one_of_each = Column(np.array(codes, np.int32), np.ones(len(codes), bool), [])
        return Categories([column.labels[c] for c in codes], keys_of(one_of_each), counts[codes])

    def _counted(self) -> "Categories | None":
        """For small whole numbers, such as a survey's classes, which need no sorting."""
        column, is_truth = self.column, self.column.kind == "truth"
        if not (is_truth or (column.kind == "number" and column.values.dtype.kind in "iu")):
            return None
        least, most = map(int, (0, 1) if is_truth else self.extent or (0, 0))
        if max(-least, most) > _MOST_COUNTED:
            return None
        counts = column.counts(least, most - least + 1)
        places = np.flatnonzero(counts + is_truth)  # True and False keep their colours when alone.
        values = (places + least).astype(column.values.dtype)
        keys = keys_of(Column(values, np.ones(len(values), bool)))
        return Categories(values.tolist(), keys, counts[places])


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

    def fractions(self, column: Column) -> Array:
        """How far each value is from `low` to `high`, with no logarithm."""
        with np.errstate(all="ignore"):
            offsets = column.offsets_from(self.low)
            if self.high > self.low:
                return offsets / float(self.high - self.low)
            return np.where(offsets == 0, 0.5, 2.0 * np.sign(offsets))

    def colors(self) -> Colors:
        (levels, beyond, *_), fraction = self.palette, self.fractions(self.column)
        unknown = ~self.column.known
        fraction[unknown] = 0
        level = np.clip(fraction * len(levels), 0, len(levels) - 1).astype(np.intp)
        colors: Colors = levels.take(level, axis=0)
        if (beyond != levels[[0, -1]]).any():
            colors[fraction < 0], colors[fraction > 1] = beyond
        if unknown.any():
            colors[unknown] = self.missing
        return colors

    def words(self) -> Array:
        """The colours of missing values and of those below it, its own, and that of those above."""
        levels, beyond, *_ = self.palette
        if self.high == self.low:
            levels = levels[len(levels) // 2][None]
        return _ramp_words(self.missing, levels.tobytes(), beyond.tobytes())

    def steps(self) -> Steps:
        words, low, high = self.words(), self.low, self.high
        places, shares = _places(levels := len(words) - 3)
        if self.log:
            offsets = low * np.expm1(shares * math.log(high / low))
        elif self.column.values.dtype.kind == "f":
            offsets = shares * float(high - low)
        else:  # An edge that is a whole number must come out as that.
            offsets = places * float(high - low) / levels
        keys, last = (
            first_keys(self.column, low, offsets),
            min(key_after(self.column, high), LAST_KEY),
        )
        if keys.item(-1) > last:
            keys = np.minimum(keys, np.uint64(last))
        edges = struct.pack("QQ", 0, 1) + keys.tobytes() + struct.pack("Q", last)
        return Steps(np.frombuffer(edges, np.uint64), words)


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
    if column.labels is not None or (not isinstance(name, str) and isinstance(name, Mapping)):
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
    low, high = _limit(survey.column, "vmin", vmin, log), _limit(survey.column, "vmax", vmax, log)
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


@lru_cache(maxsize=16)
def _places(levels: int) -> tuple[Array, Array]:
    """Where each level starts: its number, and its share of the range."""
    places = np.arange(levels, dtype=np.float64)
    return places, places / levels


@lru_cache(maxsize=16)
def _ramp_words(missing: Any, levels: bytes, beyond: bytes) -> Array:
    """A range may move in every frame, and its colours stay."""
    half = len(beyond) // 2
    floats = np.frombuffer(beyond[:half] + levels + beyond[half:], np.float32).reshape(-1, 4)
    return _words(np.concatenate([[missing], floats]))


def _words(colors: Array) -> Array:
    words: Array = (colors * 255 + 0.5).astype(np.uint8).view(np.uint32)[:, 0]
    return words
