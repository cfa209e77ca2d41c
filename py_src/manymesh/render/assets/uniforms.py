"""A material's `uniforms`, kept where recorded commands read them afresh at each replay."""

from typing import Any

from manymesh.gpu.program import Program
from manymesh.gpu.values import Values
from manymesh.scene.uniforms import uniform_values


class LiveUniforms:
    def __init__(self, values: Values, table: dict[str, Any]) -> None:
        self._values, self._table = values, table
        self.widths: dict[str, int] = {}
        self._slots: list[int] = []
        self.refresh()

    def refresh(self) -> bool:
        """Reads the table again. Returns whether its names or widths have changed."""
        read = {name: uniform_values(name, value) for name, value in self._table.items()}
        widths = {name: len(values) for name, values in read.items()}
        reshaped = [*widths.items()] != [*self.widths.items()]
        if reshaped:
            self.release()
            self.widths, self._slots = widths, [self._values.allocate() for _ in widths]
        for slot, values in zip(self._slots, read.values(), strict=True):
            self._values.write(slot, *values)
        return reshaped

    def code(self, program: Program) -> bytes:
        places = zip(self.widths.items(), self._slots, strict=True)
        return b"".join([program.uniform_at(name, slot, width) for (name, width), slot in places])

    def release(self) -> None:
        while self._slots:
            self._values.free(self._slots.pop())
