"""Makes columns and ids small for the way, and checks them when they arrive."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from manymesh.model.model import Model
from manymesh.model.transform import Array
from manymesh.scene.contents import Queued
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import ATTRIBUTE, FIELDS, canonical_columns, check_count, field_of
from manymesh.scene.sets.fields.attributes import read_attributes
from manymesh.scene.sets.rows import are_alike
from manymesh.wire.errors import refuse_unknown
from manymesh.wire.format import DEFAULTS, VALUE

_SAMPLE_ROWS = 64
_LONGEST_OPEN_RANGE = 16


@dataclass(frozen=True)
class SealedRange:
    """A few bytes stand for billions of numbers, so only a reader that expects it can list it."""

    numbers: range

    def __len__(self) -> int:
        return len(self.numbers)


def sealed_range(start: int, stop: int, step: int) -> range | SealedRange:
    numbers = range(start, stop, step)
    return numbers if len(numbers) <= _LONGEST_OPEN_RANGE else SealedRange(numbers)


def _unsealed(value: Any) -> Any:
    return value.numbers if isinstance(value, SealedRange) else value


def sample(rows: Array) -> Array:
    """A few rows from all over, which usually settle a question without a pass over them all."""
    return rows[:: len(rows) // _SAMPLE_ROWS + 1]


def packed_column(rows: Array) -> Array:
    """The same values exactly: as one row if all are equal, and as float32 if that holds them."""
    if (sample(rows) == rows[:1]).all() and are_alike(rows):
        rows = rows[:1]
    if rows.dtype == np.float64 and (sample(rows).astype(np.float32) == sample(rows)).all():
        narrow = rows.astype(np.float32)
        return narrow if (narrow == rows).all() else rows
    return rows


class Repeats:
    """Lets a block of new rows leave out a column that is the same for all, as it was last time.

    A set has one of these at each end of the wire. They start from the format's defaults.
    """

    def __init__(self) -> None:
        self._rows = dict(_default_rows())

    def forget(self, names: Iterable[str]) -> None:
        """Those columns are in the next block, whatever they hold."""
        for name in names:
            self._rows.pop(name, None)

    def left_out(self, columns: Columns) -> Columns:
        new = {name: rows for name, rows in columns.items() if not self._is_last(name, rows)}
        self._remember(new)
        return new

    def put_back(self, columns: Columns, names: Iterable[str]) -> Columns:
        self._remember(columns)
        return {name: self._rows[name] for name in names if name not in columns} | columns

    def _is_last(self, name: str, rows: Array) -> bool:
        if len(rows) != 1 or name not in self._rows:
            return False
        decoded = field_of(name, rows).decoded
        return bool((decoded(rows) == decoded(self._rows[name])).all())

    def _remember(self, columns: Columns) -> None:
        self._rows |= {name: rows.copy() for name, rows in columns.items() if len(rows) == 1}


@cache
def _default_rows() -> Columns:
    rows = [(name, row) for name, row in DEFAULTS["columns"].items() if row is not VALUE]
    return {name: np.array([row], FIELDS[name].default.dtype) for name, row in rows}


def packed_ids(ids: Array) -> range | Array:
    """For ascending ids."""
    first, last = int(ids[0]), int(ids[-1])
    if last - first + 1 == len(ids):
        return range(first, last + 1)
    return ids.astype(np.uint32) if last < 2**32 else ids


def run_of(ids: Any) -> range | None:
    """Those ids, if they came as a range without gaps. It need never be listed."""
    check_count(len(ids))
    return ids if isinstance(ids := _unsealed(ids), range) and ids.step == 1 else None


def checked_ids(ids: Any) -> Array:
    check_count(len(ids))
    if isinstance(ids := _unsealed(ids), range):
        return np.arange(ids.start, ids.stop, ids.step, dtype=np.int64)
    if not (isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype.kind in "iu"):
        raise ValueError("ids must be a range, or a flat array of integers")
    return ids.astype(np.int64)


def checked_columns(
    columns: Mapping[str, Array], count: int, widths: Mapping[str, int] | None = None
) -> Columns:
    """They meet the same checks as a user's values."""
    attributes = {name[1:]: rows for name, rows in columns.items() if name.startswith(ATTRIBUTE)}
    plain = {name: rows for name, rows in columns.items() if not name.startswith(ATTRIBUTE)}
    refuse_unknown("column", plain, FIELDS)
    for name, rows in columns.items():
        if not (isinstance(rows, np.ndarray) and rows.shape[:1] in ((1,), (count,))):
            raise ValueError(f"the column {name} needs one row or {count:,}; got {rows!r:.60}")
    checked = {name: FIELDS[name].check(rows) for name, rows in plain.items()}
    return checked | read_attributes(attributes, widths)


def checked_call(
    model: Model, name: str, count: int, columns: Any, cull: bool, keys: Any
) -> Queued:
    check_count(count)
    if count < 0 or not {"position", "linear"} <= columns.keys():
        raise ValueError(f"a draw cannot have {count} instances with {[*columns]!r:.60}")
    if keys is not None and len(keys) != count:
        raise ValueError(f"{count} queued instances have {len(keys)} keys")
    checked = canonical_columns(checked_columns(columns, count))
    return Queued(model, name, count, checked, cull, _unsealed(keys))
