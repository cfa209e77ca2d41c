"""Asks the GPU whether anything of some boxes passes the depth test."""

from collections import deque

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.device import Device
from manymesh.gpu.pipeline import Pipeline
from manymesh.model.transform import Array
from manymesh.render.drafts.instalments import ALL_COLORS, Instalments

NO_COLORS = encode.colorMask(False, False, False, False)
BOX_TRIANGLES = 12

Asked = deque[tuple[int, int]]
"""Queries that await their answers, each with the number of its box."""


class BoxQueries:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._queries: list[int] = []
        self._free: list[int] = []

    def restart(self) -> None:
        self._free = [*self._queries]

    def release(self) -> None:
        while self._queries:
            self._device.delete(self._queries.pop())

    def ask(self, out: Instalments, boxes: Array, numbers: Array, asked: Asked) -> None:
        if not len(numbers):
            return
        device, kind = self._device, C.ANY_SAMPLES_PASSED
        program = device.program("box.vert", "box.frag")
        code = encode.useProgram(program.handle) + encode.bindVertexArray(device.no_attributes)
        code += Pipeline(program, depth_write=False, cull=False).state_code + NO_COLORS
        draw = encode.drawArraysInstanced(C.TRIANGLE_STRIP, 0, BOX_TRIANGLES + 2, 1)
        for number, box in zip(numbers.tolist(), boxes.T[numbers].tolist(), strict=True):
            if not self._free:
                self._queries.append(device.create("Query"))
                self._free.append(self._queries[-1])
            asked.append((query := self._free.pop(), number))
            code += program.uniform("low", box[:3]) + program.uniform("high", box[3:])
            code += encode.beginQuery(kind, query) + draw + encode.endQuery(kind)
        out.add(code + ALL_COLORS, len(numbers) * BOX_TRIANGLES, len(numbers))

    def answers(self, asked: Asked) -> tuple[list[int], list[int]]:
        """The boxes whose tests have come back, and those of them that are hidden."""
        ask, answered, hidden = self._device.gl.getQueryParameter, [], []
        while asked and ask(asked[0][0], C.QUERY_RESULT_AVAILABLE):
            query, number = asked.popleft()
            answered.append(number)
            hidden += [number] * (ask(query, C.QUERY_RESULT) == 0)
            self._free.append(query)
        return answered, hidden
