"""One declaration of a uniform block gives its GLSL and its std140 bytes."""

import struct

import numpy as np

_FLOATS = {"vec4": 4, "mat4": 16}  # std140 packs these without gaps.


class UniformBlock:
    """Each member is `name="type"`, or `name="type[length]"`."""

    def __init__(self, name: str, **members: str) -> None:
        self.name = name
        self.packers: dict[str, tuple[struct.Struct, int]] = {}  # With each member's offset.
        self.nbytes, lines = 0, []
        for member, declared in members.items():
            glsl_type, bracket, length = declared.partition("[")
            packer = struct.Struct(f"{_FLOATS[glsl_type] * int(length[:-1] or 1)}f")
            self.packers[member] = packer, self.nbytes
            self.nbytes += packer.size
            lines.append(f"    {glsl_type} {member}{bracket}{length};\n")
        self.glsl = f"layout(std140) uniform {name} {{\n{''.join(lines)}}};\n"


class BlockData:
    """A block's bytes. Without NumPy, each call into which costs tens of microseconds a frame."""

    def __init__(self, block: UniformBlock) -> None:
        self.block = block
        self._bytes = bytearray(block.nbytes)
        self.array = np.frombuffer(self._bytes, np.uint8)

    def set(self, **members: tuple[float, ...] | list[float]) -> None:
        """Matrices go column by column."""
        for name, values in members.items():
            packer, offset = self.block.packers[name]
            packer.pack_into(self._bytes, offset, *values)
