"""A uniform block on the GPU."""

from manymesh.gl import constants as C
from manymesh.gpu.block import BlockData, UniformBlock
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.uploader import Uploader


class BlockBuffer(BlockData):
    def __init__(self, device: Device, block: UniformBlock) -> None:
        super().__init__(block)
        self.source: object = None  # Its owner's note of what the values came from.
        self._binding = device.binding_of(block)
        self._buffer = Buffer(device, block.nbytes, C.UNIFORM_BUFFER)
        self._uploader = Uploader(device.gl)

    def send(self, source: object) -> None:
        self._uploader.write_buffer(self._buffer, self.array)
        self.source = source

    def bind(self, recording: Recording) -> None:
        recording.bind_block(self._binding, self._buffer)

    def release(self) -> None:
        self._buffer.release()
