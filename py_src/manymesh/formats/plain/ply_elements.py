"""A PLY's header and body to named columns, whether it is text or binary."""

import re
import struct
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array
from manymesh.formats.numerals import NumberLines, runs
from manymesh.formats.text import decode, excerpt
from manymesh.model.problems import FormatError, Problem

_CODES = {
    name: code
    for code, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "half float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_END = re.compile(rb"(?i)(\r\n|\r|\n)[ \t]*end_header[ \t]*(\r\n|\r|\n|\Z)")
_MOST_HEADER_BYTES = 1 << 20


class Property(NamedTuple):
    name: str
    code: str  # As `struct` and NumPy both spell it.
    size_code: str | None  # That of a list's length.


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)
    columns: dict[str, Array] = field(default_factory=dict)
    lists: dict[str, tuple[Array, Array]] = field(default_factory=dict)  # (values, sizes)

    def stack(self, *names: str) -> Array | None:
        if not all(name in self.columns for name in names):
            return None
        return np.column_stack([self.columns[name] for name in names])


class _CutShortError(Exception):
    """Holds how many rows of an element there are."""


def read_elements(
    data: bytes, file: str, problems: list[Problem]
) -> tuple[list[str], dict[str, Element]]:
    """The comments, and the elements by name."""
    if b"\0" in data[:4]:  # Text in wide characters.
        data = decode(data, file).encode(errors="replace")
    end = _END.search(data, 0, _MOST_HEADER_BYTES)
    header = decode(data[: end.start()], file).splitlines() if end else []
    if end is None or "".join(header).lstrip()[:3].lower() != "ply":
        raise FormatError(file, "a PLY starts with a header from 'ply' to 'end_header'")
    order, comments, elements = _parse_header(header, file, problems)
    # After a header whose lines end in CR, a line feed is the first byte of the data.
    start = end.end() - (end[1] == b"\r" and end[2] == b"\r\n")
    body = (
        _Binary(data, start, order, file) if order else _Text(data[start:], len(header) + 2, file)
    )
    read: dict[str, Element] = {}
    for element in elements:
        try:
            if element.count and element.properties:
                body.read(element)
        except _CutShortError as error:
            message = f"it is cut short: {element.name} {error.args[0]:,} of {element.count:,}"
            if element.name in ("vertex", "face") or not {"vertex", "face"} <= read.keys():
                raise FormatError(file, message) from None
            problems.append(Problem("warning", file, message))
            return comments, read
        read.setdefault(element.name, element)
    if surplus := body.surplus():
        problems.append(Problem("warning", file, f"{surplus} than its header declares"))
    return comments, read


def _parse_header(
    lines: list[str], file: str, problems: list[Problem]
) -> tuple[str, list[str], list[Element]]:
    order, comments, elements = None, list[str](), list[Element]()
    for number, line in enumerate(lines, 1):
        keyword, *words = line.lower().split() or [""]
        try:
            if keyword == "format":
                order = _ORDERS[words[0]]
            elif keyword in ("comment", "obj_info"):
                comments.append(line.strip()[len(keyword) :].strip())
            elif keyword == "element":
                elements.append(Element(words[0], abs(int(words[1]))))
            elif keyword == "property" and words[0] == "list":
                if _CODES[words[1]] in "efd":
                    raise KeyError
                elements[-1].properties.append(
                    Property(words[3], _CODES[words[2]], _CODES[words[1]])
                )
            elif keyword == "property":
                elements[-1].properties.append(Property(words[1], _CODES[words[0]], None))
            elif keyword not in ("", "ply"):
                message = f"line {number}: {excerpt(line)} is not understood, and is skipped"
                problems.append(Problem("note", file, message))
        except (LookupError, ValueError):
            message = f"line {number}: {excerpt(line)} is not a {keyword} that a PLY can have"
            raise FormatError(file, message) from None
    if order is None:
        raise FormatError(file, "its header has no 'format' line")
    for element in elements:
        limits.check(file, element.count, limits.VERTICES, f"{element.name} elements")
    return order, comments, elements


