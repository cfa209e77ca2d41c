"""Render targets, views of their mip levels, and the pool that owns them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from manymesh.gl import constants as C
from manymesh.gpu.device import Device
from manymesh.gpu.target_spec import TargetSpec, Usage

_INTERNAL_FORMATS = {
    "rgba8": C.RGBA8,
    "rgb8": C.RGB8,
    "rgba16f": C.RGBA16F,
    "depth24": C.DEPTH_COMPONENT24,
}


class TargetError(RuntimeError):
    """A target was used against its usage flags, or after its storage was freed."""


class Target:
    """Storage to draw into: a texture if shaders may read it, else a renderbuffer."""

    def __init__(self, device: Device, spec: TargetSpec) -> None:
        assert spec.size, "call TargetSpec.sized first"
        if max(spec.size) > device.max_texture_px:
            raise TargetError(
                f"a target of {spec.size} pixels is larger than this device's limit "
                f"of {device.max_texture_px} a side"
            )
        self.device, gl = device, device.gl
        self.spec = spec
        self.size = spec.size
        self.is_depth = spec.format == "depth24"
        self.is_texture = Usage.SAMPLE in spec.usage or spec.levels > 1
        self.holds: object = None  # A pass's note of what it drew, until the next one draws.
        self._sampling: dict[int, int] = {}
        internal_format = _INTERNAL_FORMATS[spec.format]
        if spec.format == "rgba16f" and not (gl.getExtension("EXT_color_buffer_float") or gl.lost):
            raise TargetError(
                "this device cannot draw into rgba16f (EXT_color_buffer_float); use rgba8"
            )
        if self.is_texture:
            self.handle = device.create("Texture")
            gl.activeTexture(C.TEXTURE0)
            gl.bindTexture(C.TEXTURE_2D, self.handle)
            gl.texStorage2D(C.TEXTURE_2D, spec.levels, internal_format, *self.size)
            self.set_sampling(
                {C.TEXTURE_WRAP_S: C.CLAMP_TO_EDGE, C.TEXTURE_WRAP_T: C.CLAMP_TO_EDGE}
            )
        else:
            self.handle = device.create("Renderbuffer")
            gl.bindRenderbuffer(C.RENDERBUFFER, self.handle)
            gl.renderbufferStorageMultisample(
                C.RENDERBUFFER, spec.samples, internal_format, *self.size
            )

    def view(self, first_level: int = 0, levels: int | None = None) -> "TargetView":
        levels = self.spec.levels - first_level if levels is None else levels
        if not 0 <= first_level < first_level + levels <= self.spec.levels:
            raise IndexError(
                f"{levels} levels from level {first_level} do not fit in a target "
                f"of {self.spec.levels} levels"
            )
        return TargetView(self, first_level, levels)

    def check(self, usage: Usage) -> None:
        if not self.handle:
            raise TargetError(
                f"this view's {self.spec.format} target of {self.size} pixels was freed, as "
                "happens on a resize; get the view again in each frame"
            )
        if usage not in self.spec.usage:
            raise TargetError(
                f"a {self.spec.format} target with usage {self.spec.usage.name} "
                f"cannot be used as {usage.name}; add that flag to its spec"
            )

    def copy_from_framebuffer(self, x: int, y: int) -> None:
        """Fill the first level from the bound framebuffer. The canvas may be anti-aliased."""
        self.check(Usage.COPY_TO)
        self.view().bind(0)
        self.device.gl.copyTexSubImage2D(C.TEXTURE_2D, 0, 0, 0, x, y, *self.size)

    def set_sampling(self, parameters: dict[int, int]) -> None:
        """Set the parameters that differ. The texture must be bound."""
        for name, value in parameters.items():
            if self._sampling.get(name) != value:
                self.device.gl.texParameteri(C.TEXTURE_2D, name, value)
                self._sampling[name] = value

    def dispose(self) -> None:
        self.device.delete(self.handle)
        self.handle = 0


class TargetView(NamedTuple):
    """Some mip levels of a target. It owns nothing, and is drawn into at its first level."""

    target: Target
    first_level: int
    levels: int

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.target.size
        return max(1, width >> self.first_level), max(1, height >> self.first_level)

    def bind(self, unit: int, compare: bool = False) -> None:
        """Let shaders read these levels and no others. `compare` suits a sampler2DShadow."""
        target, gl = self.target, self.target.device.gl
        target.check(Usage.SAMPLE)
        gl.activeTexture(C.TEXTURE0 + unit)
        gl.bindTexture(C.TEXTURE_2D, target.handle)
        gl.bindSampler(unit, 0)
        smooth = C.NEAREST if target.is_depth and not compare else C.LINEAR
        between_levels = self.levels > 1 and smooth == C.LINEAR
        target.set_sampling(
            {
                C.TEXTURE_BASE_LEVEL: self.first_level,
                C.TEXTURE_MAX_LEVEL: self.first_level + self.levels - 1,
                C.TEXTURE_MIN_FILTER: C.LINEAR_MIPMAP_LINEAR if between_levels else smooth,
                C.TEXTURE_MAG_FILTER: smooth,
                C.TEXTURE_COMPARE_MODE: C.COMPARE_REF_TO_TEXTURE if compare else C.NONE,
            }
        )


class TargetPool:
    """Owns targets and their framebuffers. Storage lasts while some frame keeps leasing it."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._idle: dict[TargetSpec, list[Target]] = {}
        self._leased_since_trim: set[Target] = set()
        self._framebuffers: dict[tuple[tuple[Target, int], ...], int] = {}

    @contextmanager
    def lease(self, specs: Sequence[TargetSpec]) -> Iterator[list[Target]]:
        """A target for each sized spec, holding whatever its last user left."""
        targets: list[Target] = []
        try:
            for spec in specs:
                idle = self._idle.get(spec)
                targets.append(idle.pop() if idle else Target(self._device, spec))
            yield targets
        finally:
            self._leased_since_trim.update(targets)
            for target in reversed(targets):  # So that the next frame pairs them up alike.
                self._idle.setdefault(target.spec, []).append(target)

    def trim(self) -> None:
        """Free what has not been leased since the last trim."""
        kept = self._leased_since_trim
        unused = {target for idle in self._idle.values() for target in idle} - kept
        self._leased_since_trim = set()
        if not unused:
            return
        for key in [key for key in self._framebuffers if any(t in unused for t, _ in key)]:
            self._device.delete(self._framebuffers.pop(key))
        for target in unused:
            self._idle[target.spec].remove(target)
            target.dispose()
        self._idle = {spec: idle for spec, idle in self._idle.items() if idle}

    def framebuffer(self, views: Sequence[TargetView], usage: Usage = Usage.ATTACH) -> int:
        """The framebuffer of these attachments. Colours take their outputs in order."""
        for view in views:
            view.target.check(usage)
            view.target.holds = None
        key = tuple((view.target, view.first_level) for view in views)
        if key not in self._framebuffers:
            self._framebuffers[key] = self._attach(views)
        return self._framebuffers[key]

    def resolve(self, source: TargetView, into: TargetView) -> None:
        """Copy a target to one of the same size and format, averaging its samples."""
        gl = self._device.gl
        read = self.framebuffer([source], Usage.COPY_FROM)
        draw = self.framebuffer([into], Usage.COPY_TO)
        gl.bindFramebuffer(C.READ_FRAMEBUFFER, read)
        gl.bindFramebuffer(C.DRAW_FRAMEBUFFER, draw)
        mask = C.DEPTH_BUFFER_BIT if source.target.is_depth else C.COLOR_BUFFER_BIT
        gl.blitFramebuffer(0, 0, *source.size, 0, 0, *into.size, mask, C.NEAREST)

    def _attach(self, views: Sequence[TargetView]) -> int:
        gl = self._device.gl
        shapes = {(view.size, view.target.spec.samples) for view in views}
        if len(shapes) != 1:
            raise TargetError(
                f"targets drawn together need one size and sample count; got {sorted(shapes)}"
            )
        framebuffer = self._device.create("Framebuffer")
        gl.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
        outputs: list[int] = []
        for target, level, _ in views:
            point = C.DEPTH_ATTACHMENT if target.is_depth else C.COLOR_ATTACHMENT0 + len(outputs)
            if not target.is_depth:
                outputs.append(point)
            if target.is_texture:
                gl.framebufferTexture2D(C.FRAMEBUFFER, point, C.TEXTURE_2D, target.handle, level)
            else:
                gl.framebufferRenderbuffer(C.FRAMEBUFFER, point, C.RENDERBUFFER, target.handle)
        gl.drawBuffers(outputs or [C.NONE])
        gl.readBuffer(outputs[0] if outputs else C.NONE)
        status = gl.checkFramebufferStatus(C.FRAMEBUFFER)
        if status != C.FRAMEBUFFER_COMPLETE and not gl.lost:
            self._device.delete(framebuffer)
            formats = " and ".join(view.target.spec.format for view in views)
            raise TargetError(
                f"this device cannot draw into {formats} at {views[0].size} pixels "
                f"(framebuffer status {status}); try a smaller size, or rgba8"
            )
        return framebuffer
