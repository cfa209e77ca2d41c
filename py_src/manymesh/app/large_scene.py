"""Takes out of a large scene's first frame what can be done before it, a slice at a time."""

import math
import time
from importlib import import_module
from itertools import chain

from manymesh.formats.steps import Progress, Steps
from manymesh.scene.contents import Contents
from manymesh.scene.heap import Need, room_steps
from manymesh.scene.sets import large
from manymesh.scene.sets.boxes import box_steps, outline_steps

_SLICE_S = 0.1
_FIRST_FRAME_BYTES = 48 * 2**20
_DRAWING = Progress("Drawing", math.nan)


def prepare(contents: Contents) -> Steps[None]:
    """Raises MemoryError for one that cannot fit."""
    (need := Need.of(each.store for each in contents.members.values())).check()
    yield _DRAWING
    for _ in room_steps([_FIRST_FRAME_BYTES + 4 * need.instances]):  # With a map of their slots.
        yield _DRAWING
    import_module("manymesh.render.drafts.rationing")
    camera = contents.camera
    if camera.wants_bounds or camera.orthographic or contents.guides:
        yield from _measure(contents)
    yield _DRAWING


def _measure(contents: Contents) -> Steps[None]:
    until_s = time.monotonic()
    for instances, store, _ in [*contents.members.values()]:
        if instances.shown and store.count > large.MEDIUM_ROWS and not store.motion:
            is_fitted = not contents.camera.placed and store.count > large.LARGE_ROWS
            box = box_steps(store, instances._own_boxes, hidden=False)  # noqa: SLF001
            for done in chain(box, outline_steps(store) if is_fitted else ()):
                if time.monotonic() > until_s:
                    yield Progress(f"Measuring {instances.name}", done)
                    until_s = time.monotonic() + _SLICE_S
