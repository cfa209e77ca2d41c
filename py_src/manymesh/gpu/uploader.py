"""Transfers to buffers. They happen at once, and so before any recorded draw."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gpu.buffer import Buffer


class Uploader:
    def __init__(self, gl: CachedGL) -> None:
        self.gl = gl

    def write_buffer(self, buffer: Buffer, data: NDArray[Any]) -> None:
        """Replaces the start of the buffer, which grows if it must."""
        self.gl.bindBuffer(buffer.target, buffer.handle)
        if data.nbytes > buffer.nbytes:
            buffer.nbytes = data.nbytes * 3 // 2
            self.gl.bufferData(buffer.target, buffer.nbytes, buffer.usage)
        self.gl.bufferSubData(buffer.target, 0, data)

    def write_ranges(self, buffer: Buffer, records: NDArray[Any], ranges: NDArray[Any]) -> int:
        """Sends each (first, count) range of records to its own place; returns the bytes sent."""
        byte_ranges = np.multiply(ranges, records.strides[0], dtype=np.int32)
        self.gl.bindBuffer(buffer.target, buffer.handle)
        self.gl.bufferSubDataRanges(buffer.target, records.view(np.uint8), byte_ranges)
        return int(np.add.reduce(byte_ranges[:, 1]))

    def scatter(
        self, staging: Buffer, buffer: Buffer, packed: NDArray[Any], ranges: NDArray[Any]
    ) -> int:
        """As `write_ranges`, from records that lie together: one upload, then copies on the GPU.

        A copy costs the main thread a fifth of what a small upload does.
        """
        self.gl.bindBuffer(staging.target, staging.handle)
        self.gl.bufferData(staging.target, packed, staging.usage)  # New storage, so nothing waits.
        byte_ranges = np.multiply(ranges, packed.strides[0], dtype=np.int32)
        self.gl.bindBuffer(C.COPY_WRITE_BUFFER, buffer.handle)
        self.gl.copyBufferSubDataRanges(staging.target, C.COPY_WRITE_BUFFER, byte_ranges)
        return packed.nbytes

    def copy_buffer(self, source: Buffer, destination: Buffer) -> None:
        self.gl.bindBuffer(C.COPY_READ_BUFFER, source.handle)
        self.gl.bindBuffer(C.COPY_WRITE_BUFFER, destination.handle)
        self.gl.copyBufferSubData(C.COPY_READ_BUFFER, C.COPY_WRITE_BUFFER, 0, 0, source.nbytes)
