"""Draws queued instances that ride a track. Their records stay on the GPU from frame to frame."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.geometry import MeshBuffers, VertexArray
from manymesh.gpu.layout import Layout
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.table import Table
from manymesh.gpu.uploader import Uploader
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedModel, PreparedPart, Registry
from manymesh.render.draw import classes
from manymesh.render.draw.payload import Payload, general_layout
from manymesh.render.draw.queued import QueuedFrame, payload_of
from manymesh.render.draw.routing import Records, Routes, path_of
from manymesh.render.draw.stream import Stream
from manymesh.render.shading import deformers
from manymesh.render.shading.variant import Style
from manymesh.render.upload.pending import merge_rows
from manymesh.render.view import ORIGIN, View, boxes_around
from manymesh.scene.contents import Queued
from manymesh.scene.reasons import DrawPath
from manymesh.scene.sets.fields import ATTRIBUTE
from manymesh.scene.sets.motion.ride import Convoy, Ride, Riders

_MOST_RUNS = 16

Calls = list[tuple[Queued, Riders, PreparedModel]]


class _Place(NamedTuple):
    """Where some riders' records lie."""

    layout: Layout
    first: int
    number: int  # Their class.


class _Poses(NamedTuple):
    modules: tuple[Module, ...]
    code: Any


class _Plan(NamedTuple):
    """What one view draws, for as long as it sees the same trains, with the same gates open."""

    source: object
    routes: Routes
    loose: list[tuple[int, list[PreparedPart], Array]]  # A call, parts for the CPU, and rows.


