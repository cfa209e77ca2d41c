"""Reorders overlay items into few draws, without changing the picture."""

import numpy as np
from numpy.typing import NDArray

# Past these, finding the best order costs more than the draws that it saves.
_MOST_PAIRS = 2_000_000
_MOST_ROUNDS = 64


def merged_order(bounds: NDArray[np.floating], keys: NDArray[np.intp]) -> NDArray[np.intp]:
    """An order in which equal keys are neighbours, except where that would swap an overlap.

    `bounds` has a row (x0, y0, x1, y1) for each item, in the order of recording.
    """
    recorded = np.arange(len(keys))
    pairs = _overlaps(bounds)
    if pairs is None:
        return recorded
    below, above = pairs
    # Items sort by layer, then key. So an item needs a higher layer than one beneath it only
    # if its key is the lower of the two.
    step = keys[below] > keys[above]
    layer = np.zeros(len(keys), np.intp)
    for _ in range(_MOST_ROUNDS):
        least = layer[below] + step
        raised = least > layer[above]
        if not raised.any():
            return np.lexsort((keys, layer))
        np.maximum.at(layer, above[raised], least[raised])
    return recorded


def _overlaps(bounds: NDArray[np.floating]) -> tuple[NDArray[np.intp], NDArray[np.intp]] | None:
    """The (earlier, later) pairs that overlap, by a sweep along the less crowded axis."""
    places = np.arange(len(bounds))
    sweeps = []
    for axis in (0, 1):
        by_start = np.argsort(bounds[:, axis], kind="stable")
        ends = np.searchsorted(bounds[by_start, axis], bounds[by_start, axis + 2])
        counts = np.maximum(ends - places - 1, 0)
        sweeps.append((int(counts.sum(dtype=np.int64)), axis, by_start, counts))
    total, axis, by_start, counts = min(sweeps, key=lambda sweep: sweep[:2])
    if total > _MOST_PAIRS:
        return None
    first = np.repeat(by_start, counts)
    second = by_start[np.arange(total) + np.repeat(places + 1 - counts.cumsum() + counts, counts)]
    start, end = bounds[:, 1 - axis], bounds[:, 3 - axis]
    meet = (start[first] < end[second]) & (start[second] < end[first])
    first, second = first[meet], second[meet]
    return np.minimum(first, second), np.maximum(first, second)
