"""What an image's header tells. The browser does the decoding."""

from manymesh.model.material import Texture
from manymesh.model.problems import FormatError

_PNG = b"\x89PNG\r\n\x1a\n"


def _is_webp(data: bytes) -> bool:
    return data[:4] == b"RIFF" and data[8:12] == b"WEBP"


def read_texture(data: bytes, name: str) -> Texture:
    known = data.startswith((_PNG, b"\xff\xd8\xff", b"GIF8", b"BM")) or _is_webp(data)
    if not known and data[4:11] != b"ftypavi":
        raise FormatError(name, "browsers cannot decode this image; save it as PNG, JPEG or WebP")
    if data.startswith(_PNG) and data.rfind(b"IEND") < 0:
        raise FormatError(name, f"the image is cut short after {len(data):,} bytes")
    return Texture(data, name)


def has_alpha(data: bytes) -> bool:
    """Whether the image can hold transparent pixels."""
    if data.startswith(_PNG):
        return data[25:26] in (b"\x04", b"\x06") or b"tRNS" in data[: data.find(b"IDAT")]
    if _is_webp(data) and len(data) > 24:
        flags = {b"VP8X": data[20], b"VP8L": data[24]}.get(data[12:16], 0)
        return bool(flags & 0x10)
    return not data.startswith(b"\xff\xd8\xff")
