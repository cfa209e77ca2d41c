"""Which slots of a retained set a view draws, as runs for each class, and at what detail."""

from typing import NamedTuple

import numpy as np

from manymesh.model.choice import ModelChoice
from manymesh.model.transform import Array
from manymesh.render.declarations import CLASS_MASK, SERIAL_MASK, SERIAL_SHIFT
from manymesh.render.draw import classes
from manymesh.render.retained.replica import Replica
from manymesh.render.retained.slots import take_rows
from manymesh.render.retained.tags import count_per_row
from manymesh.render.upload.pending import expand_runs, merge_rows
from manymesh.render.view import View
from manymesh.scene.sets.store import FIRST_ID

LOD_HYSTERESIS = 0.1  # A level changes only once the size is this far past its threshold.

# A draw costs about as much as this many triangles, so smaller gaps are drawn through.
_TRIANGLES_PER_DRAW = 600
_TRIANGLES_PER_INSTANCE = 16
_SLOTS_PER_RUN = 1024
_MAX_RUNS = 128
_HEAVY_TRIANGLES = 5000
_RUNS_WHEN_HEAVY = 16

NO_LIMIT = (0, SERIAL_MASK + 1)


class ClassRuns(NamedTuple):
    number: int
    runs: Array  # (first, count) rows, in slots.
    instances: int


def serial_window(replica: Replica) -> tuple[int, int]:
    """The draw limit, as the oldest serial number and how many after it are drawn."""
    limit = replica.instances.draw_limit
    if limit is None or limit >= len(replica.instances):
        return NO_LIMIT
    ids = replica.instances.ids
    oldest = int(ids[0])
    return (oldest - FIRST_ID) & SERIAL_MASK, min(int(ids[limit]) - oldest, NO_LIMIT[1])


def classes_of(words: Array, window: tuple[int, int]) -> Array:
    """What the shader makes of these tags."""
    numbers = words.astype(np.uint8) & CLASS_MASK
    if window != NO_LIMIT:
        numbers *= (((words >> SERIAL_SHIFT) - np.uint32(window[0])) & SERIAL_MASK) < window[1]
    return numbers


def choose_levels(replica: Replica, leaves: Array | None, view: View) -> None:
    """Moves each instance in `leaves` to the level of detail for its height on screen."""
    snapshot, levels = replica.snapshot, replica.levels
    slots = slice(0, replica.slots.used) if leaves is None else replica.bounds.slots_in(leaves)
    keyframes = snapshot.keyframes
    centres, scales = keyframes.spheres(snapshot, slots) if keyframes else snapshot.spheres(slots)
    squared = np.zeros(len(scales), np.float32)
    for axis, eye in enumerate(np.float32(np.subtract(view.eye, snapshot.origin))):  # type: ignore[arg-type, var-annotated]
        offset = centres[:, axis] - eye
        squared += offset * offset
    finest_model = levels[0][0]
    if isinstance(finest_model, ModelChoice) and snapshot.choice is not None:
        sizes = np.ptp(finest_model.boxes, axis=1).max(axis=1).take(snapshot.choice[slots])
    else:
        sizes = np.ptp(finest_model.bounds, axis=0).max()
    size_px = scales * sizes.astype(np.float32)
    size_px *= view.px_per_unit(np.sqrt(squared) + np.float32(1e-20))

    flags = replica.tags.flags[slots]
    finest, coarsest, exact = (np.zeros(len(scales), np.uint8) for _ in range(3))
    for _, below_px in levels[1:]:
        finest += size_px < below_px * (1 - LOD_HYSTERESIS)
        coarsest += size_px < below_px * (1 + LOD_HYSTERESIS)
        exact += size_px < below_px
    level = np.minimum(np.maximum(classes.levels(flags), finest), coarsest)
    # An instance that has never had a level has nothing to hold on to.
    level = np.where(flags & classes.LEVELLED, level, exact)
    chosen = ((level << classes.LEVEL_SHIFT) | classes.LEVELLED) * (flags & classes.ARRIVED)
    replica.tags.change(slots, classes.LEVEL | classes.LEVELLED, chosen)


def class_runs(replica: Replica, leaves: Array | None, window: tuple[int, int]) -> list[ClassRuns]:
    """Runs that hold every instance of each class within `leaves`, and as few others as pays."""
    used, leaf_slots = replica.slots.used, replica.bounds.leaf_slots
    population = replica.tags.population
    present = [number for number in range(classes.SORTED, len(population)) if population[number]]
    if not present or (leaves is not None and not len(leaves)):
        return []
    most_runs = min(max(used // _SLOTS_PER_RUN, 1), _MAX_RUNS)
    if len(replica.models) > 1 or replica.models[0].triangles > _HEAVY_TRIANGLES:
        most_runs = max(most_runs, _RUNS_WHEN_HEAVY)

    def breaks(rows: Array, level: int) -> Array:
        """Where skipping the gap after a leaf is worth another draw."""
        cost = (replica.models[level].triangles + _TRIANGLES_PER_INSTANCE) * leaf_slots
        steps = rows[1:] - rows[:-1]
        worth: Array = steps > 1
        if replica.snapshot.choice is not None:  # Its instances are listed one by one.
            return worth
        worth = steps > 1 + _TRIANGLES_PER_DRAW // cost
        if np.count_nonzero(worth) >= most_runs:
            worth = steps > np.partition(steps, -most_runs)[-most_runs]
        return worth

    def in_slots(leaf_runs: Array) -> Array:
        runs: Array = leaf_runs * np.int32(leaf_slots)
        runs[-1, 1] = min(runs[-1, 1], used - runs[-1, 0])
        return runs

    if leaves is None:
        leaf_runs = np.array([[0, -(-used // leaf_slots)]], np.int32)
    else:
        leaf_runs = merge_rows(leaves, breaks(leaves, 0))
    if population[present[0]] == used and window == NO_LIMIT:
        runs = in_slots(leaf_runs)
        return [ClassRuns(present[0], runs, int(runs[:, 1].sum()))]

    spanned = slice(0, leaf_runs.item(1)) if leaves is None else expand_runs(leaf_runs)
    numbers = None
    if leaf_slots == 1 or window != NO_LIMIT:
        numbers = classes_of(take_rows(replica.tags.words.reshape(-1, leaf_slots), spanned), window)
    found = []
    for number in present:
        if numbers is None:
            counts = take_rows(replica.tags.counts_by_leaf(number), spanned)
        else:
            counts = count_per_row(numbers == number)
        if len(rows := counts.nonzero()[0]):
            rows = rows if isinstance(spanned, slice) else spanned.take(rows)
            run = np.searchsorted(leaf_runs[:, 0], rows, side="right")
            split = (run[1:] != run[:-1]) | breaks(rows, classes.level_of(number))
            found.append(ClassRuns(number, in_slots(merge_rows(rows, split)), int(counts.sum())))
    return found


def slots_of(replica: Replica, found: ClassRuns, window: tuple[int, int]) -> Array:
    """The instances of a class, one by one."""
    slots = expand_runs(found.runs)
    members: Array = slots[classes_of(replica.tags.words.take(slots), window) == found.number]
    return members
