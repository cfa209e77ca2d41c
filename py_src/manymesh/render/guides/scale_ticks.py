"""Round places on a colour bar of dates, durations or logarithms: each a share and its text."""

import math

import numpy as np

from manymesh.render.guides.ticks import multiples, round_step, written
from manymesh.scene.columns import text

Ticks = list[tuple[float, str]]

_DAY_S, _MONTH_S = 86_400, 2_629_746
_ROUND_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_LONGEST_S = 1e17  # Seconds beyond this are near the end of an int64.


def log_ticks(low: float, high: float, least_share: float) -> Ticks:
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


def time_ticks(low_s: float, high_s: float, least_share: float, are_dates: bool) -> Ticks:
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
