"""A material's `uniforms`, kept where recorded commands read them afresh at each replay."""

import re
from typing import Any

import numpy as np

from manymesh.gpu.program import Program
from manymesh.gpu.values import Values

_GLSL_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)


def uniform_values(name: str, value: Any) -> tuple[float, ...]:
    values = np.asarray(value, np.float64).reshape(-1)
    if not (_GLSL_NAME.fullmatch(name) and 1 <= len(values) <= 4 and np.isfinite(values).all()):
        raise ValueError(f"uniform {name!r} needs a GLSL name and 1 to 4 finite numbers: {value!r}")
    with np.errstate(over="ignore"):
        return tuple(values.astype(np.float32).tolist())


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
