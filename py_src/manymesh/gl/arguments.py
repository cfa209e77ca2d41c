"""Checks on array arguments. The backend and MockGL share them, so both refuse the same things."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl.protocol import Data, Floats, Table


def as_array(data: Data) -> NDArray[Any]:
    """A C-contiguous array over the same memory."""
    if isinstance(data, np.ndarray):
        if not data.flags.c_contiguous:
            raise ValueError(
                f"GL reads data in place, but this array of shape {data.shape} has strides "
                f"{data.strides}; pass np.ascontiguousarray(data)"
            )
        return data
    return np.frombuffer(data, np.uint8)


def as_floats(data: Floats) -> Floats:
    if not isinstance(data, np.ndarray) or data.dtype != np.float32:
        found = getattr(data, "dtype", type(data).__name__)
        raise TypeError(f"uniform data must be a float32 array, not {found}")
    if not data.flags.aligned:
        raise ValueError("uniform data must start at a multiple of 4 bytes; pass data.copy()")
    return as_array(data)


def as_table(table: Table, columns: int, name: str) -> Table:
    if not isinstance(table, np.ndarray) or table.dtype != np.int32:
        found = getattr(table, "dtype", type(table).__name__)
        raise TypeError(f"{name} must be an int32 array, not {found}")
    if table.ndim != 2 or table.shape[1] != columns:
        raise ValueError(f"{name} must have shape (n, {columns}), not {table.shape}")
    return as_array(table)
