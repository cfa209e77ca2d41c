"""2,000 runs of Lorenz's weather model start almost together, and drift apart.

`python trajectory.py` writes trajectory.html, which plays anywhere, and trajectory.mp4.
"""

import numpy as np

import manymesh as mm

RUNS, KEYFRAMES, FPS = 2000, 241, 30

state = np.random.default_rng(0).normal((1, 2, 20), 0.4, (RUNS, 3))
colors = mm.colormap(np.argsort(np.argsort(state[:, 0] + state[:, 1])), "Spectral")
xyz = np.empty((KEYFRAMES, RUNS, 3), np.float32)
for keyframe in xyz:
    keyframe[:] = state
    for _ in range(20):
        x, y, z = state.T
        state += 0.001 * np.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z], axis=1)

scene = mm.Scene(background="#10141c", up="z")
runs = scene.add_points(xyz[0], radius=0.35, color=colors)
runs.animate(position=xyz, fps=FPS)
scene.camera.look_at((0, 0, 24), eye=(48, -48, 32))

if __name__ == "__main__":
    scene.save("trajectory.html")
    scene.record("trajectory.mp4", fps=FPS)
