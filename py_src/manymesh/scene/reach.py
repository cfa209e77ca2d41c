"""How far things reach in given directions: the greatest dot product of any of their points.

That is all that a view needs in order to fit them, and it is much tighter than their box. Among
very many rows only a sample is measured, which holds the outliers.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from manymesh.model.choice import ModelChoice
from manymesh.model.model import Mesh, Model
from manymesh.model.transform import Array
from manymesh.scene.sets.boxes import outline_of
from manymesh.scene.sets.instances import InstanceSet
from manymesh.scene.sets.rows import as_indices, length_of
from manymesh.scene.sets.store import Store

Reach = Callable[[Array], Array]  # From (D, 3) directions to D numbers.

_MOST_PRODUCTS = 2**19  # Of rows and directions, for one set or mesh.
_FOREMOST = 6  # So many copies are measured by their vertices, and the rest by their boxes.
_CHUNK_ROWS = 2**18


def scene_reach(contents: Any, directions: Array) -> Array:
    """Of all that `Scene.bounds` holds. It is minus infinity if there is nothing."""
    members = [each for each in contents.members.values() if each.instances.shown]
    found = [_set_reach(each, store, directions, hidden=False) for each, store, _ in members]
    for model, _, count, columns, _, _ in contents.queued:
        rows = np.flatnonzero(np.broadcast_to(columns.get("visible", True), count))
        position = np.broadcast_to(columns["position"], (count, 3))[rows]
        some = _sample(position, directions)
        linear = np.broadcast_to(columns["linear"], (count, 3, 3))[rows[some]]
        own = partial(model_reach, model)
        found.append(_copies_reach(position[some], linear, model.bounds, own, directions))
    if np.isinf(reach := _farthest(found, directions)).any():
        found = [_set_reach(each, store, directions, hidden=True) for each, store, _ in members]
        return _farthest(found, directions)
    return reach


def model_reach(model: Model, directions: Array) -> Array:
    if isinstance(model, ModelChoice) or not model.parts:
        return box_reach(model.bounds, directions)
    found = []
    for part in model.parts:
        own = partial(_mesh_reach, part.mesh)
        if part.placements is None:
            found.append(own(directions))
        else:
            placed = part.placements[_sample(part.placements[:, :3, 3], directions)]
            position, linear = placed[:, :3, 3], placed[:, :3, :3]
            found.append(_copies_reach(position, linear, part.mesh.bounds, own, directions))
    return _farthest(found, directions)


def box_reach(box: Array, directions: Array) -> Array:
    """Of [min, max]. Either may be many, in axes before the last."""
    reach: Array = np.maximum(box[0] * directions, box[1] * directions).sum(axis=-1)
    return reach


def points_reach(points: Array, directions: Array) -> Array:
    products = np.einsum("di,ni->dn", directions, points[_sample(points, directions)])
    reach: Array = products.max(axis=1, initial=-np.inf)
    return reach


def _set_reach(instances: InstanceSet, store: Store, directions: Array, hidden: bool) -> Array:
    cells, model = instances._bounded_cells(hidden), instances.model  # noqa: SLF001
    moves = store.motion and store.motion.moves
    if not moves and "path" in store.fields:
        from manymesh.scene.sets.lines import world_points

        points = world_points(store, cells)[1]
        return points_reach(points[~np.isnan(points.sum(axis=1))], directions)
    if moves or type(instances).bounds is not InstanceSet.bounds:
        box = instances.bounds(hidden=hidden)
        return _farthest([] if box is None else [box_reach(box, directions)], directions)
    if not hidden and (outline := outline_of(store)) is not None:
        cells = outline
    elif length_of(cells) * len(directions) > _MOST_PRODUCTS:
        columns = (
            store.rows("position", cells),
            store.rows("linear" if store.uses_matrix else "scale", cells),
        )
        some = np.concatenate(
            [_sample(each.reshape(len(each), -1), directions) for each in columns]
        )
        cells = some + cells.start if isinstance(cells, slice) else as_indices(cells)[some]
    own: Reach | None
    if surface := store.surface:
        still = partial(points_reach, surface.vertices(surface.used))
        boxes, own = surface.box, None if surface.plays_vertices else still
    elif isinstance(model, ModelChoice):
        boxes, own = model.boxes[store.read("mesh", cells)].swapaxes(0, 1), None
    else:
        boxes, own = model.bounds, partial(model_reach, model)
    return _copies_reach(store.read("position", cells), store.linear(cells), boxes, own, directions)


def _mesh_reach(mesh: Mesh, directions: Array) -> Array:
    if mesh.shape == "spheres":
        lengths: Array = np.linalg.norm(directions, axis=1)
        return lengths
    by_box = box_reach(mesh.bounds, directions)  # It holds every pose, and no unused vertex.
    if mesh.clips is not None:
        return by_box
    reach: Array = np.minimum(points_reach(mesh.positions, directions), by_box)
    return reach


def _copies_reach(
    position: Array, linear: Array, boxes: Array, own: Reach | None, directions: Array
) -> Array:
    """Of copies of something that has those `boxes`, one or one each, and its `own` reach."""
    if not len(position):
        return _farthest([], directions)
    origins = np.einsum("di,ni->dn", directions, position)
    are_alike = not linear.strides[0]
    turned = np.einsum("di,nij->dnj", directions, linear[:1] if are_alike else linear)
    if own and are_alike:
        reach: Array = origins.max(axis=1) + own(turned[:, 0])
        return reach
    reaches = origins + box_reach(boxes, turned)
    if own:
        rest = max(len(position) - _FOREMOST, 0)
        foremost = np.arange(len(directions))[:, None], reaches.argpartition(rest)[:, rest:]
        exact = own(turned[foremost].reshape(-1, 3)).reshape(len(directions), -1)
        reaches[foremost] = origins[foremost] + exact
    return reaches.max(axis=1)  # type: ignore[no-any-return]


def _farthest(reaches: list[Array], directions: Array) -> Array:
    farthest: Array = np.max([np.full(len(directions), -np.inf), *reaches], axis=0)
    return farthest


def _sample(rows: Array, directions: Array) -> Array:
    """All of them if they are few. Else evenly spaced ones, and the extremes of each block."""
    most = max(_MOST_PRODUCTS // len(directions), 1024)
    if len(rows) <= most:
        return np.arange(len(rows))
    block = -(-len(rows) * 4 * rows.shape[1] // most)
    end, chunk = len(rows) - len(rows) % block, max(_CHUNK_ROWS // block, 1) * block
    found = [np.arange(0, end, 2 * len(rows) // most), np.arange(end, len(rows))]
    for start in range(0, end, chunk):
        for column in rows[start : min(start + chunk, end)].T:
            blocks = np.ascontiguousarray(column).reshape(-1, block)
            firsts = np.arange(start, start + blocks.size, block)
            found += [firsts + blocks.argmin(axis=1), firsts + blocks.argmax(axis=1)]
    return np.concatenate(found)
