"""Says exactly which of many points lie in a polygon, at a cost that hardly grows with its corners.

A grid over the polygon settles most points with one look-up. Only those in a cell that an edge
may pass through are tested against the edges.
"""

from functools import cached_property
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draws.ranges import expand_runs

CELLS = 160  # Along each side. The polygon spans all but a rim, in which every point is outside.
_RIM_CELLS = 2
OUTSIDE, INSIDE, UNSURE = range(3)
SURE_CELLS = 0.05
_FEW_POINTS = 4096  # Testing them all is quicker than making the grid.
_WANTED = "a polygon is a list of three or more (x, y) corners, in CSS pixels from the top left"


def read_corners(given: Any) -> Array:
    """(N, 2). No corners at all make a polygon that holds nothing."""
    try:
        corners = np.array(given, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{_WANTED}; got {given!r:.60}") from None
    if corners.shape in ((0,), (0, 2)):
        return corners.reshape(0, 2)
    if corners.shape[1:] != (2,) or len(corners) < 3 or not np.isfinite(corners).all():
        raise ValueError(f"{_WANTED}; got {given!r:.60}")
    return corners


class Polygon:
    """Where it crosses itself, a point is inside if an odd number of edges lie to its right."""

    def __init__(self, corners: Array) -> None:
        """They must span some width and some height."""
        low, high = corners.min(axis=0), corners.max(axis=0)
        # A point's place in the grid is `point * cells_per_unit + origin_cells`.
        self.cells_per_unit = (CELLS - 2 * _RIM_CELLS) / (high - low)
        self.origin_cells = _RIM_CELLS - low * self.cells_per_unit
        self._starts = corners * self.cells_per_unit + self.origin_cells
        self._ends = np.roll(self._starts, -1, axis=0)

    def verdicts(self, places: Array) -> Array:
        """For (2, N) finite places in the grid. They hold for anywhere within SURE_CELLS too."""
        columns, rows = places.clip(0, CELLS - 1).astype(np.intp)
        verdicts: Array = self._grid[rows * CELLS + columns]
        return verdicts

    def holds(self, places: Array) -> Array:
        if places.shape[1] <= _FEW_POINTS:
            return self._holds_exactly(*places)
        verdicts = self.verdicts(places)
        unsure = np.flatnonzero(verdicts == UNSURE)
        verdicts[unsure] = self._holds_exactly(*places[:, unsure])
        held: Array = verdicts.view(bool)
        return held

    @cached_property
    def _grid(self) -> Array:
        middles = np.arange(CELLS) + 0.5
        rows, crossings = self._crossings(middles)
        firsts = rows * CELLS + (crossings + 0.5).astype(np.intp)  # The first middle past each.
        grid = np.bincount(firsts, minlength=CELLS**2).astype(np.uint8)
        grid = np.bitwise_xor.accumulate(grid & INSIDE)  # Each row has an even number.
        # Every point of an edge is within a quarter of a cell of one of these steps.
        spans = self._ends - self._starts
        counts = (2 * abs(spans).max(axis=1)).astype(np.intp) + 2
        shares = expand_runs(np.column_stack([0 * counts, counts])) / (counts - 1).repeat(counts)
        steps = self._starts.repeat(counts, axis=0) + spans.repeat(counts, axis=0) * shares[:, None]
        reach = 0.25 + SURE_CELLS
        columns, rows = (steps.T[:, None] + [[-reach], [reach]]).astype(np.intp)
        grid[rows[:, None] * CELLS + columns] = UNSURE
        return grid

    def _holds_exactly(self, x: Array, y: Array) -> Array:
        order = y.argsort()
        rows, crossings = self._crossings(y.take(order))
        points = order.take(rows)
        counts = np.bincount(points[x.take(points) < crossings], minlength=len(x))
        return (counts & 1).astype(bool)

    def _crossings(self, heights: Array) -> tuple[Array, Array]:
        """Wherever an edge meets one of the ascending heights: which height, and at what x."""
        (x0, y0), (x1, y1) = self._starts.T, self._ends.T
        firsts = heights.searchsorted(np.minimum(y0, y1))
        counts = heights.searchsorted(np.maximum(y0, y1)) - firsts
        rows = expand_runs(np.column_stack([firsts, counts]))
        slopes = (x1 - x0) / np.where(counts, y1 - y0, 1)
        rises = heights.take(rows) - y0.repeat(counts)
        return rows, x0.repeat(counts) + rises * slopes.repeat(counts)
