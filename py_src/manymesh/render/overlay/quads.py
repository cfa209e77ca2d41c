"""Turns a stratum into quads in device pixels, grouped into draws. No GL."""

import math
from array import array
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.model.material import Texture
from manymesh.render.overlay import typeset
from manymesh.render.overlay.order import merged_order
from manymesh.render.overlay.typeset import ROW_FLOATS, Face, Typesetter
from manymesh.render.view import View
from manymesh.scene.camera import Camera
from manymesh.scene.overlay.elements import Box, Scissors, Texts

# A quad is five vec4s: origin, fill and radius; its x and y axes; uv; colour; clip box.
QUAD_FLOATS = 20
BANK_IMAGES = 15  # WebGL2 promises 16 texture units.
_FEW_RUNS = 8  # A bank's shader is slower, so it has to save more draws than this.
_LARGEST_GLYPH_PX = 192  # Larger text is magnified.

Bounds = tuple[float, float, float, float]  # x0, y0, x1, y1
_EVERYWHERE = -1e9, -1e9, 1e9, 1e9


class Canvas(NamedTuple):
    """Where the overlay lands, and how the world is projected there."""

    size_px: tuple[int, int]
    pixel_ratio: float
    view: View
    is_light: bool = False  # Its background is.
    cuts: bool = True  # If not, what lies beyond its edges is kept too.


class QuadRun(NamedTuple):
    """Quads that one draw covers. `content` is None for the atlas, which plain shapes share."""

    content: Any
    first: int
    length: int


class Bank(NamedTuple):
    """The content of a run with several textures: the atlas, and then these."""

    images: tuple[Texture, ...]


class Inset(NamedTuple):
    """The content of a picture-in-picture view."""

    camera: Any
    size_px: tuple[int, int]


def clip_box(scissors: Scissors, canvas: Canvas) -> Bounds:
    """What the scissors leave of the canvas. A turned scissor cuts to its bounding box."""
    (width, height), ratio = canvas.size_px, canvas.pixel_ratio
    x0, y0, x1, y1 = (0.0, 0.0, float(width), float(height)) if canvas.cuts else _EVERYWHERE
    for pose, (x, y, w, h) in scissors:
        corners = (x, y), (x + w, y), (x, y + h), (x + w, y + h)
        xs = [(pose.a * u + pose.c * v + pose.tx) * ratio for u, v in corners]
        ys = [(pose.b * u + pose.d * v + pose.ty) * ratio for u, v in corners]
        from_x, from_y = pose.anchor_x * width, pose.anchor_y * height
        x0, x1 = max(x0, from_x + min(xs)), min(x1, from_x + max(xs))
        y0, y1 = max(y0, from_y + min(ys)), min(y1, from_y + max(ys))
    return x0, y0, x1, y1


