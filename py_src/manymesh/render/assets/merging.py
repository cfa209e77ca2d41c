"""Which parts of a model can be drawn as one mesh, such as the groups of an OBJ file."""

import numpy as np

from manymesh.model.joining import joined
from manymesh.model.model import Mesh
from manymesh.model.transform import Array, determinants, stretch
from manymesh.render.assets.batch import BatchKey

_MOST_TRIANGLES = 20_000  # A larger part is worth its own draw, and not a copy of its vertices.
_MOST_SHIFT_SIZES = 1024  # Moved farther than this, its float32 vertices would blur.


def can_merge(mesh: Mesh, placements: Array | None, key: BatchKey) -> bool:
    """With others of its key. A hook must still see the vertices that its author gave."""
    if len(mesh.indices) > _MOST_TRIANGLES or "gl_VertexID" in key.hooks[0]:
        return False
    if mesh.shape == "spheres" or key.skinned:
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
