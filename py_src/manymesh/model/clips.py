"""A model's animations, baked to a matrix for each joint at each key, and the meshes they move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manymesh.model.model import Mesh
from manymesh.model.transform import Array

MAX_JOINTS = 65_536


@dataclass(frozen=True, eq=False, repr=False)
class Clip:
    """Its keys lie so close that blending their matrices is as good as blending the motion."""

    times: Array  # Rising seconds, from 0.
    poses: Array  # (keys, joints, 3, 4) model_from_mesh.

    def __post_init__(self) -> None:
        times, poses = self.times, self.poses
        if times.ndim != 1 or poses.shape[:1] != times.shape or poses.shape[2:] != (3, 4):
            raise ValueError(f"a clip cannot have times {times.shape} and poses {poses.shape}")
        rises = poses.size and times[0] == 0 and (times[1:] > times[:-1]).all()
        if not (rises and np.isfinite(times[-1]) and np.isfinite(poses).all()):
            raise ValueError("a clip needs finite poses, at times that rise from 0")

    def pose(self, second: float) -> Array:
        """(joints, 3, 4), looped."""
        times = self.times
        at = float(np.interp(second % (times[-1] or 1), times, np.arange(len(times))))
        first, second_pose = self.poses[int(at)], self.poses[min(int(at) + 1, len(times) - 1)]
        pose: Array = first + (second_pose - first) * (at % 1)
        return pose


class Clips:
    """All of one model's. `baked` starts with the pose at rest, so clip numbers count from 1.

    It may be given as a function, since many who load a model never play it.
    """

    def __init__(
        self, seconds: dict[str, float], baked: Sequence[Clip] | Callable[[], Sequence[Clip]]
    ) -> None:
        self.seconds = {str(name): float(length) for name, length in seconds.items()}
        self._baked = baked if callable(baked) else self._checked(baked)

    @property
    def baked(self) -> Sequence[Clip]:
        if callable(self._baked):
            self._baked = self._checked(self._baked())
        return self._baked

    @property
    def joints(self) -> int:
        return int(self.baked[0].poses.shape[1])

    @cached_property
    def poses(self) -> Array:
        """Those of all clips, in order."""
        return np.concatenate([clip.poses for clip in self.baked], dtype=np.float32)

    def __getstate__(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "_baked": self.baked}

    def _checked(self, baked: Sequence[Clip]) -> list[Clip]:
        joints = {clip.poses.shape[1] if isinstance(clip, Clip) else 0 for clip in baked}
        if len(baked) != len(self.seconds) + 1 or len(joints) != 1 or 0 in joints:
            raise ValueError("clips need a pose at rest, and one clip for each name, all alike")
        return list(baked)


class SkinnedMesh(Mesh):
    """Each vertex follows four joints, by weights that add up to 1. A rigid part has just one."""

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike,
        normals: ArrayLike | None,
        uvs: ArrayLike | None,
        colors: ArrayLike | None,
        joints: Array,
        weights: Array,
        clips: Clips,
    ) -> None:
        plain = Mesh(positions, indices, normals, uvs, colors)
        vars(self).update(vars(plain), positions=plain.positions.astype(np.float32, copy=False))
        vars(self).pop("bounds", None)
        if not (
            isinstance(clips, Clips) and joints.shape == weights.shape == (len(plain.normals), 4)
        ):
            raise ValueError("a skinned mesh needs clips, and four joints and weights to a vertex")
        if not (joints.min() >= 0 and joints.max() < MAX_JOINTS and weights.min() >= 0):
            raise ValueError(f"joints must be from 0 to {MAX_JOINTS - 1}, and weights from 0")
        if not np.allclose(weights.sum(axis=1), 1, atol=1e-3):
            raise ValueError("the weights of each vertex must add up to 1")
        self.joints, self.weights = joints.astype(np.uint16), weights.astype(np.float32)
        self.clips: Clips = clips

    @cached_property
    def joint_boxes(self) -> tuple[Array, Array]:
        """The joints in use, and the (2, joints, 3) box around the vertices that each moves."""
        rows, places = self.weights.nonzero()
        used, joint_of = np.unique(self.joints[rows, places], return_inverse=True)
        order = np.argsort(joint_of, kind="stable")
        starts = joint_of[order].searchsorted(np.arange(len(used))).astype(np.intp)
        points = self.positions[rows[order]]
        return used, np.array([f.reduceat(points, starts) for f in (np.minimum, np.maximum)])

    @cached_property
    def bounds(self) -> Array:
        """[min, max] around every pose of every clip."""
        used, (low, high) = self.joint_boxes
        if used[-1] >= self.clips.joints:
            raise ValueError(f"a mesh follows joint {used[-1]}, which its clips lack")
        centres, halves = moved_boxes(self.clips.poses[:, used], (low + high) / 2, (high - low) / 2)
        ends = (centres - halves).min(axis=(0, 1)), (centres + halves).max(axis=(0, 1))
        return np.array(ends, np.float64)

    def posed(self, clip: int, second: float) -> Array:
        """Its vertices, as the shader moves them."""
        pose = self.clips.baked[min(clip, len(self.clips.seconds))].pose(second)
        matrices = np.einsum("vk,vkij->vij", self.weights, pose[self.joints])
        points: Array = np.einsum("vij,vj->vi", matrices[:, :, :3], self.positions)
        return points + matrices[:, :, 3]  # type: ignore[no-any-return]

    def played(self, playing: Array, time: float) -> Array:
        """The same, from an instance's clip, phase and speed."""
        clip, phase, speed = playing.tolist()
        return self.posed(int(clip), phase + speed * time)


def moved_boxes(poses: Array, centres: Array, halves: Array) -> tuple[Array, Array]:
    """Each joint's box, under each of (keys, joints, 3, 4) poses."""
    moved, reach = poses[..., 3].copy(), np.zeros(poses.shape[:3], poses.dtype)
    for axis in range(3):
        moved += poses[..., axis] * centres[:, axis, None]
        reach += abs(poses[..., axis]) * halves[:, axis, None]
    return moved, reach
