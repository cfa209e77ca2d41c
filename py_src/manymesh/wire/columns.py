"""Makes columns and ids small for the way, and checks them when they arrive."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from manymesh.model.model import Model
from manymesh.model.transform import Array
from manymesh.scene.contents import Queued
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import ATTRIBUTE, FIELDS, canonical_columns, check_count
from manymesh.scene.sets.fields.attributes import read_attributes
from manymesh.wire.errors import refuse_unknown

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
    if len(rows) > 1 and (sample(rows) == rows[:1]).all() and (rows == rows[:1]).all():
        rows = rows[:1]
    if rows.dtype == np.float64 and (sample(rows).astype(np.float32) == sample(rows)).all():
        narrow = rows.astype(np.float32)
        return narrow if (narrow == rows).all() else rows
    return rows


def packed_ids(ids: Array) -> range | Array:
    """For ascending ids."""
    first, last = int(ids[0]), int(ids[-1])
    if last - first + 1 == len(ids):
        return range(first, last + 1)
    return ids.astype(np.uint32) if last < 2**32 else ids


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
