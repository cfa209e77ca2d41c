"""The guides that sit at an edge of the canvas: colour bars, legends and the scale bar."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from manymesh.model.material import Texture
from manymesh.render.guides.pen import NUMBER_PX, TICK_PX, TITLE_PX, Pen, Point, overlap
from manymesh.render.guides.scale_ticks import log_ticks, time_ticks
from manymesh.render.guides.ticks import multiples, round_step, written
from manymesh.scene.columns.text import NO_VALUE
from manymesh.scene.overlay.elements import Rect, read_anchor
from manymesh.scene.overlay.guides import ColorBar, Legend, ScaleBar

_MARGIN_PX, _PAD_PX = 8, 8  # Around a key's paper, and within it.
_BAR_PX, _SWATCH_PX, _ROW_PX = 14, 12, 19
_LONGEST_SCALE_PX = 160
_LEVEL = "top", "bottom"  # A key with one of these anchors lies along that edge.
_METRES = {
    "fm": 1e-15,
    "pm": 1e-12,
    "nm": 1e-9,
    "µm": 1e-6,
    "mm": 1e-3,
    "cm": 1e-2,
    "m": 1,
    "km": 1e3,
}


class Key(NamedTuple):
    anchor: str
    width: float
    height: float
    draw: Callable[[float, float], None]  # From its top left corner.
    is_tall: bool  # In a corner, it takes room at the side, and not above or below.


@lru_cache(maxsize=8)
def _ramp(levels: bytes, length_px: int, is_level: bool) -> Texture:
    """A texel for each pixel, so that the steps of a map stay sharp."""
    colors = np.frombuffer(levels, np.uint8).reshape(-1, 4)
    row = colors[((np.arange(length_px) + 0.5) / length_px * len(colors)).astype(np.intp)]
    return Texture(pixels=row[None] if is_level else row[::-1, None].copy())


def color_bar(bar: ColorBar, pen: Pen) -> Key:
    is_level = bar.anchor in _LEVEL
    room = pen.size[not is_level]
    length = round(min(max(0.45 * room, 48), 280))
    ticks = _ticks(bar, min(26 / length, 0.2))
    widest = max(pen.width(text, NUMBER_PX) for _, text in ticks)
    if is_level:
        ticks = _ticks(bar, max(min(26 / length, 0.2), (widest + 10) / length))
    label = pen.shortened(bar.label, TITLE_PX, room - 2 * (_MARGIN_PX + _PAD_PX))
    # Along the bar, and across it: the colours, the numbers, and then the label.
    along, across = (widest, NUMBER_PX) if is_level else (NUMBER_PX, widest)
    extent, numbers_at = max(length + along, pen.width(label, TITLE_PX)), _BAR_PX + TICK_PX + 3
    depth = numbers_at + across + (TITLE_PX + 9) * bool(label)

    def draw(x: float, y: float) -> None:
        x, y = (
            round(x + (extent - length) / 2 * is_level),
            round(y + (extent - length) / 2 * (not is_level)),
        )

        def at(share: float, off: float) -> Point:
            """From the line at the low end to that at the high end, and `off` across."""
            reach = (share if is_level else 1 - share) * (length + 1) - 0.5
            return (x + reach, y + off) if is_level else (x + off, y + reach)

        image = _ramp(bar.levels, max(round(length * pen.ratio), 1), is_level)
        sides = (length, _BAR_PX) if is_level else (_BAR_PX, length)
        pen.rect((x, y, *sides), (1, 1, 1, 1), image=image)
        edge = _BAR_PX + 0.5
        corners = at(1, -0.5), at(1, edge), at(0, edge), at(0, -0.5)
        for place, corner in enumerate(corners):
            pen.line(corners[place - 1], corner)
        for share, text in ticks:
            pen.line(at(share, edge), at(share, edge + TICK_PX - 1))
            pen.text(text, at(share, numbers_at), NUMBER_PX, (0.5, 0.1) if is_level else (0, 0.5))
        writing = (1, 0) if is_level else (0, -1)
        pen.text(label, at(0.5, numbers_at + across + 6), TITLE_PX, (0.5, 0), along=writing)

    width, height = (extent, depth) if is_level else (depth, extent)
    key = Key(bar.anchor, width, height, draw, is_tall=not is_level)
    return _above(key, legend(Legend((NO_VALUE,), bar.missing), pen)) if bar.missing else key


def _above(key: Key, under: Key) -> Key:
    def draw(x: float, y: float) -> None:
        key.draw(x, y)
        under.draw(x + 1, y + key.height + 2)

    width, height = max(key.width, under.width + 1), key.height + 2 + under.height
    return key._replace(width=width, height=height, draw=draw)


def _ticks(bar: ColorBar, least_share: float) -> list[tuple[float, str]]:
    """Each one's share of the way along the bar, and its number."""
    if bar.scale in ("date", "duration"):
        return time_ticks(bar.vmin, bar.vmax, least_share, bar.scale == "date")
    span, size = bar.vmax - bar.vmin, max(abs(bar.vmin), abs(bar.vmax))
    if span <= max(1e-14 * size, 1e-200):
        return [(0.5, f"{bar.vmin:g}")]
    if bar.scale == "log":
        return log_ticks(bar.vmin, bar.vmax, least_share)
    step = round_step(span * least_share)
    values = [count * step for count in multiples(step, bar.vmin, bar.vmax)]
    if len(values) < 2:  # One number gives no scale.
        values, step = [bar.vmin, bar.vmax], round_step(span / 100)
    return [((value - bar.vmin) / span, written(value, step)) for value in values]


