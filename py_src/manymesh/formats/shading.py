"""Triangles that share their vertices, to a part whose vertices split where the look does."""

import numpy as np

from manymesh.formats.geometry import Array, creased_normals, placed_part, weld
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Part


def shaded_part(
    positions: Array,
    triangles: Array,
    group: str,
    *,
    normals: Array | None = None,
    corner_uvs: Array | None = None,
    vertex_colors: Array | None = None,
    corner_colors: Array | None = None,
    material: Material | None = None,
    placements: Array | None = None,
) -> Part:
    """Normals default to creased ones. v runs upward, and colours are RGBA bytes."""
    if not np.isfinite(positions).all():
        raise ValueError(f"vertex {np.argmin(np.isfinite(positions).all(axis=1))} is not finite")
    if triangles.min() < 0 or triangles.max() >= len(positions):
        row = np.argmax(((triangles < 0) | (triangles >= len(positions))).any(axis=1))
        raise IndexError(f"face {row} is {triangles[row].tolist()}, with {len(positions)} vertices")
    corners = triangles.astype(np.intp).ravel()
    normal_of = corners
    if normals is None:
        normals, normal_of = creased_normals(positions, corners.reshape(-1, 3))
    keys: list[Array] = [normal_of.ravel()]
    if corner_colors is not None:
        keys.append(np.ascontiguousarray(corner_colors, np.uint8).view(np.uint32).ravel())
    if corner_uvs is not None:
        corner_uvs = np.nan_to_num(corner_uvs * (1, -1) + (0, 1))
        keys += list(np.ascontiguousarray(corner_uvs.T))
    kept, indices = weld(corners, len(positions), *keys)
    vertices = corners[kept]
    colors = None if vertex_colors is None else vertex_colors[vertices] / 255
    if corner_colors is not None:
        colors = corner_colors[kept] / 255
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
