"""What a table's cells hold as numbers, however those are spelled."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NoReturn

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array

# How R, spreadsheets, databases and pandas say that a value is not known.
_UNKNOWN = frozenset(("na", "n/a", "#n/a", "#nv", "<na>", "null", "none", "\\n"))
_NUMBER = re.compile(r"[-+]?(?:[.,]?\d[\d.,' ]*+(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
# As in 1,234 and 1.234, where the mark could be either kind.
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    mark: re.compile(
        rf"[-+]?(\d+|\d{{1,3}}([{other} ']\d{{2,3}})*[{other} ']\d{{3}})?"
        rf"([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = str.maketrans("−–’", "--'", "°\u200b\ufeff")


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).translate(_PLAIN).strip().lstrip("'")


def is_number(cell: str) -> bool:
    """Whether a cell is meant as a number, which `read_numbers` may yet refuse."""
    return _NUMBER.fullmatch(_plain(cell)) is not None


def is_unknown(cell: str) -> bool:
    return cell.strip().lower() in _UNKNOWN


def is_missing(cell: str) -> bool:
    """Whether a cell of an optional column leaves its value to the default."""
    return cell.strip().lower() in ("", "nan", "-") or is_unknown(cell)


def _own_mark(text: str) -> str | None:
    """The decimal mark that a number shows by itself, if it does."""
    last = text[max(text.rfind("."), text.rfind(",")) :][:1]
    if last not in (".", ",") or _AMBIGUOUS.fullmatch(text):
        return None
    return last if text.count(last) == 1 else ",."[last == ","]


def decimal_marks(columns: Iterable[list[str]]) -> set[str]:
    """The decimal marks that these cells show beyond doubt."""
    columns = list(columns)
    cells = (cell for column in columns for cell in column)
    marks = (mark for cell in cells if (mark := _own_mark(_plain(cell))))
    if any("," in "".join(column) for column in columns):
        return set(marks)
    return {mark} if (mark := next(marks, None)) else set()


def first_ambiguous(cells: list[str]) -> int | None:
    return next((row for row, cell in enumerate(cells) if _AMBIGUOUS.fullmatch(_plain(cell))), None)


def read_numbers(
    cells: list[str], mark: str | None, default: float | None, fail: Callable[[int, str], NoReturn]
) -> Array:
    """`mark` settles ambiguous cells, and `default` fills missing ones."""

    def number(row: int, cell: str) -> float:
        text = _plain(cell)
        if default is not None and is_missing(text):
            return default
        if not text or text.lstrip("-+").lower() in ("nan", "inf"):
            fail(row, "is not a finite number" if text else "is empty")
        own = _own_mark(text) or mark
        if own is None and _AMBIGUOUS.fullmatch(text):
            fail(
                row, "could have a decimal mark or a thousands mark; save plain numbers, as 1234.5"
            )
        if not _GROUPED[own or "."].fullmatch(text) or not re.match(
            r"\D*\d", text.lower().split("e")[0]
        ):
            fail(row, "is not a number")
        return float(re.sub("[. ']" if own == "," else "[, ']", "", text).replace(",", "."))

    try:
        joined = "\n".join(cells)
        if "_" in joined or mark is None or (mark == "," and "." in joined):
            raise ValueError
        values = np.array(
            [cell.replace(",", ".") for cell in cells] if mark == "," else cells, float
        )
    except ValueError:
        values = np.array([number(row, cell) for row, cell in enumerate(cells)])
    return checked(values, default, fail)


def checked(values: Array, default: float | None, fail: Callable[[int, str], NoReturn]) -> Array:
    if default is not None:
        values = np.where(np.isnan(values), default, values)
    usable = np.abs(values) <= limits.COORDINATE
    if not usable.all():
        fail(int(np.argmin(usable)), "is not a finite number")
    return values
