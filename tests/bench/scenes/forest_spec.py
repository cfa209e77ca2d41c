"""The `forest` row's tree and places. The peer gets the same numbers as JSON."""

import numpy as np

COUNT = 5000
_SIDE = 50  # Quads around the tree and up it, which makes 5,000 triangles.
_NEAREST, _FARTHEST, _HALF_WIDTH_PER_DEPTH = 12, 400, 0.9


def _tree():
    """A lumpy crown on a trunk, 8 units tall, as one smooth and closed surface."""
    ring, step = np.indices((_SIDE + 1, _SIDE)).reshape(2, -1)
    share, angle = ring / _SIDE, step * 2 * np.pi / _SIDE
    knots = 0, 0.02, 0.12, 0.2, 0.4, 0.65, 0.9, 1
    radius = np.interp(share, knots, (0, 0.35, 0.25, 1.5, 2.2, 1.8, 0.7, 0))
    height = np.interp(share, knots, (0, 0, 2, 2.3, 3.8, 5.9, 7.6, 8))
    radius *= 1 + 0.12 * np.sin(5 * angle + 9 * share) * np.sin(22 * share)
    positions = np.column_stack([radius * np.cos(angle), height, radius * np.sin(angle)])
    a = np.arange(_SIDE * _SIDE)
    b = a - a % _SIDE + (a + 1) % _SIDE
    return positions, np.column_stack([a, a + _SIDE, b, b, a + _SIDE, b + _SIDE]).reshape(-1, 3)


def forest(uniform):
    """Every tree is in view, so culling saves nothing."""
    depth = np.sqrt(uniform(COUNT, 1, _NEAREST**2, _FARTHEST**2))
    across = depth * uniform(COUNT, 2, -_HALF_WIDTH_PER_DEPTH, _HALF_WIDTH_PER_DEPTH)
    vertices, triangles = _tree()
    return {
        "vertices": vertices,
        "triangles": triangles,
        "position": np.hstack([across, 0 * depth, -depth]),
        "scale": uniform(COUNT, 3, 0.7, 1.3),
        "color": uniform(COUNT, 4, (0.2, 0.5, 0.15), (0.6, 0.85, 0.35), 3),
    }