class _Gathered:
    """Flat tables of elements, of their items (a box or a string), and of the items' rows."""

    def __init__(self, canvas: Canvas, typesetter: Typesetter) -> None:
        self.canvas = canvas
        self.typesetter = typesetter
        self.contents: dict[Any, int] = {}
        # a, b, c, d, x, y, clip box, ink, plate, key, is text
        self.elements = array("d")
        self.items_of_element: list[int] = []
        self.rows_of_item: list[bytes] = []
        # For labels only: the element's number, its points and how far away they show.
        self.pinned: list[tuple[int, NDArray[np.float64], float]] = []
        self._clips: dict[Scissors, Bounds] = {}

    def add(self, element: Box | Texts) -> None:
        (width, height), ratio = self.canvas.size_px, self.canvas.pixel_ratio
        pose = element.pose
        a, b, c, d = pose.a * ratio, pose.b * ratio, pose.c * ratio, pose.d * ratio
        x, y = pose.anchor_x * width + pose.tx * ratio, pose.anchor_y * height + pose.ty * ratio
        scale_x, scale_y = math.hypot(a, b), math.hypot(c, d)
        if not (scale_x and scale_y):
            return
        content: Any = None
        if isinstance(element, Box):
            content = element.content
            offset_x, offset_y, w, h = element.rect
            fill, top_v = typeset.IMAGE if isinstance(content, Texture) else typeset.SOLID, 0
            if isinstance(content, Camera):
                shrink = min(1, width / max(w * scale_x, 1), height / max(h * scale_y, 1))
                sides = (max(1, round(side * shrink)) for side in (w * scale_x, h * scale_y))
                content = Inset(content, (next(sides), next(sides)))
                fill, top_v = typeset.OPAQUE_IMAGE, 1  # A target's first row is at the bottom.
            row = 0, 0, w, h, 0, top_v, 1, 1 - top_v, fill, element.radius, typeset.INK
            rows = [array("f", row).tobytes()]
            unit, ink, plate, is_text = 1.0, element.color, element.color, False
        else:
            style, (offset_x, offset_y) = element.style, element.offset
            usual, is_text = (style.color, style.background), True
            ink, plate = (self.canvas.is_light and style.on_light) or usual
            scale = max(scale_x, scale_y)
            size_px = min(max(round(style.size * scale), 1), _LARGEST_GLYPH_PX)
            unit = style.size / size_px if size_px == _LARGEST_GLYPH_PX else 1 / scale
            face = Face(style.font, style.bold, size_px, style.align, plate[3] > 0, style.shadow)
            rows = self.typesetter.rows(element.strings, face)
            if element.world is not None:
                x = y = 0.0
                number = len(self.items_of_element)
                self.pinned.append((number, element.world, element.max_distance))
        clip = self._clips.get(element.scissors)
        if clip is None:
            clip = self._clips[element.scissors] = clip_box(element.scissors, self.canvas)
        x, y = x + a * offset_x + c * offset_y, y + b * offset_x + d * offset_y
        key = self.contents.setdefault(content, len(self.contents))
        self.elements.extend(
            (a * unit, b * unit, c * unit, d * unit, x, y, *clip, *ink, *plate, key, is_text)
        )
        self.items_of_element.append(len(rows))
        self.rows_of_item += rows

    def items(self) -> NDArray[np.float32]:
        """The element's row for each item, with labels moved to their points and faded."""
        elements = np.frombuffer(self.elements, np.float64).reshape(-1, 20)
        element_of_item = np.repeat(np.arange(len(elements)), self.items_of_element)
        items = elements[element_of_item]
        if self.pinned:
            numbers, points, reaches = zip(*self.pinned, strict=True)
            reach = np.full(len(elements), -1.0)
            reach[list(numbers)] = reaches
            pinned = reach[element_of_item] >= 0
            xy, opacity = _project(
                np.concatenate(points), reach[element_of_item[pinned]], self.canvas
            )
            items[pinned, 4:6] += xy
            items[pinned, 13] *= opacity
            items[pinned, 17] *= opacity
        # Text starts on a whole pixel, so that its glyphs are not resampled.
        items[:, 4:6] = np.where(items[:, 19:], np.floor(items[:, 4:6] + 0.5), items[:, 4:6])
        return items.astype(np.float32)


