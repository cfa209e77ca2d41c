"""A whole scene as a GLB."""

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array, decompose
from manymesh.scene import framing
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents
from manymesh.scene.editing import one_edit
from manymesh.scene.effects import SETTINGS
from manymesh.scene.scene import Scene, contents_of
from manymesh.site.glb.container import Container, Json
from manymesh.site.glb.moment import Marks, Moment
from manymesh.site.glb.nodes import Nodes, far_centre, pose_of

_ASPECT = 16 / 9
_Y_UP_FROM_Z_UP = np.array([-math.sqrt(0.5), 0, 0, math.sqrt(0.5)])


class Glb(NamedTuple):
    data: bytes
    lost: list[str]  # What the scene shows and the file does not.


@one_edit
def write_glb(scene: Scene) -> Glb:
    contents, container = contents_of(scene), Container()
    contents.capture()
    box, nodes, children = scene.bounds(), Nodes(container), []
    origin = np.zeros(3) if box is None else far_centre(box)
    for each in Moment(contents, container.lose).shapes():
        each = each._replace(position=each.position - origin) if origin.any() else each
        children += [nodes.of_marks(*each)] if isinstance(each, Marks) else nodes.of_triangles(each)
    children.append(container.add("nodes", _camera_node(container, scene, box, origin)))
    is_z_up = scene.camera.up == "z"
    if is_z_up or origin.any():  # One node then holds both, so that either is easy to undo.
        x, y, z = origin
        pose = pose_of(np.array([x, z, -y]), _Y_UP_FROM_Z_UP) if is_z_up else pose_of(origin)
        children = [container.add("nodes", {"name": "scene", "children": children, **pose})]
    return Glb(container.finished(children), [*container.lost, *_surroundings(contents)])


def _surroundings(contents: Contents) -> list[str]:
    found = {
        "the guides": contents.guides,
        "the overlay": any(each.elements for each in contents.frame.strata),
        "the environment": contents.light.environment is not None,
        "the passes from add_pass": contents.passes,
    }
    found |= {
        name: getattr(contents.effects, name) for name, each in SETTINGS.items() if each.effect
    }
    return [what for what, is_there in found.items() if is_there]


def _framed(scene: Scene) -> Camera:
    """A copy of its camera, placed as for a picture. Its own stays free to frame the scene."""
    camera = scene.camera
    before = dict(vars(camera))
    framing.start_from_scene(camera)
    placed = copy(camera)
    vars(camera).clear()
    vars(camera).update(before)
    return placed


def _camera_node(container: Container, scene: Scene, box: Array | None, origin: Array) -> Json:
    camera = _framed(scene)
    camera.hold_in_depth(box)
    (near, far), axes = camera.clip_range(), np.array(camera.axes())
    eye, fov_rad = camera.eye - origin, math.radians(camera.fov_degrees)
    if camera.orthographic:  # Ours sees behind its eye, which glTF's cannot.
        back, height = max(-near, 0), camera.distance * math.tan(fov_rad / 2)
        eye, kind = eye + axes[2] * back, "orthographic"
        lens = {"xmag": height * _ASPECT, "ymag": height, "znear": near + back, "zfar": far + back}
    else:
        kind = "perspective"
        # Where it has no end, programs choose one that may cut off a large scene.
        reach = 0 if box is None else math.dist(camera.eye, box.mean(axis=0)) + math.dist(*box)
        far = far if far < math.inf else 4 * max(reach, camera.distance, near)
        lens = {"aspectRatio": _ASPECT, "yfov": fov_rad, "znear": near, "zfar": far}
    index = container.add("cameras", {"type": kind, kind: {k: float(v) for k, v in lens.items()}})
    return {"name": "camera", "camera": index, **pose_of(eye, decompose(axes.T[None])[0][0])}
