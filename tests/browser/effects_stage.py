"""Runs in the page: a canvas of its own, small scenes, and their pixels."""

import base64

import numpy as np

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.gl.webgl import WebGL

WIDTH, HEIGHT = 320, 180
FLAT = (-(0.5**0.5), 0, 0, 0.5**0.5)  # Lays a card on the ground, face up.
_CORNERS = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
CARD = mm.Mesh(_CORNERS, [[0, 1, 2], [0, 2, 3]], uvs=_CORNERS[:, :2] + 0.5)
_FACES = [
    np.roll((_CORNERS + np.array([0, 0, 0.5])) * (side, 1, side), axis, 1)
    for axis in range(3)
    for side in (1, -1)
]
BOX = mm.Mesh(np.concatenate(_FACES), np.concatenate([CARD.indices + 4 * n for n in range(6)]))

gl = WebGL(globals()["bridge"])
renderer = mm.Renderer(gl, (WIDTH, HEIGHT))


def shoot(scene, renderer=renderer, instancing=True, pixel_ratio=1, finish=True):
    renderer.instancing, renderer.pixel_ratio = instancing, pixel_ratio
    scene.step(0)
    stats = renderer.render(scene)
    while finish and not stats.finished:
        stats = renderer.refine()
    rgba = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    gl.readPixels(0, 0, WIDTH, HEIGHT, C.RGBA, C.UNSIGNED_BYTE, rgba)
    return base64.b64encode(rgba[::-1, :, :3].tobytes()).decode()


def facing(background="#000", **effects):
    """Looks along -z, with 10 pixels to a unit at z = 0."""
    scene = mm.Scene(background, **effects)
    scene.camera.fov_degrees = 90
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 9))
    return scene


def ground(origin=0, **effects):
    """White ground from above, with 10 pixels to a unit, under a sun at 45 degrees in +x."""
    scene = mm.Scene(shadows=True, **effects)
    scene.camera.fov_degrees = 90
    scene.camera.look_at((origin, 0, origin), eye=(origin, 9, origin))
    scene.light.sun_direction = (1, 1, 0)
    scene.add(CARD, position=(origin, 0, origin), rotation=FLAT, scale=300)
    return scene


def village(hour):
    """Every effect at once."""
    scene = mm.Scene(shadows=True, bloom=True, sky=True, fog=(15, 90))
    scene.light.time_of_day = hour
    xyz = np.array([(x * 6 + z % 2 * 2, 1, z * 5) for x in range(-6, 2) for z in range(-2, 3)])
    lamp = mm.Material(color="#000", emissive="#ffa040", emissive_strength=5)
    scene.add(CARD, rotation=FLAT, scale=400, color="#7a9a5a")
    scene.add(BOX, position=xyz, scale=(1.5, 2, 1.5), color="#d8d0c0")
    scene.add(BOX, position=xyz[::4] + np.array([0, 1.2, 0]), scale=0.4, material=lamp)
    scene.add(BOX, position=(7, 1, 2), scale=2, color=(0.3, 0.6, 1, 0.4))
    scene.camera.look_at((0, 4, 1), eye=(16, 4, -2))
    return scene


def hud(scene):
    """Every kind of overlay element but text, whose pixels depend on the machine's fonts."""
    above = mm.Camera()
    above.look_at((0, 0, 0), eye=(3, 14, 3))
    quarters = [[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]]
    flag = mm.Texture(pixels=np.array(quarters, np.uint8).repeat(8, 0).repeat(8, 1))

    @scene.on_frame
    def draw(t, dt):
        o = scene.overlay
        with o.pose(anchor="top-right"):
            o.rect(-102, 6, 96, 60, radius=7)
            o.view(above, -100, 8, 92, 56, radius=5)
        with o.pose((30, 30), rotate_rad=0.3):
            o.image(flag, -16, -16, 32, 32, radius=4)
        with o.pose((-70, -60), anchor="bottom"), o.scissor(0, 0, 140, 50):
            o.stratum(blur=4)
            o.rect(0, 0, 140, 50, "#0004")
            o.bar("trip", 0.6, 10, 34, 120, color="#fc3")

    return scene


def measured_in(unit, orthographic=False, placed=True):
    """The same hamlet under every effect, a grid and a pinned label, in any unit of length."""
    scene = mm.Scene(shadows=True, bloom=True, sky=True, fog=(15 * unit, 150 * unit))
    scene.light.time_of_day = 15
    xyz = np.array([(x * 6 + z % 2 * 2, 1, z * 5) for x in range(-3, 2) for z in range(-2, 3)])
    lamp = mm.Material(color="#000", emissive="#ffa040", emissive_strength=5)
    scene.add(CARD, rotation=FLAT, scale=40 * unit, color="#7a9a5a")
    scene.add(BOX, position=xyz * unit, scale=2 * unit, color="#d8d0c0")
    scene.add(BOX, position=(xyz[::4] + np.eye(3)[1] * 1.2) * unit, scale=0.4 * unit, material=lamp)
    small = mm.Mesh(BOX.positions * unit, BOX.indices)
    scene.add(small, position=np.multiply((7, 1, 2), unit), scale=2, color=(0.3, 0.6, 1, 0.4))
    scene.draw(small, position=np.multiply((9, 1, -3), unit), color="#c40")
    scene.add_points(np.multiply([(4, 5, 0)], unit), radius=unit, color="#c0c")
    scene.add_points(np.multiply([(4, 5, 4)], unit), size_px=8, color="#0cc")
    scene.add_lines(np.multiply([(4, 5, -6), (0, 6, 6)], unit), width_px=3, color="#cc0")
    scene.grid(4 * unit, level=0.5 * unit)
    scene.overlay.label(" ", np.multiply((0, 8, 0), unit), background="#f00")
    scene.camera.orthographic = orthographic
    if placed:
        scene.camera.look_at(np.multiply((0, 3, 0), unit), eye=np.multiply((32, 14, -4), unit))
        scene.camera.zoom(0.5)
        scene.camera.zoom(0.001)
        scene.camera.zoom(1000)
    return scene
