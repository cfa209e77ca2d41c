"""Compressed points: how they lie in a LAZ file, and their decoding by lazrs outside the page."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from manymesh.formats.machine import DecodeError

_CHUNKED, _LAYERED = 2, 3  # Compressors, for point formats up to 5 and from 6.
_VARIABLE = 2**32 - 1  # A chunk size.
_MOST_CHUNKS = 200_000
_BLOCK_BYTES = 16 << 20
# LASzip's items, by type: the size of each in bytes, and its number of layers.
_ITEMS = {6: (20, 0), 7: (8, 0), 8: (6, 0), 9: (29, 0)}
_ITEMS |= {10: (30, 9), 11: (6, 1), 12: (8, 2), 13: (29, 1)}
_ITEMS_BY_FORMAT = [[6], [6, 7], [6, 8], [6, 7, 8], [6, 7, 9], [6, 7, 8, 9]]
_ITEMS_BY_FORMAT += [[10], [10, 11], [10, 12], [10, 13], [10, 12, 13]]
_EXTRA_BYTES, _LAYERED_EXTRA_BYTES = 0, 14


class Layout(NamedTuple):
    description: bytes  # LASzip's own record.
    versions: set[int]  # Of its items' compression.
    table_at: int
    chunk_points: int
    chunks: list[tuple[int, int]] | None  # Points and bytes, if the chunks say so themselves.


def read_layout(data: bytes, header: Any) -> Layout:
    """Checks every size that a decoder would make room for."""
    records = header.vlrs.get("LasZipVlr")
    description = bytes(records[0].record_data) if records else b""
    if len(description) < 34 or (len(description) - 34) % 6:
        raise DecodeError("is damaged: it is compressed, but does not say how")
    compressor, chunk_points = struct.unpack_from("<H10xI", description)
    if compressor == 1:
        raise DecodeError("was compressed by LASzip 1, which is not read; compress it again")
    items = list(struct.iter_unpack("<3H", description[34:]))
    is_layered, point_bytes = header.point_format.id > 5, header.point_format.size
    kinds = _ITEMS_BY_FORMAT[header.point_format.id]
    expected = [(kind, _ITEMS[kind][0]) for kind in kinds]
    if extra_bytes := point_bytes - sum(size for _, size in expected):
        expected.append((_LAYERED_EXTRA_BYTES if is_layered else _EXTRA_BYTES, extra_bytes))
    if (
        [item[:2] for item in items] != expected
        or description[32:34] != struct.pack("<H", len(items))
        or compressor != (_LAYERED if is_layered else _CHUNKED)
        or not chunk_points
    ):
        raise DecodeError("is damaged: its compression does not suit its point format")

    start, count = header.offset_to_point_data + 8, header.point_count
    table_at = int.from_bytes(data[start - 8 : start], "little", signed=True)
    if table_at == -1:  # Its writer could not go back, and put the place at the end.
        table_at = int.from_bytes(data[-8:], "little", signed=True)
    if not start < table_at <= len(data) - 8:
        raise DecodeError("is cut short or damaged: the table at the end of its points is missing")
    chunk_count = int.from_bytes(data[table_at + 4 : table_at + 8], "little")
    if not 0 < chunk_count <= min(_MOST_CHUNKS, (table_at - start) // point_bytes + 1):
        raise DecodeError(f"is damaged: it cannot hold the {chunk_count:,} chunks that it lists")
    if count > chunk_count * chunk_points:
        raise DecodeError(f"is damaged: its chunks cannot hold {count:,} points")
    chunks = None
    if is_layered:
        layers = sum(_ITEMS[kind][1] for kind in kinds) + extra_bytes
        sizes = struct.Struct(f"<{point_bytes}x{1 + layers}I")
        chunks = _layered_chunks(memoryview(data)[start:table_at], sizes, chunk_count, count)
    return Layout(description, {item[2] for item in items}, table_at, chunk_points, chunks)


def _layered_chunks(
    data: memoryview, sizes: struct.Struct, most: int, count: int
) -> list[tuple[int, int]]:
    """Each starts with its first point, its count of points and the size of each layer."""
    chunks, at, found = list[tuple[int, int]](), 0, 0
    while found < count and len(chunks) < most and at + sizes.size <= len(data):
        points, *layers_bytes = sizes.unpack_from(data, at)
        chunks.append((points, sizes.size + sum(layers_bytes)))
        at, found = at + chunks[-1][1], found + points
    if found != count or at > len(data) or not all(points for points, _ in chunks):
        raise DecodeError(f"is damaged: its chunks do not hold the {count:,} points that it states")
    return chunks


def by_lazrs(data: bytes, header: Any, layout: Layout) -> Iterator[bytearray]:
    """The points' records, some whole chunks at a time."""
    try:
        import lazrs
    except ImportError:
        raise DecodeError(
            "needs a decoder: pip install lazrs, or open the file in the page"
        ) from None
    with _as_damage():
        chunks = layout.chunks or _listed_chunks(lazrs, data, header, layout)
    at, point_bytes = header.offset_to_point_data + 8, header.point_format.size
    step = max(1, _BLOCK_BYTES // (point_bytes * max(points for points, _ in chunks)))
    for first in range(0, len(chunks), step):
        some = chunks[first : first + step]
        points, size_bytes = map(sum, zip(*some, strict=True))
        records, packed = bytearray(points * point_bytes), data[at : (at := at + size_bytes)]
        with _as_damage():
            lazrs.decompress_points_with_chunk_table(packed, layout.description, records, some)
        yield records


def _listed_chunks(lazrs: Any, data: bytes, header: Any, layout: Layout) -> list[tuple[int, int]]:
    stream, chunks, left = io.BytesIO(data), [], header.point_count
    stream.seek(layout.table_at)
    for points, size_bytes in lazrs.read_chunk_table_only(stream, lazrs.LazVlr(layout.description)):
        points = min(left, points if layout.chunk_points == _VARIABLE else layout.chunk_points)
        chunks += [(points, size_bytes)] * bool(points)
        left -= points
    if left or header.offset_to_point_data + 8 + sum(n for _, n in chunks) > layout.table_at:
        raise DecodeError("is damaged: the table at the end of its points does not fit them")
    return chunks


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # A panic in Rust is no Exception, and its class has no module.
        if type(error).__name__ not in ("LazrsError", "PanicException"):
            raise
        raise DecodeError("is damaged") from None
