"""A sample of a line's segments would be dashes, so each is stretched along its line."""

import numpy as np

from manymesh.model.rotations import rotation_onto
from manymesh.model.transform import Array, lengths
from manymesh.render.sets.replica import Replica
from manymesh.scene.sets.rows import as_indices


def stretch_segments(
    replica: Replica, slots: Array, stands_for: Array, records: dict[str, Array]
) -> Array:
    """Replaces their records by chords over twice the segments that they stand for.

    Returns how much wider each has to be besides, as in a tangle, whose chords are short.
    """
    store, snapshot = replica.store, replica.snapshot
    if not {"position", "rotation", "scale"} <= records.keys():
        return stands_for
    cells, serials = as_indices(replica.slots.cells_of(slots)), snapshot.serials(slots)
    first, last, step = cells, cells, int(stands_for.max())
    while step:
        earlier, later = np.maximum(first - step, 0), np.minimum(last + step, store.used_cells - 1)
        first = np.where(
            (cells - earlier <= stands_for) & (store.serials(earlier) == serials), earlier, first
        )
        last = np.where(
            (later - cells <= stands_for) & (store.serials(later) == serials), later, last
        )
        step //= 2
    start, end = snapshot.latest_positions(first), snapshot.latest_positions(last)
    chords, own = lengths(end - start)[:, 0], records["scale"][:, 2]
    # A chord that is longer than its segments can be has leapt over a gap in the line.
    is_used = (stands_for > 1) & (chords > own) & (chords < 3 * (last - first) * own)
    records["position"][is_used] = start[is_used]
    records["rotation"][is_used] = rotation_onto((end - start)[is_used])
    wider: Array = stands_for * np.where(is_used, own / np.maximum(chords, 1e-30), 1)
    records["scale"][is_used] = chords[is_used, None]
    return np.maximum(wider, 1)
