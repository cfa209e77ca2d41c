"""Which slots of a retained set a view draws, as runs for each class, and at what detail."""

from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draw.payload import SERIAL_SHIFT
from manymesh.render.retained import tags
from manymesh.render.retained.resident import Resident
from manymesh.render.upload.pending import merge_rows
from manymesh.render.view import View
from manymesh.scene.store import FIRST_ID

LOD_HYSTERESIS = 0.1  # A level changes only once the size is this far past its threshold.

# A draw costs about as much as this many triangles, so smaller gaps are drawn through.
_TRIANGLES_PER_DRAW = 600
_TRIANGLES_PER_INSTANCE = 16
_SLOTS_PER_RUN = 1024
_MAX_RUNS = 128
_HEAVY_TRIANGLES = 5000
_RUNS_WHEN_HEAVY = 16

NO_LIMIT = (0, tags.SERIAL_MASK + 1)


class ClassRuns(NamedTuple):
    number: int
    runs: Array  # (first, count) rows, in slots.
    instances: int


def serial_window(resident: Resident) -> tuple[int, int]:
    """The draw limit, as the oldest serial number and how many after it are drawn."""
    limit = resident.instances.draw_limit
    if limit is None or limit >= resident.store.count:
        return NO_LIMIT
    ids = resident.store.ids
    oldest = int(ids[0])
    return (oldest - FIRST_ID) & tags.SERIAL_MASK, min(int(ids[limit]) - oldest, NO_LIMIT[1])


def classes_of(words: Array, window: tuple[int, int]) -> Array:
    """What the shader makes of these tags."""
    classes = words.astype(np.uint8) & tags.CLASS_MASK
    if window != NO_LIMIT:
        classes *= (((words >> SERIAL_SHIFT) - np.uint32(window[0])) & tags.SERIAL_MASK) < window[1]
    return classes


def choose_levels(resident: Resident, leaves: Array | None, view: View) -> None:
    """Moves each instance in `leaves` to the level of detail for its height on screen."""
    snapshot, levels = resident.snapshot, resident.instances._levels
    slots = slice(0, resident.slots.used) if leaves is None else resident.chunks.slots_in(leaves)
    centres, scales = snapshot.spheres(slots)
    squared = np.zeros(len(scales), np.float32)
    for axis, eye in enumerate(np.float32(np.subtract(view.eye, snapshot.origin))):  # type: ignore[arg-type, var-annotated]
        offset = centres[:, axis] - eye
        squared += offset * offset
    low, high = levels[0][0].bounds
    size_px = scales * np.float32((high - low).max() * view.focal_px)
    size_px /= np.sqrt(squared) + np.float32(1e-30)

    flags = resident.tags.flags[slots]
    finest, coarsest, exact = (np.zeros(len(scales), np.uint8) for _ in range(3))
    for _, below_px in levels[1:]:
        finest += size_px < below_px * (1 - LOD_HYSTERESIS)
        coarsest += size_px < below_px * (1 + LOD_HYSTERESIS)
        exact += size_px < below_px
    level = np.minimum(np.maximum((flags & tags.LEVEL) >> tags.LEVEL_SHIFT, finest), coarsest)
    # An instance that has never had a level has nothing to hold on to.
    level = np.where(flags & tags.LEVELLED, level, exact)
    chosen = ((level << tags.LEVEL_SHIFT) | tags.LEVELLED) * (flags & tags.ARRIVED)
    resident.tags.change(slots, tags.LEVEL | tags.LEVELLED, chosen)


def class_runs(
    resident: Resident, leaves: Array | None, window: tuple[int, int]
) -> list[ClassRuns]:
    """Runs that hold every instance of each class within `leaves`, and as few others as pays."""
    used, leaf_slots = resident.slots.used, resident.chunks.leaf_slots
    population = resident.tags.population
    present = [number for number in range(tags.SORTED, len(population)) if population[number]]
    if not present or (leaves is not None and not len(leaves)):
        return []
    most_runs = min(max(used // _SLOTS_PER_RUN, 1), _MAX_RUNS)
    if len(resident.models) > 1 or resident.models[0].triangles > _HEAVY_TRIANGLES:
        most_runs = max(most_runs, _RUNS_WHEN_HEAVY)

    def breaks(rows: Array, level: int) -> Array:
        """Where skipping the gap after a leaf is worth another draw."""
        cost = (resident.models[level].triangles + _TRIANGLES_PER_INSTANCE) * leaf_slots
        steps = rows[1:] - rows[:-1]
        worth: Array = steps > 1 + _TRIANGLES_PER_DRAW // cost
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

    leaves, run_of_leaf = expand_runs(leaf_runs)
    words = resident.tags.words.reshape(-1, leaf_slots).take(leaves, axis=0)
    classes = classes_of(words, window)
    found = []
    for number in present:
        members = classes == number
        if count := int(np.count_nonzero(members)):
            holds = np.flatnonzero(members if leaf_slots == 1 else _any_per_row(members))
            rows, run = leaves.take(holds), run_of_leaf.take(holds)
            split = (run[1:] != run[:-1]) | breaks(rows, max(number - tags.FIRST_OPAQUE, 0) // 2)
            found.append(ClassRuns(number, in_slots(merge_rows(rows, split)), count))
    return found


def _any_per_row(mask: Array) -> Array:
    """`mask.any(axis=1)` for rows of 32, read eight at a time."""
    first, second, third, fourth = mask.view(np.uint64).T
    result: Array = (first | second | third | fourth) != 0
    return result


def expand_runs(runs: Array) -> tuple[Array, Array]:
    """Every index in the (first, count) runs, and the run that each is in."""
    firsts, counts = runs.T.astype(np.intp)
    run_of_index = np.repeat(np.arange(len(runs)), counts)
    jumps = firsts - (np.cumsum(counts) - counts)
    return np.arange(len(run_of_index)) + jumps.take(run_of_index), run_of_index


def slots_of(resident: Resident, found: ClassRuns, window: tuple[int, int]) -> Array:
    """The instances of a class, one by one."""
    slots, _ = expand_runs(found.runs)
    members: Array = slots[classes_of(resident.tags.words.take(slots), window) == found.number]
    return members
