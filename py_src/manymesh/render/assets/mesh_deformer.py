"""What moves a mesh's own vertices. A mesh names the module in render/deform/ that has it."""

from typing import Any, Protocol

from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.model.transform import Array


class MeshDeformer(Protocol):
    """It belongs to a prepared part, and not to a set, so it acts on every path."""

    modules: tuple[Module, ...]
    bounds: Array  # [min, max] around them.
    code_version: int  # Goes up whenever `modules` or `code` would change.

    def code(self, program: Program) -> bytes: ...

    def vertices(self, copies: Any, row: int, time: float) -> Array:
        """As the shader has them, for one of the instances in a `Payload`."""

    def release(self) -> None: ...
