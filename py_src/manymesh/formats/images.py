"""Finds a model's images, and reads what their headers tell. The browser does the decoding."""

from collections.abc import Sequence

from manymesh.formats.files import FileSet
from manymesh.model.material import Texture
from manymesh.model.problems import FormatError, Problem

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


class Images:
    """Reads each image once. One that is missing or unreadable is a warning and a placeholder."""

    def __init__(self, files: FileSet, problems: list[Problem]) -> None:
        self._files, self._problems = files, problems
        self._textures: dict[str, Texture] = {}

    def warn(self, file: str, message: str) -> None:
        self._problems.append(Problem("warning", file, message))

    def find(self, reference: str, beside: Sequence[str], where: str) -> Texture:
        """Looks beside each of these files. The first holds the reference, at `where`."""
        name = next(filter(None, (self._files.resolve(reference, each) for each in beside)), None)
        if name is None:
            self.warn(beside[0], f"{where} {reference!r} is missing; add it beside the model")
            return Texture(name=reference)
        if name not in self._textures:
            try:
                self._textures[name] = read_texture(self._files.read(name), name)
            except FormatError as error:
                self.warn(name, error.problem.message)
                self._textures[name] = Texture(name=name)
        return self._textures[name]
