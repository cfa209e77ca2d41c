"""5,000 trees of 5,000 triangles, near and far, under a camera that moves. See peers/forest.js."""

import json
import math
from pathlib import Path

import forest_spec
import probe

import manymesh as mm

SPEC = json.loads(Path(__file__).with_name("workloads.json").read_text())
FOREST = SPEC["forest"]

scene = mm.Scene(background=SPEC["background"])
probe.set_view(scene, SPEC, FOREST)
trees = forest_spec.forest(probe.uniform)
scene.add(mm.Mesh(trees.pop("vertices"), trees.pop("triangles")), **trees)


@scene.on_frame
def sway(t, dt):
    x, y, z = FOREST["eye"]
    scene.camera.look_at(FOREST["target"], eye=(x + FOREST["sway"] * math.sin(t), y, z))