def _project(
    world: NDArray[np.float64], reach: NDArray[np.float64], canvas: Canvas
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Device pixels and opacity: none behind the eye, and fading over the last tenth of `reach`."""
    view = canvas.view
    from_eye, clip = world - view.eye, view.to_clip(world)
    ahead = clip[:, 2] > -1 if view.orthographic else clip[:, 3] > 0
    ndc = np.clip(clip[:, :2] / np.where(ahead, clip[:, 3], 1)[:, None], -1e3, 1e3)
    distance = from_eye @ view.forward if view.orthographic else np.linalg.norm(from_eye, axis=1)
    opacity = np.clip(10 - 10 * distance / np.maximum(reach, 1e-30), 0, 1) * ahead
    return (ndc * (0.5, -0.5) + 0.5) * canvas.size_px, opacity


def _joined(elements: Sequence[Box | Texts]) -> Iterator[Box | Texts]:
    """The same elements, with neighbouring labels of one style made into one."""

    def look(each: Box | Texts) -> Any:
        is_label = isinstance(each, Texts) and each.world is not None
        return (each[:4], each[-1]) if is_label else None

    for shared, group in groupby(elements, look):
        alike: list[Any] = list(group)
        if shared is None or len(alike) == 1:
            yield from alike
        else:
            strings = [string for each in alike for string in each.strings]
            world = np.concatenate([each.world for each in alike])
            yield alike[0]._replace(strings=strings, world=world)


def build_quads(
    elements: Sequence[Box | Texts], canvas: Canvas, typesetter: Typesetter
) -> tuple[NDArray[np.float32], list[QuadRun]]:
    """The visible quads of one stratum in drawing order, and the draws that cover them."""
    gathered = _Gathered(canvas, typesetter)
    for element in _joined(elements):
        gathered.add(element)
    rows = np.frombuffer(b"".join(gathered.rows_of_item), np.float32).reshape(-1, ROW_FLOATS)
    if not len(rows):
        return np.empty((0, QUAD_FLOATS), np.float32), []
    items = gathered.items()
    counts = np.array(list(map(len, gathered.rows_of_item)), np.intp) // (4 * ROW_FLOATS)
    item_of_row = np.repeat(np.arange(len(items)), counts)

    # Column by column, since NumPy is slow on rows of two or four.
    a, b, c, d, x, y, *clip = items[:, :10].T.take(item_of_row, axis=1)
    left, top, width, height, *uv, fill, radius, paint = rows.T
    x, y = x + a * left + c * top, y + b * left + d * top
    axes = a * width, b * width, c * height, d * height
    paints = np.zeros((len(items), 4, 4), np.float32)
    paints[:, typeset.INK], paints[:, typeset.PLATE] = items[:, 10:14], items[:, 14:18]
    paints[:, typeset.SHADOW, 3] = items[:, 13] * 0.7
    paints[:, typeset.WHITE, :3], paints[:, typeset.WHITE, 3] = 1, items[:, 13]
    color = paints.reshape(-1, 4).take(item_of_row * 4 + paint.astype(np.intp), axis=0)
    radius_px = radius * np.hypot(items[:, 0], items[:, 1])[item_of_row]
    quads = np.column_stack((x, y, fill, radius_px, *axes, *uv, color, *clip))

    x0 = np.maximum(x + np.minimum(axes[0], 0) + np.minimum(axes[2], 0), clip[0])
    y0 = np.maximum(y + np.minimum(axes[1], 0) + np.minimum(axes[3], 0), clip[1])
    x1 = np.minimum(x + np.maximum(axes[0], 0) + np.maximum(axes[2], 0), clip[2])
    y1 = np.minimum(y + np.maximum(axes[1], 0) + np.maximum(axes[3], 0), clip[3])
    shown = np.flatnonzero((x0 < x1) & (y0 < y1) & (color[:, 3] > 0) & (width * height > 0))
    contents = list(gathered.contents)
    if len(contents) == 1 or not len(shown):
        return quads.take(shown, axis=0), [QuadRun(contents[0], 0, len(shown))] if len(
            shown
        ) else []

    item_of_row = item_of_row[shown]
    key_of_row = items[:, 18].astype(np.intp)[item_of_row]
    starts = _starts(item_of_row)
    bounds = np.column_stack(
        [np.minimum.reduceat(low[shown], starts) for low in (x0, y0)]
        + [np.maximum.reduceat(high[shown], starts) for high in (x1, y1)]
    )
    order = merged_order(bounds, key_of_row[starts])
    counts = np.diff(starts, append=len(shown))[order]
    moved = np.arange(len(shown)) + np.repeat(starts[order] - counts.cumsum() + counts, counts)
    key_of_row = key_of_row[moved]
    firsts = _starts(key_of_row).tolist()
    runs = [
        QuadRun(contents[key_of_row[first]], first, end - first)
        for first, end in zip(firsts, [*firsts[1:], len(shown)], strict=True)
    ]
    quads = quads.take(shown[moved], axis=0)
    return quads, runs if len(runs) <= _FEW_RUNS else _banked(quads, runs)


def _banked(quads: NDArray[np.float32], runs: list[QuadRun]) -> list[QuadRun]:
    """Joins runs, in their order, for as long as the texture units last for their images."""
    joined: list[QuadRun] = []
    images: dict[Texture, int] = {}
    places, start = [], runs[0].first
    for content, first, length in [*runs, QuadRun(..., runs[-1].first + runs[-1].length, 0)]:
        is_alone = content is not None and not isinstance(content, Texture)
        if is_alone or (
            content is not None and content not in images and len(images) == BANK_IMAGES
        ):
            if first > start:
                joined.append(QuadRun(Bank(tuple(images)), start, first - start))
            images, start = {}, first + length * is_alone
            joined += [QuadRun(content, first, length)] * (is_alone and length > 0)
        places.append(
            images.setdefault(content, len(images) + 1) if isinstance(content, Texture) else 0
        )
    quads[:, 2] += np.repeat(places[:-1], [run.length for run in runs]) * typeset.FILLS
    return joined


def _starts(values: NDArray[np.intp]) -> NDArray[np.intp]:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.diff(values, prepend=-1))
