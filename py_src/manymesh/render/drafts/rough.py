"""Rough versions of a heavy model, for drafts that have no levels of detail to use.

They are made in a few passes: triangles by merging the vertices in each cell of a grid,
and points and lines by sampling.
"""

import math
from collections.abc import Generator, Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from manymesh.gpu.geometry import MeshBuffers
from manymesh.model.model import Mesh
from manymesh.model.shapes import Points
from manymesh.model.transform import Array, stretch
from manymesh.render.assets.registry import PreparedModel, PreparedPart
from manymesh.render.drafts.scatter import COVER, cell_keys, one_of_each, spacing, spread_sample

_CELLS_IN_RADII = (2.0 ** (np.arange(-20, 1) / 2)).tolist()
_MOST_PRIMITIVES = 400_000  # Of a part. More would take long to make, and look no better.
_RUNG_SHARE = 0.7  # A rung has at most this share of the last one's primitives.
_PROBES, _BLOCK = 4096, 262_144
_LONE_GRID, _MOST_LONE = 32, 64
FEW_PRIMITIVES = 24


class Rough(NamedTuple):
    """As a `Ladder`: each model has an error, as a share of the radius."""

    models: list[PreparedModel]
    errors: list[float]
    parts: list[PreparedPart]  # Those that were made for it.


def rough_steps(model: PreparedModel) -> Generator[None, None, Rough]:
    rough = models, errors, parts = Rough([model], [0.0], [])
    thinners = [_Thinner(part, model.radius) for part in model.drawn]
    for cell in _CELLS_IN_RADII:
        for each in thinners:
            yield from each.coarsen(cell)
        drawn = [each.latest for each in thinners]
        triangles = sum(part.triangles * part.copies for part in drawn)
        if triangles <= _RUNG_SHARE * models[-1].triangles:
            rung = copy(model)
            rung.drawn, rung.triangles = drawn, triangles
            models.append(rung)
            errors.append(cell)
            parts += [part for part in drawn if part not in (*model.drawn, *parts)]
    return rough


