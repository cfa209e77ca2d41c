"""A lane is one value for each vertex of a surface, kept on the GPU.

It shows only whole sets of values. Those that a budget spreads over several frames arrive beside
the ones on show, and keyframes stay in places of their own for as long as there is room.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.program import Program
from manymesh.gpu.table import ROW_BITS, Table
from manymesh.model.transform import Array
from manymesh.scene.sets.motion.animation import START, Moment

LIMIT_BYTES = 128 << 20  # Of one lane's keyframes. A longer recording is streamed.
_WINDOW_PLACES = 4  # Two are on show while the next two arrive.


class Want(NamedTuple):
    """What a lane is to show."""

    source: Hashable  # Equal for as long as `pack` gives the same, but for edited rows.
    pack: Callable[[int, slice], Array]  # The words of some vertices in a keyframe.
    rule: tuple[float, float] = (0.0, 0.0)  # For the shader.
    moment: Moment = START
    edited: slice = slice(0, 0)  # Since the last one.


class Lane:
    def __init__(self, device: Device, name: str, count: int, words: int, keyframes: int) -> None:
        self._device, self._name, self._count, self._texel_bytes = device, name, count, 4 * words
        fitting = min(LIMIT_BYTES // (4 * words), device.max_texture_px << ROW_BITS) // count
        places = 2 if keyframes == 1 else max(keyframes * (keyframes <= fitting), _WINDOW_PLACES)
        self._table = Table(device, places * count, words)
        self._free: list[int] = [*range(places)][::-1]
        self._slot = device.values.allocate()
        device.values.write(self._slot, *(0,) * 8)
        self._place_of: dict[Hashable, int] = {}  # By source, edition and keyframe; oldest first.
        self._arriving: dict[Hashable, tuple[Array, int]] = {}  # Words, and the rows sent.
        self._shown: list[Hashable] = []
        self._wanted: list[Hashable] = []
        self._want: Want | None = None
        self._edition = 0
        self._is_mirrored = keyframes == 1 and words > 1
        self._arrived: Array | None = None
        self.words: Array | None = None  # Those on show, for a lane of vertices without keyframes.

    def code(self, program: Program) -> bytes:
        name = self._name
        return (
            program.texture(name, self._table.handle)
            + program.uniform_at(f"{name}_moment", self._slot, 4)
            + program.uniform_at(f"{name}_rule", self._slot + 4, 4)
        )

    def want(self, want: Want, allowance_bytes: float) -> int:
        """Takes the values as they are now, once the last want shows. Returns the bytes sent."""
        edited, sent_bytes = want.edited, 0
        if rows := edited.stop - edited.start:
            key = want.source, self._edition, 0
            if self._shown == [key, key] and rows * self._texel_bytes <= allowance_bytes:
                words = want.pack(0, edited)
                sent_bytes = self._write(key, edited.start, words)
                if self.words is not None and rows == self._count:
                    self.words = words
                elif self.words is not None:
                    self.words[edited] = words
            else:
                self._edition += 1
        first, second, blend = want.moment
        self._want, keyframes = want, (first, second if blend else first)
        self._wanted = [(want.source, self._edition, each) for each in keyframes]
        for wanted, keyframe in zip(self._wanted, keyframes, strict=True):
            if wanted not in self._place_of:
                self._place_of[wanted] = self._free_place()
                self._arriving[wanted] = want.pack(keyframe, slice(0, self._count)), 0
        return sent_bytes

    def send(self, allowance_bytes: float) -> int:
        """As much of what it lacks as that covers. Returns the bytes sent."""
        sent_bytes = 0
        for key, (words, start) in [*self._arriving.items()]:
            room = int(min(max(allowance_bytes - sent_bytes, 0), 2**30)) // self._texel_bytes
            if len(some := words[start : start + room]):
                sent_bytes += self._write(key, start, some)
            self._arriving[key] = words, start + len(some)
            if start + len(some) == self._count:
                del self._arriving[key]
                self._arrived = words if self._is_mirrored else None
        return sent_bytes

    @property
    def is_ready(self) -> bool:
        return not self._arriving

    def show(self) -> None:
        assert self._want
        self._shown, places = self._wanted, map(self._place_of.__getitem__, self._wanted)
        self._device.values.write(self._slot, *places, self._want.moment.blend, 1, *self._want.rule)
        if self._arrived is not None:
            self.words, self._arrived = self._arrived, None

    def release(self) -> None:
        self._table.release()
        self._device.values.free(self._slot)

    def _write(self, key: Hashable, first_row: int, words: Array) -> int:
        first: int = self._place_of[key] * self._count + first_row
        return self._table.write(first, words.view(np.uint32))

    def _free_place(self) -> int:
        if self._free:
            return self._free.pop()
        kept = {*self._shown, *self._wanted}
        return self._place_of.pop(next(each for each in self._place_of if each not in kept))
