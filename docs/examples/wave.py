import numpy as np

import manymesh as mm

z, x = np.mgrid[-9:9:80j, -9:9:80j].reshape(2, -1)
at = np.arange(80 * 80).reshape(80, 80)
faces = np.stack([at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]], axis=-1).reshape(-1, 4)
r, phase = np.hypot(x, z), np.linspace(0, 2 * np.pi, 25)[:, None]
height = np.cos(1.5 * r - phase) * np.exp(-r / 6)  # 25 keyframes, with a value for each vertex.
frames = np.stack(np.broadcast_arrays(x, height, z), axis=-1, dtype=np.float32)
scene = mm.Scene()
sheet = scene.add_surface(frames[0], faces, edges=True)
sheet.animate(vertices=frames, data={"height": height}, fps=12)
sheet.color_by("height", "viridis")
scene.save("wave.html")
