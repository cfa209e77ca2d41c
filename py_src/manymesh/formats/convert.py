"""Turns whatever a script passes as geometry into a Model."""

import sys
import weakref
from collections.abc import ValuesView
from typing import Any

from manymesh.model.choice import ModelChoice
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Model, Part

_LISTS = list, tuple, ValuesView

# id(source) -> (its fingerprint, its Model), so that drawing it every frame uploads it once.
_converted: dict[int, tuple[Any, Model]] = {}


def as_models(source: Any) -> Model:
    """As `as_model`, but a list of them gives a ModelChoice."""
    if not isinstance(source, _LISTS):
        return source if isinstance(source, ModelChoice) else as_model(source)
    models, plain = [], Material()
    for index, each in enumerate(source):
        try:
            models.append(Model([Part(each, plain)]) if isinstance(each, Mesh) else as_model(each))
        except ValueError as error:
            raise ValueError(f"model {index} of the list: {error}") from None
    return ModelChoice(models)


def as_model(source: Any) -> Model:
    """A Model, Mesh, Part, or any geometry or scene of trimesh, as a Model."""
    if isinstance(source, (ModelChoice, *_LISTS)):
        raise ValueError("cannot draw a list here: only scene.add takes several models")
    if isinstance(source, Model):
        return source
    if isinstance(source, (Mesh, Part)):
        # Kept on the source: a table here would keep the source alive through its Model.
        kept = vars(source)
        if "_model" not in kept:
            kept["_model"] = Model([source if isinstance(source, Part) else Part(source)])
        model: Model = kept["_model"]
        return model

    trimesh = sys.modules.get("trimesh")
    if trimesh is None or not isinstance(
        source, (trimesh.Trimesh, trimesh.Scene, trimesh.PointCloud, trimesh.path.path.Path)
    ):
        hint = "; read a file with mm.load(path)" if isinstance(source, str) else ""
        raise ValueError(
            f"cannot draw a {type(source).__name__}: give a Model, Mesh, Part, or trimesh's "
            f"Trimesh, Scene, PointCloud or Path3D{hint}"
        )
    from manymesh.formats import from_trimesh

    known = _converted.get(id(source))
    if known is None:
        weakref.finalize(source, _converted.pop, id(source), None)
    if known is None or known[0] != from_trimesh.fingerprint(source):
        model = from_trimesh.convert(source)
        known = _converted[id(source)] = from_trimesh.fingerprint(source), model
    return known[1]
