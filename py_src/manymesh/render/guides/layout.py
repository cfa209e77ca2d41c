"""Where a scene's guides go, for one view."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.frame import Frame, GridPatch
from manymesh.render.guides import keys
from manymesh.render.guides.axes import draw_axes, room_for_axes
from manymesh.render.guides.pen import Measure, Pen, ink_and_paper
from manymesh.render.guides.ticks import round_step
from manymesh.render.scene_box import SceneBox
from manymesh.render.view import View
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents
from manymesh.scene.fit import FILL, fit, reach_of
from manymesh.scene.flat_data import face_flat_data
from manymesh.scene.overlay.elements import Box, Rect, Stamped, Texts, read_anchor
from manymesh.scene.overlay.guides import Axes, ColorBar, Grid, Legend, Lettered, ScaleBar
from manymesh.scene.reach import box_reach
from manymesh.scene.scene import Scene, contents_of

_LEAST_CELL_PX = 28
_LEAST_GIVEN_CELL_PX = 6  # Below this, a grid with a spacing shows only every tenth line.
_LEAST_PLAN_PX = 64  # The axes of a narrower plan reach beyond it, to have room for numbers.
_FILL_BETWEEN_AXES = 0.96  # The room for their numbers is a margin already.
_FEW_INSTANCES = 20_000  # So many can be measured in every frame that moves them.


class _Margins(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


LaidOut = tuple[list[Box | Texts], list[Stamped], GridPatch | None]  # Axes, keys and grid.


class GuideLayout:
    def __init__(self, measure: Measure) -> None:
        self.follows_view = False  # If not, what it last laid out holds for any camera.
        self.covered: list[Rect] = []  # By keys, and by the bands beneath a plan's numbers.
        self._measure = lru_cache(maxsize=2048)(measure)
        self._box, self._measurings = SceneBox(), 0
        self._source: object = None
        self._laid_out: LaidOut = [], [], None
        self._pen = lru_cache(maxsize=1)(Pen)  # It remembers the keys that it has drawn.

    def note_frame(self, scene: Scene, instances_changed: bool) -> None:
        """A large scene is measured again only when it has come to rest."""
        contents = contents_of(scene)
        self._box.is_outdated |= instances_changed
        if instances_changed and contents.guides:  # Keys alone need no box.
            count = sum(map(len, contents.sets)) + sum(call.count for call in contents.queued)
            self._measurings += count <= _FEW_INSTANCES
        else:
            self._measurings += 1

    def frame_scene(self, scene: Scene, size_px: tuple[int, int], ratio: float) -> None:
        """Places the camera so that the scene fills the room that the guides leave."""
        contents, camera, box = contents_of(scene), scene.camera, self._box_of(scene)
        if box is None:
            return
        pen = self._pen(
            size_px, ratio, ink_and_paper(contents), self._measure, contents.effects.text_size
        )
        width, height = pen.size
        face_flat_data(scene)
        camera.frame(box, width / height)  # The numbers have the most digits at this size.
        left, top, right, bottom = _margins(contents, box, View.of(camera, size_px), pen)
        room = (
            2 * left / width - 1,
            2 * bottom / height - 1,
            1 - 2 * right / width,
            1 - 2 * top / height,
        )
        reach, fill = reach_of(contents, box), FILL
        if any(isinstance(each, Axes) for each in contents.guides):
            reach, fill = partial(box_reach, box), _FILL_BETWEEN_AXES
        fit(camera, reach, width / height, room, fill)

    def lay_out(self, frame: Frame) -> LaidOut:
        contents, view, ratio = frame.contents, frame.view, frame.options.pixel_ratio
        by_kind = {type(each): each for each in contents.guides}
        axes, grid = by_kind.get(Axes), by_kind.get(Grid)
        box = self._box_of(frame.scene) if axes or grid else None
        colors = ink_and_paper(contents, frame.options.shared)
        pen = self._pen(view.size_px, ratio, colors, self._measure, contents.effects.text_size)
        self.follows_view = bool(axes or grid or ScaleBar in by_kind)
        source = (
            (contents.guides, contents.keys, pen),
            (view.key, contents.camera.state()) if self.follows_view else None,
            None if box is None else box.tobytes(),
        )
        if source == self._source:
            return self._laid_out
        placed, elements, patch = _placed_keys(contents, view, pen), [], None
        stamps, self.covered = keys.stamps_of(placed, pen), [paper for _, paper in placed]
        if box is not None:
            camera = contents.camera
            px_per_unit = view.px_per_unit(camera.distance) / ratio
            axes_pen = pen.blank(axes.text_size if isinstance(axes, Axes) else None)
            if axes and camera.is_plan:
                lacking = np.maximum(_LEAST_PLAN_PX / px_per_unit - np.ptp(box, axis=0), 0)
                box = box + np.outer((-0.5, 0.5), lacking * (np.abs(view.forward) < 0.5))
                box = _cut_to_frame(box, view, _margins(contents, box, view, pen), axes_pen)
            extent = float(np.ptp(box, axis=0).max())
            step = round_step(min(_LEAST_CELL_PX / px_per_unit, extent / 5 or math.inf))
            step = max(step, round_step(4 / px_per_unit))
            if isinstance(axes, Axes) and (box[0] <= box[1]).all():
                draw_axes(axes, box, step, view, axes_pen)
            if isinstance(grid, Grid):
                if grid.spacing:
                    too_close = _LEAST_GIVEN_CELL_PX / px_per_unit / grid.spacing
                    step = grid.spacing * 10.0 ** max(math.ceil(math.log10(too_close)), 0)
                patch = _grid_patch(grid, box, bool(axes), step, camera, pen)
            elements, self.covered = axes_pen.elements, self.covered + axes_pen.covered
        self._laid_out, self._source = (elements, stamps, patch), source
        return self._laid_out

    def _box_of(self, scene: Scene) -> Array | None:
        for guide in contents_of(scene).guides:
            if isinstance(guide, Axes) and guide.bounds:
                return np.array(guide.bounds)
        box, planes = self._box.of(scene, self._measurings), contents_of(scene).planes
        if box is None or not planes:
            return box
        from manymesh.scene.cuts import box_left

        return box_left(planes, box)


def _margins(contents: Contents, box: Array, view: View, pen: Pen) -> _Margins:
    (width, height), left, top, right, bottom = pen.size, 0.0, 0.0, 0.0, 0.0
    for (key, _), (x, y, wide, high) in _placed_keys(contents, view, pen):
        across, down = read_anchor(key.anchor, "anchor")
        if across != 0.5 and (down == 0.5 or key.is_tall):
            left, right = max(left, (x + wide) * (across == 0)), max(right, (width - x) * across)
        elif down != 0.5:
            top, bottom = max(top, (y + high) * (down == 0)), max(bottom, (height - y) * down)
    for axes in (each for each in contents.guides if isinstance(each, Axes)):
        camera, pen = contents.camera, pen.blank(axes.text_size)
        upright = [int(np.abs(camera.axes()[1]).argmax())] if camera.is_plan else [0, 1, 2]
        px_per_unit = view.px_per_unit(camera.distance) / pen.ratio
        beside, below = room_for_axes(axes, box, upright, px_per_unit, pen)
        left, top, bottom = left + beside, top + pen.px(12), bottom + below
        # Seen from a corner, both sides have an axis.
        right += pen.px(16) if camera.is_plan else beside
    # On a small canvas the scene keeps a third, and the guides lie over it.
    across, down = max(1.5 * (left + right) / width, 1), max(1.5 * (top + bottom) / height, 1)
    return _Margins(left / across, top / down, right / across, bottom / down)


def _placed_keys(contents: Contents, view: View, pen: Pen) -> list[tuple[keys.Key, Rect]]:
    found = []
    for guide in contents.guides + contents.keys:
        text_px = guide.text_size if isinstance(guide, Lettered) else None
        own = pen.once(Pen.blank, text_px) if text_px else pen
        if isinstance(guide, ColorBar):
            found.append(keys.color_bar(own, guide))
        elif isinstance(guide, Legend) and guide.names:
            found.append(own.once(keys.legend, guide))
        elif isinstance(guide, ScaleBar):
            distance = contents.camera.distance
            px_per_unit = view.px_per_unit(distance) / pen.ratio
            found.append(
                keys.scale_bar(own, guide, px_per_unit, None if view.orthographic else distance)
            )
    return [*zip(found, pen.once(keys.arranged, tuple([key.shape for key in found])), strict=True)]


def _cut_to_frame(box: Array, view: View, margins: _Margins, pen: Pen) -> Array:
    """Seen square on, the axes stay on the canvas as a map's frame does, however far it zooms.

    What of the box would pass beneath their numbers is covered with paper.
    """
    (width, height), (left, top, right, bottom) = pen.size, margins
    (x0, y0), (x1, y1) = np.sort((view.to_clip(box)[:, :2] * (0.5, -0.5) + 0.5) * pen.size, axis=0)
    left_px, right_px = round(left) * (x0 < left), round(right) * (x1 > width - right)
    top_px, bottom_px = round(top) * (y0 < top), round(bottom) * (y1 > height - bottom)
    across = width - left_px - right_px
    for band in (
        (0, 0, left_px, height),
        (width - right_px, 0, right_px, height),
        (left_px, 0, across, top_px),
        (left_px, height - bottom_px, across, bottom_px),
    ):
        if min(band[2:]) > 0:
            pen.cover(band, opacity=1)
    ends = (
        (2 * left / width - 1, 2 * bottom / height - 1),
        (1 - 2 * right / width, 1 - 2 * top / height),
    )
    seen = np.sort([view.ray(*end)[0] for end in ends], axis=0)
    return np.where(np.abs(view.forward) < 0.5, box.clip(*seen), box)


def _grid_patch(
    grid: Grid, box: Array, has_axes: bool, step: float, camera: Camera, pen: Pen
) -> GridPatch:
    back, normal = camera.axes()[2], camera.up_vector.index(1.0)
    level = box[0, normal] if grid.level is None else grid.level
    if camera.orthographic and abs(back[normal]) < 1e-3:  # The floor is a line, so it takes a wall.
        normal = int(np.argmax(np.abs(back)))
        level = box[int(back[normal] < 0), normal]
    origin = np.round(camera.target.clip(*box) / step) * step
    low, high = (box - origin) / step
    if not has_axes:
        beyond = max(high - low) / 10
        low, high = np.floor(low - beyond), np.ceil(high + beyond)
    origin[normal], plane = level, [axis for axis in range(3) if axis != normal]
    u_low, v_low, u_high, v_high = np.clip([*low[plane], *high[plane]], -1e6, 1e6)
    u_step, v_step = (np.eye(3)[plane] * step).tolist()
    return GridPatch(
        grid_origin=(*(origin - camera.eye).tolist(), 0),
        grid_u_step=(*u_step, 0),
        grid_v_step=(*v_step, 0),
        grid_cells=(u_low, v_low, u_high, v_high),
        grid_color=(*pen.ink[:3], 0.2),
    )
