"""Morph targets and skins, which move a primitive's vertices before any node does."""

from typing import NamedTuple

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.gltf.data import Document, Fields, within_range
from manymesh.formats.gltf.nodes import node_indices


def morph_weights(node: Fields, mesh: Fields) -> tuple[float, ...]:
    """Those in force while nothing is animated; none if all are 0."""
    owner = node if "weights" in node else mesh
    weights = owner.numbers("weights", [0] * len(owner.items("weights")))
    return tuple(weights) if any(weights) else ()


def morphed(
    document: Document, primitive: Fields, key: str, values: Array, weights: tuple[float, ...]
) -> Array:
    """An attribute, plus what each weighted target adds to it."""
    for weight, target in zip(weights, primitive.children("targets"), strict=False):
        if weight and key in target:
            change = document.array(target, key, values.shape[1], count=len(values))
            values = values + weight * within_range(change, target, key).astype(np.float64)
    return values


class Skin(NamedTuple):
    joints: list[int]  # Their nodes.
    joint_from_mesh: Array  # (J, 4, 4): the inverse bind matrices.

    @classmethod
    def read(cls, document: Document, skin: Fields) -> "Skin":
        node_indices(skin, "joints", len(document.all("nodes")))
        joints = skin.items("joints")
        matrices = np.broadcast_to(np.eye(4), (len(joints), 4, 4))
        if "inverseBindMatrices" in skin:
            stored = within_range(document.array(skin, "inverseBindMatrices", 16), skin, "")
            if len(stored) < len(joints):
                skin.fail("inverseBindMatrices", f"has {len(stored)} for {len(joints)} joints")
            matrices = stored[: len(joints)].reshape(-1, 4, 4).transpose(0, 2, 1)
        return cls(joints, matrices)

    def palette(self, model_from_node: Array) -> Array:
        """(J, 4, 4) model_from_mesh, for a vertex that one joint alone moves."""
        matrices: Array = model_from_node[self.joints] @ self.joint_from_mesh
        return matrices


class Influences(NamedTuple):
    """Each vertex's joints, as rows of a palette, and their weights, which add up to 1."""

    joints: Array
    weights: Array

    @classmethod
    def read(cls, document: Document, attributes: Fields, count: int, skin: Skin) -> "Influences":
        sets = [at for at in range(4) if f"JOINTS_{at}" in attributes]
        joints, weights = (
            np.hstack([document.array(attributes, f"{key}_{at}", 4, count=count) for at in sets])
            for key in ("JOINTS", "WEIGHTS")
        )
        weights = np.maximum(within_range(weights, attributes, "WEIGHTS_0"), 0, dtype=np.float64)
        weights[~weights.any(axis=1), 0] = 1
        joints = np.where(weights > 0, joints, 0)  # Exporters leave anything in unused places.
        if not ((joints >= 0) & (joints < len(skin.joints))).all():
            attributes.fail(
                "JOINTS_0", f"must hold indices of the skin's {len(skin.joints)} joints"
            )
        return cls(joints.astype(np.intp), weights / weights.sum(axis=1, keepdims=True))

    def blend(self, palette: Array, rows: Array | slice) -> Array:
        """(V, 3, 4) model_from_mesh for these vertices."""
        joints, weights = self.joints[rows], self.weights[rows]
        matrices = np.zeros((len(joints), 3, 4))
        for joint, weight in zip(joints.T, weights.T, strict=True):
            matrices += weight[:, None, None] * palette[joint, :3]
        return matrices


def skinned(
    matrices: Array, positions: Array, normals: Array | None, triangles: Array
) -> tuple[Array, Array | None, Array]:
    """Vertices under a matrix each. Triangles that this mirrors keep their front."""
    x_axis, y_axis, z_axis, shift = matrices.transpose(2, 0, 1)
    cofactors = np.stack(
        [np.cross(y_axis, z_axis), np.cross(z_axis, x_axis), np.cross(x_axis, y_axis)], 2
    )
    is_mirrored = (x_axis * cofactors[:, :, 0]).sum(axis=1) < 0
    if normals is not None:
        normals = (
            np.einsum("vij,vj->vi", cofactors, normals) * np.where(is_mirrored, -1, 1)[:, None]
        )
    triangles = np.where(is_mirrored[triangles[:, :1]], triangles[:, ::-1], triangles)
    return np.einsum("vij,vj->vi", matrices[:, :, :3], positions) + shift, normals, triangles
