"""Lines of numbers to arrays, without a Python step for each."""

import re
from typing import NoReturn

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array
from manymesh.formats.text import excerpt
from manymesh.model.problems import FormatError

_NEWLINE, _SPACE = b"\n "


def plain_nans(text: bytes) -> bytes:
    """Microsoft's C library has its own ways to print NaN and infinity. They are not comments."""
    if b"#" in text:
        text = re.sub(rb"1\.#(?:QNAN|SNAN|QNB|IND|INF)\d*", b"nan", text)
    return text.replace(b"nan(ind)", b"nan") if b"(" in text else text


def word_starts(is_word: Array) -> Array:
    """Offsets of the words in text that opens with a blank."""
    return np.flatnonzero(is_word[1:] > is_word[:-1]) + 1


def as_numbers(text: bytes, dtype: type, count: int) -> Array | None:
    """The `count` words of the text as numbers, or None if any is something else."""
    try:
        values: Array = np.fromstring(text, dtype, sep=" ") if count else np.empty(0, dtype)
    except (ValueError, DeprecationWarning):
        return None
    return values if len(values) == count else None


def per_line(chars: Array, offsets: Array) -> tuple[Array, Array]:
    """The index of each line's first offset, and how many it has."""
    ends = np.flatnonzero(chars == _NEWLINE)
    # Nearly always the lines are alike, which is quicker to check than to search for.
    each, extra = divmod(len(offsets), len(ends))
    if (
        each
        and not extra
        and (offsets[each - 1 :: each] < ends).all()
        and (offsets[each::each] > ends[:-1]).all()
    ):
        return np.arange(0, len(offsets), each), np.full(len(ends), each)
    stops = np.searchsorted(offsets, ends)
    counts = np.diff(stops, prepend=0)
    return stops - counts, counts


class NumberLines:
    """The lines that hold numbers. Row r has `counts[r]` of `values`, from `firsts[r]` on."""

    def __init__(self, text: str, file: str, first_line: int = 1) -> None:
        self.file = file
        data = plain_nans(text.encode(errors="replace")).replace(b"\r\n", b"\n")
        data = data.replace("\xa0".encode(), b" ").translate(bytes.maketrans(b"\r\x1a", b"\n "))
        if b"#" in data:
            data = re.sub(rb"#[^\n]*", b"", data)
        if b"," in data:  # Exporters that follow their machine's locale write decimal commas.
            data = data.replace(b", ", b" ").replace(b",", b".")
        limits.check(file, data.count(b"\n"), limits.VERTICES + 2 * limits.TRIANGLES, "lines")
        data = b" " + data + b"\n"
        chars = np.frombuffer(data, np.uint8)
        words = word_starts(chars > _SPACE)
        firsts, counts = per_line(chars, words)
        rows = np.flatnonzero(counts)
        self.firsts, self.counts, self.lines = firsts[rows], counts[rows], rows + first_line
        values = as_numbers(data, np.float64, len(words))
        if values is None:
            # Halving finds the first bad line in two passes over the text.
            starts, low, high = np.append(words[self.firsts], len(data)), 0, len(rows)
            while high - low > 1:
                middle = (low + high) // 2
                count = int(self.firsts[middle] - self.firsts[low])
                is_good = as_numbers(data[starts[low] : starts[middle]], np.float64, count)
                low, high = (low, middle) if is_good is None else (middle, high)
            line = excerpt(data[starts[low] : starts[high]].decode(errors="replace").strip())
            self.fail(low, f"{line} holds something other than numbers")
        self.values: Array = values

    def __len__(self) -> int:
        return len(self.counts)

    def fail(self, row: int, reason: str) -> NoReturn:
        raise FormatError(self.file, f"line {self.lines[row]}: {reason}")


def runs(starts: Array, sizes: Array, step: int = 1) -> Array:
    """The offsets start, start + step... of each run, end to end."""
    if len(sizes) and sizes.min() == sizes.max():
        return np.ravel(starts[:, None] + step * np.arange(sizes[0]))
    before = np.cumsum(sizes) - sizes
    offsets: Array = np.repeat(starts - step * before, sizes) + step * np.arange(sizes.sum())
    return offsets
