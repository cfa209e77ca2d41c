"""Robots on a grid, all of whose joints change in each frame, as in peers/three_fleet.js."""

import json
import math
from pathlib import Path

import numpy as np
import probe
from probe import uniform

import manymesh as mm

p = mm.params(count=4096)
SPEC = json.loads(Path(__file__).with_name("workloads.json").read_text())
FLEET = SPEC["fleet"]

scene = mm.Scene(background=SPEC["background"])
probe.set_view(scene, SPEC, FLEET)
scene.camera.look_at(FLEET["target"], eye=FLEET["eye"])
robot = mm.load("boxes.urdf")
row, column = np.divmod(np.arange(p.count), FLEET["columns"])
grid = np.column_stack([column, 0 * row, row]) - np.array([1, 0, 1]) * FLEET["columns"] / 2
home, sway = (uniform(p.count, stream, -0.6, 0.6, len(robot.joints)) for stream in (1, 2))
fleet = scene.add(robot, position=grid * FLEET["spacing"], rotation=(-1, 0, 0, 1), joints=home)


@scene.on_frame
def move(t, dt):
    fleet.joints = home + sway * np.float32(math.sin(t * FLEET["rad_per_second"]))
