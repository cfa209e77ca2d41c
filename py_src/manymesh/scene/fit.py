"""Moves a camera, without turning it, until what it looks at fills the picture."""

import math
from functools import partial
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.flat_data import face_flat_data
from manymesh.scene.reach import Reach, points_reach, scene_reach

FILL = 0.9  # Of the tighter side.
WHOLE_PICTURE = -1.0, -1.0, 1.0, 1.0
_LEAST_GAP = 0.25  # Before the nearest point, as a share of its way to the middle.

Room = tuple[float, float, float, float]  # Left, bottom, right and top, each from -1 to 1.


def fit_scene(scene: Any, contents: Any, box: Array, aspect: float) -> None:
    face_flat_data(scene)
    fit(scene.camera, reach_of(contents, box), aspect)


def reach_of(contents: Any, box: Array) -> Reach:
    """Of a scene with that box, less what its cuts take."""
    whole = partial(scene_reach, contents)
    if not contents.planes:
        return whole
    from manymesh.scene.cuts import corners_left

    if not len(corners := corners_left(contents.planes, box)):
        return whole
    return lambda directions: np.minimum(whole(directions), points_reach(corners, directions))


def fit(
    camera: Any,
    reach: Reach,
    aspect: float,
    room: Room = WHOLE_PICTURE,
    fill: float = FILL,
) -> None:
    """Centres it in that part of the picture. The target lies halfway through its depth.

    Each edge of the room is a plane through the eye, so the eye is where the planes that touch
    the scene meet. The looser pair of planes is narrowed until it touches too.
    """
    axes, slope = np.array(camera.axes()), math.tan(math.radians(camera.fov_degrees) / 2)
    low, high = np.reshape(room, (2, 2)) * (slope * aspect, slope)
    middle, half = (high + low) / 2, (high - low) / 2 * fill
    # For planes that are closed and open; on the high side and the low one; across and up.
    signs = np.array([[1], [-1]])
    slopes = np.array([signs * middle, signs * middle + half]) * (not camera.orthographic)
    normals = signs[..., None] * axes[:2] + slopes[..., None] * axes[2]
    directions = np.vstack([normals.reshape(-1, 3), axes[2], -axes[2]])
    reaches = reach(directions)
    centre = axes[2] * (reaches[8] - reaches[9]) / 2
    reaches = reaches - directions @ centre
    ends, nearest = reaches[:8].reshape(2, 2, 2), reaches[8]
    (closed, opened), offsets = ends.sum(axis=1) / 2, (ends[:, 0] - ends[:, 1]) / 2
    distance = (opened / half).max()
    if not camera.orthographic:
        distance = max(distance, nearest * (1 + _LEAST_GAP))
    if not distance > 1e-11 * (far := abs(offsets).max() + abs(centre).max()):  # A single point.
        distance = max(1.0, 1e-6 * far)
    spare = np.maximum(distance * half - opened, 0)
    share = closed / np.maximum(closed + spare, 1e-300)
    shift = offsets[0] + share * (offsets[1] - offsets[0]) - middle * distance
    target = centre + shift @ axes[:2]
    camera.look_at(target, target + axes[2] * distance)
