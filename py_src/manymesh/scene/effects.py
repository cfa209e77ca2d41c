"""The settings that apply to a scene's whole picture, and the values that each may take."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.color import Rgba, parse_color


class Effects(NamedTuple):
    background: Rgba
    shadows: bool | float
    bloom: bool | float
    msaa: int
    sky: bool
    fog: tuple[float, float] | None


def amount(switch: bool | float) -> float | None:
    """The number in a switch that takes one; None if it is simply on or off."""
    return None if switch in (0, 1) else float(switch)


def _switch(value: Any, name: str) -> bool | float:
    if value is None or isinstance(value, bool | np.bool_):
        return bool(value)
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise ValueError(f"scene.{name} is {value!r}; give True, False or a positive number")
    return float(value) if value not in (0, 1) else bool(value)


def _flag(value: Any, name: str) -> bool:
    if not isinstance(value, Real | np.bool_ | None):
        raise ValueError(f"scene.{name} is {value!r}; give True or False")
    return bool(value)


def _samples(value: Any, name: str) -> int:
    if isinstance(value, bool | np.bool_):
        return 4 if value else 0
    if not (isinstance(value, Integral) and int(value) >= 0):
        raise ValueError(f"scene.{name} is {value!r}; give a sample count such as 0, 2, 4 or 8")
    return int(value)


def _fog(value: Any, name: str) -> tuple[float, float] | None:
    if value is None:
        return None
    try:
        near, far = map(float, value)
        if 0 <= near < far < math.inf:
            return near, far
    except (TypeError, ValueError):
        pass
    raise ValueError(f"scene.{name} is {value!r}; give None, or (near, far) with 0 <= near < far")


CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "background": parse_color,
    "shadows": _switch,
    "bloom": _switch,
    "msaa": _samples,
    "sky": _flag,
    "fog": _fog,
}
