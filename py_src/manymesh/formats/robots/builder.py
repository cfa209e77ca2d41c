"""Puts a robot together from links, joints and shapes, each given in its own link's frame."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from manymesh.formats import limits
from manymesh.model.joining import joined
from manymesh.model.model import Model, Part
from manymesh.model.problems import FormatError, Problem
from manymesh.model.rig import BALL, SLIDE, TURN, Joint, Link, Rig, Step
from manymesh.model.transform import Array, about_axis, decompose

Vector = Sequence[float] | Array
_ORIGIN = 0.0, 0.0, 0.0


class RobotBuilder:
    """A link comes after its parent, and its motions come before its children."""

    def __init__(self, file: str) -> None:
        self._file, self._triangles = file, 0
        self.joints: list[Joint] = []
        self._frames: dict[str, Array] = {}  # model_from_link, at rest.
        self._last_steps: dict[str, int] = {}
        self._steps: list[Step] = []
        self._parts: dict[str, list[Part]] = {}

    def add_link(self, name: str, parent: str | None, parent_from_link: Array) -> None:
        above = np.eye(4) if parent is None else self._frames[parent]
        self._frames[name], self._parts[name] = above @ parent_from_link, []
        self._last_steps[name] = -1 if parent is None else self._last_steps[parent]

    def add_motion(
        self,
        link: str,
        kind: str,
        joint: int,
        axis: Vector,
        anchor: Vector = _ORIGIN,
        gain: float = 1.0,
    ) -> None:
        """A turn or a slide. The link is where it was added while the joint is at rest."""
        frame, offset = self._frames[link], -gain * self.joints[joint].rest
        along = frame[:3, :3] @ axis
        self._add_step(link, kind, joint, gain, offset, anchor, [*along / np.linalg.norm(along), 0])

    def add_ball(self, link: str, joint: int, anchor: Vector = _ORIGIN) -> None:
        self._add_step(link, BALL, joint, 1, 0, anchor, _quaternion(self._frames[link]))

    def add_free(self, link: str, joint: int) -> None:
        """Seven joints give its pose in a frame above it. It was added as they have it at rest."""
        w, *vector = (each.rest for each in self.joints[joint + 3 : joint + 7])
        own, sine = self._frames[link], float(np.linalg.norm(vector))
        angle, axis = 2 * np.arctan2(sine, w), np.divide(vector, sine) if sine else (1, 0, 0)
        self._frames[link] = own @ about_axis(axis, -angle)
        for number, along in enumerate(np.eye(3)):
            self.add_motion(link, SLIDE, joint + number, along)
        self.add_ball(link, joint + 3)
        if sine:  # The quaternion counts from no turn at all, so the turn at rest is taken back.
            self._add_step(link, TURN, joint, 0, -angle, _ORIGIN, [*own[:3, :3] @ axis, 0])
        self._frames[link] = own

    def add_shape(self, link: str, parts: Iterable[Part], link_from_shape: Array) -> None:
        """Its vertices move into the model's space, which spares the shader a placement."""
        for part in parts:
            self._triangles += len(part.mesh.indices) * part.copies
            limits.check(self._file, self._triangles, limits.TRIANGLES, "triangles")
            own = np.eye(4)[None] if part.placements is None else part.placements
            placements = self._frames[link] @ link_from_shape @ own
            if not abs(placements).max() * max(abs(part.mesh.bounds).max(), 1) <= limits.COORDINATE:
                raise FormatError(self._file, f"a shape of {link!r} is too large, or too far away")
            if part.colors is None:
                part = Part(joined([part.mesh] * part.copies, placements), part.material, link)
            else:
                part = replace(part, group=link, placements=placements, skinned=None)
            self._parts[link].append(part)

    def model(self, name: str, links: Iterable[str], problems: Iterable[Problem]) -> Model:
        """With its links in that order."""
        poses = {link: self._frames[link] for link in links}
        listed = [
            Link(link, self._last_steps[link], (*frame[:3, 3].tolist(), *_quaternion(frame)))
            for link, frame in poses.items()
        ]
        try:
            rig = Rig(self.joints, listed, self._steps)
        except ValueError as error:
            raise FormatError(self._file, str(error)) from None
        parts = (part for link in poses for part in self._parts[link])
        return Model(parts, name, dict.fromkeys(problems), rig)

    def _add_step(
        self,
        link: str,
        kind: str,
        joint: int,
        gain: float,
        offset: float,
        anchor: Vector,
        axis: Vector,
    ) -> None:
        point = tuple((self._frames[link] @ [*anchor, 1])[:3].tolist())
        about = float(gain), float(offset), point, tuple(map(float, axis))
        self._steps.append(Step(self._last_steps[link], kind, int(joint), *about))
        self._last_steps[link] = len(self._steps) - 1


def several(name: str, kind: str, rest: Iterable[float]) -> list[Joint]:
    """The values of a "ball" or a "free" joint, in MuJoCo's order."""
    places = [Joint(f"{name}.{axis}") for axis in "xyz" if kind == "free"]
    joints = places + [Joint(f"{name}.q{part}", -1.0, 1.0) for part in "wxyz"]
    return [joint._replace(rest=float(at)) for joint, at in zip(joints, rest, strict=False)]


def _quaternion(frame: Array) -> list[float]:
    rounded = decompose(frame[None, :3, :3])[0][0].astype(np.float64)
    return (rounded / np.linalg.norm(rounded)).tolist()  # type: ignore[no-any-return]
