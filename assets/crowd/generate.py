"""Writes the crowd's figure as a skinned GLB: `python assets/crowd/generate.py [FOLDER]`.

It is 1.8 m tall, stands on the origin and faces +Z.
"""

import json
import struct
import sys
from pathlib import Path

import numpy as np

SIDES = {"left": 1, "right": -1}
KEYS_PER_CYCLE = 16

# Each joint's parent, and where it lies at rest.
JOINTS = {
    "hips": (None, (0, 0.95, 0)),
    "chest": ("hips", (0, 1.15, 0)),
    "head": ("chest", (0, 1.52, 0)),
}
for side, x in SIDES.items():
    JOINTS |= {
        f"{side} arm": ("chest", (0.235 * x, 1.43, 0)),
        f"{side} forearm": (f"{side} arm", (0.25 * x, 1.15, 0)),
        f"{side} thigh": ("hips", (0.095 * x, 0.92, 0)),
        f"{side} shin": (f"{side} thigh", (0.095 * x, 0.5, 0)),
    }
NUMBER = {name: number for number, name in enumerate(JOINTS)}
MATERIALS = {"skin": (0.8, 0.5, 0.35), "shirt": (0.8, 0.8, 0.8), "dark": (0.03, 0.035, 0.06)}


def tube(corners, *rings):
    """Rings of (x, y, z, half width, half depth, joint[, a second joint]), from the bottom up."""
    turn = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    circle = np.column_stack([np.sin(turn), 0 * turn, np.cos(turn)])
    positions = np.concatenate([ring[:3] + circle * (ring[3], 0, ring[4]) for ring in rings])
    joints = np.repeat([(NUMBER[ring[5]], NUMBER[ring[-1]]) for ring in rings], corners, axis=0)
    here = np.arange(corners * (len(rings) - 1))
    beside = here - here % corners + (here + 1) % corners
    walls = np.column_stack(
        [here, beside, beside + corners, here, beside + corners, here + corners]
    )
    fan = np.array([(0, k, k + 1) for k in range(1, corners - 1)])
    caps = fan[:, ::-1], fan + len(positions) - corners
    return positions, joints, np.concatenate([walls.reshape(-1, 3), *caps])


def shapes():
    yield "shirt", tube(
        6,
        (0, 0.96, 0, 0.18, 0.11, "hips"),
        (0, 1.17, 0, 0.17, 0.115, "hips", "chest"),
        (0, 1.44, 0, 0.23, 0.12, "chest"),
        (0, 1.51, 0, 0.08, 0.06, "chest"),
    )  # fmt: skip
    yield "skin", tube(
        6,
        (0, 1.5, 0.01, 0.05, 0.05, "chest", "head"),
        (0, 1.58, 0.02, 0.11, 0.11, "head"),
        (0, 1.72, 0.01, 0.12, 0.12, "head"),
    )  # fmt: skip
    yield "dark", tube(
        6,
        (0, 1.6, -0.06, 0.1, 0.07, "head"),
        (0, 1.73, 0, 0.135, 0.14, "head"),
        (0, 1.8, 0, 0.08, 0.08, "head"),
    )  # fmt: skip
    for side, x in SIDES.items():
        arm, forearm, thigh, shin = (f"{side} {n}" for n in ("arm", "forearm", "thigh", "shin"))
        yield "shirt", tube(
            4, (0.245 * x, 1.27, 0, 0.07, 0.08, arm), (0.225 * x, 1.47, 0, 0.075, 0.085, arm)
        )  # fmt: skip
        yield "skin", tube(
            4,
            (0.25 * x, 0.82, 0, 0.045, 0.06, forearm),
            (0.25 * x, 1.15, 0, 0.052, 0.058, arm, forearm),
            (0.245 * x, 1.28, 0, 0.055, 0.06, arm),
        )  # fmt: skip
        yield "dark", tube(
            4,
            (0.095 * x, 0, 0.05, 0.07, 0.19, shin),
            (0.095 * x, 0.1, 0, 0.06, 0.07, shin),
            (0.095 * x, 0.5, 0, 0.08, 0.09, thigh, shin),
            (0.085 * x, 0.98, 0, 0.11, 0.13, "hips", thigh),
        )  # fmt: skip


# A clip gives each joint's turns about X and Z, in degrees, and the hips' rise, around a cycle.


def stride(turn, swing, knee, elbow, lean, bounce):
    turns = {"chest": (lean, 0), "head": (-lean / 2, 0)}
    for side, x in SIDES.items():
        ahead = x * np.sin(turn)
        turns[f"{side} thigh"] = (-swing * ahead - lean, 0)
        turns[f"{side} shin"] = (knee * (0.5 + 0.5 * x * np.cos(turn + 0.5)) ** 2 + 4, 0)
        turns[f"{side} arm"] = (swing * ahead, 5 * x)
        turns[f"{side} forearm"] = (-elbow + 10 * ahead, 0)
    return turns, bounce * (np.cos(2 * turn) - 1) / 2


def idle(turn):
    sway = np.sin(turn)
    arms = {f"{side} arm": (3 * sway * x, 5 * x) for side, x in SIDES.items()}
    return {"chest": (0, 2 * sway), "head": (4 * np.cos(turn), -3 * sway), **arms}, 0 * turn


def wave(turn):
    sway = np.sin(turn)
    turns = {"right arm": (0, -135 + 10 * sway), "right forearm": (0, -30 + 28 * sway)}
    return {**turns, "left arm": (0, 7), "chest": (0, -4 + 2 * sway)}, 0 * turn


