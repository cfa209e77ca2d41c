"""Columns in memory to a Sheet: a data frame, a dict or a structured array."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from manymesh.formats import limits
from manymesh.formats.table.sheet import Column, Sheet
from manymesh.model.problems import FormatError

NAME = "the table"
_VECTORS = ("position", "rotation", "quaternion", "scale")


def _named_columns(source: Any) -> Iterable[tuple[Any, Any]]:
    """By their methods alone, so that none of these libraries is imported."""
    if hasattr(source, "reset_index") and hasattr(source, "columns"):  # pandas
        if any(source.index.names) or source.index.dtype.kind == "O":
            source = source.reset_index(allow_duplicates=True)
    elif hasattr(source, "to_pydict"):  # Arrow
        source = source.to_pydict()
    elif hasattr(source, "get_columns"):  # Polars
        source = {column.name: column for column in source.get_columns()}
    elif names := getattr(getattr(source, "dtype", None), "names", None):
        source = {name: source[name] for name in names}
    if not hasattr(source, "items"):
        raise ValueError(
            f"cannot read a {type(source).__name__} as a table: give a path, a DataFrame or a "
            "dict of columns"
        )
    return list(source.items())


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(str, np.ravel(value)))
    text = str(value)
    return "NA" if not isinstance(value, str) and text in ("None", "nan", "<NA>", "NaT") else text


def _columns(heading: str, values: Any) -> dict[str, Column]:
    if hasattr(values, "mask") and isinstance(values, np.ndarray):
        values = values.tolist()  # None where masked.
    try:
        array = np.array(values)
    except ValueError:  # Cells of several shapes, such as CSS names among RGB triples.
        return {heading: list(map(_text, values))}
    if array.ndim == 0:
        raise FormatError(NAME, f"column {heading!r} is one value; give one for each row")
    if array.dtype.kind not in "fiu":
        return {heading: list(map(_text, values))}
    if array.ndim == 1:
        return {heading: array}
    if array.shape[1:] in ((2,), (3,), (4,)) and heading.lower() in _VECTORS:
        return {f"{heading} {axis}": each for axis, each in zip("xyzw", array.T, strict=False)}
    return {heading: list(map(_text, array))}


def frame_sheet(source: Any) -> Sheet:
    named = [
        each
        for heading, values in _named_columns(source)
        for each in _columns(str(heading), values).items()
    ]
    headings, columns = [heading for heading, _ in named], [column for _, column in named]
    count = len(columns[0]) if columns else 0
    limits.check(NAME, count, limits.PLACEMENTS, "rows")
    for heading, column in named:
        if len(column) != count:
            lengths = f"{len(column):,} rows, but {headings[0]!r} has {count:,}"
            raise FormatError(NAME, f"column {heading!r} has {lengths}")
    return Sheet(NAME, headings, columns, range(count))
