"""LAS, LAZ or COPC to a Cloud, a block of points at a time."""

import posixpath
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from manymesh.formats import limits
from manymesh.formats.cloud import Cloud
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import Array
from manymesh.formats.las import laz
from manymesh.formats.las.columns import CHANNELS, finished, sources
from manymesh.formats.las.header import check_start, load_laspy, read_header
from manymesh.formats.machine import DecodeError
from manymesh.formats.steps import Progress, Steps, within
from manymesh.model.problems import FormatError, Problem

_BLOCK_BYTES = 2 << 20  # Of records. The page decodes so many in about a tenth of a second.
_COLOR_BLOCK = 1 << 20
_MOST_COLUMNS = 1_000


def read_las(files: FileSet, name: str) -> Steps[Cloud]:
    start = Progress(f"Reading {name}", 0)
    yield start
    data = files.read(name)
    check_start(data, name)
    yield start
    header = read_header(data, name)
    try:
        return (yield from _read_points(data, header, name))
    except DecodeError as error:
        raise FormatError(name, f"it {error}") from None


def _blocks(data: bytes, header: Any) -> Iterator[Any]:
    """The points' records. Raises at once if the file cannot hold as many as it states."""
    count, point_bytes = header.point_count, header.point_format.size
    step = _BLOCK_BYTES // point_bytes
    if header.are_points_compressed:
        layout = laz.read_layout(data, header)
        if sys.platform != "emscripten":
            return laz.by_lazrs(data, header, layout)
        from manymesh.formats.las.laz_perf import by_laz_perf

        return by_laz_perf(data, header, layout, min(step, count))
    records = memoryview(data)[header.offset_to_point_data :][: min(count * point_bytes, len(data))]
    if (held := len(records) // point_bytes) < count:
        raise DecodeError(f"is cut short: it holds {held:,} of its {count:,} points")
    return (records[at * point_bytes :][: step * point_bytes] for at in range(0, count, step))


def _read_points(data: bytes, header: Any, name: str) -> Steps[Cloud]:
    count, blocks, origins = header.point_count, _blocks(data, header), list(sources(header))
    limits.check(name, len(origins), _MOST_COLUMNS, "columns")
    limits.check(name, count, limits.VERTICES, "points")
    row_bytes = 24 + 4 + sum(each.dtype.itemsize for each in origins)
    limits.check(name, count * row_bytes, limits.UNPACKED_BYTES, "decoded bytes")

    position, arrays = np.empty((count, 3)), [np.empty(count, each.dtype) for each in origins]
    box, classes, done = _Box(header), np.zeros(256, bool), 0
    record_type = load_laspy(name).PackedPointRecord
    for block in blocks:
        points = record_type.from_buffer(block, header.point_format)
        rows = slice(done, done := done + len(points))
        for axis, stored in enumerate("XYZ"):
            position[rows, axis] = points[stored] * header.scales[axis] + header.offsets[axis]
        box.include(position[rows])
        for source, values in zip(origins, arrays, strict=True):
            values[rows] = source.read(points)
        classes[np.asarray(points["classification"])] = True
        yield Progress(f"Reading {name}", 0.9 * done / count)

    columns: dict[str, Any] = {}
    for source, values in zip(origins, arrays, strict=True):
        columns |= finished(header, source, values, classes)
        yield Progress(f"Reading {name}", 0.9)
    has_color = set(CHANNELS) <= set(header.point_format.standard_dimension_names)
    channels = [columns[each] for each in CHANNELS if has_color]
    color = yield from within(_color_bytes(channels, name), 0.9, 1)
    problems = [Problem("warning", name, message) for message in box.warnings()]
    cloud = Cloud(posixpath.basename(name), position, color, {}, problems)
    cloud.columns |= columns
    cloud.bounds = box.found
    return cloud


def _color_bytes(channels: list[Array], name: str) -> Steps[Array | None]:
    """The standard asks for 16 bits, but many files keep 8 in them. All black means no colours."""
    largest = max((each.max() for each in channels), default=0)
    if not largest:
        return None
    rgba = np.empty((len(channels[0]), 4), np.uint8)
    for start in range(0, len(rgba), _COLOR_BLOCK):
        rows = slice(start, start + _COLOR_BLOCK)
        rgba[rows] = 255
        for at, channel in enumerate(channels):
            rgba[rows, at] = channel[rows] >> 8 if largest > 255 else channel[rows]
        yield Progress(f"Reading {name}", start / len(rgba))
    return rgba


class _Box:
    """LAZ has no checksum. But damaged points soon stray from the box that the header states."""

    def __init__(self, header: Any) -> None:
        self.found = np.array([[np.inf] * 3, [-np.inf] * 3])
        self._header, self._stated = header, np.array([header.mins, header.maxs])
        with np.errstate(all="ignore"):
            self._size = float((header.maxs - header.mins).max())
        self._slack = 0.01 * self._size + 2 * np.abs(header.scales).max()
        self._is_trusted: bool | None = None  # Some programs leave it at zero, or out of date.

    def include(self, position: Array) -> None:
        if self._is_trusted is None:
            self._is_trusted = self._size > 0 and self._beyond(position[[0, 0]]) <= self._slack
        self.found[0] = np.minimum(self.found[0], [axis.min() for axis in position.T])
        self.found[1] = np.maximum(self.found[1], [axis.max() for axis in position.T])
        is_checked = self._is_trusted and self._header.are_points_compressed
        if is_checked and self._beyond(self.found) > self._size + self._slack:
            raise DecodeError(
                "is damaged: it has points far outside the bounds that its header states. If only "
                "the header is wrong, write the file again with laspy or PDAL"
            )

    def warnings(self) -> Iterator[str]:
        if self._is_trusted and (beyond := self._beyond(self.found)) > self._slack:
            yield f"points lie up to {beyond:.4g} outside its header's bounds, so it may be damaged"
        x, y, z = np.ptp(self.found, axis=0)
        is_on_globe = (np.abs(self.found[:, :2]) <= (360, 90)).all()
        if is_on_globe and self._header.scales[0] < 1e-5 and z > 20 * max(x, y) > 0:
            yield "x and y seem to be degrees, so it looks like a needle; project it to metres"

    @np.errstate(all="ignore")
    def _beyond(self, box: Array) -> float:
        return float(np.max([self._stated[0] - box[0], box[1] - self._stated[1]]))
