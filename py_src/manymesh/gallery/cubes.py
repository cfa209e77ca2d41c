"""Copies of a trimesh box. Compare the draws with and without `instancing`, and click a cube."""

import numpy as np
import trimesh

import manymesh as mm
from manymesh.gallery.swivel import Swivel

p = mm.params(
    count=mm.Range(5_000, 0, 5_000_000),
    colors=["plasma", "viridis", "magma", "inferno", "coolwarm"],
    seed=mm.Range(0, 0, np.inf),
    ripple=False,
    drift=True,
)
RADIUS = 50.0

# A sunflower's spiral fills a disc evenly, whatever the count.
index = np.arange(p.count) + 0.5
radius = RADIUS * np.sqrt(index / max(p.count, 1))
angle = index * np.pi * (3 - np.sqrt(5))
spacing = RADIUS * np.sqrt(np.pi / max(p.count, 1))
jitter = np.random.default_rng(p.seed).normal(0, 0.12 * spacing, p.count)


def heights(t: float) -> np.ndarray:
    return np.asarray(15 * np.exp(-radius / 28) * np.cos(radius / 3.4 - 1.5 * t) + jitter)


scene = mm.Scene(background="#14121f", shadows=True)
scene.light.sun_direction, scene.light.sun_intensity = (-0.62, 0.6, 0.3), 0.9
scene.light.sky_color, scene.light.sky_intensity = "#c4ccff", 0.45
scene.camera.fov_degrees = 36
scene.camera.look_at((0, -9, 0), eye=(0, 58, 106))
swivel = Swivel(scene.camera)

zeros = np.zeros(p.count)
cubes = scene.add(
    trimesh.creation.box(),
    name="cubes",
    position=np.column_stack([radius * np.cos(angle), heights(0), radius * np.sin(angle)]),
    rotation=np.column_stack([zeros, -np.sin(angle / 2), zeros, np.cos(angle / 2)]),
    scale=min(0.8 * spacing, 20),
    color=mm.colormap(heights(0), p.colors, vmin=-8, vmax=9),
)


@scene.on_frame
def animate(t: float, dt: float) -> None:
    if p.drift:
        swivel.turn_to(0.08 * t)
    if p.ripple:
        height = heights(t)
        cubes.position[:, 1] = height
        cubes.color = mm.colormap(height, p.colors, vmin=-8, vmax=9)


@scene.on_click
def paint(hit: mm.Hit | None) -> None:
    if hit:
        cubes.color[hit.index] = "#ffffff"
        print(f"cube {hit.index}")
