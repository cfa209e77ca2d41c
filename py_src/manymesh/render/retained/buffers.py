"""The GPU side of a retained set: a buffer per stream, and a vertex array per mesh."""

import math

import numpy as np

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.geometry import VertexArray
from manymesh.gpu.uploader import Uploader
from manymesh.gpu.word_texture import WordTexture
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.retained.slots import take_rows
from manymesh.render.retained.snapshot import Snapshot
from manymesh.render.upload.pending import expand_runs, plan_ranges
from manymesh.scene.feed import Cells
from manymesh.scene.sets.store import length_of

# docs/performance.md has the measurements behind these, and why records are never bridged.
_FULL_UPLOAD_ABOVE = 1 / 8
_ALWAYS_EXACT_RECORDS = 128
# Metal answers a partial upload into a buffer in use by copying all the rest of it. So only one
# range goes up directly, and only if that leaves little to copy.
_DIRECT_REST_BYTES = 65_536

_TAGS = "mm_tag"
_TAG_BRIDGE = 256


class SetBuffers:
    def __init__(self, device: Device, snapshot: Snapshot) -> None:
        self.device, self._snapshot = device, snapshot
        self.buffers: dict[str, Buffer] = {}
        self._vertex_arrays: dict[tuple[object, int, bool], VertexArray] = {}
        self._mirrors: dict[str, WordTexture] = {}  # A many-mesh set's shaders read these.
        self._staging: Buffer | None = None
        self._fitted: tuple[object, int] = (None, 0)

    def fit(self, uploader: Uploader, committed_slots: int) -> int:
        """Follows the snapshot's layout and capacity; returns the bytes that had to be resent.

        Growth copies on the GPU. Only a buffer that is new to a set with committed data is
        filled from the snapshot: after a lost context, or a switch to matrices.
        """
        snapshot = self._snapshot
        shape = snapshot.layout, len(snapshot.tags.words)
        if shape == self._fitted:
            return 0
        self._release_vertex_arrays()
        streams, resent = {**snapshot.streams, _TAGS: snapshot.tags.words}, 0
        for name in self.buffers.keys() - streams.keys():
            self.buffers.pop(name).release()
        for name, records in streams.items():
            old = self.buffers.get(name)
            if old and old.nbytes == records.nbytes:
                continue
            # Direct3D streams a dynamic buffer's instances again for each draw.
            new = Buffer(self.device, records.nbytes, usage=C.STATIC_DRAW)
            if old:
                uploader.copy_buffer(old, new)
                old.release()
            elif records[:committed_slots].view(np.uint8).any():  # A new buffer is all zeros.
                resent += uploader.write_ranges(new, records, np.array([[0, committed_slots]]))
            self.buffers[name] = new
        self.buffers = {name: self.buffers[name] for name in streams}
        if snapshot.choice is not None:
            self._release_mirrors()
            for name, records in streams.items():
                self._mirrors[name] = WordTexture(self.device, records.strides[0])
                self._mirrors[name].copy(self.buffers[name], 0, records.nbytes)
        self._fitted = shape
        return resent

    def send(
        self, uploader: Uploader, name: str, slots: Cells, used: int, spare_bytes: float
    ) -> int:
        """Sends some slots of a stream, or all that are used; returns the bytes carried."""
        records = self._snapshot.streams[name]
        if isinstance(slots, slice):
            return self._write(
                uploader, name, records, slots, np.array([[slots.start, length_of(slots)]])
            )
        full_above = _FULL_UPLOAD_ABOVE if len(slots) > _ALWAYS_EXACT_RECORDS else None
        ranges = plan_ranges(slots, used, spare_bytes / records.itemsize, 0, full_above)
        return self._write(uploader, name, records, slots, ranges)

    def send_tags(self, uploader: Uploader) -> int:
        tags = self._snapshot.tags
        ranges = plan_ranges(tags.unsent_slots(), len(tags.words), math.inf, _TAG_BRIDGE)
        sent_bytes = self._write(
            uploader, _TAGS, tags.words, expand_runs(ranges) if len(ranges) > 1 else None, ranges
        )
        tags.unsent = []
        return sent_bytes

    def _write(
        self, uploader: Uploader, name: str, records: Array, slots: Cells | None, ranges: Array
    ) -> int:
        """`slots` are those of the ranges, unless there is only one."""
        buffer = self.buffers[name]
        sent_bytes = self._write_buffer(uploader, buffer, records, slots, ranges)
        if self._mirrors and len(ranges):
            start, stop = ranges.item(0), int(ranges[-1].sum())
            self._mirrors[name].copy(buffer, start * records.itemsize, stop * records.itemsize)
        return sent_bytes

    def _write_buffer(
        self, uploader: Uploader, buffer: Buffer, records: Array, slots: Cells | None, ranges: Array
    ) -> int:
        if len(ranges) == 1:
            first, count = ranges[0].tolist()
            if (len(records) - count) * records.itemsize <= _DIRECT_REST_BYTES or 2 * count > len(
                records
            ):
                return uploader.write_ranges(buffer, records, ranges)
            slots = slice(first, first + count)
        assert slots is not None
        if self._staging is None:
            self._staging = Buffer(self.device, 0, usage=C.STREAM_DRAW)
        packed = take_rows(records.view(np.uint8).reshape(len(records), -1), slots)
        return uploader.scatter(self._staging, buffer, packed, ranges)

    def textures(self) -> list[int]:
        return [mirror.handle for mirror in self._mirrors.values()]

    def vertex_array(self, part: PreparedPart, runs: Array) -> VertexArray:
        # WebGL2 has no base instance, so a run that starts later needs its own pointers.
        moves = not part.pieces and (len(runs) > 1 or runs.item(0) != 0)
        key = part.buffers, part.copies, moves
        if key not in self._vertex_arrays:
            layout = None if part.pieces else self._snapshot.layout
            instances = layout, list(self.buffers.values()), part.copies
            self._vertex_arrays[key] = VertexArray(self.device, part.buffers, *instances, moves)
        return self._vertex_arrays[key]

    def release(self) -> None:
        self._release_vertex_arrays()
        self._release_mirrors()
        for buffer in self.buffers.values():
            buffer.release()
        if self._staging:
            self._staging.release()

    def _release_vertex_arrays(self) -> None:
        while self._vertex_arrays:
            self._vertex_arrays.popitem()[1].release()

    def _release_mirrors(self) -> None:
        while self._mirrors:
            self._mirrors.popitem()[1].release()
