"""The ticks that a user has chosen for an axis or a colour bar."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from manymesh.scene.columns.column import LARGEST, Column
from manymesh.scene.columns.text import written

Ticks = tuple[tuple[float, str | None], ...] | None
"""Each has a place and a text, or None for its number. None for all leaves them to the guide."""

_MOST_TICKS = 200


def read_ticks(given: Any, column: Column | None = None) -> Ticks:
    """From values, or a dict of values and texts. They are of the kind of `column`, or numbers."""
    if given is None:
        return None
    if isinstance(given, str) or not np.iterable(given):
        raise ValueError(
            f"ticks takes a list of values, or a dict of values and texts; got {given!r:.60}"
        )
    listed = [*(given.items() if isinstance(given, Mapping) else given)]
    if len(listed) > _MOST_TICKS:
        raise ValueError(f"a guide has at most {_MOST_TICKS} ticks; got {len(listed):,}")
    ticks = []
    for each in listed:
        value, text = each if isinstance(each, tuple) and len(each) == 2 else (each, None)
        if column is not None and column.kind in ("date", "duration"):
            at = column.seconds(column.number(value, "a tick"))
            text = written(value) if text is None else text
        elif isinstance(value, Real) and math.isfinite(value):
            at = float(value)
        else:
            raise ValueError(f"a tick is {value!r:.60}; give a finite number")
        ticks.append((min(max(at, -LARGEST), LARGEST), None if text is None else one_line(text)))
    return tuple(ticks)


def read_ticks_of_axes(given: Any) -> tuple[Ticks, ...]:
    """From one entry for each axis, a dict by "x", "y" and "z", or one list of numbers for all."""
    if isinstance(given, Mapping) and given.keys() <= {*"xyz"}:
        given = [*map(given.get, "xyz")]
    elif isinstance(given, Mapping) or not np.iterable(given) or all(map(np.isscalar, given)):
        given = [given] * 3
    if len(given) != 3:
        raise ValueError(f"ticks needs a list or None for each of x, y and z; got {given!r:.60}")
    return tuple(map(read_ticks, given))


def one_line(text: Any) -> str:
    return "" if text is None else " ".join(str(text).split())
