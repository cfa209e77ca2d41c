"""Finds a text table's header, among the titles and comments that may lie around it."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from manymesh.formats.table.columns import Roles, is_geographic
from manymesh.formats.table.numbers import is_number
from manymesh.formats.text import excerpt
from manymesh.model.problems import FormatError

COMMENT_MARKS = ("#", "//", "%")
_SEPARATORS = ",;\t| "
_WITHIN_LINES = 100
_MOST_CHARACTERS = 20_000  # Of a line, while it is only a guess.


class NoHeaderError(FormatError):
    """The file is about something other than places."""


class Header(NamedTuple):
    line: int
    cells: list[str]
    separator: str  # Of the rows. `np.savetxt` leaves the header's own to its caller.
    is_quoted: bool


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def filled_width(cells: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell.strip()), default=0)


def _readings(line: str) -> Iterator[tuple[list[str], str]]:
    """The headings that a line could hold, each with their separator; the likeliest first."""
    forms = [line]
    if mark := re.match(r"\s*(?:#+|//|%+)", line):
        rest = line[mark.end() :]
        # Before a separator, '#' may head a column of row numbers.
        forms = [line] * rest.startswith(tuple(_SEPARATORS.strip(" ")))
        forms += [rest.lstrip(), rest.partition(":")[2].lstrip()]
    for form in forms:
        for separator in _SEPARATORS:
            if separator in form:
                cells = _split(form, separator)
                if separator == " ":
                    cells = _with_units_attached(cells)
                yield cells, separator


def _with_units_attached(words: list[str]) -> list[str]:
    cells: list[str] = []
    for word in words:
        if cells and word.startswith(("(", "[")):
            cells[-1] += " " + word
        else:
            cells.append(word)
    return cells


def _fit(cells: list[str], axes: list[int], row: list[str]) -> int:
    """From 0 to 3: the row has numbers, has them under the axes, and has the header's width."""
    if not all(at < len(row) and is_number(row[at]) for at in axes):
        return int(sum(map(is_number, row[:100])) >= 2)
    return 3 if len(cells) == len(row) or filled_width(cells) == filled_width(row) else 2


def find_header(text: str, file: str) -> Header:
    source = islice(io.StringIO(text[:5_000_000], newline=""), _WITHIN_LINES)
    lines = [
        (number, line) for number, line in enumerate(source, 1) if line.strip(_SEPARATORS + "\r\n")
    ]
    starts = [line[:_MOST_CHARACTERS] for _, line in lines]
    guesses = []
    for at, (number, line) in enumerate(lines):
        is_comment = line.lstrip().startswith(COMMENT_MARKS)
        # The first line with numbers; a row of units or a comment may come before it.
        below = next((each for each in starts[at + 1 :] if _may_be_a_row(each)), "")
        for order, (cells, separator) in enumerate(_readings(starts[at])):
            if len(axes := Roles(cells).axes) < 2:
                continue
            for used in dict.fromkeys(separator + _SEPARATORS * is_comment):
                fit = _fit(cells, axes, _split(below, used))
                if (used == separator or fit == 3) and (fit or len(axes) == 3):
                    rank = (fit, len(axes), not is_comment, used == separator, number, -order)
                    guesses.append((rank, Header(number, cells, used, line.startswith('"'))))
        if guesses and _may_be_a_row(starts[at]) and guesses[-1][1].line < number:
            break
    if guesses:
        return max(guesses)[1]
    first = starts[0].strip() if starts else ""
    message = f"no header names the columns x, y and z; it starts {excerpt(first)}"
    if any(is_geographic(cells) for line in starts[:5] for cells, _ in _readings(line)):
        message += ". Project latitude and longitude to metres first"
    raise NoHeaderError(file, message)


def _may_be_a_row(line: str) -> bool:
    if re.match(r"\s*(?:# |//|%)", line):
        return False
    return sum(map(is_number, re.split(r'[,;|"\s]+', line, maxsplit=200))) >= 2
