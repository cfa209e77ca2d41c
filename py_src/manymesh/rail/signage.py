"""What a display shows at one moment, laid out as rectangles on its panel, by MTR's rules."""

import math
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from manymesh.model.color import Rgba
from manymesh.rail.fittings import DisplayStyle, Route

BLOCK, DISC = "block", "disc"
LINE = "line"

_LONGEST_TEXT = 200
_MOST_DIGITS = 12
_EM_PER_LINE = 0.8
_SCROLL_HEIGHTS_PER_SECOND = 5.0
_DIGIT_ASPECT = 0.9
_LIT_SEGMENTS = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg".split()  # noqa: SIM905
# (left, top, width, height) in a digit's cell.
_SEGMENTS = {
    **{name: (0.27, top, 0.46, 0.12) for name, top in zip("agd", (0, 0.44, 0.88), strict=True)},
    **{name: (0.12, top, 0.14, 0.38) for name, top in zip("fe", (0.09, 0.53), strict=True)},
    **{name: (0.74, top, 0.14, 0.38) for name, top in zip("bc", (0.09, 0.53), strict=True)},
}


class Mark(NamedTuple):
    """A rectangle in metres, measured right and down from the panel's top left corner."""

    shape: str
    left: float
    top: float
    width: float
    height: float
    color: Rgba
    text: str = ""
    window: tuple[float, float] = (0.0, 1.0)  # The stretch of the text that is in view.


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in "WF"


def _is_cjk(text: str) -> bool:
    return any(map(_is_wide, text))


def _width_in_lines(text: str) -> float:
    """Near that of a sans-serif face. Whichever the browser has is stretched to fit."""

    def ems(letter: str) -> float:
        if _is_wide(letter) or letter in "MWmw@":
            return 1.0 if _is_wide(letter) else 0.92
        if letter in " ijlI.,:;'!|()ftr-":
            return 0.4 if letter in "()ftr-" else 0.29
        return 0.0 if unicodedata.combining(letter) else 0.68 if letter.isupper() else 0.6

    return _EM_PER_LINE * sum(map(ems, text))


def _in_each_language(name: str, cjk: str, other: str) -> str:
    return "|".join((cjk if _is_cjk(each) else other).format(each) for each in name.split("|"))


def _plain_text(style: DisplayStyle, route: Route, at_platform: bool) -> str:
    if style.kind in ("DESTINATION", "ROUTE_NUMBER"):
        return route.destination if style.kind == "DESTINATION" else route.number
    if style.kind == "DEPARTURE_INDEX":
        return "1".zfill(min(style.digits, _MOST_DIGITS))
    if style.kind == "NEXT_STATION_UK":
        where = "This station is" if at_platform else "The next station is"
        return f"This train is for {route.destination}. {where} {route.station}.".replace("|", " ")
    if style.kind == "NEXT_STATION" or at_platform:
        return route.station
    return _in_each_language(route.station, "下一站：{}", "Next station: {}")


def text_of(style: DisplayStyle, route: Route | None, at_platform: bool, time: float) -> str:
    """A train with no route, as at its depot, shows the default text."""
    text = style.default_text if route is None else _plain_text(style, route, at_platform)
    text = text[:_LONGEST_TEXT]
    for option in style.options:
        lines = text.split("|")
        if option == "SINGLE_LINE":
            text = " ".join(lines)
        elif option == "UPPER_CASE":
            text = text.upper()
        elif option == "SPACE_CJK":
            text = "|".join(" ".join(x) if len(x) == 2 and _is_cjk(x) else x for x in lines)
        elif option == "SEVEN_SEGMENT":
            text = re.sub(r"[^0-9]", "", text)
        elif option == "CYCLE_LANGUAGES":
            text = lines[math.floor(time) % len(lines)]
    return text


def _share(style: DisplayStyle, start: str, end: str) -> float:
    """How much of the spare room lies before the text."""
    return 0.0 if start in style.options else 1.0 if end in style.options else 0.5


def _lines(style: DisplayStyle, text: str, width: float, height: float) -> Iterator[Mark]:
    lines = text.rstrip("|").split("|")
    scales = [style.cjk_scale if _is_cjk(line) else 1.0 for line in lines]
    unit = min(height / sum(scales), style.max_line_height or math.inf)
    top = (height - unit * sum(scales)) * _share(style, "ALIGN_TOP", "ALIGN_BOTTOM")
    for line, scale in zip(lines, scales, strict=True):
        suffix, color = ("_CJK", style.cjk_color) if _is_cjk(line) else ("", style.color)
        taken = min(width, _width_in_lines(line) * unit * scale)
        left = (width - taken) * _share(style, f"ALIGN_LEFT{suffix}", f"ALIGN_RIGHT{suffix}")
        if line.strip():
            yield Mark(LINE, left, top, taken, unit * scale, color, line)
        top += unit * scale


def _scrolled(
    style: DisplayStyle, text: str, width: float, height: float, time: float
) -> Iterator[Mark]:
    """The text enters from the right. At time 0 its start has just reached the left edge."""
    text = text.replace("|", " ")
    length = _width_in_lines(text) * height
    if length and text.strip():
        start = width - (width + time * _SCROLL_HEIGHTS_PER_SECOND * height) % (width + length)
        left, right = max(start, 0.0), min(start + length, width)
        window = (left - start) / length, (right - start) / length
        yield Mark(LINE, left, 0, right - left, height, style.color, text, window)


def _digits(style: DisplayStyle, text: str, width: float, height: float) -> Iterator[Mark]:
    """As many as fit, with zeros in front."""
    cell = height * _DIGIT_ASPECT
    count = min(math.floor(width / cell), _MOST_DIGITS) if text else 0
    start = (width - count * cell) * _share(style, "ALIGN_LEFT", "ALIGN_RIGHT")
    for place, digit in enumerate(text.zfill(count)[-count:] if count else ""):
        for left, top, across, down in map(_SEGMENTS.__getitem__, _LIT_SEGMENTS[int(digit)]):
            corner = start + (place + left) * cell, top * height
            yield Mark(BLOCK, *corner, across * cell, down * height, style.color)


def moves(style: DisplayStyle) -> bool:
    """Whether its marks depend on the time."""
    return any(option.startswith(("SCROLL", "CYCLE")) for option in style.options)


def marks(
    style: DisplayStyle,
    size: tuple[float, float],
    route: Route | None,
    at_platform: bool,
    time: float,
) -> list[Mark]:
    (pad_x, pad_y), text = style.padding, text_of(style, route, at_platform, time)
    width, height = size[0] - 2 * pad_x, size[1] - 2 * pad_y
    if min(width, height) <= 0:
        return []
    if style.kind.startswith("ROUTE_COLOR"):
        shape = DISC if style.kind.endswith("ROUNDED") else BLOCK
        return [Mark(shape, pad_x, pad_y, width, height, route.color)] if route else []
    if "SEVEN_SEGMENT" in style.options:
        found = _digits(style, re.sub(r"[^0-9]", "", text), width, height)
    elif any(option.startswith("SCROLL") for option in style.options):
        found = _scrolled(style, text, width, height, time)
    else:
        found = _lines(style, text, width, height)
    return [x._replace(left=x.left + pad_x, top=x.top + pad_y) for x in found if x.width > 0]
