"""Metal spheres under the studio and the sun, as in peers/three_pbr.js."""

import json
import math
from pathlib import Path

import numpy as np
import probe
from probe import uniform

import manymesh as mm

p = mm.params(count=1000)
SPEC = json.loads(Path(__file__).with_name("workloads.json").read_text())
PBR = SPEC["pbr"]

v, u = np.mgrid[0 : 1 : (PBR["rings"] + 1) * 1j, 0 : 2 : (2 * PBR["rings"] + 1) * 1j] * np.pi
points = np.dstack([-np.cos(u) * np.sin(v), np.cos(v), np.sin(u) * np.sin(v)]).reshape(-1, 3)
at = np.arange(u.size).reshape(u.shape)
uppers = np.dstack([at[1:-1, 1:], at[1:-1, :-1], at[2:, 1:]])
lowers = np.dstack([at[:-2, :-1], at[1:-1, :-1], at[1:-1, 1:]])
sphere = mm.Mesh(points, np.hstack([lowers, uppers]).reshape(-1, 3), points)

scene = mm.Scene(background=SPEC["background"])
probe.set_view(scene, SPEC, PBR)
scene.light.environment = "studio"
scene.add(
    sphere,
    position=uniform(p.count, 1, np.negative(PBR["reach"]), PBR["reach"], 3),
    color=uniform(p.count, 2, 0.5, 1, 3),
    material=mm.Material(metallic=1, roughness=PBR["roughness"]),
    lod=False,
)


@scene.on_frame
def turn(t, dt):
    angle, (radius, height) = t * SPEC["turn_rad_per_second"], PBR["eye"]
    eye = math.sin(angle) * radius, height, math.cos(angle) * radius
    scene.camera.look_at((0, 0, 0), eye=eye)
