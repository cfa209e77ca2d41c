"""The guides that sit at an edge of the canvas: colour bars, legends and the scale bar."""

import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from manymesh.model.material import Texture
from manymesh.render.guides.pen import NUMBER_PX, TICK_PX, TITLE_PX, Pen, overlap
from manymesh.render.guides.ticks import multiples, round_step, written
from manymesh.scene.overlay.elements import Rect, read_anchor
from manymesh.scene.overlay.guides import ColorBar, Legend, ScaleBar

_MARGIN_PX, _PAD_PX = 8, 8  # Around a key's paper, and within it.
_BAR_PX, _SWATCH_PX, _ROW_PX = 14, 12, 19
_LONGEST_SCALE_PX = 160


class Key(NamedTuple):
    anchor: str
    width: float
    height: float
    draw: Callable[[float, float], None]  # From its top left corner.


@lru_cache(maxsize=8)
def _ramp(levels: bytes, rows: int) -> Texture:
    """A texel for each pixel, so that the steps of a map stay sharp."""
    colors = np.frombuffer(levels, np.uint8).reshape(-1, 1, 4)
    shares = 1 - (np.arange(rows) + 0.5) / rows
    return Texture(pixels=colors[(shares * len(colors)).astype(np.intp)])


def color_bar(bar: ColorBar, pen: Pen) -> Key:
    length = round(min(max(0.45 * pen.size[1], 48), 280))
    span, size = bar.vmax - bar.vmin, max(abs(bar.vmin), abs(bar.vmax))
    ticks = [(0.5, f"{bar.vmin:g}")]
    if span > max(1e-14 * size, 1e-200):
        step = round_step(span * min(26 / length, 0.2))
        values = (count * step for count in multiples(step, bar.vmin, bar.vmax))
        ticks = [((value - bar.vmin) / span, written(value, step)) for value in values]
    numbers_x = _BAR_PX + TICK_PX + 3
    numbers_end = numbers_x + max(pen.width(text, NUMBER_PX) for _, text in ticks)
    label = pen.shortened(bar.label, TITLE_PX, pen.size[1] - 2 * (_MARGIN_PX + _PAD_PX))
    height = max(length + NUMBER_PX, pen.width(label, TITLE_PX))

    def draw(x: float, y: float) -> None:
        x, top = round(x), round(y + (height - length) / 2)
        image = _ramp(bar.levels, max(round(length * pen.ratio), 1))
        pen.rect((x, top, _BAR_PX, length), (1, 1, 1, 1), image=image)
        left, right, upper, lower = x - 0.5, x + _BAR_PX + 0.5, top - 0.5, top + length + 0.5
        corners = (left, upper), (right, upper), (right, lower), (left, lower)
        for place, corner in enumerate(corners):
            pen.line(corners[place - 1], corner)
        for share, text in ticks:
            at = lower + share * (upper - lower)
            pen.line((right, at), (right + TICK_PX - 1, at))
            pen.text(text, (x + numbers_x, at), NUMBER_PX, (0, 0.5))
        pen.text(label, (x + numbers_end + 6, y + height / 2), TITLE_PX, (0.5, 0), along=(0, -1))

    return Key(bar.anchor, numbers_end + (TITLE_PX + 9) * bool(label), height, draw)


def legend(key: Legend, pen: Pen) -> Key:
    """It wraps into columns, and counts the entries that would take over half the canvas."""
    room, top = pen.size[0] / 2, _ROW_PX * bool(key.label)
    most_rows = max(int((pen.size[1] - 2 * (_MARGIN_PX + _PAD_PX) - top) // _ROW_PX), 1)
    fitting = key.names[: most_rows * max(int(room // 40), 1)]
    names = [pen.shortened(name, TITLE_PX, min(room - 40, 260)) for name in fitting]
    column = _SWATCH_PX + 7 + max((pen.width(name, TITLE_PX) for name in names), default=0)
    most_columns = max(int((room + 14) // (column + 14)), 1)
    columns = min(max(math.ceil(len(key.names) / most_rows), 1), most_columns)
    rows = min(math.ceil(len(key.names) / columns), most_rows)
    colors = (np.frombuffer(key.colors, np.uint8).reshape(-1, 4)[: rows * columns] / 255).tolist()
    if len(colors) < len(key.names):
        names[len(colors) - 1 :] = [f"{len(key.names) - len(colors) + 1:,} more"]
        colors[-1], column = (
            (0, 0, 0, 0),
            max(column, _SWATCH_PX + 7 + pen.width(names[-1], TITLE_PX)),
        )
    label = pen.shortened(key.label, TITLE_PX, room, bold=True)

    def draw(x: float, y: float) -> None:
        pen.text(label, (x, y + _ROW_PX / 2 - 1), TITLE_PX, (0, 0.5), bold=True)
        for place, (name, (red, green, blue, alpha)) in enumerate(zip(names, colors, strict=True)):
            left = round(x + place // rows * (column + 14))
            upper = round(y + top + place % rows * _ROW_PX + 3)
            # A rim, for the colour that is the background's.
            rim = (*pen.ink[:3], 0.45 * alpha)
            pen.rect((left - 1, upper - 1, _SWATCH_PX + 2, _SWATCH_PX + 2), rim, 3)
            pen.rect((left, upper, _SWATCH_PX, _SWATCH_PX), (red, green, blue, alpha), 2)
            pen.text(name, (left + _SWATCH_PX + 7, upper + _SWATCH_PX / 2), TITLE_PX, (0, 0.5))

    width = max(columns * (column + 14) - 14, pen.width(label, TITLE_PX, bold=True))
    return Key(key.anchor, width, top + rows * _ROW_PX, draw)


def scale_bar(bar: ScaleBar, pen: Pen, px_per_unit: float) -> Key:
    units = round_step(min(_LONGEST_SCALE_PX, pen.size[0] / 3) / 2.5 / px_per_unit)
    length = units * px_per_unit
    shown, unit = (units / 1000, "km") if bar.unit == "m" and units >= 1000 else (units, bar.unit)
    text = pen.shortened(f"{written(shown, shown)} {unit}".strip(), TITLE_PX, pen.size[0] / 2)
    width = max(length, pen.width(text, TITLE_PX))

    def draw(x: float, y: float) -> None:
        pen.text(text, (x + width / 2, y - 2), TITLE_PX, (0.5, 0))
        pen.rect((x + (width - length) / 2, y + 16, length, 4), pen.ink)

    return Key(bar.anchor, width, 20, draw)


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
        pen.rect(paper, pen.paper, 5)
        key.draw(paper[0] + _PAD_PX, paper[1] + _PAD_PX)
