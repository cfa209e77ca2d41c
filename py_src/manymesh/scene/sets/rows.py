"""Growing arrays, and choosing and writing their rows, by the routes that NumPy runs fastest."""

from functools import cache
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells

SMALL_BLOCK, LARGE_BLOCK = 32, 1024


def grown(array: Array, capacity: int, to_be_filled: int = 0) -> Array:
    """A longer copy of `array`, with zeros from the row `to_be_filled` on."""
    longer = np.empty((capacity, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    if not array.dtype.hasobject:
        longer[max(len(array), to_be_filled) :].view(np.uint8).fill(0)
    return longer


def capacity_for(count: int, capacity: int) -> int:
    """Room to grow, in whole blocks."""
    wanted = max(count, capacity * 3 // 2)
    block = SMALL_BLOCK if wanted <= LARGE_BLOCK else LARGE_BLOCK
    return -(-wanted // block) * block


def as_indices(rows: Cells) -> Array:
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows


def length_of(rows: Cells) -> int:
    return rows.stop - rows.start if isinstance(rows, slice) else len(rows)


def distinct(rows: Array) -> Array:
    """Ascending and without repeats, many times faster than `np.unique`, which hashes."""
    if not np.count_nonzero(rows[1:] <= rows[:-1]):
        return rows
    if len(rows) < 2048 or len(rows) * 64 < (reach := int(rows.max()) + 1):
        (ordered := rows.copy()).sort()
        repeats = ordered[1:] == ordered[:-1]
        return ordered[np.append(True, ~repeats)] if np.count_nonzero(repeats) else ordered
    present = np.zeros(reach, bool)
    present[rows] = True
    return np.flatnonzero(present)


@cache
def _record_of(size_bytes: int) -> np.dtype[Any]:
    return np.dtype((np.void, size_bytes))


def take_rows(array: Array, rows: Cells) -> Array:
    """`array[rows]`, for rows that exist. In a page, NumPy's check would be a third of the time."""
    return array[rows] if isinstance(rows, slice) else array.take(rows, axis=0, mode="wrap")


def put_rows(array: Array, rows: Cells, values: Array) -> None:
    """`array[rows] = values`, by the route that NumPy runs fastest."""
    # A short inner loop is the slow case, so rows go as columns or as opaque records.
    if array.ndim != 2:
        array[rows] = values
    elif isinstance(rows, slice) and (len(values) == 1 or not values.flags.c_contiguous):
        for axis, value in enumerate(values.T):
            array[rows, axis] = value
    elif not isinstance(rows, slice) and values.shape == (len(rows), array.shape[1]):
        record = _record_of(array.itemsize * array.shape[1])
        array.view(record).put(rows, np.ascontiguousarray(values, array.dtype).view(record))
    else:
        array[rows] = values


def are_alike(rows: Array) -> bool:
    """Whether every row equals the first. The last one usually settles it."""
    return len(rows) == 1 or bool((rows[-1:] == rows[:1]).all() and (rows == rows[:1]).all())
