"""A CSV of placements to the arrays that `scene.add` takes."""

import csv
import io
import re
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from typing import Any, Literal, NoReturn

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array
from manymesh.formats.table.columns import (
    decimal_marks,
    first_ambiguous,
    is_in_radians,
    read_numbers,
    role_of,
)
from manymesh.formats.text import decode, excerpt
from manymesh.model.color import parse_color
from manymesh.model.problems import FormatError, Problem

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 100
_TOTALS = re.compile(r"(?i)\s*(grand )?(totals?|sum|summe|gesamt)\W*")


@dataclass(frozen=True, eq=False)
class Table:
    """Placements, one for each row. `row(hit.index)` is the row of a clicked instance."""

    name: str
    columns: tuple[str, ...]
    fields: dict[str, Any] = field(repr=False)  # Keyword arguments for `scene.add`.
    problems: tuple[Problem, ...] = field(repr=False)
    _rows: list[list[str]] = field(repr=False)

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, index: int) -> dict[str, str]:
        """One row's cells as written, by heading."""
        if not 0 <= index < len(self):
            raise IndexError(f"{self.name} has no row {index}; it has {len(self)}")
        return dict(zip(self.columns, map(str.strip, self._rows[index]), strict=True))


def read_table(data: bytes, file: str, up: Literal["y", "z"] = "y") -> Table:
    if up not in ("y", "z"):
        raise ValueError(f"up is {up!r}; choose 'y' or 'z'")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise FormatError(file, "this is a spreadsheet workbook; save its sheet as CSV")
    sheet = _Sheet(decode(data, file), file)
    fields = {
        "position": sheet.stack(("x", "y", "z"), None),
        "rotation": _rotations(sheet, up),
        "scale": _scales(sheet),
        "color": _colors(sheet),
        "keys": _keys(sheet),
    }
    given = {name: values for name, values in fields.items() if values is not None}
    return Table(file, sheet.headings, given, tuple(sheet.problems), sheet.rows)


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])


def _find_header(text: str, file: str) -> tuple[int, str]:
    """How many lines lie above the header, and the separator that splits it into x, y and z."""
    lines = list(islice(io.StringIO(text[:1_000_000], newline=""), _HEADER_WITHIN_LINES))
    filled = [(above, line) for above, line in enumerate(lines) if line.strip(_SEPARATORS + "\r\n")]
    guesses = []
    for (above, line), (_, below) in pairwise([*filled, (0, "")]):
        for separator in _SEPARATORS:
            roles = [role_of(cell) for cell in _split(line, separator)]
            absent = [axis for axis in "xyz" if axis not in roles]
            # A title may mention x, y and z too, but no number stands under its x.
            under = "" if absent else "".join(_split(below, separator)[roles.index("x") :][:1])
            if re.search(r"\d", under) and not re.search(r"[a-df-z]", under):
                return above, separator
            guesses.append((len(absent), above, separator, absent))
    count, above, separator, absent = min(guesses, default=(3, 0, "", []))
    if count == 0:
        return above, separator
    if count == 1:
        raise FormatError(file, f"line {above + 1}: the header has no column {absent[0]}; add one")
    first = next((line.strip() for line in lines if line.strip()), "")
    raise FormatError(file, f"no header names the columns x, y and z; it starts {excerpt(first)}")


