"""The railway scene's line and its timetable. Distances are along the centre line, in metres."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh import rail

Floats = NDArray[np.float64]
Piece = rail.Line | rail.Arc

# The loop, as (x, z, radius) corners. It starts midway between the last and the first.
CORNERS = [
    (-330, 210, 110),
    (-40, 120, 260),
    (290, 250, 100),
    (420, -40, 140),
    (170, -300, 150),
    (-90, -210, 200),
    (-400, -200, 120),
]
HEIGHTS = {0: 11, 120: 11, 320: 17, 790: 17, 1130: 8, 1330: 8, 1700: 14, 2040: 11}
VIADUCT = (330.0, 570.0)
STATIONS = {"Saltmere Quay": 646.0, "Pebble Sands": 1230.0, "Fernhollow": 30.0}
TRACK_OFFSET = 2.3

_TOP_SPEED, _ACCELERATION, _DWELL_SECONDS = 19.0, 1.0, 14.0


class Route(NamedTuple):
    pieces: list[Piece]
    start: Floats
    heading_rad: float


def centre_line() -> Route:
    """Rounds off the corners, and cuts the result into pieces short enough to follow HEIGHTS."""
    corners = np.array(CORNERS, np.float64)
    sides = corners[:, :2] - np.roll(corners[:, :2], 1, axis=0)
    headings = np.arctan2(*sides.T)
    turns = (np.roll(headings, -1) - headings + np.pi) % math.tau - np.pi
    tangents = corners[:, 2] * np.tan(np.abs(turns) / 2)
    straights = np.hypot(*sides.T) - tangents - np.roll(tangents, 1)
    lead_in = straights[0] / 2
    plan: list[Piece] = []
    for straight, radius, turn in zip([lead_in, *straights[1:]], corners[:, 2], turns, strict=True):
        count = max(1, round(straight / 50))
        plan += [rail.Line(straight / count)] * count
        count = max(1, round(radius * abs(turn) / 50))
        plan += [rail.Arc(radius, math.degrees(turn) / count)] * count
    plan += [rail.Line(lead_in / 2)] * 2
    joints = np.cumsum([0, *(piece.length for piece in plan)])
    heights = np.interp(joints, list(HEIGHTS), list(HEIGHTS.values()))
    pieces = [replace(piece, rise=rise) for piece, rise in zip(plan, np.diff(heights), strict=True)]
    x, z = corners[0, :2] - sides[0] / np.hypot(*sides[0]) * (tangents[0] + lead_in)
    return Route(pieces, np.array([x, heights[0], z]), headings[0])


def running_line(centre: Route, reverse: bool) -> Route:
    """The track to the right of the centre line, for trains that go one way round."""
    pieces: list[Piece] = []
    heading = centre.heading_rad + math.pi * reverse
    for piece in centre.pieces[::-1] if reverse else centre.pieces:
        way = -1 if reverse else 1
        if isinstance(piece, rail.Arc):
            radius = piece.radius + math.copysign(TRACK_OFFSET, piece.degrees * way)
            pieces.append(replace(piece, radius=radius, degrees=piece.degrees * way))
        else:
            pieces.append(piece)
        pieces[-1] = replace(pieces[-1], rise=piece.rise * way)
    right = np.array([-math.cos(heading), 0, math.sin(heading)])
    return Route(pieces, centre.start + right * TRACK_OFFSET, heading)


def lay(scene: Any, route: Route, styles: Any = (), origin: Any = 0.0) -> rail.Track:
    heading = math.degrees(route.heading_rad)
    return rail.Track(
        scene, route.pieces, styles, start=route.start + origin, heading_degrees=heading
    )


def station_distances(centre: rail.Track, track: rail.Track, reverse: bool) -> dict[str, float]:
    """The stations' middles along a running line, in the order in which trains reach them."""
    joints = track.joints[::-1] if reverse else track.joints
    along = {name: float(np.interp(at, centre.joints, joints)) for name, at in STATIONS.items()}
    return dict(sorted(along.items(), key=lambda station: station[1]))


class Timetable:
    """One lap with its stops, tabulated, so that all trains are looked up at once."""

    def __init__(self, stations: dict[str, float], lap: float, train_length: float) -> None:
        self.names = list(stations)
        self.lap = lap
        heads = [middle + train_length / 2 for middle in stations.values()]
        self.stops = np.array([*heads, heads[0] + lap])
        times, distances = [], []
        self.arrivals = np.zeros(len(self.stops))
        ramp = np.linspace(0, _TOP_SPEED / _ACCELERATION, 200)
        run_up = _ACCELERATION * ramp**2 / 2
        for leg, (start, end) in enumerate(pairwise(self.stops)):
            departure = self.arrivals[leg] + _DWELL_SECONDS
            self.arrivals[leg + 1] = departure + (end - start) / _TOP_SPEED + ramp[-1]
            times += [departure + ramp, self.arrivals[leg + 1] - ramp[::-1]]
            distances += [start + run_up, end - run_up[::-1]]
        self._times, self._distances = np.concatenate(times), np.concatenate(distances)
        self.period = float(self.arrivals[-1])
        opens, shut = 0.8, _DWELL_SECONDS - 1
        door_keys = [opens, opens + rail.DOOR_SECONDS, shut - rail.DOOR_SECONDS, shut]
        self._door_times = (self.arrivals[:-1, None] + door_keys).ravel()
        self._door_values = np.tile([0.0, 1.0, 1.0, 0.0], len(stations))

    def time_at(self, distance: float) -> float:
        """When the head passes a point of the line."""
        ahead = self.stops[0] + (distance - self.stops[0]) % self.lap
        return float(np.interp(ahead, self._distances, self._times))

    def at(self, time: Floats) -> tuple[Floats, Floats]:
        """Each head's distance, and its door value."""
        laps, phase = np.divmod(time, self.period)
        distance = np.interp(phase, self._times, self._distances) + laps * self.lap
        return distance, np.interp(phase, self._door_times, self._door_values)

    def leg(self, time: float) -> tuple[str, bool, float]:
        """The station that a train stands at or is bound for, which of the two, and how near."""
        phase = time % self.period
        leg = int(self.arrivals.searchsorted(phase, "right")) - 1
        if phase - self.arrivals[leg] < _DWELL_SECONDS:
            return self.names[leg], True, 1.0
        distance = np.interp(phase, self._times, self._distances)
        progress = np.interp(distance, self.stops[leg : leg + 2], (0, 1))
        return self.names[(leg + 1) % len(self.names)], False, float(progress)
