"""One glTF primitive to a Mesh."""

from typing import NamedTuple

import numpy as np

from manymesh.formats.geometry import Array, triangle_crosses, unit, usable
from manymesh.formats.gltf.data import Document, Fields, within_range
from manymesh.formats.gltf.deform import Influences, Skin, morphed, skinned
from manymesh.formats.gltf.material import Look, UvSet, srgb_rgba
from manymesh.formats.marks import chained, marks
from manymesh.model.material import TextureMap
from manymesh.model.model import Mesh

_MODES = dict(enumerate(["points", "lines", "loop", "line strip", "triangles", "strip", "fan"]))
_MARKS = "points", "lines", "loop", "line strip"


class Size(NamedTuple):
    triangles: int = 0
    vertices: int = 0


def stated_size(document: Document, primitive: Fields) -> Size:
    """From the JSON alone, before any array is made. What is not drawn has none, and a warning."""
    attributes, mode = primitive.child("attributes"), primitive.choice("mode", _MODES, 4)
    why = None
    if "POSITION" not in attributes:
        why = "it has no POSITION"
    elif not document.has_data(attributes, "POSITION"):
        why = "its POSITION has no data"
    if why:
        document.report("warning", f"{primitive.path} is skipped: {why}")
        return Size()
    count = document.count(attributes, "POSITION")
    corners = document.count(primitive, "indices") if "indices" in primitive else count
    if mode == "points":  # Each costs about what a triangle does, and a line what two do.
        return Size(corners, corners)
    if mode in _MARKS:
        lines = corners // 2 if mode == "lines" else max(0, corners - (mode != "loop"))
        return Size(2 * lines, 4 * lines)
    if mode == "triangles" and corners % 3:
        document.report("warning", f"{primitive.path} ends part of the way into a triangle")
    triangles = corners // 3 if mode == "triangles" else max(0, corners - 2)
    return Size(triangles, min(count, 3 * triangles) if "NORMAL" in attributes else 3 * triangles)


def is_skinned(primitive: Fields) -> bool:
    return "JOINTS_0" in primitive.child("attributes")


