"""Colour maps: one number per instance in, one sRGB colour per instance out."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from manymesh.model.color import parse_color, parse_colors

# Evenly spaced samples of each map. The first four are the CC0 maps of van der Walt and Smith.
_STOPS = {
    "viridis": "440154 482878 3e4989 31688e 26828e 1f9e89 35b779 6ece58 b5de2b fde725",
    "plasma": "0d0887 46039f 7201a8 9c179e bd3786 d8576b ed7953 fb9f3a fdca26 f0f921",
    "inferno": "000004 1b0c41 4a0c6b 781c6d a52c60 cf4446 ed6925 fb9b06 f7d13d fcffa4",
    "magma": "000004 180f3d 440f76 721f81 9e2f7f cd4071 f1605d fd9668 feca8d fcfdbf",
    "coolwarm": "3b4cc0 6282ea 8db0fe b8d0f9 dddddd f5c4ad f49a7b de604d b40426",
    "gray": "000000 ffffff",
}
_LEVELS = 1021  # Four steps per 8-bit level, and odd, so that the middle of a map is exact.


def _table(stops: NDArray[np.float32]) -> NDArray[np.float32]:
    at, known = np.linspace(0, 1, _LEVELS), np.linspace(0, 1, len(stops))
    return np.stack([np.interp(at, known, channel) for channel in stops.T], 1).astype(np.float32)


@lru_cache(maxsize=len(_STOPS) * 2)
def _named_table(name: str) -> NDArray[np.float32]:
    stops = _STOPS.get(name.removesuffix("_r"))
    if stops is None:
        raise ValueError(
            f"there is no colour map {name!r}; choose from {', '.join(_STOPS)} "
            "(add _r to reverse one), or give a list of colours"
        )
    table = _table(parse_colors([f"#{stop}" for stop in stops.split()]))
    return table[::-1].copy() if name.endswith("_r") else table


def colormap(
    values: ArrayLike,
    name: str | Sequence[Any] = "viridis",
    vmin: float | None = None,
    vmax: float | None = None,
    missing: Any = "#808080",
) -> NDArray[np.float32]:
    """RGBA colours shaped (*values.shape, 4), ready for `color=`.

    `name` is a built-in map or a list of evenly spaced colours. `vmin` and `vmax` default to the
    range of the finite values; fix them to keep colours comparable from frame to frame. Values
    outside the range take the end colours, and NaN takes `missing`.
    """
    if isinstance(name, str):
        table = _named_table(name)
    else:
        stops = parse_colors(name, "colour map")
        if stops.ndim != 2 or len(stops) < 2:
            raise ValueError(f"a colour map needs a list of two or more colours; got {name!r}")
        table = _table(stops)
    try:
        numbers = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"colormap needs numbers: {error}") from None

    flat = numbers.ravel()
    low, high = _value_range(flat, vmin, vmax)
    if high > low:
        fraction = (flat - low) / (high - low)
    else:
        fraction = np.where(flat == low, 0.5, np.sign(flat - low))
    unknown = np.isnan(fraction)
    fraction[unknown] = 0
    level = (np.clip(fraction, 0, 1, out=fraction) * (_LEVELS - 1) + 0.5).astype(np.intp)
    colors = table.take(level, axis=0)
    if unknown.any():
        colors[unknown] = parse_color(missing, "missing")
    return colors.reshape(*numbers.shape, 4)


def _value_range(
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
