"""A point of view as plain numbers. Everything is relative to the eye, which keeps it small."""

import math
from functools import cached_property
from operator import sub
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.camera import Camera, Vector

# Rounding must not push the farthest geometry past an infinite far plane.
_FAR_MARGIN = 1e-6
_ROOT_HALF = math.sqrt(0.5)
ORIGIN: Vector = (0.0, 0.0, 0.0)
_SIDES = (0, 1), (0, -1), (1, 1), (1, -1), (2, 1), (2, -1)  # Each plane is w plus or minus a row.


class Margin(NamedTuple):
    """How far the planes of a view may turn about its eye, and shift, in world units."""

    turn_rad: float
    shift: float


class View:
    def __init__(
        self,
        eye: Vector,
        clip_from_eye: Array | tuple[float, ...],
        near: float = 0.0,
        far: float = 1.0,
        size_px: tuple[int, int] = (0, 0),
    ) -> None:
        """`clip_from_eye` is a matrix, or its 16 numbers column by column."""
        self.eye: Vector = (float(eye[0]), float(eye[1]), float(eye[2]))
        # Plain floats: on a frame's cold caches, each call into NumPy costs tens of microseconds.
        self.clip_columns = (
            clip_from_eye
            if isinstance(clip_from_eye, tuple)
            else tuple(clip_from_eye.T.ravel().tolist())
        )
        self.near, self.far = near, far
        self.size_px, columns = size_px, self.clip_columns
        self.orthographic = not any(columns[3:12:4])
        x, y, z = columns[2:12:4] if self.orthographic else columns[3:12:4]
        length = math.hypot(x, y, z)
        self.forward: Vector = x / length, y / length, z / length
        # Pixels covered by one unit at a depth of one unit; if orthographic, at any depth.
        self.focal_px = math.hypot(*columns[1:12:4]) * size_px[1] / 2
        self.key = (self.eye, columns, size_px)
        self._planes_from: dict[Vector, list[tuple[float, ...]]] = {}
        self._tests: dict[Vector, tuple[Array, Array]] = {}
        self.axes: tuple[float, ...] = ()  # A camera's view knows these, and its lens.
        self.lens: object = None

    @classmethod
    def of(cls, camera: Camera, size_px: tuple[int, int]) -> "View":
        near, far = camera.clip_range()
        (rx, ry, rz), (ux, uy, uz), (bx, by, bz) = camera.axes()
        tall = 1 / math.tan(math.radians(camera.fov_degrees) / 2)
        wide = tall * size_px[1] / size_px[0]
        if camera.orthographic:
            wide, tall, deep = wide / camera.distance, tall / camera.distance, 2 / (near - far)
            spread, last = 0.0, ((far + near) / (near - far), 1.0)
        else:
            deep = (far + near) / (near - far) if far < math.inf else _FAR_MARGIN - 1
            spread, last = -1.0, (near * (deep - 1), 0.0)
        columns = (
            *(rx * wide, ux * tall, bx * deep, bx * spread),
            *(ry * wide, uy * tall, by * deep, by * spread),
            *(rz * wide, uz * tall, bz * deep, bz * spread),
            *(0.0, 0.0, *last),
        )
        view = cls(camera.state()[0], columns, near, far, size_px)
        view.axes, view.lens = (rx, ry, rz, ux, uy, uz, bx, by, bz), (wide, tall, spread, far)
        return view

    def px_per_unit(self, depth: Any) -> Any:
        """Device pixels that one unit covers at each depth. If orthographic, one number for all."""
        return self.focal_px if self.orthographic else self.focal_px / depth

    def ray(self, ndc_x: float, ndc_y: float) -> tuple[Array, Array]:
        """Its start in the world, and its step for each unit of depth, which near and far limit."""
        clip = self.clip_from_eye
        solved = np.linalg.solve(
            [*clip[:2, :3], self.forward], [ndc_x, ndc_y, not self.orthographic]
        )
        if self.orthographic:
            return self.eye + solved, np.array(self.forward)
        return np.array(self.eye), solved

    def to_clip(self, world: Array) -> Array:
        """(..., 4) clip coordinates of (..., 3) points."""
        clip: Array = (world - self.eye) @ self.clip_from_eye[:, :3].T + self.clip_from_eye[:, 3]
        return clip

    @cached_property
    def clip_from_eye(self) -> Array:
        return np.array(self.clip_columns).reshape(4, 4).T

    def planes_from(self, origin: Vector) -> list[tuple[float, ...]]:
        """The frustum's unit planes, facing inwards, for points relative to `origin`."""
        planes = self._planes_from.get(origin)
        if planes is None:
            x, y, z = origin[0] - self.eye[0], origin[1] - self.eye[1], origin[2] - self.eye[2]
            planes, columns = [], self.clip_columns
            wa, wb, wc, wd = columns[3::4]
            for row, sign in _SIDES if self.far < math.inf else _SIDES[:5]:
                a, b, c, d = columns[row::4]
                a, b, c, d = wa + sign * a, wb + sign * b, wc + sign * c, wd + sign * d
                if size := math.hypot(a, b, c):  # A far plane may be too far for float64 to tell.
                    planes.append(
                        (a / size, b / size, c / size, (d + a * x + b * y + c * z) / size)
                    )
            self._planes_from[origin] = planes
        return planes

    def sees(self, boxes: Array, origin: Vector, margin: Margin | None = None) -> Array:
        """Which of (6, N) boxes, low then high from `origin`, reach inside every plane.

        With a margin, which could do so for any view within that margin of this one.
        """
        to_innermost, offsets = self._tests_from(origin)
        depths = np.minimum.reduce(np.einsum("pi,in->pn", to_innermost, boxes) + offsets)
        if margin:
            corners = abs(boxes - np.array([*map(sub, self.eye, origin)] * 2)[:, None])
            farthest = np.maximum(corners[:3], corners[3:])
            depths += np.sqrt(np.einsum("in,in->n", farthest, farthest)) * margin.turn_rad
        seen: Array = depths >= (-margin.shift if margin else 0)
        return seen

    def margin_from(self, other: "View") -> Margin:
        """A margin of the other view that holds this one, and little more."""
        if self.lens and self.lens == other.lens:  # No plane turns more than the camera does.
            shift = math.dist(self.eye, other.eye) + abs(self.near - other.near)
            return Margin(math.dist(self.axes, other.axes) * _ROOT_HALF, shift)
        turn = shift = 0.0
        planes, others = self.planes_from(other.eye), other.planes_from(other.eye)
        for (a, b, c, d), (p, q, r, s) in zip(planes, others, strict=False):
            turn, shift = max(turn, math.hypot(a - p, b - q, c - r)), max(shift, d - s)
        return Margin(turn if len(planes) == len(others) else math.inf, shift)

    def holds(self, boxes: Array, origin: Vector) -> Array:
        """Which of them lie wholly inside."""
        to_innermost, offsets = self._tests_from(origin)
        depths = np.einsum("pi,in->pn", np.roll(to_innermost, 3, axis=1), boxes) + offsets
        held: Array = np.minimum.reduce(depths) >= 0
        return held

    def _tests_from(self, origin: Vector) -> tuple[Array, Array]:
        """Times a box, plus the offsets: how far inside each plane its innermost corner lies."""
        if (tests := self._tests.get(origin)) is None:
            planes = np.array(self.planes_from(origin))
            normals = planes[:, :3]
            sides = np.concatenate([np.minimum(normals, 0), np.maximum(normals, 0)], axis=1)
            tests = self._tests[origin] = sides, planes[:, 3:]
        return tests

    def through(self, ndc_x: float, ndc_y: float, zoom: float) -> "View":
        """The thin part of this view around one point of the screen."""
        clip = self.clip_from_eye.copy()
        clip[0] = (clip[0] - ndc_x * clip[3]) * zoom
        clip[1] = (clip[1] - ndc_y * clip[3]) * zoom
        return View(self.eye, clip, self.near, self.far)


def boxes_around(centres: Array, radii: Array) -> Array:
    """(6, N) boxes, from (N, 3) centres."""
    boxes = np.empty((2, 3, len(centres)), centres.dtype)
    np.subtract(centres.T, radii, out=boxes[0])
    np.add(centres.T, radii, out=boxes[1])
    return boxes.reshape(6, -1)
