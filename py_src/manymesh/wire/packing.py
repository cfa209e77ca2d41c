"""Makes an array small for a file, and gives back every bit. docs/saving.md has the layout.

Deflate finds little in rows of numbers. It finds much once each axis stands alone, as differences
between neighbours, with the first bytes of all its numbers together, then the second, and so on.
Floats that were measured in steps, such as millimetres, first become counts of those steps.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import product
from typing import IO, NamedTuple

import numpy as np

from manymesh.model.transform import Array

LEAST_BYTES = 1 << 16  # A smaller array is not worth the trials.
MOST_RATIO = 8 * 1032  # Every number keeps a byte, and Deflate shrinks those no more than so.

_HEAD, _AXIS, _SIZE = struct.Struct("<BB"), struct.Struct("<dd?Q??BB"), struct.Struct("<I")
_MOST_AXES = 16
_TRIAL_ROWS = 8192
_STEPS_PER_UNIT = 1, 10, 100, 255, 1000, 10_000, 65_535, 10**5, 10**6, 10**7
_STORED, _RUNS, _MATCHES = (
    (0, zlib.Z_DEFAULT_STRATEGY),
    (1, zlib.Z_RLE),
    (4, zlib.Z_DEFAULT_STRATEGY),
)


class Grid(NamedTuple):
    """Floats lie close to `origin + count / steps_per_unit`. With no steps, bits are counts."""

    steps_per_unit: float = 0.0
    origin: float = 0.0
    is_product: bool = False  # As `count * 0.01`, which rounds otherwise than `count / 100`.

    def bits_of(self, counts: Array) -> Array:
        size = counts.itemsize
        with np.errstate(all="ignore"):
            signed, steps = counts.view(f"<i{size}"), self.steps_per_unit
            floats = (signed * (1 / steps) if self.is_product else signed / steps) + self.origin
            bits: Array = floats.astype(f"<f{size}", copy=False).view(counts.dtype)
        return bits


def packed(array: Array) -> bytes | None:
    """For a contiguous array. None where plain Deflate does as well."""
    width = array.shape[-1] if array.ndim > 1 and array.shape[-1] <= _MOST_AXES else 1
    rows = array.reshape(-1, width)
    trial = rows[len(rows) // 3 :][:_TRIAL_ROWS]
    ways, trial_bytes = [], 0
    for at, axis in enumerate(rows.T):
        # A colour's channels rise and fall together.
        follows = (False, True) if at and array.dtype.kind == "u" else (False,)
        tried = product(_grids(axis), (False, True), follows)
        size_bytes, way = min((len(_packed_axis(trial, at, *each)), each) for each in tried)
        ways.append(way)
        trial_bytes += size_bytes
    if trial_bytes > len(zlib.compress(trial.tobytes(), 1)) * 1.02:
        return None
    axes = (_packed_axis(rows, at, *way) for at, way in enumerate(ways))
    return b"".join([_HEAD.pack(array.itemsize, width), *axes])


def unpacked(stream: IO[bytes], size_bytes: int) -> memoryview:
    """Reads what `packed` gave. Raises for anything that does not come to `size_bytes`."""
    itemsize, width = _HEAD.unpack(stream.read(_HEAD.size))
    if itemsize not in (1, 2, 4, 8) or not width or size_bytes % (itemsize * width):
        raise ValueError(f"{size_bytes:,} bytes cannot be rows of {width} times {itemsize}")
    count, rows = size_bytes // (itemsize * width), None
    for axis in range(width):
        *numbers, base, is_delta, follows, planes, more = _AXIS.unpack(stream.read(_AXIS.size))
        steps = (grid := Grid(*numbers)).steps_per_unit
        if not (0 < planes <= itemsize >= more and (itemsize >= 4 or not steps)):
            raise ValueError(f"numbers of {itemsize} bytes cannot be packed in that way")
        words = _joined(stream, planes, count, itemsize)
        if is_delta:
            words = _signed(words).cumsum(dtype=words.dtype)
        words += words.dtype.type(base)
        if steps:
            words = grid.bits_of(words)
        if more:
            words += _signed(_joined(stream, more, count, itemsize))
        if rows is None:
            rows = np.empty((count, width), words.dtype)
        elif follows:
            words += rows[:, axis - 1]
        rows[:, axis] = words
    assert rows is not None
    return rows.reshape(-1).view(np.uint8).data


def _grids(axis: Array) -> Iterator[Grid]:
    """Those worth a trial: none, and the coarsest that the values lie on, from 0 or from one."""
    yield Grid()
    if axis.dtype.kind != "f" or axis.itemsize < 4:
        return
    some = axis[:: len(axis) // 256 + 1]
    some = some[abs(some) < 1e15]
    values, slack = some.astype(np.float64), 2 * abs(np.spacing(some))
    for origin in (0.0, values.item(0)) if len(some) else ():
        for steps in _STEPS_PER_UNIT:
            counts = np.rint((values - origin) * steps)
            if (abs(counts / steps + origin - values) <= np.maximum(slack, 1e-4 / steps)).all():
                common = max(np.gcd.reduce(counts.clip(-1e18, 1e18).astype("i8")), 1)
                yield from (Grid(steps / common, origin, each) for each in (False, True))
                break


def _packed_axis(rows: Array, at: int, grid: Grid, is_delta: bool, follows: bool) -> bytes:
    axis = rows[:, at] - rows[:, at - 1] if follows else rows[:, at]
    size = axis.itemsize
    words = bits = np.ascontiguousarray(axis).view(f"<u{size}")
    errors = []
    if grid.steps_per_unit:
        with np.errstate(all="ignore"):  # Whatever count a value gets, its error puts it right.
            counts = np.rint((axis.astype(np.float64) - grid.origin) * grid.steps_per_unit)
            counts[~(abs(counts) < 2.0 ** (8 * size - 2))] = 0
        words = counts.astype(f"<i{size}").view(bits.dtype)
        errors = _planes(_unsigned(bits - grid.bits_of(words)), least=0)
    base = words[0] if is_delta else words[words.view(f"<i{size}").argmin()]
    planes = _planes(_unsigned(np.diff(words, prepend=base)) if is_delta else words - base, least=1)
    head = _AXIS.pack(*grid, int(base), is_delta, follows, len(planes), len(errors))
    return b"".join([head, *planes, *errors])


def _unsigned(differences: Array) -> Array:
    """0, -1, 1, -2 become 0, 1, 2, 3, so that small ones have empty upper bytes."""
    signs = differences.view(f"<i{differences.itemsize}") >> (8 * differences.itemsize - 1)
    folded: Array = (differences << 1) ^ signs.view(differences.dtype)
    return folded


def _signed(folded: Array) -> Array:
    differences: Array = (folded >> 1) ^ -(folded & 1)
    return differences


def _planes(words: Array, least: int) -> list[bytes]:
    """Each byte of the numbers, from the lowest up to the last that any of them uses."""
    count, found = max((int(words.max()).bit_length() + 7) // 8, least), []
    for column in words.view(np.uint8).reshape(len(words), -1).T[:count]:
        plane = column.tobytes()
        trial = plane[len(plane) // 3 :][:_TRIAL_ROWS] if len(plane) > _TRIAL_ROWS else plane
        # The slower a way is, the more it has to save.
        costs = (_STORED, 0.98), (_RUNS, 1), (_MATCHES, 1.1)
        _, way = min((len(_deflated(trial, *way)) * cost, way) for way, cost in costs)
        data = _deflated(plane, *way)
        found.append(_SIZE.pack(len(data)) + data)
    return found


def _deflated(data: bytes, level: int, strategy: int) -> bytes:
    deflater = zlib.compressobj(level, wbits=-zlib.MAX_WBITS, strategy=strategy)
    return deflater.compress(data) + deflater.flush()


def _joined(stream: IO[bytes], planes: int, count: int, itemsize: int) -> Array:
    """No room is taken for numbers until their first bytes have proved to be there."""
    words = None
    for place in range(planes):
        (size_bytes,) = _SIZE.unpack(stream.read(_SIZE.size))
        plane = zlib.decompressobj(-zlib.MAX_WBITS).decompress(stream.read(size_bytes), count + 1)
        if len(plane) != count:
            raise ValueError(f"a packed array has {len(plane):,} rows in place of {count:,}")
        words = np.zeros(count, f"<u{itemsize}") if words is None else words
        words.view(np.uint8)[place::itemsize] = np.frombuffer(plane, np.uint8)
    assert words is not None
    return words
