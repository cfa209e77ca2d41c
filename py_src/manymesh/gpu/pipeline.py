"""Everything fixed about a draw, in one immutable value."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gpu.layout import Layout
from manymesh.gpu.program import Program

_BLEND_FACTORS = {
    "over": (C.SRC_ALPHA, C.ONE_MINUS_SRC_ALPHA, C.ONE, C.ONE_MINUS_SRC_ALPHA),
    "premultiplied": (C.ONE, C.ONE_MINUS_SRC_ALPHA, C.ONE, C.ONE_MINUS_SRC_ALPHA),
    "add": (C.ONE, C.ONE, C.ZERO, C.ONE),
}


@dataclass(frozen=True)
class Pipeline:
    program: Program
    layout: Layout | None = None  # Of the instances.
    blend: Literal["over", "premultiplied", "add"] | None = None
    depth_test: bool = True
    depth_write: bool = True
    cull: bool = True  # Back faces.
    clockwise: bool = False  # The winding of front faces; mirroring reverses it.
    sort_key: tuple[int, ...] = ()  # Draws in this order change the least state.

    @cached_property
    def _fixed_state(self) -> tuple[object, ...]:
        return self.blend, self.depth_test, self.depth_write, self.cull, self.clockwise

    def apply(self, gl: CachedGL, previous: "Pipeline | None" = None) -> None:
        gl.useProgram(self.program.handle)
        if previous and previous._fixed_state == self._fixed_state:
            return
        if self.blend:
            gl.enable(C.BLEND)
            gl.blendFuncSeparate(*_BLEND_FACTORS[self.blend])
        else:
            gl.disable(C.BLEND)
        if self.depth_test:
            gl.enable(C.DEPTH_TEST)
            gl.depthFunc(C.LEQUAL)
            gl.depthMask(self.depth_write)
        else:
            gl.disable(C.DEPTH_TEST)
        (gl.enable if self.cull else gl.disable)(C.CULL_FACE)
        gl.frontFace(C.CW if self.clockwise else C.CCW)
