"""The cells of a table's column as what they hold: whole numbers, other numbers, dates or text."""

import re
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from manymesh.formats.table.numbers import decimal_marks, is_missing, is_number, read_numbers
from manymesh.formats.table.sheet import Column

_CODE = re.compile(r"^(?:0\d|\+)", re.MULTILINE)  # Such as 007, which a number would not keep.
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?")


def typed(column: Column, mark: str | None) -> Any:
    """`mark` is the table's decimal mark. What is missing is masked, or "" among texts."""
    if not isinstance(column, list):
        return column
    cells = [cell.strip() for cell in column]
    gaps = {cell for cell in set(cells) if len(cell) < 5 and is_missing(cell)}
    filled = [cell for cell in cells if cell not in gaps] if gaps else cells
    values = _values(filled, mark) if filled else None
    if values is None:
        return cells
    if not gaps:
        return values
    whole = np.ma.array(np.zeros(len(cells), values.dtype), mask=True)
    whole[[cell not in gaps for cell in cells]] = values
    return whole


def _values(cells: list[str], mark: str | None) -> Any:
    with suppress(ValueError, OverflowError):
        if _DATE.fullmatch(cells[0]) and all(map(_DATE.fullmatch, cells)):
            return np.array(cells, "M8")
        text = "\n".join(cells)
        if is_number(cells[0]) and not _CODE.search(text) and "_" not in text:
            if not re.search(r"[^-\d\n]", text):
                return np.array(cells, np.int64)
            return read_numbers(
                cells, mark or min(decimal_marks([cells]), default="."), None, _fail
            )
    return None


def _fail(row: int, reason: str) -> NoReturn:
    raise ValueError(reason)
