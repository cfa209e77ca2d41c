"""A table of placements to the arrays that `scene.add` takes."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NoReturn, cast

import numpy as np

from manymesh.formats.geometry import Array
from manymesh.formats.table.columns import AXES, metres_per
from manymesh.formats.table.frames import frame_sheet
from manymesh.formats.table.header import NoHeaderError
from manymesh.formats.table.numbers import is_missing
from manymesh.formats.table.rotations import read_rotations
from manymesh.formats.table.rows import read_sheet
from manymesh.formats.table.sheet import Column, Sheet, cell_text
from manymesh.formats.text import decode
from manymesh.model.color import parse_color
from manymesh.model.problems import FormatError, Problem

if TYPE_CHECKING:
    from manymesh.formats.cloud import Cloud

Up = Literal["y", "z"]

_DARKEST_16_BIT = 1000  # Below this, a channel past 255 is a slip: the picture would be black.
_OUT_OF_RANGE = "must be from 0 to 1, or from 0 to 255; or in a table of 16-bit colours, to 65,535"
_CHANNEL = r"(\d++\.?\d*+(?:e-\d++)?|\.\d++)"
_CHANNELS = re.compile(rf"[(\[]? *{_CHANNEL}(?:[,; ]+{_CHANNEL}){{2,3}} *[)\]]?")


@dataclass(frozen=True, eq=False)
class Table:
    """Placements, one for each row. `row(hit.index)` is the row of a clicked instance."""

    name: str
    columns: tuple[str, ...]
    fields: dict[str, Any] = field(repr=False)  # Keyword arguments for `scene.add`.
    problems: tuple[Problem, ...] = field(repr=False)
    _cells: list[Column] = field(repr=False)
    up: Up = "y"  # As asked for, unless the headings name a height.
    _mark: str | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self._cells[0])

    def row(self, index: int) -> dict[str, str]:
        """One row's cells as written, by heading."""
        if not 0 <= index < len(self):
            raise IndexError(f"{self.name} has no row {index}; it has {len(self)}")
        cells = (cell_text(column, index) for column in self._cells)
        return dict(zip(self.columns, cells, strict=True))

    def typed_columns(self) -> dict[str, Any]:
        """By heading: numbers and dates as arrays, and the rest as text."""
        from manymesh.formats.table.typed import typed

        return {
            n: typed(each, self._mark) for n, each in zip(self.columns, self._cells, strict=True)
        }


def read_table(data: bytes, file: str, up: Up = "y") -> Table:
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise NoHeaderError(file, "this is a spreadsheet workbook; save its sheet as CSV")
    try:
        return _table(read_sheet(decode(data, file), file), up)
    except MemoryError:
        raise FormatError(file, "there is not enough memory to read it; split it") from None


def read_frame(source: Any, up: Up = "y") -> Table:
    return _table(frame_sheet(source), up)


def cloud_table(cloud: "Cloud", up: Up) -> Table:
    fields = {"position": cloud.position} | ({} if cloud.color is None else {"color": cloud.color})
    cells = list(cloud.columns.values())
    return Table(cloud.name, tuple(cloud.columns), fields, cloud.problems, cells, up)


def _table(sheet: Sheet, up: Up) -> Table:
    if up not in ("y", "z"):
        raise ValueError(f"up is {up!r}; choose 'y' or 'z'")
    _report_on_axes(sheet, up)
    up = cast(Up, sheet.roles.up or up)
    fields = {
        "position": _positions(sheet),
        "rotation": read_rotations(sheet, up),
        "scale": _scales(sheet),
        "color": _colors(sheet) if sheet.has("color") else _channels(sheet),
        "keys": _keys(sheet),
    }
    given = {name: values for name, values in fields.items() if values is not None}
    problems = tuple(sheet.problems)
    return Table(sheet.file, sheet.headings, given, problems, sheet.columns, up, sheet.mark)


def _report_on_axes(sheet: Sheet, up: str) -> None:
    for axis in AXES:
        if not sheet.has(axis):
            sheet.report("note", f"there is no column {axis}, so {axis} is 0")
    if sheet.roles.up not in (None, up):
        height = sheet.roles.up
        message = f"its heights lie along {height}, so it suits a scene with up={height!r}"
        sheet.report("note", message)


