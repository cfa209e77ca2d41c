"""Cuts polygons into triangles that cover them exactly, concave or not."""

from bisect import bisect_left, bisect_right

import numpy as np

from manymesh.formats.geometry import Array, summed


def triangulate(positions: Array, corners: Array, sizes: Array) -> tuple[Array, Array]:
    """Triangles as (T, 3) offsets into `corners`, and the polygons that cross themselves.

    `corners` holds the polygons' vertex indices end to end. A polygon of n corners always gives
    n - 2 triangles, in order and with its winding.
    """
    if len(corners) == 3 * len(sizes):
        return np.arange(len(corners), dtype=np.int32).reshape(-1, 3), np.empty(0, np.intp)
    sizes = sizes.astype(np.intp)
    starts, first_triangles = np.cumsum(sizes) - sizes, np.cumsum(sizes - 2) - (sizes - 2)
    polygon_of = np.repeat(np.arange(len(sizes)), sizes)
    points = positions.take(corners, axis=0)
    points -= points.take(starts.take(polygon_of), axis=0)
    following, preceding = np.arange(1, len(corners) + 1), np.arange(-1, len(corners) - 1)
    following[starts + sizes - 1], preceding[starts] = starts, starts + sizes - 1
    edges = points.take(following, axis=0) - points
    normals = summed(np.cross(points, edges).T, polygon_of, len(sizes)).T
    turns = np.einsum(
        "ij,ij->i", np.cross(edges.take(preceding, axis=0), edges), normals.take(polygon_of, axis=0)
    )
    # A repeated corner hides the turn made there.
    suspects = np.flatnonzero((turns < 0) | ~edges.any(axis=1))

    # A polygon with at most one inward corner is a fan about that corner.
    hubs = np.zeros(len(sizes), np.intp)
    hubs[polygon_of[suspects]] = suspects - starts[polygon_of[suspects]]
    owner = np.repeat(np.arange(len(sizes)), sizes - 2)
    hub, size = hubs.take(owner), sizes.take(owner)
    spoke = hub + np.arange(len(owner)) - first_triangles.take(owner) + 1
    triangles = np.stack([hub, spoke % size, (spoke + 1) % size], axis=1)

    tangled = []
    inward = np.bincount(polygon_of[suspects], minlength=len(sizes))
    for polygon in np.flatnonzero((inward > 1) & (sizes > 4)).tolist():
        outline, normal = points[starts[polygon] :][: sizes[polygon]], normals[polygon]
        axis = int(np.abs(normal).argmax())
        xs, ys = outline[:, axis - 2] * np.sign(normal[axis]), outline[:, axis - 1]
        ears, is_exact = _clip_ears(xs.tolist(), ys.tolist())
        triangles[first_triangles[polygon] :][: len(ears)] = ears
        if not is_exact:
            tangled.append(polygon)
    return triangles + starts.take(owner)[:, None], np.array(tangled, np.intp)


def _clip_ears(xs: list[float], ys: list[float]) -> tuple[list[tuple[int, int, int]], bool]:
    """Triangulates a counter-clockwise outline, which may touch itself to go round a hole."""
    count = len(xs)
    after, before = [*range(1, count), 0], [count - 1, *range(count - 1)]
    tolerance = 1e-14 * (max(xs) - min(xs)) * (max(ys) - min(ys))
    effort_left = min(5_000 * count, 50_000_000)  # Bounds the time that a scribble can take.

    def turn(a: int, b: int, c: int) -> float:
        return (xs[b] - xs[a]) * (ys[c] - ys[a]) - (ys[b] - ys[a]) * (xs[c] - xs[a])

    # Only a corner that does not turn left can poke into an ear.
    blockers = [at for at in range(count) if turn(before[at], at, after[at]) <= tolerance]
    blockers.sort(key=xs.__getitem__)
    blocker_xs = [xs[at] for at in blockers]

    def is_ear(a: int, b: int, c: int) -> bool:
        nonlocal effort_left
        effort_left -= 20
        area = turn(a, b, c)
        if area <= tolerance:
            return area >= -tolerance
        own = ((xs[a], ys[a]), (xs[b], ys[b]), (xs[c], ys[c]))
        low, high = min(ys[a], ys[b], ys[c]), max(ys[a], ys[b], ys[c])
        nearby = blockers[
            bisect_left(blocker_xs, min(own)[0]) : bisect_right(blocker_xs, max(own)[0])
        ]
        effort_left -= len(nearby)
        return not any(
            low <= ys[at] <= high
            and after[at] >= 0
            and min(turn(a, b, at), turn(b, c, at), turn(c, a, at)) >= -tolerance
            and (xs[at], ys[at]) not in own
            for at in nearby
        )

    ears: list[tuple[int, int, int]] = []

    def clip(at: int) -> None:
        ears.append((before[at], at, after[at]))
        after[before[at]], before[after[at]] = after[at], before[at]
        after[at] = -1

    at, misses, is_exact = 0, 0, True
    while len(ears) < count - 2:
        a, c = before[at], after[at]
        stuck = misses > count - len(ears) or effort_left < 0
        if stuck or is_ear(a, at, c):
            is_exact &= not stuck
            clip(at)
            # Spikes without area go at once, or an ear could be cut from outside the outline.
            while len(ears) < count - 2:
                if abs(turn(before[a], a, c)) <= tolerance:
                    clip(a)
                    a = before[c]
                elif abs(turn(a, c, after[c])) <= tolerance:
                    clip(c)
                    c = after[a]
                else:
                    break
            at, misses = after[c], 0
        else:
            at, misses = c, misses + 1
    return ears, is_exact
