"""Rows as (first, count) ranges, and back."""

import numpy as np

from manymesh.model.transform import Array


def merge_rows(rows: Array, breaks: Array) -> Array:
    """Ranges over ascending `rows`, with a new one after each true of `breaks`."""
    last = breaks.nonzero()[0]
    ranges = np.empty((len(last) + 1, 2), np.int32)
    firsts, counts = ranges[:, 0], ranges[:, 1]
    firsts[0], firsts[1:] = rows[0], rows[1:].take(last)
    counts[-1], counts[:-1] = rows[-1], rows.take(last)
    counts -= firsts - 1
    return ranges


def expand_runs(runs: Array) -> Array:
    """Every index in the ranges."""
    firsts, counts = runs.T.astype(np.intp)
    jumps = np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    jumps += np.arange(len(jumps))
    return jumps


def joined_runs(runs: Array) -> Array:
    """The same records, in as few runs as can be."""
    runs = runs.reshape(-1, 2)
    runs = runs[runs[:, 1] > 0]
    firsts, counts = runs.take(runs[:, 0].argsort(), axis=0).T
    is_first = np.append(True, firsts[1:] != (firsts + counts)[:-1])[: len(firsts)]
    ends = (firsts + counts)[np.roll(is_first, -1)]
    return np.column_stack([firsts[is_first], ends - firsts[is_first]])
