"""A robot's joints and links, and where the joints put the links.

A robot's parts are modelled at rest, each in the group of its link. So a joint is a motion about a
line that is fixed in the model's space, and a fixed joint is nothing at all. A link's *move* takes
it from where it rests to where it is.

A pose or a move is seven numbers: a position, then a quaternion (x, y, z, w).
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array

TURN, SLIDE, BALL = KINDS = "turn", "slide", "ball"
MAX_STEPS = 4096  # The shader walks a link's whole chain.


class Joint(NamedTuple):
    """One of the numbers that drive a robot."""

    name: str
    low: float | None = None  # None is no limit, since a saved file holds only finite numbers.
    high: float | None = None
    rest: float = 0.0

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.low, self.high
        return -math.inf if low is None else low, math.inf if high is None else high


class Step(NamedTuple):
    """One motion in a chain, by `gain` times a joint's value plus `offset`.

    A ball reads four values from `joint` on, as a quaternion (w, x, y, z).
    """

    parent: int  # The step before it, or -1.
    kind: str
    joint: int
    gain: float
    offset: float
    anchor: Sequence[float]
    axis: Sequence[float]  # A unit vector and a 0; for a ball, the quaternion of its own axes.


class Link(NamedTuple):
    name: str
    step: int  # The last of those that move it, or -1.
    pose: Sequence[float]  # At rest.


class Rig:
    def __init__(self, joints: Sequence[Joint], links: Sequence[Link], steps: Sequence[Step]):
        self.joints, self.links, self.steps = tuple(joints), tuple(links), tuple(steps)
        self.number_of_link = {link.name: number for number, link in enumerate(links)}
        self.number_of_joint = {joint.name: number for number, joint in enumerate(joints)}
        self.rest = np.array([joint.rest for joint in joints], np.float32)
        self.rest_poses = np.array([link.pose for link in links], np.float64).reshape(-1, 7)
        self._check()

    def _check(self) -> None:
        names = len(self.number_of_link), len(self.number_of_joint)
        if not self.links or names != (len(self.rest_poses), len(self.rest)):
            raise ValueError("a robot needs a link, and each link and joint a name of its own")
        if len(self.steps) > MAX_STEPS:
            raise ValueError(f"{len(self.steps):,} joints is past the limit of {MAX_STEPS:,}")
        for number, step in enumerate(self.steps):
            if not (
                step.kind in KINDS
                and step.parent in range(-1, number)
                and step.joint in range(len(self.joints) - 3 * (step.kind == BALL))
                and {type(step.parent), type(step.joint)} == {int}
                and (len(step.anchor), len(step.axis)) == (3, 4)
                and np.isfinite([step.gain, step.offset, *step.anchor]).all()
                and abs(math.hypot(*step.axis) - 1) < 1e-4
            ):
                raise ValueError(f"a robot cannot move by {step}")
        are_units = abs(np.linalg.norm(self.rest_poses[:, 3:], axis=1) - 1) < 1e-4
        are_known = all(type(k.step) is int and -1 <= k.step < len(self.steps) for k in self.links)
        are_finite = np.isfinite(self.rest).all() and np.isfinite(self.rest_poses).all()
        if not (are_units.all() and are_known and are_finite):
            raise ValueError("each link of a robot needs a pose at rest, and one of its steps")

    def link_of(self, group: str) -> int:
        """Parts whose group names no link go with the first."""
        return self.number_of_link.get(group, 0)

    @cached_property
    def balls(self) -> Array:
        """(B, 4): the joints that make up each quaternion."""
        firsts = [step.joint for step in self.steps if step.kind == BALL]
        return np.array(firsts, np.intp)[:, None] + np.arange(4)

    def moves(self, values: Array) -> Array:
        """(N, L, 7), for (N, J) values of the joints."""
        values = np.ascontiguousarray(values.T, np.float64)
        moves = np.zeros((len(self.steps) + 1, 7, values.shape[1]))
        moves[-1, 6] = 1
        for move, step in zip(moves, self.steps, strict=False):
            before, anchor = moves[step.parent], np.array(step.anchor)[:, None]
            if step.kind == SLIDE:
                shift = np.outer(step.axis[:3], values[step.joint] * step.gain + step.offset)
                move[3:] = before[3:]
            else:
                turn = _turn_of(step, values)
                shift, move[3:] = anchor - turned(turn, anchor), times(before[3:], turn)
            move[:3] = before[:3] + turned(before[3:], shift)
        return moves[[link.step for link in self.links]].transpose(2, 0, 1)

    def poses(self, values: Array) -> Array:
        """(N, L, 7) in the model's space, for (N, J) values of the joints."""
        return chained(self.moves(values), self.rest_poses[None])

    def moves_to(self, poses: Array) -> Array:
        """The moves that take the links to those (N, L, 7) poses."""
        back = inverse(self.rest_poses.T[3:])
        return chained(poses, np.vstack([-turned(back, self.rest_poses.T[:3]), back]).T[None])

    def reach(self, corners: Array) -> float:
        """How far from the origin (L, K, 3) points of each link can get by turns alone."""
        anchors = np.array([*(step.anchor for step in self.steps), (0, 0, 0)])
        distances = np.zeros(len(anchors))
        for number, step in enumerate(self.steps):
            if step.kind == SLIDE:
                anchors[number] = anchors[step.parent]
            apart = math.dist(anchors[number], anchors[step.parent])
            distances[number] = distances[step.parent] + apart
        last = [link.step for link in self.links]
        own = np.linalg.norm(corners - anchors[last, None], axis=2).max(axis=1)
        return float((distances[last] + own).max())

    def __repr__(self) -> str:
        return f"<Rig of {len(self.joints)} joints and {len(self.links)} links>"


def _turn_of(step: Step, values: Array) -> Array:
    if step.kind == BALL:
        own = values[step.joint : step.joint + 4]
        return units(np.vstack([turned(np.array(step.axis)[:, None], own[1:]), own[:1]]))
    half = (values[step.joint] * step.gain + step.offset) / 2
    return np.vstack([np.outer(step.axis[:3], np.sin(half)), np.cos(half)])


# These four take vectors and quaternions along the first axis, which keeps NumPy's loops long.
def times(first: Array, second: Array) -> Array:
    """The turn `second`, and then `first`."""
    (ax, ay, az, aw), (bx, by, bz, bw) = first, second
    return np.array(
        [
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by + ay * bw + az * bx - ax * bz,
            aw * bz + az * bw + ax * by - ay * bx,
            aw * bw - ax * bx - ay * by - az * bz,
        ]
    )


def turned(turn: Array, vector: Array) -> Array:
    (x, y, z, w), (a, b, c) = turn, vector
    u, v, t = y * c - z * b + w * a, z * a - x * c + w * b, x * b - y * a + w * c
    return np.array([a + 2 * (y * t - z * v), b + 2 * (z * u - x * t), c + 2 * (x * v - y * u)])


def inverse(turn: Array) -> Array:
    return np.concatenate([-turn[:3], turn[3:]])


def units(turn: Array) -> Array:
    """One of no length is no turn."""
    length = np.sqrt((turn * turn).sum(axis=0))
    unit: Array = turn / np.where(length > 0, length, 1)
    unit[3] += length == 0
    return unit


def chained(outer: Array, inner: Array) -> Array:
    """The pose `inner`, moved by `outer`. Both have seven numbers along their last axis."""
    outer, inner = outer.T, inner.T
    position = outer[:3] + turned(outer[3:], inner[:3])
    return np.concatenate([position, times(outer[3:], inner[3:])]).T
