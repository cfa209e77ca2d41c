"""Skinned figures on a grid, each with its own clip, phase and speed, as in peers/crowd.js."""

import json
from pathlib import Path

import numpy as np
import probe
from probe import uniform

import manymesh as mm
from manymesh.resources import data_dir

p = mm.params(count=1000)
SPEC = json.loads(Path(__file__).with_name("workloads.json").read_text())
CROWD = SPEC["crowd"]

scene = mm.Scene(background=SPEC["background"])
probe.set_view(scene, SPEC, CROWD)
scene.camera.look_at(CROWD["target"], eye=CROWD["eye"])
figure = mm.load(data_dir("assets") / "crowd/figure.glb").with_material(
    metallic=None, roughness=None
)
row, column = np.divmod(np.arange(p.count), CROWD["columns"])
scene.add(
    figure,
    position=np.column_stack([column - CROWD["columns"] / 2, 0 * row, -row]) * CROWD["spacing"],
    clip=np.array([*figure.clips])[np.arange(p.count) * len(figure.clips) // p.count],
    phase=uniform(p.count, 1, 0, 3).ravel(),
    speed=uniform(p.count, 2, 0.8, 1.2).ravel(),
)
