"""Draws any number of trains with a fixed number of NumPy steps."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from manymesh.model.color import parse_colors
from manymesh.model.model import Model
from manymesh.rail import frames as affine
from manymesh.rail.alignment import Alignment
from manymesh.rail.car import Car
from manymesh.rail.checks import Floats, Indices, number, numbers
from manymesh.rail.conditions import Flags, Gates, Moment
from manymesh.rail.displays import Displays
from manymesh.rail.doors import Door
from manymesh.rail.fittings import Route
from manymesh.rail.formation import Formation
from manymesh.rail.links import Links
from manymesh.rail.motion import Motion, Wheel
from manymesh.rail.prepare import Feed, FleetModel, prepare
from manymesh.rail.track import Track, light_levels
from manymesh.scene.contents import Queued
from manymesh.scene.reasons import Reason
from manymesh.scene.scene import Scene, contents_of

if TYPE_CHECKING:
    from manymesh.rail.convoy import Tables

_DAYLIGHT = (0, 15)
_LARGE_FLEET_CARS = 200


class _State:
    """One frame's arguments, checked, and the tables that the feeds look things up in."""

    def __init__(
        self, count: int, distance: Any, doors: Any, time: float, **flags: ArrayLike
    ) -> None:
        self.time = time
        self.distance = np.empty(count)
        self.distance[:] = numbers("distance", distance, (), (count,))
        values = numbers("doors", doors, (), (count,), (count, 2), (1, 2))
        if values.size and not (values.min() >= 0 and values.max() <= 1):
            raise ValueError(
                f"doors run from 0 (shut) to 1; got {values.min():g} to {values.max():g}"
            )
        self.doors = np.empty((3, count))  # Left, right, and the wider open of the two.
        self.doors[:2] = values.T
        np.maximum(self.doors[0], self.doors[1], out=self.doors[2])
        self.flags = {name: np.asarray(value, bool) for name, value in flags.items()}
        for name, flag in self.flags.items():
            if flag.shape not in ((), (count,)):
                raise ValueError(
                    f"{name} must be one value, or one for each of {count} trains; "
                    f"got shape {flag.shape}"
                )
        self._motions: dict[Motion, affine.Local] = {}
        self.moment = Moment(time, self.doors[2], **self.flags)
        self._conditions: Flags | None = None

    def conditions(self, gates: Gates) -> Flags:
        if self._conditions is None:
            self._conditions = gates.table(self.moment)
        return self._conditions

    def motion(self, motion: Motion) -> affine.Local:
        """The motion's matrix for every variant and train."""
        if motion not in self._motions:
            self._motions[motion] = self._evaluate(motion)
        return self._motions[motion]

    def _evaluate(self, motion: Motion) -> affine.Local:
        local = affine.identity()
        if isinstance(motion, Door):
            for row, travel in zip(
                (0, 2), motion.shift(self.doors, self.flags["opening"]), strict=True
            ):
                local[row][3] = travel.ravel() if isinstance(travel, np.ndarray) else 0.0
        elif isinstance(motion, Wheel):
            angle = self.distance / motion.radius
            cos, sin = np.cos(angle), np.sin(angle)
            local[1][1] = local[2][2] = np.concatenate((cos, cos))
            local[2][1] = np.concatenate((sin, -sin))
            local[1][2] = -local[2][1]
        elif motion.driver == "time":
            pose = motion.pose(np.array(self.time))
            local = [[float(entry) for entry in row] for row in pose]
        else:
            local = motion.pose(self.distance if motion.driver == "distance" else self.doors[2])
        return local


