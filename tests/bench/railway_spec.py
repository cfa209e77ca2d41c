"""Turns scenes/railway_workload.py into plain data for peers/three_railway.js.

This does ahead of time what a careful three.js author would do by hand: copies that move together
are baked into one geometry, and parts that move alike share one buffer of matrices.
"""

import base64
import runpy
import sys
from pathlib import Path

import numpy as np

from manymesh import rail
from manymesh.model.color import linear_from_srgb

SCENES = Path(__file__).resolve().parent / "scenes"


def geometry(mesh, placements):
    turns = placements[:, :3, :3].swapaxes(1, 2)
    offsets = np.arange(len(placements))[:, None, None] * len(mesh.positions)
    arrays = {
        "positions": mesh.positions @ turns + placements[:, None, :3, 3],
        "normals": mesh.normals @ turns,
        "indices": mesh.indices + offsets,
    }
    if mesh.uvs is not None:
        arrays["uvs"] = np.tile(mesh.uvs, (len(placements), 1))
    if mesh.colors is not None:
        arrays["colors"] = np.tile(linear_from_srgb(mesh.colors[:, :3]), (len(placements), 1))
    return {name: array.ravel().tolist() for name, array in arrays.items()}


def look(material):
    names = ("color", "emissive", "emissive_strength", "alpha_mode", "light_mode", "double_sided")
    image = material.texture and base64.b64encode(material.texture.data).decode()
    return {**{name: getattr(material, name) for name in names}, "image": image}


def lamp_lit(baked, lamp_color):
    """Bakes the "full" light mode into vertex colours, since a car stays all but upright."""
    upness = np.reshape(baked["normals"], (-1, 3))[:, 1:2]
    lit = np.reshape(baked.get("colors", (1, 1, 1)), (-1, 3)) * linear_from_srgb(lamp_color)
    return {**baked, "colors": (lit * (0.75 + 0.2 * upness)).ravel().tolist()}


def motion(part):
    if isinstance(part.motion, rail.Door):
        assert part.motion.curve is rail.DoorCurve.PLUG_SLOW_2, "the peer has only this curve"
        return ("door", part.motion.x, part.motion.z)
    if isinstance(part.motion, rail.Wheel):
        return ("wheel", part.motion.radius)
    if isinstance(part.motion, rail.Keyframes):
        return ("bob", float(part.motion.times[-1]), float(part.motion.position[1, 1]))
    return ("rigid",)


def clusters(part):
    """(facing, shift, pattern) for each set of the part's copies that one matrix can carry."""
    copies = part.car_from_part
    if isinstance(part.motion, rail.Wheel):
        groups = list(copies[:, None])
    else:
        groups = [copies[copies[:, 0, 0] == facing] for facing in (1, -1)]
    assert sum(map(len, groups)) == len(copies), "the peer has only plain and flipped copies"
    for group in filter(len, groups):
        carrier = group[0].copy()
        carrier[:3, 3] = group[:, :3, 3].mean(axis=0)
        pattern = (np.linalg.inv(carrier) @ group).round(9) + 0.0
        pattern = tuple(sorted(map(tuple, pattern.reshape(-1, 16).tolist())))
        yield float(carrier[0, 0]), tuple(carrier[:3, 3].tolist()), pattern


def rigs(cars, lamp_color):
    """Each rig is one buffer of matrices, with the parts that it carries."""
    mounts_of = {}
    for slot, car in enumerate(cars):
        hidden = rail.Condition["ON_ROUTE_FORWARDS" if car.is_turned else "ON_ROUTE_BACKWARDS"]
        for frame, parts in enumerate((car.parts, car.bogie_parts, car.bogie_parts)):
            for part in (part for part in parts if part.condition is not hidden):
                sources = [each for name in part.groups for each in part.model.groups[name].parts]
                for facing, shift, pattern in clusters(part):
                    for source in sources:
                        material = part.material or source.material
                        material = part.stage.apply(material) if part.stage else material
                        key = (source.mesh, material, pattern, part.livery)
                        mount = (slot, frame, facing, shift, motion(part))
                        mounts_of.setdefault(key, []).append(mount)
    parts_of = {}
    for (mesh, material, pattern, livery), mounts in mounts_of.items():
        baked = geometry(mesh, np.reshape(pattern, (-1, 4, 4)))
        if material.light_mode == "full":
            baked = lamp_lit(baked, lamp_color)
        parts_of.setdefault(tuple(mounts), []).append({**baked, **look(material), "livery": livery})
    names = ("slot", "frame", "facing", "shift", "motion")
    return [
        {"mounts": [dict(zip(names, mount, strict=True)) for mount in mounts], "parts": parts}
        for mounts, parts in parts_of.items()
    ]


def slots(cars, train_metres):
    """For each car, where its bogies lie behind the head, and how far each reaches along."""
    cursor = 0.0
    for index, car in enumerate(cars):
        facing = -1 if car.is_turned else 1
        ahead, behind = car.padding[::facing]
        cursor += ahead if index else 0
        bogies = cursor + car.length / 2 + np.multiply(car.bogies, facing)
        reach = np.clip(np.minimum(bogies, train_metres - bogies), 0.1, 1) * facing
        bias = sum(car.bogies) / 2
        yield {"behind": bogies.tolist(), "reach": reach.tolist(), "bias": bias, "facing": facing}
        cursor += car.length + behind


def describe():
    sys.path.insert(0, str(SCENES))
    try:
        script = runpy.run_path(str(SCENES / "railway_workload.py"))
    finally:
        sys.path.pop(0)
    track = script["track"]
    lineside = [
        {
            "matrices": np.asarray(copies.matrix).swapaxes(1, 2).round(6).ravel().tolist(),
            "parts": [
                {**geometry(part.mesh, np.eye(4)[None]), **look(part.material)}
                for part in style.model.parts
            ],
        }
        for style, copies in track.sets.items()
    ]
    per_train = ("start_metres", "metres_per_second", "door_phase")
    return {
        "pieces": [[piece.length, piece.curvature, piece.rise] for piece in track.pieces],
        "lineside": lineside,
        "slots": list(slots(script["cars"], script["trains"].lengths[0])),
        "rigs": rigs(script["cars"], script["scene"].light.block_color),
        "liveries": linear_from_srgb(script["liveries"][:, :3]).ravel().tolist(),
        **{name: script[name].tolist() for name in per_train},
    }
