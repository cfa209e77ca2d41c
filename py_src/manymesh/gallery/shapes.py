"""Meshes that are quicker to compute than to load. A module beside them, not a scene."""

import numpy as np

import manymesh as mm


def sphere(columns: int, rows: int) -> mm.Mesh:
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    longitude, polar = u.ravel() * 2 * np.pi, v.ravel() * np.pi
    ring = np.sin(polar)
    points = np.column_stack([ring * np.cos(longitude), np.cos(polar), -ring * np.sin(longitude)])
    first = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).reshape(-1, 1)
    corners = first + np.array([0, columns + 1, columns + 2, 0, columns + 2, 1])
    return mm.Mesh(points, corners.reshape(-1, 3), points, np.column_stack([u.ravel(), v.ravel()]))


def column() -> mm.Mesh:
    """A unit box that stands on the origin, without its underside."""
    top = np.array([[-0.5, 1, 0.5], [0.5, 1, 0.5], [0.5, 1, -0.5], [-0.5, 1, -0.5]])
    foot = top * (1, 0, 1)
    sides = [[foot[k - 1], foot[k], top[k], top[k - 1]] for k in range(4)]
    corners = np.arange(5)[:, None] * 4 + np.array([0, 1, 2, 0, 2, 3])
    return mm.Mesh(np.concatenate([top, *sides]), corners.reshape(-1, 3))


def grid_normals(points: np.ndarray) -> np.ndarray:
    """Upward unit normals of points shaped (rows along z, columns along x, 3)."""
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    return np.asarray(normals / np.linalg.norm(normals, axis=-1, keepdims=True))


def grid_mesh(points: np.ndarray, colors: np.ndarray, normals: np.ndarray | None = None) -> mm.Mesh:
    """Two triangles per cell, split along the diagonal from (0, 1) to (1, 0)."""
    rows, columns = points.shape[:2]
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    corners = first + np.array([0, columns, 1, 1, columns, columns + 1])
    normals = grid_normals(points) if normals is None else normals
    return mm.Mesh(
        points.reshape(-1, 3),
        corners.reshape(-1, 3),
        normals.reshape(-1, 3),
        colors=colors.reshape(-1, 4),
    )


def height_in_cells(
    heights: np.ndarray, row: np.ndarray, column: np.ndarray, u: np.ndarray, v: np.ndarray
) -> np.ndarray:
    """The height of `grid_mesh` at the fractions `u` along x and `v` along z of the given cells."""
    first = row * heights.shape[1] + column
    upper = u + v > 1
    corner = heights.take(first + upper * (heights.shape[1] + 1))
    along_x, along_z = heights.take(first + 1), heights.take(first + heights.shape[1])
    to_x, to_z = np.where(upper, 1 - v, u), np.where(upper, 1 - u, v)
    return np.asarray(corner + (along_x - corner) * to_x + (along_z - corner) * to_z)
