"""What one material draws of each model of a many-mesh set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manymesh.gpu.geometry import layout_of
from manymesh.model.choice import ModelChoice
from manymesh.model.joining import boxes_of_meshes
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Part
from manymesh.model.transform import Array, mirrors
from manymesh.render.assets.batch import BatchKey

_OFF_CENTRE_SIZES = 2
_UNPLACED, _WHITE = np.eye(4)[None], np.ones((1, 4))


class Placed(NamedTuple):
    """A part, with those of its placements that mirror alike."""

    model: int
    part: Part
    placements: Array | None
    colors: Array | None


class Pieces:
    """A piece is one placement of one mesh in one model. They are in the order of their models."""

    def __init__(self, sources: Sequence[Placed], model_count: int, pivots: Array | None) -> None:
        self.material: Material = sources[0].part.material
        self.meshes = list(dict.fromkeys(each.part.mesh for each in sources))
        numbers = {mesh: number for number, mesh in enumerate(self.meshes)}
        copies = [1 if each.placements is None else len(each.placements) for each in sources]
        self.mesh_of_piece = np.repeat([numbers[each.part.mesh] for each in sources], copies)
        self.group_of_piece = np.array([each.part.group for each in sources], object).repeat(copies)
        model_of_piece = np.repeat([each.model for each in sources], copies)
        self._counts = np.bincount(model_of_piece, minlength=model_count)
        self._firsts = np.cumsum(self._counts) - self._counts
        self._one_each = bool((self._counts == 1).all())
        boxes = boxes_of_meshes(self.meshes)
        self.centres = boxes.mean(axis=1).take(self.mesh_of_piece, axis=0)  # In mesh space.
        self.radii = np.linalg.norm(boxes[:, 1] - boxes[:, 0], axis=1).take(self.mesh_of_piece) / 2
        triangles = np.take([len(mesh.indices) for mesh in self.meshes], self.mesh_of_piece)
        self.mean_triangles = int(triangles.sum()) // model_count
        self.placements: Array | None = None
        self.colors: Array | None = None
        if pivots is not None or any(each.placements is not None for each in sources):
            placed = [_UNPLACED if each.placements is None else each.placements for each in sources]
            self.placements = np.concatenate(placed)
            self.placements[:, :3, 3] -= 0 if pivots is None else pivots[model_of_piece]
        if any(each.colors is not None for each in sources):
            self.colors = np.concatenate(
                [
                    _WHITE.repeat(count, 0) if each.colors is None else each.colors
                    for each, count in zip(sources, copies, strict=True)
                ]
            )

    def mesh(self, piece: int) -> Mesh:
        return self.meshes[int(self.mesh_of_piece[piece])]

    def of(self, models: Array) -> tuple[Array, Array]:
        """For instances of those models: each piece's row in `models`, and its own number."""
        if self._one_each:
            return np.arange(len(models)), models
        counts = self._counts.take(models)
        rows = np.repeat(np.arange(len(models)), counts)
        skips = self._firsts.take(models) - (np.cumsum(counts) - counts)
        return rows, skips.take(rows) + np.arange(len(rows))


def pieces_of(choice: ModelChoice, pivots: Array | None) -> list[Pieces]:
    """One for each state that a draw can have."""
    keys: dict[object, BatchKey] = {}  # Thousands of models often have one material.
    alike: dict[tuple[BatchKey, bool], list[Placed]] = {}
    for number, model in enumerate(choice.models):
        for part in model.parts:
            known = id(part.material), layout_of(part.mesh)
            if known not in keys:
                keys[known] = BatchKey.of(part.material, part.mesh)
            for mirrored, placements, colors in by_winding(part.placements, part.colors):
                source = Placed(number, part, placements, colors)
                alike.setdefault((keys[known], mirrored), []).append(source)
    return [Pieces(sources, len(choice.models), pivots) for sources in alike.values()]


def by_winding(
    placements: Array | None, colors: Array | None
) -> list[tuple[bool, Array | None, Array | None]]:
    """Whether they mirror, and the placements and colours that do so."""
    if placements is None:
        return [(False, None, None)]
    mirrored = mirrors(placements[:, :3, :3])
    return [
        (winding, placements[some], None if colors is None else colors[some])
        for winding, some in ((False, ~mirrored), (True, mirrored))
        if some.any()
    ]


def pivots_of(choice: ModelChoice) -> Array | None:
    """Each model's centre, if some lie off their origins, as the buildings of a city do.

    Culling measures from the pivot, and would otherwise take every building for the whole city.
    """
    low, high = choice.boxes.swapaxes(0, 1)
    centres: Array = (low + high) / 2
    is_off = abs(centres).max(axis=1) > _OFF_CENTRE_SIZES * (high - low).max(axis=1)
    return centres if is_off.any() else None
