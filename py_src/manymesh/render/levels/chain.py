"""Halves a mesh's triangles again and again, in steps that each take a small part of a frame."""

import math
from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np

from manymesh.model.material import Material
from manymesh.model.model import Mesh
from manymesh.model.transform import Array
from manymesh.render.levels.simplifier import Simplifier
from manymesh.render.sets.slots import morton_steps

T = TypeVar("T")
Work = Generator[int, None, T]
"""After each step, it yields how many triangles that has gone through."""

_PIECE_TRIANGLES = 16_384
_BLOCK_TRIANGLES = 262_144
FEWEST_TRIANGLES = 12
_STUCK_ABOVE = 0.8  # Of the triangles, left by a step that was to halve them.
_MATTE_NORMAL_WEIGHT, _GLOSSY_NORMAL_WEIGHT, _COLOR_WEIGHT = 0.1, 0.6, 2.0
_GLOSSY_BELOW_ROUGHNESS = 0.5
# The simplifier estimates the error of each halving. On smooth, faceted and rough meshes, the true
# distance stays below this many times the root of the sum of their squares. Only a limb that is
# thinner than that may be lost along its whole length.
_ESTIMATE_TO_WORST = 1.5
_POSES, _MOST_UV_SETS = 4, 6  # The simplifier takes 32 numbers for each vertex.
# Leaves and wires vanish one by one, each with a tiny error, until the whole has thinned out.
# So a loss of area beyond what smoothing explains counts as if the mesh had shrunk by that much.
_SMOOTHED_AREA = 0.1
_ASLANT = np.array([(1, 4, 8), (4, 7, -4), (8, -4, 1)], np.float32) / 9  # A rotation.


class Level(NamedTuple):
    triangles: Array
    error: float  # In the mesh's units; for a skin, in its model's.


class Needs(NamedTuple):
    """What a material makes of a mesh."""

    reads_uvs: bool = False
    is_glossy: bool = False  # A reflection shows a small change of the normals.

    @classmethod
    def of(cls, material: Material) -> "Needs":
        roughness = 1 if material.roughness is None else material.roughness
        is_glossy = roughness < _GLOSSY_BELOW_ROUGHNESS or bool(material.metallic_roughness_map)
        return cls(bool(material.layers or material.maps or material.color_hook), is_glossy)


class _Piece(NamedTuple):
    triangles: Array
    error: float
    area: float


