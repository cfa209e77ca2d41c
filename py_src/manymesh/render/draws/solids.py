"""Lets a shader ask whether a point is inside a closed mesh, which is where a cut needs a cap.

The mesh is fitted into the unit cube. A grid over x and y lists the triangles in each column, and
a point is inside if more of those above it face up than down.

The table is one list of words. For each piece, it starts with two texels: the mesh's low corner
and its first cell, and then one over its size and the cells along a side, or 0 if it is open.
"""

from typing import Any

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.program import Program
from manymesh.gpu.table import Table
from manymesh.model.model import Mesh
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.draws.ranges import expand_runs
from manymesh.render.shading.variant import Variant

_WELD_STEPS = 2**16  # Across the mesh. Vertices at the same step are one.
_TRIANGLES_PER_CELL = 4
_MOST_CELLS_PER_TRIANGLE = 12  # On average. Long thin triangles get a coarser grid.
_MIXER = np.uint64(0xBF58476D1CE4E5B9)


class Solid:
    def __init__(self, part: PreparedPart) -> None:
        self._mesh, self._starts = part.mesh, part.buffers.starts
        self._mesh_of_piece = part.pieces.mesh_of_piece if part.pieces else np.zeros(1, np.intp)
        self._table: Table | None = None
        corners, self._lows, self._sizes = _in_unit_cubes(self._mesh, self._starts)
        self.are_closed = _are_closed(corners, self._starts) & (self._sizes > 0).all(axis=1)

    def holds(self, piece: int, point: Array) -> bool:
        """As the shader has it, for a point in the mesh's space."""
        number = self._mesh_of_piece[piece]
        own = self._mesh.indices[self._starts[number] : self._starts[number + 1]]
        aside = self._sizes[number] * (1.3e-6, 2.9e-6, 0)
        (x0, x1, x2), (y0, y1, y2), z = (self._mesh.positions[own] - (point + aside)).T
        weights = np.array([x1 * y2 - x2 * y1, x2 * y0 - x0 * y2, x0 * y1 - x1 * y0])
        heights = (weights * z).sum(axis=0)
        up, down = (weights > 0).all(0) & (heights > 0), (weights < 0).all(0) & (heights < 0)
        return bool(self.are_closed[number] and up.sum() > down.sum())

    def code(self, device: Device, program: Program) -> bytes:
        if self._table is None:
            words = self._words()
            self._table = Table(device, len(words) // 4, words=4)
            self._table.write(0, words)
        code = program.uniform("mm_solid_pieces", (len(self._mesh_of_piece),))
        return code + program.texture("mm_solid", self._table.handle)

    def release(self) -> None:
        if self._table:
            self._table.release()

    def _words(self) -> Array:
        """The pieces; each triangle's corners; where each cell's list starts; and the lists."""
        corners, _, _ = _in_unit_cubes(self._mesh, self._starts)
        counts = np.diff(self._starts)
        sides = np.sqrt(counts / _TRIANGLES_PER_CELL).astype(np.intp) + 1
        while True:
            side = sides.repeat(counts)[:, None]
            first = np.minimum((corners[..., :2].min(axis=1) * side).astype(np.intp), side - 1)
            last = np.minimum((corners[..., :2].max(axis=1) * side).astype(np.intp), side - 1)
            widths, heights = (last - first + 1).T
            covered = widths * heights * self.are_closed.repeat(counts)
            if covered.sum(dtype=np.int64) <= _MOST_CELLS_PER_TRIANGLE * len(corners):
                break
            sides = (sides + 1) // 2
        first_cells = np.append(0, np.cumsum(sides**2))
        triangles = np.arange(len(corners)).repeat(covered)
        steps = expand_runs(np.column_stack([0 * covered, covered]))
        rows, columns = np.divmod(steps, widths.take(triangles))
        cells = first_cells[:-1].repeat(counts) + first[:, 1] * side[:, 0] + first[:, 0]
        cells = cells.take(triangles) + rows * side.take(triangles) + columns
        corners_at = 8 * len(self._mesh_of_piece)
        cells_at = corners_at + 12 * len(corners)
        list_sizes = np.bincount(cells, minlength=first_cells[-1])
        heads = np.zeros((len(counts), 2, 4), np.float32)
        heads[:, 0, :3], heads[:, 1, :3] = self._lows, 1 / np.where(self._sizes, self._sizes, 1)
        heads.view(np.uint32)[..., 3] = np.c_[cells_at + first_cells[:-1], sides * self.are_closed]
        lists = [
            heads[self._mesh_of_piece].view(np.uint32).ravel(),
            np.pad(corners, ((0, 0), (0, 0), (0, 1))).view(np.uint32).ravel(),
            cells_at + len(list_sizes) + 1 + np.append(0, list_sizes.cumsum()),
            corners_at // 4 + 3 * triangles.take(cells.argsort(kind="stable")),
        ]
        lists.append(np.zeros(-sum(map(len, lists)) % 4, np.uint32))
        words: Array = np.concatenate(lists, dtype=np.uint32, casting="unsafe")
        return words


def solid_of(part: PreparedPart) -> Solid | None:
    """None unless it has a closed mesh, which keeps its shape in the shader."""
    key = part.batch.key
    if part.mesh.shape != "triangles" or key.deformer or part.batch.material.vertex_hook:
        return None
    if part.solid is None and len(part.mesh.indices):
        part.solid = Solid(part)
    solid: Solid | None = part.solid
    return solid if solid and solid.are_closed.any() else None


def solid_to_cap(part: PreparedPart, variant: Variant) -> Solid | None:
    """Glass would show a cap once for each face behind it. A lone object has no piece's number."""
    cuts_surfaces = any("cut surfaces" in each.gives for each in variant.style.cuts)
    is_able = cuts_surfaces and not variant.blended and not (variant.per_object and part.pieces)
    return solid_of(part) if is_able else None


def _in_unit_cubes(mesh: Mesh, starts: Array) -> tuple[Array, Array, Array]:
    """(T, 3, 3) corners of the triangles; and the low corner and the size of each mesh."""
    corners, counts = mesh.positions[mesh.indices], np.diff(starts)
    firsts = 3 * starts[:-1].clip(max=len(corners) - 1)
    lows = np.minimum.reduceat(corners.reshape(-1, 3), firsts)
    sizes = np.maximum.reduceat(corners.reshape(-1, 3), firsts) - lows
    corners -= lows.repeat(counts, axis=0)[:, None]
    corners /= np.where(sizes, sizes, 1).repeat(counts, axis=0)[:, None]
    return corners, lows, sizes * (counts > 0)[:, None]


def _are_closed(corners: Array, starts: Array) -> Array:
    """Whether each edge is run along as often one way as the other.

    An edge is given a random number that changes sign with its direction, so those add up to 0.
    """
    x, y, z = (corners * _WELD_STEPS + 0.37).astype(np.uint64).T
    first = _hashed(x << 40 | y << 20 | z)
    second = _hashed(first)
    edges = first * np.roll(second, 1, axis=0) - second * np.roll(first, 1, axis=0)
    sums = np.append(np.uint64(0), edges.sum(axis=0).cumsum())
    closed: Array = sums[starts[1:]] == sums[starts[:-1]]
    return closed


def _hashed(words: Any) -> Array:
    for _ in range(2):
        words = (words ^ words >> 29) * _MIXER + _MIXER
    hashed: Array = words ^ words >> 32
    return hashed
