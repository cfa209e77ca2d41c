"""Finds the instance under a pixel, by casting a ray at what the last frame drew."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from manymesh.gpu.cutout_texture import CutoutTexture
from manymesh.model.model import Mesh
from manymesh.model.transform import Array, determinants, stretch, transformed
from manymesh.render.assets.registry import PreparedModel, PreparedPart
from manymesh.render.draws import classes
from manymesh.render.draws.payload import Payload
from manymesh.render.frame import Frame
from manymesh.render.inspect import shapes
from manymesh.render.inspect.triangle_tree import triangles_near
from manymesh.render.sets.queued import QueuedSet
from manymesh.render.sets.runs import classes_of
from manymesh.render.sets.set import RenderSet
from manymesh.render.view import View
from manymesh.scene.contents import Queued
from manymesh.scene.scene import Hit
from manymesh.scene.sets.fields import CLIP_FIELDS, FIELDS
from manymesh.scene.sets.store import FIRST_ID, as_indices

_WRAPS: dict[str, Callable[[float], float]] = {
    "repeat": lambda t: t % 1,
    "clamp": lambda t: min(max(t, 0), 1),
    "mirror": lambda t: 1 - abs(t % 2 - 1),
}


@dataclass(frozen=True, eq=False, repr=False)
class QueuedHit(Hit):
    """It brings its own values, since the instance is gone with its frame."""

    origin: tuple[Queued, PreparedModel, Payload, int]  # The last is its class.


class _Candidates(NamedTuple):
    owner: RenderSet
    slots: Array
    model: PreparedModel
    payload: Payload


def pick(frame: Frame, x_px: float, y_px: float) -> Hit | None:
    (width, height), view = frame.output.size_px, frame.view
    if not (0 <= x_px <= width and 0 <= y_px <= height):
        return None
    ndc_x, ndc_y = 2 * x_px / width - 1, 1 - 2 * y_px / height
    start, ray = view.ray(ndc_x, ndc_y)
    nearest, found = view.far, None
    aim = shapes.Aim(view, (ndc_x, ndc_y), frame.options.pixel_ratio)
    reach_px = frame.reach_px and max(frame.reach_px, shapes.LEAST_REACH_PX * aim.pixel_ratio)
    zoom = min(width, height) / (2 * reach_px) if reach_px else width
    for each in _candidates(frame, view.through(ndc_x, ndc_y, zoom)):
        for group, part in zip(each.model.groups, each.model.parts, strict=True):
            copies = each.payload.spread(part)
            if part.mesh.shape == "triangles":
                depth, copy = _nearest(part, copies, frame, start, ray, nearest)
                point = start + ray * depth if depth < nearest else start
            else:
                depth, copy, point = shapes.nearest(part, copies, aim) or (nearest, -1, start)
            if depth < nearest:
                place = copy % each.payload.size
                if part.pieces and each.payload.choice is not None:
                    places, pieces = part.pieces.of(each.payload.choice)
                    place, group = places[copy], part.pieces.group_of_piece[pieces[copy]]
                nearest, found = depth, (each, place, part, group, point)
    if found is None:
        return None
    (owner, slots, _, _), place, part, group, point = found
    distance = float((point - start) @ ray / np.linalg.norm(ray))
    return hit_on(owner, slots[place : place + 1], part, group, point, distance)


def hit_on(
    render_set: RenderSet,
    slot: Array,
    part: PreparedPart,
    group: str,
    point: Array,
    distance: float,
) -> Hit:
    """Names the instance in a slot as its user knows it."""
    (x, y, z), replica = point.tolist(), render_set.replica
    if isinstance(render_set, QueuedSet):
        call, model, row = render_set.call_at(as_indices(replica.slots.cells_of(slot)).item())
        key = None if call.keys is None else call.keys[row]
        number = classes.of_flags(replica.tags.flags[slot]).item()
        origin = call, model, replica.snapshot.payload(slot), number
        group = group or model.groups[model.parts.index(part)]
        return QueuedHit(None, None, key, row, call.name, group, (x, y, z), distance, origin)
    assert render_set.member
    instances, store, _ = render_set.member
    instance_id = FIRST_ID + replica.snapshot.serials(slot).item()
    index, key = int(instances.ids.searchsorted(instance_id)), store.key_of_id.get(instance_id)
    return Hit(instances, instance_id, key, index, instances.name, group, (x, y, z), distance)


def _candidates(frame: Frame, thin_view: View) -> Iterator[_Candidates]:
    for render_set in frame.sets.in_sight_of(thin_view):
        member, replica = render_set.member, render_set.replica
        if member and not (member.instances in frame.contents.number_of and member.instances.shown):
            continue
        frame.sets.note_searched(render_set)
        leaves = replica.bounds.leaves_in(thin_view) if render_set.is_culled else None
        slots = np.arange(replica.slots.used) if leaves is None else replica.bounds.slots_in(leaves)
        slots = slots[classes_of(render_set, slots) != 0]
        levels = classes.levels(replica.tags.flags[slots])
        for level, model in enumerate(render_set.models):
            if len(some := slots[levels == level]):
                yield _Candidates(render_set, some, model, replica.snapshot.payload(some))


def _nearest(
    part: PreparedPart, copies: Payload, frame: Frame, start: Array, ray: Array, limit: float
) -> tuple[float, int]:
    """The depth of the nearest hit on any copy of a part, if below `limit`, and which copy."""
    linear = np.broadcast_to(copies.linear, (copies.size, 3, 3)).astype(np.float64)
    offsets = copies.position - start
    pieces = part.pieces
    centre, radius = part.centre, np.linalg.norm(part.mesh.bounds[1] - part.centre)
    if pieces:
        centre, radius = pieces.centres[copies.choice], pieces.radii[copies.choice]
    centres = offsets + transformed(linear, centre).T
    radii = stretch(linear) * radius * 1.001
    speed = np.linalg.norm(ray)
    along = centres @ ray / speed**2
    near_ray = np.linalg.norm(centres - along[:, None] * ray, axis=1) <= radii
    entries = along - radii / speed
    rows = np.flatnonzero(near_ray & (entries < limit) & (determinants(linear) != 0))
    if not len(rows):
        return limit, -1
    best = -1
    for row in rows[np.argsort(entries[rows])].tolist():
        if entries[row] >= limit:
            break
        mesh_from_world = np.linalg.inv(linear[row])
        mesh = part.mesh if copies.choice is None or not pieces else pieces.mesh(copies.choice[row])
        points = _posed(mesh, copies, row, frame.time) if mesh.clips else None
        line = mesh_from_world @ -offsets[row], mesh_from_world @ ray
        depths, corners, weights = _crossings(mesh, points, *line, part.batch.key.double_sided)
        for at in np.argsort(depths).tolist():
            if frame.view.near <= depths[at] < limit:
                layer = int(copies.value_of(FIELDS["layer"], row)[0])
                if not _is_hole(part, mesh, corners[:, at], weights[:, at], layer):
                    limit, best = float(depths[at]), row
    return limit, best


def _posed(mesh: Any, copies: Payload, row: int, time: float) -> Array:
    """The vertices of a skinned mesh, as one instance has them."""
    playing = np.hstack([copies.value_of(FIELDS[name], row) for name in CLIP_FIELDS])
    points: Array = mesh.played(playing, time)
    return points


def _is_hole(part: PreparedPart, mesh: Mesh, corners: Array, weights: Array, layer: int) -> bool:
    """Whether a cutout shows nothing at that point of a triangle."""
    material = part.batch.material
    if material.alpha_mode != "cutout":
        return False
    alpha = 1.0 if mesh.colors is None else float(weights @ mesh.colors[corners, 3])
    if isinstance(part.texture, CutoutTexture):
        u, v = (0, 0) if mesh.uvs is None else (weights @ mesh.uvs[corners]).tolist()
        u, v = _WRAPS[material.wrap_u](u), _WRAPS[material.wrap_v](v)
        alpha *= part.texture.alpha_at(u, v, layer)
    return alpha < material.alpha_cutoff


def _crossings(
    mesh: Mesh, posed: Array | None, start: Array, direction: Array, double_sided: bool
) -> tuple[Array, Array, Array]:
    """Of a ray in mesh space: their depths, and (3, N) corners and their weights."""
    triangles = triangles_near(mesh, start, direction) if posed is None else mesh.indices
    corners = triangles.T.astype(np.intp)
    # Seen along the ray, a triangle is hit if it holds the origin.
    across = np.cross(direction, np.eye(3)[np.argmin(abs(direction))])
    axes = np.array([across, np.cross(direction, across), direction / (direction @ direction)])
    points = (mesh.positions if posed is None else posed).take(corners, axis=0) - start
    (x0, x1, x2), (y0, y1, y2), depths = np.einsum("ij,cnj->icn", axes, points)
    weights = np.array([x2 * y1 - x1 * y2, x0 * y2 - x2 * y0, x1 * y0 - x0 * y1])
    inside = (weights >= 0).all(axis=0)
    if double_sided:
        inside |= (weights <= 0).all(axis=0)
    hits = np.flatnonzero(inside & weights.any(axis=0))
    weights = weights[:, hits] / weights[:, hits].sum(axis=0)
    return (weights * depths[:, hits]).sum(axis=0), corners[:, hits], weights