def chain_of(simplifier: Simplifier, mesh: Mesh, needs: Needs) -> Work[list[Level]]:
    """From the mesh itself down to a dozen or two triangles, with errors that rise."""
    levels, error, first_area = [Level(mesh.indices, 0.0)], 0.0, 0.0
    source = _Source(simplifier, mesh, needs)
    radius = float(np.ptp(mesh.bounds, axis=0).max()) / 2
    while len(triangles := levels[-1].triangles) >= 2 * FEWEST_TRIANGLES:
        count = -(-len(triangles) // _PIECE_TRIANGLES)
        order = (yield from _by_place(mesh, triangles, len(levels))) if count > 1 else None
        pieces, area = [], 0.0
        for rows in np.array_split(np.arange(len(triangles)) if order is None else order, count):
            piece, own_area = source.halved(triangles.take(rows, axis=0), keeps_border=count > 1)
            pieces.append(piece)
            area += own_area
            yield len(rows)
        fewer = np.concatenate([each.triangles for each in pieces])
        if not 0 < len(fewer) <= _STUCK_ABOVE * len(triangles):
            break
        first_area = first_area or area
        error = math.hypot(error, _ESTIMATE_TO_WORST * max(each.error for each in pieces))
        lost = 1 - sum(each.area for each in pieces) / first_area if first_area else 0.0
        thinning = (lost - _SMOOTHED_AREA) * radius / 2
        levels.append(Level(fewer, max(error, thinning, levels[-1].error)))
    return levels


def _by_place(mesh: Mesh, triangles: Array, turns: int) -> Work[Array]:
    """An order in which near triangles are near. Each level's runs another way, so that the
    borders between its pieces, which have to stay, are not those of the last level."""
    turn = np.linalg.matrix_power(_ASLANT[[1, 2, 0]], turns)
    corners = np.empty((3, len(triangles)), np.float32)
    for start in range(0, len(triangles), _BLOCK_TRIANGLES):
        some = slice(start, start + _BLOCK_TRIANGLES)
        corners[:, some] = np.einsum("ij,nj->in", turn, mesh.positions[triangles[some, 0]])
        yield 0
    steps = morton_steps(corners.T)
    try:
        while True:
            yield next(steps) or 0
    except StopIteration as done:
        order: Array = done.value
        return order


class _Source:
    """A mesh's vertices, and all that a level has to keep of them."""

    def __init__(self, simplifier: Simplifier, mesh: Mesh, needs: Needs) -> None:
        self._simplifier, self._mesh = simplifier, mesh
        self._uvs = mesh.uvs if needs.reads_uvs else None
        self._normal_weight = _GLOSSY_NORMAL_WEIGHT if needs.is_glossy else _MATTE_NORMAL_WEIGHT
        clips = mesh.clips
        self._poses = _unlike_poses(clips.split(clips.rows)[0]) if clips else ()
        self._size = np.float32(np.ptp(mesh.bounds, axis=0).max())
        self._numbers = np.empty(len(mesh.positions), np.int32)

    def halved(self, triangles: Array, keeps_border: bool) -> tuple[_Piece, float]:
        """Also gives the area that those triangles had."""
        mesh, target = self._mesh, len(triangles) // 2
        used, own = self._renumbered(triangles)
        positions, *posed = self._positions(used)
        area = _area(positions, own)
        values = [mesh.normals.take(used, axis=0) * self._normal_weight]
        if mesh.colors is not None:
            values.append(mesh.colors.take(used, axis=0) * _COLOR_WEIGHT)
        # A texture or a limb that slips is off by that much, however small the triangles are.
        per_length = math.sqrt(target / (2 * area)) if area else 0.0
        values += [(each - positions) * per_length for each in posed]
        uvs = None if self._uvs is None else self._uvs.take(used, axis=0)
        for uv_set in () if uvs is None else np.hsplit(uvs, uvs.shape[1] // 2)[:_MOST_UV_SETS]:
            if uv_area := _area(np.pad(uv_set, ((0, 0), (0, 1))), own):
                values.append(uv_set * math.sqrt(target / (2 * uv_area)))
        fewer, error = self._simplifier.collapsed(
            own, positions, target, np.hstack(values), uvs, keeps_border
        )
        if len(fewer) > _STUCK_ABOVE * len(own):
            fewer, error = self._simplifier.clustered(own, positions, target)
        return _Piece(used.take(fewer), error, _area(positions, fewer)), area

    def _renumbered(self, triangles: Array) -> tuple[Array, Array]:
        """The vertices in use, and the triangles as rows of those. It needs no sort."""
        corners, numbers = triangles.ravel(), self._numbers
        numbers[corners] = places = np.arange(len(corners))
        used = corners[numbers.take(corners) == places]
        numbers[used] = places[: len(used)]
        return used, numbers.take(triangles)

    def _positions(self, used: Array) -> list[Array]:
        """At rest, and then in some poses."""
        mesh = self._mesh
        # Rounded, since a pole at sin(pi) is a ring of slivers, which the simplifier cannot close.
        points = mesh.positions.take(used, axis=0) + self._size - self._size
        if not len(self._poses):
            return [points]
        joints, weights = mesh.joints[used], mesh.weights[used]  # type: ignore[attr-defined]
        matrices = (np.einsum("vk,vkij->vij", weights, pose[joints]) for pose in self._poses)
        return [np.einsum("vij,vj->vi", each[..., :3], points) + each[..., 3] for each in matrices]


def _unlike_poses(poses: Array) -> Array:
    """The pose at rest, and then each time the one that is least like those before it."""
    turns, chosen = poses[..., :3].reshape(len(poses), -1), [0]
    nearest = np.full(len(poses), np.inf)
    for _ in range(min(_POSES, len(poses) - 1)):
        nearest = np.minimum(nearest, abs(turns - turns[chosen[-1]]).sum(axis=1))
        chosen.append(int(nearest.argmax()))
    return poses[chosen]


def _area(positions: Array, triangles: Array) -> float:
    first, second, third = positions.take(triangles.T, axis=0).astype(np.float64)
    (a, b, c), (d, e, f) = (second - first).T, (third - first).T
    squares = (b * f - c * e) ** 2 + (c * d - a * f) ** 2 + (a * e - b * d) ** 2
    return float(np.sqrt(squares).sum()) / 2
