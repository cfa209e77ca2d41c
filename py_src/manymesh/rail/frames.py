"""Many affine matrices at once, held as (4 columns, 3 rows, N).

NumPy is several times faster along one long axis than over N small matrices, and a part's local
matrix is mostly zeros and ones, whose products this layout can leave out.
"""

from typing import Any

import numpy as np

from manymesh.rail.checks import Floats

# The top three rows of a matrix. Each entry is a float, or an array with a value per frame.
Local = list[list[Any]]


def identity() -> Local:
    return [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]


def local_from(matrices: Floats) -> Local:
    """(N, 4, 4) matrices, with the entries that all of them share reduced to floats."""
    shared = (matrices == matrices[0]).all(axis=0)
    return [
        [
            float(matrices[0, row, column])
            if shared[row, column]
            else matrices[:, row, column].copy()
            for column in range(4)
        ]
        for row in range(3)
    ]


def picked(local: Local, rows: Any) -> Local:
    return [[entry if type(entry) is float else entry[rows] for entry in row] for row in local]


def times(columns: list[Floats], local: Local) -> list[Floats]:
    """The product frames @ local. Columns that it leaves alone are passed on, not copied."""
    product = []
    for column in range(4):
        total = columns[3] if column == 3 else None
        for source, row in zip(columns, local, strict=False):
            entry = row[column]
            constant = type(entry) is float
            if constant and entry == 0:
                continue
            term = source if constant and entry == 1 else source * entry
            total = term if total is None else total + term
        product.append(np.zeros_like(columns[0]) if total is None else total)
    return product


def face(frames: Floats, ahead: Floats) -> None:
    """Point each frame's +Z along (3, N) `ahead`, without roll."""
    squares = ahead * ahead
    level = squares[0] + squares[2]
    np.divide(ahead, np.sqrt(level + squares[1] + 1e-30), out=frames[2])
    level = np.sqrt(level + 1e-30)
    left, up, forward = frames[0], frames[1], frames[2]
    np.divide(ahead[2], level, out=left[0])
    np.divide(ahead[0], -level, out=left[2])
    np.multiply(forward[1], left[2], out=up[0])
    np.subtract(forward[2] * left[0], forward[0] * left[2], out=up[1])
    np.multiply(forward[1], -left[0], out=up[2])


def as_matrices(blocks: list[list[Floats]]) -> Floats:
    """The frames of all blocks as an (N, 4, 4) view of one new array."""
    packed = np.empty((4, 4, sum(block[0].shape[1] for block in blocks)))
    packed[:3, 3], packed[3, 3] = 0.0, 1.0
    start = 0
    for block in blocks:
        stop = start + block[0].shape[1]
        for column, values in enumerate(block):
            packed[column, :3, start:stop] = values
        start = stop
    return packed.T


def stacked(local: Local, count: int) -> Floats:
    """As (count, 4, 4)."""
    matrices = np.tile(np.eye(4), (count, 1, 1))
    for row, column in np.ndindex(3, 4):
        matrices[:, row, column] = local[row][column]
    return matrices
