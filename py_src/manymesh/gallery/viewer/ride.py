"""The pack viewer's test track, the train's place on it, and the camera that goes along."""

import math
from collections.abc import Sequence

import numpy as np

import manymesh as mm
from manymesh import rail

_STRAIGHT_METRES, _RADIUS_METRES = 160.0, 70.0
HEAD_METRES = 140.0  # Where the train's head stands at first, on the near straight.


def lay_track(scene: mm.Scene, styles: Sequence[rail.RailStyle]) -> rail.Track:
    """An oval whose far side has a hump and a swerve, so that a car meets every kind of curve."""
    turn, swerve_degrees = rail.Arc(_RADIUS_METRES, 180), 12.0
    swerve = [rail.Arc(_RADIUS_METRES, swerve_degrees * way) for way in (1, -2, 1)]
    ramp_metres = (
        _STRAIGHT_METRES - 4 * _RADIUS_METRES * math.sin(math.radians(swerve_degrees))
    ) / 2
    near, up, down = rail.Line(_STRAIGHT_METRES), *(rail.Line(ramp_metres, rise=y) for y in (2, -2))
    track = rail.Track(scene, [near, turn, up, *swerve, down, turn], styles)
    lowest = min((style.model.bounds[0, 1] + style.y_offset for style in styles), default=0.0)
    corners = [(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)]
    material = mm.Material("ground", "#77856a", cast_shadow=False)
    ground = mm.Model([mm.Part(mm.Mesh(corners, [(0, 1, 2), (0, 2, 3)]), material)], "ground")
    scene.add(ground, position=[(0, min(lowest, 0.0) - 0.05, 0)], scale=2000)
    return track


class Ride:
    def __init__(self, track: rail.Track, metres: float) -> None:
        self.distance = self.metres = metres  # Of the head; `metres` is rounded, for a link.
        self.doors = 0.0
        self._track = track
        self._opening: bool | None = None
        self._time: float | None = None
        self._point: tuple[float, ...] = (0, 0, 0)  # The camera moves with this point and heading.
        self._heading_rad = 0.0

    def advance(self, t: float, metres_per_second: float, opening: bool) -> None:
        seconds, self._time = 0.0 if self._time is None else t - self._time, t
        if seconds and metres_per_second:
            self.distance = (self.distance + seconds * metres_per_second) % self._track.length
            self.metres = round(self.distance, 3)
        # In a paused page no time would ever pass for them, so the doors get there at once.
        at_once = opening != self._opening and (self._opening is None or not seconds)
        travel = 1.0 if at_once else abs(seconds) / rail.DOOR_SECONDS
        self.doors = min(1.0, self.doors + travel) if opening else max(0.0, self.doors - travel)
        self._opening = opening

    def carry(self, camera: mm.Camera, car_metres: float) -> None:
        """Moves the camera with the first car, keeping whatever view the user chose.

        Resetting the view leaves the camera unplaced, and so brings it back to the train.
        """
        middle = self.distance - car_metres / 2
        behind, point, ahead = self._track.position(middle + np.array([-30, 0, 30]))
        heading_rad = math.atan2(ahead[0] - behind[0], ahead[2] - behind[2])
        if not camera.placed:
            bearing, reach = heading_rad + math.radians(42), max(9.0, 1.15 * car_metres)
            width_px, height_px = getattr(mm.page.renderer, "size", (16, 9))
            reach *= max(1.0, 1.3 * height_px / width_px)  # Further back on an upright screen.
            target = point + np.array([0, 1.5 if car_metres else 0, 0])
            back = np.array([math.sin(bearing), 0.2, math.cos(bearing)])
            camera.look_at(target, target + reach * back)
        elif tuple(point) != self._point:
            turn_rad = heading_rad - self._heading_rad
            (x, y, z), cos, sin = (
                camera.target - self._point,
                math.cos(turn_rad),
                math.sin(turn_rad),
            )
            camera.follow(point + np.array([x * cos + z * sin, y, z * cos - x * sin]))
            camera.orbit(turn_rad, 0)
        self._point, self._heading_rad = tuple(point), heading_rad
