"""A typed column: numbers, dates, durations or categories, any of which may be missing."""

import math
import struct
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.columns.text import SECOND, is_blank, read_date, read_duration, written

Number = int | float  # In a column's own unit. A whole one is exact at any size.

_UNITS_AS = {
    **{unit: 1000**power for power, unit in enumerate(("as", "fs", "ps", "ns", "us", "ms", "s"))},
    **{unit: s * 10**18 for unit, s in (("m", 60), ("h", 3600), ("D", 86_400), ("W", 604_800))},
}
LARGEST = 1e100  # Ranges and ticks are worked out with sums and products of numbers up to this.
_PIECE_ROWS = 1 << 18
_KINDS = {"M": "date", "m": "duration", "b": "truth"}
_EXAMPLES = {"date": "a date, such as '2024-05-01 08:30'", "duration": "a duration, as '1:30:00'"}


@dataclass(eq=False)
class Column:
    values: Array  # For categories, places in `labels`. Those that are not known mean nothing.
    known: Array
    labels: list[Any] | None = None
    is_declared: bool = False  # The labels have an order, and count even where no row has them.
    utc_offset_s: int | None = None  # Dates that have one are kept in UTC, and shown with it.

    def __len__(self) -> int:
        return len(self.known)

    @property
    def kind(self) -> str:
        if self.labels is not None:
            return "category"
        return "vector" if self.values.ndim > 1 else _KINDS.get(self.values.dtype.kind, "number")

    @property
    def numbers(self) -> Array:
        """The values, with dates and durations as counts of their unit."""
        kind = self.values.dtype.kind
        return self.values.view({"M": "i8", "m": "i8", "b": "u1"}.get(kind, self.values.dtype))

    @property
    def unit_s(self) -> float:
        """Of its dates or durations."""
        return _unit_as(self.values.dtype) / 10**18

    @cached_property
    def code_of(self) -> dict[Any, int]:
        return {label: code for code, label in enumerate(self.labels or ())}

    def take(self, rows: Array | slice) -> "Column":
        return replace(self, values=self.values[rows], known=self.known[rows])

    def blank(self, count: int) -> "Column":
        """So many missing values of its type."""
        values = np.zeros((count, *self.values.shape[1:]), self.values.dtype)
        labels = None if self.labels is None else [*self.labels]
        return replace(self, values=values, known=np.zeros(count, bool), labels=labels)

    def trimmed(self) -> "Column":
        """A copy with no trace of the values that it no longer has."""
        new, values = self.blank(len(self)), self.values[self.known]
        if self.labels is not None and not self.is_declared:
            used = np.flatnonzero(np.bincount(values)) if len(values) > 999 else np.unique(values)
            new.labels = [self.labels[code] for code in used.tolist()]
            values = used.searchsorted(values)
        new.known[:], new.values[self.known] = self.known, values
        return new

    def value(self, row: int) -> Any:
        if not self.known[row]:
            return None
        return self.values[row] if self.labels is None else self.labels[self.values[row]]

    def text(self, row: int) -> str:
        return written(self.value(row), self.utc_offset_s)

    def as_array(self) -> Array:
        """A copy. What is missing is NaN or NaT, None among categories, or else masked."""
        if self.labels is not None:
            labels = np.fromiter([*self.labels, None], object)
            return labels[np.where(self.known, self.values, -1)]
        values = self.values.copy()
        if values.dtype.kind in "fmM":
            values[~self.known] = np.nan if values.dtype.kind == "f" else "NaT"
        elif not self.known.all():
            values = np.ma.array(values)
            values[~self.known] = np.ma.masked
        return values

    def as_categories(self) -> "Column":
        if self.labels is not None:
            return self
        distinct, places = np.unique(self.values[self.known], return_inverse=True, axis=0)
        codes = np.zeros(len(self), np.int32)
        codes[self.known] = places.ravel()
        is_plain = self.kind in ("number", "truth")
        labels = (
            distinct.tolist() if is_plain else [written(x, self.utc_offset_s) for x in distinct]
        )
        return Column(codes, self.known, labels)

    def ordered_codes(self) -> list[int]:
        """Those of its categories: as declared, or else the ones in use, sorted."""
        assert self.labels is not None
        if self.is_declared:
            return [*range(len(self.labels))]
        labels, codes = self.labels, np.flatnonzero(self.counts(0, len(self.labels))).tolist()
        try:
            return sorted(codes, key=labels.__getitem__)
        except TypeError:
            return sorted(codes, key=lambda code: str(labels[code]))

    def counts(self, least: int, length: int) -> Array:
        """How many rows have each whole number from `least` on."""
        counts, step = np.zeros(length, np.intp), max(_PIECE_ROWS, length)
        for start in range(0, len(self), step):
            some = self.take(slice(start, start + step))
            numbers = some.numbers if some.known.all() else some.numbers[some.known]
            counts += np.bincount(numbers.astype(np.intp) - least, minlength=length)
        return counts

    def extent(self, positive: bool = False) -> tuple[Number, Number] | None:
        """The least and the greatest of its numbers, but for infinity and its stand-ins."""
        if len(self) > (step := _PIECE_ROWS):  # So that the temporaries stay in the cache.
            pieces = (self.take(slice(at, at + step)) for at in range(0, len(self), step))
            ends = [end for each in pieces for end in each.extent(positive) or ()]
            return (min(ends), max(ends)) if ends else None
        numbers, counted = self.numbers, self.known
        if numbers.dtype.kind == "f":
            counted = counted & (abs(numbers) <= min(LARGEST, float(np.finfo(numbers.dtype).max)))
        if positive:
            counted = counted & (numbers > 0)
        numbers = numbers if counted.all() else numbers[counted]
        return (numbers.min().item(), numbers.max().item()) if numbers.size else None

    def offsets_from(self, start: Number) -> Array:
        """Its numbers less that one, as floats. Long ids and dates keep their last digits."""
        numbers = self.numbers
        offsets: Array = np.subtract(numbers, float(start), dtype=np.float64)
        if numbers.dtype.kind == "f" or abs(start) <= 2**53:
            return offsets
        exact = numbers.astype(np.int64) - np.array(int(start) % 2**64, np.uint64).astype(np.int64)
        return np.where(abs(offsets) < 2**53, exact, offsets)

    def number(self, value: Any, name: str) -> Number:
        """A limit of this column's kind, or its text, as one of its `numbers`."""
        try:
            number = self._number(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if number != number:
            wanted = _EXAMPLES.get(self.kind, "a number")
            raise ValueError(f"{name} is {value!r:.60}; give {wanted}")
        return number

    def limit(self, number: Number) -> Number | str:
        """The reverse of `number`, as plain data."""
        if self.kind not in _EXAMPLES:
            return number
        return written(np.array(round(number)).astype(self.values.dtype)[()], self.utc_offset_s)

    def plain(self, value: Any) -> Any:
        """A value or a limit of this column, as what JSON has."""
        if is_blank(value):
            return None
        if self.kind == "date":  # It may be finer than the column's unit.
            return written(*read_date(value))
        if self.kind == "duration":
            return written(read_duration(value))
        if self.labels is None:
            return self.number(value, "it")
        return value if type(value) in (str, int, float, bool) else written(value)

    def seconds(self, number: Number) -> float:
        """One of its dates or durations. A date counts from 1970, on the column's own clock."""
        return float(number * _unit_as(self.values.dtype) / 10**18) + (self.utc_offset_s or 0)

    def _number(self, value: Any) -> Number:
        dtype = self.values.dtype
        if (
            type(value) is float and dtype.kind == "f"
        ):  # The usual limit, which may move each frame.
            return _as_stored(value, dtype)
        if is_blank(value):
            return math.nan
        if self.kind == "date":
            value, offset_s = read_date(value)
            if offset_s is None and self.utc_offset_s:
                value = value - self.utc_offset_s * SECOND
        elif self.kind == "duration":
            value = read_duration(value)
        elif isinstance(value, np.datetime64 | np.timedelta64):
            return math.nan
        elif dtype.kind == "f":
            return _as_stored(float(value), dtype)
        elif isinstance(value, int | np.integer) or str(value).strip().lstrip("+-").isdecimal():
            return int(value)
        else:
            return float({"True": 1, "False": 0}.get(value, value))
        value = with_fixed_unit(value)
        count, rest = divmod(int(value.astype(np.int64)) * _unit_as(value.dtype), _unit_as(dtype))
        return count + 0.5 if rest else count


def _as_stored(value: float, dtype: Any) -> float:
    """As NumPy compares them: a float32 of 0.7 is not below 0.7."""
    try:
        code = "<" + dtype.char.replace("g", "d")
        return float(struct.unpack(code, struct.pack(code, value))[0])
    except OverflowError:
        return value


def with_fixed_unit(times: Any) -> Any:
    """Months and years differ in length, so they become days."""
    is_uneven = np.datetime_data(times.dtype)[0] in ("Y", "M", "generic")
    return times.astype(f"{times.dtype.kind}8[D]") if is_uneven else times


def _unit_as(dtype: Any) -> int:
    """In attoseconds. Python's integers hold any time in those, where NumPy's overflow."""
    unit, count = np.datetime_data(dtype)
    return int(_UNITS_AS[unit] * count)


def alike(old: Column, new: Column) -> tuple[Column, Column]:
    """Both in one type that loses nothing. `old` is itself if it can hold the values of `new`."""
    if not new.known.any():
        return old, old.blank(len(new))
    shapes = [(each.kind, each.values.shape[1:], each.utc_offset_s is None) for each in (old, new)]
    if shapes[0] != shapes[1] and not old.known.any():
        return new.blank(len(old)), new
    if shapes[0] == shapes[1] and old.labels is None:
        for dtype in old.values.dtype, np.result_type(old.values, new.values):
            if _fits(new, dtype) and _fits(old, dtype):
                return _as_type(old, dtype), _as_type(new, dtype)
    old, new = old.as_categories(), new.as_categories()
    assert old.labels is not None and new.labels is not None
    for label in new.labels:
        if old.code_of.setdefault(label, len(old.labels)) == len(old.labels):
            old.labels.append(label)
    codes = np.array([*map(old.code_of.get, new.labels)], np.int32)
    return old, replace(new, values=codes.take(new.values, mode="clip"))


def _fits(column: Column, dtype: Any) -> bool:
    if column.values.dtype == dtype:
        return True
    values = column.values[column.known]
    with np.errstate(all="ignore"):
        cast = values.astype(dtype)
        return bool(((cast == values) & (cast.astype(values.dtype) == values)).all())


def _as_type(column: Column, dtype: Any) -> Column:
    if column.values.dtype == dtype:
        return column
    with np.errstate(all="ignore"):
        return replace(column, values=column.values.astype(dtype))