def _corners(document: Document, primitive: Fields, count: int) -> Array:
    """A row of vertices for each point, line or triangle."""
    mode = primitive.choice("mode", _MODES, 4)
    if "indices" in primitive:
        order = document.array(primitive, "indices", 1).ravel()
        if order.dtype.kind not in "ui":
            primitive.fail("indices", "must be whole numbers")
        if order.size and (order.max() >= count or order.min() < 0):
            span = f"{order.min()} to {order.max()}"
            primitive.fail("indices", f"run from {span}, but there are {count} vertices")
        order = order.astype(np.intp)
    else:
        order = np.arange(count)
    if width := {"points": 1, "lines": 2, "triangles": 3}.get(mode):
        return order[: len(order) // width * width].reshape(-1, width)
    if mode in _MARKS:
        return chained(order, closed=mode == "loop")
    triangles = np.stack([order[:-2], order[1:-1], order[2:]], axis=1)
    if mode == "fan":
        triangles[:, 0] = order[0]
    else:
        triangles[1::2] = triangles[1::2, [0, 2, 1]]
    return triangles


def _used(primitive: Fields, triangles: Array, count: int) -> tuple[Array | slice, Array]:
    """The vertices that its mesh keeps, and its triangles among those."""
    if "NORMAL" not in primitive.child("attributes"):  # The specification asks for flat shading.
        return triangles.ravel(), np.arange(triangles.size).reshape(-1, 3)
    if count > triangles.size:  # Primitives may share one long list of vertices.
        kept, inverse = np.unique(triangles, return_inverse=True)
        return kept, inverse.reshape(-1, 3)
    return slice(None), triangles


def kept_vertices(document: Document, primitive: Fields) -> Array | slice:
    """For each vertex of its mesh, the row of its attributes."""
    count = document.count(primitive.child("attributes"), "POSITION")
    return _used(primitive, _corners(document, primitive, count), count)[0]


def read_influences(document: Document, primitive: Fields, skin: Skin) -> Influences:
    """For each vertex of its mesh."""
    attributes = primitive.child("attributes")
    count, kept = document.count(attributes, "POSITION"), kept_vertices(document, primitive)
    return Influences(*(each[kept] for each in Influences.read(document, attributes, count, skin)))


def read_mesh(
    document: Document,
    primitive: Fields,
    look: Look,
    weights: tuple[float, ...],
    skin: Skin | None,
    model_from_node: Array,
) -> Mesh:
    """With a skin it is in model space, and otherwise in its node's."""
    attributes = primitive.child("attributes")
    positions = document.array(attributes, "POSITION", 3)
    count = len(positions)
    triangles = _corners(document, primitive, count)
    if triangles.shape[1] < 3:
        return _read_marks(
            document, primitive, positions, triangles, weights, skin, model_from_node
        )

    kept, triangles = _used(primitive, triangles, count)
    positions = morphed(document, primitive, "POSITION", positions, weights)[kept]
    within_range(positions, attributes, "POSITION")

    def optional(key: str, *widths: int) -> Array | None:
        if key not in attributes:
            return None
        values = document.array(attributes, key, *widths, count=count)
        values = morphed(document, primitive, key, values, weights)[kept]
        return values if values.dtype.kind != "f" else usable(values)

    normals = optional("NORMAL", 3)
    if skin is not None:
        influences = Influences.read(document, attributes, count, skin)
        matrices = influences.blend(skin.palette(model_from_node), kept)
        positions, normals, triangles = skinned(matrices, positions, normals, triangles)
        within_range(positions, attributes, "POSITION")
    if normals is None:
        normals = np.repeat(triangle_crosses(positions, triangles).T, 3, axis=0)
    uvs = _uvs(document, primitive, look, [optional(each.attribute, 2) for each in look.uv_sets])
    if (source := look.material.maps.get("normal_map")) and uvs is not None and skin is None:
        tangents = optional("TANGENT", 4) if "targets" not in primitive else None
        if tangents is not None and _turn_the_map(tangents, positions, triangles, uvs, source):
            why = "its normal map follows its UVs, which run another way"
            document.report("note", f"{attributes.place('TANGENT')} is not used: {why}")
    colors = optional("COLOR_0", 3, 4)
    normals = unit(normals.T.astype(np.float64)).T
    return Mesh(positions, triangles, normals, uvs, None if colors is None else srgb_rgba(colors))


def _uvs(
    document: Document, primitive: Fields, look: Look, read: list[Array | None]
) -> Array | None:
    """The sets side by side. One that is missing is zeros."""
    count, sets = max(0 if each is None else len(each) for each in read), []
    for (attribute, rows), values in zip(look.uv_sets, read, strict=True):
        if values is None and (look.material.texture or look.material.maps):
            document.report("warning", f"{primitive.path} has a texture, but no {attribute}")
        if values is not None and rows != UvSet(attribute).rows:
            values = values @ np.transpose(rows)[:2] + np.transpose(rows)[2]
        sets.append(np.zeros((count, 2), np.float32) if values is None else values)
    return np.hstack(sets) if count else None


def _turn_the_map(
    tangents: Array, positions: Array, triangles: Array, uvs: Array, source: TextureMap
) -> bool:
    """Whether most differ much from those that the shader finds. Exporters' seldom do."""
    corners = triangles[:: 1 + len(triangles) // 1000].T
    a, b, c = uvs[corners, 2 * source.uv_set : 2 * source.uv_set + 2]
    turn = np.eye(2) if source.transform is None else np.transpose(source.transform)[:2]
    (u1, v1), (u2, v2) = ((b - a) @ turn).T, ((c - a) @ turn).T
    first, second = (positions[corners[1:]].astype(np.float64) - positions[corners[0]]).swapaxes(
        1, 2
    )
    winding, given = np.sign(u1 * v2 - u2 * v1), tangents[corners[0]].T
    cosines = (unit((first * v2 - second * v1) * winding) * given[:3]).sum(axis=0)
    return bool((((cosines < 0.8) | (given[3] * winding > 0)) & (winding != 0)).mean() > 0.5)


def _read_marks(
    document: Document,
    primitive: Fields,
    positions: Array,
    corners: Array,
    weights: tuple[float, ...],
    skin: Skin | None,
    model_from_node: Array,
) -> Mesh:
    attributes, count, kept = primitive.child("attributes"), len(positions), corners.ravel()
    positions = morphed(document, primitive, "POSITION", positions, weights)[kept]
    if skin is not None:
        influences = Influences.read(document, attributes, count, skin)
        matrices = influences.blend(skin.palette(model_from_node), kept)
        positions = skinned(matrices, positions, None, np.zeros((0, 3), np.intp))[0]
    within_range(positions, attributes, "POSITION")
    colors = None
    if "COLOR_0" in attributes:
        colors = document.array(attributes, "COLOR_0", 3, 4, count=count)[kept]
        colors = srgb_rgba(colors if colors.dtype.kind != "f" else usable(colors))
    order = np.arange(len(kept))
    return marks(positions, order if corners.shape[1] == 1 else order.reshape(-1, 2), colors)
