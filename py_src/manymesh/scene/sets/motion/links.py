"""Which instance of its parent each instance of a child set follows."""

from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.rows import capacity_for, grown
from manymesh.scene.sets.store import Store


class Link(NamedTuple):
    """It may still list children that have been removed."""

    parent: Any  # The Motion of the parent set.
    ids: Array  # Ascending.
    parent_ids: Array  # Never descending.
    room: Array | None = None  # (capacity, 2): both of those, with spare rows for new children.

    def extended(self, store: Store, count: int) -> "Link":
        """For the next ids of `store`, which follow the parent's after the last that has a child.

        It costs in proportion to `count`, and replaces this link, whose room it takes over.
        """
        parent, last = self.parent.store, _living(store, range(store.used_cells)[::-1], 1)
        kept = int(self.ids.searchsorted(store.ids_of(last)[0], "right")) if len(last) else 0
        is_taken = kept and parent.count != 1
        first = int(parent.cells_before(self.parent_ids[kept - 1] + 1)) if is_taken else 0
        free = _living(parent, range(first, parent.used_cells), count)
        if len(free) < count and parent.count != 1:
            raise ValueError(
                f"{count} more instances need {count} more of the parent, which has {len(free)} "
                "left; append to the parent first"
            )
        room = self.room
        if room is None or kept + count > len(room):
            pairs = np.column_stack([self.ids, self.parent_ids])[store.find(self.ids)[1]]
            kept = len(pairs)
            room = np.asfortranarray(grown(pairs, capacity_for(kept + count, kept)))
        ids, parent_ids = room[: kept + count].T
        ids[kept:] = store.next_id + np.arange(count, dtype=np.int64)
        parent_ids[kept:] = parent.ids_of(free)
        return Link(self.parent, ids, parent_ids, room)

    def children_of(self, parent_ids: Array) -> Array:
        stops = self.parent_ids.searchsorted(parent_ids, "right")
        counts = stops - self.parent_ids.searchsorted(parent_ids)
        rows: Array = np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
        return self.ids[rows]


def _living(store: Store, cells: range, count: int) -> Array:
    """The first `count` of those cells that are alive, without looking much further."""
    span = count
    while True:
        some = cells.start + np.arange(min(span, len(cells))) * cells.step
        found: Array = some[store.are_alive(some)]
        if len(found) >= count or span >= len(cells):
            return found[:count]
        span *= 4
