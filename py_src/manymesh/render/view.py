"""A point of view as plain numbers. Everything is relative to the eye, which keeps it small."""

import math
import struct
from functools import cached_property

import numpy as np

from manymesh.model.color import linear_from_srgb
from manymesh.model.transform import Array
from manymesh.scene.camera import Camera, Vector
from manymesh.scene.light import Light

# Rounding must not push the farthest geometry past an infinite far plane.
_FAR_MARGIN = 1e-6
_FLOAT32_VECTOR = struct.Struct("3f")
_PLANES_FROM_CLIP = np.array(
    [[1, 0, 0, 1], [-1, 0, 0, 1], [0, 1, 0, 1], [0, -1, 0, 1], [0, 0, 1, 1], [0, 0, -1, 1]], float
)


class View:
    def __init__(
        self,
        eye: Vector,
        clip_from_eye: Array | tuple[float, ...],
        near: float = 0.0,
        far: float = 1.0,
        focal_px: float = 0.0,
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
        self.focal_px = focal_px  # Pixels covered by one unit at a distance of one unit.
        self.key = (self.eye, self.clip_columns, focal_px)
        self._planes_from: dict[Vector, list[tuple[float, ...]]] = {}
        self._eyes: dict[Vector, tuple[tuple[float, ...], tuple[float, ...]]] = {}

    @classmethod
    def of(cls, camera: Camera, size_px: tuple[int, int]) -> "View":
        near, far = camera.clip_range()
        (rx, ry, rz), (ux, uy, uz), (bx, by, bz) = camera.axes()
        tall = 1 / math.tan(math.radians(camera.fov_degrees) / 2)
        wide = tall * size_px[1] / size_px[0]
        deep = (far + near) / (near - far) if far < math.inf else _FAR_MARGIN - 1
        columns = (
            *(rx * wide, ux * tall, bx * deep, -bx),
            *(ry * wide, uy * tall, by * deep, -by),
            *(rz * wide, uz * tall, bz * deep, -bz),
            *(0.0, 0.0, near * (deep - 1), 0.0),
        )
        return cls(camera.state()[0], columns, near, far, tall * size_px[1] / 2)

    @cached_property
    def clip_from_eye(self) -> Array:
        return np.array(self.clip_columns).reshape(4, 4).T

    @cached_property
    def planes(self) -> Array:
        """(P, 4) unit planes of the frustum, facing inwards."""
        planes = _PLANES_FROM_CLIP[: 6 if self.far < math.inf else 5] @ self.clip_from_eye
        normals = planes[:, :3]
        unit: Array = planes / np.sqrt(np.einsum("ij,ij->i", normals, normals))[:, None]
        return unit

    def planes_from(self, origin: Vector) -> list[tuple[float, ...]]:
        """Each plane for points relative to `origin`, followed by its normal's magnitudes."""
        planes = self._planes_from.get(origin)
        if planes is None:
            x, y, z = origin[0] - self.eye[0], origin[1] - self.eye[1], origin[2] - self.eye[2]
            planes = self._planes_from[origin] = [
                (a, b, c, d + a * x + b * y + c * z, abs(a), abs(b), abs(c))
                for a, b, c, d in self.planes.tolist()
            ]
        return planes

    @cached_property
    def box_planes(self) -> Array:
        """Times a box's (low, high), the depth inside each plane of its innermost corner."""
        normals = self.planes[:, :3]
        return np.concatenate([np.minimum(normals, 0), np.maximum(normals, 0)], axis=1)

    def sees_spheres(self, centres: Array, radii: Array) -> Array:
        """For (3, N) centres relative to the eye."""
        depths = np.einsum("pi,in->pn", self.planes[:, :3], centres)
        depths += self.planes[:, 3:]
        seen: Array = depths.min(axis=0) >= -radii
        return seen

    def split_eye(self, origin: Vector) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The eye from `origin`, as float32 values and what they leave over."""
        if origin not in self._eyes:
            exact = [self.eye[axis] - origin[axis] for axis in range(3)]
            high = _FLOAT32_VECTOR.unpack(_FLOAT32_VECTOR.pack(*exact))
            low = exact[0] - high[0], exact[1] - high[1], exact[2] - high[2]
            self._eyes[origin] = high, low
        return self._eyes[origin]

    def through(self, ndc_x: float, ndc_y: float, zoom: float) -> "View":
        """The thin part of this view around one point of the screen."""
        clip = self.clip_from_eye.copy()
        clip[0] = (clip[0] - ndc_x * clip[3]) * zoom
        clip[1] = (clip[1] - ndc_y * clip[3]) * zoom
        return View(self.eye, clip, self.near, self.far)


def light_block(light: Light, up: Vector) -> Array:
    """The end of the View block in shaders/view.glsl."""
    block = np.zeros((6, 4), np.float32)
    colors = light.sun_color, light.sky_color, light.ground_color, light.block_color
    intensities = light.sun_intensity, light.sky_intensity, light.sky_intensity, 1.0
    block[0, :3], block[1, :3] = light.sun_direction, up
    block[2:, :3] = linear_from_srgb(colors) * np.array(intensities)[:, None]
    return block
