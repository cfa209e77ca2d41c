"""Axes along the outline of a box. Nothing in it can cover them there, so they need no depth."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.guides.pen import Pen, Point, overlap
from manymesh.render.guides.ticks import all_written, multiples, round_step, written
from manymesh.render.view import View
from manymesh.scene.columns.ticks import Ticks
from manymesh.scene.overlay.elements import Rect
from manymesh.scene.overlay.guides import Axes

_SHORTEST_AXIS_PX = 24
_MOST_TICKS = 200
_CLOSEST_NUMBERS_PX = 12
_TITLE_GAP_PX = 6
_BEYOND_PX = 12


class _Edge(NamedTuple):
    start: Array  # In the world.
    axis: int
    high: float  # Where it ends along that.
    outwards: Point  # A unit vector on the canvas, square to it and away from the box.


def draw_axes(axes: Axes, box: Array, step: float, view: View, pen: Pen) -> None:
    """`step` is the grid's, so that the ticks lie on its lines."""
    eye, forward = np.array(view.eye), np.array(view.forward)
    if view.orthographic:
        faces_the_eye = np.array([forward > 1e-6, forward < -1e-6])
    else:
        faces_the_eye = np.array([eye < box[0], eye > box[1]])
    sides = np.array([*product((0, 1), repeat=3)])
    corners = box[sides, (0, 1, 2)]
    points = _on_canvas(corners, view, pen)
    middle = _on_canvas(box.mean(axis=0)[None], view, pen)[0]
    numbers: list[Rect] = []
    for axis, label in enumerate(axes.labels):
        others = [each for each in range(3) if each != axis]
        first, second = faces_the_eye[sides[:, others], others].T
        starts = np.flatnonzero((sides[:, axis] == 0) & (first != second)).tolist()
        ends = [(at, points[at], points[at + (4 >> axis)]) for at in starts]
        edges = [
            _Edge(corners[at], axis, box[1, axis], outwards)
            for at, start, end in ends
            if math.dist(start, end) >= _SHORTEST_AXIS_PX  # False for one behind the eye, too.
            for outwards in _outwards(start, end, middle)
        ]
        if edges:  # At the bottom or the left, as on a chart.
            edge = max(edges, key=lambda each: 2 * each.outwards[1] - each.outwards[0])
            _draw_axis(label, axes.ticks[axis], edge, step, view, pen, numbers)


def _on_canvas(world: Array, view: View, pen: Pen) -> list[Point]:
    """NaN for a point that is behind the eye."""
    clip = view.to_clip(world)
    depth = np.where(clip[:, 2:3] > -clip[:, 3:], clip[:, 3:], np.nan)
    return [(x, y) for x, y in ((clip[:, :2] / depth * (0.5, -0.5) + 0.5) * pen.size).tolist()]


def _outwards(start: Point, end: Point, middle: Point) -> list[Point]:
    """Both ways, if the box is seen as a line."""
    length = math.dist(start, end)
    x, y = (start[1] - end[1]) / length, (end[0] - start[0]) / length
    away_px = x * (start[0] - middle[0]) + y * (start[1] - middle[1])
    return [(sign * x, sign * y) for sign in (1, -1) if sign * away_px > -1e-3]


