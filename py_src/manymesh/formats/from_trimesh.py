"""trimesh's meshes and scenes to Models, using nothing of it that needs SciPy or Pillow."""

import inspect
import re
import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.marks import chained, finite_only, marks_part
from manymesh.formats.shading import shaded_part
from manymesh.model.color import srgb_from_linear
from manymesh.model.material import GLTF_MAPS, Material, Texture
from manymesh.model.model import Model, Part
from manymesh.model.problems import Problem

_NOT_GIVEN = 0.4, 0.4, 0.4, 1  # trimesh's grey, for a colour that a material lacks.
_OTHER_MAP = re.compile(r"(?i)(map_(?!kd)|bump|norm|disp)")
_FACTORS = "baseColorFactor", "diffuse", "emissiveFactor", "metallicFactor", "roughnessFactor"
_NO_IMAGES = (
    "this model has UVs but no texture: trimesh reads images with Pillow, which the page lacks. "
    "Open the file with mm.load(path) instead of trimesh.load"
)


def fingerprint(source: Any) -> Any:
    """Changes when the geometry or its look does. trimesh caches these hashes."""
    if hasattr(source, "graph"):
        return hash(source.graph), [
            (name, fingerprint(each)) for name, each in source.geometry.items()
        ]
    if not hasattr(source, "faces"):
        return hash(source), np.asarray(getattr(source, "colors", None)).tobytes()
    visual = getattr(source, "visual", None)
    if visual is None or visual.kind is None:
        return hash(source)
    if visual.kind != "texture":
        return hash(source), hash(visual)
    material = visual.material
    images = _image_of(material), *(getattr(material, key, None) for key in GLTF_MAPS.values())
    factors = [np.asarray(getattr(material, key, None)).tolist() for key in _FACTORS]
    return hash(source), hash(visual), id(material), [*map(id, images)], factors


def convert(source: Any) -> Model:
    meshes = source.geometry.values() if hasattr(source, "graph") else [source]
    if any(map(_may_have_lost_its_image, meshes)) and find_spec("PIL") is None:
        warnings.warn(_NO_IMAGES, stacklevel=_user_level())
    if not hasattr(source, "graph"):
        if not _has_something(source):
            raise ValueError(f"this {type(source).__name__} has no faces, lines or points to draw")
        name = str(source.metadata.get("name") or "mesh")
        materials = _Materials(name)
        return Model([_part(source, "default", None, materials)], name, materials.problems)

    placements: dict[str, list[Array]] = {}
    for node in source.graph.nodes_geometry:
        scene_from_mesh, name = source.graph[node]
        placements.setdefault(name, []).append(scene_from_mesh)
    parts, problems, materials = [], [], _Materials("scene")
    for name, geometry in source.geometry.items():
        if not _has_something(geometry):
            problems.append(Problem("warning", "scene", f"{name!r} has no faces, so it is skipped"))
        elif name in placements:
            parts.append(_part(geometry, str(name), np.array(placements[name]), materials))
    if not parts:
        raise ValueError("this trimesh.Scene has no faces to draw")
    return Model(parts, "scene", problems + materials.problems)


def _has_something(geometry: Any) -> bool:
    kinds = [name for name in ("faces", "entities", "vertices") if hasattr(geometry, name)]
    return bool(kinds and len(getattr(geometry, kinds[0])))


def _marks(source: Any, group: str, placements: Array | None) -> Part:
    """A cloud has a colour for each point, and a path one for each entity."""
    positions, colors = np.asarray(source.vertices), source.colors
    order = np.arange(len(positions))
    if hasattr(source, "entities"):
        curves = [each.discrete(positions, scale=source.scale) for each in source.entities]
        entity = np.arange(len(curves)).repeat([*map(len, curves)])
        positions, order = np.concatenate(curves), chained(np.arange(len(entity)))
        positions = np.pad(positions, ((0, 0), (0, 3 - positions.shape[1])))
        order, colors = order[entity[1:] == entity[:-1]], None if colors is None else colors[entity]
    has_colors = colors is not None and len(colors) == len(positions)
    order = finite_only(positions, order, group, [])
    return marks_part(
        positions, order, np.asarray(colors) if has_colors else None, group, placements
    )


def _may_have_lost_its_image(mesh: Any) -> bool:
    visual = getattr(mesh, "visual", None)
    if visual is None or visual.kind != "texture" or visual.uv is None:
        return False
    was_read = "node" in mesh.metadata or getattr(getattr(mesh, "source", None), "file_type", None)
    return bool(was_read) and _image_of(visual.material) is None


