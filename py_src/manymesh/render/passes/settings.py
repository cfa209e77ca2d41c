"""What a scene asks for, reduced to what this device can do, with the reasons for any gap."""

from collections.abc import Callable
from typing import Any, NamedTuple

from manymesh.gl import constants as C
from manymesh.gpu.device import Device
from manymesh.gpu.target_spec import TargetFormat

DEFAULT_SAMPLES = 4


class Request(NamedTuple):
    """Everything that the graph's shape depends on."""

    shadows: bool
    bloom: bool
    msaa: int
    sky: bool
    fog: bool
    passes: tuple[Callable[..., Any], ...]
    shared: bool
    shadow_tile_px: int
    is_inset: bool
    grid: bool = False


class Settings(NamedTuple):
    request: Request
    offscreen: bool
    samples: int
    color_format: TargetFormat
    mesh_defines: frozenset[str]
    notes: tuple[str, ...]


def settle(request: Request, device: Device) -> Settings:
    gl = device.gl
    notes: list[str] = []
    # With the last vertex, a flat varying costs a pass on Metal and Direct3D. A host keeps its own.
    if not (request.shared or request.is_inset) and gl.getExtension("WEBGL_provoking_vertex"):
        gl.provokingVertexWEBGL(C.FIRST_VERTEX_CONVENTION_WEBGL)
    samples = int(request.msaa) if request.msaa > 1 else 0
    offscreen = request.bloom or bool(request.passes) or request.is_inset
    color_format: TargetFormat = "rgba8"
    if request.bloom:
        if gl.getExtension("EXT_color_buffer_float"):
            color_format = "rgba16f"
        else:
            notes.append(
                "bloom is 8-bit, so nothing glows brighter than white: this device cannot draw "
                "into float targets (EXT_color_buffer_float)"
            )
    if samples and (offscreen or samples != DEFAULT_SAMPLES):
        # Float targets need not take as many samples as others, or any.
        formats = C.RGBA16F if color_format == "rgba16f" else C.RGBA8, C.DEPTH_COMPONENT24
        counts = [
            gl.getInternalformatParameter(C.RENDERBUFFER, each, C.SAMPLES) for each in formats
        ]
        most = min(max(each or (0,)) for each in counts)
        if samples > most:
            notes.append(
                f"msaa is {most}, not {samples}: this device has no more samples for {color_format}"
            )
            samples = most
    if not offscreen and request.msaa != DEFAULT_SAMPLES:
        if request.shared:
            notes.append(f"msaa={request.msaa} is ignored: the host's framebuffer sets the samples")
        else:
            gl.bindFramebuffer(C.FRAMEBUFFER, 0)
            offscreen = samples != gl.getParameter(C.SAMPLES)

    if offscreen and request.shared:
        notes.append(
            "translucent surfaces get no bloom and no added pass: in a shared context they are "
            "drawn last, to blend with the host's picture"
        )
    switches = {"SHADOWS": request.shadows, "FOG": request.fog, "GLOW": request.bloom}
    defines = frozenset(name for name, on in switches.items() if on)
    return Settings(request, offscreen, samples, color_format, defines, tuple(notes))
