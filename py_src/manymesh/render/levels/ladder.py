"""A prepared model's coarser versions. They draw other triangles from the same vertex buffers."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from manymesh.model.detail import can_simplify
from manymesh.model.model import Mesh
from manymesh.model.transform import Array, stretch
from manymesh.render.assets.registry import PreparedModel, PreparedPart
from manymesh.render.levels.chain import FEWEST_TRIANGLES, Level, Needs, Work, chain_of
from manymesh.render.levels.simplifier import Simplifier

_RUNG_SHARE = 0.7  # A rung has at most this share of the last one's triangles.

# They outlast a context, and a script's run if its meshes do.
_chains: WeakKeyDictionary[Mesh, dict[Needs, list[Level]]] = WeakKeyDictionary()


class _Use(NamedTuple):
    """One of the meshes of a part."""

    mesh: Mesh
    radii_per_unit: float  # The most that a unit of the mesh measures, in radii of its model.
    copies: float  # In each instance, on average.
    levels: list[Level]


class Ladder:
    """Rung 0 is the model itself. Each has a model, its `triangles`, and its error as a share of
    the model's radius, or in a many-mesh set of each one's own."""

    def __init__(self, model: PreparedModel) -> None:
        self.models = [model]
        self.errors, self.triangles = np.zeros(1), np.array([float(model.triangles)])
        self.parts: list[PreparedPart] = []  # Those that it has made.

    def add_rung(self, uses: dict[PreparedPart, list[_Use]], error: float) -> None:
        model = self.models[0]
        latest = dict(zip(model.drawn, self.models[-1].drawn, strict=True))
        for part, own in uses.items():
            chosen = [_coarsest_within(use, error) for use in own]
            if sum(map(len, chosen)) < len(latest[part].mesh.indices):
                latest[part] = _with_triangles(part, own, chosen)
                self.parts.append(latest[part])
        self.models.append(rung := copy(model))
        rung.drawn = [*latest.values()]
        rung.parts = [latest.get(part, part) for part in model.parts]
        rung.triangles = sum(part.triangles * part.copies for part in rung.drawn)
        self.errors = np.append(self.errors, error)
        self.triangles = np.append(self.triangles, rung.triangles)


def ladder_of(model: PreparedModel, simplifier: Callable[[], Simplifier]) -> Work[Ladder]:
    """`simplifier` is called only for a mesh that needs it."""
    uses: dict[PreparedPart, list[_Use]] = {}
    for part in model.drawn:
        if can_simplify(part.mesh, material := part.batch.material):
            uses[part], needs = [], Needs.of(material)
            for mesh, radii_per_unit, copies in _meshes_of(part, model.radii):
                levels = [Level(mesh.indices, 0.0)]
                if len(mesh.indices) >= 2 * FEWEST_TRIANGLES:
                    known = _chains.setdefault(mesh, {})
                    if needs not in known:
                        known[needs] = yield from chain_of(simplifier(), mesh, needs)
                    levels = known[needs]
                uses[part].append(_Use(mesh, radii_per_unit, copies, levels))
    ladder = Ladder(model)
    for error in _rung_errors([use for own in uses.values() for use in own], model.triangles):
        ladder.add_rung(uses, error)
        yield 0
    return ladder


def _meshes_of(part: PreparedPart, radii: Array) -> Iterator[tuple[Mesh, float, float]]:
    scales = np.ones(1) if part.placements is None else stretch(part.placements[:, :3, :3])
    radii = np.where(radii, radii, 1)
    if not (pieces := part.pieces):
        return iter([(part.mesh, float(scales.max() / radii[0]), part.copies)])
    models, _ = pieces.of(np.arange(len(radii)))
    largest = np.zeros(len(pieces.meshes))
    np.maximum.at(largest, pieces.mesh_of_piece, scales / radii.take(models))
    copies = np.bincount(pieces.mesh_of_piece) / len(radii)
    return zip(pieces.meshes, largest.tolist(), copies.tolist(), strict=True)


def _rung_errors(uses: list[_Use], triangles: float) -> list[float]:
    """Those at which the model as a whole has lost enough for another rung."""
    steps = sorted(
        (
            level.error * use.radii_per_unit,
            (len(finer.triangles) - len(level.triangles)) * use.copies,
        )
        for use in uses
        for finer, level in zip(use.levels, use.levels[1:], strict=False)
    )
    errors, left = [-math.inf], triangles
    for error, saved in steps:
        if (left := left - saved) <= _RUNG_SHARE * triangles or error == errors[-1]:
            errors += [error] * (error > errors[-1])
            triangles = left
    return errors[1:]


def _coarsest_within(use: _Use, error: float) -> Array:
    return [each for each in use.levels if each.error * use.radii_per_unit <= error][-1].triangles


def _with_triangles(part: PreparedPart, uses: list[_Use], chosen: list[Array]) -> PreparedPart:
    counts = [len(each) for each in chosen]
    indices = chosen[0]
    if len(uses) > 1:  # Their vertices were joined in this order.
        firsts = np.cumsum([0, *(len(use.mesh.positions) for use in uses[:-1])], dtype=np.uint32)
        indices = np.concatenate(chosen) + firsts.repeat(counts)[:, None]
    in_an_instance = sum(count * use.copies for count, use in zip(counts, uses, strict=True))
    return part.with_indices(indices, np.cumsum([0, *counts]), int(in_an_instance) // part.copies)
