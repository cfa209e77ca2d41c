"""A long list of vec4s that a vertex shader reads by index, with shaders/table.glsl."""

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gpu.device import Device

TEXEL_BYTES = 16
_ROW_BITS = 11  # 2,048 texels, the least that WebGL2 promises.


def most_texels(device: Device) -> int:
    return device.max_texture_px << (device.max_texture_px.bit_length() - 1)


class Table:
    """Its rows are a power of two long, so that the shader finds a texel without dividing."""

    def __init__(self, device: Device, texels: int) -> None:
        if texels > most_texels(device):
            raise ValueError(
                f"these poses need a table of {texels:,} texels, and this device allows "
                f"{most_texels(device):,}; divide the instances between several sets"
            )
        self.device, gl = device, device.gl
        self.row_bits = min(_ROW_BITS, texels.bit_length())
        while texels > device.max_texture_px << self.row_bits:
            self.row_bits += 1
        self.handle = device.create("Texture")
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        size = 1 << self.row_bits, -(-texels >> self.row_bits)
        gl.texStorage2D(C.TEXTURE_2D, 1, C.RGBA32F, *size)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MIN_FILTER, C.NEAREST)
        gl.texParameteri(C.TEXTURE_2D, C.TEXTURE_MAG_FILTER, C.NEAREST)

    def write(self, first: int, texels: NDArray[np.float32]) -> int:
        """Sends (N, 4) texels: the rest of a row, whole rows, then what is left. Returns bytes."""
        gl, width, done = self.device.gl, 1 << self.row_bits, 0
        gl.bindTexture(C.TEXTURE_2D, self.handle)
        while left := len(texels) - done:
            y, x = divmod(first + done, width)
            size = (min(left, width - x), 1) if x or left < width else (width, left // width)
            some = texels[done : done + size[0] * size[1]]
            gl.texSubImage2D(C.TEXTURE_2D, 0, x, y, *size, C.RGBA, C.FLOAT, some)
            done += len(some)
        return texels.nbytes

    def release(self) -> None:
        self.device.delete(self.handle)
