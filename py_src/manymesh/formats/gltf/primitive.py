"""One glTF primitive to a Mesh."""

from typing import NamedTuple

import numpy as np

from manymesh.formats.geometry import Array, triangle_crosses, unit, usable
from manymesh.formats.gltf.data import Document, Fields, within_range
from manymesh.formats.gltf.deform import Influences, Skin, morphed, skinned
from manymesh.formats.gltf.material import Look, srgb_rgba
from manymesh.model.model import Mesh

_MODES = dict(enumerate(["points", *["lines"] * 3, "triangles", "strip", "fan"]))


class Size(NamedTuple):
    triangles: int = 0
    vertices: int = 0


def stated_size(document: Document, primitive: Fields) -> Size:
    """From the JSON alone, before any array is made. What is not drawn has none, and a warning."""
    attributes, mode = primitive.child("attributes"), primitive.choice("mode", _MODES, 4)
    why = None
    if "POSITION" not in attributes:
        why = "it has no POSITION"
    elif mode in ("points", "lines"):
        why = f"it draws {mode}"
    elif not document.has_data(attributes, "POSITION"):
        why = "its POSITION has no data"
    if why:
        document.report("warning", f"{primitive.path} is skipped: {why}")
        return Size()
    count = document.count(attributes, "POSITION")
    corners = document.count(primitive, "indices") if "indices" in primitive else count
    if mode == "triangles" and corners % 3:
        document.report("warning", f"{primitive.path} ends part of the way into a triangle")
    triangles = corners // 3 if mode == "triangles" else max(0, corners - 2)
    return Size(triangles, min(count, 3 * triangles) if "NORMAL" in attributes else 3 * triangles)


def is_skinned(primitive: Fields) -> bool:
    return "JOINTS_0" in primitive.child("attributes")


def _triangles(document: Document, primitive: Fields, count: int) -> Array:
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
    if mode == "triangles":
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    triangles = np.stack([order[:-2], order[1:-1], order[2:]], axis=1)
    if mode == "fan":
        triangles[:, 0] = order[0]
    else:
        triangles[1::2] = triangles[1::2, [0, 2, 1]]
    return triangles


def read_mesh(
    document: Document,
    primitive: Fields,
    look: Look,
    weights: tuple[float, ...],
    skin: Skin | None,
    model_from_node: Array,
) -> Mesh:
    """A primitive with triangles. With a skin it is in model space, and otherwise in its node's."""
    attributes = primitive.child("attributes")
    positions = document.array(attributes, "POSITION", 3)
    count = len(positions)
    triangles = _triangles(document, primitive, count)

    kept: Array | slice = slice(None)
    if "NORMAL" not in attributes:  # The specification asks for flat shading.
        kept, triangles = triangles.ravel(), np.arange(triangles.size).reshape(-1, 3)
    elif count > triangles.size:  # Primitives may share one long list of vertices.
        kept, inverse = np.unique(triangles, return_inverse=True)
        triangles = inverse.reshape(-1, 3)
    positions = morphed(document, primitive, "POSITION", positions, weights)[kept]
    within_range(positions, attributes, "POSITION")

    def optional(key: str, *widths: int) -> Array | None:
        if key not in attributes:
            return None
        values = document.array(attributes, key, *widths, count=count)
        values = morphed(document, primitive, key, values, weights)[kept]
        return values if values.dtype.kind != "f" else usable(values)

    normals, uvs = optional("NORMAL", 3), optional(look.uv_attribute, 2)
    if skin is not None:
        influences = Influences.read(document, attributes, count, skin)
        matrices = influences.blend(skin.palette(model_from_node), kept)
        positions, normals, triangles = skinned(matrices, positions, normals, triangles)
        within_range(positions, attributes, "POSITION")
    if normals is None:
        normals = np.repeat(triangle_crosses(positions, triangles).T, 3, axis=0)
    if uvs is not None and look.uv_matrix is not None:
        uvs = uvs @ look.uv_matrix[:2] + look.uv_matrix[2]
    if uvs is None and look.material.texture:
        document.report("warning", f"{primitive.path} has a texture, but no {look.uv_attribute}")
    colors = optional("COLOR_0", 3, 4)
    normals = unit(normals.T.astype(np.float64)).T
    return Mesh(positions, triangles, normals, uvs, None if colors is None else srgb_rgba(colors))