class PreparedConvoy:
    def __init__(self, device: Device, convoy: Convoy) -> None:
        self._device, self._convoy = device, convoy
        self._stream, self._slot = Stream(device), device.values.allocate()
        self._plans: dict[tuple[Style, int], _Plan] = {}
        self._places = {riders: self._pack(riders) for riders in convoy.riders}
        texels = np.concatenate([convoy.track, convoy.poses], dtype=np.float32).reshape(-1, 4)
        self._table = Table(device, len(texels))
        self._numbers = Table(device, -(-convoy.number_count // 4))
        self._unsent_bytes = self._table.write(0, texels) + self._stream.upload(Uploader(device.gl))

    def send(self, ride: Ride, origin: tuple[float, ...]) -> int:
        """Returns the bytes that went up."""
        high = np.array(origin, np.float32).tolist()
        low = [exact - rounded for exact, rounded in zip(origin, high, strict=True)]
        self._device.values.write(self._slot, *high, ride.first_light, *low, len(ride.numbers) - 1)
        sent_bytes = self._numbers.write(0, ride.numbers.reshape(-1, 4)) + self._unsent_bytes
        self._unsent_bytes = 0
        return sent_bytes

    def add_routes(
        self, routes: Routes, ride: Ride, calls: Calls, seen: Array, style: Style, eye_slot: int
    ) -> None:
        source = seen.tobytes(), ride.gates.tobytes(), [call[1:] for call in calls]
        plan = self._plans.get((style, eye_slot))
        if plan is None or plan.source != source:
            plan = self._plans[style, eye_slot] = _Plan(source, Routes(), [])
            for index, (_, riders, model) in enumerate(calls):
                rows = np.flatnonzero(seen.take(riders.trains) & ride.gates.take(riders.gates))
                if len(rows) and (
                    loose := self._plan(plan, ride, riders, model, rows, style, eye_slot)
                ):
                    plan.loose.append((index, loose, rows))
        routes.draws += plan.routes.draws
        routes.instances += plan.routes.instances
        for index, parts, rows in plan.loose:
            call, riders, model = calls[index]
            values = partial(_payload, call, ride, riders, rows, model.pivot)
            routes.add(parts, self._places[riders].number, style, None, values)

    def forget_draws(self, meshes: set[MeshBuffers]) -> None:
        self._plans.clear()
        self._stream.forget(meshes)

    def release(self) -> None:
        for each in self._stream, self._table, self._numbers:
            each.release()
        self._device.values.free(self._slot)

    def _pack(self, riders: Riders) -> _Place:
        matrices = riders.frame_from_pivot
        columns = {"position": matrices[:, :3, 3], "linear": matrices[:, :3, :3]}
        columns |= {ATTRIBUTE + name: rows for name, rows in riders.attributes.items()}
        call: Any = None, "", len(matrices), columns | {"color": riders.color}, True, None
        payload = payload_of(Queued(*call), None)
        layout = general_layout(payload.widths, True)
        first, records = self._stream.reserve(layout, payload.size)
        payload.pack(records, ORIGIN)
        return _Place(layout, first, int(classes.of_payload(payload)[0]))

    def _plan(
        self,
        plan: _Plan,
        ride: Ride,
        riders: Riders,
        model: PreparedModel,
        rows: Array,
        style: Style,
        eye_slot: int,
    ) -> list[PreparedPart]:
        """Adds the instanced draws of these rows, and returns the parts that they leave."""
        layout, first, number = self._places[riders]
        steps = np.diff(rows)
        least = np.sort(steps)[-_MOST_RUNS] if len(steps) >= _MOST_RUNS else 1
        runs = merge_rows(rows + first, steps > least)
        posed = bool(riders.attributes["mm_posing"].any())
        code = partial(self._code, len(ride.radii), model.pivot)
        poses: Any = _Poses(deformers.ride(posed), code)
        vertex_array = partial(self._vertex_array, layout)
        records = Records(layout, vertex_array, runs, len(rows), eye_slot, poses=poses)
        paths = {part: path_of(part, number, style.instancing)[0] for part in model.drawn}
        instanced = [part for part, path in paths.items() if path is DrawPath.INSTANCED]
        plan.routes.instances += len(rows) * model.copies
        plan.routes.add(instanced, number, style, records, _never)
        return [part for part in paths if part not in instanced and style.draws(part)]

    def _vertex_array(self, layout: Layout, part: PreparedPart, runs: Array) -> VertexArray:
        return self._stream.vertex_array(part.buffers, layout, part.copies)

    def _code(self, trains: int, pivot: Array | None, program: Program) -> bytes:
        shape = self._table.row_bits, self._numbers.row_bits, 3 * len(self._convoy.track), trains
        return (
            program.texture("mm_ride_table", self._table.handle)
            + program.texture("mm_ride_numbers", self._numbers.handle)
            + program.uniform("mm_ride_shape", shape)
            + program.uniform("mm_ride_pivot", ORIGIN if pivot is None else pivot.tolist())
            + program.uniform_at("mm_ride_origin_high", self._slot, 4)
            + program.uniform_at("mm_ride_origin_low", self._slot + 4, 4)
        )


def _never() -> Payload:
    raise AssertionError("an instanced draw needs no values")


def _payload(call: Queued, ride: Ride, riders: Riders, rows: Array, pivot: Array | None) -> Payload:
    some = call._replace(count=len(rows), columns=ride.place(riders, rows))
    return payload_of(some, pivot)._replace(serial=rows.astype(np.uint32))


class Convoys:
    """Those on the GPU. One that rides twice in a frame is there twice."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._prepared: dict[tuple[Convoy, int], PreparedConvoy] = {}

    def keep_only(self, convoys: list[Convoy]) -> list[PreparedConvoy]:
        keys = [(convoy, convoys[:at].count(convoy)) for at, convoy in enumerate(convoys)]
        for key in self._prepared.keys() - keys:
            self._prepared.pop(key).release()
        for key in keys:
            if key not in self._prepared:
                self._prepared[key] = PreparedConvoy(self._device, key[0])
        return [self._prepared[key] for key in keys]

    def forget_draws(self, meshes: set[MeshBuffers]) -> None:
        for prepared in self._prepared.values():
            prepared.forget_draws(meshes)


class _Journey(NamedTuple):
    ride: Ride
    calls: Calls
    boxes: Array  # (6, trains)
    prepared: PreparedConvoy


class RidingFrame(QueuedFrame):
    """A frame's queued calls, when some of them ride."""

    def __init__(
        self,
        calls: list[Queued],
        registry: Registry,
        stream: Stream,
        view: View,
        frame: int,
        convoys: Convoys,
    ) -> None:
        plain, by_ride = [], dict[int, tuple[Ride, Calls]]()
        for call in calls:
            columns: Any = call.columns
            if isinstance(columns, dict):
                plain.append(call)
            else:
                own = by_ride.setdefault(id(columns.ride), (columns.ride, []))[1]
                own.append((call, columns.riders, registry.borrow(call.model, frame)))
        super().__init__(plain, registry, stream, view, frame)
        prepared = convoys.keep_only([ride.convoy for ride, _ in by_ride.values()])
        self._journeys = [
            _Journey(ride, own, boxes_around(ride.centres, ride.radii + _reach(own)), gpu)
            for (ride, own), gpu in zip(by_ride.values(), prepared, strict=True)
        ]

    @cached_property
    def calls(self) -> list[tuple[Queued, PreparedModel, Payload]]:
        riding = (each for journey in self._journeys for each in journey.calls)
        return self.packed + [(call, m, payload_of(call, m.pivot)) for call, _, m in riding]

    def spans_in(self, view: View, culling: bool) -> list[Any]:
        """Then, for each ride, which trains the view sees."""
        seen = [
            view.sees(each.boxes, ORIGIN) if culling else np.ones(len(each.ride.radii), bool)
            for each in self._journeys
        ]
        return [*super().spans_in(view, culling), *seen]

    def upload(self, uploader: Uploader, instancing: bool) -> int:
        sent_bytes = sum(each.prepared.send(each.ride, self.origin) for each in self._journeys)
        return sent_bytes + super().upload(uploader, instancing)

    def routes(self, spans: list[Any], style: Style, eye_slot: int) -> Routes:
        routes = super().routes(spans[: len(self.sections)], style, eye_slot)
        for each, seen in zip(self._journeys, spans[len(self.sections) :], strict=True):
            each.prepared.add_routes(routes, each.ride, each.calls, seen, style, eye_slot)
        return routes

    def textured_parts(self) -> Iterator[tuple[int, PreparedPart]]:
        """A ride counts as one call."""
        yield from super().textured_parts()
        for number, journey in enumerate(self._journeys, len(self.packed)):
            yield from ((number, part) for *_, model in journey.calls for part in model.textured)

    def nearness(self, view: View, numbers: Array) -> Array:
        own = np.zeros(len(self.packed) + len(self._journeys))
        plain = numbers[numbers < len(self.packed)]
        own[plain] = super().nearness(view, plain)
        for number, (_, calls, boxes, _) in enumerate(self._journeys, len(self.packed)):
            eye = np.array(view.eye)[:, None]
            gaps = np.maximum(np.maximum(boxes[:3] - eye, eye - boxes[3:]), 0)
            nearest = max(math.sqrt((gaps * gaps).sum(axis=0).min()), view.near)
            own[number] = max(riders.stretch for _, riders, _ in calls) * view.px_per_unit(nearest)
        return own.take(numbers)

    def bounds(self) -> list[Array]:
        boxes = (each.boxes for each in self._journeys)
        return super().bounds() + [np.array([b[:3].min(axis=1), b[3:].max(axis=1)]) for b in boxes]


def _reach(calls: Calls) -> float:
    return max(
        riders.reach
        + riders.stretch * (model.radius + (0 if model.pivot is None else math.hypot(*model.pivot)))
        for _, riders, model in calls
    )
