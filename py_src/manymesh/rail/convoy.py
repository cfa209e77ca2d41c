"""A fleet as tables, from which the vertex shader places its bodies, bogies, doors and wheels."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from manymesh.model.transform import Array, mirrors, stretch
from manymesh.rail import frames as affine
from manymesh.rail.alignment import Network
from manymesh.rail.checks import Floats, Indices
from manymesh.rail.conditions import Moment
from manymesh.rail.doors import Door
from manymesh.rail.formation import Formation
from manymesh.rail.motion import Keyframes, Motion, Wheel
from manymesh.rail.prepare import Feed, FleetModel, Plan
from manymesh.rail.ride import Convoy, Ride, Riders
from manymesh.scene.feed import Cells, Columns

_MIRROR = np.diag([-1.0, 1, 1, 1])
_DAYLIGHT_NUMBER = 15 * 17 * 256
_DOOR_KEYS, _WHEEL_KEYS, _KEYS_PER_TURN = 400, 128, 32
# The first rows of a ride's numbers, which have a column for each train. Then come three for the
# doors, and one for each other driver.
_STRETCH, _ALONG, _ZERO, _DOORS, _DRIVERS = 0, 1, 2, 3, 6


def _keys(motion: Motion | None, variant: int) -> Floats:
    """(K, 4, 4) poses. A door has those in which it opens, and then those in which it closes."""
    local, count = affine.identity(), 1
    if isinstance(motion, Door):
        values = np.tile(np.linspace(0, 1, _DOOR_KEYS + 1), 2)
        count = len(values)
        local[0][3], local[2][3] = motion.shift(values, np.arange(count) <= _DOOR_KEYS)
    elif isinstance(motion, Wheel):
        angle = np.linspace(0, -math.tau if variant else math.tau, count := _WHEEL_KEYS + 1)
        local[1][1] = local[2][2] = np.cos(angle)
        local[2][1], local[1][2] = np.sin(angle), -np.sin(angle)
    elif motion:
        places = _places(motion)
        at = np.interp(np.arange(count := int(places[-1]) + 1), places, np.asarray(motion.times))
        local = replace(motion, loop=False).pose(at)
    return affine.stacked(local, count)


def _places(motion: Keyframes) -> Floats:
    """Of its keyframes among its poses. A blend of two matrices follows only a small turn."""
    between = _KEYS_PER_TURN if np.ptp(np.asarray(motion.rotation), axis=0).any() else 1
    return np.arange(np.size(motion.times), dtype=np.float64) * between


class Tables:
    def __init__(self, plan: Plan, formation: Formation, colors: Array) -> None:
        self._formation, self._trains = formation, len(formation.lengths)
        self._drivers: dict[Wheel | Keyframes, int] = {}
        self._first_poses: dict[tuple[Motion | None, int, bytes], int] = {}
        self._poses = np.tile(np.eye(4), (2, 1, 1))  # For parts that do not move.
        self._frames: dict[Riders, Indices] = {}
        for motion in (feed.motion for draw in plan.draws for feed in draw.feeds):
            if isinstance(motion, Wheel | Keyframes):
                self._drivers.setdefault(_driver(motion), _DRIVERS + len(self._drivers))
        self._places = {
            each: _places(each) for each in self._drivers if isinstance(each, Keyframes)
        }
        self._first_light = (_DRIVERS + len(self._drivers)) * self._trains
        self.riders = [self._riders_of(draw, colors) for draw in plan.draws]
        self._network: Network | None = None

    def ride(self, head: Floats, doors: Floats, now: Moment, light: Floats | None) -> Ride:
        """`doors` has a row for the left, the right and the wider open; `light`, rows of levels,
        or None for daylight."""
        formation, count = self._formation, self._trains
        if self._network is not formation.network:
            self._put_on(formation.network)
        first_light, light_count = self._first_light, 1 if light is None else len(light)
        numbers = np.empty(-(-(first_light + light_count) // 4) * 4, np.float32)
        rows = numbers[:first_light].reshape(-1, count)
        rows[_STRETCH], rows[_ALONG] = formation.network.locate(
            self._tracks, head - formation.reaches
        )
        rows[_ZERO] = 0
        rows[_DOORS:_DRIVERS] = doors * _DOOR_KEYS + np.where(now.opening, 0, _DOOR_KEYS + 1)
        for motion, row in self._drivers.items():
            if isinstance(motion, Wheel):
                rows[row] = head * (_WHEEL_KEYS / math.tau / motion.radius) % _WHEEL_KEYS
            else:
                at = {"time": now.time, "distance": head, "doors": doors[2]}[motion.driver]
                rows[row] = np.interp(motion.looped(at), motion.times, self._places[motion])  # type: ignore[arg-type]
        numbers[first_light:] = _DAYLIGHT_NUMBER
        if light is not None:
            levels = np.floor(light * 17 + 0.5) @ (1, 256)
            numbers[first_light:] = levels[-1]
            numbers[first_light : first_light + light_count] = levels
        place = partial(self._place, formation.network, head, numbers, light)
        return Ride(self._convoy, head, numbers, place)

    def _put_on(self, network: Network) -> None:
        formation = self._formation
        self._network, self._tracks = network, formation.track_of_train
        count = self._first_light + len(formation.cars) + 3
        spheres = partial(self._spheres, network)
        self._convoy = Convoy(
            network.table(), self._poses[:, :3], count, self._first_light, spheres
        )

    def _spheres(self, network: Network, head: Floats, leeway: float) -> tuple[Array, Array]:
        half = self._formation.reaches / 2
        centres = network.points(self._tracks, head - half).T.astype(np.float32)
        return centres, ((half + self._formation.overhang + leeway) * network.slant).astype(
            np.float32
        )

    def _place(
        self,
        network: Network,
        head: Floats,
        numbers: Array,
        light: Floats | None,
        riders: Riders,
        rows: Cells,
    ) -> Columns:
        frames, local = self._frames[riders][rows], riders.frame_from_pivot[rows]
        if "mm_posing" in riders.attributes:
            first, driver = riders.attributes["mm_posing"][rows].T.astype(np.intp)
            keys, blend = np.divmod(numbers.take(driver), 1)
            before, after = (self._poses[first + keys.astype(np.intp) + step] for step in (0, 1))
            local = local @ (before + (after - before) * blend[:, None, None])
        world = self._formation.frames(head, frames, network).T @ local
        columns: Columns = {
            "position": world[:, :, 3],
            "linear": world[:, :, :3].astype(np.float32),
        }
        if light is not None:
            own = light[frames % len(self._formation.cars)] if len(light) > 1 else light
            columns["light"] = own.astype(np.float32)
        return columns

    def _riders_of(self, draw: FleetModel, colors: Array) -> Riders:
        arrays = zip(*map(self._of_feed, draw.feeds), strict=True)
        frames, gates, color, local, posing = map(np.concatenate, arrays)
        formation = self._formation
        cars = frames % len(formation.cars)
        trains, poses = formation.train_of_car[cars], self._poses[:, :3]
        riding = np.column_stack([trains, cars, formation.shifts[frames]])
        stations = formation.reaches[trains, None] + formation.from_head[:, frames].T
        attributes = {"mm_stations": stations, "mm_riding": riding}
        attributes |= {"mm_posing": posing} if posing[:, 0].any() else {}
        moved = float(np.linalg.norm(poses[:, :, 3], axis=1).max())
        most = float(stretch(local[:, :3, :3]).max())
        reach = np.linalg.norm(local[:, :3, 3], axis=1).max() + abs(formation.shifts).max()
        rows = np.argsort(trains, kind="stable")
        riders = Riders(
            trains[rows],
            gates[rows],
            local[rows],
            colors[color[rows]],
            {name: values[rows].astype(np.float32) for name, values in attributes.items()},
            float(reach) + most * moved,
            most * float(stretch(poses[:, :, :3]).max()),
        )
        self._frames[riders] = frames[rows]
        return riders

    def _of_feed(self, feed: Feed) -> tuple[Array, ...]:
        count, motion = len(feed.frames), feed.motion
        before, after = affine.stacked(feed.before, count), affine.stacked(feed.after, count)
        variants, trains = np.divmod(feed.motion_index, self._trains)
        posing = np.zeros((count, 2), np.intp)
        if motion is None:
            before, posing[:, 1] = before @ after, _ZERO * self._trains
        else:
            kinds = np.column_stack([variants * isinstance(motion, Wheel), after.reshape(-1, 16)])
            distinct, kind_of = np.unique(kinds, axis=0, return_inverse=True)
            firsts = [self._first_pose(motion, int(k[0]), k[1:].reshape(4, 4)) for k in distinct]
            row = _DOORS + variants if isinstance(motion, Door) else self._drivers[_driver(motion)]
            posing[:, 0], posing[:, 1] = np.take(firsts, kind_of), row * self._trains + trains
            # A renderer tells the winding from the matrix at rest, so no pose may mirror.
            before = np.where(mirrors(after[:, :3, :3])[:, None, None], before @ _MIRROR, before)
        gates = trains if feed.condition_index is None else feed.condition_index
        return feed.frames, gates, feed.color_index, before, posing

    def _first_pose(self, motion: Motion, variant: int, after: Floats) -> int:
        if (key := (motion, variant, after.tobytes())) not in self._first_poses:
            poses = _keys(motion, variant) @ after
            poses = _MIRROR @ poses if mirrors(after[None, :3, :3])[0] else poses
            self._first_poses[key] = len(self._poses)
            self._poses = np.concatenate([self._poses, poses, poses[-1:]])  # One to blend towards.
        return self._first_poses[key]


def _driver(motion: Wheel | Keyframes) -> Wheel | Keyframes:
    """Wheels of one size turn alike, wherever their axles are."""
    return Wheel(motion.radius) if isinstance(motion, Wheel) else motion
