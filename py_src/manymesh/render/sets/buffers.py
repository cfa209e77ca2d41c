"""The GPU side of a set: a buffer for each stream, its uniforms, and a vertex array per mesh."""

import numpy as np

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.geometry import MOST_INSTANCE_LOCATIONS, VertexArray
from manymesh.gpu.program import Program
from manymesh.gpu.table import Table
from manymesh.gpu.uploader import Uploader
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedPart
from manymesh.render.sets.snapshot import Snapshot
from manymesh.render.shading import inputs
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.feed import Cells
from manymesh.scene.sets.rows import length_of

# docs/performance.md has the measurements behind these, and why records are never bridged.
_FULL_UPLOAD_ABOVE = 1 / 8
_ALWAYS_EXACT_RECORDS = 128
# Metal answers a partial upload into a buffer in use by copying all the rest of it. So only one
# range goes up directly, and only if that leaves little to copy.
_DIRECT_REST_BYTES = 65_536

_TAGS = "tag"


class SetBuffers:
    def __init__(self, device: Device, snapshot: Snapshot) -> None:
        self.device, self._snapshot, self._uploader = device, snapshot, Uploader(device.gl)
        self.layout = inputs.instance_layout(())
        self.is_listed = False  # Its shaders fetch the records from textures.
        self.version = 0  # Goes up when commands that were made for it no longer hold.
        self._buffers: dict[str, Buffer] = {}
        self._uniform_slots: dict[str, int] = {}
        self._vertex_arrays: dict[tuple[object, int, bool], VertexArray] = {}
        self._mirrors: dict[str, Table] = {}
        self._staging: Buffer | None = None
        self._capacity = 0

    def fit(self, committed_slots: int) -> int:
        """Follows the snapshot's inputs and capacity; returns the bytes that had to be resent.

        Growth copies on the GPU. Only a buffer that is new to a set with committed data is
        filled from the snapshot: after a lost context, or when instances first differ in a field.
        """
        snapshot, values, capacity = (
            self._snapshot,
            self.device.values,
            len(self._snapshot.tags.flags),
        )
        for name, attribute in snapshot.uniforms.items():
            if name not in self._uniform_slots:
                self._uniform_slots[name] = values.allocate()
            row = snapshot.rows[name][0] / (255 if attribute.normalized else 1)
            values.write(self._uniform_slots[name], *row.tolist())
        streams = dict(sorted(snapshot.streams.items())) | {_TAGS: inputs.TAG}
        held = inputs.instance_layout(tuple(zip(streams.values())))
        read = held.streams if snapshot.tags.are_read else held.streams[:-1]
        layout = inputs.instance_layout(read, tuple(sorted(snapshot.uniforms.values())))
        if not capacity or (layout is self.layout and capacity == self._capacity):
            return 0
        self._release_bindings()
        self.is_listed = snapshot.choice is not None or held.locations > MOST_INSTANCE_LOCATIONS
        resent_bytes = 0
        for name in self._buffers.keys() - streams.keys():
            self._buffers.pop(name).release()
        for name, dtype in zip(streams, held.dtypes, strict=True):
            old = buffer = self._buffers.get(name)
            if buffer is None or capacity != self._capacity:
                # Direct3D streams a dynamic buffer's instances again for each draw.
                buffer = Buffer(self.device, capacity * dtype.itemsize, usage=C.STATIC_DRAW)
            self._buffers[name] = buffer
            if old and old is not buffer:
                self._uploader.copy_buffer(old, buffer)
                old.release()
            elif not old and name == _TAGS:
                snapshot.tags.unsent.add(slice(0, snapshot.slots.used))
            elif not old and (known := snapshot.rows[name][:committed_slots]).any():
                self._uploader.write_buffer(buffer, known)  # Else it is all zeros already.
                resent_bytes += known.nbytes
            if self.is_listed:
                self._mirrors[name] = Table.of_words(self.device, dtype.itemsize, capacity)
                self._mirrors[name].copy(buffer, 0, buffer.nbytes)
        self._buffers = {name: self._buffers[name] for name in streams}
        self.layout, self._capacity, self.version = layout, capacity, self.version + 1
        return resent_bytes

    def send(self, name: str, slots: Cells, packed: Array, spare_bytes: float) -> int:
        """Sends the records of ascending slots, or of all if that is quicker and there are bytes
        to spare. Returns the bytes carried."""
        buffer, record_bytes = self._buffers[name], packed.nbytes // len(packed)
        if not isinstance(slots, slice) and len(slots) > _ALWAYS_EXACT_RECORDS:
            used = self._snapshot.slots.used
            is_dense = len(slots) > used * _FULL_UPLOAD_ABOVE
            if is_dense and (used - len(slots)) * record_bytes <= spare_bytes:
                slots, packed = slice(0, used), self._snapshot.rows[name][:used]
        rest_bytes = buffer.nbytes - packed.nbytes
        if isinstance(slots, slice) and rest_bytes <= max(_DIRECT_REST_BYTES, packed.nbytes):
            self._uploader.write_buffer(buffer, packed, slots.start * record_bytes)
        else:
            if self._staging is None:
                self._staging = Buffer(self.device, 0, usage=C.STREAM_DRAW)
            rows = slots if isinstance(slots, slice) else slots.astype(np.int32, copy=False)
            self._uploader.scatter(self._staging, buffer, packed, rows)
        if self._mirrors:
            span = slots if isinstance(slots, slice) else slice(slots.item(0), slots.item(-1) + 1)
            self._mirrors[name].copy(buffer, span.start * record_bytes, span.stop * record_bytes)
        return packed.nbytes

    def send_tags(self) -> int:
        snapshot, tags = self._snapshot, self._snapshot.tags
        if not length_of(slots := tags.unsent.rows()):
            return 0
        if not isinstance(slots, slice) and len(slots) > _ALWAYS_EXACT_RECORDS:
            span = slice(slots.item(0), slots.item(-1) + 1)  # Tags are small, and copies dear.
            slots = span if len(slots) * 256 > length_of(span) else slots
        sent_bytes = self.send(_TAGS, slots, tags.words(slots, snapshot.serials(slots)), -1)
        tags.unsent = DirtyRows()
        return sent_bytes

    def code(self, program: Program) -> bytes:
        """Gives a program the set's uniforms, and the textures that a listed draw reads."""
        snapshot, code = self._snapshot, b""
        for name, attribute in snapshot.uniforms.items():
            width = snapshot.rows[name].shape[1]
            code += program.uniform_at(attribute.name, self._uniform_slots[name], width)
        for number, mirror in enumerate(self._mirrors.values()):
            code += program.texture(f"mm_records{number}", mirror.handle)
        return code

    def vertex_array(self, part: PreparedPart, runs: Array) -> VertexArray:
        # WebGL2 has no base instance, so a run that starts later needs its own pointers.
        moves = not self.is_listed and (len(runs) > 1 or runs.item(0) != 0)
        key = part.buffers, part.copies, moves
        if key not in self._vertex_arrays:
            layout = None if self.is_listed else self.layout
            instances = layout, [*self._buffers.values()][: len(self.layout.streams)], part.copies
            self._vertex_arrays[key] = VertexArray(self.device, part.buffers, *instances, moves)
        return self._vertex_arrays[key]

    def release(self) -> None:
        self._release_bindings()
        for buffer in filter(None, [*self._buffers.values(), self._staging]):
            buffer.release()
        for slot in self._uniform_slots.values():
            self.device.values.free(slot)

    def _release_bindings(self) -> None:
        while self._vertex_arrays:
            self._vertex_arrays.popitem()[1].release()
        while self._mirrors:
            self._mirrors.popitem()[1].release()
