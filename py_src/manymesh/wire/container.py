"""The zip that a `.mmscene` is. Nothing is unpacked before its size has been found sound."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

import numpy as np

from manymesh.formats import limits
from manymesh.formats.text import check_json_depth
from manymesh.model.problems import FormatError
from manymesh.wire import packing
from manymesh.wire.errors import UnknownError
from manymesh.wire.format import VERSION
from manymesh.wire.values import Buffer, Buffers, Encoded

# Reading the JSON may take this much memory, and this much more for each byte of the file.
JSON_ROOM_BYTES, JSON_ROOM_PER_FILE_BYTE = 48 * 2**20, 768

_HEAD, _SCENE, _LENGTHS, _BUFFERS = "mmscene.json", "scene.json", "lengths.bin", "buffers.bin"
_PIECES, _PACKED = "pieces.txt", "packed.bin"
_IS_PACKED = 1 << 31  # In a buffer's length.
_MOST_HEAD_BYTES = 4096
_FAST_DEFLATE = 1
# The most memory that Python takes for any byte of JSON, and for the value that a mark begins.
_BYTES_PER_CHARACTER, _BYTES_PER_MARK = 8, {b",": 40, b"[": 64, b"{": 100}


def zipped(messages: Iterable[Encoded], name: str) -> bytes:
    """Of a scene, and then its pieces. Refuses what is past the limits of `Unzipped`."""
    texts, lengths, plain, packed = list[bytes](), list[int](), list[Buffer](), list[Buffer]()
    unpacked_bytes = _MOST_HEAD_BYTES
    for text, buffers, arrays in messages:
        texts.append(b"%d %s\n" % (len(lengths), text) if texts else text)
        unpacked_bytes += len(texts[-1]) + sum(map(len, buffers)) + 4 * len(buffers)
        limits.check(name, unpacked_bytes, limits.UNPACKED_SCENE_BYTES, "unpacked bytes")
        for place, buffer in enumerate(buffers):
            limits.check(name, len(buffer), _IS_PACKED - 1, "bytes in one array")
            is_large = place in arrays and len(buffer) >= packing.LEAST_BYTES
            smaller = packing.packed(arrays[place]) if is_large else None
            (packed if smaller else plain).append(smaller or buffer)
            lengths.append(len(buffer) | _IS_PACKED * bool(smaller))
    limits.check(name, sum(map(len, texts)), limits.FILE_BYTES, "bytes of text")
    entries: dict[str, list[Buffer]] = {
        _HEAD: [json.dumps({"format": "mmscene", "version": VERSION}).encode()],
        _SCENE: [texts[0]],
        _LENGTHS: [np.array(lengths, "<u4").tobytes()],
        _BUFFERS: plain,
    }
    entries |= {path: [*own] for path, own in ((_PIECES, texts[1:]), (_PACKED, packed)) if own}
    data = _zip(entries, {_PACKED})
    if sum(map(_weight_bytes, texts)) > _room_bytes(len(data)):
        data = _zip(entries, {_PACKED, _SCENE, _PIECES})  # Its own size then makes room enough.
    limits.check(name, len(data), limits.SCENE_BYTES, "bytes")
    return data


def _zip(entries: dict[str, list[Buffer]], stored: set[str]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", compresslevel=_FAST_DEFLATE) as archive:
        for path, pieces in entries.items():
            archive.compression = zipfile.ZIP_STORED if path in stored else zipfile.ZIP_DEFLATED
            is_huge = sum(map(len, pieces)) > limits.SCENE_BYTES
            # An entry that is opened by name has a fixed date, so a scene gives the same bytes.
            with archive.open(path, "w", force_zip64=is_huge) as entry:
                entry.writelines(pieces)
    return output.getvalue()


class Unzipped:
    """Raises FormatError, or any other error for a damaged entry."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        file_bytes = file.seek(0, io.SEEK_END)
        limits.check(name, file_bytes, limits.SCENE_BYTES, "bytes")
        try:
            self._zip = zipfile.ZipFile(file)
        except Exception as error:  # zipfile has no one type for a damaged directory.
            raise FormatError(name, f"this is not a zip, or it is cut short ({error})") from None
        self._name = name
        self._sizes = {info.filename: info.file_size for info in self._zip.infolist()}
        if _HEAD not in self._sizes:
            raise FormatError(name, f"this zip has no {_HEAD}, so scene.save did not write it")
        limits.check(name, sum(self._sizes.values()), limits.UNPACKED_SCENE_BYTES, "unpacked bytes")
        self.version = json.loads(self._shallow(self._read(_HEAD, _MOST_HEAD_BYTES)))["version"]
        if self.version not in range(1, VERSION + 1):
            raise UnknownError("format version", self.version)
        room_bytes, texts = _room_bytes(file_bytes), []
        for path in _SCENE, *self._sizes.keys() & {_PIECES}:
            most_bytes = min(room_bytes // _BYTES_PER_CHARACTER, limits.FILE_BYTES)
            texts.append(self._read(path, most_bytes))
            if (room_bytes := room_bytes - _weight_bytes(texts[-1])) < 0:
                raise ValueError(f"{path} has too many values for a file of {file_bytes:,} bytes")
        self._texts, self._streams = texts, list[IO[bytes]]()
        self._next_number = 0
        self._lengths = self._apart() if self.version == 1 else self._joined(file_bytes)
        self.buffer_bytes = sum(self._lengths)

    def messages(self) -> Iterator[tuple[bytes, Buffers]]:
        """The scene, then its pieces. Read each before the next; the end tests the checksums."""
        lines = [line.partition(b" ") for text in self._texts[1:] for line in text.splitlines()]
        texts = [self._texts[0], *(text for _, _, text in lines)]
        firsts = [0, *(int(first) for first, _, _ in lines), len(self._lengths)]
        for text, first, stop in zip(texts, firsts, firsts[1:], strict=False):
            yield (
                self._shallow(text),
                Buffers(self._lengths[first:stop], partial(self._take, first)),
            )
        if any(stream.read(1) for stream in self._streams):
            raise ValueError("it has a buffer that nothing uses")

    def _apart(self) -> list[int]:
        """Version 1 has an entry for each buffer."""
        count = sum(path.startswith("buffers/") for path in self._sizes)
        return [self._sizes[f"buffers/{number}.bin"] for number in range(count)]

    def _joined(self, file_bytes: int) -> list[int]:
        listed = np.frombuffer(self._read(_LENGTHS, sum(map(len, self._texts))), "<u4")
        self._are_packed, lengths = listed >= _IS_PACKED, listed.astype(np.int64) % _IS_PACKED
        limits.check(self._name, int(lengths.sum()), limits.UNPACKED_SCENE_BYTES, "unpacked bytes")
        packed_bytes = int(lengths[self._are_packed].sum())
        if int(lengths.sum()) - packed_bytes != self._sizes[_BUFFERS]:
            raise ValueError(f"{_LENGTHS} does not add up to {_BUFFERS}")
        if not packed_bytes / packing.MOST_RATIO <= self._sizes.get(_PACKED, 0) <= file_bytes:
            raise ValueError(f"{_LENGTHS} does not fit {_PACKED}")
        self._streams = [*map(self._open, [_BUFFERS, *self._sizes.keys() & {_PACKED}])]
        return [*lengths.tolist()]

    def _take(self, first: int, place: int) -> Buffer:
        number = first + place
        if self.version == 1:
            return self._read(f"buffers/{number}.bin", limits.FILE_BYTES)
        if number != self._next_number:
            raise ValueError(f"buffer {number} is out of turn")
        self._next_number += 1
        if self._are_packed[number]:
            return packing.unpacked(self._streams[1], self._lengths[number])
        return self._streams[0].read(self._lengths[number])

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
