"""A table's columns, cut down to the rows that place something."""

import re
from collections.abc import Collection, Sequence
from functools import partial
from typing import NoReturn

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.table import summaries
from manymesh.formats.table.columns import AXES, DEGREES_PER_UNIT, Roles, unit_of
from manymesh.formats.table.numbers import (
    checked,
    decimal_marks,
    first_ambiguous,
    is_missing,
    is_number,
    is_unknown,
    read_numbers,
)
from manymesh.formats.text import excerpt
from manymesh.model.problems import FormatError, Problem, Severity

Column = list[str] | Array  # Cells as written, or a data frame's numbers.

_NOT_A_NUMBERS_START = re.compile(r"\n(?!-?\d|\Z)")
_MOST_SUMMARIES = 20  # At the end of a table.
_MOST_SUBTOTALS = 5_000  # A word in more rows than this is an ordinary value.


def cell_text(column: Column, row: int) -> str:
    cell = column[row]
    return cell.strip() if isinstance(cell, str) else str(cell) if cell == cell else "NA"


class Sheet:
    """`numbers` gives each row's line in a file, or its index if `header_line` is None."""

    def __init__(
        self,
        file: str,
        headings: list[str],
        columns: list[Column],
        numbers: Sequence[int],
        header_line: int | None = None,
        separator: str = "",
        problems: Sequence[Problem] = (),
    ) -> None:
        self.file, self.columns, self.problems = file, columns, list(problems)
        self._numbers, self._counts = numbers, "row" if header_line is None else "line"
        self._header_place = "" if header_line is None else f"line {header_line}: "
        self.roles = Roles(headings)
        self._check_roles(headings)
        self.headings = _distinct(headings)
        self.units = {role: unit_of(headings[at]) for role, at in self.roles.column_of.items()}
        self._read_units_row()
        labels = self._labels()
        self._drop(self._without_a_position(labels), "rows that place nothing are skipped")
        self.mark = self._decimal_mark(separator)
        self.positions = np.column_stack(
            [self.numbers(axis, None if self.has(axis) else 0) for axis in AXES]
        )
        self._drop_subtotals(labels)

    def __len__(self) -> int:
        return len(self._numbers)

    def _check_roles(self, headings: list[str]) -> None:
        if self.roles.clash:
            role, column = self.roles.clash
            both = f"{headings[self.roles.column_of[role]]!r} and {headings[column]!r}"
            raise FormatError(self.file, f"{self._header_place}{both} both give {role}; rename one")
        if len(self.roles.axes) < 2:
            found = excerpt(", ".join(headings), 200)
            raise FormatError(self.file, f"it needs the columns x, y and z; it has {found}")

    def _axis_cells(self, row: int) -> list[str]:
        return [cell_text(self.columns[at], row) for at in self.roles.axes]

    def _read_units_row(self) -> None:
        if not len(self) or not all(isinstance(column, list) for column in self.columns):
            return
        units = {
            role: cell_text(self.columns[at], 0).strip("()[] .").lower()
            for role, at in self.roles.column_of.items()
        }
        lengths = [units[axis] for axis in AXES if axis in units]
        if all(len(u) < 13 and not is_unknown(u) and not is_number(u) for u in lengths) and (
            all(lengths) or any(unit in DEGREES_PER_UNIT for unit in units.values() if unit)
        ):
            self.units |= {role: unit for role, unit in units.items() if not is_missing(unit)}
            self._keep_all_but({0})

    def _labels(self) -> dict[int, tuple[str, int]]:
        """The rows that say "Total" or the like, by their number: the word, and its column."""
        labels: dict[int, tuple[str, int]] = {}
        for at, column in enumerate(self.columns):
            if isinstance(column, list) and at not in self.roles.numeric:
                has_any = any(
                    summaries.LABEL.fullmatch(cell)
                    for cell in set(column)
                    if not cell[-1:].isdigit()
                )
                for row, cell in enumerate(column if has_any else ()):
                    if found := summaries.LABEL.fullmatch(cell):
                        labels.setdefault(self._numbers[row], (found[1], at))
        return labels

    def _without_a_position(self, labels: dict[int, tuple[str, int]]) -> set[int]:
        """Titles, footers, rows whose position is not known, and closing totals."""
        doubtful: set[int] = set()
        for column in (self.columns[at] for at in self.roles.axes):
            if isinstance(column, list):
                if not _NOT_A_NUMBERS_START.search("\n" + "\n".join(column) + "\n"):
                    continue
                doubtful |= {
                    at
                    for at, cell in enumerate(column)
                    if _NOT_A_NUMBERS_START.match(f"\n{cell}\n")
                }
            else:
                doubtful.update(np.flatnonzero(column != column).tolist())
        rows = set()
        for row in doubtful:
            cells = self._axis_cells(row)
            numbers = sum(map(is_number, cells))
            is_labelled = self._numbers[row] in labels or any(map(summaries.LABEL.fullmatch, cells))
            if not numbers or any(map(is_unknown, cells)) or (is_labelled and numbers < len(cells)):
                rows.add(row)
        words = [word.lower() for word, _ in labels.values()]
        for row in range(len(self) - 1, max(0, len(self) - _MOST_SUMMARIES), -1):
            word, at = labels.get(self._numbers[row], ("", 0))
            if not word and row not in rows:
                break
            # "average" may also be one of a column's ordinary values.
            names_the_row = at < min(self.roles.axes) or at == self.roles.column_of.get("id")
            if summaries.is_plain(word) and names_the_row and words.count(word.lower()) == 1:
                rows.add(row)
        return rows

    def _drop_subtotals(self, labels: dict[int, tuple[str, int]]) -> None:
        """Labelled rows whose numbers sum up their section, or all that is above them."""
        labelled = [
            row for row, number in enumerate(self._numbers if labels else ()) if number in labels
        ]
        is_data, start = np.ones(len(self), bool), 0
        for row in labelled if len(labelled) <= _MOST_SUBTOTALS else ():
            word, position = labels[self._numbers[row]][0], self.positions[row]
            firsts = {start, 0} if row in labelled[-_MOST_SUMMARIES:] else {start}
            spans = (self.positions[first:row][is_data[first:row]] for first in firsts)
            is_data[row] = not any(summaries.sums_up(word, position, above) for above in spans)
            start = row + 1
        self.positions = self.positions[is_data]
        self._drop(set(np.flatnonzero(~is_data).tolist()), "totals and averages are skipped")
        if summaries.ends_in_its_sum(self.positions):
            message = "its position is the sum of the others; if it is a total, delete it"
            self.report("warning", f"{self._counts} {self._numbers[-1]}: {message}")

    def _drop(self, rows: set[int], what: str) -> None:
        if len(rows) == len(self):
            for axis, cell in zip(
                self.axis_roles, self._axis_cells(0) if rows else (), strict=False
            ):
                if not is_number(cell):
                    self.fail(axis, 0, "is not a number, and no other row has a position")
            raise FormatError(self.file, f"{self._header_place}no row follows the header")
        if rows:
            where = f"{self._counts} {self._numbers[min(rows)]}"
            self.report("warning", f"{where}: {what} ({len(rows):,} in all)")
            self._keep_all_but(rows)

    def _keep_all_but(self, rows: Collection[int]) -> None:
        kept = [row for row in range(len(self)) if row not in rows]
        self._numbers = [self._numbers[row] for row in kept]
        self.columns = [
            [column[row] for row in kept] if isinstance(column, list) else column[kept]
            for column in self.columns
        ]

    def _decimal_mark(self, separator: str) -> str | None:
        """The mark that settles a cell such as 1,234, or None if nothing does."""
        numeric = {
            role: column
            for role, at in self.roles.column_of.items()
            if role not in ("id", "color") and isinstance(column := self.columns[at], list)
        }
        marks = decimal_marks(numeric.values())
        if marks:
            return marks.pop() if len(marks) == 1 else None
        has_commas = any("," in "".join(cells) for cells in numeric.values())
        if separator != ";":
            return None if has_commas else "."
        # Semicolons suggest decimal commas, and so thousands points, but do not prove it.
        for role, cells in numeric.items():
            if (row := first_ambiguous(cells)) is not None:
                message = f"{self.place(role, row)} is read as a decimal, not as thousands"
                self.report("warning", message)
                break
        return "," if has_commas else "."

    @property
    def axis_roles(self) -> list[str]:
        return [axis for axis in AXES if self.has(axis)]

    def report(self, severity: Severity, message: str) -> None:
        self.problems.append(Problem(severity, self.file, message))

    def has(self, *roles: str) -> bool:
        return all(role in self.roles.column_of for role in roles)

    def heading(self, role: str) -> str:
        return self.headings[self.roles.column_of[role]]

    def cells(self, role: str) -> list[str]:
        column = self.columns[self.roles.column_of[role]]
        if isinstance(column, list):
            return list(map(str.strip, column))
        return [cell_text(column, row) for row in range(len(self))]

    def place(self, role: str, row: int) -> str:
        cell = excerpt(cell_text(self.columns[self.roles.column_of[role]], row))
        return f"{self._counts} {self._numbers[row]}, column {self.heading(role)!r}: {cell}"

    def fail(self, role: str, row: int, reason: str) -> NoReturn:
        raise FormatError(self.file, f"{self.place(role, row)} {reason}")

    def numbers(self, role: str, default: float | None) -> Array:
        """`default` stands in for missing cells, and for a column that is absent."""
        if not self.has(role):
            return np.full(len(self), default, np.float64)
        column, fail = self.columns[self.roles.column_of[role]], partial(self.fail, role)
        if isinstance(column, list):
            return read_numbers(column, self.mark, default, fail)
        return checked(column.astype(np.float64), default, fail)

    def stack(self, roles: Sequence[str], default: float) -> Array:
        return np.column_stack([self.numbers(role, default) for role in roles])


def _distinct(written: list[str]) -> tuple[str, ...]:
    headings: dict[str, None] = {}
    for column, cell in enumerate(written):
        heading = cell.strip()
        while not heading or heading in headings:
            heading = f"{heading} (column {column + 1})".strip()
        headings[heading] = None
    return tuple(headings)
