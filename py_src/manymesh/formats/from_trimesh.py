"""trimesh's meshes and scenes to Models, using nothing of it that needs SciPy or Pillow."""

from typing import Any

import numpy as np

from manymesh.formats.geometry import Array, creased_normals, placed_part, weld
from manymesh.model.color import srgb_from_linear
from manymesh.model.material import Material, Texture
from manymesh.model.model import Mesh, Model, Part
from manymesh.model.problems import Problem


def fingerprint(source: Any) -> Any:
    """Changes when the geometry or its look does. trimesh caches these hashes."""
    if hasattr(source, "graph"):
        return hash(source.graph), [
            (name, fingerprint(each)) for name, each in source.geometry.items()
        ]
    visual = getattr(source, "visual", None)
    if visual is None or visual.kind is None:
        return hash(source)
    if visual.kind != "texture":
        return hash(source), hash(visual)
    material = visual.material
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    color = getattr(material, "baseColorFactor", getattr(material, "diffuse", None))
    return hash(source), hash(visual), id(material), id(image), np.asarray(color).tolist()


def convert(source: Any) -> Model:
    if not hasattr(source, "graph"):
        if not len(source.faces):
            raise ValueError("this trimesh.Trimesh has no faces to draw")
        name = str(source.metadata.get("name") or "mesh")
        return Model([_part(source, "default", None, {})], name)

    placements: dict[str, list[Array]] = {}
    for node in source.graph.nodes_geometry:
        scene_from_mesh, name = source.graph[node]
        placements.setdefault(name, []).append(scene_from_mesh)
    parts, problems = [], []
    materials: dict[int, Material] = {}
    for name, geometry in source.geometry.items():
        if not len(getattr(geometry, "faces", ())):
            problems.append(Problem("warning", "scene", f"{name!r} has no faces, so it is skipped"))
        elif name in placements:
            parts.append(_part(geometry, str(name), np.array(placements[name]), materials))
    if not parts:
        raise ValueError("this trimesh.Scene has no faces to draw")
    return Model(parts, "scene", problems)


def _part(mesh: Any, group: str, placements: Array | None, materials: dict[int, Material]) -> Part:
    visual, material, uvs, colors = mesh.visual, None, None, None
    if visual.kind == "texture":
        if id(visual.material) not in materials:
            materials[id(visual.material)] = _material(visual.material)
        material, uvs = materials[id(visual.material)], visual.uv
    elif visual.kind is not None:
        colors = np.asarray(visual.face_colors if visual.kind == "face" else visual.vertex_colors)
    has_uvs = uvs is not None and len(uvs) == len(mesh.vertices)
    return shaded_part(
        np.asarray(mesh.vertices),
        np.asarray(mesh.faces),
        group,
        corner_uvs=np.asarray(uvs)[mesh.faces.ravel(), :2] if has_uvs else None,
        colors=colors,
        colors_are_per_face=visual.kind == "face",
        material=material,
        placements=placements,
    )


def shaded_part(
    positions: Array,
    triangles: Array,
    group: str,
    *,
    normals: Array | None = None,
    corner_uvs: Array | None = None,
    colors: Array | None = None,
    colors_are_per_face: bool = False,
    material: Material | None = None,
    placements: Array | None = None,
) -> Part:
    """A part from trimesh's conventions: v runs upward, and colours are RGBA bytes."""
    if not np.isfinite(positions).all():
        raise ValueError(f"vertex {np.argmin(np.isfinite(positions).all(axis=1))} is not finite")
    if triangles.min() < 0 or triangles.max() >= len(positions):
        row = np.argmax(((triangles < 0) | (triangles >= len(positions))).any(axis=1))
        raise IndexError(f"face {row} is {triangles[row].tolist()}, with {len(positions)} vertices")
    corners = triangles.astype(np.intp).ravel()
    normal_of = corners
    if normals is None:
        normals, normal_of = creased_normals(positions, corners.reshape(-1, 3))
    keys = [normal_of.ravel()]
    if colors is not None and colors_are_per_face:
        keys.append(np.repeat(np.ascontiguousarray(colors, np.uint8).view(np.uint32).ravel(), 3))
    if corner_uvs is not None:
        corner_uvs = np.nan_to_num(corner_uvs * (1, -1) + (0, 1))
        keys += list(np.ascontiguousarray(corner_uvs.T))
    kept, indices = weld(corners, len(positions), *keys)
    vertices = corners[kept]
    if colors is not None:
        colors = colors[kept // 3 if colors_are_per_face else vertices] / 255
    if material is None:
        is_clear = colors is not None and colors[:, 3].min() < 1
        material = Material(alpha_mode="blend" if is_clear else "opaque")
    mesh = Mesh(
        positions[vertices],
        indices.reshape(-1, 3),
        normals[keys[0][kept]],
        None if corner_uvs is None else corner_uvs[kept],
        colors,
    )
    return placed_part(mesh, material, group, placements)


def _texture(image: Any, name: str) -> Texture | None:
    if image is None:
        return None
    pixels = image.convert("RGBA") if hasattr(image, "convert") else image
    return Texture(name=name, pixels=np.asarray(pixels))


def _material(source: Any) -> Material:
    name = str(getattr(source, "name", None) or "")
    if hasattr(source, "baseColorFactor"):  # A glTF material, whose factors are linear.
        factor = np.ones(4) if source.baseColorFactor is None else source.baseColorFactor / 255
        glows = source.emissiveFactor is not None and source.emissiveTexture is None
        return Material(
            name,
            (*srgb_from_linear(factor[:3]).clip(0, 1), factor[3]),
            _texture(source.baseColorTexture, name),
            "blend"
            if source.alphaMode == "BLEND"
            else "cutout"
            if source.alphaMode == "MASK"
            else "opaque",
            0.5 if source.alphaCutoff is None else source.alphaCutoff,
            bool(source.doubleSided),
            emissive=srgb_from_linear(source.emissiveFactor).clip(0, 1) if glows else (0, 0, 0),
        )
    texture = _texture(getattr(source, "image", None), name)
    color = np.asarray(getattr(source, "diffuse", (255,) * 4)) / 255
    if texture and (color == (0.4, 0.4, 0.4, 1)).all():  # trimesh's grey for "none given".
        color = np.ones(4)
    cuts_out = (
        texture is not None and texture.pixels is not None and texture.pixels[..., 3].min() < 255
    )
    return Material(
        name, color, texture, "blend" if color[3] < 1 else "cutout" if cuts_out else "opaque"
    )
