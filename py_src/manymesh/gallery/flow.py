"""A stretched vortex: its streamlines, and arrows of its velocity near the ground."""

import numpy as np

import manymesh as mm

t, k, spin = np.linspace(0, 6, 300), np.arange(16)[:, None], -0.3 + 1.4j
xy, z = 4 * np.exp(spin * t + k * np.pi / 8 * 1j), 0.16 * np.exp(0.6 * t) + 0 * k
speed, at = np.hypot(abs(spin * xy), 0.6 * z), np.mgrid[-6:6:19j, -6:6:19j].reshape(2, -1).T
at = at[abs(np.hypot(*at.T) - 4.9) < 1.2]
scene = mm.Scene("white", up="z")
scene.add_lines(np.dstack([xy.real, xy.imag, z]), color=mm.colormap(speed, "viridis", 1.5, 6))
scene.add_arrows(at, at @ [[-0.3, 1.4], [-1.4, -0.3]] / 13, thickness=1.5, color="slategray")
scene.colorbar("viridis", 1.5, 6, label="Speed (m/s)")
scene.camera.look_at((0.5, 0.4, 1), eye=(7.6, -9.6, 7.6))
