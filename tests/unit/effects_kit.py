"""Small meshes and questions about a mock's draws, for the tests of effects and the overlay."""

import numpy as np
from drawn import has_module

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.testing import MockGL


def card(triangles=2, **material):
    """A unit square facing +z, whose triangle count tells it from other cards."""
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32) / 2
    indices = np.resize(np.array([[0, 1, 2], [0, 2, 3]]), (triangles, 3))
    mesh = mm.Mesh(corners, indices, uvs=corners[:, :2] + 0.5)
    return mm.Model([mm.Part(mesh=mesh, material=mm.Material(**material))])


def stage(size=(64, 48), gl=None, scene=None, **options):
    gl = gl or MockGL()
    scene = mm.Scene(**(scene or {}))
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 10))
    return gl, mm.Renderer(gl, size, **options), scene


def frame(gl, renderer, scene, dt=1 / 60):
    gl.clear_log()
    scene.step(dt)
    return renderer.render(scene)


def mesh_draws(gl, casters=False):
    meshes = [draw for draw in gl.draws if "Elements" in draw.method]
    return [draw for draw in meshes if has_module(draw, "output/depth") == casters]


def overlay_draws(gl):
    return [draw for draw in gl.draws if draw.mode == C.TRIANGLE_STRIP]


def running(renderer):
    return [each["name"] for each in renderer.frame_graph()["passes"] if not each["culled"]]


def culled(renderer):
    return [each["name"] for each in renderer.frame_graph()["passes"] if each["culled"]]
