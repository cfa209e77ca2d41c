"""Where a dragged instance is, in its parent's space: the same for the page and for its process."""

from collections.abc import Mapping, Sequence

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.store import Store

Pose = Mapping[str, Sequence[float]]  # Its position, and its rotation if the drag turns it.

_PRIORITY = 1_000_000  # An upload budget must not make it lag behind the pointer.


def cells_of(store: Store, id: int) -> Array | None:
    """Its one cell; None if it has been removed."""
    cells, is_alive = store.find(np.array([id], np.int64))
    return cells if is_alive[0] else None


def pose_of(store: Store, cells: Array) -> dict[str, list[float]]:
    position, rotation = store.read("position", cells), store.factors(cells)[0]
    return {"position": position[0].tolist(), "rotation": rotation[0].tolist()}


def put(store: Store, id: int, pose: Pose) -> None:
    """Straight into the store, so that any kind moves as a whole: a segment's end goes along."""
    if (cells := cells_of(store, id)) is not None:
        store.write(cells, {name: FIELDS[name].check([pose[name]]) for name in pose}, _PRIORITY)
