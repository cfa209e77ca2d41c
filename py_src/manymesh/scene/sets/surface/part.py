"""What stands for a surface in its set's model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from manymesh.model.material import Material
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.transform import Array, affine
from manymesh.scene.sets.surface.vertices import Surface, far_centre


class SurfaceMesh(Mesh):
    """The surface's first shape, measured from `origin`. A quad is two triangles in a row."""

    deforms, deformer = True, "surface"

    def __init__(self, surface: Surface, uvs: Any) -> None:
        self.surface, self.origin = surface, far_centre(surface.box)
        plain = Mesh(
            surface.vertices(surface.all) - self.origin, _triangles(surface.faces), uvs=uvs
        )
        vars(self).update(vars(plain), positions=plain.positions.astype(np.float32, copy=False))


@dataclass(frozen=True, eq=False)
class SurfacePart(Part):
    mesh: SurfaceMesh

    @classmethod
    def of(cls, vertices: Any, faces: Any, material: Material, uvs: Any) -> "SurfacePart":
        mesh = SurfaceMesh(Surface(vertices, faces), uvs)
        placements = affine(np.eye(3), mesh.origin[None]) if mesh.origin.any() else None
        return cls(mesh, material, placements=placements)

    @property
    def vertices(self) -> Array:
        """As they are now."""
        return self.mesh.surface.vertices(self.mesh.surface.all)

    @property
    def faces(self) -> Array:
        return self.mesh.surface.faces

    @property
    def uvs(self) -> Array | None:
        return self.mesh.uvs


class Still(Model):
    """A surface as it was at one time. Most who ask for it never need its normals worked out."""

    def __init__(self, part: SurfacePart, time: float, name: str) -> None:
        super().__init__([], name)
        del self.parts
        surface = part.mesh.surface
        colors = np.array(surface.read("color", surface.all)) if surface.is_painted else None
        self._shape = np.array(surface.vertices_at(time)), part.mesh.indices, None, part.uvs, colors
        self._material, self.bounds = part.material, surface.box_at(time)

    @cached_property
    def parts(self) -> tuple[Part, ...]:  # type: ignore[override]
        return (Part(Mesh(*self._shape), self._material),)


def _triangles(faces: Array) -> Array:
    """Each ends at its corner with the fewest faces, since a pixel searches through those."""
    corners = faces if faces.shape[1] == 3 else faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    last = np.bincount(corners.ravel())[corners].argmin(axis=1)
    return np.take_along_axis(corners, (last[:, None] + (1, 2, 0)) % 3, axis=1)
