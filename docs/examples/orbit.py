"""Bodies orbit a star, coloured by their speed. Try ?n=50000&gm=1500."""

import numpy as np
import trimesh

import manymesh as mm

p = mm.params(n=mm.Range(20_000, 1, 500_000), gm=mm.Range(600.0, 10.0, 5000.0))
rng = np.random.default_rng(0)
radius, angle = rng.uniform(8, 40, p.n), rng.uniform(0, 2 * np.pi, p.n)
position = np.stack([radius * np.cos(angle), rng.normal(0, 0.3, p.n), radius * np.sin(angle)], 1)
velocity = np.cross((0, 1, 0), position) * np.sqrt(p.gm / radius**3)[:, None]
velocity *= 1 + 0.12 * np.cos(2 * angle)[:, None]  # Not quite circles, so spiral arms wind up.

scene = mm.Scene(background="#05060c")
scene.add(trimesh.creation.icosphere(radius=2), color="#fff0b0", unlit=True)
bodies = scene.add(trimesh.creation.box(), position=position, scale=0.16, unlit=True)
scene.camera.look_at((0, -8, 0), eye=(0, 42, 64))


@scene.on_fixed_step(60)
def fall(t, dt):
    velocity[:] -= position * (p.gm * dt / np.linalg.norm(position, axis=1, keepdims=True) ** 3)
    position[:] += velocity * dt


@scene.on_frame
def show(t, dt):
    speed = np.linalg.norm(velocity, axis=1) / np.sqrt(p.gm)
    bodies.update(bodies.ids, position=position, color=mm.colormap(speed, "plasma", 0.12, 0.36))
