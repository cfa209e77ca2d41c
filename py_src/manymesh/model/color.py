"""Colours as users write them, turned into sRGB floats."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.model.masked import refuse_masked

Rgba = tuple[float, float, float, float]

_BITS_OF_ONE = 0x3F800000
_HEX = re.compile(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_FUNCTION = re.compile(r"(rgb|hsl)a?\((.*)\)")

_BY_VALUE = (
    ". To colour by a value or a category, add the set with data= and call its color_by(column), "
    "or use mm.colormap(values)"
)


def _css_function(kind: str, arguments: str) -> Rgba:
    words = re.split(r"[\s,/]+", arguments.strip().replace("deg", ""))
    if len(words) not in (3, 4):
        raise ValueError
    ranges = (255, 255, 255, 1) if kind == "rgb" else (360, 100, 100, 1)
    first, second, third, alpha = (
        float(word[:-1]) / 100 if word.endswith("%") else float(word) / full
        for word, full in zip([*words, "1"], ranges, strict=False)
    )
    if kind == "hsl":
        import colorsys

        first, second, third = colorsys.hls_to_rgb(first % 1, third, second)
    return first, second, third, alpha


@lru_cache(maxsize=1024)
def _css_color(text: str) -> Rgba:
    css = text.strip().lower()
    if css in ("transparent", "rebeccapurple"):  # Newer than webcolors' CSS3 table.
        css = "#0000" if css == "transparent" else "#639"
    try:
        if function := _FUNCTION.fullmatch(css):
            return _css_function(*function.groups())
        if not _HEX.fullmatch(css):
            import webcolors  # On first use, to keep it out of start-up.

            css = webcolors.name_to_hex(css)
    except ValueError:
        raise ValueError(
            f"{text!r} is not a CSS colour; use a name, #rrggbb, rgb(...) or hsl(...)"
        ) from None
    digits = css[1:] if len(css) > 5 else "".join(digit * 2 for digit in css[1:])
    red, green, blue, alpha = (byte / 255 for byte in bytes.fromhex(digits.ljust(8, "f")))
    return red, green, blue, alpha


def in_unit_range(value: Any) -> Any:
    """A uint8 array runs to 255, and a uint16 one to 65535. Anything else runs to 1 already."""
    dtype = getattr(value, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.char in "BH":
        return value / np.float32(np.iinfo(dtype).max)
    return value


def read_colors(value: Any, name: str = "color") -> NDArray[Any]:
    """Checked colours, with the 3 or 4 channels that they came with: as uint8, or float32 to 1."""
    refuse_masked(name, value)
    try:
        array = np.asarray(value)
        if array.dtype.kind in "OT":  # As from a data frame: numbers, tuples or strings.
            value = array.tolist()
            array = np.asarray(value)
    except ValueError:  # A list that mixes strings, RGB and RGBA.
        array = np.array([parse_color(each, name) for each in value])
    if array.dtype.kind in "USO":
        names, name_of_row = np.unique(array.astype(str), return_inverse=True)
        try:
            table = np.array([_css_color(str(each)) for each in names]).reshape(-1, 4)
        except ValueError as error:
            raise ValueError(f"{error}{_BY_VALUE * (name == 'color' and array.ndim)}") from None
        array = table[name_of_row.reshape(array.shape)]
    if array.shape == (0,):
        array = array.reshape(0, 4)
    if array.dtype.kind not in "fiub" or array.ndim == 0 or array.shape[-1] not in (3, 4):
        raise ValueError(
            f"{name} must be a CSS string, or 3 or 4 numbers per colour; got shape {array.shape}"
            + _BY_VALUE * (name == "color" and array.ndim == 1)
        )
    if array.dtype == np.uint8:
        return array
    array = np.asarray(in_unit_range(array))
    if array.size and not _is_within_unit(array):
        rows = array.reshape(-1, array.shape[-1])
        row = int(np.argmin(((rows >= 0) & (rows <= 1)).all(axis=1)))
        raise ValueError(
            f"{name} row {row} is {rows[row].tolist()}; channels run from 0 to 1 "
            "(divide bytes by 255, or give them as uint8)"
        )
    return array.astype(np.float32, copy=False)


def _is_within_unit(array: NDArray[Any]) -> bool:
    # As integers, the bits of a negative float or a NaN are above those of 1, so one pass tells.
    if array.dtype == np.float32 and array.view(np.uint32).max() <= _BITS_OF_ONE:
        return True
    return bool(array.min() >= 0 and array.max() <= 1)


def as_rgba(colors: NDArray[Any]) -> NDArray[np.float32]:
    """What `read_colors` gave, as four floats each. They are not copied if they are so already."""
    floats: NDArray[np.float32] = in_unit_range(colors)
    if floats.shape[-1] == 4:
        return floats
    rgba = np.ones((*floats.shape[:-1], 4), np.float32)
    rgba[..., :3] = floats
    return rgba


def parse_colors(value: Any, name: str = "color") -> NDArray[np.float32]:
    """CSS strings, or RGB or RGBA from 0 to 1 or as uint8 or uint16, as a new (..., 4) array."""
    return np.array(as_rgba(read_colors(value, name)), order="C")


def parse_color(value: Any, name: str = "color") -> Rgba:
    """One colour, as (red, green, blue, alpha)."""
    return (_remembered_color if isinstance(value, str) else _one_color)(value, name)


def _one_color(value: Any, name: str) -> Rgba:
    rgba = parse_colors(value, name)
    if rgba.shape != (4,):
        raise ValueError(f"{name} must be one colour; got {len(rgba)}")
    red, green, blue, alpha = rgba.tolist()
    return red, green, blue, alpha


_remembered_color = lru_cache(maxsize=512)(_one_color)


def linear_from_srgb(color: Any) -> NDArray[np.float64]:
    srgb = np.asarray(color, np.float64)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def srgb_from_linear(color: Any) -> NDArray[np.float64]:
    linear = np.asarray(color, np.float64).clip(0)
    srgb = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.asarray(srgb, np.float64)
