"""The guides that sit at an edge of the canvas: colour bars, legends and the scale bar."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.material import Texture
from manymesh.render.guides.pen import Pen, Point, overlap
from manymesh.render.guides.scale_ticks import bar_ticks
from manymesh.render.guides.ticks import round_step, written
from manymesh.scene.columns.text import NO_VALUE
from manymesh.scene.overlay.elements import Rect, Stamp, Stamped, read_anchor
from manymesh.scene.overlay.guides import ColorBar, Legend, ScaleBar

_MARGIN_PX, _PAD_PX = 8, 8  # Around a key's paper, and within it.
_BAR_PX, _SWATCH_PX, _ROW_PX = 14, 12, 19  # Beside text of the usual size.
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


class Shape(NamedTuple):
    """Of a key's paper."""

    anchor: str
    width: float
    height: float
    is_tall: bool  # In a corner, it takes room at the side, and not above or below.


class Key(NamedTuple):
    shape: Shape
    stamps: list[Stamped]  # From the top left corner within its padding.


def _on_paper(pen: Pen, anchor: str, width: float, height: float, is_tall: bool) -> Key:
    shape = Shape(anchor, width + 2 * _PAD_PX, height + 2 * _PAD_PX, is_tall)
    pen.cover((-_PAD_PX, -_PAD_PX, shape.width, shape.height), 5)
    return Key(shape, [(Stamp(pen.elements), 0, 0)])


