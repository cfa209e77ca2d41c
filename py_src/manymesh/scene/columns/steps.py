"""Colourings and filters as one thing: a step function of a column's *keys*.

A key is 64 bits that sort as the value does, and 0 for one that is missing. So a shader compares
long ids, timestamps and float64 exactly, and finds the same step as NumPy.
"""

import math
import struct
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.columns.column import Column, Number
from manymesh.scene.columns.text import is_blank, written

_SIGN, LAST_KEY = 1 << 63, (1 << 64) - 1
_SIGN_BIT = np.array(_SIGN, np.uint64)


class Steps(NamedTuple):
    edges: Array  # Keys, which never descend. The first is 0.
    results: Array  # A uint32 for the keys from each edge on.

    def at(self, keys: Array) -> Array:
        return self.results.take(self.edges.searchsorted(keys, "right") - 1)


def keys_of(column: Column) -> Array:
    numbers = column.numbers
    if numbers.dtype.kind == "f":
        keys = _float_keys(numbers)
    else:
        keys = numbers.astype(np.uint64) + np.uint64(_zero_key(column))
        keys[keys == 0] = LAST_KEY if numbers.dtype.kind == "u" else 1
    keys *= column.known
    return keys


def first_keys(column: Column, start: Number, offsets: Array) -> Array:
    """For each `start + offset`, from 0 up, the least key of a value that is not below it."""
    if column.values.dtype.kind == "f":
        numbers = offsets + start
        return (numbers.view(np.uint64) | _SIGN_BIT) if start > 0 else _float_keys(numbers)
    start = min(max(start, -2.0 * LAST_KEY), 2.0 * LAST_KEY)
    wanted = math.floor(start) + _zero_key(column)
    first = min(max(wanted, 1), LAST_KEY)
    steps = np.ceil(offsets + (start - math.floor(start)) + float(wanted - first))
    keys: Array = steps.clip(0, (LAST_KEY - first) * (1 - 2**-52)).astype(np.uint64) + np.uint64(
        first
    )
    return keys


def key_after(column: Column, number: Number) -> int:
    """The least key of a value above it; `LAST_KEY + 1` if there can be none."""
    if column.values.dtype.kind == "f":
        return _float_key(number) + 1
    whole = math.floor(min(max(number, -LAST_KEY), LAST_KEY))
    return min(max(whole + 1 + _zero_key(column), 1), LAST_KEY + 1)


def within(column: Column, low: Number, high: Number) -> Steps:
    """1 from `low` to `high`, both included."""
    return _passing([_keys_within(column, low, high)], False)


def among(column: Column, values: Sequence[Any], name: str) -> Steps:
    """1 for those values, or for their texts. A blank stands for the missing ones."""
    wanted = [each for each in values if not is_blank(each)]
    if column.labels is None:
        numbers = {column.number(each, name) for each in wanted}
        ranges = [_keys_within(column, each, each) for each in numbers]
    else:
        codes = {*map(column.code_of.get, wanted)}
        if None in codes:
            texts = {*map(written, wanted)}
            codes |= {code for code, label in enumerate(column.labels) if written(label) in texts}
        ranges = [(code + _SIGN, code + _SIGN + 1) for code in codes if code is not None]
    return _passing(ranges, len(wanted) < len(values))


def _keys_within(column: Column, low: Number, high: Number) -> tuple[int, int]:
    if column.values.dtype.kind == "f":
        return _float_key(low), _float_key(high) + 1
    is_beyond = low + _zero_key(column) > LAST_KEY + 1
    first = int(first_keys(column, low, np.zeros(1))[0])
    return first, 0 if is_beyond else key_after(column, high)


def _passing(ranges: list[tuple[int, int]], missing_pass: bool) -> Steps:
    """From the first key of each range that passes, and the first after it."""
    ends = [end for each in sorted(ranges) if each[0] < each[1] for end in each if end <= LAST_KEY]
    results = [missing_pass, *([0, 1] * len(ends))[: len(ends)], len(ends) % 2]
    edges = np.frombuffer(array("Q", [0, 1, *ends]), np.uint64)  # Far quicker than `np.array`.
    return Steps(edges, np.frombuffer(array("I", results), np.uint32))


def _zero_key(column: Column) -> int:
    return 1 if column.numbers.dtype.kind == "u" else _SIGN


def _float_key(number: Number) -> int:
    """As `_float_keys`. For one number, NumPy's calls would cost many times as much."""
    bits = int.from_bytes(struct.pack(">d", number + 0.0))
    return bits ^ (LAST_KEY if bits >= _SIGN else _SIGN)


def _float_keys(numbers: Array) -> Array:
    bits = np.add(numbers, 0.0, dtype=np.float64).view(np.int64)  # The sum has no negative zero.
    keys: Array = (bits ^ (bits >> 63 | np.int64(-_SIGN))).view(np.uint64)
    return keys
