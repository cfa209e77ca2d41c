"""Decides from which directions, and over which parts of the world, the open sky is sampled. No GL.

Nothing here is random, and the directions are fixed in the world, so a video does not flicker.
"""

import math
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.effects.cascades import Cascade, cascade_around, stepped, sun_axes
from manymesh.render.view import View

ROUND_DIRECTIONS = 8  # That one frame takes.
USABLE = 0.9  # Of a zone's radius. Over the rest it fades into the next zone.
_DIRECTIONS_UP_TO_WORK = (256, 150_000), (128, 2_000_000), (64, 20_000_000), (32, math.inf)
_MOST_ZONES, _ZONE_GROWTH = 3, 6.0
_REACH_RADII = 2048  # A depth map cannot hold more, and still tell the heights in its zone apart.
_TEXEL_PX, _LEAST_TILE_PX = 2.0, 128  # A texel spans so many pixels at the target.
_UPWARD = 0.6  # How much denser the directions are overhead, since floors show their steps most.
_GOLDEN_RAD = math.pi * (3 - math.sqrt(5))


class Zone(NamedTuple):
    """A ball, whose surfaces share the same depth maps."""

    center: Array
    radius: float


class Round(NamedTuple):
    """One frame's work."""

    zone: Zone
    inner: Zone | None  # Other rounds serve the surfaces in this one.
    tile_px: int  # What a side of each map should have.
    share: float  # Of its zone's directions.
    directions: Array  # Towards the sky.
    weights: Array  # Their mean is 1.

    def maps(self, bounds: Array, tile_px: int) -> list[Cascade]:
        """One for each direction. They reach to the end of the scene, in view or not."""
        center, radius = self.zone
        within = bounds.clip(center - _REACH_RADII * radius, center + _REACH_RADII * radius)
        return [
            cascade_around(center, radius, sun_axes(*each), within, tile_px)
            for each in self.directions.tolist()
        ]


def plan_rounds(view: View, target: Array, up: Array, bounds: Array, work: int) -> list[Round]:
    """`work` is the number of triangles that one direction takes."""
    px_per_unit = view.px_per_unit(math.dist(view.eye, target))
    zones = _zones(target, math.hypot(*view.size_px) / 2 / px_per_unit, bounds)
    count = next(count for count, most in _DIRECTIONS_UP_TO_WORK if work <= most)
    tile_px = max(stepped(2 * zones[0].radius * px_per_unit / _TEXEL_PX), _LEAST_TILE_PX)
    rounds, inner = [], None
    for zone in zones:
        vectors, weights = _spiral(count)
        directions, turns = vectors @ sun_axes(*up), count // ROUND_DIRECTIONS
        common = zone, inner, round(tile_px), 1 / turns
        rounds += [Round(*common, directions[at::turns], weights[at::turns]) for at in range(turns)]
        # What lies in the farther zones looks smaller.
        inner, count = zone, count // 2
    return rounds


def _zones(target: Array, seen_radius: float, bounds: Array) -> list[Zone]:
    """From the smallest, which holds what the view shows at the distance of its target."""
    whole = Zone(bounds.mean(axis=0), stepped((math.dist(*bounds) or seen_radius) / 2 / USABLE))
    radius = stepped(max(seen_radius, math.dist(target, target.clip(*bounds))) / USABLE)
    zones: list[Zone] = []
    while len(zones) < _MOST_ZONES and whole.radius > 1.5 * radius:
        zones.append(Zone(target, radius))
        radius *= _ZONE_GROWTH
    return [*zones, whole][:_MOST_ZONES]


def _spiral(count: int) -> tuple[Array, Array]:
    """Unit vectors all over the sphere, closer together towards +z, and what each counts for."""
    steps = np.arange(count)
    below = (steps + 0.5) / count  # The share of them that is lower.
    z = (np.sqrt((1 - _UPWARD) ** 2 + 4 * _UPWARD * below) - 1) / _UPWARD
    level, angles = np.sqrt(1 - z * z), steps * _GOLDEN_RAD
    vectors = np.stack([level * np.cos(angles), level * np.sin(angles), z], axis=1)
    return vectors, 1 / (1 + _UPWARD * z)