def color_bar(pen: Pen, bar: ColorBar) -> Key:
    """Its range may change in every frame, and that only moves its numbers along the rest."""
    is_level = bar.anchor in _LEVEL
    length = round(min(max(0.45 * pen.size[not is_level], 48), 280 * pen.zoom))
    least_share = min(26 * pen.zoom / length, 0.2)
    shares, texts = _apart(bar_ticks(bar, least_share))
    ticks, widest = pen.once(_ticks, texts, is_level, pen)
    if is_level:
        shares, texts = _apart(bar_ticks(bar, max(least_share, (widest + pen.px(10)) / length)))
        ticks, _ = pen.once(_ticks, texts, is_level, pen)
    rest = bar.levels, bar.missing, bar.label, bar.anchor
    (shape, stamps), start = pen.once(_bar_without_ticks, *rest, length, widest)
    *stamps, colors = stamps
    first_px, span_px = (start - 1) * pen.ratio + 0.501, (length + 1) * pen.ratio
    for share, tick in zip(shares, ticks, strict=True):
        at_px = int((first_px + (share if is_level else 1 - share) * span_px) // 1)
        stamps.append((tick, at_px, 0) if is_level else (tick, 0, at_px))
    return Key(shape, [*stamps, colors])  # So one draw covers all that comes before the image.


def _bar_without_ticks(
    pen: Pen, levels: bytes, missing: bytes, label: str, anchor: str, length: int, widest: float
) -> tuple[Key, int]:
    """Also gives where the colours start. Across it come they, the numbers, and the label."""
    is_level, thickness = anchor in _LEVEL, pen.px(_BAR_PX)
    room = pen.size[not is_level] - 2 * (_MARGIN_PX + _PAD_PX)
    label = pen.shortened(label, pen.title_px, room)
    along, across = (widest, pen.number_px) if is_level else (pen.number_px, widest)
    extent = max(length + along, pen.width(label, pen.title_px))
    start, numbers_end = round((extent - length) / 2), _numbers_at(pen) + across
    depth = numbers_end + pen.px(22) * bool(label)

    def at(along: float, across: float) -> Point:
        return (along, across) if is_level else (across, along)

    image, colors = _ramp(levels, max(round(length * pen.ratio), 1), is_level), pen.blank()
    colors.rect((*at(start, 0), *at(length, thickness)), (1, 1, 1, 1), image=image)
    low, high, edge = start - 0.5, start + length + 0.5, thickness + 0.5
    corners = at(low, -0.5), at(low, edge), at(high, edge), at(high, -0.5)
    for place, corner in enumerate(corners):
        pen.line(corners[place - 1], corner)
    middle = at(start + length / 2, numbers_end + pen.px(6))
    pen.text(label, middle, pen.title_px, (0.5, 0), along=(1, 0) if is_level else (0, -1))
    width, height = at(extent, depth)
    if missing:
        _entry(pen, 1, height + 2, NO_VALUE, _floats(missing))
        width, height = max(width, 1 + _entry_width(pen, NO_VALUE)), height + 2 + pen.px(_ROW_PX)
    key = _on_paper(pen, anchor, width, height, is_tall=not is_level)
    key.stamps.append((Stamp(colors.elements), 0, 0))
    return key, start


def _ramp(levels: bytes, length_px: int, is_level: bool) -> Texture:
    """A texel for each pixel, so that the steps of a map stay sharp."""
    colors = np.frombuffer(levels, np.uint8).reshape(-1, 4)
    row = colors[((np.arange(length_px) + 0.5) / length_px * len(colors)).astype(np.intp)]
    return Texture(pixels=row[None] if is_level else row[::-1, None].copy())


def _apart(ticks: list[tuple[float, str]]) -> Iterable[tuple[Any, ...]]:
    return zip(*ticks, strict=True) if ticks else ((), ())


def _ticks(_: Pen, texts: tuple[str, ...], is_level: bool, pen: Pen) -> tuple[list[Stamp], float]:
    """Also gives the width of the widest number. `pen` remembers each tick."""
    widest = max([pen.width(text, pen.number_px) for text in texts], default=0)
    return [pen.once(_tick, text, is_level) for text in texts], widest


def _tick(pen: Pen, text: str, is_level: bool) -> Stamp:
    edge = pen.px(_BAR_PX) + 0.5
    offs = edge, edge + pen.tick_px - 1, _numbers_at(pen)
    start, end, number = ((0.5, off) if is_level else (off, 0.5) for off in offs)
    pen.line(start, end)
    pen.text(text, number, pen.number_px, (0.5, 0.1) if is_level else (0, 0.5))
    return Stamp(pen.elements)


def _numbers_at(pen: Pen) -> int:
    return pen.px(_BAR_PX) + pen.tick_px + pen.px(3)


def legend(pen: Pen, key: Legend) -> Key:
    """It wraps into columns, and counts the entries that would take too much of the canvas."""
    row_px, gap, narrowest = pen.px(_ROW_PX), pen.px(14), pen.px(40)
    is_level, top = key.anchor in _LEVEL, row_px * bool(key.label)
    width, height = (side - 2 * (_MARGIN_PX + _PAD_PX) for side in pen.size)
    room, height = (width, height / 4) if is_level else (pen.size[0] / 2, height)
    most_rows = max(int((height - top) // row_px), 1)
    each_color = iter(_floats(key.colors))
    entries = [(name, [next(each_color) for _ in same]) for name, same in groupby(key.names)]
    fitting = entries[: most_rows * max(int(room // narrowest), 1)]
    longest = min(room - narrowest, pen.px(260))
    names = [pen.shortened(name, pen.title_px, longest) for name, _ in fitting]
    column = max(_entry_width(pen, name) for name in names)
    most_columns = max(int((room + gap) // (column + gap)), 1)
    rows = min(math.ceil(len(entries) / most_columns) if is_level else len(entries), most_rows)
    columns = min(math.ceil(len(entries) / rows), most_columns)
    rows = min(math.ceil(len(entries) / columns), most_rows)
    swatches = [colors for _, colors in entries[: rows * columns]]
    if len(swatches) < len(entries):
        names[len(swatches) - 1 :] = [f"{len(entries) - len(swatches) + 1:,} more"]
        swatches[-1], column = [], max(column, _entry_width(pen, names[-1]))
    label = pen.shortened(key.label, pen.title_px, room, bold=True)
    pen.text(label, (0, row_px / 2 - 1), pen.title_px, (0, 0.5), bold=True)
    for place, (name, colors) in enumerate(zip(names, swatches, strict=True)):
        _entry(pen, place // rows * (column + gap), top + place % rows * row_px, name, colors)
    width = max(columns * (column + gap) - gap, pen.width(label, pen.title_px, bold=True))
    return _on_paper(pen, key.anchor, width, top + rows * row_px, is_tall=rows + bool(top) > 1)


def _floats(rgba: bytes) -> list[list[float]]:
    colors: list[list[float]] = (np.frombuffer(rgba, np.uint8).reshape(-1, 4) / 255).tolist()
    return colors


def _entry(pen: Pen, x: float, y: float, name: str, colors: list[list[float]]) -> None:
    """A swatch with a stripe for each colour, and a rim for one that is the background's."""
    side, left, top = pen.px(_SWATCH_PX), round(x), round(y + pen.px(3))
    rim = (*pen.ink[:3], 0.45 * max((color[3] for color in colors), default=0))
    pen.rect((left - 1, top - 1, side + 2, side + 2), rim, 3)
    for stripe, (red, green, blue, alpha) in enumerate(colors):
        start, end = (round(side * at / len(colors)) for at in (stripe, stripe + 1))
        rect = left + start, top, end - start, side
        pen.rect(rect, (red, green, blue, alpha), 2 * (len(colors) == 1))
    pen.text(name, (left + _entry_width(pen, ""), top + side / 2), pen.title_px, (0, 0.5))


def _entry_width(pen: Pen, name: str) -> float:
    return pen.px(_SWATCH_PX + 7) + pen.width(name, pen.title_px)


def scale_bar(pen: Pen, bar: ScaleBar, px_per_unit: float, distance: float | None) -> Key:
    """In perspective it holds at one `distance` only, and says so."""
    units = round_step(min(pen.px(_LONGEST_SCALE_PX), pen.size[0] / 3) / 2.5 / px_per_unit)
    where = f"at {_length(distance, bar.unit)} from the camera" if distance else ""
    length_px = pen.to_device(units * px_per_unit)
    return pen.once(_scale_bar, bar.anchor, length_px, _length(units, bar.unit), where)


def _scale_bar(pen: Pen, anchor: str, length_px: int, text: str, where: str) -> Key:
    length, text = length_px / pen.ratio, pen.shortened(text, pen.title_px, pen.size[0] / 2)
    where = pen.shortened(where, pen.number_px, pen.size[0] - 2 * (_MARGIN_PX + _PAD_PX))
    width = max(length, pen.width(text, pen.title_px), pen.width(where, pen.number_px))
    pen.text(text, (width / 2, -2), pen.title_px, (0.5, 0))
    pen.text(where, (width / 2, pen.px(24)), pen.number_px, (0.5, 0))
    pen.rect(((width - length) / 2, pen.px(16), length, pen.px(4)), pen.ink)
    return _on_paper(pen, anchor, width, pen.px(36 if where else 20), is_tall=False)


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


def arranged(pen: Pen, shapes: Sequence[Shape]) -> list[Rect]:
    """Each key's paper. One whose place is taken moves up or down, or else towards the middle."""
    placed: dict[int, Rect] = {}
    canvas_width, canvas_height = pen.size
    anchors = [read_anchor(shape.anchor, "anchor") for shape in shapes]
    for number in sorted(range(len(shapes)), key=lambda number: anchors[number][1] == 0.5):
        (across, down), (_, width, height, _) = anchors[number], shapes[number]
        lowest = canvas_height - _MARGIN_PX - height
        x = _MARGIN_PX + across * (canvas_width - 2 * _MARGIN_PX - width)
        y = _MARGIN_PX + down * (lowest - _MARGIN_PX)
        taken = placed.values()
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
        placed[number] = next(free, (x, y, width, height))
    return [placed[number] for number in range(len(shapes))]


def stamps_of(placed: Iterable[tuple[Key, Rect]], pen: Pen) -> list[Stamped]:
    stamps = []
    for key, (x, y, _, _) in placed:
        x_px, y_px = pen.to_device(round(x + _PAD_PX)), pen.to_device(round(y + _PAD_PX))
        stamps += [
            (stamp, x_px + right_px, y_px + down_px) for stamp, right_px, down_px in key.stamps
        ]
    return stamps
