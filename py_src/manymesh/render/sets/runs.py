"""Which slots of a set a view draws, as runs for each class, and at what detail."""

from typing import NamedTuple

import numpy as np

from manymesh.model.choice import ModelChoice
from manymesh.model.transform import Array
from manymesh.render.declarations import SERIAL_MASK
from manymesh.render.draws import classes
from manymesh.render.draws.ranges import expand_runs, merge_rows
from manymesh.render.sets.set import NO_LIMIT, RenderSet
from manymesh.render.sets.tags import count_per_row
from manymesh.render.view import View
from manymesh.scene.feed import Cells
from manymesh.scene.sets.rows import as_indices, take_rows

LOD_HYSTERESIS = 0.1  # A level changes only once the size is this far past its threshold.

# A draw costs about as much as this many triangles, so smaller gaps are drawn through.
_TRIANGLES_PER_DRAW = 600
_TRIANGLES_PER_INSTANCE = 16
_SLOTS_PER_RUN = 1024
_MAX_RUNS = 128
_HEAVY_TRIANGLES = 5000
_RUNS_WHEN_HEAVY = 16


class ClassRuns(NamedTuple):
    number: int
    runs: Array  # (first, count) rows, in slots.
    instances: int
    rung: int = 0  # Of the set's automatic levels.


def classes_of(render_set: RenderSet, slots: Cells) -> Array:
    """What the shader makes of these slots."""
    replica, (oldest, span) = render_set.replica, render_set.window
    numbers = classes.of_flags(replica.tags.flags[slots])
    if render_set.window != NO_LIMIT:
        numbers = numbers * ((replica.snapshot.serials(slots) - oldest & SERIAL_MASK) < span)
    return numbers


def choose_levels(render_set: RenderSet, leaves: Array | None, view: View) -> None:
    """Moves each instance in `leaves` to the level of detail for its height on screen."""
    assert render_set.member
    replica, levels = render_set.replica, render_set.member.levels
    snapshot = replica.snapshot
    slots = slice(0, replica.slots.used) if leaves is None else replica.bounds.slots_in(leaves)
    centres, scales = snapshot.spheres(slots, now=True)
    squared = np.zeros(len(centres), np.float32)
    for axis, eye in enumerate(np.float32(np.subtract(view.eye, snapshot.origin))):  # type: ignore[arg-type, var-annotated]
        offset = centres[:, axis] - eye
        squared += offset * offset
    finest_model = levels[0][0]
    if isinstance(finest_model, ModelChoice) and snapshot.choice is not None:
        sizes = np.ptp(finest_model.boxes, axis=1).max(axis=1).take(snapshot.choice[slots])
    else:
        sizes = np.ptp(finest_model.bounds, axis=0).max()
    px_per_unit = view.px_per_unit(np.sqrt(squared) + np.float32(1e-20))
    size_px = scales * sizes.astype(np.float32) * px_per_unit

    flags = replica.tags.flags[slots]
    finest, coarsest, exact = (np.zeros(len(centres), np.uint8) for _ in range(3))
    for _, below_px in levels[1:]:
        finest += size_px < below_px * (1 - LOD_HYSTERESIS)
        coarsest += size_px < below_px * (1 + LOD_HYSTERESIS)
        exact += size_px < below_px
    level = np.minimum(np.maximum(classes.levels(flags), finest), coarsest)
    # An instance that has never had a level has nothing to hold on to.
    level = np.where(flags & classes.LEVELLED, level, exact)
    chosen = ((level << classes.LEVEL_SHIFT) | classes.LEVELLED) * (flags & classes.ARRIVED)
    replica.tags.change(slots, classes.LEVEL | classes.LEVELLED, chosen)


def class_runs(render_set: RenderSet, leaves: Array | None) -> list[ClassRuns]:
    """Runs that hold every instance of each class within `leaves`, and as few others as pays."""
    replica, models, window = render_set.replica, render_set.models, render_set.window
    used, leaf_slots = replica.slots.used, replica.bounds.leaf_slots
    population = replica.tags.population
    present = [number for number in range(classes.SORTED, len(population)) if population[number]]
    if not present or (leaves is not None and not len(leaves)):
        return []
    is_heavy = len(models) > 1 or models[0].triangles > _HEAVY_TRIANGLES or render_set.deformers
    most_runs = min(max(used // _SLOTS_PER_RUN, _RUNS_WHEN_HEAVY if is_heavy else 1), _MAX_RUNS)

    def breaks(rows: Array, level: int) -> Array:
        """Where skipping the gap after a leaf is worth another draw."""
        cost = (models[level].triangles + _TRIANGLES_PER_INSTANCE) * leaf_slots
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
        slots = replica.bounds.slots_in(as_indices(spanned))
        numbers = classes_of(render_set, slots).reshape(-1, leaf_slots)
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


def slots_of(render_set: RenderSet, found: ClassRuns) -> Array:
    """The instances of a class, one by one."""
    slots = expand_runs(found.runs)
    members: Array = slots[classes_of(render_set, slots) == found.number]
    return members
