"""A GL buffer that knows its size."""

from typing import Any

from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gpu.device import Device


class Buffer:
    """`contents` is an array, or a number of zero bytes. Writes go through an Uploader."""

    def __init__(
        self,
        device: Device,
        contents: int | NDArray[Any],
        target: int = C.ARRAY_BUFFER,
        usage: int = C.DYNAMIC_DRAW,
    ) -> None:
        self.device, self.target, self.usage = device, target, usage
        self.handle = device.create("Buffer")
        self.nbytes = contents if isinstance(contents, int) else contents.nbytes
        device.allocated_bytes += self.nbytes
        if target == C.ELEMENT_ARRAY_BUFFER:
            device.gl.bindVertexArray(0)  # This binding belongs to whichever one is bound.
        device.gl.bindBuffer(target, self.handle)
        device.gl.bufferData(target, contents, usage)

    def release(self) -> None:
        self.device.delete(self.handle)
