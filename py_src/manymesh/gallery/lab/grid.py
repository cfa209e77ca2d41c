"""The lab's drawing: plain WebGL2 calls, with no renderer between them and the reader."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.protocol import GL
from manymesh.gpu.source import ShaderSource

STEPS = {
    "uniforms": "1. Uniform array",
    "array": "2. Instanced array",
    "matrix": "3. mat4 attribute",
}
FAULTS = {
    "none": "None",
    "no_divisor": "No divisor",
    "first_column": "Divisor on the first column only",
    "wrong_offset": "Wrong offset",
    "transposed": "Transposed matrix",
    "past_buffer": "Count past the buffer",
}
SPARE_VECTORS = 8  # For the shader's other uniform, and for those that the driver adds.
_QUAD = np.array([[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]], np.float32)
VERTICES = len(_QUAD)


class Setup(NamedTuple):
    step: str
    fault: str
    count: int  # type: ignore[assignment]

    @classmethod
    def showing(cls, step: str, fault: str, count: int) -> "Setup":
        """Moves on to the first step in which the fault can happen."""
        if fault in ("first_column", "transposed"):
            step = "matrix"
        elif fault != "none" and step == "uniforms":
            step = "array"
        return cls(step, fault, count)

    @property
    def side(self) -> int:
        return math.ceil(math.sqrt(self.count))

    @property
    def half_side(self) -> float:
        return 0.8 / self.side

    def offsets(self) -> NDArray[np.float32]:
        row, column = np.divmod(np.arange(self.count), self.side)
        return np.array((np.stack([column, row], axis=1) * 2 + 1) / self.side - 1, np.float32)

    def records(self) -> NDArray[np.float32]:
        """For each instance its offset or matrix, and then its colour."""
        place = self.offsets()
        x, y = place.T
        colors = np.stack([0.55 + 0.45 * x, 0.6 + 0.3 * y, 0.65 - 0.35 * x], axis=1)
        if self.step == "matrix":
            matrices = np.tile(np.diag([self.half_side] * 2 + [1, 1]), (self.count, 1, 1))
            matrices[:, :2, 3] = place
            if self.fault != "transposed":
                matrices = matrices.swapaxes(1, 2)  # NumPy stores rows, and GLSL reads columns.
            place = matrices.reshape(-1, 16).astype(np.float32)
        records = np.hstack([place, colors])
        return records[: self.count * 3 // 4] if self.fault == "past_buffer" else records


class Grid:
    """The GL objects of one context. `prepare` sets all the state that `draw` depends on."""

    def __init__(self, gl: GL) -> None:
        self.gl, self.epoch = gl, gl.epoch
        self.uniform_vectors: int = gl.getParameter(C.MAX_VERTEX_UNIFORM_VECTORS)
        self.uniform_capacity = self.uniform_vectors - SPARE_VECTORS
        self.programs: dict[str, int] = {}
        self._array = gl.createVertexArray()
        self._corners, self._instances = gl.createBuffer(), gl.createBuffer()
        gl.bindBuffer(C.ARRAY_BUFFER, self._corners)
        gl.bufferData(C.ARRAY_BUFFER, _QUAD, C.STATIC_DRAW)
        # Another scene may have used the context before.
        gl.bindFramebuffer(C.FRAMEBUFFER, 0)
        gl.colorMask(True, True, True, True)
        for capability in (C.BLEND, C.CULL_FACE, C.DEPTH_TEST, C.SCISSOR_TEST):
            gl.disable(capability)

    def dispose(self) -> None:
        for program in self.programs.values():
            self.gl.deleteProgram(program)
        self.gl.deleteVertexArray(self._array)
        self.gl.deleteBuffer(self._corners)
        self.gl.deleteBuffer(self._instances)

    def instances(self, setup: Setup) -> int:
        return min(setup.count, self.uniform_capacity) if setup.step == "uniforms" else setup.count

    def _program(self, step: str) -> int:
        if step not in self.programs:
            defines = {"uniforms": [f"UNIFORM_COUNT {self.uniform_capacity}"], "matrix": ["MATRIX"]}
            self.programs[step] = _link(self.gl, defines.get(step, []))
        return self.programs[step]

    def prepare(self, gl: GL, setup: Setup) -> None:
        program = self._program(setup.step)
        gl.useProgram(program)
        gl.bindVertexArray(self._array)
        gl.bindBuffer(C.ARRAY_BUFFER, self._corners)
        gl.enableVertexAttribArray(0)
        gl.vertexAttribPointer(0, 2, C.FLOAT, False, 8, 0)
        used = 1
        if setup.step == "uniforms":
            offsets = setup.offsets()[: self.instances(setup)]
            gl.uniform2fv(self.gl.getUniformLocation(program, "offsets"), offsets)
        else:
            used += self._point_at_instances(gl, setup)
        for location in range(used, 6):
            gl.disableVertexAttribArray(location)

    def _point_at_instances(self, gl: GL, setup: Setup) -> int:
        records = setup.records()
        stride = 4 * records.shape[1]
        gl.bindBuffer(C.ARRAY_BUFFER, self._instances)
        if len(records) < setup.count:
            # Some devices keep the longer storage, and would find the missing records in it.
            self.gl.bufferData(C.ARRAY_BUFFER, bytes(stride * setup.count), C.DYNAMIC_DRAW)
        gl.bufferData(C.ARRAY_BUFFER, records, C.DYNAMIC_DRAW)
        gl.enableVertexAttribArray(1)
        gl.vertexAttribPointer(1, 3, C.FLOAT, False, stride, stride - 12)
        gl.vertexAttribDivisor(1, 1)
        columns, rows = (4, 4) if setup.step == "matrix" else (1, 2)
        for column in range(columns):
            late = setup.fault == "wrong_offset" and column == columns - 1
            offset = 16 * column + (4 if late else 0)
            forgotten = setup.fault == "no_divisor" or (setup.fault == "first_column" and column)
            gl.enableVertexAttribArray(2 + column)
            gl.vertexAttribPointer(2 + column, rows, C.FLOAT, False, stride, offset)
            gl.vertexAttribDivisor(2 + column, 0 if forgotten else 1)
        return 1 + columns

    def draw(self, gl: GL, setup: Setup, size_px: tuple[int, int]) -> None:
        fit = [0.92 * min(size_px) / side for side in size_px]
        view = self.gl.getUniformLocation(self.programs[setup.step], "view")
        gl.uniform3f(view, fit[0], fit[1], setup.half_side)
        gl.viewport(0, 0, *size_px)
        gl.clearColor(0.06, 0.08, 0.11, 1.0)
        gl.clear(C.COLOR_BUFFER_BIT)
        gl.drawArraysInstanced(C.TRIANGLES, 0, VERTICES, self.instances(setup))


def _link(gl: GL, defines: list[str]) -> int:
    program = gl.createProgram()
    try:
        for stage, file in ((C.VERTEX_SHADER, "lab.vert"), (C.FRAGMENT_SHADER, "lab.frag")):
            source, shader = ShaderSource(file, defines, {}, {}), gl.createShader(stage)
            gl.shaderSource(shader, source.text)
            gl.compileShader(shader)
            gl.attachShader(program, shader)
            compiled, log = (
                gl.getShaderParameter(shader, C.COMPILE_STATUS),
                gl.getShaderInfoLog(shader),
            )
            gl.deleteShader(shader)
            if not compiled:
                raise source.error(log or "")
        gl.linkProgram(program)
        if not gl.getProgramParameter(program, C.LINK_STATUS):
            raise source.error(gl.getProgramInfoLog(program) or "")
    except BaseException:
        gl.deleteProgram(program)
        raise
    return program
