"""Data of two columns lies at z = 0. Where y is up, a view from the top would see only its edge."""

from typing import Any

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.sets.boxes import outline_of

_LEAST_WIDTH_PER_THICKNESS = 4


def face_flat_data(scene: Any) -> None:
    """Turns a camera that looks straight down at the edge of such data, so that it sees a plan."""
    camera = scene.camera
    if camera.axes()[2] != (0, 1, 0) or camera.up != "y" or (box := scene.bounds()) is None:
        return
    from manymesh.scene.sets.lines import LineSet  # Most scenes never get here.

    sets = (each for each in scene.sets if each.shown and len(each))
    found = [each.bounds() if isinstance(each, LineSet) else _places(each) for each in sets]
    places = [each for each in found if each is not None]
    if places and not any(each[:, 2].any() for each in places):
        spread = np.ptp(np.concatenate(places)[:, :2], axis=0)
        if spread.min() > _LEAST_WIDTH_PER_THICKNESS * np.ptp(box[:, 2]):
            camera.view("front")


def _places(instances: Any) -> Array:
    store = instances._store  # noqa: SLF001 (reading `position` would widen a large set's)
    outline = outline_of(store)
    is_whole = outline is None or not len(outline)
    places: Array = store.read("position", store.living_cells() if is_whole else outline)
    return places
