"""Bytes that can be read as they were at an earlier draw, without a copy for each draw."""

import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(eq=False)
class Snapshot:
    """Holds what later writes overwrote. Links run forwards, so old draws free their share."""

    data: NDArray[np.uint8]
    undo: list[tuple[Any, NDArray[np.uint8]]] = field(default_factory=list)
    newer: "Snapshot | None" = field(default=None, repr=False)

    def read(self) -> NDArray[np.uint8]:
        """The bytes at the time of the snapshot. Copy whatever is kept."""
        undo = []
        node: Snapshot | None = self
        while node:
            undo += node.undo
            node = node.newer
        data = self.data.copy() if undo else self.data
        for where, old in reversed(undo):
            data[where] = old
        return data


class Store:
    def __init__(self, shape: int | tuple[int, ...]) -> None:
        self.data = np.zeros(shape, np.uint8)
        self.derived: dict[object, Any] = {}
        """Facts worked out from the bytes, which any write drops."""
        self._newest: weakref.ref[Snapshot] | None = None

    def snapshot(self) -> Snapshot:
        newest = self._newest and self._newest()
        if newest and not newest.undo:
            return newest
        snapshot = Snapshot(self.data)
        if newest:
            newest.newer = snapshot
        self._newest = weakref.ref(snapshot)
        return snapshot

    def write(self, where: Any, values: NDArray[np.uint8]) -> None:
        if newest := self._newest and self._newest():
            newest.undo.append((where, self.data[where].copy()))
        self.data[where] = values
        self.derived.clear()

    def write_ranges(self, source: NDArray[np.uint8], ranges: NDArray[np.int32]) -> None:
        starts, lengths = ranges.T
        total = int(lengths.sum(dtype=np.int64))
        if total < 256 * len(ranges):
            # Many short ranges: one index array costs less than a Python step for each.
            where = np.arange(total) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
            self.write(where, source[where])
            return
        for start, length in ranges.tolist():
            self.write(slice(start, start + length), source[start : start + length])