class _Sheet:
    """The rows below the header, with each of our columns found."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []
        self.rows: list[list[str]] = []
        self.lines: list[int] = []
        above, separator = _find_header(text, file)
        self.separator = separator
        source = islice(io.StringIO(text.rstrip("\x1a"), newline=""), above, None)
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
        line = above + 1
        try:
            self._read_header(next(reader), line)
            skipped = []
            while (line := above + reader.line_num + 1) and (
                cells := next(reader, None)
            ) is not None:
                if not self._add_row(cells, line):
                    skipped.append(line)
        except csv.Error as error:
            raise FormatError(file, f"line {line}: {error}; is a quote left open?") from None
        if self.rows and _TOTALS.fullmatch(self.rows[-1][0]):
            self.rows.pop()
            skipped.append(self.lines.pop())
        if not self.rows:
            raise FormatError(file, f"line {above + 1}: no row with a position follows the header")
        if skipped:
            self.warn(
                f"line {skipped[0]}: rows that place nothing are skipped ({len(skipped)} in all)"
            )
        self.mark = self._decimal_mark()

    def _read_header(self, cells: list[str], line: int) -> None:
        self.header = cells
        self.column_of: dict[str, int] = {}
        headings: dict[str, None] = {}
        for column, cell in enumerate(cells):
            role, heading = role_of(cell), cell.strip()
            if role and self.column_of.setdefault(role, column) != column:
                other = cells[self.column_of[role]]
                message = f"line {line}: {other!r} and {cell!r} both give {role}; rename one"
                raise FormatError(self.file, message)
            if not heading or heading in headings:
                heading = f"{heading} (column {column + 1})".strip()
            headings[heading] = None
        if len(headings) < len(cells) or not self.has("x", "y", "z"):
            raise FormatError(self.file, f"line {line}: the header has an open quote or a repeat")
        self.headings = tuple(headings)
        self._axes = [self.column_of[axis] for axis in "xyz"]

    def _add_row(self, cells: list[str], line: int) -> bool:
        """False for a row that holds something, but no placement."""
        width, joined = len(self.header), "".join(cells).strip()
        if not joined or cells == self.header:
            return True
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                message = f"line {line} has {len(cells)} cells, but the header has {width}"
                raise FormatError(self.file, f"{message}; quote cells that hold the separator")
            if len(cells) == 1 and not re.fullmatch(r"[-+.,\d]+", joined):
                return False
            cells = (cells + [""] * width)[:width]
        later_lines = joined.splitlines()[1:]
        if later_lines and any(self._looks_like_a_row(each) for each in later_lines):
            raise FormatError(self.file, f"line {line}: a quote is left open, and swallows rows")
        x, y, z = self._axes
        if not (cells[x] + cells[y] + cells[z]).strip():
            return False
        self.rows.append(cells)
        self.lines.append(line)
        limits.check(self.file, len(self.rows), limits.PLACEMENTS, "rows")
        return True

    def _looks_like_a_row(self, line: str) -> bool:
        cells = line.split(self.separator)
        return all(at < len(cells) and re.fullmatch(r'[-+.,\d" ]+', cells[at]) for at in self._axes)

    def _decimal_mark(self) -> str | None:
        """The mark that settles a cell such as 1,234, or None if nothing does."""
        numeric = {role: self.cells(role) for role in self.column_of if role not in ("id", "color")}
        marks = decimal_marks(numeric.values())
        if marks:
            return marks.pop() if len(marks) == 1 else None
        has_commas = any("," in "".join(cells) for cells in numeric.values())
        if self.separator != ";":
            return None if has_commas else "."
        # Semicolons suggest decimal commas, and so thousands points, but do not prove it.
        for role, cells in numeric.items():
            if (row := first_ambiguous(cells)) is not None:
                self.warn(f"{self.place(role, row)} is read as a decimal, not as thousands")
                break
        return "," if has_commas else "."

    def warn(self, message: str) -> None:
        self.problems.append(Problem("warning", self.file, message))

    def has(self, *roles: str) -> bool:
        return all(role in self.column_of for role in roles)

    def heading(self, role: str) -> str:
        return self.headings[self.column_of[role]]

    def cells(self, role: str) -> list[str]:
        column = self.column_of[role]
        return [row[column] for row in self.rows]

    def place(self, role: str, row: int) -> str:
        cell = excerpt(self.rows[row][self.column_of[role]])
        return f"line {self.lines[row]}, column {self.heading(role)!r}: {cell}"

    def fail(self, role: str, row: int, reason: str) -> NoReturn:
        raise FormatError(self.file, f"{self.place(role, row)} {reason}")

    def numbers(self, role: str, default: float | None) -> Array:
        if default is not None and not self.has(role):
            return np.full(len(self.rows), default, np.float64)
        return read_numbers(self.cells(role), self.mark, default, partial(self.fail, role))

    def stack(self, roles: tuple[str, ...], default: float | None) -> Array:
        return np.column_stack([self.numbers(role, default) for role in roles])


def _rotations(sheet: _Sheet, up: str) -> Array | None:
    for prefix in "qr":
        roles = tuple(prefix + axis for axis in "xyzw")
        if sheet.has(*roles):
            quaternions = sheet.stack(roles, 0)
            quaternions[np.linalg.norm(quaternions, axis=1) == 0] = (0, 0, 0, 1)
            unit: Array = quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)
            return unit
    if any(map(sheet.has, ("qx", "qy", "qz", "qw"))):
        raise FormatError(sheet.file, "a quaternion needs all four columns: qx, qy, qz and qw")
    roles = tuple("r" + axis for axis in "xyz")
    if sheet.has("rotation"):
        if sheet.has("r" + up):
            both = f"{sheet.heading('rotation')!r} and {sheet.heading('r' + up)!r}"
            raise FormatError(sheet.file, f"the columns {both} both turn about {up}; rename one")
        roles = tuple("rotation" if role == "r" + up else role for role in roles)
    if not any(map(sheet.has, roles)):
        return None
    in_radians = [sheet.has(role) and is_in_radians(sheet.heading(role)) for role in roles]
    halves = (sheet.stack(roles, 0) * np.where(in_radians, 0.5, np.pi / 360)).T
    (sx, sy, sz), (cx, cy, cz) = np.sin(halves), np.cos(halves)
    # About the fixed X axis, then Y, then Z.
    return np.column_stack(
        [
            sx * cy * cz - cx * sy * sz,
            cx * sy * cz + sx * cy * sz,
            cx * cy * sz - sx * sy * cz,
            cx * cy * cz + sx * sy * sz,
        ]
    )


def _scales(sheet: _Sheet) -> Array | None:
    if not any(map(sheet.has, ("scale", "sx", "sy", "sz"))):
        return None
    scales: Array = sheet.stack(("sx", "sy", "sz"), 1) * sheet.stack(("scale",), 1)
    return scales


def _colors(sheet: _Sheet) -> Array | None:
    if sheet.has("color"):
        cells, known = sheet.cells("color"), {}
        for row, cell in enumerate(cells):
            if cell not in known:
                css = re.sub(r"^(?:0x)?([0-9a-f]{6}|[0-9a-f]{8})$", r"#\1", cell.strip().lower())
                try:
                    known[cell] = parse_color(
                        (css if "(" in css else css.replace(" ", "")) or "#fff"
                    )
                except ValueError:
                    sheet.fail("color", row, "is not a colour; use a CSS name or #rrggbb")
        return np.array([known[cell] for cell in cells], np.float32)
    if not sheet.has("red", "green", "blue"):
        return None
    channels = ("red", "green", "blue", "alpha")
    rgba = sheet.stack(channels, 0)
    for columns in (slice(0, 3), slice(3, 4)):
        rgba[:, columns] /= 255 if (rgba[:, columns] > 1).any() else 1
    for column, role in enumerate(channels):
        is_empty = [not cell.strip() for cell in sheet.cells(role)] if sheet.has(role) else True
        rgba[:, column] = np.where(is_empty, 1, rgba[:, column])
        if (wrong := (rgba[:, column] < 0) | (rgba[:, column] > 1)).any():
            sheet.fail(role, int(np.argmax(wrong)), "must be from 0 to 1, or from 0 to 255")
    return rgba.astype(np.float32)


def _keys(sheet: _Sheet) -> list[str] | None:
    if not sheet.has("id"):
        return None
    keys, seen = [cell.strip() for cell in sheet.cells("id")], set()
    for row, key in enumerate(keys):
        if not key or key in seen:
            fault = "is used twice" if key else "is empty"
            sheet.warn(f"{sheet.place('id', row)} {fault}, so the ids are not used as keys")
            return None
        seen.add(key)
    return keys
