"""A model's animations, baked to joints' matrices and morph weights, and the meshes they move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from manymesh.model.model import Mesh
from manymesh.model.transform import Array

MAX_JOINTS = 65_536
MAX_MORPH_ENTRIES = 4_000_000  # Of one mesh. The shader counts their texels in a float32.


@dataclass(frozen=True, eq=False, repr=False)
class Clip:
    """Its keys lie so close that blending their matrices is as good as blending the motion."""

    times: Array  # Rising seconds, from 0.
    poses: Array  # (keys, joints, 3, 4) model_from_mesh.
    weights: Array | None = None  # (keys, slots): how far each morph weight is from its rest.

    def __post_init__(self) -> None:
        times, poses, weights = self.times, self.poses, self.weights
        if weights is not None and not (
            weights.ndim == 2 and len(weights) == len(times) and np.isfinite(weights).all()
        ):
            raise ValueError("a clip needs finite morph weights, in a row for each key")
        if times.ndim != 1 or poses.shape[:1] != times.shape or poses.shape[2:] != (3, 4):
            raise ValueError(f"a clip cannot have times {times.shape} and poses {poses.shape}")
        rises = poses.size and times[0] == 0 and (times[1:] > times[:-1]).all()
        if not (rises and np.isfinite(times[-1]) and np.isfinite(poses).all()):
            raise ValueError("a clip needs finite poses, at times that rise from 0")

    @cached_property
    def rows(self) -> Array:
        """For each key: the numbers of its matrices, and then its weights."""
        flat = self.poses.reshape(len(self.times), -1)
        return flat if self.weights is None else np.hstack([flat, self.weights])

    def row(self, second: float) -> Array:
        """A blend of two of those, looped."""
        times = self.times
        at = float(np.interp(second % (times[-1] or 1), times, np.arange(len(times))))
        before, after = self.rows[int(at)], self.rows[min(int(at) + 1, len(times) - 1)]
        row: Array = before + (after - before) * (at % 1)
        return row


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
    def rows(self) -> Array:
        """Those of all clips, in order."""
        return np.concatenate([clip.rows for clip in self.baked], dtype=np.float32)

    def split(self, rows: Array) -> tuple[Array, Array]:
        """One or many rows, as matrices and as weights."""
        matrices, weights = np.split(rows, [12 * self.joints], axis=-1)
        return matrices.reshape(*rows.shape[:-1], -1, 3, 4), weights

    def __getstate__(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "_baked": self.baked}

    def _checked(self, baked: Sequence[Clip]) -> list[Clip]:
        sizes = {(c.poses.shape[1], c.rows.shape[1]) if isinstance(c, Clip) else 0 for c in baked}
        if len(baked) != len(self.seconds) + 1 or len(sizes) != 1 or not all(sizes):
            raise ValueError("clips need a pose at rest, and one clip for each name, all alike")
        return list(baked)


@dataclass(frozen=True, eq=False, repr=False)
class Morphs:
    """What a weight of 1 adds. There is an entry for each vertex that each target changes."""

    vertices: Array  # They never descend.
    slots: Array  # Among a clip's weights.
    shifts: Array  # (entries, 3), for the position.
    turns: Array  # And for the normal.

    def __post_init__(self) -> None:
        vertices, slots, shifts, turns = vars(self).values()
        if not (
            0 < len(vertices) <= MAX_MORPH_ENTRIES
            and all(each.shape == (len(vertices),) for each in (vertices, slots))
            and all(each.dtype.kind == "i" and each.min() >= 0 for each in (vertices, slots))
            and all(e.shape == (len(vertices), 3) and np.isfinite(e).all() for e in (shifts, turns))
            and (vertices[1:] >= vertices[:-1]).all()
        ):
            raise ValueError("morph targets need finite changes, in the order of their vertices")

    @classmethod
    def joined(cls, blocks: Sequence[tuple[Array, ...]]) -> "Morphs | None":
        """From blocks of entries in any order; None if there are none."""
        if not any(len(block[0]) for block in blocks):
            return None
        columns = [*map(np.concatenate, zip(*blocks, strict=True))]
        order, types = columns[0].argsort(kind="stable"), ("i4", "i4", "f4", "f4")
        return cls(*(each[order].astype(kind) for each, kind in zip(columns, types, strict=True)))

    def summed(self, shifts: Array, vertex_count: int) -> Array:
        """From a row for each entry to one for each vertex."""
        return np.column_stack([np.bincount(self.vertices, x, vertex_count) for x in shifts.T])


class SkinnedMesh(Mesh):
    """Each vertex follows four joints, by weights that add up to 1. A rigid part has just one.

    Any morph targets move it before they do.
    """

    deformer = "skin"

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
        morphs: Morphs | None = None,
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
        if not (
            morphs is None or (isinstance(morphs, Morphs) and morphs.vertices[-1] < len(joints))
        ):
            raise ValueError("morph targets must move the mesh's own vertices")
        self.clips: Clips = clips
        self.morphs, self.deforms = morphs, morphs is not None

    @cached_property
    def joint_boxes(self) -> tuple[Array, Array]:
        """The joints in use, and the (2, joints, 3) box around the vertices that each moves."""
        return self._joint_boxes(self.positions, self.positions)

    def _joint_boxes(self, lows: Array, highs: Array) -> tuple[Array, Array]:
        rows, places = self.weights.nonzero()
        used, joint_of = np.unique(self.joints[rows, places], return_inverse=True)
        order = np.argsort(joint_of, kind="stable")
        starts = joint_of[order].searchsorted(np.arange(len(used))).astype(np.intp)
        ends = (np.minimum, lows), (np.maximum, highs)
        return used, np.array([f.reduceat(points[rows[order]], starts) for f, points in ends])

    @cached_property
    def bounds(self) -> Array:
        """[min, max] around every pose of every clip."""
        (used, (low, high)), (poses, weights) = self.joint_boxes, self.clips.split(self.clips.rows)
        if morphs := self.morphs:
            if (slot := morphs.slots.max()) >= weights.shape[1]:
                raise ValueError(f"a mesh follows morph weight {slot}, which its clips lack")
            ends = [
                morphs.shifts * f(axis=0)[morphs.slots, None] for f in (weights.min, weights.max)
            ]
            moves = (morphs.summed(f(*ends), len(self.positions)) for f in (np.minimum, np.maximum))
            _, (low, high) = self._joint_boxes(*(self.positions + each for each in moves))
        if used[-1] >= self.clips.joints:
            raise ValueError(f"a mesh follows joint {used[-1]}, which its clips lack")
        centres, halves = moved_boxes(poses[:, used], (low + high) / 2, (high - low) / 2)
        box = (centres - halves).min(axis=(0, 1)), (centres + halves).max(axis=(0, 1))
        return np.array(box, np.float64)

    def posed(self, clip: int, second: float) -> Array:
        """Its vertices, as the shader moves them."""
        return self._moved_by(*self._pose(clip, second))

    def played(self, playing: Array, time: float) -> Array:
        """The same, from an instance's clip, phase and speed, and then the fields of its fade."""
        clip, phase, speed, old, old_phase, old_speed, began, seconds, target = playing.tolist()
        pose, weights = self._pose(clip, phase + speed * time)
        if seconds > 0 and target == clip and (left := min(1 - (time - began) / seconds, 1)) > 0:
            from manymesh.model.screw import screwed

            old_pose, old_weights = self._pose(old, old_phase + old_speed * time)
            pose, weights = screwed(pose, old_pose, left), weights + (old_weights - weights) * left
        return self._moved_by(pose, weights)

    def _pose(self, clip: float, second: float) -> tuple[Array, Array]:
        clips = self.clips
        return clips.split(clips.baked[min(max(int(clip), 0), len(clips.seconds))].row(second))

    def _moved_by(self, pose: Array, weights: Array) -> Array:
        positions = self.positions
        if morphs := self.morphs:
            shifts = morphs.shifts * weights[morphs.slots, None]
            positions = positions + morphs.summed(shifts, len(positions))
        matrices = np.einsum("vk,vkij->vij", self.weights, pose[self.joints])
        points: Array = np.einsum("vij,vj->vi", matrices[:, :, :3], positions)
        return points + matrices[:, :, 3]  # type: ignore[no-any-return]


def moved_boxes(poses: Array, centres: Array, halves: Array) -> tuple[Array, Array]:
    """Each joint's box, under each of (keys, joints, 3, 4) poses."""
    moved, reach = poses[..., 3].copy(), np.zeros(poses.shape[:3], poses.dtype)
    for axis in range(3):
        moved += poses[..., axis] * centres[:, axis, None]
        reach += abs(poses[..., axis]) * halves[:, axis, None]
    return moved, reach
