"""What every reader does to raw triangles: weld corners and work out normals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.formats import limits
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Part

Array = NDArray[Any]

# A vertex is smooth if all its faces lie this close to their mean. Elsewhere, faces within
# the crease angle of each other are smoothed together.
_SMOOTH_COSINE = np.cos(np.radians(24))
_CREASE_COSINE = np.cos(np.radians(32))
_ROUNDS = 8


def weld(slots: Array, slot_count: int, *keys: Array) -> tuple[Array, Array]:
    """Numbers the distinct rows of (slots, *keys): (one row of each number, each row's number).

    Rows of one slot, such as the corners at a vertex, differ in few ways. So each round elects
    one row per slot and retires its equals, which unlike sorting takes linear time.
    """
    rows = np.arange(len(slots), dtype=np.int32)
    elected = np.empty(slot_count, np.int32)
    if len(slots) >= slot_count and all(np.array_equal(key, slots) for key in keys):
        elected.fill(-1)  # The slots alone tell the rows apart, as in most scans.
        elected[slots] = rows
        used = elected >= 0
        return elected[used], slots if used.all() else (np.cumsum(used) - 1).take(slots)
    elected[slots] = rows
    twin = elected.take(slots)
    waiting = np.flatnonzero(_differ(keys, slice(None), twin))
    for _ in range(_ROUNDS):
        if not len(waiting):
            break
        their_slots = slots.take(waiting)
        elected[their_slots] = waiting
        twin[waiting] = chosen = elected.take(their_slots)
        waiting = waiting[_differ(keys, waiting, chosen)]
    if len(waiting):
        waiting = waiting[np.lexsort([key[waiting] for key in (slots, *keys)])]
        opens = np.r_[True, _differ((slots, *keys), waiting[1:], waiting[:-1])]
        twin[waiting] = waiting[opens][np.cumsum(opens) - 1]
    kept = np.flatnonzero(twin == rows)
    rows[kept] = np.arange(len(kept))
    return kept, rows.take(twin)


def _differ(keys: tuple[Array, ...], rows: Array | slice, others: Array) -> Array:
    differ = np.zeros(len(others), bool)
    for key in keys:
        differ |= key[rows] != key.take(others)
    return differ


def triangle_crosses(positions: Array, triangles: Array) -> Array:
    """(3, T) normals whose lengths are twice the areas."""
    positions = np.ascontiguousarray(positions, np.float64)
    crosses = np.empty((3, len(triangles)))
    for rows in _blocks(len(triangles)):
        first, second, third = positions.take(triangles[rows], axis=0).transpose(1, 2, 0)
        (ax, ay, az), (bx, by, bz) = (
            [end[axis] - first[axis] for axis in range(3)] for end in (second, third)
        )
        crosses[:, rows] = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
    return crosses


def _blocks(count: int) -> list[slice]:
    """Stretches whose temporary arrays fit the processor's cache."""
    return [slice(start, start + 8192) for start in range(0, count, 8192)]


def unit(vectors: Array) -> Array:
    """(3, N) vectors at length 1, as float32. Those without a direction point up."""
    lengths = np.sqrt(vectors[0] ** 2 + vectors[1] ** 2 + vectors[2] ** 2)
    usable = (lengths > 0) & (lengths < np.inf)
    result: Array = (vectors / np.where(usable, lengths, 1)).astype(np.float32)
    result[:, ~usable] = [[0], [1], [0]]
    return result


def are_usable(positions: Array) -> Array:
    """Which of (N, 3) are finite, and small enough to draw."""
    x, y, z = (np.abs(positions) <= limits.COORDINATE).T  # `all` is slow along short rows.
    found: Array = x & y & z
    return found


def usable(values: Array) -> Array:
    """As float64, with 0 for whatever is not finite or is too large to draw."""
    return np.where(np.abs(values) <= limits.COORDINATE, values, 0).astype(np.float64)


def summed(vectors: Array, bins: Array, count: int) -> Array:
    """(3, count) sums of the (3, N) vectors in each bin."""
    bins = bins.astype(np.intp, copy=False)
    return np.array([np.bincount(bins, axis, count) for axis in vectors])


def creased_normals(positions: Array, triangles: Array) -> tuple[Array, Array]:
    """Normals that are smooth over curves and sharp at edges: (N, 3), and each corner's index.

    Where a whole vertex is smooth, the index is the vertex's own.
    """
    count = len(positions)
    columns = np.ascontiguousarray(triangles.T, np.intp)
    crosses = triangle_crosses(positions, triangles)
    facing, has_area = unit(crosses), np.asarray(crosses.any(axis=0))
    means = unit(sum(summed(crosses, column, count) for column in columns))  # type: ignore[arg-type]
    sharp = np.zeros(count, bool)
    mean_rows = np.ascontiguousarray(means.T)
    for block in _blocks(len(triangles)):
        around = mean_rows.take(triangles[block], axis=0).transpose(1, 2, 0)
        for column, (x, y, z) in zip(columns[:, block], around, strict=True):
            cosines = x * facing[0, block] + y * facing[1, block] + z * facing[2, block]
            sharp[column[(cosines < _SMOOTH_COSINE) & has_area[block]]] = True

    vertices = triangles.ravel()
    index, tables = vertices.astype(np.int32), [means]
    waiting = np.flatnonzero(sharp.take(vertices) if sharp.any() else ())
    waiting = waiting[has_area.take(waiting // 3)]
    seed_at = np.empty(count, np.intp)
    for round_number in range(_ROUNDS + 1):
        if not len(waiting):
            break
        own, rows = facing.take(waiting // 3, axis=1), np.arange(len(waiting))
        seeds = rows  # In the last round, every corner left keeps its face's normal.
        if round_number < _ROUNDS:
            seed_at[vertices.take(waiting)] = rows
            seeds = seed_at.take(vertices.take(waiting))
        joins = (own * own.take(seeds, axis=1)).sum(axis=0) >= _CREASE_COSINE
        number = np.cumsum(seeds == rows) - 1
        members, clusters = waiting[joins], number.take(seeds[joins])
        weighted = own[:, joins] * _corner_angles(positions, vertices, members)
        index[members] = clusters + sum(table.shape[1] for table in tables)
        tables.append(unit(summed(weighted, clusters, number[-1] + 1)))
        waiting = waiting[~joins]
    return np.concatenate(tables, axis=1).T, index.reshape(-1, 3)


def _corner_angles(positions: Array, vertices: Array, corners: Array) -> Array:
    """As weights, angles do not depend on how a face was cut into triangles."""
    here = positions.take(vertices.take(corners), axis=0)
    first = corners - corners % 3
    one, other = (
        unit((positions.take(vertices.take(first + (corners + step) % 3), axis=0) - here).T)
        for step in (1, 2)
    )
    angles: Array = np.arccos(np.clip((one * other).sum(axis=0), -1, 1)) + 1e-6
    return angles


def placed_part(
    mesh: Mesh,
    material: Material,
    group: str,
    placements: Array | None,
    colors: Array | None = None,
) -> Part:
    """A part without placements, if its only one changes nothing."""
    if colors is None and placements is not None and np.array_equal(placements, [np.eye(4)]):
        placements = None
    return Part(mesh, material, group, placements, colors)
