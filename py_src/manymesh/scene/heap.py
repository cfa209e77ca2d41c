"""The page's memory: whether a scene fits, and how to take much of it without a freeze."""

import math
from collections.abc import Generator, Iterable

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.editing import IN_PAGE
from manymesh.scene.feed import Columns
from manymesh.scene.sets import large
from manymesh.scene.sets.store import Store

_PAGE_BYTES, _STEP_BYTES = 4096, 16 * 2**20
_OTHER_BYTES = 300 * 2**20  # Python itself, drafts, and the temporaries of a step.
_KEEPING_BYTES = 16  # For each instance, besides its values: its slot, its flags and its box.


class Need:
    """About how much memory a page takes for some sets."""

    def __init__(self) -> None:
        self.instances, self.size_bytes = 0, _OTHER_BYTES

    @classmethod
    def of(cls, stores: Iterable[Store]) -> "Need":
        need = cls()
        for store in stores:
            data = store.data.columns if store.data else {}
            need.add(store.count, store.columns, {name: c.values for name, c in data.items()})
        return need

    def add(self, count: int, columns: Columns, data: Columns) -> None:
        """The arrays need only have the right form. A field of one row is shared."""
        size_bytes = _KEEPING_BYTES + sum(row_bytes(each) + 1 for each in data.values())
        for name, rows in columns.items():
            if len(rows) > 1:  # The renderer has a copy, with colours as bytes.
                size_bytes += row_bytes(rows) + (4 if name == "color" else row_bytes(rows))
        self.instances += count
        self.size_bytes += count * size_bytes

    def check(self) -> None:
        """Before the memory is asked for, since a browser may end a tab that takes too much."""
        if self.size_bytes > large.page_bytes:
            raise TooLargeError(self)


class TooLargeError(MemoryError):
    def __init__(self, need: Need) -> None:
        super().__init__(
            f"Its {need.instances:,} instances need about {need.size_bytes / 2**30:.1f} GiB of "
            f"memory. {limit()} Show fewer, or give positions as float32 and colours as uint8."
        )


def limit() -> str:
    return f"A page here has at most {large.page_bytes / 2**30:g} GiB, and one array under 2 GiB."


def row_bytes(rows: Array) -> int:
    return rows.itemsize * math.prod(rows.shape[1:])


def room_steps(sizes_bytes: Iterable[int]) -> Generator[None, None, None]:
    """Readies the heap for arrays of those sizes, or raises MemoryError.

    The first touch of new memory may take 2 s a gigabyte, and later ones a twentieth of that. So
    this touches it in steps and lets it go, for the real arrays to get.
    """
    arrays = [np.empty(size_bytes, np.uint8) for size_bytes in sizes_bytes if IN_PAGE]
    for array in arrays:
        for start in range(0, len(array), _STEP_BYTES):
            array[start : start + _STEP_BYTES : _PAGE_BYTES] = 0
            yield