class Trains:
    """A fleet. `trains` lists each train's cars from its head; `track` may be one per train.

    The cars are prepared here, once. A fleet keeps no motion: `draw` says where it is.
    With `shader_motion`, the default from 200 cars, the vertex shader places every part from a
    few numbers for each train. That spares the CPU, and gives each vertex more to do.
    """

    def __init__(
        self,
        scene: Scene,
        track: Track | Sequence[Track],
        trains: Sequence[Sequence[Car]],
        *,
        color: Any = None,
        shader_motion: bool | None = None,
    ) -> None:
        for index, train in enumerate(trains):
            listed = isinstance(train, Sequence) and len(train) > 0
            if not listed or not all(isinstance(car, Car) for car in train):
                raise ValueError(
                    f"train {index} must be a list of one or more Car objects, as in "
                    f"[[cab, coach], [cab]]; got {type(train).__name__} {train!r:.60}"
                )
        tracks = list(track) if isinstance(track, Sequence) else [track] * len(trains)
        if len(tracks) != len(trains) or not all(isinstance(each, Track) for each in tracks):
            raise ValueError(f"track must be a Track, or one for each of {len(trains)} trains")
        index_of = {each: index for index, each in enumerate(dict.fromkeys(tracks))}
        self._scene = scene
        self._tracks = list(index_of)
        self._track_of_train = np.array([index_of[each] for each in tracks], np.intp)
        self._alignments: list[Alignment] = []
        self._formation = Formation(trains)
        cars = self._formation.cars
        self._bodies = slice(len(cars))
        self._plan = prepare(cars, self._formation.train_of_car, color is not None)
        self._links = Links(cars, self._formation.train_of_car)
        self._displays = Displays(cars, self._formation.train_of_car)
        colors = parse_colors((1, 1, 1) if color is None else color)
        if colors.shape not in ((4,), (len(self), 4)):
            raise ValueError(f"color must be one colour, or one for each of {len(self)} trains")
        self._colors = np.ones((len(self) + 1, 4), np.float32)
        self._colors[:-1, :3] = colors[..., :3]
        self._tables: Tables | None = None
        self._open: tuple[bytes, list[Flags | None]] = b"", []  # Some gates, and what they show.
        if cars and (len(cars) >= _LARGE_FLEET_CARS if shader_motion is None else shader_motion):
            from manymesh.rail import convoy

            self._tables = convoy.Tables(self._plan, self._formation, self._colors)

    def __len__(self) -> int:
        return len(self._track_of_train)

    @property
    def lengths(self) -> Floats:
        """Each train's length, from head to tail."""
        return self._formation.lengths.copy()

    @property
    def models(self) -> list[Model]:
        """The prepared models. Each of their parts is a different (mesh, material) pair."""
        return [draw.model for draw in self._plan.draws]

    def matrices(self, distance: ArrayLike) -> tuple[Floats, Floats]:
        """world_from_car shaped (cars, 4, 4), and world_from_bogie shaped (cars, 2, 4, 4)."""
        heads = np.zeros(len(self)) + numbers("distance", distance, (), (len(self),))
        if not len(self):
            return np.empty((0, 4, 4)), np.empty((0, 2, 4, 4))
        self._follow_edits()
        blocks = affine.as_matrices([list(self._formation.frames(heads))]).reshape(3, -1, 4, 4)
        return blocks[0], blocks[1:].swapaxes(0, 1)

    def draw(
        self,
        distance: ArrayLike,
        *,
        doors: ArrayLike = 0.0,
        opening: ArrayLike = True,
        backwards: ArrayLike = False,
        at_depot: ArrayLike = False,
        light: Any = _DAYLIGHT,
        time: float | None = None,
        route: Route | Sequence[Route | None] | None = None,
    ) -> None:
        """Queue the fleet for this frame. Give each argument once, or once per train.

        `distance` is where the head lies on the track. `doors` run from 0 (shut) to 1, and rows
        of (left, right) move one side. `light` is (block, sky): a pair, a row per train or per
        car, or a function of the (cars, 3) points 1 m above the cars' middles. `route` is
        what the displays of a pack's cars show.
        """
        time = self._scene.time if time is None else number("time", time)
        flags = {"opening": opening, "backwards": backwards, "at_depot": at_depot}
        state = _State(len(self), distance, doors, time, **flags)
        routes = route if isinstance(route, Sequence) else [route]
        if len(routes) not in (1, len(self)) or not all(
            isinstance(x, Route | None) for x in routes
        ):
            raise ValueError(
                f"route must be a Route, or one for each of {len(self)} trains; got {route!r:.60}"
            )
        if not len(self):
            return
        self._follow_edits()
        bodies = partial(self._formation.frames, state.distance, self._bodies)
        levels = None if light is _DAYLIGHT else self._light(light, bodies)
        if self._tables:
            self._queue_ride(self._tables, state, levels)
        else:
            frames = self._formation.frames(state.distance)
            for draw in self._plan.draws:
                self._queue(draw, frames, state, levels)
        if self._links or self._displays:
            world_from_car = affine.as_matrices([list(bodies())])
            self._links.draw(self._scene, world_from_car, levels)
            self._displays.draw(self._scene, world_from_car, state.moment, routes)
        for name, detail in self._plan.missing.items():
            self._scene.skip(name, Reason.MISSING_GROUP, detail)
        for name, detail in self._plan.unplaced.items():
            self._scene.skip(name, Reason.NOT_DRAWABLE, detail)

    def _follow_edits(self) -> None:
        alignments = [track.alignment for track in self._tracks]
        if alignments != self._alignments:  # A track was edited.
            self._formation.put_on(alignments, self._track_of_train)
            self._alignments = alignments

    def _light(self, light: Any, bodies: Callable[[], Floats]) -> Floats:
        train_of_car = self._formation.train_of_car
        if callable(light):
            return light_levels(light, bodies()[3].T + np.array([0, 1, 0]))
        levels = numbers("light", light, (2,), (len(self), 2), (len(train_of_car), 2))
        per_train = levels.shape == (len(self), 2)
        return light_levels(
            levels[train_of_car] if per_train else levels, np.empty((len(train_of_car), 3))
        )

    def _queue_ride(self, tables: "Tables", state: _State, levels: Floats | None) -> None:
        from manymesh.rail.riding import RidingColumns

        gates = state.conditions(self._plan.gates)
        if self._open[0] != (key := gates.tobytes()):
            shown = (gates.take(riders.gates) for riders in tables.riders)
            self._open = key, [each if each.any() else None for each in shown]
        light = None if levels is None else np.array(levels, np.float64, ndmin=2)
        ride = tables.ride(state.distance, state.doors, state.moment, light)
        queue = contents_of(self._scene).queue
        for draw, riders, visible in zip(
            self._plan.draws, tables.riders, self._open[1], strict=True
        ):
            if visible is None:
                self._skip(draw)
            else:
                columns: Any = RidingColumns(ride, riders, visible)
                queue(Queued(draw.model, draw.name, len(visible), columns, True, None))

    def _skip(self, draw: FleetModel) -> None:
        for group in draw.model.groups:
            detail = f"no train is {draw.conditions}"
            self._scene.skip(f"{draw.name}/{group}", Reason.CONDITION_FALSE, detail)

    def _queue(
        self, draw: FleetModel, frames: Floats, state: _State, levels: Floats | None
    ) -> None:
        blocks = []
        shown: list[tuple[Feed, Any]] = []
        for feed in draw.feeds:
            rows: Any = None
            if feed.condition_index is not None:
                rows = state.conditions(self._plan.gates).take(feed.condition_index).nonzero()[0]
                if not len(rows):
                    continue
            blocks.append(_instances(feed, rows, frames, state))
            shown.append((feed, slice(None) if rows is None else rows))
        if not blocks:
            self._skip(draw)
            return
        fields: dict[str, Any] = {"light": levels}
        if levels is not None and levels.ndim == 2:
            fields["light"] = _look_up(levels, [feed.cars[rows] for feed, rows in shown])
        if draw.livery:
            indices = [feed.color_index[rows] for feed, rows in shown]
            fields["color"] = _look_up(self._colors, indices)
        self._scene.draw(draw.model, matrix=affine.as_matrices(blocks), name=draw.name, **fields)


def _look_up(table: NDArray[Any], indices: list[Indices]) -> NDArray[Any]:
    return table.take(indices[0] if len(indices) == 1 else np.concatenate(indices), axis=0)


def _instances(feed: Feed, rows: Any, frames: Floats, state: _State) -> list[Floats]:
    """world_from_mesh for the given rows of a feed, or for all of them."""
    before, after, motion_index = feed.before, feed.after, feed.motion_index
    if rows is not None:
        chosen = frames.take(feed.frames[rows], axis=2)
        before, after = affine.picked(before, rows), affine.picked(after, rows)
        motion_index = motion_index[rows]
    elif feed.runs is None:
        chosen = frames.take(feed.frames, axis=2)
    elif len(feed.runs) == 1:
        chosen = frames[:, :, feed.runs[0]]
    else:
        chosen = np.concatenate([frames[:, :, run] for run in feed.runs], axis=2)
    columns = affine.times(list(chosen), before)
    if feed.motion is not None:
        columns = affine.times(columns, affine.picked(state.motion(feed.motion), motion_index))
    return affine.times(columns, after)
