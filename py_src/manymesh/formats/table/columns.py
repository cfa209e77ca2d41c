"""What a table's headings mean, and what its cells' numbers are, however they are spelled."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NoReturn

import numpy as np

from manymesh.formats import limits
from manymesh.formats.geometry import Array

_SPELLINGS = {
    "id": "id key instanceid objectid",
    "rotation": "rotation rot yaw angle",
    "scale": "scale",
    "color": "color colour",
    "red": "red r",
    "green": "green g",
    "blue": "blue b",
    "alpha": "alpha a",
}
for _axis in "xyzw":
    _SPELLINGS["q" + _axis] = f"q{_axis} quat{_axis} quaternion{_axis}"
    _SPELLINGS["r" + _axis] = f"r{_axis} rot{_axis} rotation{_axis} {_axis}rot {_axis}rotation"
for _axis in "xyz":
    _SPELLINGS["s" + _axis] = f"s{_axis} scale{_axis} {_axis}scale"
    _SPELLINGS[_axis] = " ".join(
        f"{_axis} {word}{_axis} {_axis}{word}"
        for word in ("pos", "position", "location", "coord", "coordinate")
    )
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
_UNIT = re.compile(r"\(.*\)|\[.*\]|[\s_](?:[cmk]?m|ft|deg|degrees|rad|radians)$")


def role_of(heading: str) -> str | None:
    """Which of our columns a heading names, ignoring case, punctuation and a unit."""
    plain = unicodedata.normalize("NFKC", heading[:100]).strip().lower()
    return _ROLES.get(re.sub(r"[\W_]", "", _UNIT.sub("", plain)))


def is_in_radians(heading: str) -> bool:
    return bool(re.search(r"(?i)[\W_]rad(ians)?\W*$", heading))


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
    """`mark` settles ambiguous cells, and `default` fills empty ones."""

    def number(row: int, cell: str) -> float:
        text = _plain(cell)
        if not text:
            return fail(row, "is empty") if default is None else default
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
    usable = np.abs(values) <= limits.COORDINATE
    if not usable.all():
        fail(int(np.argmin(usable)), "is not a finite number")
    return values
