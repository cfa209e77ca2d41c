"""Selects the instances whose positions the last frame's view shows inside a polygon.

The scene's own positions decide, in float64. The renderer's boxes and its float32 copy only settle
those that are clear of the polygon's edges.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.cutting import SLACK
from manymesh.render.draws.classes import ARRIVED
from manymesh.render.frame import Frame
from manymesh.render.inspect.polygon import CELLS, INSIDE, SURE_CELLS, UNSURE, Polygon, read_corners
from manymesh.render.view import ORIGIN, View
from manymesh.scene.camera import Vector
from manymesh.scene.contents import Member
from manymesh.scene.cuts import kept
from manymesh.scene.editing import one_edit
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields.paths import PATH, point_counts, unpacked
from manymesh.scene.sets.rows import as_indices
from manymesh.scene.sets.selection import set_selected

_MODES = "replace", "add", "subtract"
_FLOAT32_ERROR = 2.0**-23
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
    half_px = np.divide(frame.output.size_px, 2 * frame.options.pixel_ratio)
    corners_ndc = (corners / half_px - 1) * (1, -1)
    has_area = len(corners) and np.ptp(corners_ndc, axis=0).all()
    count = _mark(frame, _Cone(frame.view, corners_ndc) if has_area else None, mode)
    frame.contents.callbacks.emit("select")
    return count


class _Cone:
    """All the space that a polygon on the screen covers, however near or far."""

    def __init__(self, view: View, corners_ndc: Array) -> None:
        self._eye, clip = np.array(view.eye), view.clip_from_eye
        self._polygon = polygon = Polygon(corners_ndc)
        scale, shift = polygon.cells_per_unit[:, None], polygon.origin_cells[:, None]
        self._grid_from_eye = np.vstack([clip[:2] * scale + clip[3] * shift, clip[3]])
        low, high = corners_ndc.min(axis=0)[:, None], corners_ndc.max(axis=0)[:, None]
        sides = (2 * clip[:2] - (low + high) * clip[3]) / (high - low)
        depth = np.multiply([*view.forward, 0], 1e-100)  # So that no depth is out of range.
        self.view = View(view.eye, np.vstack([sides, depth, clip[3]]), far=np.inf)

    def holds(self, points: Array) -> Array:
        held = np.empty(len(points), bool)
        for some, places, _ in self._projected(points, ORIGIN):
            held[some] = self._polygon.holds(places)
        return held

    def verdicts(self, points: Array, origin: Vector, error: float) -> Array:
        """For points from that origin, each of whose coordinates may be off by `error`."""
        x_gain, y_gain, w_gain = abs(self._grid_from_eye[:, :3]).sum(axis=1)
        least_w = error * (max(x_gain, y_gain) + CELLS * w_gain) / SURE_CELLS
        verdicts = np.empty(len(points), np.uint8)
        for some, places, w in self._projected(points, origin):
            verdicts[some] = self._polygon.verdicts(places)
            verdicts[some][abs(w) <= least_w] = UNSURE
        return verdicts

    def _projected(self, points: Array, origin: Vector) -> Iterator[tuple[slice, Array, Array]]:
        """Blocks of them, with their places in the polygon's grid and their w."""
        eye = (self._eye - origin)[:, None]
        for start in range(0, len(points), _BLOCK_POINTS):
            some = slice(start, start + _BLOCK_POINTS)
            from_eye = np.subtract(points[some].T, eye, order="C")
            projected = np.einsum("ij,jn->in", self._grid_from_eye[:, :3], from_eye)
            projected += self._grid_from_eye[:, 3:]
            places, w = projected[:2], projected[2]
            is_lost = ~(w > 0)  # Behind the eye, or a gap in a line.
            np.divide(places, np.where(is_lost, 1, w) if is_lost.any() else w, out=places)
            places[:, np.flatnonzero(is_lost)] = 0
            yield some, places, w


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

    def points_of(cells: Array) -> tuple[Array, Array]:
        """With the cell of each. A line is taken by any of its points."""
        if PATH not in store.fields:
            return cells, read("position", cells)
        paths = store.read(PATH, cells)
        counts = point_counts(paths, PATH)
        linear = (read("linear", cells) if posed else store.linear(cells)).repeat(counts, axis=0)
        offsets = np.einsum("nij,nj->ni", linear, unpacked(paths, PATH), dtype=np.float64)
        return cells.repeat(counts), read("position", cells).repeat(counts, axis=0) + offsets

    sorted_out = None if posed or PATH in store.fields else _sorted_out(cone, member, frame)
    inside, unsure = sorted_out or (np.arange(0), as_indices(store.living_cells()))
    if planes := frame.contents.planes:
        inside, unsure = inside[:0], np.concatenate([inside, unsure])
    unsure, points = points_of(unsure)
    held = cone.holds(points) & kept(planes, points, SLACK * frame.distance)
    cells = np.concatenate([inside, unsure[held]])
    shows = read("visible", cells) & store.passing(cells)
    if store.arrival:
        shows &= store.arrival.has(cells)
    if (limit := instances.draw_limit) is not None and limit < store.count:
        shows &= cells < store.cells_before(store.ids[limit])
    return cells if shows.all() else cells[shows]


def _sorted_out(cone: _Cone, member: Member, frame: Frame) -> tuple[Array, Array] | None:
    """The living cells that are inside, and those that may be, as the renderer's copy tells.

    It keeps neighbours together, and is many times quicker to read. None if it is out of date.
    """
    render_set = frame.sets.by_number.get(member.store.number)
    if not (render_set and render_set.is_shown) or render_set.overlays:
        return None
    replica = render_set.replica
    snapshot, bounds = replica.snapshot, replica.bounds
    is_behind = replica.intake or (replica.backlog and replica.backlog.count)
    if is_behind or "position" in dict(replica.dirty.keys()) or snapshot.pivot is not None:
        return None
    bounds.refresh()
    if bounds.box is None:
        return None
    leaves, by_leaf = bounds.leaves_in(cone.view), snapshot.rows["position"]
    by_leaf = by_leaf.reshape(-1, bounds.leaf_slots, 3)
    leaves = np.arange(len(by_leaf)) if leaves is None else leaves
    error = max(map(abs, bounds.box)) * _FLOAT32_ERROR
    verdicts = cone.verdicts(by_leaf.take(leaves, 0).reshape(-1, 3), snapshot.origin, error)
    verdicts *= replica.tags.flags.reshape(len(by_leaf), -1).take(leaves, 0).ravel() & ARRIVED
    slots, cells_of = bounds.slots_in(leaves), replica.slots.cells_of
    inside, unsure = (as_indices(cells_of(slots[verdicts == each])) for each in (INSIDE, UNSURE))
    return inside, unsure
