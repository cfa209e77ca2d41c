"""Which parts of a model can be drawn as one mesh, such as the groups of an OBJ file."""

import numpy as np

from manymesh.model.joining import joined
from manymesh.model.model import Mesh
from manymesh.model.transform import Array, determinants, stretch
from manymesh.render.assets.batch import BatchKey

_MOST_TRIANGLES = 20_000  # A larger part is worth its own draw, and not a copy of its vertices.
_MOST_FUSED_TRIANGLES = 2_000  # Of a link. With more, its own draw costs little beside them.
_MOST_SHIFT_SIZES = 1024  # Moved farther than this, its float32 vertices would blur.


def can_merge(mesh: Mesh, placements: Array | None, key: BatchKey) -> bool:
    """With others of its key. A hook must still see the vertices that its author gave."""
    if len(mesh.indices) > _MOST_TRIANGLES or "gl_VertexID" in key.hooks[0]:
        return False
    if mesh.shape == "spheres" or key.deformer:
        return False
    if placements is None:
        return True
    linear = placements[:, :3, :3]
    if len(placements) > 1 or any(key.hooks) or not determinants(linear)[0]:
        return False
    size = np.ptp(mesh.bounds, axis=0).max() * stretch(linear)[0]
    return bool(abs(placements[0, :3, 3]).max() <= _MOST_SHIFT_SIZES * size)


def merged_mesh(parts: list[tuple[Mesh, Array | None]]) -> Mesh:
    meshes = [mesh for mesh, _ in parts]
    if all(placements is None for _, placements in parts):
        return joined(meshes)
    return joined(meshes, np.array([np.eye(4) if each is None else each[0] for _, each in parts]))


def can_fuse(mesh: Mesh, placements: Array | None, key: BatchKey) -> bool:
    """With other links of its robot."""
    is_plain = mesh.shape == "triangles" and placements is None and not key.hooks[0]
    return is_plain and len(mesh.indices) <= _MOST_FUSED_TRIANGLES and can_merge(mesh, None, key)


def fused_mesh(meshes: list[Mesh], links: list[int]) -> Mesh:
    """Its normals tell shaders/deform/link_of_vertex.glsl the links, which spares an attribute."""
    mesh = joined(meshes)
    normals = np.where(mesh.normals.any(axis=1, keepdims=True), mesh.normals, 1).astype(np.float64)
    squares = np.repeat(links, [len(each.positions) for each in meshes]) + 1
    normals *= np.sqrt(squares / np.einsum("ni,ni->n", normals, normals))[:, None]
    vars(mesh)["normals"] = normals.astype(np.float32)
    return mesh
