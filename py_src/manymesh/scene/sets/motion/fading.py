"""A change of clip that takes some time. The shader blends the two, so nothing more is sent."""

from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.feed import Cells, Columns
from manymesh.scene.sets.fields import FIELDS, count_rows
from manymesh.scene.sets.fields.checks import read_sizes
from manymesh.scene.sets.fields.clips import CLIP_FIELDS
from manymesh.scene.sets.rows import as_indices, length_of
from manymesh.scene.sets.store import Store


def fades_of(store: Store, cells: Cells, columns: Columns, fade: Any) -> tuple[Array, Columns]:
    """For columns that are about to be written: the cells that they change, and their fades."""
    if columns.keys().isdisjoint(CLIP_FIELDS):
        raise ValueError("fade is how long a change of clip takes; give clip, phase or speed too")
    seconds, count, now = read_sizes("fade", fade), length_of(cells), store.feed.time
    count_rows({"fade": seconds}, count)
    old = {name: store.read(name, cells) for name in CLIP_FIELDS}
    before, after = (
        np.hstack([np.broadcast_to(FIELDS[n].pack(own[n]), (count, 1)) for n in CLIP_FIELDS])
        for own in (old, old | columns)
    )
    changed = np.flatnonzero((before != after).any(axis=1))
    if "fade" in store.fields:  # Early in another fade, the clip before that one shows the most.
        earlier, (length_s, target) = store.read("fade_from", cells), store.read("fade", cells).T
        passed_s = np.float32(now) - earlier[:, 3]
        is_early = (target == before[:, 0]) & (passed_s > 0) & (passed_s < length_s / 2)
        before[is_early] = earlier[is_early, :3]
    fades = {
        "fade_from": np.column_stack([before, np.full(count, now, np.float32)]),
        "fade": np.column_stack([np.broadcast_to(seconds, (count, 1)), after[:, 0]]),
    }
    return as_indices(cells)[changed], {name: rows[changed] for name, rows in fades.items()}
