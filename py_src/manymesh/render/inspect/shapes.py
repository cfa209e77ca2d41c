"""Picks points, lines and spheres, as the shaders draw them."""

from typing import NamedTuple

import numpy as np

from manymesh.model.model import Mesh
from manymesh.model.shapes import Lines
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.declarations import SEGMENT
from manymesh.render.draws.payload import Payload
from manymesh.render.view import View
from manymesh.scene.sets.fields import SIZE_PX

LEAST_REACH_PX = 2  # Nobody can hold a pointer on a hairline.
_BLOCK_MARKS, _MOST_UNSIFTED = 131_072, 1024


class Aim(NamedTuple):
    """A pixel of a view, and the ray through it."""

    view: View
    ndc: tuple[float, float]
    pixel_ratio: float


class Found(NamedTuple):
    depth: float  # As the depth test has it.
    copy: int
    point: Array


def nearest(part: PreparedPart, copies: Payload, aim: Aim) -> Found | None:
    linear = np.broadcast_to(copies.linear, (copies.size, 3, 3)).astype(np.float64)
    if part.mesh.shape == "spheres":
        return _on_spheres(copies.position, np.linalg.norm(linear[:, :, 0], axis=1), aim)
    if not part.pieces:
        return _on_copies(part, part.mesh, copies, linear, aim)
    assert copies.choice is not None
    found = []
    for piece in np.unique(copies.choice).tolist():
        rows = np.flatnonzero(copies.choice == piece)
        if hit := _on_copies(part, part.pieces.mesh(piece), copies.take(rows), linear[rows], aim):
            found.append(hit._replace(copy=int(rows[hit.copy])))
    return min(found, key=lambda hit: hit.depth, default=None)


def _on_copies(
    part: PreparedPart, mesh: Mesh, copies: Payload, linear: Array, aim: Aim
) -> Found | None:
    vertices = mesh.ends if isinstance(mesh, Lines) else mesh.positions
    own = copies.custom.get(
        SEGMENT, copies.custom.get(SIZE_PX, np.array([[part.batch.key.size_px]]))
    )
    radii_px = np.broadcast_to(abs(own[:, -1]) * aim.pixel_ratio / 2, copies.size)
    marks = vertices.reshape(mesh.primitives, -1, 3)
    is_large = len(marks) > _MOST_UNSIFTED
    step, found = 1 if is_large else _BLOCK_MARKS // len(marks), []
    for first in range(0, copies.size, step):
        some, near = slice(first, first + step), marks
        if is_large:
            near = _sifted(marks, linear[first], copies.position[first], radii_px[first], aim)
        world = near.reshape(-1, 3) @ linear[some].swapaxes(1, 2) + copies.position[some, None]
        world = world.reshape(-1, *marks.shape[1:])
        if hit := _on_marks(world, radii_px[some].repeat(len(near)), aim):
            found.append(hit._replace(copy=first + hit.copy // len(near)))
    return min(found, key=lambda hit: hit.depth, default=None)


def _sifted(marks: Array, linear: Array, position: Array, radius_px: float, aim: Aim) -> Array:
    """Those of one copy that reach inside the four planes about the pointer."""
    reach_px = max(radius_px, LEAST_REACH_PX * aim.pixel_ratio) + 1
    thin = aim.view.through(*aim.ndc, min(aim.view.size_px) / (2 * reach_px))
    x, y, z = position.tolist()
    for *normal, offset in thin.planes_from((x, y, z))[:4]:
        a, b, c = (normal @ linear).tolist()
        inside = marks[..., 0] * a + marks[..., 1] * b + marks[..., 2] * c >= -offset
        marks = marks.compress(inside[:, 0] | inside[:, -1], axis=0)
    return marks


def _on_spheres(centres: Array, radii: Array, aim: Aim) -> Found | None:
    start, step = aim.view.ray(*aim.ndc)
    offsets, speed_squared = centres - start, float(step @ step)
    along = offsets @ step / speed_squared
    aside = offsets - along[:, None] * step
    inside = radii**2 - np.einsum("ij,ij->i", aside, aside)
    depths = along - np.sqrt(inside.clip(0) / speed_squared)
    rows = np.flatnonzero((inside > 0) & (depths >= aim.view.near))
    if not len(rows):
        return None
    row = int(rows[np.argmin(depths[rows])])
    return Found(float(depths[row]), row, start + step * depths[row])


def _on_marks(world: Array, radii_px: Array, aim: Aim) -> Found | None:
    """`world` is (N, 1, 3) for points and (N, 2, 3) for lines."""
    view = aim.view
    depths = (world - view.eye) @ np.array(view.forward)
    rows = np.flatnonzero((np.maximum(depths[:, 0], depths[:, -1]) > view.near) & (radii_px > 0))
    world, depths, radii_px = world[rows], depths[rows], radii_px[rows]
    for own, other in ((0, 1), (1, 0)) if world.shape[1] == 2 else ():
        cut = depths[:, own] < view.near
        share = (view.near - depths[cut, own]) / (depths[cut, other] - depths[cut, own])
        world[cut, own] += (world[cut, other] - world[cut, own]) * share[:, None]
    clip = view.to_clip(world)
    w = clip[..., 3]
    px = (clip[..., :2] / w[..., None] - aim.ndc) * np.divide(view.size_px, 2)
    start, span = px[:, 0], px[:, -1] - px[:, 0]
    squared = np.maximum(np.einsum("ij,ij->i", span, span), 1e-12)
    share = (-np.einsum("ij,ij->i", start, span) / squared).clip(0, 1)
    misses_px = np.hypot(*(start + span * share[:, None]).T)
    # One that is drawn there comes before any that is merely near.
    hits = np.flatnonzero(misses_px <= radii_px)
    if not len(hits):
        hits = np.flatnonzero(misses_px <= LEAST_REACH_PX * aim.pixel_ratio)
    if not len(hits):
        return None
    share, w, ends = share[hits], w[hits], world[hits]
    share = share * w[:, 0] / (share * w[:, 0] + (1 - share) * w[:, -1])  # In the world.
    points = ends[:, 0] + (ends[:, -1] - ends[:, 0]) * share[:, None]
    depth = (points - view.eye) @ np.array(view.forward)
    depth -= (radii_px[hits] + 1) / view.px_per_unit(depth)  # The shader lifts it so.
    best = int(np.argmin(depth))
    return Found(float(depth[best]), int(rows[hits[best]]), points[best])