def _draw_axis(
    label: str, given: Ticks, edge: _Edge, step: float, view: View, pen: Pen, numbers: list[Rect]
) -> None:
    """`numbers` collects the room that each has taken. One that finds none is left out."""
    _, axis, high, (out_x, out_y) = edge
    low = float(edge.start[axis])

    def along(values: list[float]) -> list[Point]:
        world = np.repeat(edge.start[None], len(values), axis=0)
        world[:, axis] = values
        return _on_canvas(world, view, pen)

    def beside(point: Point, gap: float) -> Point:
        return point[0] + out_x * gap, point[1] + out_y * gap

    start, end = along([low, high])
    length = math.dist(start, end)
    if given is None:
        # In perspective the numbers crowd at the far end, so they are spaced for that.
        first, last = along([low + (high - low) / 10, high - (high - low) / 10])
        crowded = max(10 * min(math.dist(start, first), math.dist(last, end)), length / 3)
        ticks = _round_ticks(low, high, step, crowded, edge.outwards, pen)
    else:  # One that is a few pixels beyond the data is drawn, and the line reaches it.
        slack = (high - low) * _BEYOND_PX / length
        ticks = [each for each in all_written(given) if low - slack <= each[0] <= high + slack]
        start, end = along(
            [min([low, *(at for at, _ in ticks)]), max([high, *(at for at, _ in ticks)])]
        )

    pen.line(start, end)
    reach, gap = float(pen.tick_px), pen.tick_px + pen.px(4)
    for (_, text), point in zip(ticks, along([at for at, _ in ticks]), strict=True):
        if not (-50 < point[0] < pen.size[0] + 50 and -50 < point[1] < pen.size[1] + 50):
            continue
        pen.line(point, beside(point, pen.tick_px if text else pen.px(3)))
        if text:
            width = pen.width(text, pen.number_px)
            depth = abs(out_x) * width + abs(out_y) * pen.number_px
            x, y = beside(point, gap + depth / 2)
            room = x - width / 2 - 1, y - pen.number_px / 2, width + 2, pen.number_px
            if not any(overlap(room, other) for other in numbers):
                numbers.append(room)
                pen.text(text, (x, y), pen.number_px, on_paper=True)
                reach = max(reach, gap + depth)

    label = pen.shortened(label, pen.title_px, max(length, 120))
    is_reversed = out_x < 0 if abs(out_y) < 0.3 else out_y < 0  # Upwards if steep, else rightwards.
    writing = (-out_y, out_x) if is_reversed else (out_y, -out_x)
    if len(label) <= 2:  # A lone letter reads better upright.
        writing = (1, 0)
    centre = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    at = beside(centre, reach + _TITLE_GAP_PX + pen.title_px * 0.7)
    if all(0 < px < side for px, side in zip(centre, pen.size, strict=True)):
        along_px, across_px = pen.width(label, pen.title_px) / 2, pen.title_px * 0.7
        half = np.abs(writing) * along_px + np.abs(writing[::-1]) * across_px
        x, y = np.clip(at, half, pen.size - half).tolist()
        at = x, y
    pen.text(label, at, pen.title_px, along=writing, on_paper=True)


def _round_ticks(
    low: float, high: float, step: float, length: float, outwards: Point, pen: Pen
) -> list[tuple[float, str]]:
    """The minor ones have no text."""
    out_x, out_y = outwards
    step = max(step, round_step((high - low) / _MOST_TICKS))
    if len(multiples(step, low, high)) < 2:
        step = round_step((high - low) / 5)
    widest = _widest([low, high], step, pen)
    # Two numbers are clear of each other if they are so either sideways or up and down.
    apart = min((widest + pen.px(14)) / max(abs(out_y), 1e-6), pen.px(20) / max(abs(out_x), 1e-6))
    numbered = round_step(max(step, apart * (high - low) / length))
    if abs(numbered / step - round(numbered / step)) > 1e-6:  # Fives among twos.
        numbered *= 2
    if len(multiples(numbered, low, high)) < 2:  # One number gives no scale.
        numbered = 2 * step if len(multiples(2 * step, low, high)) > 1 else step
    every = round(numbered / step)
    has_minor_ticks = step * length / (high - low) > 6
    counts = [n for n in multiples(step, low, high) if has_minor_ticks or n % every == 0]
    return [(n * step, "" if n % every else written(n * step, numbered)) for n in counts]


def room_for_axes(
    axes: Axes, box: Array, upright: list[int], px_per_unit: float, pen: Pen
) -> Point:
    """What the numbers and the label take beside an upright axis, and below a level one.

    `upright` has the axes that may be so.
    """
    step = round_step(_CLOSEST_NUMBERS_PX / px_per_unit)
    widths = [
        pen.width(text, pen.number_px)
        for axis in upright
        for _, text in all_written(axes.ticks[axis])
    ]
    widths += [
        _widest(box[:, axis].tolist(), step, pen) for axis in upright if axes.ticks[axis] is None
    ]
    rest = pen.tick_px + _TITLE_GAP_PX + pen.title_px + 16
    return max(widths, default=0) + rest, pen.number_px + rest


def _widest(ends: list[float], step: float, pen: Pen) -> float:
    """Of the numbers near those. An end may be a round one, which is shorter than the rest."""
    near = ((round(end / step) + more) * step for end in ends for more in (0, 1))
    return max(pen.width(written(value, step), pen.number_px) for value in near)
