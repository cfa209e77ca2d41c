"""Data in a texture, which a vertex shader reads by index."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.layout import texel_words

TEXEL_BYTES = 16  # Of a table of vec4s.
ROW_BITS = 11  # 2,048 texels, the least that WebGL2 promises.
_MOST_WAITING_UPLOADS = 16  # A large table is written in pieces, which must not all be held.
_VEC4 = C.RGBA32F, C.RGBA, C.FLOAT
_WORDS = {
    1: (C.R32UI, C.RED_INTEGER, C.UNSIGNED_INT),
    2: (C.RG32UI, C.RG_INTEGER, C.UNSIGNED_INT),
    4: (C.RGBA32UI, C.RGBA_INTEGER, C.UNSIGNED_INT),
}


def most_texels(device: Device) -> int:
    return device.max_texture_px << (device.max_texture_px.bit_length() - 1)


class Table:
    """Its rows are a power of two long, so that the shader finds a texel without dividing."""

    def __init__(self, device: Device, texels: int, words: int = 0) -> None:
        """Of vec4s; or of texels of so many 32-bit `words`, in rows of `ROW_BITS`."""
        most = device.max_texture_px << ROW_BITS if words else most_texels(device)
        if texels > most:
            raise ValueError(
                f"these instances need a table of {texels:,} texels, and this device allows "
                f"{most:,}; divide them between several sets"
            )
        self.device, self._texel_bytes, gl = device, 4 * words or TEXEL_BYTES, device.gl
        self.nbytes = texels * self._texel_bytes
        internal_format, *self._format = _WORDS[words] if words else _VEC4
        self.row_bits = ROW_BITS if words else min(ROW_BITS, texels.bit_length())
        while texels > device.max_texture_px << self.row_bits:
            self.row_bits += 1
        self.handle = device.create("Texture")
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        size = 1 << self.row_bits, -(-texels >> self.row_bits)
        gl.texStorage2D(C.TEXTURE_2D, 1, internal_format, *size)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MIN_FILTER, C.NEAREST)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MAG_FILTER, C.NEAREST)

    @classmethod
    def of_words(cls, device: Device, record_bytes: int, records: int) -> "Table":
        words = texel_words(record_bytes)
        return cls(device, records * record_bytes // (4 * words), words)

    def write(self, first: int, data: NDArray[Any]) -> int:
        """Sends flat or (N, 4) words or floats, from that texel on. Returns the bytes."""
        gl, flat = self.device.gl, data.ravel()
        gl.uploads += encode.bindTexture(C.TEXTURE_2D, self.handle)
        for offset_bytes, block in self._blocks(first, flat.nbytes // self._texel_bytes):
            start, words = offset_bytes // 4, block[2] * block[3] * self._texel_bytes // 4
            gl.upload_arrays.append(rest := flat[start : start + words])
            gl.uploads += encode.texSubImage2D(
                C.TEXTURE_2D, 0, *block, *self._format, id(rest), rest.nbytes
            )
        if len(gl.upload_arrays) > _MOST_WAITING_UPLOADS:
            gl.send_uploads()
        return flat.nbytes

    def copy(self, buffer: Buffer, start_bytes: int, stop_bytes: int) -> None:
        """Brings a part up to date with a buffer, on the GPU, so that no byte is uploaded twice."""
        gl, size = self.device.gl, self._texel_bytes
        gl.uploads += encode.bindTexture(C.TEXTURE_2D, self.handle)
        gl.uploads += encode.bindBuffer(C.PIXEL_UNPACK_BUFFER, buffer.handle)
        for offset, block in self._blocks(start_bytes // size, (stop_bytes - start_bytes) // size):
            source = *self._format, start_bytes + offset
            gl.uploads += encode.texSubImage2DFromBuffer(C.TEXTURE_2D, 0, *block, *source)
        gl.uploads += encode.bindBuffer(C.PIXEL_UNPACK_BUFFER, 0)

    def release(self) -> None:
        self.device.delete(self.handle)

    def _blocks(self, first: int, count: int) -> Iterator[tuple[int, tuple[int, ...]]]:
        """The rest of a row, whole rows, then what is left; each with its offset in bytes."""
        width, done = 1 << self.row_bits, 0
        while left := count - done:
            y, x = divmod(first + done, width)
            size = (min(left, width - x), 1) if x or left < width else (width, left // width)
            yield done * self._texel_bytes, (x, y, *size)
            done += size[0] * size[1]


class Scratch:
    """Tables of words that hold until the next `restart`, which puts them to new use."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.sent_bytes = 0  # Since the restart.
        self._used: list[tuple[int, Table]] = []
        self._free: dict[int, list[Table]] = {}  # By the bytes of a record.

    def restart(self) -> None:
        self.sent_bytes = 0
        while self._used:
            record_bytes, table = self._used.pop()
            self._free.setdefault(record_bytes, []).append(table)

    def write(self, records: NDArray[Any]) -> int:
        """Returns the handle of a texture that holds them."""
        record_bytes, free = records.strides[0], self._free.get(records.strides[0])
        table = free.pop() if free else None
        if table is None or table.nbytes < records.nbytes:
            room = len(records) * 3 // 2 if table else len(records)
            if table:
                table.release()
            table = Table.of_words(self.device, record_bytes, room)
        self._used.append((record_bytes, table))
        self.sent_bytes += table.write(0, records.view(np.uint32))
        return table.handle

    def release(self) -> None:
        self.restart()
        while self._free:
            for table in self._free.popitem()[1]:
                table.release()
