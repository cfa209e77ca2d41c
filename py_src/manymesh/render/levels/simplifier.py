"""meshoptimizer's simplifier, called on arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from manymesh.formats.machine import Machine, running
from manymesh.model.transform import Array

_LOCK_BORDER, _ABSOLUTE_ERROR, _ACROSS_SEAMS, _CLAMP_ERROR = 1, 4, 32, 256
_KEEP_SEAM = 2
_ANY_ERROR = 1e30


class Simplifier:
    """Each method takes (T, 3) uint32 triangles and (V, 3) float32 positions. It returns about
    `target` triangles, and its estimate of their error in the positions' units."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        machine.call("__wasm_call_ctors")
        self._floor = machine.call("sbrk", 0)

    def collapsed(
        self,
        triangles: Array,
        positions: Array,
        target: int,
        values: Array,
        uvs: Array | None,
        keeps_border: bool,
    ) -> tuple[Array, float]:
        """By collapsing edges, though none across a seam in `uvs`.

        A change of 1 in `values` over some length counts as an error of that length.
        """
        count, width = values.shape
        self._clear()
        points, seams = self._put(positions), 0
        if uvs is not None:
            firsts = self._room(4 * count)
            self._machine.call("meshopt_generatePositionRemap", firsts, points, count, 12)
            is_seam = (uvs != uvs.take(self._get(firsts, count, np.int32), axis=0)).any(axis=1)
            seams = self._put(is_seam.view(np.uint8) * _KEEP_SEAM)
        attributes = self._put(values), 4 * width, self._put(np.ones(width, np.float32)), width
        options = _ABSOLUTE_ERROR | _ACROSS_SEAMS | _CLAMP_ERROR | _LOCK_BORDER * keeps_border
        given = points, count, 12, *attributes, seams, 3 * target, _ANY_ERROR, options
        return self._simplified("meshopt_simplifyWithAttributes", triangles, *given)

    def clustered(self, triangles: Array, positions: Array, target: int) -> tuple[Array, float]:
        """By merging the vertices in each cell of a grid, which any mesh allows."""
        self._clear()
        given = self._put(positions), len(positions), 12, 0, 3 * target, 1.0
        fewer, error = self._simplified("meshopt_simplifySloppy", triangles, *given)
        return fewer, error * float(np.ptp(positions, axis=0).max())

    def _simplified(self, function: str, triangles: Array, *given: Any) -> tuple[Array, float]:
        result, error, source = self._room(triangles.nbytes), self._room(4), self._put(triangles)
        count = self._machine.call(function, result, source, triangles.size, *given, error)
        fewer = self._get(result, count, np.uint32).reshape(-1, 3)
        return fewer, self._get(error, 1, np.float32).item()

    def _clear(self) -> None:
        self._machine.call("sbrk", self._floor - self._machine.call("sbrk", 0))

    def _room(self, size_bytes: int) -> int:
        return self._machine.call("sbrk", -(-size_bytes // 4) * 4)

    def _put(self, array: Array) -> int:
        address = self._room(array.nbytes)
        self._machine.write(address, array.ravel().view(np.uint8).data)
        return address

    def _get(self, address: int, count: int, dtype: Any) -> Array:
        return np.frombuffer(self._machine.read(address, 4 * count) if count else b"", dtype)


@contextmanager
def simplifier() -> Iterator[Simplifier]:
    """Raises DecodeError where it is absent."""
    with running("simplifier", "memory", {}) as machine:
        yield Simplifier(machine)
