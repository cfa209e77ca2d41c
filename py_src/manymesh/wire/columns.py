"""Makes columns and ids small for the way, and checks them when they arrive."""

from collections.abc import Container, Mapping
from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.contents import Queued
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import (
    ATTRIBUTE,
    DEFAULTS,
    check_count,
    check_finite,
    count_rows,
    read_fields,
)
from manymesh.scene.sets.instances import InstanceSet
from manymesh.scene.sets.lines import check_packed
from manymesh.wire.errors import refuse_unknown

_SAMPLE_ROWS = 64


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
    if isinstance(ids, range):
        return np.arange(ids.start, ids.stop, ids.step, dtype=np.int64)
    if not (isinstance(ids, np.ndarray) and ids.ndim == 1 and ids.dtype.kind in "iu"):
        raise ValueError("ids must be a range, or a flat array of integers")
    return ids.astype(np.int64)


def checked_columns(
    columns: Mapping[str, Array],
    count: int,
    cls: type = InstanceSet,
    widths: Mapping[str, int] | None = None,
    stored: Container[str] = (),
) -> Columns:
    """Those that are fields of `cls` meet the same checks as a user's values."""
    attributes = {name[1:]: rows for name, rows in columns.items() if name.startswith(ATTRIBUTE)}
    plain = {name: rows for name, rows in columns.items() if not name.startswith(ATTRIBUTE)}
    refuse_unknown("column", (name for name in plain if name not in stored), DEFAULTS)
    fields = {name: plain.pop(name) for name in plain.keys() & _members(cls)}
    for name, rows in plain.items():
        if name in DEFAULTS and rows.shape[1:] != DEFAULTS[name].shape[1:]:
            raise ValueError(f"the column {name} cannot be shaped {rows.shape}")
        if name not in DEFAULTS:
            check_packed(name, rows)
        elif rows.dtype.kind == "f":
            check_finite(name, rows)
    checked = read_fields({**fields, "attributes": attributes}, widths) | plain
    count_rows(checked, count)
    return checked


def checked_call(call: Any) -> Queued:
    if not (type(call) is Queued and call.count >= 0 and {"position", "linear"} <= {*call.columns}):
        raise ValueError(f"a queued draw cannot be {call!r:.60}")
    check_count(call.count)
    if call.keys is not None and len(call.keys) != call.count:
        raise ValueError(f"{call.count} queued instances have {len(call.keys)} keys")
    return call._replace(columns=checked_columns(call.columns, call.count))


def _members(cls: type) -> set[str]:
    return {name for base in cls.__mro__ for name in vars(base)}
