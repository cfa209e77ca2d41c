"""The models of a set in which each instance has its own."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.model.joining import boxes_of_meshes
from manymesh.model.material import Material
from manymesh.model.model import Model


class ModelChoice(Model):
    """An instance's `mesh` field is an index into `models`. Its parts are those of them all."""

    def __init__(self, models: Iterable[Model], name: str = "meshes") -> None:
        self.models = tuple(models)
        if not self.models:
            raise ValueError("a list of models needs at least one")
        for index, model in enumerate(self.models):
            if not isinstance(model, Model) or isinstance(model, ModelChoice):
                raise ValueError(f"model {index} of the list must be a single model; got {model!r}")
        parts = (part for model in self.models for part in model.parts)
        problems = (problem for model in self.models for problem in model.problems)
        super().__init__(parts, name, dict.fromkeys(problems))

    @cached_property
    def boxes(self) -> NDArray[np.float64]:
        """(M, 2, 3): the bounds of each model."""
        boxes = np.empty((len(self.models), 2, 3))
        plain = [
            len(m.parts) == 1
            and m.parts[0].placements is None
            and m.parts[0].mesh.shape == "triangles"
            for m in self.models
        ]
        if meshes := [m.parts[0].mesh for m, on in zip(self.models, plain, strict=True) if on]:
            boxes[plain] = boxes_of_meshes(meshes)
        for index in np.flatnonzero(np.logical_not(plain)).tolist():
            boxes[index] = self.models[index].bounds
        return boxes

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        return np.array([self.boxes[:, 0].min(axis=0), self.boxes[:, 1].max(axis=0)])

    def with_material(self, material: Material | None = None, **changes: Any) -> Model:
        parts = iter(super().with_material(material, **changes).parts)
        models = [Model([next(parts) for _ in m.parts], m.name, m.problems) for m in self.models]
        return ModelChoice(models, self.name)

    def __repr__(self) -> str:
        return f"<{len(self.models)} models: {self.triangles} triangles>"
