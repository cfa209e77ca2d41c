import numpy as np

import manymesh as mm

rng, n, scene = np.random.default_rng(0), 60_000, mm.Scene()
cluster = rng.integers(6, size=n)
xyz = rng.uniform(-9, 9, (6, 3))[cluster] + rng.normal(size=(n, 3))
cells = {"cell": range(n), "kind": np.array([*"ABCDEF"])[cluster], "score": rng.beta(2, 4, n)}
scene.add_points(xyz, data=cells).color_by("kind")
scene.save("cells.html")
