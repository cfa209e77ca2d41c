"""Round numbers, and how they are written."""

import math


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20... at any power of ten that is not below `least`."""
    power = math.floor(math.log10(max(least, 1e-300)))
    steps = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10, 20))
    return next(step for step in steps if step >= least * (1 - 1e-9))


def multiples(step: float, low: float, high: float) -> range:
    """The whole numbers of steps from `low` to `high`. One that rounding has cut off counts."""
    return range(math.ceil(low / step - 1e-4), math.floor(high / step + 1e-4) + 1)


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
