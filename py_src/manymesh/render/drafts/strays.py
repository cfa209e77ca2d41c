"""Finds the instances that a sample would miss, and a viewer would too: lone ones and giants."""

from collections.abc import Generator

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.drafts.scatter import cell_keys, isolation, one_of_each
from manymesh.render.sets.runs import classes_of
from manymesh.render.sets.set import RenderSet

BLOCK_SLOTS = 65_536
_CELLS = 16  # Along the longest side of the crowd. The grid goes as far again on each side.
_FEW_PROBES = 2
_GIANT = 4  # Times the usual size.
_MOST_STRAYS = 2048


def shown(render_set: RenderSet, slots: Array) -> Array:
    """Those that are neither empty, hidden, filtered out nor over the draw limit."""
    return render_set.replica.snapshot.kept(slots[classes_of(render_set, slots) > 0])


def find_strays(render_set: RenderSet, probes: Array) -> Generator[None, None, Array]:
    """Their slots, the most striking first. It yields after each block of the set's slots.

    A lone instance is one in a cell of space that holds next to none of the `probes`.
    """
    replica, found = render_set.replica, np.arange(0)
    snapshot = replica.snapshot
    crowd, scales = snapshot.spheres(probes, now=True)
    low, high, usual = np.zeros(3, np.float32), np.ones(3, np.float32), np.inf
    if len(probes):
        some = np.sort(crowd[:: len(crowd) // 1024 + 1], axis=0)
        low, high, usual = some[len(some) // 100], some[-1 - len(some) // 100], np.median(scales)
    per_unit = np.float32(_CELLS / max(float((high - low).max()), 1e-30))

    def cells_of(centres: Array) -> Array:
        cells = np.zeros(len(centres), np.intp)
        for axis, start in zip(centres.T, low, strict=True):
            own = ((axis - start) * per_unit + _CELLS).clip(0, 3 * _CELLS - 1)
            cells = cells * (3 * _CELLS) + own.astype(np.intp)
        return cells

    def most_striking(slots: Array) -> Array:
        centres, scales = snapshot.spheres(slots, now=True)
        is_giant = np.broadcast_to(scales > _GIANT * usual, len(slots))
        is_first = one_of_each(cell_keys((centres - low) * (4 * per_unit))) == np.arange(len(slots))
        kept = np.flatnonzero(is_first | is_giant)
        gaps = isolation(np.concatenate([centres[kept], crowd]))[: len(kept)]
        sizes = np.broadcast_to(scales * replica.bounds.model_radius, len(slots))[kept]
        return slots[kept[np.argsort(-gaps - 4 * sizes, kind="stable")[:_MOST_STRAYS]]]

    is_thin = np.bincount(cells_of(crowd), minlength=(3 * _CELLS) ** 3) <= _FEW_PROBES
    for start in range(0, replica.slots.used, BLOCK_SLOTS):
        centres, scales = snapshot.spheres(
            slice(start, min(start + BLOCK_SLOTS, replica.slots.used)), now=True
        )
        is_stray = is_thin.take(cells_of(centres)) | (scales > _GIANT * usual)
        found = np.append(found, shown(render_set, start + np.flatnonzero(is_stray)))
        if len(found) > 16 * _MOST_STRAYS:
            found = most_striking(found)
        yield
    return most_striking(found) if len(found) else found
