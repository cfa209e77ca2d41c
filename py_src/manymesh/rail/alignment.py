"""Where track runs: exact points on lines and arcs, for many distances and tracks at once."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manymesh.rail.checks import Floats, Indices
from manymesh.rail.pieces import Piece

_JOIN_METRES = 1e-3
_JOIN_RADIANS = 1e-4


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


class Sampler:
    """Finds N points, each on a track that is fixed beforehand, with no loop over tracks."""

    def __init__(self, alignments: Sequence[Alignment], track_of_point: Indices) -> None:
        lengths = np.array([each.length for each in alignments])
        closed = np.array([each.closed for each in alignments])
        # The tracks lie end to end on one axis, with room between them for the run-outs.
        origins = np.cumsum(lengths + 4) - lengths
        self._edges = np.concatenate(
            [
                np.append(-2.0, each.joints) + origin
                for each, origin in zip(alignments, origins, strict=True)
            ]
        )
        self._all_terms = np.concatenate([each.terms for each in alignments], axis=1)
        self._origin = origins[track_of_point]
        self._length = lengths[track_of_point]
        self._laps_per_metre = (closed / lengths)[track_of_point]
        # A point stays on one piece for many frames, so its terms and lap are kept.
        count = len(track_of_point)
        self._terms = np.zeros((10, count))
        self._valid_from, self._valid_to = np.zeros(count), np.zeros(count)

    def points(self, distance: Floats) -> Floats:
        """(3, N) points."""
        moved = ((distance < self._valid_from) | (distance >= self._valid_to)).nonzero()[0]
        if len(moved):
            self._find_pieces(moved, distance[moved])
        return _evaluate(self._terms, distance - self._terms[9])

    def _find_pieces(self, moved: Indices, distance: Floats) -> None:
        length, origin = self._length[moved], self._origin[moved]
        lap_start = np.floor(distance * self._laps_per_metre[moved]) * length
        key = np.minimum(np.maximum(distance - lap_start, -1.0), length + 1) + origin
        piece = self._edges.searchsorted(key, "right") - 1
        terms = self._all_terms.take(piece, axis=1)
        terms[9] += lap_start
        self._terms[:, moved] = terms
        # Run-outs are given an empty range, so that they are looked up every time.
        inside = (key >= origin) & (key < origin + length)
        span = self._edges.take(piece + 1, mode="clip") - self._edges[piece]
        self._valid_from[moved] = terms[9]
        self._valid_to[moved] = terms[9] + span * inside
