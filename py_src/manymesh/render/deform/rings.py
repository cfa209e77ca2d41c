"""The triangles about each vertex of a surface, as shaders/per_vertex/rings.glsl reads them."""

import numpy as np

from manymesh.model.transform import Array

# These mark a corner that lies across from a quad's diagonal: the ring's own, or the one named.
_OWN_BIT, _NAMED_BIT = 30, 31


def ring_texels(triangles: Array, faces: Array, vertex_count: int) -> Array:
    """Where each vertex's texels start and stop; then those, each with two pairs of corners."""
    corners = triangles.ravel().astype(np.intp)
    counts = np.bincount(corners, minlength=vertex_count)
    sizes, head = (counts + 1) // 2, (vertex_count + 1) // 2
    stops = head + sizes.cumsum()
    pairs = np.zeros((2 * int(stops[-1]), 2), np.uint32)
    pairs[:vertex_count, 0], pairs[:vertex_count, 1] = stops - sizes, stops
    odd = np.flatnonzero(counts % 2)
    pairs[2 * stops[odd] - 1] = odd[:, None]  # A triangle with no area fills up the texel.
    is_across = _across_from_diagonals(triangles, faces).astype(np.uint32)
    named = triangles | is_across << _NAMED_BIT
    order = corners.argsort(kind="stable")
    places = np.arange(len(order)) + (2 * (stops - sizes) - counts.cumsum() + counts).repeat(counts)
    pairs[places, 0] = (np.roll(named, -1, axis=1) | is_across << _OWN_BIT).ravel()[order]
    pairs[places, 1] = np.roll(named, -2, axis=1).ravel()[order]
    return pairs.reshape(-1, 4)


def _across_from_diagonals(triangles: Array, faces: Array) -> Array:
    """A quad that repeats a corner is a triangle, and has no diagonal."""
    if faces.shape[1] == 3:
        return np.zeros(triangles.shape, bool)
    is_quad = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
    is_across: Array = triangles == faces[:, 1::2].reshape(-1, 1)
    return is_across & is_quad.repeat(2)[:, None]  # type: ignore[no-any-return]
