"""A scene that uses every path, and optionally every effect, for tests of the GL layer."""

import numpy as np

import manymesh as mm
from manymesh.gallery.shapes import sphere
from manymesh.resources import data_dir


def busy_scene(effects=False):
    scene = mm.Scene(background="#203040", shadows=effects, bloom=effects, sky=effects)
    grid = np.stack(np.meshgrid(np.arange(-3, 4), 0, np.arange(-3, 4)), axis=-1).reshape(-1, 3)
    ball = sphere(8, 4)
    scene.add(ball, position=grid * 1.5, scale=0.6, color=(0.9, 0.5, 0.2))
    scene.add(ball, position=[(0, 2, 3), (1, 2, 1)], color=(0.2, 0.5, 1, 0.5))
    poppy = mm.Material(texture=mm.load_texture(data_dir("assets") / "grass" / "poppy.png"))
    card = mm.load(data_dir("assets") / "grass" / "blade.obj")
    scene.add(card, position=grid[::5], scale=3, material=poppy)
    scene.add(ball, position=[(3, 2, 0)], material=mm.Material(emissive=(1, 1, 0.5)))
    scene.camera.look_at((0, 0, 0), eye=(2, 6, 10))

    @scene.on_frame
    def queue(t, dt):
        scene.draw(ball, position=[(-3, 2, 0), (-3, 3, -2)], color="lime")
        if effects:
            with scene.overlay.scissor(0, 70, 160, 20):
                scene.overlay.stratum(blur=2)
            scene.overlay.rect(4, 4, 60, 20, color="#ff00ff")
            scene.overlay.text("shared", 6, 30)

    return scene


def render(renderer, scene):
    scene.step(0)
    return renderer.render(scene)
