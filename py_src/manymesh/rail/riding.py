"""The deformer that places a large fleet, and the call that brings it to a renderer."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from manymesh.gpu.counted import Counted
from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.table import Table
from manymesh.model.transform import Array, transformed
from manymesh.rail.ride import Convoy, Ride, Riders
from manymesh.render.deform.deformer import Deformer
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import ATTRIBUTE, FIELDS

_PADDING_METRES = 64  # A train runs this far before the bounds have to follow it.
_VERSIONS = count()


class RidingColumns(Mapping[str, Array]):
    """Stands for the columns of a queued call. A renderer keeps its instances from frame to frame,
    and the columns are worked out only for whoever else reads them."""

    def __init__(self, ride: Ride, riders: Riders, visible: Array) -> None:
        self.ride, self.riders, self.visible = ride, riders, visible
        self.identity = ride.convoy, riders

    def kept(
        self, pivot: Array | None, shared: Counted[Any], turn: int
    ) -> tuple[Columns, Deformer]:
        riders, matrices = self.riders, self.riders.frame_from_pivot.astype(np.float32)
        columns = {"position": matrices[:, :3, 3], "linear": matrices[:, :3, :3]}
        columns |= {ATTRIBUTE + name: rows for name, rows in riders.attributes.items()}
        return columns | {"color": riders.color}, Riding(self, pivot, shared, turn)

    @cached_property
    def _columns(self) -> Columns:
        color = {"color": self.riders.color, "visible": self.visible}
        return self.ride.place(self.riders, slice(None)) | color

    def __getitem__(self, name: str) -> Array:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)


class _Journey:
    """What the parts of one fleet share in a renderer: their tables, and each train's bounds."""

    def __init__(self, convoy: Convoy) -> None:
        self.convoy, self.reach_version = convoy, 0
        self.tables: tuple[Table, Table, int] | None = None  # With a slot among the values.
        self._ride: Ride | None = None
        self._bounded_head: Array | None = None

    def follow(self, ride: Ride, device: Device | None) -> int:
        """Returns the bytes sent."""
        if ride is self._ride:
            return 0
        convoy, head, sent_bytes = self.convoy, self._bounded_head, 0
        if head is None or np.maximum.reduce(abs(ride.head - head)) > _PADDING_METRES:
            self.centres, self.radii = convoy.spheres(ride.head, _PADDING_METRES)
            self._bounded_head, self.reach_version = ride.head, next(_VERSIONS)
        if device:
            if self.tables is None:
                texels = np.concatenate([convoy.track, convoy.poses], dtype=np.float32)
                fixed, numbers = Table(device, 3 * len(texels)), -(-convoy.number_count // 4)
                self.tables = fixed, Table(device, numbers), device.values.allocate()
                sent_bytes = fixed.write(0, texels)
            device.values.write(self.tables[2], convoy.first_light, len(ride.numbers) - 1)
            sent_bytes += self.tables[1].write(0, ride.numbers)
        self._ride = ride
        return sent_bytes

    def release(self) -> None:
        if self.tables:
            fixed, numbers, slot = self.tables
            fixed.release(), numbers.release(), fixed.device.values.free(slot)  # type: ignore[func-returns-value]


class Riding(Deformer):
    follows_time = False

    def __init__(
        self, columns: RidingColumns, pivot: Array | None, shared: Counted[_Journey], turn: int
    ) -> None:
        self._ride, self._riders = columns.ride, columns.riders
        self._pivot = np.zeros(3) if pivot is None else pivot
        self._is_pivoted, self._shared, self._turn = pivot is not None, shared, turn
        self._journey: _Journey | None = None
        self._visible: Array | None = None
        self.modules = (Module("deform/ride.glsl", gives=("mm_linear", "mm_light")),)
        if "mm_posing" in columns.riders.attributes:
            self.modules += (Module("deform/ride_pose.glsl"),)

    def follow(self, columns: RidingColumns) -> Columns:
        self.pose_version += columns.ride.numbers.tobytes() != self._ride.numbers.tobytes()
        self._ride = columns.ride
        if columns.visible is self._visible:
            return {}
        self._visible = columns.visible
        return {"visible": columns.visible}

    def advance(self, time: float, device: Device | None, allowance_bytes: float) -> int:
        if self._journey is None:
            convoy = self._ride.convoy
            self._journey = self._shared.take(
                (convoy, self._turn, device), lambda: _Journey(convoy)
            )
        sent_bytes = self._journey.follow(self._ride, device)
        self.reach_version = self._journey.reach_version
        return sent_bytes

    def code(self, program: Program) -> bytes:
        assert self._journey and self._journey.tables
        fixed, numbers, slot = self._journey.tables
        first_pose, trains = 3 * len(self._ride.convoy.track), len(self._ride.head)
        return (
            program.texture("mm_ride_table", fixed.handle)
            + program.texture("mm_ride_numbers", numbers.handle)
            + program.uniform(
                "mm_ride_shape", (fixed.row_bits, numbers.row_bits, first_pose, trains)
            )
            + program.uniform("mm_ride_pivot", self._pivot.tolist())
            + program.uniform_at("mm_ride_lights", slot, 2)
        )

    def reach(self, serials: Array, centres: Array, scales: Array) -> tuple[Array, Array, Array]:
        assert self._journey
        riders, trains = self._riders, self._riders.trains.take(serials)
        beyond = riders.reach + riders.stretch * math.hypot(*self._pivot)
        travel = self._journey.radii.take(trains) + beyond
        return self._journey.centres.take(trains, axis=0), np.array([riders.stretch]), travel

    def pose(self, values: Columns, serials: Array) -> None:
        placed = self._ride.place(self._riders, serials)
        for name in self._riders.attributes:  # Nothing reads them once it is placed.
            values.pop(ATTRIBUTE + name, None)
        values["position"] = placed["position"]
        if self._is_pivoted:
            values["position"] = placed["position"] + transformed(placed["linear"], self._pivot).T
        for name in placed.keys() - {"position"}:
            values[name] = FIELDS[name].pack(placed[name])

    def release(self) -> None:
        if self._journey:
            self._shared.let_go(self._journey)
        self._journey = None
