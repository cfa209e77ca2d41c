"""A selection on its way back from a page, as pieces of text that each fit in one message."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.rows import as_indices
from manymesh.scene.sets.store import FIRST_ID, Store

IDS_PER_PIECE = 1 << 18  # A bit for each.


def pieces_of(store: Store) -> Iterator[tuple[int, str]]:
    """Each has its number. One with nothing selected is left out."""
    cells = store.living_cells()
    if not store.rows("selected", cells).any():
        return
    serials = store.serials(as_indices(cells)[store.read("selected", cells)])
    numbers, places = np.divmod(serials, IDS_PER_PIECE)
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    for number, own in zip(numbers[starts].tolist(), np.split(places, starts[1:]), strict=False):
        flags = np.zeros(own[-1] + 1, bool)
        flags[own] = True
        yield number, b64encode(np.packbits(flags).tobytes()).decode()


def flags_from(store: Store, pieces: Mapping[int, str]) -> Array:
    """For each used cell. An instance that has been removed since is passed over."""
    flags = np.zeros(store.used_cells, bool)
    for number, text in pieces.items():
        places = np.flatnonzero(np.unpackbits(np.frombuffer(b64decode(text), np.uint8)))
        cells, are_alive = store.find(places + np.int64(FIRST_ID + number * IDS_PER_PIECE))
        flags[cells[are_alive]] = True
    return flags
