"""The shapes of a URDF's links: primitives and mesh files, with their materials."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.images import Images
from manymesh.formats.markup import Element
from manymesh.formats.packages import find_in_package
from manymesh.formats.readers import ROBOT_SUFFIXES, read_model
from manymesh.formats.robots import primitives
from manymesh.formats.robots.urdf_values import origin_of, values_of
from manymesh.formats.steps import Steps
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Part
from manymesh.model.problems import FormatError, Problem


class Visuals:
    """Reads each mesh once. A shape that cannot be shown is a warning, and is left out."""

    def __init__(self, files: FileSet, root: Element, problems: list[Problem]) -> None:
        self._files, self._problems, self._images = files, problems, Images(files, problems)
        self._meshes: dict[str, Sequence[Part]] = {}
        self._materials: dict[object, Material] = {}
        # A material that is described in one link may be named in any other.
        inside = (each for link in root.all("link") for each in link.walk())
        described = [*root.all("material"), *(each for each in inside if each.tag == "material")]
        self._named = {each.get("name"): each for each in reversed(described) if each.children}

    def shape(self, visual: Element) -> Steps[tuple[Sequence[Part], Array]]:
        """Its parts, and their matrix in the link's frame."""
        geometry, material = visual.first("geometry"), self._material(visual.first("material"))
        shape = geometry.children[0] if geometry and geometry.children else visual
        parts: Sequence[Part] = ()
        if shape.tag == "mesh":
            parts, scale = (yield from self._mesh(shape)), _scale_of(shape)
        else:
            mesh, scale = _primitive(shape)
            parts = [Part(mesh)] if mesh and scale.all() else ()
            if mesh is None:
                self._warn(shape, f"<{shape.tag}> has no box, cylinder, sphere, capsule or mesh")
        if material and not any(_has_own_look(part.material) for part in parts):
            parts = [_painted(part, material) for part in parts if material.color[3]]
        return parts, origin_of(visual) @ np.diag([*scale, 1])

    def _mesh(self, shape: Element) -> Steps[Sequence[Part]]:
        reference = shape.get("filename")
        name = find_in_package(self._files, reference, shape.file)
        if (key := name or reference) in self._meshes:
            return self._meshes[key]
        self._meshes[key] = ()
        if name is None or name.lower().endswith(ROBOT_SUFFIXES):
            self._warn(
                shape, f"the mesh {reference!r} is missing; add it, or open a folder with both"
            )
            return ()
        try:
            if posixpath.splitext(name)[1].lower() == ".dae":
                from manymesh.formats.collada import read_collada

                model = yield from read_collada(self._files, name, turns_y_up=False)  # As in ROS.
            else:
                model = yield from read_model(self._files, name)
        except FormatError as error:
            self._problems.append(replace(error.problem, severity="warning"))
            return ()
        self._problems += model.problems
        self._meshes[key] = model.parts
        return model.parts

    def _material(self, given: Element | None) -> Material | None:
        if given and not given.children:
            given = self._named.get(given.get("name"))
        if given is None:
            return None
        paint, image = given.first("color"), given.first("texture")
        reference = image.get("filename").strip() if image else ""
        if not (paint or reference):
            return None
        is_rgb = bool(paint and len(paint.numbers("rgba")) == 3)
        color = np.append(values_of(paint, "rgba", [1] * (4 - is_rgb)), 1)[:4]
        color[:3] /= 255 if color[:3].max() > 2 else 1
        key = given.get("name"), (rgba := tuple(color.clip(0, 1).tolist())), reference
        if key not in self._materials:
            texture = None
            if reference:
                path = find_in_package(self._files, reference, given.file)
                where = f"line {given.line}: the texture"
                texture = self._images.find(
                    path or reference, [""] if path else [given.file], where
                )
            self._materials[key] = Material(
                given.get("name"), rgba, texture, "blend" if rgba[3] < 1 else "opaque"
            )
        return self._materials[key]

    def _warn(self, element: Element, message: str) -> None:
        self._problems.append(Problem("warning", element.file, f"line {element.line}: {message}"))


def _primitive(shape: Element) -> tuple[Mesh | None, Array]:
    """With its scale."""

    def size(attribute: str, count: int = 1) -> Array:
        if not shape.get(attribute).strip():
            shape.fail(f"it needs a {attribute}")
        return abs(values_of(shape, attribute, [0] * count))

    if shape.tag == "box":
        return primitives.box(), size("size", 3) / 2
    if shape.tag == "sphere":
        return primitives.sphere(), size("radius").repeat(3)
    if shape.tag == "cylinder":
        return primitives.cylinder(), np.append(size("radius").repeat(2), size("length") / 2)
    if shape.tag == "capsule":
        return primitives.capsule(size("radius").item(), size("length").item() / 2), np.ones(3)
    return None, np.ones(3)


def _scale_of(shape: Element) -> Array:
    """Some files give one number for all three axes."""
    count = 1 if len(shape.numbers("scale")) == 1 else 3
    return np.broadcast_to(values_of(shape, "scale", [1] * count), 3)


def _has_own_look(material: Material) -> bool:
    """As in RViz, a mesh file's own materials win over the URDF's."""
    return material.texture is not None or material.color != (1, 1, 1, 1)


def _painted(part: Part, material: Material) -> Part:
    mesh = part.mesh
    if mesh.colors is not None and mesh.shape == "triangles":  # Such as an STL's default grey.
        mesh = Mesh(mesh.positions, mesh.indices, mesh.normals, mesh.uvs)
    return replace(part, mesh=mesh, material=material)
