"""Axes along the outline of a box. Nothing in it can cover them there, so they need no depth."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.guides.pen import NUMBER_PX, TICK_PX, TITLE_PX, Pen, Point, overlap
from manymesh.render.guides.ticks import multiples, round_step, written
from manymesh.render.view import View
from manymesh.scene.overlay.elements import Rect

_SHORTEST_AXIS_PX = 24
_MOST_TICKS = 200
_CLOSEST_NUMBERS_PX = 12
_TITLE_GAP_PX = 6


class _Edge(NamedTuple):
    start: Array  # In the world.
    axis: int
    high: float  # Where it ends along that.
    outwards: Point  # A unit vector on the canvas, square to it and away from the box.


def draw_axes(labels: tuple[str, ...], box: Array, step: float, view: View, pen: Pen) -> None:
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
    for axis, label in enumerate(labels):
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
            _draw_axis(label, edge, step, view, pen, numbers)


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
    label: str, edge: _Edge, step: float, view: View, pen: Pen, numbers: list[Rect]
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
    step = max(step, round_step((high - low) / _MOST_TICKS))
    if len(multiples(step, low, high)) < 2:
        step = round_step((high - low) / 5)
    widest = _widest([low, high], step, pen)
    # Two numbers are clear of each other if they are so either sideways or up and down.
    apart = min((widest + 14) / max(abs(out_y), 1e-6), (NUMBER_PX + 8) / max(abs(out_x), 1e-6))
    numbered = round_step(max(step, apart * (high - low) / length))
    if abs(numbered / step - round(numbered / step)) > 1e-6:  # Fives among twos.
        numbered *= 2
    if len(multiples(numbered, low, high)) < 2:  # One number gives no scale.
        numbered = step
    every = round(numbered / step)
    has_minor_ticks = step * length / (high - low) > 6
    counts = [n for n in multiples(step, low, high) if has_minor_ticks or n % every == 0]

    pen.line(start, end)
    reach = float(TICK_PX)
    for count, point in zip(counts, along([count * step for count in counts]), strict=True):
        if not (-50 < point[0] < pen.size[0] + 50 and -50 < point[1] < pen.size[1] + 50):
            continue
        pen.line(point, beside(point, TICK_PX - 2 * bool(count % every)))
        if count % every == 0:
            text = written(count * step, numbered)
            width = pen.width(text, NUMBER_PX)
            depth = abs(out_x) * width + abs(out_y) * NUMBER_PX
            x, y = beside(point, TICK_PX + 4 + depth / 2)
            room = x - width / 2 - 1, y - NUMBER_PX / 2, width + 2, NUMBER_PX
            if not any(overlap(room, other) for other in numbers):
                numbers.append(room)
                pen.text(text, (x, y), NUMBER_PX, on_paper=True)
                reach = max(reach, TICK_PX + 4 + depth)

    label = pen.shortened(label, TITLE_PX, max(length, 120))
    is_reversed = out_x < 0 if abs(out_y) < 0.3 else out_y < 0  # Upwards if steep, else rightwards.
    writing = (-out_y, out_x) if is_reversed else (out_y, -out_x)
    if len(label) <= 2:  # A lone letter reads better upright.
        writing = (1, 0)
    centre = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    at = beside(centre, reach + _TITLE_GAP_PX + TITLE_PX * 0.7)
    if all(0 < px < side for px, side in zip(centre, pen.size, strict=True)):
        along_px, across_px = pen.width(label, TITLE_PX) / 2, TITLE_PX * 0.7
        half = np.abs(writing) * along_px + np.abs(writing[::-1]) * across_px
        x, y = np.clip(at, half, pen.size - half).tolist()
        at = x, y
    pen.text(label, at, TITLE_PX, along=writing, on_paper=True)


def room_for_axes(upright: list[float], px_per_unit: float, pen: Pen) -> Point:
    """What the numbers and the label take beside an upright axis, and below a level one.

    `upright` has the ends of the axes that may be so.
    """
    step = round_step(_CLOSEST_NUMBERS_PX / px_per_unit)
    rest = TICK_PX + _TITLE_GAP_PX + TITLE_PX + 16
    return _widest(upright, step, pen) + rest, NUMBER_PX + rest


def _widest(ends: list[float], step: float, pen: Pen) -> float:
    """Of the numbers near those. An end may be a round one, which is shorter than the rest."""
    near = ((round(end / step) + more) * step for end in ends for more in (0, 1))
    return max(pen.width(written(value, step), NUMBER_PX) for value in near)
