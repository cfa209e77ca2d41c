"""The zip that a `.mmscene` is. Nothing is unpacked before its size has been found sound."""

import io
import json
import zipfile
from typing import IO

import numpy as np

from manymesh.formats import limits
from manymesh.formats.text import check_json_depth
from manymesh.model.problems import FormatError
from manymesh.wire.errors import UnknownError
from manymesh.wire.format import VERSION
from manymesh.wire.values import Buffers, Encoded

# Reading scene.json may take this much memory, and this much more for each byte of the file.
JSON_ROOM_BYTES, JSON_ROOM_PER_FILE_BYTE = 48 * 2**20, 768

_HEAD, _SCENE, _LENGTHS, _BUFFERS = "mmscene.json", "scene.json", "lengths.bin", "buffers.bin"
_MOST_HEAD_BYTES = 4096
_FAST_DEFLATE = 1  # Floats hardly shrink, however long one tries.
# The most memory that Python takes for any byte of JSON, and for the value that a mark begins.
_BYTES_PER_CHARACTER, _BYTES_PER_MARK = 8, {b",": 40, b"[": 64, b"{": 100}


def zipped(encoded: Encoded, name: str) -> bytes:
    """Refuses what is past the limits that `Unzipped` holds a file to."""
    lengths = [*map(len, encoded.buffers)]
    limits.check(name, len(encoded.text), limits.FILE_BYTES, "bytes of text")
    unpacked_bytes = _MOST_HEAD_BYTES + len(encoded.text) + sum(lengths) + 4 * len(lengths)
    limits.check(name, unpacked_bytes, limits.UNPACKED_BYTES, "unpacked bytes")
    data = _zip(encoded, lengths, zipfile.ZIP_DEFLATED)
    if _weight_bytes(encoded.text) > _room_bytes(len(data)):
        data = _zip(encoded, lengths, zipfile.ZIP_STORED)  # Its own size then makes room enough.
    limits.check(name, len(data), limits.FILE_BYTES, "bytes")
    return data


def _zip(encoded: Encoded, lengths: list[int], text_method: int) -> bytes:
    entries = {
        _HEAD: [json.dumps({"format": "mmscene", "version": VERSION}).encode()],
        _SCENE: [encoded.text],
        _LENGTHS: [np.array(lengths, "<u4").tobytes()],
        _BUFFERS: encoded.buffers,
    }
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", compresslevel=_FAST_DEFLATE) as archive:
        for path, pieces in entries.items():
            archive.compression = text_method if path == _SCENE else zipfile.ZIP_DEFLATED
            # An entry that is opened by name has a fixed date, so a scene gives the same bytes.
            with archive.open(path, "w") as entry:
                entry.writelines(pieces)
    return output.getvalue()


class Unzipped:
    """Raises FormatError, or any other error for a damaged entry."""

    def __init__(self, data: bytes, name: str) -> None:
        limits.check(name, len(data), limits.FILE_BYTES, "bytes")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except Exception as error:  # zipfile has no one type for a damaged directory.
            raise FormatError(name, f"this is not a zip, or it is cut short ({error})") from None
        self._name = name
        self._sizes = {info.filename: info.file_size for info in self._zip.infolist()}
        if _HEAD not in self._sizes:
            raise FormatError(name, f"this zip has no {_HEAD}, so scene.save did not write it")
        limits.check(name, sum(self._sizes.values()), limits.UNPACKED_BYTES, "unpacked bytes")
        self.version = json.loads(self._shallow(self._read(_HEAD, _MOST_HEAD_BYTES)))["version"]
        if self.version not in range(1, VERSION + 1):
            raise UnknownError("format version", self.version)
        room_bytes = _room_bytes(len(data))
        text = self._read(_SCENE, min(room_bytes // _BYTES_PER_CHARACTER, limits.FILE_BYTES))
        if _weight_bytes(text) > room_bytes:
            raise ValueError(f"{_SCENE} has too many values for a file of {len(data):,} bytes")
        self.text = self._shallow(text)
        self._stream: IO[bytes] | None = None
        self.buffers = self._apart() if self.version == 1 else self._joined()

    def finish(self) -> None:
        """The checksum of the buffers is tested when their last byte is read."""
        if self._stream and self._stream.read(1):
            raise ValueError("it has a buffer that nothing uses")

    def _apart(self) -> Buffers:
        """Version 1 has an entry for each."""
        count = sum(path.startswith("buffers/") for path in self._sizes)
        paths = [f"buffers/{number}.bin" for number in range(count)]
        lengths = [self._sizes[path] for path in paths]
        return Buffers(lengths, lambda number: self._read(paths[number], limits.FILE_BYTES))

    def _joined(self) -> Buffers:
        lengths = np.frombuffer(self._read(_LENGTHS, len(self.text)), "<u4").tolist()
        if sum(lengths) != self._sizes[_BUFFERS]:
            raise ValueError(f"{_LENGTHS} does not add up to {_BUFFERS}")
        stream = self._stream = self._open(_BUFFERS)
        numbers = iter(range(len(lengths)))

        def read(number: int) -> bytes:
            if number != next(numbers):
                raise ValueError(f"buffer {number} is out of turn")
            return stream.read(lengths[number])

        return Buffers(lengths, read)

    def _shallow(self, text: bytes) -> bytes:
        check_json_depth(text.decode(), self._name, most_values=len(text))
        return text

    def _read(self, path: str, most_bytes: int) -> bytes:
        if (size_bytes := self._sizes[path]) > most_bytes:
            raise ValueError(f"{path} unpacks to {size_bytes:,} bytes, of {most_bytes:,} allowed")
        with self._open(path) as stream:
            return stream.read(size_bytes + 1)

    def _open(self, path: str) -> IO[bytes]:
        # Only Deflate's reader stops at a given size, should the stated size be untrue.
        if self._zip.getinfo(path).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{path} is not packed by Deflate")
        return self._zip.open(path)


def _room_bytes(file_bytes: int) -> int:
    return JSON_ROOM_BYTES + JSON_ROOM_PER_FILE_BYTE * file_bytes


def _weight_bytes(text: bytes) -> int:
    marks = (text.count(mark) * size_bytes for mark, size_bytes in _BYTES_PER_MARK.items())
    return len(text) * _BYTES_PER_CHARACTER + sum(marks)