class _Thinner:
    """One part, made coarser step by step."""

    def __init__(self, part: PreparedPart, model_radius: float) -> None:
        mesh, starts = part.mesh, part.buffers.starts
        self._whole = self.latest = part
        self._rows = np.arange(len(mesh.indices))  # Of the whole's indices, that the latest has.
        self._lone: Array | None = None
        scale = 1 if part.placements is None else stretch(part.placements[:, :3, :3]).max()
        self._radii = np.array([model_radius / max(float(scale), 1e-30)])  # In the mesh's units.
        if part.pieces:
            self._radii = np.array([np.ptp(m.bounds, axis=0).max() / 2 for m in part.pieces.meshes])
            self._ends = np.cumsum([len(each.positions) for each in part.pieces.meshes])
        level = max(len(mesh.indices) // _PROBES, 1).bit_length() - 1
        rows = spread_sample(np.arange(len(mesh.indices) >> level), level)
        corners = mesh.positions.take(mesh.indices.take(rows, axis=0), axis=0)
        if mesh.shape == "triangles":
            gaps = np.linalg.norm(corners[:, 1:] - corners[:, :1], axis=2).mean(axis=1)
            self._usual_facing = np.sign(_facing(mesh, mesh.indices.take(rows, axis=0))).sum()
        else:
            gaps = spacing(corners[:, 0]) * 0.6 / 2 ** (level / 2)
        radii = self._radii.take(starts.searchsorted(rows, "right") - 1, mode="clip")
        self._pitch = max(float(np.median(gaps / np.maximum(radii, 1e-30))), 1e-6)

    def coarsen(self, cell: float) -> Iterator[None]:
        """Makes `latest` with cells of that size, in radii of the model."""
        whole, latest, fewer = self._whole, self.latest, (cell / self._pitch) ** 2
        count, shape = len(whole.mesh.indices), whole.mesh.shape
        if fewer < 2 or count / fewer > _MOST_PRIMITIVES or latest.triangles <= FEW_PRIMITIVES:
            return
        level = min(int(math.log2(fewer)), count.bit_length() - 4)
        if shape == "triangles":
            self.latest = self._with_indices(*(yield from self._merged(cell)))
        elif level > 0 and shape == "points" and not whole.pieces:
            if self._lone is None:
                self._lone = yield from _lone_points(whole.mesh.positions, whole.mesh.bounds)
            self.latest = self._cloud(level, self._lone)
        elif level > 0:  # A line is two triangles.
            each = 1 + (shape != "points")
            rows = spread_sample(np.arange(count // each >> level), level)
            rows = (each * rows[:, None] + np.arange(each)).ravel()
            self.latest = self._with_indices(rows, whole.mesh.indices.take(rows, axis=0))
        yield

    def _merged(self, cell: float) -> Generator[None, None, tuple[Array, Array]]:
        """The triangles whose corners lie in three cells, with one vertex for each cell."""
        whole, triangles = self._whole, self.latest.mesh.indices
        is_used = np.zeros(len(whole.mesh.positions), bool)
        for start in range(0, len(triangles), _BLOCK):
            is_used[triangles[start : start + _BLOCK]] = True
            yield
        used, chosen = np.flatnonzero(is_used), np.zeros(len(is_used), np.uint32)
        firsts, first_keys = [], []  # Each block chooses its own, and then those are matched.
        for some in np.array_split(used, len(used) // _BLOCK + 1):
            own = self._ends.searchsorted(some, "right") if whole.pieces else np.zeros(1, np.intp)
            sides = np.maximum(cell * self._radii.take(own), 1e-30)[:, None]
            keys = cell_keys(whole.mesh.positions.take(some, axis=0) / sides) + own.astype("u8")
            chosen[some] = in_block = some.take(one_of_each(keys))
            firsts.append(some[is_first := in_block == some])
            first_keys.append(keys[is_first])
            yield
        if len(firsts) > 1:
            vertices, matched = np.concatenate(firsts), np.zeros_like(chosen)
            matched[vertices] = vertices.take(one_of_each(np.concatenate(first_keys)))
            yield
            chosen = matched.take(chosen)
        rows, kept = [], []
        for start in range(0, len(triangles), _BLOCK):
            a, b, c = (merged := chosen.take(triangles[start : start + _BLOCK])).T
            is_kept = (a != b) & (b != c) & (c != a)
            is_kept[0] = True  # So that something is left.
            rows.append(self._rows[start : start + _BLOCK][is_kept])
            kept.append(merged[is_kept])
            yield
        self._rows, triangles = np.concatenate(rows), np.concatenate(kept)
        if whole.batch.material.double_sided:  # One that has folded over would be lit from behind.
            is_folded = _facing(whole.mesh, triangles) * self._usual_facing < 0
            triangles[is_folded] = triangles[is_folded, ::-1]
        return self._rows, triangles

    def _with_indices(self, rows: Array, indices: Array) -> PreparedPart:
        whole = self._whole
        triangles = -(-whole.triangles * len(indices) // len(whole.mesh.indices))
        return whole.with_indices(indices, rows.searchsorted(whole.buffers.starts), triangles)

    def _cloud(self, level: int, lone: Array) -> PreparedPart:
        """Its normals tell shaders/project/draft_cloud.glsl how far each point may grow."""
        whole, positions = self._whole, self._whole.mesh.positions
        rows = np.setdiff1d(spread_sample(np.arange(len(positions) >> level), level), lone)
        enough = COVER * np.minimum(spacing(positions.take(rows, axis=0)), self._radii[0])
        rows, colors, growth = np.append(rows, lone), whole.mesh.colors, 2 ** (level / 2)
        cloud = Points(positions.take(rows, 0), None if colors is None else colors.take(rows, 0))
        normals = np.zeros((len(rows), 3), np.float32)
        normals[: len(enough)] = enough[:, None] * (1, growth, 0) / math.hypot(1, growth)
        vars(cloud)["normals"] = normals
        part = copy(whole)
        part.mesh, part.encoded, part.triangles = cloud, {}, len(rows)
        part.buffers = MeshBuffers(whole.batch.device, cloud)
        return part


def _facing(mesh: Mesh, triangles: Array) -> Array:
    """Positive where a triangle winds as the normals at its corners say."""
    a, b, c = mesh.positions.take(triangles.T, axis=0)
    normals = mesh.normals.take(triangles.T, axis=0).sum(axis=0)
    facing: Array = np.einsum("ni,ni->n", np.cross(b - a, c - a), normals)
    return facing


def _lone_points(positions: Array, bounds: Array) -> Generator[None, None, Array]:
    """Those in the emptiest cells of a grid."""
    side = max(np.ptp(bounds, axis=0).max(), 1e-30) / (_LONE_GRID - 1)
    counts, ones = np.zeros((2, _LONE_GRID**3), np.intp)
    for start in range(0, len(positions), _BLOCK):
        x, y, z = ((positions[start : start + _BLOCK] - bounds[0]) / side).astype(np.intp).T
        cells = (x * _LONE_GRID + y) * _LONE_GRID + z
        counts += np.bincount(cells, minlength=len(counts))
        ones[cells] = np.arange(start, start + len(cells))
        yield
    thin = np.flatnonzero((counts > 0) & (counts <= 8))
    lone: Array = ones.take(thin.take(counts.take(thin).argsort(kind="stable")[:_MOST_LONE]))
    return lone
