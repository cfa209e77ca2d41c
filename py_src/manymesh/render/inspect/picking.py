"""Finds the instance under a pixel of the last frame: ids say which, and a ray says just where."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from manymesh.gpu.device import Device
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedModel, PreparedPart
from manymesh.render.draws import classes
from manymesh.render.draws.payload import Payload
from manymesh.render.frame import Frame
from manymesh.render.inspect.id_view import IdView, Sighting
from manymesh.render.inspect.rays import Crossing, Ray, crossings, is_hole
from manymesh.render.sets.queued import QueuedSet
from manymesh.render.sets.runs import classes_of
from manymesh.render.sets.set import RenderSet
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.contents import Queued
from manymesh.scene.scene import Hit
from manymesh.scene.sets.rows import as_indices
from manymesh.scene.sets.store import FIRST_ID

if TYPE_CHECKING:
    from manymesh.render.deform import surface as surfaces
    from manymesh.render.inspect.cut_ray import CutRay


@dataclass(frozen=True, eq=False, repr=False)
class QueuedHit(Hit):
    """It brings its own values, since the instance is gone with its frame."""

    origin: tuple[Queued, PreparedModel, Payload, int]  # The last is its class.


class _Found(NamedTuple):
    render_set: RenderSet
    slot: int
    part: PreparedPart
    piece: int  # In a many-mesh set.
    crossing: Crossing


def pick(frame: Frame, device: Device, main: Viewpoint, x_px: float, y_px: float) -> Hit | None:
    width, height = frame.output.size_px
    if not (0 <= x_px <= width and 0 <= y_px <= height):
        return None
    ndc = 2 * x_px / width - 1, 1 - 2 * y_px / height
    ray = Ray(frame.view, ndc, frame.options.pixel_ratio, frame.time)
    around_px = frame.reach_px and max(frame.reach_px, ray.reach_px + 1)
    seen = _leaves_in(ray.narrow_view(math.ceil(around_px)), frame, main)
    cut = None
    if frame.planes:
        from manymesh.render.inspect.cut_ray import CutRay

        cut = CutRay(ray, frame)
    if not device.gl.raw.draws_pixels:
        found = _nearest(list(_met_by(ray, cut, seen)))
        return found and _hit(found, ray)
    if not seen:
        return None
    view = IdView(device, frame, ray)
    try:
        sighting = view.sighting(seen)
    finally:
        view.release()
    return sighting and _hit(_refined(sighting, ray, cut), ray)


def _leaves_in(view: View, frame: Frame, main: Viewpoint) -> dict[RenderSet, Array | None]:
    """Of each set that the view may see. None is all of them."""
    seen = {}
    for each in frame.sets.in_sight_of(view):
        frame.sets.note_searched(each)
        leaves = each.replica.bounds.leaves_in(view) if each.is_culled else None
        if leaves is None or len(leaves):
            seen[each] = leaves
    if main.opaque.totals.hooked or main.translucent.totals.hooked:
        seen |= {each: plan.leaves for each, plan in main.planners.items() if _may_stray(each)}
    return {
        each: leaves
        for each, leaves in seen.items()
        if not (member := each.member)
        or (member.instances in frame.contents.number_of and member.instances.shown)
    }


def _may_stray(render_set: RenderSet) -> bool:
    """Whether a hook may move it out of its bounds."""
    materials = (part.batch.material for model in render_set.models for part in model.drawn)
    return any(each.vertex_hook and not each.bounds_margin for each in materials)


def _refined(sighting: Sighting, ray: Ray, cut: "CutRay | None") -> _Found:
    """Where the ray meets what was drawn, in float64. A vertex hook leaves only the drawn depth."""
    render_set, part, slot, vertex, depth = sighting
    copies = render_set.replica.snapshot.payload(np.array([slot])).spread(part)
    indices, drawn = part.mesh.indices, ray.start + ray.step * depth
    primitives = np.flatnonzero(indices.ravel() == vertex) // indices.shape[1]
    misses = np.linalg.norm(copies.position - drawn, axis=1)
    if part.pieces:
        mesh = part.buffers.starts.searchsorted(primitives[0], "right") - 1
        misses[part.pieces.mesh_of_piece[copies.choice] != mesh] = np.inf
    crossing = Crossing(int(misses.argmin()), primitives.item(0), drawn, depth)
    if not part.batch.material.vertex_hook:
        exact = crossings(part, copies, primitives, ray, ray.reach_px + 2)
        if cut:
            exact = cut.with_entry(exact, part, crossing)
        crossing = min(exact, key=lambda each: math.dist(each.point, drawn), default=crossing)
    return _Found(render_set, slot, part, _piece_of(copies, crossing), crossing)


def _met_by(
    ray: Ray, cut: "CutRay | None", seen: dict[RenderSet, Array | None]
) -> Iterator[_Found]:
    """In place of the id view, on a context that draws no pixels."""
    for render_set, leaves in seen.items():
        replica = render_set.replica
        slots = np.arange(replica.slots.used) if leaves is None else replica.bounds.slots_in(leaves)
        slots = replica.snapshot.kept(slots[classes_of(render_set, slots) != 0])
        if cut:
            slots = slots[cut.keeps(replica.snapshot.payload(slots).position)]
        levels = classes.levels(replica.tags.flags[slots])
        for level in np.unique(levels).tolist():
            payload = replica.snapshot.payload(slots[levels == level])
            payload = payload._replace(serial=slots[levels == level])  # Each copy keeps its slot.
            for part in render_set.models[level].parts:
                surface = _surface_of(part)
                copies, primitives = payload.spread(part), np.arange(len(part.mesh.indices))
                met = crossings(part, copies, primitives, ray, ray.reach_px)
                for each in cut.with_caps(met, part, copies) if cut else met:
                    is_filtered = surface and not surface.shows_at(each.primitive, each.weights)
                    if each.depth < ray.view.far and not (
                        is_filtered or is_hole(part, copies, each)
                    ):
                        slot = copies.serial.item(each.copy % len(copies.serial))
                        yield _Found(render_set, slot, part, _piece_of(copies, each), each)


def _surface_of(part: PreparedPart) -> "surfaces.Prepared | None":
    return cast("surfaces.Prepared", part.deformer) if part.mesh.deformer == "surface" else None


def _nearest(found: list[_Found]) -> _Found | None:
    """A point or a line that is drawn under the pointer comes before any that is merely near."""
    met = [each for each in found if not each.crossing.miss_px]
    nearest = min(met, key=lambda each: each.crossing.depth, default=None)
    if nearest and nearest.part.batch.key.size_px is not None:
        return nearest
    return min(found, key=lambda each: each.crossing.depth, default=None)


def _piece_of(copies: Payload, crossing: Crossing) -> int:
    return 0 if copies.choice is None else int(copies.choice[crossing.copy])


def _hit(found: _Found, ray: Ray) -> Hit:
    """Names the instance and its part as their user knows them."""
    render_set, replica, slot = found.render_set, found.render_set.replica, np.array([found.slot])
    x, y, z = found.crossing.point.tolist()
    distance = float((found.crossing.point - ray.start) @ ray.step / np.linalg.norm(ray.step))
    if isinstance(render_set, QueuedSet):
        call, model, row = render_set.call_at(as_indices(replica.slots.cells_of(slot)).item())
        key = None if call.keys is None else call.keys[row]
        number = classes.of_flags(replica.tags.flags[slot]).item()
        origin = call, model, replica.snapshot.payload(slot), number
        where = _group(found, model), (x, y, z), distance
        return QueuedHit(None, None, key, row, call.name, *where, origin)
    assert render_set.member
    instances, store, _ = render_set.member
    instance_id = FIRST_ID + replica.snapshot.serials(slot).item()
    index, key = store.row_of(instance_id), store.key_of_id.get(instance_id)
    group = _group(found, render_set.models[classes.levels(replica.tags.flags[slot]).item()])
    hit = Hit(instances, instance_id, key, index, instances.name, group, (x, y, z), distance)
    if surface := _surface_of(found.part):
        return surface.described(hit, found.crossing.primitive, found.crossing.weights)
    return hit


def _group(found: _Found, model: PreparedModel) -> str:
    part = found.part
    if part.pieces:
        return str(part.pieces.group_of_piece[found.piece])
    if part.members:
        ends = np.cumsum([len(each.mesh.indices) for each in part.members])
        part = part.members[ends.searchsorted(found.crossing.primitive, "right")]
    return model.groups[model.parts.index(part)]
