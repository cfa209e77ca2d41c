"""Queued instances that ride along a track, where the vertex shader finds their places.

What never changes is a `Convoy`. A frame adds a `Ride`: a few numbers for each train. An instance's
matrix is `world_from_frame @ frame_from_pivot @ pose`. Its frame lies between points of the track,
as a car's body does between its bogies, and its pose is a place in a table.
shaders/deform/ride.glsl says what each number means.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells, Columns


@dataclass(frozen=True, eq=False)
class Riders:
    """The instances of one model, train by train. They all mirror, or none does."""

    trains: Array
    gates: Array  # Each one's place in a ride's `gates`.
    frame_from_pivot: Array  # (N, 4, 4)
    color: Array
    attributes: Columns  # For the shader.
    reach: float  # How far from its frame's origin an instance's origin ever is.
    stretch: float


@dataclass(frozen=True, eq=False)
class Convoy:
    riders: tuple[Riders, ...]
    track: Array  # (stretches, 3, 4)
    poses: Array  # (keys, 3, 4)
    number_count: int  # The most that a ride has.


class Ride(NamedTuple):
    convoy: Convoy
    numbers: Array  # float32. They end with the light: one level for all, or one for each car.
    first_light: int
    gates: Array  # Whether the parts that depend on each show.
    centres: Array  # Of spheres around each train's frames.
    radii: Array
    place: Callable[[Riders, Cells], Columns]  # The columns of some instances, from the CPU.


class RidingColumns(Mapping[str, Array]):
    """Stands for the columns of a queued call, and works them out only if they are read."""

    def __init__(self, ride: Ride, riders: Riders) -> None:
        self.ride, self.riders = ride, riders

    @cached_property
    def _columns(self) -> Columns:
        visible = self.ride.gates.take(self.riders.gates)
        return self.ride.place(self.riders, slice(None)) | {"visible": visible}

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)
