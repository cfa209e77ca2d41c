"""Columns and tables as users have them. Libraries are known by their methods, not imported."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Number
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.columns.column import Column, with_fixed_unit
from manymesh.scene.columns.text import is_blank, read_date, read_duration, written


def named_columns(given: Any) -> dict[str, Any] | None:
    """Those of a table of any kind, by heading; None if it is no table."""
    if hasattr(given, "typed_columns"):  # Our own Table.
        given = given.typed_columns()
    elif hasattr(given, "reset_index") and hasattr(given, "columns"):  # pandas
        index = given.index
        levels = [(n, index.get_level_values(at)) for at, n in enumerate(index.names) if n]
        return _by_heading([*(each for each in levels if each[0] not in given), *given.items()])
    names = getattr(getattr(given, "dtype", None), "names", None)
    for attribute in "column_names", "columns":  # Arrow's, and that of Polars.
        names = getattr(given, attribute, None) if names is None else names
    if isinstance(table := given if names is None else names, Mapping):
        return _by_heading([*table.items()])
    if names is not None:
        return _by_heading([(name, given[name]) for name in names])
    if isinstance(given, Sequence) and given and all(isinstance(row, Mapping) for row in given):
        headings = dict.fromkeys(name for row in given for name in row)
        return _by_heading([(name, [row.get(name) for row in given]) for name in headings])
    return None


def _by_heading(columns: list[tuple[Any, Any]]) -> dict[str, Any]:
    """A heading that comes again gets a number."""
    found: dict[str, Any] = {}
    for name, values in columns:
        heading, count = str(name), 1
        while heading in found:
            heading = f"{name} ({(count := count + 1)})"
        found[heading] = values
    return found


def first_rows(table: Any, headings: Sequence[Any], most: int) -> tuple[list[str], list[Any], int]:
    """Some or all of its headings, the texts of its first rows, and how many rows it has."""
    named = named_columns(table.head(most) if hasattr(table, "head") else table) or {}
    chosen = [*map(str, headings)] or [*named]
    if unknown := [each for each in chosen if each not in named]:
        raise ValueError(f"the table has no column {unknown[0]!r}; it has {[*named]!r:.200}")
    columns = [read_column(named[each]) for each in chosen]
    rows = [[each.text(row) for each in columns] for row in range(min(len(table), most))]
    return chosen, rows, len(table)


def read_column(values: Any) -> Column:
    """It may share its arrays with `values`. A single value gives one row."""
    if isinstance(values, str | bytes) or not np.iterable(values):
        values = [values[()] if isinstance(values, np.ndarray) else values]
    if not hasattr(values, "__array__"):
        return _from_objects([*values])
    declared = getattr(values, "cat", values)
    if hasattr(declared, "categories") and hasattr(declared, "codes"):  # pandas
        codes = np.asarray(declared.codes, np.int32)
        return Column(codes, codes >= 0, [*declared.categories], is_declared=True)
    dtype = getattr(values, "dtype", None)
    if hasattr(dtype, "categories") and type(dtype).__name__ == "Enum":  # Polars
        column = _from_objects([*dtype.categories, *values])  # type: ignore[union-attr]
        column.is_declared = True
        return column.take(slice(len(column) - len(values), None))
    # With its gaps, NumPy would be given floats, which round a long id.
    for finding, dropping in (
        ("isna", "dropna"),
        ("is_null", "drop_nulls"),
        ("is_null", "drop_null"),
    ):
        if hasattr(values, finding) and hasattr(values, dropping):
            if (gaps := np.asarray(getattr(values, finding)(), bool)).any() and gaps.ndim == 1:
                return _spread(read_column(getattr(values, dropping)()), ~gaps)
            break
    if len(values) and (getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)):
        column = _from_array(np.asarray(values, f"M8[{getattr(dtype, 'unit', 'ns')}]"))
        column.utc_offset_s = read_date(next(iter(values)))[1]
        return column
    column = _from_array(np.asarray(values))
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        gaps = np.broadcast_to(values.mask, values.shape)
        column.known = column.known & ~gaps.any(axis=tuple(range(1, gaps.ndim)))
    return column


def _from_array(array: Array) -> Column:
    if array.dtype.kind not in "biufmM":
        return _from_objects(array.tolist())
    array = array.astype("f8" if array.itemsize > 8 else array.dtype.newbyteorder("="), copy=False)
    array = with_fixed_unit(array) if array.dtype.kind in "mM" else array
    known = array == array if array.ndim == 1 else np.ones(len(array), bool)
    return Column(array, known)


def _spread(column: Column, present: Array) -> Column:
    whole = column.blank(len(present))
    whole.values[present], whole.known[present] = column.values, column.known
    return whole


def _from_objects(items: list[Any]) -> Column:
    types = {*map(type, items)}
    if types == {float}:
        return _from_array(np.array(items))
    if types == {str}:
        return categories(items)
    if any(issubclass(each, list | np.ndarray | dict | set) for each in types):
        try:
            if (array := np.array(items)).dtype.kind in "biuf":
                return _from_array(array)
        except ValueError:
            pass  # They differ in length.
        return categories([*map(written, items)])
    present = [not is_blank(each) for each in items]
    rest = [each for each, is_there in zip(items, present, strict=True) if is_there]
    column = _of_one_type(rest)
    return _spread(categories(rest) if column is None else column, np.array(present, bool))


def _of_one_type(items: list[Any]) -> Column | None:
    types = {*map(type, items)}

    def are(kind: Any) -> bool:
        return all(issubclass(each, kind) for each in types)

    if not items:
        return _from_array(np.zeros(0))
    if are(bool | np.bool_):
        return _from_array(np.array(items, bool))
    if are(datetime.timedelta | np.timedelta64):
        return _from_array(np.array([*map(read_duration, items)]))
    if are(datetime.date | np.datetime64):
        dates, offsets_s = zip(*map(read_date, items), strict=True)
        return replace(_from_array(np.array(dates)), utc_offset_s=offsets_s[0])
    if not are(Number) or any(issubclass(each, complex | np.complexfloating) for each in types):
        return None
    whole = [int(each) for each in items if isinstance(each, Integral)]
    least, most = min(whole, default=0), max(whole, default=0)
    if len(whole) < len(items):
        return _from_array(np.array(items, float)) if max(most, -least) <= 2**53 else None
    if most < 2**63 and least >= -(2**63):
        return _from_array(np.array(whole, np.int64))
    return _from_array(np.array(whole, np.uint64)) if most < 2**64 and least >= 0 else None


def categories(items: list[Any]) -> Column:
    try:
        code_of = {each: code for code, each in enumerate(dict.fromkeys(items))}
    except TypeError:
        return categories([*map(written, items)])
    codes = np.fromiter(map(code_of.__getitem__, items), np.int32, len(items))
    return Column(codes, codes != code_of.get("", -1), [*code_of])
