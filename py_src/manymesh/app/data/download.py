"""Rows of a set as CSV, with every digit, and with text that no spreadsheet runs as a formula."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.columns.column import Column
from manymesh.scene.columns.text import written
from manymesh.scene.sets.data import Data

_STARTS_A_FORMULA = tuple("=+-@\t\r\n\uff1d\uff0b\uff0d\uff20")
_ROWS_AT_ONCE = 20_000


def as_csv(data: Data, cells: Array) -> str:
    """It starts with a byte order mark, without which Excel misreads UTF-8."""
    columns = [_in_whole_units(data.column(heading).take(cells)) for heading in data.headings]
    pieces = ["\ufeff" + ",".join(map(_quoted, data.headings))]
    for start in range(0, len(cells), _ROWS_AT_ONCE):
        texts = (_cells(each.take(slice(start, start + _ROWS_AT_ONCE))) for each in columns)
        rows = map(",".join, zip(*texts, strict=True))
        pieces.append("\r\n".join(row or '""' for row in rows))
    return "\r\n".join(pieces) + "\r\n"


def _in_whole_units(column: Column) -> Column:
    """Spreadsheets take a date with nine decimals of zeros for text."""
    for unit in ("D", "s", "ms", "us") if column.kind == "date" else ():
        if ((coarse := column.values.astype(f"M8[{unit}]")) == column.values)[column.known].all():
            return replace(column, values=coarse)
    return column


def _quoted(text: str) -> str:
    is_live = text.lstrip(" ").startswith(_STARTS_A_FORMULA)
    return '"' + "'" * is_live + text.replace('"', '""') + '"'


def _cells(column: Column) -> Iterable[str]:
    values, texts = column.values[column.known], np.full(len(column), "", object)
    if column.labels is not None:
        codes, places = np.unique(values, return_inverse=True)
        labels = (column.labels[code] for code in codes.tolist())
        known = [str(x) if type(x) in (int, float) else _quoted(written(x)) for x in labels]
        texts[column.known] = np.array(known, object)[places]
    elif column.kind == "vector":
        texts[column.known] = [f'"[{", ".join(row.ravel())}]"' for row in values.astype(str)]
    elif column.kind == "duration" or column.utc_offset_s is not None:
        texts[column.known] = [written(each, column.utc_offset_s) for each in values]
    elif column.kind == "date":
        texts[column.known] = [each.replace("T", " ") for each in values.astype(str).tolist()]
    elif values.dtype.kind == "f" and values.itemsize < 8:
        texts[column.known] = values.astype(str)
    else:
        texts[column.known] = [*map(str, values.tolist())]
    return texts
