import numpy as np, trimesh, manymesh as mm  # noqa: E401, I001

rng, lots = np.random.default_rng(4), np.mgrid[-24:24, -15:15, 0:1].reshape(3, -1).T
x, y, _ = (at := lots * 20 + lots // (4, 3, 1) * 14 + (17, 17, 0)).T  # Blocks and streets, in m.
at = at[(np.hypot(x / 6, y / 4) < rng.normal(95, 6, len(x))) & (abs(y - 90 * np.sin(x / 190)) > 40)]
uses = {"Offices": "#34568b", "Shops": "#d1495b", "Homes": "#e3b566", "Industry": "#7d8b85"}
use = np.take([*uses], np.digitize(rng.normal(np.hypot(*at.T[:2]), 50), [160, 260, 490]))
houses = [trimesh.creation.box(bounds=[(-8, -8, 0), rng.uniform(4, (11, 11, 30))]) for _ in at]
scene, river = mm.Scene("white", up="z"), [(x, 90 * np.sin(x / 190)) for x in range(-580, 580, 3)]
scene.add(houses, position=at, color=mm.colormap(use, uses), tooltip=use)
scene.add(trimesh.creation.cylinder(20, 1), position=river, color="#cfe3f0", unlit=True)
scene.camera.orthographic = True
scene.camera.view("top")
scene.legend(uses, label="Use")
scene.scale_bar("m")
