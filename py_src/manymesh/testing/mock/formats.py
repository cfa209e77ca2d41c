"""The texture and renderbuffer formats that the protocol supports."""

from typing import NamedTuple

from manymesh.gl import constants as C


class PixelFormat(NamedTuple):
    format: int
    type: int
    texel_bytes: int
    kind: str  # "unorm", "half", "float", "int", "uint" or "depth"


FORMATS = {
    C.R8: PixelFormat(C.RED, C.UNSIGNED_BYTE, 1, "unorm"),
    C.RG8: PixelFormat(C.RG, C.UNSIGNED_BYTE, 2, "unorm"),
    C.RGB8: PixelFormat(C.RGB, C.UNSIGNED_BYTE, 3, "unorm"),
    C.RGBA8: PixelFormat(C.RGBA, C.UNSIGNED_BYTE, 4, "unorm"),
    C.SRGB8_ALPHA8: PixelFormat(C.RGBA, C.UNSIGNED_BYTE, 4, "unorm"),
    C.RGB10_A2: PixelFormat(C.RGBA, C.UNSIGNED_INT_2_10_10_10_REV, 4, "unorm"),
    C.R11F_G11F_B10F: PixelFormat(C.RGB, C.UNSIGNED_INT_10F_11F_11F_REV, 4, "half"),
    C.RGB9_E5: PixelFormat(C.RGB, C.UNSIGNED_INT_5_9_9_9_REV, 4, "half"),
    C.R16F: PixelFormat(C.RED, C.HALF_FLOAT, 2, "half"),
    C.RG16F: PixelFormat(C.RG, C.HALF_FLOAT, 4, "half"),
    C.RGBA16F: PixelFormat(C.RGBA, C.HALF_FLOAT, 8, "half"),
    C.R32F: PixelFormat(C.RED, C.FLOAT, 4, "float"),
    C.RG32F: PixelFormat(C.RG, C.FLOAT, 8, "float"),
    C.RGB32F: PixelFormat(C.RGB, C.FLOAT, 12, "float"),
    C.RGBA32F: PixelFormat(C.RGBA, C.FLOAT, 16, "float"),
    C.R8UI: PixelFormat(C.RED_INTEGER, C.UNSIGNED_BYTE, 1, "uint"),
    C.R16UI: PixelFormat(C.RED_INTEGER, C.UNSIGNED_SHORT, 2, "uint"),
    C.R32UI: PixelFormat(C.RED_INTEGER, C.UNSIGNED_INT, 4, "uint"),
    C.R32I: PixelFormat(C.RED_INTEGER, C.INT, 4, "int"),
    C.RG32UI: PixelFormat(C.RG_INTEGER, C.UNSIGNED_INT, 8, "uint"),
    C.RGBA8UI: PixelFormat(C.RGBA_INTEGER, C.UNSIGNED_BYTE, 4, "uint"),
    C.RGBA16UI: PixelFormat(C.RGBA_INTEGER, C.UNSIGNED_SHORT, 8, "uint"),
    C.RGBA32UI: PixelFormat(C.RGBA_INTEGER, C.UNSIGNED_INT, 16, "uint"),
    C.DEPTH_COMPONENT16: PixelFormat(C.DEPTH_COMPONENT, C.UNSIGNED_SHORT, 2, "depth"),
    C.DEPTH_COMPONENT24: PixelFormat(C.DEPTH_COMPONENT, C.UNSIGNED_INT, 4, "depth"),
    C.DEPTH_COMPONENT32F: PixelFormat(C.DEPTH_COMPONENT, C.FLOAT, 4, "depth"),
    C.DEPTH24_STENCIL8: PixelFormat(C.DEPTH_STENCIL, C.UNSIGNED_INT_24_8, 4, "depth"),
}
CHANNELS = {C.RED: 1, C.RG: 2, C.RGB: 3, C.RGBA: 4}
CHANNELS |= {C.RED_INTEGER: 1, C.RG_INTEGER: 2, C.RGBA_INTEGER: 4}
