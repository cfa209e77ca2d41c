"""The last step down for a mesh in a draft: one shaded point, as large as the mesh looks."""

from copy import copy

import numpy as np

from manymesh.gpu.geometry import MeshBuffers
from manymesh.gpu.module import Module
from manymesh.model.color import linear_from_srgb, srgb_from_linear
from manymesh.model.model import Mesh
from manymesh.model.shapes import Points
from manymesh.model.transform import Array, lengths, stretch
from manymesh.render.assets.batch import Batch
from manymesh.render.assets.registry import PreparedModel, PreparedPart

DOT_ERROR = 0.35  # As a share of the radius.
_DOT = Module("project/draft_dot.glsl", gives=("own normal",))
_BALL = Module("project/draft_ball.glsl", gives=("own normal",))
_LIFT = Module("project/draft_lift.glsl", only_with="picture")
_MOST_PROBES, _MOST_JOINED_TRIANGLES = 4096, 500_000


class Dots:
    def __init__(self, model: PreparedModel) -> None:
        """It has no parts unless a point can stand for each of the model's."""
        self.parts = [*map(_dot, model.drawn)] if all(map(_can_be_dot, model.drawn)) else []
        self.model = copy(model)
        self.model.drawn, self.model.triangles = self.parts, sum(p.copies for p in self.parts)


def _can_be_dot(part: PreparedPart) -> bool:
    key, placements = part.batch.key, part.placements
    is_plain = not (part.images or key.deformer or any(key.hooks) or any(key.uniforms))
    keeps_size = placements is None or np.allclose(stretch(placements[:, :3, :3]), 1, 0.1)
    is_quick = not part.pieces or len(part.mesh.indices) <= _MOST_JOINED_TRIANGLES
    return key.shape in ("triangles", "spheres") and is_plain and keeps_size and is_quick


def _dot(part: PreparedPart) -> PreparedPart:
    mesh, batch, dot = part.mesh, part.batch, copy(part)
    if mesh.shape == "spheres":
        dot.mesh, dot.own_modules = Points(np.zeros((1, 3))), (_BALL, _LIFT)
    else:
        dot.mesh = _points(mesh, part.buffers.starts, batch.key.double_sided)
        dot.own_modules = (_DOT, _LIFT)
    dot.buffers = MeshBuffers(batch.device, dot.mesh, np.arange(len(dot.mesh.indices) + 1))
    key = batch.key._replace(shape="triangles", vertex_layout=dot.buffers.layout)
    dot.batch = Batch(batch.device, batch.number, key, batch.material, batch.live)
    dot.batch.maps, dot.solid, dot.encoded, dot.triangles = batch.maps, None, {}, 1
    return dot


def _points(mesh: Mesh, starts: Array, is_two_sided: bool) -> Points:
    """One for each mesh that was joined, with the normal that the shader describes."""
    step = len(mesh.indices) // _MOST_PROBES + 1 | 1 if len(starts) == 2 else 1
    triangles, firsts = mesh.indices[::step], starts[:-1].clip(max=len(mesh.indices) - 1)
    a, b, c = corners = mesh.positions.take(triangles.T, axis=0).astype(np.float64)
    faces = np.cross(b - a, c - a) * (step / 2)
    weights = lengths(faces) + 1e-300
    whole, along = (np.add.reduceat(each, firsts) for each in (weights, abs(faces)))

    def mean(of_corners: Array) -> Array:
        found: Array = np.add.reduceat(of_corners.mean(axis=0) * weights, firsts) / whole
        return found

    x, y, z = (
        np.maximum.reduceat(corners.max(axis=0), firsts)
        - np.minimum.reduceat(corners.min(axis=0), firsts)
    ).T
    areas = np.minimum(along / (2 - is_two_sided), np.column_stack([y * z, z * x, x * y]))
    areas *= whole / (along.sum(axis=1, keepdims=True) + 1e-300)  # A ball covers less than a box.
    colors = None
    if mesh.colors is not None:
        colors = mesh.colors.take(triangles.T, axis=0).clip(0, 1)
        colors[..., :3] = linear_from_srgb(colors[..., :3])
        colors = mean(colors)
        colors[:, :3] = srgb_from_linear(colors[:, :3])
    points = Points(mean(corners), colors)
    vars(points)["normals"] = np.sqrt(areas).astype(np.float32)
    return points
