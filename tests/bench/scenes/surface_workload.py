"""manymesh's side of the surface workload. peers/three_surface.js makes the same numbers."""

import json
import math
from pathlib import Path

import numpy as np
import probe

import manymesh as mm

SPEC = json.loads(Path(__file__).with_name("workloads.json").read_text())
WAVE = SPEC["surface"]
rows, columns = WAVE["rows"], WAVE["columns"]

z, x = (np.indices((rows, columns)).reshape(2, -1) - [[rows / 2], [columns / 2]]) * WAVE["spacing"]
vertices = np.column_stack([x, 0 * x, z]).astype(np.float32)
# A travelling wave is two standing ones, so neither side takes a sine for each vertex.
angles = np.hypot(x, z) * WAVE["rad_per_unit"]
sines, cosines = (WAVE["height"] * f(angles).astype(np.float32) for f in (np.sin, np.cos))
a = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].ravel()
faces = np.column_stack([a, a + columns, a + 1, a + 1, a + columns, a + columns + 1]).reshape(-1, 3)

scene = mm.Scene(background=SPEC["background"])
probe.set_view(scene, SPEC, WAVE)
scene.camera.look_at(WAVE["target"], eye=WAVE["eye"])
sheet = scene.add_surface(vertices, faces, color=WAVE["color"])


@scene.on_frame
def frame(t, dt):
    vertices[:, 1] = sines * math.cos(3 * t) - cosines * math.sin(3 * t)
    sheet.vertices = vertices
