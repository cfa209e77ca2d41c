"""Instances that ride along a track, where the vertex shader finds their places.

What never changes is a `Convoy`. A frame adds a `Ride`: a few numbers for each train. An instance's
matrix is `world_from_frame @ frame_from_pivot @ pose`. Its frame lies between points of the track,
as a car's body does between its bogies, and its pose is a place in a table.
shaders/deform/ride.glsl says what each number means.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells, Columns


@dataclass(frozen=True, eq=False)
class Riders:
    """The instances of one model, train by train."""

    trains: Array
    gates: Array  # Each one's place in the table of the parts' conditions.
    frame_from_pivot: Array  # (N, 4, 4)
    color: Array
    attributes: Columns  # For the shader.
    reach: float  # How far from its frame's origin an instance's origin ever is.
    stretch: float


@dataclass(frozen=True, eq=False)
class Convoy:
    track: Array  # (stretches, 3, 4)
    poses: Array  # (keys, 3, 4)
    number_count: int  # The most that a ride has.
    first_light: int
    # Around each train's frames, for as long as its head is within so many metres of a distance.
    spheres: Callable[[Array, float], tuple[Array, Array]]


class Ride(NamedTuple):
    convoy: Convoy
    head: Array  # Each train's distance along its track.
    numbers: Array  # float32. They end with the light: one level for all, or one for each car.
    place: Callable[[Riders, Cells], Columns]  # The columns of some instances, from the CPU.