class _Text:
    """One row to a line."""

    def __init__(self, data: bytes, first_line: int, file: str) -> None:
        self._lines = NumberLines(data.rstrip(b"\0").decode(errors="replace"), file, first_line)
        self._row = 0
        self._long_line: int | None = None

    def read(self, element: Element) -> None:
        lines, first = self._lines, self._row
        if first + element.count > len(lines):
            raise _CutShortError(len(lines) - first)
        self._row += element.count
        at = lines.firsts[first : self._row]
        ends = at + lines.counts[first : self._row]

        def require(holds: Array, name: str) -> None:
            if not holds.all():
                lines.fail(first + int(np.argmin(holds)), f"this {element.name} lacks its {name}")

        for name, code, size_code in element.properties:
            require(at < ends, name)
            values = lines.values[at]
            at = at + 1
            if size_code:
                require((values >= 0) & (values <= ends - at) & (values % 1 == 0), name)
                sizes = values.astype(np.intp)
                element.lists[name] = lines.values[runs(at, sizes)], sizes
                at = at + sizes
            else:
                # Floats stay float64, so that the digits of survey coordinates all count.
                is_byte = code == "B" and (values % 1 == 0).all()
                element.columns[name] = values.clip(0, 255).astype(np.uint8) if is_byte else values
        if self._long_line is None and (at < ends).any():
            self._long_line = int(lines.lines[first + np.argmax(at < ends)])

    def surplus(self) -> str | None:
        if self._long_line is not None:
            return f"line {self._long_line} has more numbers"
        return "it has more lines" if self._row < len(self._lines) else None


class _Binary:
    def __init__(self, data: bytes, start: int, order: str, file: str) -> None:
        self._data, self._start, self._order, self._file = data, start, order, file

    def _at(self, offsets: Array, code: str) -> Array:
        """The numbers that start at these bytes, however they are aligned."""
        dtype = np.dtype(self._order + code)
        count = max(0, len(self._data) - dtype.itemsize + 1)
        values: Array = np.ndarray(count, dtype, self._data, 0, (1,))[offsets].astype(code)
        return values

    def read(self, element: Element) -> None:
        # Nearly always every row is as long as the first.
        first, second = self._walk(element, 1)
        stop = first + (second - first) * element.count
        if stop <= len(self._data) and self._gather(
            element, np.arange(first, stop + 1, second - first)
        ):
            return
        if not any(each.size_code for each in element.properties):
            raise _CutShortError((len(self._data) - first) // (second - first))
        self._gather(element, np.array(self._walk(element, element.count), np.intp))

    def _walk(self, element: Element, count: int) -> list[int]:
        """Where each of the first rows starts, and where the last ends."""
        steps, fixed_bytes = [], 0
        for _, code, size_code in element.properties:
            if size_code:
                size = struct.Struct(self._order + size_code.upper())
                steps.append((fixed_bytes, size.unpack_from, size.size, np.dtype(code).itemsize))
            fixed_bytes = 0 if size_code else fixed_bytes + np.dtype(code).itemsize
        data, at = self._data, self._start
        starts = [at]
        try:
            for _ in range(count):
                for before, unpack, size_bytes, item_bytes in steps:
                    at += before + size_bytes + item_bytes * unpack(data, at + before)[0]
                at += fixed_bytes
                starts.append(at)
        except (struct.error, OverflowError):
            raise _CutShortError(len(starts) - 1) from None
        if at > len(data):
            raise _CutShortError(count - 1)
        return starts

    def _gather(self, element: Element, starts: Array) -> bool:
        """False if the rows do not fit between these starts."""
        at, ends = starts[:-1], starts[1:]
        for name, code, size_code in element.properties:
            item_bytes = np.dtype(code).itemsize
            step: Array | int = np.dtype(size_code or code).itemsize
            if (at + step > ends).any():
                return False
            if size_code:
                sizes = self._at(at, size_code.upper())
                at = at + step
                if (sizes > (ends - at) // item_bytes).any():
                    return False
                sizes = sizes.astype(np.intp)
                element.lists[name] = self._at(runs(at, sizes, item_bytes), code), sizes
                step = sizes * item_bytes
            else:
                element.columns[name] = self._at(at, code)
            at = at + step
        if (at != ends).any():
            return False
        self._start = int(starts[-1])
        return True

    def surplus(self) -> str | None:
        rest = self._data[self._start :].strip(b"\0\r\n \x1a")
        return f"it has {len(rest):,} more bytes" if rest else None
