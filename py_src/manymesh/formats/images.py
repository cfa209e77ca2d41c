"""Finds a model's images, and reads what their headers tell. The browser does the decoding."""

import re
from collections.abc import Sequence

from manymesh.formats.files import FileSet
from manymesh.model.material import Texture
from manymesh.model.problems import FormatError, Problem

_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG = b"\xff\xd8\xff"
_JPEG_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])")
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def _jpeg_fault(data: bytes) -> str | None:
    """Follows the segments up to the pixels. Damage among those is the browser's to find."""
    at, has_size = 2, False
    while marker := _JPEG_MARKER.search(data, at):
        kind, at = marker[1][0], marker.end()
        if kind == 0xDA:
            if not has_size:
                break
            is_whole = data.find(b"\xff\xd9", at) > 0
            return None if is_whole else f"is cut short after {len(data):,} bytes"
        has_size |= kind in _JPEG_FRAMES
        at += int.from_bytes(data[at : at + 2], "big")
    return "is damaged, or cut short before its pixels"


def read_texture(data: bytes, name: str) -> Texture:
    known = data.startswith((_PNG, _JPEG, b"GIF8", b"BM")) or data[8:12] == b"WEBP"
    if not known and data[4:11] != b"ftypavi":
        raise FormatError(name, "browsers cannot decode this image; save it as PNG, JPEG or WebP")
    if data.startswith(_PNG) and data.rfind(b"IEND") < 0:
        raise FormatError(name, f"the image is cut short after {len(data):,} bytes")
    if data.startswith(_JPEG) and (fault := _jpeg_fault(data)):
        raise FormatError(name, f"the image {fault}")
    return Texture(data, name)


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
