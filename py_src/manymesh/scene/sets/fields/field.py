"""What a field is: one declaration of how a per-instance value is checked, kept and packed."""

from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields.checks import check_finite, numbers, shaped

_BLOCK_ROWS = 16_384


class Format(NamedTuple):
    """One instance's value on the GPU."""

    dtype: str  # "f4" or "u1".
    count: int  # type: ignore[assignment]
    normalized: bool = False


class Field:
    """A value that each instance has. As it stands, it holds finite floats shaped like `default`.

    The *canonical* form is that of `default`. `check` may give a narrower one, such as three
    channels for an opaque colour, and rows are kept and sent as narrow as they came.
    """

    name: str  # That of its column.
    default: Array  # One row.
    input: str | None = None  # Its name in the vertex shader, if it gets there as itself.
    is_optional = False  # Only a set that is added with it has it.
    comes_late = False  # Or one to which it is written later.
    is_public = True  # Users give and read it by this name.

    @property
    def format(self) -> Format:
        return Format("f4", self.default.size)

    def for_rows(self, rows: Array) -> "Field":
        """The field of a set whose first rows are these, which may settle its width."""
        return self

    def check(self, value: Any) -> Array:
        """What a user or a file gave, as one row or many. Raises ValueError for a bad value."""
        rows = shaped(self.name, numbers(self.name, value), self.default.shape[1:], np.float32)
        return check_finite(self.name, rows)

    def pack(self, rows: Array) -> Array:
        """Contiguous rows of `format`. They are not copied if they are so already."""
        dtype, count, _ = self.format
        return np.ascontiguousarray(self.decoded(rows), dtype).reshape(len(rows), count)

    def narrowed(self, rows: Array) -> Array:
        """The same values in the form in which they are sent and saved."""
        return rows

    def decoded(self, rows: Array) -> Array:
        """In the shape and unit of the canonical form, though perhaps with less precision."""
        return rows

    def encoded(self, values: Array, like: Array) -> Array:
        """Decoded values in the form of the rows `like`, less whatever that cannot hold."""
        return values[tuple(map(slice, (None, *like.shape[1:])))].astype(like.dtype)

    def canonical(self, rows: Array) -> Array:
        return self.decoded(rows).astype(self.default.dtype, copy=False)

    def fitted(self, rows: Array, like: Array) -> Array | None:
        """`rows`, ready to be assigned into the array `like`; None if that would change them."""
        if same_form(rows, like):
            return rows
        values = self.decoded(rows)
        if same_form(like, self.default):
            return values
        narrow = self.encoded(values, like)
        return narrow if (self.decoded(narrow) == values).all() else None


def same_form(rows: Array, others: Array) -> bool:
    return bool(rows.dtype == others.dtype) and rows.shape[1:] == others.shape[1:]


def as_four_bytes(values: Array, per_unit: int, spare: int) -> Array:
    """(N, 4) bytes from up to four floats a row. The channels beyond those hold `spare`."""
    packed, width = np.empty((len(values), 4), np.uint8), values.shape[1]
    for start in range(0, len(values), _BLOCK_ROWS):  # A block's temporaries stay in the cache.
        block = packed[start : start + _BLOCK_ROWS]
        rounded = values[start : start + _BLOCK_ROWS] * np.float32(per_unit)
        rounded += np.float32(0.5)
        if width == 4:
            block[:] = rounded
        else:  # A short inner loop is NumPy's slow case.
            for channel in range(4):
                block[:, channel] = rounded[:, channel] if channel < width else spare
    return packed
