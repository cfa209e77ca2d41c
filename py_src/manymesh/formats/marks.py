"""The points and lines that files hold beside their faces, or in place of them."""

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array, are_usable, placed_part
from manymesh.model.material import Material
from manymesh.model.model import Mesh, Part
from manymesh.model.problems import FormatError, Problem
from manymesh.model.shapes import Lines, Points


def marks(positions: Array, order: Array, colors: Array | None = None) -> Mesh:
    """Points if `order` is flat, and lines if it holds pairs. Colours are RGBA from 0 to 1."""
    used = order.ravel()
    kind = Points if order.ndim == 1 else Lines
    return kind(positions[used], None if colors is None else colors[used])


def marks_part(
    positions: Array,
    order: Array,
    color_bytes: Array | None,
    group: str,
    placements: Array | None = None,
) -> Part:
    """With a plain material."""
    mesh = marks(positions, order, None if color_bytes is None else color_bytes / np.float32(255))
    is_clear = mesh.colors is not None and mesh.colors[:, 3].min() < 1
    return placed_part(
        mesh, Material(alpha_mode="blend" if is_clear else "opaque"), group, placements
    )


def chained(order: Array, closed: bool = False) -> Array:
    """The pairs of one line through all of them."""
    return np.column_stack([order, np.roll(order, -1)])[: len(order) - (not closed)]


def finite_only(positions: Array, order: Array, file: str, problems: list[Problem]) -> Array:
    """A scanner writes NaN where it saw nothing."""
    what = "points" if order.ndim == 1 else "lines"
    limits.check(file, len(order), limits.TRIANGLES // order.ndim, what)
    is_finite = are_usable(positions)
    is_kept = is_finite[order] if order.ndim == 1 else is_finite[order].all(axis=1)
    if not is_kept.any():
        raise FormatError(file, f"it has no faces, and no {what} with finite positions")
    if not is_kept.all():
        message = f"{what} that are not finite are skipped ({(~is_kept).sum():,} in all)"
        problems.append(Problem("note", file, message))
    kept: Array = order[is_kept]
    return kept
