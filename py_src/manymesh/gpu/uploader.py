"""Transfers to buffers. They start the next replay, and read their arrays only then."""

from typing import Any

from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gl.state import CachedGL
from manymesh.gpu.buffer import Buffer


class Uploader:
    def __init__(self, gl: CachedGL) -> None:
        self.gl = gl

    def write_buffer(self, buffer: Buffer, data: NDArray[Any], offset_bytes: int = 0) -> None:
        """Replaces a part of the buffer. One that is too short starts afresh, with room to grow."""
        gl, target = self.gl, buffer.target
        if data.nbytes > buffer.nbytes:
            buffer.nbytes = data.nbytes * 3 // 2
            gl.bindBuffer(target, buffer.handle)
            gl.bufferData(target, buffer.nbytes, buffer.usage)
        gl.uploads += encode.bindBuffer(target, buffer.handle)
        gl.uploads += encode.bufferSubData(target, offset_bytes, id(data), data.nbytes)
        gl.upload_arrays.append(data)

    def scatter(
        self, staging: Buffer, buffer: Buffer, packed: NDArray[Any], rows: NDArray[Any] | slice
    ) -> None:
        """Sends records to ascending int32 `rows`: one upload, and then copies on the GPU.

        A copy costs the main thread a fifth of what a small upload does.
        """
        gl, source, record_bytes = self.gl, staging.target, packed.nbytes // len(packed)
        gl.uploads += encode.bindBuffer(source, staging.handle)
        gl.uploads += encode.bufferData(source, id(packed), packed.nbytes, staging.usage)
        gl.uploads += encode.bindBuffer(C.COPY_WRITE_BUFFER, buffer.handle)
        gl.upload_arrays.append(packed)
        if isinstance(rows, slice):
            where = 0, rows.start * record_bytes, packed.nbytes
            gl.uploads += encode.copyBufferSubData(source, C.COPY_WRITE_BUFFER, *where)
        else:
            where = id(rows), rows.nbytes, record_bytes
            gl.uploads += encode.copyBufferSubDataRows(source, C.COPY_WRITE_BUFFER, *where)
            gl.upload_arrays.append(rows)

    def copy_buffer(self, source: Buffer, destination: Buffer) -> None:
        read, write = C.COPY_READ_BUFFER, C.COPY_WRITE_BUFFER
        self.gl.uploads += encode.bindBuffer(read, source.handle)
        self.gl.uploads += encode.bindBuffer(write, destination.handle)
        self.gl.uploads += encode.copyBufferSubData(read, write, 0, 0, source.nbytes)