def legend(key: Legend, pen: Pen) -> Key:
    """It wraps into columns, and counts the entries that would take too much of the canvas."""
    is_level, top = key.anchor in _LEVEL, _ROW_PX * bool(key.label)
    width, height = (side - 2 * (_MARGIN_PX + _PAD_PX) for side in pen.size)
    room, height = (width, height / 4) if is_level else (pen.size[0] / 2, height)
    most_rows = max(int((height - top) // _ROW_PX), 1)
    each_color = iter((np.frombuffer(key.colors, np.uint8).reshape(-1, 4) / 255).tolist())
    entries = [(name, [next(each_color) for _ in same]) for name, same in groupby(key.names)]
    fitting = entries[: most_rows * max(int(room // 40), 1)]
    names = [pen.shortened(name, TITLE_PX, min(room - 40, 260)) for name, _ in fitting]
    column = _SWATCH_PX + 7 + max((pen.width(name, TITLE_PX) for name in names), default=0)
    most_columns = max(int((room + 14) // (column + 14)), 1)
    rows = min(math.ceil(len(entries) / most_columns) if is_level else len(entries), most_rows)
    columns = min(math.ceil(len(entries) / rows), most_columns)
    rows = min(math.ceil(len(entries) / columns), most_rows)
    swatches = [colors for _, colors in entries[: rows * columns]]
    if len(swatches) < len(entries):
        names[len(swatches) - 1 :] = [f"{len(entries) - len(swatches) + 1:,} more"]
        swatches[-1], column = [], max(column, _SWATCH_PX + 7 + pen.width(names[-1], TITLE_PX))
    label = pen.shortened(key.label, TITLE_PX, room, bold=True)

    def draw(x: float, y: float) -> None:
        pen.text(label, (x, y + _ROW_PX / 2 - 1), TITLE_PX, (0, 0.5), bold=True)
        for place, (name, colors) in enumerate(zip(names, swatches, strict=True)):
            left = round(x + place // rows * (column + 14))
            upper = round(y + top + place % rows * _ROW_PX + 3)
            # A rim, for the colour that is the background's.
            rim = (*pen.ink[:3], 0.45 * max((color[3] for color in colors), default=0))
            pen.rect((left - 1, upper - 1, _SWATCH_PX + 2, _SWATCH_PX + 2), rim, 3)
            for stripe, color in enumerate(colors):
                start, end = (round(_SWATCH_PX * at / len(colors)) for at in (stripe, stripe + 1))
                pen.rect(
                    (left + start, upper, end - start, _SWATCH_PX),
                    tuple(color),
                    2 * (len(colors) == 1),
                )
            pen.text(name, (left + _SWATCH_PX + 7, upper + _SWATCH_PX / 2), TITLE_PX, (0, 0.5))

    width = max(columns * (column + 14) - 14, pen.width(label, TITLE_PX, bold=True))
    return Key(key.anchor, width, top + rows * _ROW_PX, draw, is_tall=rows + bool(top) > 1)


def scale_bar(bar: ScaleBar, pen: Pen, px_per_unit: float, distance: float | None) -> Key:
    """In perspective it holds at one `distance` only, and says so."""
    units = round_step(min(_LONGEST_SCALE_PX, pen.size[0] / 3) / 2.5 / px_per_unit)
    length = units * px_per_unit
    text = pen.shortened(_length(units, bar.unit), TITLE_PX, pen.size[0] / 2)
    where = f"at {_length(distance, bar.unit)} from the camera" if distance else ""
    where = pen.shortened(where, NUMBER_PX, pen.size[0] - 2 * (_MARGIN_PX + _PAD_PX))
    width = max(length, pen.width(text, TITLE_PX), pen.width(where, NUMBER_PX))

    def draw(x: float, y: float) -> None:
        pen.text(text, (x + width / 2, y - 2), TITLE_PX, (0.5, 0))
        pen.text(where, (x + width / 2, y + 24), NUMBER_PX, (0.5, 0))
        pen.rect((x + (width - length) / 2, y + 16, length, 4), pen.ink)

    return Key(bar.anchor, width, 20 + (NUMBER_PX + 4) * bool(where), draw, is_tall=False)


def _length(value: float, unit: str) -> str:
    """To three digits. A metric unit gives way to the one that suits the length."""
    value = float(f"{value:.3g}")
    metres = _METRES.get(unit.replace("u", "µ").replace("\N{GREEK SMALL LETTER MU}", "µ"))
    if metres and not 1 <= value < 1000:
        suited = [name for name, size in _METRES.items() if size <= value * metres * 1.0001]
        unit = suited[-1] if suited else "fm"
        value *= metres / _METRES[unit]
    *_, decimals = f"{value:.2e}".partition("e")[0].rstrip("0").partition(".")
    step = 10.0 ** (math.floor(math.log10(value) + 1e-9) - len(decimals))
    return f"{written(value, step)} {unit}".strip()


def arranged(keys: Iterable[Key], pen: Pen) -> list[tuple[Key, Rect]]:
    """Each key's paper. One whose place is taken moves up or down, or else towards the middle."""
    placed: list[tuple[Key, Rect]] = []
    canvas_width, canvas_height = pen.size
    for key in sorted(keys, key=lambda key: read_anchor(key.anchor, "anchor")[1] == 0.5):
        across, down = read_anchor(key.anchor, "anchor")
        width, height = key.width + 2 * _PAD_PX, key.height + 2 * _PAD_PX
        lowest = canvas_height - _MARGIN_PX - height
        x = _MARGIN_PX + across * (canvas_width - 2 * _MARGIN_PX - width)
        y = _MARGIN_PX + down * (lowest - _MARGIN_PX)
        taken = [rect for _, rect in placed]
        xs = [at for left, _, wide, _ in taken for at in (left - width - 2, left + wide + 2)]
        ys = [at for _, top, _, high in taken for at in (top - height - 2, top + high + 2)]
        free = (
            (left, top, width, height)
            for left in sorted([x, *xs], key=lambda at: abs(at - x))
            for top in sorted([y, *ys], key=lambda at: abs(at - y))
            if (left == x or 0 <= left <= canvas_width - width)
            and (top == y or _MARGIN_PX <= top <= lowest)
            and not any(overlap((left, top, width, height), other) for other in taken)
        )
        placed.append((key, next(free, (x, y, width, height))))
    return placed


def draw_keys(placed: list[tuple[Key, Rect]], pen: Pen) -> None:
    for key, paper in placed:
        pen.cover(paper, 5)
        key.draw(paper[0] + _PAD_PX, paper[1] + _PAD_PX)
