"""The models of one set: its levels of detail, and a list that its instances choose from."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from manymesh.formats.convert import as_models
from manymesh.model.choice import ModelChoice
from manymesh.model.material import Material
from manymesh.model.model import Model
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import count_rows

Levels = tuple[tuple[Model, float], ...]
"""Each level of detail: a model, and the size on screen in pixels below which it is used."""

MAX_LOD_LEVELS = 6

_FEW_FACES = 100  # With no more, so many colours may well be for copies that are placed later.


def check_levels(levels: Levels) -> Levels:
    sizes_px = [size_px for _, size_px in levels]
    if len(levels) > MAX_LOD_LEVELS + 1 or not all(map(operator.gt, sizes_px, [*sizes_px[1:], 0])):
        raise ValueError(
            f"lod takes up to {MAX_LOD_LEVELS} (model, below_px) pairs, with positive sizes "
            f"that decrease; got sizes {sizes_px[1:]}"
        )
    counts = [model_count(model) for model, _ in levels if model.parts or model_count(model)]
    if len({model_count(levels[0][0]), *counts}) > 1:
        raise ValueError(
            "a level of detail may be a list only if it has a model for each of the set's"
        )
    return levels


def model_count(model: Model) -> int:
    return len(model.models) if isinstance(model, ModelChoice) else 0


def read_lod(lod: Any) -> tuple[bool, list[tuple[Any, float]]]:
    """Whether automatic levels are allowed, and the (model, below_px) pairs that were given."""
    if isinstance(lod, bool | np.bool_) or (isinstance(lod, str) and lod == "auto"):
        return bool(lod), []
    pairs = list(lod) if isinstance(lod, Iterable) and not isinstance(lod, str) else [lod]
    if not all(isinstance(each, tuple | list) and len(each) == 2 for each in pairs):
        raise ValueError(
            f'lod takes "auto", False, or a list of (model, below_px) pairs; got {lod!r}'
        )
    return bool(pairs), pairs


def levels_of(given: Iterable[tuple[Any, float]], material: Material | None, unlit: bool) -> Levels:
    """From what a script passes. One model may stand for all of a list at a coarser level."""
    levels: list[tuple[Model, float]] = []
    for source, size_px in given:
        model = Model([]) if source is None and levels else as_models(source)
        if levels and model.parts and not model_count(model) and model_count(levels[0][0]):
            model = ModelChoice([model] * model_count(levels[0][0]))
        levels.append((model.variant(material, unlit), float(size_px)))
    return check_levels(tuple(levels))


def with_meshes(columns: Columns, model: Model) -> Columns:
    """Unless told otherwise, a list of models gives one instance of each."""
    if not (count := model_count(model)) or "mesh" in columns:
        return columns
    if count > 1 and count_rows(columns) not in (1, count):
        raise ValueError(
            f"there are {count} models and {count_rows(columns)} instances; "
            "give mesh=, with the number of each instance's model"
        )
    return {**columns, "mesh": np.arange(count, dtype=np.int32)}


def refuse_vertex_colors(source: Any, model: Model, columns: Columns) -> None:
    """A colour for each vertex or face would make that many copies, all in one place."""
    count = len(columns.get("color", ()))
    if count < 2 or sum(len(rows) > 1 for rows in columns.values()) > 1 or model_count(model):
        return
    # trimesh counts a vertex once, where we have split it along a crease.
    ours = sum(len(part.mesh.positions) for part in model.parts)
    is_by_vertex = count in (ours, len(getattr(source, "vertices", ())))
    if is_by_vertex or _FEW_FACES < count == model.triangles:
        what = "vertices" if is_by_vertex else "faces"
        raise ValueError(
            f"color has a row for each of the model's {count:,} {what}, but here each row would "
            "be one more copy of it. To colour vertices, use scene.add_surface(vertices, faces, "
            "color=colors), or its data= and color_by. For copies, give each a position too"
        )
