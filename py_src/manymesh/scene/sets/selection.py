"""Puts a selection that was made by hand into a set."""

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.store import Store

_WHOLE_ABOVE = 1 / 64  # Of the rows. Following that many one by one costs more than all at once.


def set_selected(store: Store, selected: Array) -> int:
    """From a flag for each used cell. Returns how many of the living are selected."""
    used, living = slice(0, store.used_cells), store.living_cells()
    before = store.rows("selected", used)
    changed = selected.view(np.uint8) ^ before.view(np.uint8)  # In the page, quicker than `!=`.
    if np.count_nonzero(changed) > store.count * _WHOLE_ABOVE:
        store.write(living, {"selected": selected[living]}, 0)
    else:
        cells = np.flatnonzero(changed)
        cells = cells[store.are_alive(cells)]
        store.write(cells, {"selected": selected[cells]}, 0)
    return int(np.count_nonzero(selected[living]))
