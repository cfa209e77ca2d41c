"""A buffer's words as a texture, for a shader that has to find its own records."""

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device

ROW_TEXELS = 2048  # The least that WebGL2 promises.
_FORMATS = {
    1: (C.R32UI, C.RED_INTEGER),
    2: (C.RG32UI, C.RG_INTEGER),
    4: (C.RGBA32UI, C.RGBA_INTEGER),
}


def texel_words(record_bytes: int) -> int:
    """The most words to a texel that leave a record in whole texels."""
    return next(words for words in (4, 2, 1) if record_bytes % (4 * words) == 0)


class BufferTexture:
    """The GPU does the copying, so no byte is uploaded twice."""

    def __init__(self, device: Device, words: int) -> None:
        self.handle = 0  # It changes when the buffer has outgrown it.
        self._device, self._texel_bytes = device, 4 * words
        self._internal_format, self._format = _FORMATS[words]
        self._rows = 0

    def copy(self, buffer: Buffer, start_bytes: int, stop_bytes: int) -> None:
        """Brings that part up to date, in whole rows."""
        gl, texels = self._device.gl, buffer.nbytes // self._texel_bytes
        start, stop = start_bytes // self._texel_bytes, -(-stop_bytes // self._texel_bytes)
        if texels > self._rows * ROW_TEXELS:
            self._allocate(-(-texels // ROW_TEXELS))
            start, stop = 0, texels
        first_row = start // ROW_TEXELS
        rows, rest = divmod(min(-(-stop // ROW_TEXELS) * ROW_TEXELS, texels), ROW_TEXELS)
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        gl.bindBuffer(C.PIXEL_UNPACK_BUFFER, buffer.handle)
        try:
            for row, width, height in (first_row, ROW_TEXELS, rows - first_row), (rows, rest, 1):
                if width and height > 0:
                    source = self._format, C.UNSIGNED_INT, row * ROW_TEXELS * self._texel_bytes
                    gl.texSubImage2DFromBuffer(C.TEXTURE_2D, 0, 0, row, width, height, *source)
        finally:
            gl.bindBuffer(C.PIXEL_UNPACK_BUFFER, 0)

    def release(self) -> None:
        self._device.delete(self.handle)

    def _allocate(self, rows: int) -> None:
        device, gl = self._device, self._device.gl
        if rows > device.max_texture_px:
            raise ValueError(
                f"these instances need a texture of {rows:,} rows, and this device allows "
                f"{device.max_texture_px:,}; divide them between several sets"
            )
        self.release()
        self.handle, self._rows = device.create("Texture"), rows
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        gl.texStorage2D(C.TEXTURE_2D, 1, self._internal_format, ROW_TEXELS, rows)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MIN_FILTER, C.NEAREST)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MAG_FILTER, C.NEAREST)
