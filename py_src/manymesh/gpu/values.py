"""Floats that recorded commands point at, so that they can change while the commands stay."""

import struct

import numpy as np

SLOT_FLOATS = 12


class Values:
    """Slots of SLOT_FLOATS floats, each named by the offset of its first."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self.floats = np.zeros(0, np.float32)
        self._free: list[int] = []
        self.time_slot = self.allocate()  # The scene's time, for draws that are posed by it.

    def allocate(self) -> int:
        if not self._free:
            self._grow()
        return self._free.pop()

    def free(self, slot: int) -> None:
        self._free.append(slot)

    def write(self, slot: int, *values: float) -> None:
        struct.pack_into(f"{len(values)}f", self._bytes, 4 * slot, *values)

    def _grow(self) -> None:
        used = len(self.floats)
        self._bytes = self._bytes + bytes(max(len(self._bytes), 4 * SLOT_FLOATS * 8))
        self.floats = np.frombuffer(self._bytes, np.float32)
        self._free += reversed(range(used, len(self.floats), SLOT_FLOATS))
