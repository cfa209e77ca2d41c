"""A fleet's tables on the GPU, as shaders/link_moves.frag and deform/link.glsl read them.

They have a row for each cell of the store. A shader finds it from the robot's serial number.
"""

import numpy as np

from manymesh.gl import constants as C
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.pipeline import Pipeline
from manymesh.gpu.program import Program
from manymesh.gpu.recording import Recording
from manymesh.gpu.table import ROW_BITS, Table
from manymesh.gpu.uploader import Uploader
from manymesh.model.rig import KINDS, Rig
from manymesh.model.transform import Array
from manymesh.render.declarations import SERIAL_MASK
from manymesh.scene.feed import Cells
from manymesh.scene.sets.motion.posing import Stance


class _Column:
    """A table that follows a buffer, so that scattered rows go up in one piece."""

    def __init__(self, device: Device, rows: Array, words: int) -> None:
        self._rows, self.table = rows, Table(device, rows.size // words, words)
        self._buffer = Buffer(device, rows.nbytes, usage=C.STATIC_DRAW)
        self._staging = Buffer(device, 0, usage=C.STREAM_DRAW)
        self._uploader = Uploader(device.gl)

    def send(self, cells: Cells, span: slice) -> int:
        packed, row_bytes = self._rows[cells], self._rows[0].nbytes
        scattered = cells if isinstance(cells, slice) else cells.astype(np.int32)
        self._uploader.scatter(self._staging, self._buffer, packed, scattered)
        self.table.copy(self._buffer, span.start * row_bytes, span.stop * row_bytes)
        return packed.nbytes

    def release(self) -> None:
        for each in self.table, self._buffer, self._staging:
            each.release()


class LinkTables:
    def __init__(self, device: Device, rig: Rig, stance: Stance) -> None:
        """It sends the rows of `stance`, which its owner keeps up to date."""
        self._device, self._rig, gl = device, rig, device.gl
        texels = len(stance.joints) * len(rig.links)
        self._shifts, self._turns = Table(device, texels, words=4), Table(device, texels, words=4)
        self._chains = Table(device, len(chains := _chain_texels(rig)))
        self._chains.write(0, chains)
        named = zip(("joints", "assigned"), stance, (1, 4), strict=True)
        self._columns = {
            name: _Column(device, rows, words)
            for name, rows, words in named
            if rows is not None and rows.size
        }
        self.directory: Table | None = None  # Once removals have left gaps among the serials.
        self._framebuffer = device.create("Framebuffer")
        gl.bindFramebuffer(C.FRAMEBUFFER, self._framebuffer)
        outputs = {C.COLOR_ATTACHMENT0: self._shifts, C.COLOR_ATTACHMENT0 + 1: self._turns}
        for output, table in outputs.items():
            gl.framebufferTexture2D(C.FRAMEBUFFER, output, C.TEXTURE_2D, table.handle, 0)
        gl.drawBuffers([*outputs])
        # Usually a frame's commands are those of the one before: all rows, from the same arrays.
        self._last: tuple[object, bytes, list[Array], int] = None, b"", [], 0

    def pose(self, cells: Cells) -> int:
        """Sends those cells' rows, and works out their links' moves. Returns the bytes sent."""
        gl, (known, code, arrays, sent_bytes) = self._device.gl, self._last
        if isinstance(cells, slice) and cells == known:
            gl.uploads += code
            gl.upload_arrays += arrays
            return sent_bytes
        span = cells if isinstance(cells, slice) else slice(cells.item(0), cells.item(-1) + 1)
        walking, start, first_array = self._pass(span), len(gl.uploads), len(gl.upload_arrays)
        sent_bytes = sum(each.send(cells, span) for each in self._columns.values())
        gl.uploads += walking
        known = span if span is cells else None
        self._last = known, bytes(gl.uploads[start:]), gl.upload_arrays[first_array:], sent_bytes
        return sent_bytes

    def _pass(self, cells: slice) -> bytes:
        device, links, recording = self._device, len(self._rig.links), Recording()
        defines = [name.upper() for name in self._columns]
        program = device.program("fullscreen.vert", "link_moves.frag", defines)
        first, last = links * cells.start >> ROW_BITS, links * cells.stop - 1 >> ROW_BITS
        recording.draw_into(self._framebuffer, (0, first, 1 << ROW_BITS, last - first + 1))
        recording.set_pipeline(Pipeline(program, depth_test=False, cull=False))
        recording.add(program.texture("chains", self._chains.handle))
        for name, column in self._columns.items():
            recording.add(program.texture(name, column.table.handle))
        shape = len(self._rig.joints), links, self._chains.row_bits, 0
        recording.add(program.uniform("shape", shape))
        recording.draw_arrays(device.no_attributes, 3)
        return recording.chunks()[0].code

    def number(self, serials: Array, known: int) -> int:
        """Lists the rows of those that are new, if they need it. Returns the bytes sent."""
        offsets = serials - serials[0]
        if (span := offsets.item(-1) + 1) == len(serials):
            return 0
        if self.directory is None or self.directory.nbytes < 4 * span:
            if self.directory:
                self.directory.release()
            self.directory, known = Table(self._device, span * 3 // 2, words=1), 0
        first = offsets.item(known)
        rows = np.zeros(span - first, np.uint32)
        rows[offsets[known:] - first] = np.arange(known, len(serials))
        return self.directory.write(first, rows)

    def code(self, program: Program, serials: Array) -> bytes:
        oldest, newest = (serials.item(0), serials.item(-1)) if len(serials) else (0, -1)
        shape = oldest & SERIAL_MASK, newest - oldest + 1, len(self._rig.links), 0
        code = program.texture("mm_link_shifts", self._shifts.handle)
        code += program.texture("mm_link_turns", self._turns.handle)
        if self.directory:
            code += program.texture("mm_robot_rows", self.directory.handle)
        return code + program.uniform("mm_fleet", shape)

    def release(self) -> None:
        for each in filter(None, [self._shifts, self._turns, self._chains, self.directory]):
            each.release()  # It sends what was waiting, which still names the framebuffer.
        for column in self._columns.values():
            column.release()
        self._device.delete(self._framebuffer)


def _chain_texels(rig: Rig) -> Array:
    """Two for each link: its pose at rest, and its last step. Then three for each step."""
    links = [(*link.pose[:3], link.step, *link.pose[3:]) for link in rig.links]
    steps = [
        (parent, joint, gain, offset, *anchor, KINDS.index(kind), *axis)
        for parent, kind, joint, gain, offset, anchor, axis in rig.steps
    ]
    return np.concatenate([np.ravel(links), np.ravel(steps)], dtype=np.float32).reshape(-1, 4)
