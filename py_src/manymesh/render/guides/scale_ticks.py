"""The ticks of a colour bar: for each, its share of the way along the bar, and its text."""

import math

import numpy as np

from manymesh.render.guides.ticks import all_written, multiples, round_step, written
from manymesh.scene.columns import text
from manymesh.scene.overlay.guides import ColorBar

Ticks = list[tuple[float, str]]

_DAY_S, _MONTH_S = 86_400, 2_629_746
_ROUND_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_LONGEST_S = 1e17  # Seconds beyond this are near the end of an int64.


def bar_ticks(bar: ColorBar, least_share: float) -> Ticks:
    """Those that were given, or else round ones that are at least that far apart."""
    if bar.ticks is not None:
        return _given_ticks(bar)
    if bar.scale in ("date", "duration"):
        return _time_ticks(bar.vmin, bar.vmax, least_share, bar.scale == "date")
    span, size = bar.vmax - bar.vmin, max(abs(bar.vmin), abs(bar.vmax))
    if span <= max(1e-14 * size, 1e-200):
        return [(0.5, f"{bar.vmin:g}")]
    if bar.scale == "log":
        return _log_ticks(bar.vmin, bar.vmax, least_share)
    step = round_step(span * least_share)
    values = [count * step for count in multiples(step, bar.vmin, bar.vmax)]
    if len(values) < 2:  # One number gives no scale.
        values, step = [bar.vmin, bar.vmax], round_step(span / 100)
    return [((value - bar.vmin) / span, written(value, step)) for value in values]


def _given_ticks(bar: ColorBar) -> Ticks:
    if bar.scale == "log":
        ticks = [(math.log(at), text) for at, text in all_written(bar.ticks, alike=False) if at > 0]
        low, high = math.log(bar.vmin), math.log(bar.vmax)
    else:
        ticks, low, high = all_written(bar.ticks), bar.vmin, bar.vmax
    slack = (high - low) * 1e-4
    within = [(at, text) for at, text in ticks if low - slack <= at <= high + slack]
    return [((at - low) / (high - low) if high > low else 0.5, text) for at, text in within]


def _log_ticks(low: float, high: float, least_share: float) -> Ticks:
    first, last = math.log10(low), math.log10(high)
    decades = (last - first) * least_share
    digits = (1, 2, 5) if decades < 0.3 else (1,)
    powers = range(math.floor(first), math.ceil(last) + 1, max(math.ceil(decades), 1))
    values = [v for p in powers for d in digits if low <= (v := float(f"{d}e{p}")) <= high]
    steps = values
    if len(values) < 2:
        values, steps = [low, high], [round_step(min(high - low, low) / 100)] * 2
    shares = ((math.log10(value) - first) / (last - first) for value in values)
    return [*zip(shares, map(written, values, steps), strict=True)]


def _time_ticks(low_s: float, high_s: float, least_share: float, are_dates: bool) -> Ticks:
    low_s, high_s = (min(max(each, -_LONGEST_S), _LONGEST_S) for each in (low_s, high_s))
    least_s = (high_s - low_s) * least_share
    if are_dates and least_s > 15 * _DAY_S:
        months = next((n for n in (1, 2, 3, 6) if n * _MONTH_S >= least_s), 0)
        months = months or 12 * int(round_step(max(least_s / _MONTH_S / 12, 1)))
        counts = multiples(months, low_s / _MONTH_S - 1, high_s / _MONTH_S + 1)
        moments = (np.array(counts) * months - 1970 * 12 % months).astype("M8[M]")
        moments = moments if months < 12 else moments.astype("M8[Y]")
        places = zip(moments.astype("M8[s]").astype(float).tolist(), map(str, moments), strict=True)
        ticks = [(at_s, name) for at_s, name in places if low_s <= at_s <= high_s]
    else:
        step_s = next((s for s in _ROUND_S if s >= least_s), 0) if least_s > 0.5 else 0
        unit_s = _DAY_S if least_s > 1 else 1
        round_s = step_s or unit_s * round_step(max(least_s / unit_s, 1e-6))
        round_s = max(round_s, _DAY_S) if least_s > _ROUND_S[-1] else round_s
        counts = multiples(round_s, low_s, high_s) if least_s else range(0)
        ticks = [(count * round_s, _time(count * round_s, are_dates)) for count in counts]
    if len(ticks) < 2:
        ticks = [(at_s, _time(at_s, are_dates)) for at_s in dict.fromkeys((low_s, high_s))]
    return [((s - low_s) / (high_s - low_s) if least_s else 0.5, name) for s, name in ticks]


def _time(seconds: float, is_date: bool) -> str:
    count, unit = (round(seconds * 1e6), "us") if abs(seconds) < 1e12 else (round(seconds), "s")
    return text.written(np.array(count).astype(f"{'M' if is_date else 'm'}8[{unit}]")[()])
