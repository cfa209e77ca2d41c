"""Heavy meshes, for the tests of automatic levels of detail."""

import numpy as np

import manymesh as mm


def grid_triangles(rows, columns):
    """Over (rows + 1) x (columns + 1) vertices."""
    a = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel()
    b, c = a + 1, a + columns + 1
    return np.column_stack([a, c, b, b, c, c + 1]).reshape(-1, 3)


def ball(side=32, bumps=0.0, **more):
    """Of radius 1 and 2 * side**2 triangles, with a seam in its UVs."""
    v, u = np.indices((side + 1, side + 1)).reshape(2, -1) / side
    up, around = np.pi * (1 - v), 2 * np.pi * u
    points = np.round([np.sin(up) * np.cos(around), np.cos(up), np.sin(up) * np.sin(around)], 9).T
    normals, radii = points, 1 + bumps * np.sin(5 * points[:, :1]) * np.sin(4 * points[:, 1:2])
    uvs = np.column_stack([u, v])
    return mm.Mesh(points * radii + 0.0, grid_triangles(side, side), normals, uvs, **more)


def sheet(side, **more):
    """Flat, from 0 to 1 in x and z."""
    z, x = np.indices((side + 1, side + 1)).reshape(2, -1) / side
    return mm.Mesh(np.column_stack([x, 0 * x, z]), grid_triangles(side, side), **more)


def distances(points, corners):
    """From each point to the nearest of (T, 3, 3) triangles."""
    starts, edges = corners, np.roll(corners, -1, axis=1) - corners
    offsets = points[:, None, None] - starts
    along = ((offsets * edges).sum(-1) / np.maximum((edges**2).sum(-1), 1e-30)).clip(0, 1)
    to_edges = np.linalg.norm(offsets - along[..., None] * edges, axis=-1).min(axis=-1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    is_over = ((np.cross(edges, offsets) * normals[:, None]).sum(-1) > 0).all(axis=-1)
    return np.where(is_over, abs((offsets[:, :, 0] * normals).sum(-1)), to_edges).min(axis=1)
