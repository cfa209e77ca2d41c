"""A LAS file's header, by laspy. Its counts are checked first, since laspy trusts them."""

import io
import struct
import sys
from typing import Any

import numpy as np

from manymesh.formats import limits
from manymesh.formats.machine import NOT_IN_THIS_PAGE
from manymesh.formats.text import excerpt
from manymesh.model.problems import FormatError

SIGNATURE = b"LASF"
_SHORTEST_BYTES = 227
_RECORD_HEADER_BYTES = 54
_MOST_RECORDS = 10_000


def load_laspy(name: str) -> Any:
    try:
        import laspy  # In the page, this downloads it.
    except (ImportError, OSError):
        in_page = sys.platform == "emscripten"
        why = NOT_IN_THIS_PAGE if in_page else "needs a library: pip install laspy"
        raise FormatError(name, f"it {why}") from None
    return laspy


def check_start(data: bytes, name: str) -> None:
    if not data.startswith(SIGNATURE):
        found = f"starts {excerpt(data[:40].decode('latin-1'))}" if data else "is empty"
        raise FormatError(name, f"this is not a LAS or LAZ file: it {found}")
    points_at, records = struct.unpack_from("<II", data.ljust(_SHORTEST_BYTES), 96)
    if len(data) < max(points_at, _SHORTEST_BYTES):
        raise FormatError(name, "it is cut short, before its first point")
    if points_at < _SHORTEST_BYTES + records * _RECORD_HEADER_BYTES or records > _MOST_RECORDS:
        raise FormatError(name, f"its header is damaged: it has no room for {records:,} records")


def read_header(data: bytes, name: str) -> Any:
    laspy = load_laspy(name)
    try:
        header = laspy.LasHeader.read_from(io.BytesIO(data))
        header.point_format.dtype()
    except laspy.errors.PointFormatNotSupported as error:
        raise FormatError(
            name, f"its header names point format {error}, which is unknown"
        ) from None
    except Exception as error:  # laspy has no one type for a damaged header.
        raise FormatError(name, f"its header is damaged ({str(error)!r:.200})") from None
    if not header.point_count:
        raise FormatError(name, "its header says that it has no points")
    with np.errstate(all="ignore"):
        reach = np.abs(header.scales) * 2.0**31 + np.abs(header.offsets)
    if not ((reach <= limits.COORDINATE).all() and header.scales.all()):
        stated = f"scales {header.scales.tolist()} and offsets {header.offsets.tolist()}"
        raise FormatError(name, f"its header is damaged: it has {stated}")
    return header
