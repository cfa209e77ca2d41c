"""Render targets, and views of their mip levels."""

from typing import NamedTuple

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_spec import TargetError, TargetSpec, Usage

_INTERNAL_FORMATS = {
    "rgba8": C.RGBA8,
    "rgb8": C.RGB8,
    "rgba16f": C.RGBA16F,
    "depth24": C.DEPTH_COMPONENT24,
}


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
            for wrap in C.TEXTURE_WRAP_S, C.TEXTURE_WRAP_T:
                gl.texParameteri(C.TEXTURE_2D, wrap, C.CLAMP_TO_EDGE)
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

    def copy_from_framebuffer(self, recording: Recording, x: int, y: int) -> None:
        """Fill the first level from the bound framebuffer. The canvas may be anti-aliased."""
        self.check(Usage.COPY_TO)
        self.view().bind(recording, 0)
        recording.add(encode.copyTexSubImage2D(C.TEXTURE_2D, 0, 0, 0, x, y, *self.size))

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

    def bind(self, recording: Recording, unit: int, compare: bool = False) -> None:
        """Let shaders read these levels and no others. `compare` suits a sampler2DShadow."""
        target = self.target
        target.check(Usage.SAMPLE)
        recording.bind_texture(unit, target.handle)
        smooth = C.NEAREST if target.is_depth and not compare else C.LINEAR
        between_levels = self.levels > 1 and smooth == C.LINEAR
        sampling = {
            C.TEXTURE_BASE_LEVEL: self.first_level,
            C.TEXTURE_MAX_LEVEL: self.first_level + self.levels - 1,
            C.TEXTURE_MIN_FILTER: C.LINEAR_MIPMAP_LINEAR if between_levels else smooth,
            C.TEXTURE_MAG_FILTER: smooth,
            C.TEXTURE_COMPARE_MODE: C.COMPARE_REF_TO_TEXTURE if compare else C.NONE,
        }
        for name, value in sampling.items():
            recording.set((target, name), encode.texParameteri(C.TEXTURE_2D, name, value))