def cheer(turn):
    up = np.sin(turn)
    crouch = 30 * np.maximum(-up, 0)
    turns = {"head": (-10 * up, 0)}
    for side, x in SIDES.items():
        turns[f"{side} arm"] = (0, x * (130 + 25 * up))
        turns[f"{side} forearm"] = (0, x * (30 - 25 * up))
        turns[f"{side} thigh"], turns[f"{side} shin"] = (-crouch, 0), (2 * crouch, 0)
    return turns, 0.2 * np.maximum(up, 0) - 0.92 * (1 - np.cos(np.radians(crouch)))


CLIPS = {
    "idle": (3.0, idle),
    "walk": (1.0, lambda turn: stride(turn, 25, 55, 18, 2, 0.05)),
    "run": (0.7, lambda turn: stride(turn, 40, 100, 80, 12, 0.06)),
    "wave": (0.8, wave),
    "cheer": (0.9, cheer),
}


class Binary:
    def __init__(self):
        self.data, self.views, self.accessors = b"", [], []

    def add(self, values, kind, dtype="<f4"):
        values = (np.round(values, 5) + 0).astype(dtype)
        component = {"<f4": 5126, "<u2": 5123, "u1": 5121}[dtype]
        accessor = {"bufferView": len(self.views), "componentType": component, "type": kind}
        if dtype == "<f4" and kind in ("SCALAR", "VEC3"):
            rows = values.reshape(len(values), -1)
            accessor |= {"min": rows.min(0).tolist(), "max": rows.max(0).tolist()}
        self.accessors.append({**accessor, "count": len(values)})
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes})
        self.data += values.tobytes() + bytes(-values.nbytes % 4)
        return len(self.accessors) - 1


def primitive(binary, material):
    positions, joints, triangles = zip(*(s for m, s in shapes() if m == material), strict=True)
    firsts = np.cumsum([0, *map(len, positions)])
    triangles = np.concatenate([own + at for own, at in zip(triangles, firsts, strict=False)])
    positions, joints = np.concatenate(positions), np.concatenate(joints)
    a, b, c = positions[triangles.T]
    normals = np.zeros_like(positions)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    shared = joints[:, :1] != joints[:, 1:]
    attributes = {
        "POSITION": binary.add(positions, "VEC3"),
        "NORMAL": binary.add(normals / np.linalg.norm(normals, axis=1, keepdims=True), "VEC3"),
        "JOINTS_0": binary.add(
            np.pad(np.where(shared, joints, joints * (1, 0)), [(0, 0), (0, 2)]), "VEC4", "u1"
        ),
        "WEIGHTS_0": binary.add(np.where(shared, (0.5, 0.5, 0, 0), (1, 0, 0, 0)), "VEC4"),
    }
    indices = binary.add(triangles.ravel(), "SCALAR", "<u2")
    return {"attributes": attributes, "indices": indices, "material": [*MATERIALS].index(material)}


def animation(binary, name):
    seconds, pose = CLIPS[name]
    share = np.linspace(0, 1, KEYS_PER_CYCLE + 1)
    (turns, rise), times = pose(2 * np.pi * share), binary.add(seconds * share, "SCALAR")
    hips = np.outer(rise, (0, 1, 0)) + JOINTS["hips"][1]
    outputs = [("hips", "translation", binary.add(hips, "VEC3"))]
    for joint, degrees in turns.items():
        x, z = (np.radians(each + 0 * share) / 2 for each in degrees)
        (sx, sz), (cx, cz) = np.sin([x, z]), np.cos([x, z])
        quaternions = np.column_stack([sx * cz, -sx * sz, cx * sz, cx * cz])
        outputs.append((joint, "rotation", binary.add(quaternions, "VEC4")))
    return {
        "name": name,
        "samplers": [{"input": times, "output": output} for *_, output in outputs],
        "channels": [
            {"sampler": number, "target": {"node": NUMBER[joint], "path": path}}
            for number, (joint, path, _) in enumerate(outputs)
        ],
    }


def node(name):
    parent, place = JOINTS[name]
    offset = np.subtract(place, JOINTS[parent][1] if parent else 0).round(5)
    children = [NUMBER[child] for child, (above, _) in JOINTS.items() if above == name]
    return {"name": name, "translation": offset.tolist()} | (
        {"children": children} if children else {}
    )


def figure():
    binary = Binary()
    joint_from_mesh = np.tile(np.eye(4), (len(JOINTS), 1, 1))
    joint_from_mesh[:, 3, :3] = [np.negative(place) for _, place in JOINTS.values()]
    matrices = binary.add(joint_from_mesh, "MAT4")
    document = {
        "asset": {"version": "2.0", "generator": "manymesh, assets/crowd/generate.py"},
        "scenes": [{"nodes": [0, len(JOINTS)]}],
        "nodes": [*map(node, JOINTS), {"name": "figure", "mesh": 0, "skin": 0}],
        "skins": [{"joints": [*NUMBER.values()], "inverseBindMatrices": matrices}],
        "meshes": [{"primitives": [primitive(binary, name) for name in MATERIALS]}],
        "materials": [
            {
                "name": name,
                "pbrMetallicRoughness": {"baseColorFactor": [*rgb, 1], "metallicFactor": 0},
            }
            for name, rgb in MATERIALS.items()
        ],
        "animations": [animation(binary, name) for name in CLIPS],
        "accessors": binary.accessors,
        "bufferViews": binary.views,
        "buffers": [{"byteLength": len(binary.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", binary.data)
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    (folder / "figure.glb").write_bytes(figure())
