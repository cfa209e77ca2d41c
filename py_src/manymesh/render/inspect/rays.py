"""Where the ray through a pixel meets the copies of a part, in float64. It knows of no hooks."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array, mirrors, stretch, transformed
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.declarations import SEGMENT
from manymesh.render.draws.payload import Payload
from manymesh.render.view import View
from manymesh.scene.sets.fields import FIELDS, SIZE_PX

_BLOCK_PRIMITIVES = 131_072  # Tested at once.
_LEAST_REACH_PX = 2  # In CSS pixels. Nobody can hold a pointer on a hairline.
_WRAPS: dict[str, Callable[[float], float]] = {
    "repeat": lambda t: t % 1,
    "clamp": lambda t: min(max(t, 0), 1),
    "mirror": lambda t: 1 - abs(t % 2 - 1),
}


class Ray:
    def __init__(self, view: View, ndc: tuple[float, float], pixel_ratio: float, time: float):
        self.view, self.ndc, self.pixel_ratio, self.time = view, ndc, pixel_ratio, time
        self.reach_px = _LEAST_REACH_PX * pixel_ratio
        self.start, self.step = view.ray(*ndc)
        self.forward = np.array(view.forward)
        clip = view.clip_from_eye[:, :3]
        # Seen along the ray: from a point's offset from `start` to its pixels aside, times w.
        self.aside = (clip[:2] - np.outer(ndc, clip[3])) * np.divide(view.size_px, 2)[:, None]

    def narrow_view(self, around_px: int) -> View:
        """A square of the view's own pixels, whose middle one is centred on the ray."""
        view, side_px, clip = self.view, 2 * around_px + 1, self.view.clip_from_eye.copy()
        clip[:2] -= np.outer(self.ndc, clip[3])
        clip[:2] *= np.divide(view.size_px, side_px)[:, None]
        return View(view.eye, clip, view.near, view.far, (side_px, side_px))


class Crossing(NamedTuple):
    copy: int
    primitive: int  # A row of the mesh's indices.
    point: Array  # In the world.
    depth: float  # As the depth test has it.
    miss_px: float = 0.0  # By how much the ray passes outside a point or a line.
    weights: Array | None = None  # Of a triangle's corners.


def crossings(
    part: PreparedPart, copies: Payload, primitives: Array, ray: Ray, reach_px: float
) -> Iterator[Crossing]:
    """With some of the mesh's primitives. A point or a line may be missed by `reach_px`."""
    mesh: Any = part.mesh
    linear = np.broadcast_to(copies.linear, (copies.size, 3, 3)).astype(np.float64)
    offsets = copies.position - ray.start
    if mesh.shape == "spheres":
        yield from _on_spheres(offsets, np.linalg.norm(linear[:, :, 0], axis=1), ray)
        return
    for rows, some in _blocks(part, copies, linear, primitives, ray):
        deformer = part.deformer
        vertices = deformer.vertices(copies, rows[0], ray.time) if deformer else mesh.positions
        own = vertices[mesh.indices[some]]
        corners = own.reshape(-1, 3) @ linear[rows].swapaxes(1, 2) + offsets[rows, None]
        corners, rows = corners.reshape(-1, *own.shape[1:]), rows.repeat(len(some))
        if mesh.shape == "triangles":
            facing = 0 if part.batch.key.double_sided else 1 - 2 * mirrors(linear)[rows]
            found = _on_triangles(corners, facing, ray)
        else:
            sizes = copies.custom.get(SEGMENT, copies.custom.get(SIZE_PX))
            size_px: Any = part.batch.key.size_px if sizes is None else abs(sizes[:, -1])
            radii_px = np.broadcast_to(size_px, copies.size)[rows] * ray.pixel_ratio / 2
            found = _on_marks(corners[:, :2], radii_px, reach_px, ray)
        for each in found:
            yield each._replace(
                copy=int(rows[each.copy]), primitive=int(some[each.copy % len(some)])
            )


