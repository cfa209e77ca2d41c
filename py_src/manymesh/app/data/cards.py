"""What the panel shows of one column: its categories, or its histogram and range."""

import math
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from manymesh.scene.colors.scale import Survey, Swatches
from manymesh.scene.columns.column import Column, Number
from manymesh.scene.columns.text import NO_VALUE, written
from manymesh.scene.sets import large
from manymesh.scene.sets.data import Data

MOST_CATEGORIES = 500  # A column with more is a name for each row, and of no use in a menu.
_BARS, _MOST_COUNTED = 48, 1 << 20
_histograms: WeakKeyDictionary[Survey, list[int]] = WeakKeyDictionary()


def card_of(data: Data, heading: str) -> dict[str, Any]:
    survey, rule = data.survey(heading), data.filter.get(heading)
    scale = data.scale if data.coloring and data.coloring.column == heading else None
    card = {"name": heading, "filters": rule is not None, "colors": scale is not None}
    swatches = scale if isinstance(scale, Swatches) else None
    is_listed = survey.column.kind in ("category", "truth") or bool(swatches)
    if isinstance(rule, list) or (is_listed and rule is None):
        return card | _entries(data, heading, swatches)
    return card | _range(survey, rule or (None, None))


def choices_of(survey: Survey) -> list[Any]:
    """The categories that have rows, and then None if some have no value."""
    labels, _, counts = survey.categories
    return [labels[at] for at in np.flatnonzero(counts).tolist()] + [None] * survey.has_missing


def passing_choices(data: Data, heading: str) -> list[bool]:
    survey = data.survey(heading)
    _, keys, counts = survey.categories
    keys = np.append(keys[counts > 0], np.zeros(int(survey.has_missing), np.uint64))
    test = data.tests.get(heading)
    passes: list[bool] = (test.at(keys) != 0).tolist() if test else [True] * len(keys)
    return passes


def limit_at(survey: Survey, share: float, is_upper: bool) -> Any:
    """For a handle so far along the histogram: a round value, or None at its end."""
    column, (low, high) = survey.column, survey.extent or (0, 0)
    if share == is_upper or high == low:
        return None
    offset = (high - low) * share
    if column.kind in ("date", "duration"):
        unit_s = column.unit_s
        span_s = (high - low) * unit_s
        round_s = next((s for s in (86_400, 3600, 60, 1, 1e-3) if span_s > 100 * s), unit_s)
        step = max(round(round_s / unit_s), 1)
        return column.limit((int(low) + round(offset) + step // 2) // step * step)
    if isinstance(low, int):
        return low + round(offset)
    return round(low + offset, 2 - math.floor(math.log10(high - low)))


def _entries(data: Data, heading: str, swatches: Swatches | None) -> dict[str, Any]:
    survey = data.survey(heading)
    counts = survey.categories.counts
    colors: list[Any] = [None] * (len(counts) + 1)
    if swatches:
        colors = [*swatches.of_each[counts > 0][:MOST_CATEGORIES].tolist(), swatches.missing]
    names = [NO_VALUE if x is None else written(x) for x in choices_of(survey)[:MOST_CATEGORIES]]
    rows = [*counts[counts > 0].tolist(), len(survey.column) - int(counts.sum())]
    passes = passing_choices(data, heading)
    entries = [*zip(names, colors, rows, passes, strict=False)]
    return {"entries": entries, "more": len(passes) - len(entries)}


def _range(survey: Survey, rule: tuple[Any, Any]) -> dict[str, Any]:
    column, (low, high) = survey.column, survey.extent or (0, 0)
    ends = []
    for given, own, share in zip(rule, (low, high), (0.0, 1.0), strict=True):
        if given is not None and high > low:
            share = min(max((column.number(given, "it") - low) / (high - low), 0), 1)
        text = "" if given is None else str(column.plain(given))
        ends.append({"share": share, "text": text, "own": text_of(column, own)})
    missing = len(column) - int(np.count_nonzero(column.known))
    return {"bars": _histogram(survey), "ends": ends, "missing": missing}


def text_of(column: Column, number: Number) -> str:
    is_float = column.values.dtype.kind == "f"
    return written(column.values.dtype.type(number) if is_float else column.limit(number))


def _histogram(survey: Survey) -> list[int]:
    if survey not in _histograms:
        column, (low, high) = survey.column, survey.extent or (0, 0)
        if len(column) > _MOST_COUNTED:  # The bars only have to be in proportion.
            column = column.take(large.sample_of(0, len(column), len(column) // _MOST_COUNTED))
        numbers = column.numbers[column.known]
        numbers = numbers[(numbers >= low) & (numbers <= high)]
        is_whole = isinstance(low, int)
        bars = min(int(high - low) + 1, _BARS) if is_whole else _BARS
        if is_whole:  # The difference is exact, even where it wraps around.
            offsets = numbers.astype(np.uint64) - np.uint64(int(low) % 2**64)
        else:
            offsets = np.subtract(numbers, low, dtype=np.float64)
        places = (offsets / (float(high - low) + is_whole or 1.0) * bars).astype(np.intp)
        _histograms[survey] = np.bincount(places.clip(0, bars - 1), minlength=bars).tolist()
    return _histograms[survey]
