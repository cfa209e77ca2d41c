"""manymesh's side of every cube workload. peers/workload.js makes the same numbers."""

import json
import math
from pathlib import Path

import numpy as np
import probe
from probe import hashes, uniform

import manymesh as mm

p = mm.params(
    work="still", count=1000, layout="cloud", moving=0, turning=True, effects_once=False, kinds=2
)
SPEC = json.loads(Path(__file__).with_name("workloads.json").read_text())
LAYOUT = SPEC["layouts"][p.layout]
MOVES = p.work in ("sparse", "translate", "dynamic", "playback")
REAL = np.float32  # As the peers' arrays are.


def unit_vectors(count, stream):
    vectors = uniform(count, stream, -1, 1, 3)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def box(size=(1, 1, 1)):
    positions, normals = [], []
    for axis in range(3):
        for sign in (1, -1):
            for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
                positions.append(np.roll([sign, u * sign, v], axis) * size / 2)
                normals.append(np.roll([sign, 0, 0], axis))
    indices = (np.arange(6)[:, None] * 4 + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    return mm.Mesh(positions, indices, normals)


def tetrahedron():
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    positions = corners[[1, 3, 2, 0, 2, 3, 0, 3, 1, 0, 1, 2]] / 2
    return mm.Mesh(positions, np.arange(12).reshape(4, 3), -corners.repeat(3, 0) / math.sqrt(3))


# A plain keeps its density as the count changes.
spread = math.sqrt(p.count / LAYOUT.get("extent_count", p.count))
half = np.multiply(LAYOUT["extent"], [spread, 1, spread]) / 2
home = uniform(p.count, 1, -half, half, 3)
if p.layout == "block":
    side = round(p.count ** (1 / 3))
    home = (np.indices((side,) * 3, REAL).reshape(3, -1).T + 0.5) * LAYOUT["scale"][0] - REAL(half)
fields = {
    "position": home,
    "color": uniform(p.count, 2, 0.25, 1, 3),
    "scale": uniform(p.count, 3, *LAYOUT["scale"]),
}
if p.layout == "plain":
    half_yaw = uniform(p.count, 4, 0, np.pi)
    fields["rotation"] = np.hstack([np.sin(half_yaw) * REAL([0, 1, 0]), np.cos(half_yaw)])
if MOVES:
    sway = uniform(p.count, 5, -3, 3, 3)
    position = np.empty_like(home)
if p.work == "sparse":
    moving = p.moving or SPEC["sparse_moving"]
    movers = np.argsort(hashes(p.count, 6)).reshape(-1, moving)
if p.work == "dynamic":
    axis = np.ascontiguousarray(unit_vectors(p.count, 7).T)
    half_spin = uniform(p.count, 8, 0.25, 1.5).ravel()
    angle, sine = np.empty_like(half_spin), np.empty_like(half_spin)
    rotation = np.empty((p.count, 4), REAL)
if p.work in ("distinct", "batched"):
    meshes = [box(size) for size in uniform(SPEC["distinct_meshes"], 9, 1, 4, 3)]
elif p.work == "glass":
    meshes = [box((4, 4, 4)), box((6, 2, 4))][: p.kinds]
    fields["color"] = np.hstack([fields["color"], np.full((p.count, 1), 0.5, REAL)])
else:
    meshes = [tetrahedron() if MOVES else box()]

scene = mm.Scene(background=SPEC["background"])
probe.set_view(scene, SPEC, LAYOUT)
sets = []


def build():
    each = p.count // len(meshes)
    if p.work == "batched":
        sets.append(scene.add(meshes, mesh=np.arange(p.count) // each, **fields))
        return
    if p.work in ("points", "spheres"):
        size = {"size_px": SPEC["point_size_px"]}
        size = size if p.work == "points" else {"radius": fields["scale"]}
        sets.append(scene.add_points(home, color=fields["color"], **size))
        return
    if p.work == "recolor":
        data = {"score": uniform(p.count, 10, 0, 1), "age": uniform(p.count, 11, 0, 1)}
        columns = {name: values.ravel() for name, values in data.items()}
        sets.append(scene.add_points(home, size_px=SPEC["point_size_px"], data=columns))
        return
    for index, mesh in enumerate(meshes):
        rows = slice(index * each, (index + 1) * each)
        sets.append(scene.add(mesh, **{name: value[rows] for name, value in fields.items()}))
    if p.work == "playback":
        keyframes, fps, rad_per_keyframe = SPEC["playback"].values()
        reaches = np.sin(np.arange(keyframes) * rad_per_keyframe).astype(REAL)
        sets[0].animate(position=home + sway * reaches[:, None, None], fps=fps)


def turn_camera(t):
    turn = t * SPEC["turn_rad_per_second"]
    x, z = math.sin(turn), math.cos(turn)
    (eye_radius, eye_height), (radius, height) = LAYOUT["eye"], LAYOUT["target"]
    eye = (x * eye_radius, eye_height, z * eye_radius)
    scene.camera.look_at((x * radius, height, z * radius), eye=eye)


def swayed(t):
    return np.add(np.multiply(sway, math.sin(t), out=position), home, out=position)


def sparse(t):
    rows = movers[round(t * 60) % len(movers)]
    moved = home.take(rows, 0) + sway.take(rows, 0) * math.sin(t)
    sets[0].update(sets[0].ids.take(rows), position=moved)


def translate(t):
    sets[0].position = swayed(t)


def dynamic(t):
    np.multiply(half_spin, t, out=angle)
    np.multiply(axis, np.sin(angle, out=sine), out=rotation.T[:3])
    np.cos(angle, out=rotation[:, 3])
    sets[0].update(sets[0].ids, position=swayed(t), rotation=rotation)


def recolor(t):
    shift = SPEC["recolor_shift"] * math.sin(t)
    sets[0].color_by("score", "viridis", 0.2 + shift, 0.8 + shift)
    sets[0].filter({"age": (0.25 - shift, 0.75 - shift)})


move = {"sparse": sparse, "translate": translate, "dynamic": dynamic, "recolor": recolor}.get(
    p.work
)
turn_camera(0)


@scene.on_frame
def frame(t, dt):
    if not sets:
        if t == 0:
            return
        build()  # In the first step, so that the harness can time it.
    if p.effects_once and t < 0.1:
        scene.shadows = scene.bloom = scene.sky = t < 0.05
    if p.turning:
        turn_camera(0 if probe.is_held else t)
    if move:
        move(t)
