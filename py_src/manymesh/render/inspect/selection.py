"""Selects the instances whose positions the last frame's view shows inside a polygon.

It reads the scene's own positions in float64. The renderer's boxes only spare it most of them.
"""

from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.cutting import SLACK
from manymesh.render.draws.classes import ARRIVED
from manymesh.render.frame import Frame
from manymesh.render.inspect.polygon import Polygon, read_corners
from manymesh.render.view import View
from manymesh.scene.contents import Member
from manymesh.scene.cuts import kept
from manymesh.scene.editing import one_edit
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields.paths import PATH, point_counts, unpacked
from manymesh.scene.sets.selection import set_selected
from manymesh.scene.sets.store import as_indices

_MODES = "replace", "add", "subtract"
_BLOCK_POINTS = 32_768  # So that the temporaries stay in the cache.


def read_request(polygon: Any, mode: str) -> Array:
    """Returns the corners."""
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}; choose from {', '.join(_MODES)}")
    return read_corners(polygon)


def select(frame: Frame | None, polygon: Any, mode: str) -> int:
    """Returns how many instances of the scene are selected now."""
    corners = read_request(polygon, mode)
    if frame is None:
        raise RuntimeError("nothing has been drawn yet; render the scene before selecting in it")
    has_area = len(corners) and np.ptp(corners, axis=0).all()
    count = _mark(frame, _Cone(frame, corners) if has_area else None, mode)
    frame.contents.callbacks.emit("select")
    return count


class _Cone:
    """All the space that a polygon on the screen covers, however near or far."""

    def __init__(self, frame: Frame, corners_px: Array) -> None:
        self._eye, clip = np.array(frame.view.eye), frame.view.clip_from_eye
        half_px = np.divide(frame.output.size_px, 2 * frame.options.pixel_ratio)
        corners_ndc = (corners_px / half_px - 1) * (1, -1)
        self._polygon = polygon = Polygon(corners_ndc)
        scale, shift = polygon.cells_per_unit[:, None], polygon.origin_cells[:, None]
        self._grid_from_eye = np.vstack([clip[:2] * scale + clip[3] * shift, clip[3]])
        low, high = corners_ndc.min(axis=0)[:, None], corners_ndc.max(axis=0)[:, None]
        sides = (2 * clip[:2] - (low + high) * clip[3]) / (high - low)
        depth = np.multiply([*frame.view.forward, 0], 1e-100)  # So that no depth is out of range.
        self.view = View(frame.view.eye, np.vstack([sides, depth, clip[3]]), far=np.inf)

    def holds(self, points: Array) -> Array:
        held = np.empty(len(points), bool)
        for start in range(0, len(points), _BLOCK_POINTS):
            some = slice(start, start + _BLOCK_POINTS)
            from_eye = np.subtract(points[some].T, self._eye[:, None], order="C")
            projected = np.einsum("ij,jn->in", self._grid_from_eye[:, :3], from_eye)
            projected += self._grid_from_eye[:, 3:]
            places, w = projected[:2], projected[2]
            if not w.min() > 0:  # Behind the eye, or a gap in a line.
                is_lost = ~(w > 0)
                places[:, is_lost], w[is_lost] = 0, 1
            held[some] = self._polygon.holds(np.divide(places, w, out=places))
        return held


@one_edit
def _mark(frame: Frame, cone: _Cone | None, mode: str) -> int:
    count = 0
    for member in frame.contents.members.values():
        store = member.store
        used = slice(0, store.used_cells)
        selected = np.zeros(used.stop, bool)
        if mode != "replace":
            selected[:] = store.rows("selected", used)
        if cone and member.instances.shown and store.count:
            selected[_cells_in(cone, member, frame)] = mode != "subtract"
        count += set_selected(store, selected)
    return count


def _cells_in(cone: _Cone, member: Member, frame: Frame) -> Array:
    instances, store, _ = member
    motion = store.motion
    posed: Columns = motion.world(frame.time) if motion and motion.moves else {}

    def read(name: str, cells: Array) -> Array:
        return posed[name].take(cells, axis=0) if name in posed else store.read(name, cells)

    cells = None if posed or PATH in store.fields else _cells_near(cone, member, frame)
    cells = as_indices(store.living_cells()) if cells is None else cells
    points = read("position", cells)
    if PATH in store.fields:  # A line is taken by any of its points.
        paths = store.read(PATH, cells)
        counts = point_counts(paths, PATH)
        linear = (read("linear", cells) if posed else store.linear(cells)).repeat(counts, axis=0)
        cells, points = cells.repeat(counts), points.repeat(counts, axis=0)
        points = points + np.einsum("nij,nj->ni", linear, unpacked(paths, PATH), dtype=np.float64)
    held = cone.holds(points)
    if planes := frame.contents.planes:
        held &= kept(planes, points, SLACK * frame.distance)
    cells = cells.compress(held)
    shows = read("visible", cells) & store.passing(cells)
    if (limit := instances.draw_limit) is not None and limit < store.count:
        shows = shows & (cells < store.cells_before(store.ids[limit]))
    return cells if shows.all() else cells.compress(shows)


def _cells_near(cone: _Cone, member: Member, frame: Frame) -> Array | None:
    """The living cells that the renderer's boxes do not rule out. None if they cannot say."""
    render_set = frame.sets.by_number.get(member.store.number)
    if not (render_set and render_set.is_shown) or render_set.overlays:
        return None
    replica = render_set.replica
    is_behind = replica.backlog and replica.backlog.count
    if is_behind or "position" in dict(replica.dirty.keys()) or replica.snapshot.pivot is not None:
        return None
    replica.bounds.refresh()
    if (leaves := replica.bounds.leaves_in(cone.view)) is None:
        return None
    slots = replica.bounds.slots_in(leaves)
    slots = slots.compress((replica.tags.flags.take(slots) & ARRIVED).view(bool))
    return as_indices(replica.slots.cells_of(slots))
