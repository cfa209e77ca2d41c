"""32-bit words in a texture, for a shader that has to find its own records."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.layout import texel_words

ROW_TEXELS = 2048  # The least that WebGL2 promises.
_FORMATS = {
    1: (C.R32UI, C.RED_INTEGER),
    2: (C.RG32UI, C.RG_INTEGER),
    4: (C.RGBA32UI, C.RGBA_INTEGER),
}


class WordTexture:
    def __init__(self, device: Device, record_bytes: int) -> None:
        self.handle = 0  # It changes when the words have outgrown it.
        self._device, self._texel_bytes = device, 4 * texel_words(record_bytes)
        self._internal_format, self._format = _FORMATS[texel_words(record_bytes)]
        self._rows = 0

    def write(self, records: NDArray[Any]) -> None:
        """Replaces its start."""
        data, gl = records.reshape(-1).view(np.uint8), self._device.gl
        texels = len(data) // self._texel_bytes
        self._reserve(texels, spare=1.5)
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        for offset, block in self._blocks(0, texels):
            gl.texSubImage2D(C.TEXTURE_2D, 0, *block, self._format, C.UNSIGNED_INT, data[offset:])

    def copy(self, buffer: Buffer, start_bytes: int, stop_bytes: int) -> None:
        """Brings a part up to date with a buffer, on the GPU, so that no byte is uploaded twice."""
        gl, texels = self._device.gl, buffer.nbytes // self._texel_bytes
        start, stop = start_bytes // self._texel_bytes, -(-stop_bytes // self._texel_bytes)
        if self._reserve(texels, spare=1):
            start, stop = 0, texels
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        gl.bindBuffer(C.PIXEL_UNPACK_BUFFER, buffer.handle)
        try:
            for offset, block in self._blocks(start // ROW_TEXELS, stop):
                source = self._format, C.UNSIGNED_INT, offset
                gl.texSubImage2DFromBuffer(C.TEXTURE_2D, 0, *block, *source)
        finally:
            gl.bindBuffer(C.PIXEL_UNPACK_BUFFER, 0)

    def release(self) -> None:
        self._device.delete(self.handle)

    def _blocks(self, first_row: int, stop: int) -> Iterator[tuple[int, tuple[int, int, int, int]]]:
        """The whole rows and then the rest, each with its offset in bytes."""
        rows, rest = divmod(stop, ROW_TEXELS)
        for row, width, height in (first_row, ROW_TEXELS, rows - first_row), (rows, rest, 1):
            if width and height > 0:
                yield row * ROW_TEXELS * self._texel_bytes, (0, row, width, height)

    def _reserve(self, texels: int, spare: float) -> bool:
        """Returns whether it had to start afresh."""
        device, gl, rows = self._device, self._device.gl, -(-texels // ROW_TEXELS)
        if rows <= self._rows:
            return False
        if rows > device.max_texture_px:
            raise ValueError(
                f"these instances need a texture of {rows:,} rows, and this device allows "
                f"{device.max_texture_px:,}; divide them between several sets"
            )
        self.release()
        self.handle = device.create("Texture")
        self._rows = min(int(rows * spare), device.max_texture_px)
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        gl.texStorage2D(C.TEXTURE_2D, 1, self._internal_format, ROW_TEXELS, self._rows)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MIN_FILTER, C.NEAREST)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MAG_FILTER, C.NEAREST)
        return True


class Scratch:
    """Textures whose words hold until the next `restart`, which puts them to new use."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.sent_bytes = 0  # Since the restart.
        self._used: list[tuple[int, WordTexture]] = []
        self._free: dict[int, list[WordTexture]] = {}  # By the bytes of a record.

    def restart(self) -> None:
        self.sent_bytes = 0
        while self._used:
            record_bytes, texture = self._used.pop()
            self._free.setdefault(record_bytes, []).append(texture)

    def write(self, records: NDArray[Any]) -> int:
        """Returns the handle of a texture that holds them."""
        record_bytes = records.strides[0]
        free = self._free.get(record_bytes)
        texture = free.pop() if free else WordTexture(self.device, record_bytes)
        self._used.append((record_bytes, texture))
        texture.write(records)
        self.sent_bytes += records.nbytes
        return texture.handle

    def release(self) -> None:
        self.restart()
        while self._free:
            for texture in self._free.popitem()[1]:
                texture.release()