def _positions(sheet: Sheet) -> Array:
    """In the unit of length that most axes have, or else the first."""
    units = {axis: sheet.units[axis] for axis in sheet.axis_roles if sheet.units[axis]}
    metres = {axis: size for axis, unit in units.items() if (size := metres_per(unit))}
    if len(set(units.values())) > 1 and (unknown := units.keys() - metres.keys()):
        stated = ", ".join(f"{axis} in {unit}" for axis, unit in units.items())
        sheet.report("warning", f"it has {stated}; {min(unknown)} is not converted")
    if len(set(metres.values())) < 2:
        return sheet.positions
    lead = max(metres, key=lambda axis: [*metres.values()].count(metres[axis]))
    others = [f"{axis} from {units[axis]}" for axis in metres if metres[axis] != metres[lead]]
    sheet.report("note", f"lengths are converted to {units[lead]}: {', '.join(others)}")
    converted: Array = sheet.positions * [metres.get(a, metres[lead]) / metres[lead] for a in AXES]
    return converted


def _scales(sheet: Sheet) -> Array | None:
    if not any(map(sheet.has, ("scale", "sx", "sy", "sz"))):
        return None

    def factors(role: str) -> Array:
        whole = 100 if sheet.units.get(role) == "%" else 1
        return sheet.numbers(role, whole) / whole

    scales: Array = np.column_stack([factors("s" + axis) for axis in AXES])
    return scales * factors("scale")[:, None]


def _in_unit_range(rgba: Array, fail: Callable[[int, int], NoReturn]) -> Array:
    """Colour and alpha each run to 1, 255 or 65,535, by their largest value. NaN is full."""
    for columns in (slice(0, 3), slice(3, 4)):
        largest = np.nan_to_num(rgba[:, columns]).max()
        full = 1 if largest <= 1 else 255 if largest < _DARKEST_16_BIT else 65535
        rgba[:, columns] /= full
    if (wrong := (rgba < 0) | (rgba > 1)).any():
        fail(*np.argwhere(wrong)[0].tolist())
    return np.nan_to_num(rgba, nan=1)


def _colors(sheet: Sheet) -> Array:
    cells = sheet.cells("color")
    colors: dict[str, Any] = {}
    listed: dict[str, list[float]] = {}
    for row, cell in enumerate(cells):
        if cell in colors or cell in listed:
            continue
        text = "#fff" if is_missing(cell) else cell.lower()
        if _CHANNELS.fullmatch(text):
            listed[cell] = [*map(float, re.findall(_CHANNEL, text)), np.nan][:4]
            continue
        css = re.sub(r"^(?:0x)?([0-9a-f]{6}|[0-9a-f]{8})$", r"#\1", text)
        try:
            colors[cell] = parse_color(css if "(" in css else css.replace(" ", ""))
        except ValueError:
            sheet.fail("color", row, 'is not a colour; use a CSS name, #rrggbb or "255,0,0"')
    if listed:
        rgba = _in_unit_range(
            np.array([*listed.values()]),
            lambda at, _: sheet.fail("color", cells.index([*listed][at]), _OUT_OF_RANGE),
        )
        colors |= zip(listed, rgba.tolist(), strict=True)
    return np.array([colors[cell] for cell in cells], np.float32)


def _channels(sheet: Sheet) -> Array | None:
    if not sheet.has("red", "green", "blue"):
        return None
    channels = ("red", "green", "blue", "alpha")
    rgba = sheet.stack(channels, 0)
    for column, role in enumerate(channels):
        rgba[list(map(is_missing, sheet.cells(role))) if sheet.has(role) else ..., column] = np.nan
    rgba = _in_unit_range(rgba, lambda row, at: sheet.fail(channels[at], row, _OUT_OF_RANGE))
    return rgba.astype(np.float32)


def _keys(sheet: Sheet) -> list[str] | None:
    if not sheet.has("id"):
        return None
    keys, seen = sheet.cells("id"), set()
    for row, key in enumerate(keys):
        if not key or key in seen:
            fault = "is used twice" if key else "is empty"
            message = f"{sheet.place('id', row)} {fault}, so the ids are not used as keys"
            sheet.report("warning", message)
            return None
        seen.add(key)
    return keys