def _image_of(material: Any) -> Any:
    image = getattr(material, "baseColorTexture", None)
    return getattr(material, "image", None) if image is None else image


def _user_level() -> int:
    """The `stacklevel` of the nearest caller outside manymesh."""
    frame, level = inspect.currentframe(), 0
    while frame and frame.f_globals.get("__name__", "").startswith("manymesh."):
        frame, level = frame.f_back, level + 1
    return level


def _part(mesh: Any, group: str, placements: Array | None, materials: "_Materials") -> Part:
    if not hasattr(mesh, "faces"):
        return _marks(mesh, group, placements)
    visual, material, uvs, colors = mesh.visual, None, None, None
    if visual.kind == "texture":
        material, uvs = materials.of(visual.material), visual.uv
    elif visual.kind is not None:
        colors = np.asarray(visual.face_colors if visual.kind == "face" else visual.vertex_colors)
    is_by_face = visual.kind == "face"
    has_uvs = uvs is not None and len(uvs) == len(mesh.vertices)
    return shaded_part(
        np.asarray(mesh.vertices),
        np.asarray(mesh.faces),
        group,
        corner_uvs=np.asarray(uvs)[mesh.faces.ravel(), :2] if has_uvs else None,
        vertex_colors=None if is_by_face else colors,
        corner_colors=np.repeat(colors, 3, axis=0) if colors is not None and is_by_face else None,
        material=material,
        placements=placements,
    )


class _Materials:
    """Converts each material, and each image, once."""

    def __init__(self, file: str) -> None:
        self.problems: list[Problem] = []
        self._file = file
        self._materials: dict[int, Material] = {}
        self._textures: dict[int, Texture] = {}

    def of(self, source: Any) -> Material:
        if id(source) not in self._materials:
            convert = self._of_gltf if hasattr(source, "baseColorFactor") else self._of_simple
            self._materials[id(source)] = convert(source, str(getattr(source, "name", None) or ""))
        return self._materials[id(source)]

    def _texture(self, image: Any, name: str) -> Texture | None:
        if image is not None and id(image) not in self._textures:
            pixels = image.convert("RGBA") if hasattr(image, "convert") else image
            self._textures[id(image)] = Texture(name=name, pixels=np.asarray(pixels))
        return self._textures.get(id(image))

    def _of_gltf(self, source: Any, name: str) -> Material:
        """Its factors are linear, and those that it lacks have glTF's defaults."""
        factor = np.ones(4) if source.baseColorFactor is None else source.baseColorFactor / 255
        emissive = np.zeros(3) if source.emissiveFactor is None else source.emissiveFactor
        strength = max(float(emissive.max()), 1.0)
        fields: dict[str, Any] = {
            field: self._texture(getattr(source, key), name) for field, key in GLTF_MAPS.items()
        }
        for field in "metallic", "roughness":
            given = getattr(source, f"{field}Factor")
            fields[field] = 1.0 if given is None else min(max(given, 0.0), 1.0)
        return Material(
            name,
            (*srgb_from_linear(factor[:3]).clip(0, 1), factor[3]),
            self._texture(source.baseColorTexture, name),
            "blend"
            if source.alphaMode == "BLEND"
            else "cutout"
            if source.alphaMode == "MASK"
            else "opaque",
            # Our cutouts ignore the colour's alpha, so the cutoff takes it in.
            (0.5 if source.alphaCutoff is None else source.alphaCutoff) / max(factor[3], 1e-9),
            bool(source.doubleSided),
            emissive=srgb_from_linear(emissive / strength).clip(0, 1),
            emissive_strength=strength,
            emissive_textured=not emissive.any(),
            **fields,
        )

    def _of_simple(self, source: Any, name: str) -> Material:
        texture = self._texture(getattr(source, "image", None), name)
        color = np.asarray(getattr(source, "diffuse", (255,) * 4)) / 255
        if texture and (color == _NOT_GIVEN).all():
            color = np.ones(4)
        specular = np.asarray(getattr(source, "specular", (0,) * 4)) / 255
        dropped = [key for key in getattr(source, "kwargs", ()) if _OTHER_MAP.match(key)]
        dropped += ["specular"] * bool(specular[:3].any() and (specular != _NOT_GIVEN).any())
        dropped += ["materials for each face"] * hasattr(source, "materials")
        if dropped:
            message = f"material {name!r} is matte, and these are not shown: {', '.join(dropped)}"
            self.problems.append(Problem("note", self._file, message))
        cuts_out = texture is not None and texture.has_alpha
        return Material(
            name, color, texture, "blend" if color[3] < 1 else "cutout" if cuts_out else "opaque"
        )
