"""Round numbers, and how they are written."""

import math
from bisect import bisect_left
from functools import cache, lru_cache

from manymesh.scene.columns.ticks import Ticks


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20... at any power of ten that is not below `least`."""
    steps = _steps_from(math.floor(math.log10(max(least, 1e-300))))
    return steps[bisect_left(steps, least * (1 - 1e-9))]


@cache
def _steps_from(power: int) -> list[float]:
    return [float(f"{digit}e{power}") for digit in (1, 2, 5, 10, 20)]


def multiples(step: float, low: float, high: float) -> range:
    """The whole numbers of steps from `low` to `high`. One that rounding has cut off counts."""
    return range(math.ceil(low / step - 1e-4), math.floor(high / step + 1e-4) + 1)


@lru_cache(maxsize=1024)
def written(value: float, step: float) -> str:
    """With just the digits that tell it from its neighbours."""
    power = math.floor(math.log10(step) + 1e-9)
    if -4 <= power <= 5:
        text = f"{value + 0.0:.{max(0, -power)}f}"
    else:
        digits = math.floor(math.log10(max(abs(value), step)) + 1e-9) - power
        mantissa, _, exponent = f"{value:.{min(digits, 16)}e}".partition("e")
        text = f"{float(mantissa)!r}".removesuffix(".0") + f"e{int(exponent)}" if value else "0"
    return text.replace("-", "\N{MINUS SIGN}")


def all_written(ticks: Ticks, *, alike: bool = True) -> list[tuple[float, str]]:
    """Gives each tick that has no text its number. If `alike`, they all end at the same digit."""
    steps = {at: _last_digit(at) for at, text in ticks or () if text is None and abs(at) > 0}
    finest = min(steps.values(), default=1.0)
    return [
        (at, written(at, finest if alike else steps.get(at, 1.0)) if text is None else text)
        for at, text in ticks or ()
    ]


def _last_digit(value: float) -> float:
    """What its last digit stands for. It keeps twelve at most, and six where they never end."""
    mantissa, _, exponent = f"{value:.11e}".partition("e")
    decimals = len(mantissa.partition(".")[2].rstrip("0"))
    return 10.0 ** (int(exponent) - (decimals if decimals < 11 else 5))
