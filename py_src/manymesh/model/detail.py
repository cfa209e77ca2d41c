"""Where automatic levels of detail are possible, and where they pay."""

import math

from manymesh.model.material import Material
from manymesh.model.model import Mesh

_LEAST_MODEL_TRIANGLES = 256
_LEAST_SET_TRIANGLES = 250_000


def can_simplify(mesh: Mesh, material: Material) -> bool:
    """A vertex hook may make waves of a flat sheet, so it needs every vertex."""
    return mesh.shape == "triangles" and not (mesh.deforms or material.vertex_hook)


def fewest_copies(triangles: float) -> float:
    """From how many copies a model gets levels, if so many of its triangles can be simplified."""
    return _LEAST_SET_TRIANGLES / triangles if triangles >= _LEAST_MODEL_TRIANGLES else math.inf
