"""A ring of cubes that runs through three.js's knot."""

import numpy as np

import manymesh as mm
from manymesh.gl.webgl import WebGL

CORNERS = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
cube = mm.Mesh(
    np.array(CORNERS)[np.ravel(SIDES)],
    (4 * np.arange(6)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3),
)

index = np.arange(600)
around, twist = index * 2 * np.pi / len(index), index * 2.39996
radius = 2.1 + 0.45 * np.cos(twist)

scene = mm.Scene()
shade = np.stack([0.15 + 0 * twist, 0.65 + 0.2 * np.sin(twist), 1 + 0 * twist], axis=1)
cubes = scene.add(cube, position=np.zeros((len(index), 3)), scale=0.07, color=shade)


@scene.on_frame
def circle(t, dt):
    angle = around - 0.2 * t
    cubes.position = np.stack(
        [radius * np.cos(angle), 0.45 * np.sin(twist), radius * np.sin(angle)], axis=1
    )


def join(bridge):
    renderer = mm.Renderer(WebGL(bridge), shared=True)

    def draw(time, x, y, z, fov_degrees, near, far):
        # Depths compare only between equal projections.
        camera = scene.camera
        camera.look_at((0, 0, 0), eye=(x, y, z))
        camera.fov_degrees, camera.near, camera.far = fov_degrees, near, far
        scene.seek(time)
        scene.step(0)
        renderer.render(scene)

    return draw
