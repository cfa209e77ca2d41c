"""A primitive's morph targets, for the clips that change their weights."""

import numpy as np

from manymesh.formats.geometry import Array, triangle_crosses, usable
from manymesh.formats.gltf.data import Document, Fields, within_range
from manymesh.formats.gltf.deform import morphed
from manymesh.formats.gltf.primitive import kept_vertices
from manymesh.model.clips import Morphs
from manymesh.model.model import Mesh


def read_morphs(
    document: Document, primitive: Fields, mesh: Mesh, at_rest: tuple[float, ...]
) -> Morphs | None:
    """`mesh` is before any skin, with the weights `at_rest`. A slot is a target's number."""
    attributes, kept = primitive.child("attributes"), kept_vertices(document, primitive)
    count, is_flat = document.count(attributes, "POSITION"), "NORMAL" not in attributes

    def change(target: Fields, key: str) -> Array:
        if key not in target:
            return np.zeros(mesh.positions.shape, np.float32)
        return within_range(document.array(target, key, 3, count=count), target, key)[kept]

    def flat_normals(shifts: Array | float) -> Array:
        moved = np.add(mesh.positions, shifts, dtype=np.float64)
        return triangle_crosses(moved, mesh.indices).T.repeat(3, axis=0)

    if is_flat:
        normals = flat_normals(0.0)
    else:
        normals = document.array(attributes, "NORMAL", 3, count=count)
        normals = usable(morphed(document, primitive, "NORMAL", normals, at_rest)[kept] * 1.0)
    # The mesh's normals were made unit, so what is added to them shrinks alike.
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    found = []
    for slot, target in enumerate(primitive.children("targets")):
        shifts = change(target, "POSITION")
        turns = flat_normals(shifts) - normals if is_flat else change(target, "NORMAL")
        own = lengths if not is_flat else np.where(lengths, lengths, _lengths(turns))
        rows = np.flatnonzero(shifts.any(axis=1) | turns.any(axis=1))
        turns = turns[rows] / np.where(own[rows], own[rows], 1)
        if is_flat:  # A triangle with no area at rest was given any normal.
            turns -= mesh.normals[rows] * (lengths[rows] == 0)
        found.append((rows, np.full(len(rows), slot), shifts[rows], turns))
    return Morphs.joined(found)


def _lengths(vectors: Array) -> Array:
    return np.linalg.norm(vectors, axis=1, keepdims=True)  # type: ignore[no-any-return]