def _blocks(
    part: PreparedPart, copies: Payload, linear: Array, primitives: Array, ray: Ray
) -> Iterator[tuple[Array, Array]]:
    """Rows of copies that may be met, with the primitives that all of them have."""
    rows, meshes = np.arange(copies.size), np.zeros(copies.size, np.intp)
    low, high = (part.deformer or part.mesh).bounds
    centre, radius = (low + high) / 2, np.linalg.norm(high - low) / 2
    if pieces := part.pieces:
        centre, radius = pieces.centres[copies.choice], pieces.radii[copies.choice]
        meshes = pieces.mesh_of_piece[copies.choice]
    if part.mesh.shape == "triangles":
        centres = copies.position - ray.start + transformed(linear, centre).T
        misses = np.linalg.norm(np.cross(centres, ray.step / np.linalg.norm(ray.step)), axis=1)
        rows = rows[misses <= stretch(linear) * radius * 1.001]
    for mesh in np.unique(meshes[rows]).tolist():
        alike = rows[meshes[rows] == mesh]
        some = primitives[slice(*primitives.searchsorted(part.buffers.starts[mesh : mesh + 2]))]
        step = 1 if part.mesh.clips else 1 + _BLOCK_PRIMITIVES // max(len(some), 1)
        for first in range(0, len(alike) if len(some) else 0, step):
            yield alike[first : first + step], some


def _on_triangles(corners: Array, facing: Array | int, ray: Ray) -> Iterator[Crossing]:
    """`facing` is 1 where the front is anticlockwise, -1 where it is not, and 0 for either."""
    (x0, x1, x2), (y0, y1, y2) = (corners @ ray.aside.T).T
    weights = np.array([x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0])
    areas = weights.sum(axis=0)
    is_inside = (weights * np.sign(areas) >= 0).all(axis=0) & (areas != 0)
    for row in np.flatnonzero(is_inside & (areas * facing >= 0)).tolist():
        shares = weights[:, row] / areas[row]
        if (depth := float(shares @ corners[row] @ ray.forward)) >= ray.view.near:
            yield Crossing(row, 0, ray.start + ray.step * depth, depth, weights=shares)


def _on_spheres(centres: Array, radii: Array, ray: Ray) -> Iterator[Crossing]:
    speed_squared = float(ray.step @ ray.step)
    along = centres @ ray.step / speed_squared
    aside = centres - along[:, None] * ray.step
    inside = radii**2 - np.einsum("ij,ij->i", aside, aside)
    depths = along - np.sqrt(inside.clip(0) / speed_squared)
    for row in np.flatnonzero((inside > 0) & (depths >= ray.view.near)).tolist():
        yield Crossing(row, 0, ray.start + ray.step * depths[row], float(depths[row]))


def _on_marks(ends: Array, radii_px: Array, reach_px: float, ray: Ray) -> Iterator[Crossing]:
    """`ends` is (N, 1, 3) for points and (N, 2, 3) for lines."""
    view, first, span = ray.view, ends[:, 0], ends[:, -1] - ends[:, 0]
    aside, across = first @ ray.aside.T, span @ ray.aside.T
    squared = np.einsum("ij,ij->i", across, across)
    shares = (-np.einsum("ij,ij->i", aside, across) / np.where(squared, squared, 1)).clip(0, 1)
    points = first + span * shares[:, None]
    depths = points @ ray.forward
    w = np.where(view.orthographic or depths <= 0, 1, depths)
    misses_px = np.hypot(*(points @ ray.aside.T).T) / w
    is_met = (misses_px <= np.maximum(radii_px, reach_px)) & (radii_px > 0) & (depths > view.near)
    for row in np.flatnonzero(is_met).tolist():
        depth = float(lifted(depths[row], radii_px[row], view))
        yield Crossing(
            row, 0, ray.start + points[row], depth, max(misses_px[row] - radii_px[row], 0)
        )


def lifted(depth: Any, radius_px: Any, view: View) -> Any:
    """The depth at which shaders/project/marks.glsl draws a point or a line."""
    return depth - (radius_px + 1) / view.focal_px * (1 if view.orthographic else depth)


def is_hole(part: PreparedPart, copies: Payload, crossing: Crossing) -> bool:
    """Whether a cutout shows nothing there, as far as can be told without decoding an image."""
    material, mesh, weights = part.batch.material, part.mesh, crossing.weights
    if material.alpha_mode != "cutout" or weights is None:
        return False
    corners = mesh.indices[crossing.primitive]
    alpha = 1.0 if mesh.colors is None else weights @ mesh.colors[corners, 3]
    if material.layers and not material.alpha_map:
        layer = int(copies.value_of(FIELDS["layer"], crossing.copy)[0])
        if (pixels := material.layers[min(layer, len(material.layers) - 1)].pixels) is not None:
            u, v = (0, 0) if mesh.uvs is None else weights @ mesh.uvs[corners, :2]
            places = _WRAPS[material.wrap_v](v), _WRAPS[material.wrap_u](u)
            y, x = (
                min(int(t * size), size - 1) for t, size in zip(places, pixels.shape, strict=False)
            )
            alpha *= pixels[y, x, 3] / 255
    return bool(alpha < material.alpha_cutoff)
