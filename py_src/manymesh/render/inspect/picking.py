"""Finds the instance under a pixel, by casting a ray at what the last frame drew."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.model import Mesh
from manymesh.model.transform import Array, determinants
from manymesh.render.assets.registry import PreparedModel, PreparedPart
from manymesh.render.draw.payload import Payload, stretch, transformed
from manymesh.render.frame import FrameContext
from manymesh.render.retained import tags
from manymesh.render.retained.resident import Resident
from manymesh.render.retained.runs import classes_of, serial_window
from manymesh.render.retained.slots import as_indices
from manymesh.render.view import View
from manymesh.scene.scene import Hit, Queued


class HitOrigin(NamedTuple):
    """Which instance a hit came from: a slot of a resident set, or a row of a queued call."""

    owner: Resident | Queued
    row: int
    model: PreparedModel
    part: PreparedPart
    payload: Payload


class _Candidates(NamedTuple):
    owner: Resident | Queued
    rows: Array
    model: PreparedModel
    payload: Payload


def pick(frame: FrameContext, x_px: float, y_px: float) -> Hit | None:
    (width, height), view = frame.size_px, frame.view
    if not (0 <= x_px <= width and 0 <= y_px <= height):
        return None
    ndc_x, ndc_y = 2 * x_px / width - 1, 1 - 2 * y_px / height
    # Scaled so that distance along it is depth, which is what near and far limit.
    ray = np.linalg.solve(view.clip_from_eye[[0, 1, 3], :3], [ndc_x, ndc_y, 1])
    nearest, source, group = view.far, None, ""
    for owner, rows, model, payload in _candidates(frame, view.through(ndc_x, ndc_y, width)):
        for name, part in zip(model.groups, model.parts, strict=True):
            depth, copy = _nearest(part, payload.placed(part.placements), view, ray, nearest)
            if depth < nearest:
                row = copy % payload.size
                nearest, group = depth, name
                source = HitOrigin(
                    owner, int(rows[row]), model, part, payload.take(np.array([row]))
                )
    if source is None:
        return None
    x, y, z = (view.eye + ray * nearest).tolist()
    where = group, (x, y, z), nearest * float(np.linalg.norm(ray)), source
    if not isinstance(source.owner, Resident):
        call = source.owner
        key = None if call.keys is None else call.keys[source.row]
        return Hit(None, None, key, source.row, call.name, *where)
    instances = source.owner.instances
    cell = as_indices(source.owner.slots.cells_of(np.array([source.row])))[0]
    instance_id = int(source.owner.store.id_of_cell[cell])
    index = int(np.searchsorted(instances.ids, instance_id))
    key = instances._key_of_id.get(instance_id)
    return Hit(instances, instance_id, key, index, instances.name, *where)


def _candidates(frame: FrameContext, thin_view: View) -> Iterator[_Candidates]:
    for planner in frame.planners:
        resident = planner.resident
        if resident.instances not in frame.scene.sets or not resident.instances.shown:
            continue
        resident.chunks.refresh()
        leaves = resident.chunks.leaves_in(thin_view)
        slots = (
            np.arange(resident.slots.used) if leaves is None else resident.chunks.slots_in(leaves)
        )
        slots = slots[classes_of(resident.tags.words[slots], serial_window(resident)) != 0]
        levels = (resident.tags.flags[slots] & tags.LEVEL) >> tags.LEVEL_SHIFT
        for level, model in enumerate(resident.models):
            if len(rows := slots[levels == level]):
                yield _Candidates(resident, rows, model, resident.snapshot.payload(rows))
    for call, model, payload in frame.queued.calls if frame.queued else ():
        if payload.size:
            yield _Candidates(call, payload.serial, model, payload)


def _nearest(
    part: PreparedPart, copies: Payload, view: View, ray: Array, limit: float
) -> tuple[float, int]:
    """The depth of the nearest hit on any copy of a part, if below `limit`, and which copy."""
    linear = np.broadcast_to(copies.linear, (copies.size, 3, 3)).astype(np.float64)
    offsets = copies.position - view.eye
    centres = offsets + transformed(linear, part.centre).T
    radii = stretch(linear) * np.linalg.norm(part.mesh.bounds[1] - part.centre) * 1.001
    speed = np.linalg.norm(ray)
    along = centres @ ray / speed**2
    near_ray = np.linalg.norm(centres - along[:, None] * ray, axis=1) <= radii
    entries = along - radii / speed
    rows = np.flatnonzero(near_ray & (entries < limit) & (determinants(linear) != 0))
    if not len(rows):
        return limit, -1
    cast, best = _ray_caster(part.mesh, part.batch.key.double_sided), -1
    for row in rows[np.argsort(entries[rows])].tolist():
        if entries[row] >= limit:
            break
        mesh_from_world = np.linalg.inv(linear[row])
        depths = cast(mesh_from_world @ -offsets[row], mesh_from_world @ ray)
        depth = float(depths.min(initial=limit, where=depths >= view.near))
        if depth < limit:
            limit, best = depth, row
    return limit, best


def _ray_caster(mesh: Mesh, double_sided: bool) -> Callable[[Array, Array], Any]:
    """A function from a ray in mesh space to the depths at which it crosses triangles."""
    corners = np.ascontiguousarray(mesh.indices.T, np.intp)

    def cast(start: Array, direction: Array) -> Array:
        # Seen along the ray, a triangle is hit if it holds the origin.
        across = np.cross(direction, np.eye(3)[np.argmin(abs(direction))])
        axes = np.array([across, np.cross(direction, across), direction / (direction @ direction)])
        flat = np.einsum("ij,nj->in", axes, mesh.positions - start)
        (x0, x1, x2), (y0, y1, y2) = flat[0].take(corners), flat[1].take(corners)
        weights = np.array([x2 * y1 - x1 * y2, x0 * y2 - x2 * y0, x1 * y0 - x0 * y1])
        inside = (weights >= 0).all(axis=0)
        if double_sided:
            inside |= (weights <= 0).all(axis=0)
        hits = np.flatnonzero(inside & weights.any(axis=0))
        weights = weights[:, hits]
        depths: Array = (weights * flat[2].take(corners[:, hits])).sum(axis=0) / weights.sum(axis=0)
        return depths

    return cast
