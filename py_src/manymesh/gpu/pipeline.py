"""Everything fixed about a draw, in one immutable value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.layout import Layout
from manymesh.gpu.program import Program

Blend = Literal["over", "premultiplied", "replace", "alpha", "add", "scale and add", "erase"]
_BLEND_FACTORS = {
    "over": (C.SRC_ALPHA, C.ONE_MINUS_SRC_ALPHA, C.ONE, C.ONE_MINUS_SRC_ALPHA),
    "premultiplied": (C.ONE, C.ONE_MINUS_SRC_ALPHA, C.ONE, C.ONE_MINUS_SRC_ALPHA),
    # The colour as it is. An alpha that has become coverage must not thin out what was opaque.
    "replace": (C.ONE, C.ZERO, C.ONE, C.ONE_MINUS_SRC_ALPHA),
    "alpha": (C.ZERO, C.ONE, C.ONE, C.ZERO),
    "add": (C.ONE, C.ONE, C.ZERO, C.ONE),
    "scale and add": (C.ONE, C.SRC_ALPHA, C.ZERO, C.ONE),
    "erase": (C.ZERO, C.ONE_MINUS_SRC_ALPHA, C.ZERO, C.ONE_MINUS_SRC_ALPHA),
}


@dataclass(frozen=True)
class Pipeline:
    program: Program
    layout: Layout | None = None  # Of the instances.
    blend: Blend | None = None
    depth_test: bool = True
    depth_write: bool = True
    cull: bool = True  # Back faces.
    clockwise: bool = False  # The winding of front faces; mirroring reverses it.
    sort_key: tuple[int, ...] = ()  # Draws in this order change the least state.
    depth_passes: int = C.LEQUAL

    @cached_property
    def state_code(self) -> bytes:
        """The commands that set all but the program."""
        code = encode.disable(C.BLEND)
        if self.blend:
            code = encode.enable(C.BLEND) + encode.blendFuncSeparate(*_BLEND_FACTORS[self.blend])
        if self.depth_test:
            code += encode.enable(C.DEPTH_TEST) + encode.depthFunc(self.depth_passes)
            code += encode.depthMask(self.depth_write)
        else:
            code += encode.disable(C.DEPTH_TEST)
        code += (encode.enable if self.cull else encode.disable)(C.CULL_FACE)
        return code + encode.frontFace(C.CW if self.clockwise else C.CCW)
