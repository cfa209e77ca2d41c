"""The checks that fields share. None keeps or changes its input."""

from functools import partial
from inspect import unwrap
from typing import Any

import numpy as np

from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array
from manymesh.scene.editing import IN_PAGE

MAX_INSTANCES = 50_000_000
FLOAT32_MAX = float(np.finfo(np.float32).max)
_einsum = unwrap(np.einsum)  # For a few rows, its dispatcher would take longer than the sum.
# The first starts sooner, but natively it would warn of the very values that it is to find.
_sum = np.add.reduce if IN_PAGE else partial(_einsum, "i->")


def check_count(count: int) -> None:
    if count > MAX_INSTANCES:
        raise ValueError(f"{count:,} instances is past the limit of {MAX_INSTANCES:,} in one set")


def numbers(name: str, value: Any) -> Array:
    refuse_masked(name, value)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths") from None
    if array.dtype.kind not in "fiub":
        try:
            if array.dtype.kind != "O":
                raise TypeError
            array = np.array(array.tolist(), np.float64)  # Its items may be whole rows.
        except (TypeError, ValueError):
            raise ValueError(f"{name} must be numbers; got {array.dtype}") from None
    elif array.dtype.char == "e":  # float16 cannot hold the limits that it is checked against.
        array = array.astype(np.float32)
    return array


def shaped(name: str, array: Array, shape: tuple[int, ...], dtype: Any = None) -> Array:
    """As (N, *shape) or (1, *shape), without a copy where none is needed."""
    given = array.shape
    if given == (0,):
        array = array.reshape(0, *shape)
    elif array.ndim <= len(shape):
        array = array.reshape((1,) * (len(shape) + 1 - array.ndim) + given)
    check_count(len(array))
    if array.shape[1:] != shape:
        if len(shape) != 1 or array.shape[1:] != (1,):
            wanted = ", ".join(str(size) for size in shape)
            wanted = f"({wanted}) or (N, {wanted})" if shape else "() or (N,)"
            raise ValueError(f"{name} must be shaped {wanted}; got {given}")
        array = np.repeat(array, shape[0], axis=1)
    if dtype is None or array.dtype == dtype:
        return array
    with np.errstate(over="ignore"):  # Overflow shows as inf, which is then reported by row.
        return array.astype(dtype)


def refuse(name: str, rows: Array, good: Array, rule: str) -> None:
    """Raises for the first row that is not all `good`."""
    if np.count_nonzero(good) < good.size:
        row = int(np.argmin(good.reshape(len(rows), -1).all(axis=1)))
        raise ValueError(f"{name} row {row} is {rows[row].tolist()}; {rule}")


def sum_of_squares(rows: Array) -> float:
    """One pass and no temporary, in which any NaN, infinity or huge value shows."""
    flat = rows.ravel("K")
    return float(_einsum("i,i", flat, flat))


def check_finite(name: str, rows: Array) -> Array:
    """Raises unless every value is finite as a float32."""
    # In float32 a plain sum shows a NaN or an infinity, and is quicker than a sum of squares.
    total = _sum(rows.ravel("K")) if rows.dtype.char == "f" else sum_of_squares(rows)
    if not abs(float(total)) < FLOAT32_MAX:
        refuse(name, rows, abs(rows) <= FLOAT32_MAX, "values must be finite as float32")
    return rows


def read_vectors(name: str, value: Any) -> Array:
    """As (N, 3) floats. Where there are only x and y, z is 0."""
    array = numbers(name, value)
    if array.shape[-1:] == (2,) and array.ndim <= 2:
        array = np.concatenate([array, np.zeros_like(array[..., :1])], axis=-1)
    rows = shaped(name, array, (3,))
    return check_finite(name, rows if rows.dtype.char == "f" else rows.astype(float, copy=False))


def read_sizes(name: str, value: Any) -> Array:
    """As (N, 1) float32."""
    array = numbers(name, value)
    rows = shaped(name, array[:, 0] if array.shape[1:] == (1,) else array, (), np.float32)
    refuse(name, rows, (rows >= 0) & (rows < np.inf), "it must be a finite number from 0")
    return rows[:, None]


def read_whole_numbers(name: str, value: Any, dtype: Any, least: int, rule: str) -> Array:
    """As (N,), from `least` to the most that `dtype` holds."""
    rows = shaped(name, numbers(name, value), ())
    good = (rows >= least) & (rows < float(np.iinfo(dtype).max + 1)) & (rows == np.floor(rows))
    refuse(name, rows, good, rule)
    return rows.astype(dtype, copy=False)
