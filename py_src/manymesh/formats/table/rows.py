"""Text to a Sheet. A row is used only where it lines up with the header in just one way."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

from manymesh.formats import limits
from manymesh.formats.steps import Progress, tell
from manymesh.formats.table.columns import Roles
from manymesh.formats.table.header import COMMENT_MARKS, filled_width, find_header
from manymesh.formats.table.numbers import is_missing, is_number
from manymesh.formats.table.sheet import Column, Sheet
from manymesh.model.problems import FormatError, Problem, Severity

_ROWS_SAMPLED = 200
_LINES_IN_A_STEP = 20_000


def read_sheet(text: str, file: str) -> Sheet:
    lines = max(text.count("\n"), text.count("\r"))
    limits.check(file, lines, 4 * limits.PLACEMENTS, "lines")
    return _Rows(text, file).sheet()


class _Rows:
    def __init__(self, text: str, file: str) -> None:
        self.file, self.header = file, find_header(text, file)
        self.separator = self.header.separator
        self.headings = self.header.cells[: filled_width(self.header.cells)]
        self.roles = Roles(self.headings)
        self.problems: list[Problem] = []
        self.rows: list[list[str]] = []
        self.lines: list[int] = []
        self.starts_quoted = False
        self._line = self._record_line = self.header.line
        self._read(text.rstrip("\x1a"))

    def _fail(self, line: int, message: str) -> NoReturn:
        raise FormatError(self.file, f"line {line}{message}")

    def _report(self, severity: Severity, line: int, message: str) -> None:
        self.problems.append(Problem(severity, self.file, f"line {line}: {message}"))

    def _source(self, text: str) -> Iterator[str]:
        """The lines below the header, without comments, whose quotes need not close."""
        # A first column of text may hold "#12" or "#ff0000".
        marks = (
            COMMENT_MARKS if 0 in self.roles.numeric else ("# ", "#\r", "#\n", "##", "// ", "% ")
        )
        for line in islice(stream := io.StringIO(text, newline=""), self.header.line, None):
            self._line += 1
            if not self._line % _LINES_IN_A_STEP:
                tell(Progress(f"Reading {self.file}", stream.tell() / len(text)))
            if len(line) > limits.LINE_BYTES:
                what = f"characters in line {self._line}"
                limits.check(self.file, len(line), limits.LINE_BYTES, what)
            if not self._record_line:
                start = line.lstrip(" ")
                if start.startswith(marks) and not start.startswith(("#N/A", "#NV")):
                    continue
                self._record_line = self._line
                if not self.rows:
                    self.starts_quoted = start.startswith('"')
            yield line.replace("\t", " ") if self.separator == " " else line

    def _read(self, text: str) -> None:
        width, cells_kept, self._record_line = len(self.headings), 0, 0
        reader = csv.reader(self._source(text), delimiter=self.separator, skipinitialspace=True)
        try:
            for cells in reader:
                line, self._record_line = self._record_line, 0
                if len(cells) > width and not "".join(cells[width:]).strip():
                    del cells[width:]
                joined = "".join(cells)
                if not joined.strip() or cells == self.headings:
                    continue
                if "\n" in joined or "\r" in joined:
                    self._check_quotes(joined, line)
                self.rows.append(cells)
                self.lines.append(line)
                cells_kept += max(len(cells), width)
                if cells_kept > limits.CELLS or len(self.rows) > limits.PLACEMENTS:
                    limits.check(self.file, len(self.rows), limits.PLACEMENTS, "rows")
                    limits.check(self.file, cells_kept, limits.CELLS, "cells")
        except csv.Error as error:
            self._fail(self._record_line, f": {error}; is a quote left open?")

    def _check_quotes(self, joined: str, line: int) -> None:
        for later in joined.splitlines()[1:]:
            if self._has_position([cell.strip('"') for cell in later.split(self.separator)]):
                self._fail(line, ": a quote is left open, and swallows rows")

    def _has_position(self, cells: list[str]) -> bool:
        return all(at < len(cells) and is_number(cells[at]) for at in self.roles.axes)

    def sheet(self) -> Sheet:
        self._name_the_first_column()
        width, room = len(self.headings), len(self.header.cells)
        odd = [at for at, cells in enumerate(self.rows) if len(cells) != width]
        kinds = self._kinds() if odd else []
        for at in odd:
            cells = self.rows[at]
            if len(cells) < width:
                self._check_short(cells, self.lines[at], kinds)
            else:
                del cells[filled_width(cells) :]
                if len(cells) > room:
                    self.rows[at] = self._shortened(cells, self.lines[at], kinds)
        # Cells may stand under empty headings.
        width = max([width, *(len(self.rows[at]) for at in odd)])
        limits.check(self.file, width * len(self.rows), limits.CELLS, "cells")
        for cells in self.rows if odd else ():
            cells += [""] * (width - len(cells))
        if width - 1 in self.roles.numeric:  # Its number may be followed by a comment.
            for cells in self.rows:
                cells[-1] = cells[-1].partition(" #")[0]
        columns: list[Column] = [[cells[at] for cells in self.rows] for at in range(width)]
        headings = (self.headings + [""] * width)[:width]
        self._report_marked_rows()
        return Sheet(
            self.file,
            headings,
            columns,
            self.lines,
            self.header.line,
            self.separator,
            self.problems,
        )

    def _name_the_first_column(self) -> None:
        """R gives the row names no heading."""
        width = len(self.headings)
        rows = []
        for cells in self.rows:
            if any(map(is_number, cells)):
                if len(cells) <= width or filled_width(cells) > width + 1:
                    return
                rows.append(cells)
        if not rows or len(self.header.cells) > width + (self.separator == " "):
            return
        names = [cells[0] for cells in rows]
        is_plainly_r = self.header.is_quoted and self.starts_quoted
        counts = any(names == [str(n + at) for at in range(len(names))] for n in (0, 1))
        are_words = 0 in self.roles.numeric and not any(map(is_number, names))
        if len(set(names)) < len(names) or not (is_plainly_r or are_words or (counts and rows[1:])):
            return
        if not is_plainly_r and not are_words:
            message = "the rows have a cell more than the header, so their first is taken as a name"
            self._report("warning", self.lines[0], message)
        self.headings = ["row name", *self.headings]
        self.header = self.header._replace(cells=self.headings)
        self.roles = Roles(self.headings)

    def _kinds(self) -> list[set[bool]]:
        """For each column, whether the full rows have numbers in it, text, both or neither."""
        full = (row for row in self.rows if len(row) == len(self.headings))
        sample = [row for row in islice(full, _ROWS_SAMPLED) if self._has_position(row)]
        return [
            {True}
            if at in self.roles.numeric
            else {is_number(row[at]) for row in sample if not is_missing(row[at])}
            for at in range(len(self.headings))
        ]

    def _could_be(self, cells: list[str], kinds: list[set[bool]]) -> bool:
        return self._has_position(cells) and all(
            not seen or is_missing(cell) or is_number(cell) in seen
            for cell, seen in zip(cells, kinds, strict=False)
        )

    def _check_short(self, cells: list[str], line: int, kinds: list[set[bool]]) -> None:
        """Empty cells may be left off a row's end, unless an earlier one could be absent."""
        # Between spaces an empty cell leaves no trace, so any could be.
        last = max(self.roles.column_of.values() if self.separator == " " else self.roles.axes)
        gaps = (at for at in range(min(last + 1, len(cells))) if at not in self.roles.axes)
        for at in islice(gaps, 8):
            if self._could_be([*cells[:at], "", *cells[at:]], kinds):
                counts = f" has {len(cells)} cells, but the header has {len(self.headings)}"
                self._fail(line, f"{counts}; write NA for each cell that is left out")

    def _shortened(self, cells: list[str], line: int, kinds: list[set[bool]]) -> list[str]:
        """A row that ends in a comment, or in a remark that holds the separator."""
        last = len(self.headings) - 1
        glue = ", " if self.separator == "," else self.separator
        start, tail = cells[:last], glue.join(cells[last:])
        if not any(is_number(cells[at]) for at in self.roles.axes):
            return [*start, tail]  # It places nothing.
        own, mark, _ = cells[last].partition("#")
        if cells[last + 1].startswith("#") or (mark and is_number(own)):
            return [*start, own if mark and is_number(own) else cells[last]]
        # Decimal commas would push numbers into columns that are not known to hold any.
        pushed = any(
            is_number(cells[at]) and (at == last or True not in kinds[at])
            for at in range(max(self.roles.axes) + 1, last + 1)
        )
        if last in self.roles.column_of.values() or pushed or not self._could_be(start, kinds):
            counts = f" has {len(cells)} cells, but the header has {last + 1}"
            self._fail(line, f"{counts}; quote cells that hold the separator")
        return [*start, tail]

    def _report_marked_rows(self) -> None:
        if self.roles.column_of.get("color") == 0 or 0 in self.roles.numeric:
            return
        marked = [at for at, cells in enumerate(self.rows) if cells[0].startswith(COMMENT_MARKS)]
        placed = next((at for at in marked if self._has_position(self.rows[at])), None)
        if placed is not None and len(marked) < len(self.rows):
            message = "this is read as a row; to make it a comment, put a space after its mark"
            self._report("warning", self.lines[placed], message)
