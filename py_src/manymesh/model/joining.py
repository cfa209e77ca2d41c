"""Several meshes as one."""

from collections.abc import Sequence

import numpy as np

from manymesh.model.model import Mesh
from manymesh.model.shapes import from_vertices
from manymesh.model.transform import Array, mirrors


def triangle_starts(meshes: Sequence[Mesh]) -> Array:
    """Where each one's triangles start in the joined mesh, and then where they all end."""
    return np.cumsum([0, *(len(mesh.indices) for mesh in meshes)])


def joined_corners(meshes: Sequence[Mesh]) -> tuple[Array, Array]:
    """All the positions, and the triangles that index them."""
    firsts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)][:-1], dtype=np.uint32)
    indices = np.concatenate([mesh.indices for mesh in meshes])
    indices += np.repeat(firsts, np.diff(triangle_starts(meshes)))[:, None]
    return np.concatenate([mesh.positions for mesh in meshes]), indices


def boxes_of_meshes(meshes: Sequence[Mesh]) -> Array:
    """(M, 2, 3): each one's `bounds`, in a few steps however many they are."""
    positions, indices = joined_corners(meshes)
    starts, boxes = 3 * triangle_starts(meshes)[:-1], np.empty((len(meshes), 2, 3))
    for axis, values in enumerate(positions.T):
        used = values.take(indices.ravel())
        boxes[:, 0, axis] = np.minimum.reduceat(used, starts)
        boxes[:, 1, axis] = np.maximum.reduceat(used, starts)
    return boxes


def joined(meshes: Sequence[Mesh], placements: Array | None = None) -> Mesh:
    """Of meshes that have the same kinds of vertex data. `placements` has a 4 x 4 for each."""
    positions, indices = joined_corners(meshes)
    normals, uvs, colors = (
        None if arrays[0] is None else np.concatenate(arrays)
        for arrays in zip(*((mesh.normals, mesh.uvs, mesh.colors) for mesh in meshes), strict=True)
    )
    if placements is not None:
        assert normals is not None
        linear, counts = placements[:, :3, :3], [len(mesh.positions) for mesh in meshes]
        positions = np.einsum("nij,nj->ni", linear.repeat(counts, 0), positions)
        positions += placements[:, :3, 3].repeat(counts, 0)
        # Normals go by the cofactors, which a mirror turns round, as it does the triangles.
        cofactors = np.cross(linear[:, :, [1, 2, 0]], linear[:, :, [2, 0, 1]], axis=1)
        mirrored = mirrors(linear)
        cofactors[mirrored] *= -1
        turned = np.einsum("nij,nj->ni", cofactors.repeat(counts, 0), normals)
        normals = turned / np.maximum(np.linalg.norm(turned, axis=1, keepdims=True), 1e-300)
        flipped = mirrored.repeat(np.diff(triangle_starts(meshes)))
        indices[flipped] = indices[flipped, ::-1]
    if meshes[0].shape != "triangles":
        return from_vertices(meshes[0].shape, positions, colors)
    return Mesh(positions, indices, normals, uvs, colors)
