"""A GL that skips calls which would set what is already set."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.protocol import GL, METHODS, Floats, Table

# Each of these sets one piece of state from its arguments alone.
_PLAIN_SETTERS = (
    "bindRenderbuffer",
    "blendColor",
    "blendEquationSeparate",
    "blendFuncSeparate",
    "clearColor",
    "clearDepth",
    "colorMask",
    "cullFace",
    "depthFunc",
    "depthMask",
    "depthRange",
    "frontFace",
    "polygonOffset",
    "scissor",
    "useProgram",
    "viewport",
)

# Deleting an object unbinds it.
_DELETERS = (
    "deleteBuffer",
    "deleteFramebuffer",
    "deleteProgram",
    "deleteRenderbuffer",
    "deleteSampler",
    "deleteTexture",
    "deleteVertexArray",
)


class CachedGL:
    """Has every method of `GL`. Call `forget` after anything else has used the context.

    State starts out unknown, so the first call of each kind always goes through. A value is
    remembered only once its call has returned.
    """

    def __init__(self, gl: GL) -> None:
        self.raw = gl
        self.null_vertex_array = 0
        """What `bindVertexArray(0)` binds. The protected scope keeps us off the host's default."""
        self.uploads = bytearray()
        """Commands that the next `replay` starts with, so that a frame is one call."""
        self.upload_arrays: list[NDArray[Any]] = []  # Those that they name.
        self._epoch = gl.epoch
        self._known: dict[object, object] = {}
        for name in METHODS:
            call = getattr(gl, name)
            if name in _PLAIN_SETTERS:
                setattr(self, name, self._skipping_repeats(name, call))
            elif name in _DELETERS:
                setattr(self, name, self._forgetting(name, call))
            elif not hasattr(CachedGL, name):
                setattr(self, name, call)  # No Python frame between the caller and the bridge.

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @property
    def lost(self) -> bool:
        return self.raw.lost

    @property
    def epoch(self) -> int:
        """Reading it after a restoration also forgets the old context's state."""
        if self._epoch != self.raw.epoch:
            self._epoch = self.raw.epoch
            self.uploads, self.upload_arrays = bytearray(), []
            self.forget()
        return self._epoch

    def forget(self) -> None:
        self._known.clear()

    def _skipping_repeats(self, name: str, call: Callable[..., None]) -> Callable[..., None]:
        known = self._known

        def setter(*values: object) -> None:
            if known.get(name) != values:
                call(*values)
                known[name] = values

        return setter

    def _forgetting(self, name: str, call: Callable[[int], None]) -> Callable[[int], None]:
        def delete(handle: int) -> None:
            if name in ("deleteBuffer", "deleteTexture"):  # An upload may still use it.
                self.send_uploads()
            call(handle)
            self.forget()

        return delete

    def enable(self, capability: int, /) -> None:
        if self._known.get(capability) is not True:
            self.raw.enable(capability)
            self._known[capability] = True

    def disable(self, capability: int, /) -> None:
        if self._known.get(capability) is not False:
            self.raw.disable(capability)
            self._known[capability] = False

    def blendEquation(self, mode: int, /) -> None:
        self.blendEquationSeparate(mode, mode)

    def blendFunc(self, source: int, target: int, /) -> None:
        self.blendFuncSeparate(source, target, source, target)

    def pixelStorei(self, pname: int, value: int, /) -> None:
        if self._known.get(pname) != value:
            self.raw.pixelStorei(pname, value)
            self._known[pname] = value

    def bindVertexArray(self, array: int, /) -> None:
        array = array or self.null_vertex_array
        if self._known.get(C.VERTEX_ARRAY_BINDING) != array:
            self.raw.bindVertexArray(array)
            self._known[C.VERTEX_ARRAY_BINDING] = array
            self._known[C.ELEMENT_ARRAY_BUFFER] = None  # It belongs to the vertex array.

    def bindBuffer(self, target: int, buffer: int, /) -> None:
        if self._known.get(target) != buffer:
            self.raw.bindBuffer(target, buffer)
            self._known[target] = buffer

    def bindBufferBase(self, target: int, index: int, buffer: int, /) -> None:
        # It sets the plain binding too, which the caller may be counting on.
        if self._known.get((target, index)) != buffer or self._known.get(target) != buffer:
            self.raw.bindBufferBase(target, index, buffer)
            self._known[target, index] = self._known[target] = buffer

    def bindBufferRange(
        self, target: int, index: int, buffer: int, offset: int, size: int, /
    ) -> None:
        span = (buffer, offset, size)
        if self._known.get((target, index)) != span or self._known.get(target) != buffer:
            self.raw.bindBufferRange(target, index, buffer, offset, size)
            self._known[target, index] = span
            self._known[target] = buffer

    def activeTexture(self, unit: int, /) -> None:
        if self._known.get(C.ACTIVE_TEXTURE) != unit:
            self.raw.activeTexture(unit)
            self._known[C.ACTIVE_TEXTURE] = unit

    def bindTexture(self, target: int, texture: int, /) -> None:
        # An unknown unit is a unit of its own: it cannot come back until `forget`.
        slot = (target, self._known.get(C.ACTIVE_TEXTURE))
        if self._known.get(slot) != texture:
            self.raw.bindTexture(target, texture)
            self._known[slot] = texture

    def bindSampler(self, unit: int, sampler: int, /) -> None:
        if self._known.get((C.SAMPLER_BINDING, unit)) != sampler:
            self.raw.bindSampler(unit, sampler)
            self._known[C.SAMPLER_BINDING, unit] = sampler

    def bindFramebuffer(self, target: int, framebuffer: int, /) -> None:
        known = self._known
        if target == C.FRAMEBUFFER:
            if not known.get(C.DRAW_FRAMEBUFFER) == known.get(C.READ_FRAMEBUFFER) == framebuffer:
                self.raw.bindFramebuffer(target, framebuffer)
                known[C.DRAW_FRAMEBUFFER] = known[C.READ_FRAMEBUFFER] = framebuffer
        elif known.get(target) != framebuffer:
            self.raw.bindFramebuffer(target, framebuffer)
            known[target] = framebuffer

    def drawElementsInstancedRuns(
        self,
        mode: int,
        count: int,
        type: int,
        offset: int,
        pointers: Table,
        runs: Table,
        repeat: int,
        /,
    ) -> None:
        self._known[C.ARRAY_BUFFER] = None
        self.raw.drawElementsInstancedRuns(mode, count, type, offset, pointers, runs, repeat)

    def send_uploads(self) -> None:
        if self.uploads:
            self.replay(np.zeros(0, np.int32), np.zeros(0, np.float32))

    def replay(self, commands: Table, floats: Floats, /) -> None:
        """If it fails, the uploads stay for the next."""
        self._known.clear()
        self.raw.replay(commands, floats, self.uploads, self.upload_arrays)
        if self.uploads:
            self.uploads, self.upload_arrays = bytearray(), []
