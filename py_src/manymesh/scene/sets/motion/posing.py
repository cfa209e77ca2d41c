"""Where a fleet's links are at some time: by their joints, their keyframes, or as assigned."""

from typing import NamedTuple

import numpy as np

from manymesh.model.model import Model
from manymesh.model.rig import Rig, units
from manymesh.model.transform import Array
from manymesh.scene.feed import Cells
from manymesh.scene.sets.fields.joints import JOINTS, LINKS
from manymesh.scene.sets.motion.animation import Moment
from manymesh.scene.sets.rows import length_of
from manymesh.scene.sets.store import Store

LINK_FLOATS, IS_ASSIGNED = 8, 3  # In the column of link poses.
_POSE = [0, 1, 2, 4, 5, 6, 7]
_BOX_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T


class Stance(NamedTuple):
    """The two columns that pose some robots."""

    joints: Array
    links: Array | None  # None if no robot of the set has had its links assigned.

    def poses(self, rig: Rig) -> Array:
        """(N, L, 7), in the robots' own space."""
        rows, assigned = self._assigned(rig)
        if len(rows) == len(self.joints):
            return assigned
        poses = rig.poses(self.joints)
        poses[rows] = assigned
        return poses

    def moves(self, rig: Rig) -> Array:
        (rows, assigned), moves = self._assigned(rig), rig.moves(self.joints)
        moves[rows] = rig.moves_to(assigned)
        return moves

    def _assigned(self, rig: Rig) -> tuple[Array, Array]:
        if self.links is None:
            return np.zeros(0, np.intp), np.zeros((0, len(rig.links), 7))
        rows = np.flatnonzero(self.links[:, IS_ASSIGNED])
        poses = self.links[rows].reshape(len(rows), len(rig.links), LINK_FLOATS)[..., _POSE].T
        return rows, np.concatenate([poses[:3], units(poses[3:].astype(np.float64))]).T


def has_link_poses(store: Store) -> bool:
    return LINKS in store.columns or bool(store.shared[LINKS].item(IS_ASSIGNED))


def plays_poses(store: Store) -> bool:
    animation = store.motion and store.motion.animation
    return bool(animation) and not animation.tracks.keys().isdisjoint((JOINTS, LINKS))


def present_moment(store: Store) -> Moment | None:
    """That of the scene's time, if keyframes pose the links."""
    if not plays_poses(store):
        return None
    time = store.feed.time  # Reading it may settle where the keyframes loop from.
    moment: Moment = store.motion.animation.moment(time)
    return moment


def stance_of(store: Store, rig: Rig, cells: Cells, moment: Moment | None) -> Stance:
    """At a moment of the set's keyframes; with None, as its own fields have it."""
    if JOINTS in store.columns:
        joints = store.rows(JOINTS, cells)
    else:  # A robot whose joints are all fixed has no such field.
        joints = store.read(JOINTS, cells) if rig.joints else np.zeros((length_of(cells), 0), "f4")
    links = store.read(LINKS, cells) if has_link_poses(store) else None
    if moment is None:
        return Stance(joints, links)
    animation = store.motion.animation
    found, rows = animation.rows_of(store.ids_of(cells))

    def played(name: str, own: Array, quaternions: Array) -> Array:
        values = animation.sample(name, rows, Moment(moment.first, moment.first, 0.0))
        if moment.blend:
            second = animation.sample(name, rows, Moment(moment.second, moment.second, 0.0))
            if len(quaternions):  # A turn has two quaternions, and the nearer is the short way.
                dots = np.einsum("nqi,nqi->nq", values[:, quaternions], second[:, quaternions])
                second[:, quaternions] *= np.where(dots < 0, -1, 1)[..., None]
            values += (second - values) * np.float32(moment.blend)
        if len(found) == len(own):
            return values  # type: ignore[no-any-return]
        (own := own.copy())[found] = values
        return own

    if JOINTS in animation.tracks:
        joints = played(JOINTS, joints, rig.balls)
    if LINKS in animation.tracks:
        turns = np.arange(len(rig.links))[:, None] * LINK_FLOATS + _POSE[3:]
        links = played(LINKS, store.read(LINKS, cells), turns)
    elif links is not None:
        (links := links.copy())[found] = 0
    return Stance(joints, links)


def link_corners(model: Model, rig: Rig) -> tuple[Array, Array]:
    """(L, 8, 3): the corners of the box around each link at rest; and which links have a shape."""
    boxes = rig.rest_poses[:, None, :3].repeat(2, axis=1)
    has_shape = np.zeros(len(boxes), bool)
    for part in model.parts:
        link = rig.link_of(part.group)
        both = np.vstack([part.bounds, boxes[link]]) if has_shape[link] else part.bounds
        boxes[link], has_shape[link] = (both.min(axis=0), both.max(axis=0)), True
    return boxes[:, _BOX_CORNERS, [0, 1, 2]], has_shape
