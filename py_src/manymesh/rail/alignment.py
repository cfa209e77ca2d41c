"""Where track runs: exact points on lines and arcs, for many distances and tracks at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manymesh.rail.checks import Floats, Indices
from manymesh.rail.pieces import Piece

_JOIN_METRES = 1e-3
_JOIN_RADIANS = 1e-4
# Within these, float32 and a short series find a point to a hundredth of a millimetre.
_STRETCH_METRES, _STRETCH_RADIANS = 64, 0.25
_MOST_CUTS = 10_000
_ENDLESS = 1e30


class Pose(NamedTuple):
    """A point of the track. Heading 0 is +Z, and a quarter turn to the left is +X."""

    x: float
    y: float
    z: float
    heading_rad: float

    def meets(self, other: "Pose", tolerance: float = 1.0) -> bool:
        turn = math.remainder(self.heading_rad - other.heading_rad, math.tau)
        near = math.dist(self[:3], other[:3]) < _JOIN_METRES * tolerance
        return near and abs(turn) < _JOIN_RADIANS * tolerance


def _terms(start: Pose, curvature: float, gradient: float) -> list[float]:
    """One form for lines and arcs: a point that drifts, plus an arm that swings about it."""
    sin, cos = math.sin(start.heading_rad), math.cos(start.heading_rad)
    arm = 1 / curvature if curvature else 0.0
    drift = (0.0, gradient, 0.0) if curvature else (sin, gradient, cos)
    centre = (start.x + arm * cos, start.y, start.z - arm * sin)
    return [*centre, *drift, start.heading_rad, curvature, arm]


def _evaluate(terms: Floats, along: Floats) -> Floats:
    points: Floats = terms[3:6] * along
    points += terms[:3]
    heading = terms[7] * along
    heading += terms[6]
    points[0] -= np.cos(heading) * terms[8]
    points[2] += np.sin(heading) * terms[8]
    return points


def points_on(piece: Piece, start: Pose, along: Floats) -> Floats:
    """(N, 3) points of one piece, which carries on past its ends."""
    terms = _terms(start, piece.curvature, piece.rise / piece.length)
    return _evaluate(np.array(terms)[:, None], along).T


def poses_along(pieces: Sequence[Piece], start: Pose) -> list[Pose]:
    """Where each piece starts, and then where the last one ends."""
    poses = [start]
    for piece in pieces:
        x, y, z, heading = poses[-1]
        turn = piece.curvature * piece.length
        chord = 2 * math.sin(turn / 2) / piece.curvature if turn else piece.length
        x += chord * math.sin(heading + turn / 2)
        z += chord * math.cos(heading + turn / 2)
        poses.append(Pose(x, y + piece.rise, z, heading + turn))
    return poses


class Alignment:
    """One track's geometry. A closed one wraps round; an open one runs on, straight and level."""

    def __init__(self, pieces: Sequence[Piece], start: Pose) -> None:
        self.poses = poses_along(pieces, start)
        self.joints = np.cumsum([0.0, *(piece.length for piece in pieces)])
        self.length = float(self.joints[-1])
        self.closed = self.poses[-1].meets(start)
        rows = [[*_terms(start, 0, 0), 0.0]]
        for piece, pose, joint in zip(pieces, self.poses, self.joints, strict=False):
            rows.append([*_terms(pose, piece.curvature, piece.rise / piece.length), joint])
        rows.append([*_terms(self.poses[-1], 0, 0), self.length])
        self.terms = np.array(rows).T.copy()

    def points(self, distance: Floats) -> Floats:
        """(3, N) points."""
        along = distance % self.length if self.closed else distance
        terms = self.terms.take(self.joints.searchsorted(along, "right"), axis=1)
        return _evaluate(terms, along - terms[9])


class Network:
    """Some tracks, cut into short stretches, so that one search finds points on any of them."""

    def __init__(self, alignments: Sequence[Alignment]) -> None:
        self._lengths = np.array([each.length for each in alignments])
        self._laps_per_metre = np.array([each.closed for each in alignments]) / self._lengths
        # The tracks lie end to end on one axis, with room between them for the run-outs.
        self._origins = np.cumsum(self._lengths + 4) - self._lengths
        terms, starts, following = zip(*map(_stretches, alignments), strict=True)
        firsts = np.cumsum([0, *map(len, starts)])
        self._terms, self._from = np.concatenate(terms, axis=1), np.concatenate(starts)
        self._next = np.concatenate([own + at for own, at in zip(following, firsts, strict=False)])
        self._edges = self._from + np.repeat(self._origins, np.diff(firsts))
        self._edges[firsts[:-1]] -= 2
        self._spans = np.diff(self._from, append=0.0)
        self._spans[firsts[1:] - 1] = _ENDLESS
        self.starts = _evaluate(self._terms, self._from - self._terms[9]).T.copy()
        self.slant = math.hypot(1, abs(self._terms[4]).max())  # The most way in a level metre.

    def locate(self, tracks: Indices, distance: Floats) -> tuple[Indices, Floats]:
        """The stretch that holds each distance, and how far into it that lies."""
        length = self._lengths.take(tracks)
        distance = distance - np.floor(distance * self._laps_per_metre.take(tracks)) * length
        key = np.minimum(np.maximum(distance, -1.0), length + 1) + self._origins.take(tracks)
        stretches = self._edges.searchsorted(key, "right") - 1
        return stretches, distance - self._from.take(stretches)

    def points(self, tracks: Indices, distance: Floats) -> Floats:
        """Shaped (3, *distance.shape)."""
        stretches, along = self.locate(tracks, distance)
        terms = self._terms.take(stretches, axis=1)
        return _evaluate(terms, along + (self._from.take(stretches) - terms[9]))

    def table(self) -> Floats:
        """For shaders/deform/ride.glsl."""
        curvature, high = self._terms[7], self.starts.astype(np.float32)
        heading = self._terms[6] + curvature * (self._from - self._terms[9])
        way = np.sin(heading), np.cos(heading), curvature, self._terms[4]
        rows = np.column_stack([high, self._spans, self.starts - high, self._next, *way])
        return rows.reshape(-1, 3, 4)


def _stretches(track: Alignment) -> tuple[Floats, Floats, Indices]:
    """Their terms, where they start, and the one after each. The first and last are run-outs."""
    lengths, curvatures = np.diff(track.joints), abs(track.terms[7, 1:-1])
    cuts = np.ceil(lengths * np.maximum(1 / _STRETCH_METRES, curvatures / _STRETCH_RADIANS))
    cuts = np.clip(cuts, 1, _MOST_CUTS).astype(np.intp)
    pieces = np.repeat(np.arange(len(cuts)), cuts)
    share = (np.arange(len(pieces)) - (cuts.cumsum() - cuts)[pieces]) / cuts[pieces]
    starts = np.concatenate([[0], track.joints[pieces] + lengths[pieces] * share, [track.length]])
    following = np.minimum(np.arange(len(starts)) + 1, len(starts) - 1)
    following[-2] = 1 if track.closed else following[-2]
    return track.terms[:, np.concatenate([[0], pieces + 1, [-1]])], starts, following
