"""Turns a retained set into draws for one view, and reuses them while nothing has changed."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.draw import classes
from manymesh.render.draw.encoding import Style
from manymesh.render.draw.eyes import Eyes
from manymesh.render.draw.payload import Payload
from manymesh.render.draw.routing import Records, Routes
from manymesh.render.retained.replica import Replica
from manymesh.render.retained.runs import ClassRuns, class_runs, serial_window, slots_of


class Plan(NamedTuple):
    routes: Routes
    found: list[ClassRuns]


NO_PLAN = Plan(Routes(), [])


class Planner:
    def __init__(self, replica: Replica, style: Style, eyes: Eyes) -> None:
        self.replica, self._style, self._eyes = replica, style, eyes
        self.leaves: Array | None = None  # Those in view; None for all.
        self.plan = NO_PLAN
        self._origin = replica.snapshot.origin
        self._eye_slot = eyes.take(self._origin)
        # For all of the set, and for a part of it: what the plan came from, and the plan.
        self._cached: dict[bool, tuple[Any, int, Plan]] = {}

    def update(self) -> None:
        replica, leaves = self.replica, self.leaves
        if leaves is not None and not len(leaves):
            self.plan = NO_PLAN
            return
        snapshot, window, whole = replica.snapshot, serial_window(replica), leaves is None
        if snapshot.origin != self._origin:  # A set that was empty has chosen one.
            self.release()
            self._origin, self._eye_slot = snapshot.origin, self._eyes.take(snapshot.origin)
        source = (
            *(
                window,
                snapshot.layout,
                replica.slots.capacity,
                replica.tags.version,
                self._eye_slot,
            ),
            None if leaves is None else leaves.tobytes(),
        )
        old_source, old_version, plan = self._cached.get(whole) or (None, 0, NO_PLAN)
        holds_values = plan.routes.per_object or plan.routes.translucent
        if source != old_source or (holds_values and old_version != snapshot.version):
            plan = self._build(window)
            self._cached[whole] = source, snapshot.version, plan
        self.plan = plan

    def release(self) -> None:
        self._eyes.let_go(self._origin)

    def _build(self, window: tuple[int, int]) -> Plan:
        replica, style, routes = self.replica, self._style, Routes()
        snapshot, all_found = replica.snapshot, class_runs(replica, self.leaves, window)
        for found in all_found:
            if found.number == classes.SORTED:
                if not style.depth_only:
                    self._add_faded(routes, slots_of(replica, found, window))
                continue
            model, records = replica.models[classes.level_of(found.number)], None
            if replica.gpu:
                where = found.runs, found.instances, self._eye_slot, window
                records = Records(snapshot.layout, replica.gpu.vertex_array, *where)
            routes.instances += found.instances * model.copies
            values = partial(_values, replica, found, window)
            routes.add(model.parts, found.number, style, records, values)
        return Plan(routes, all_found)

    def _add_faded(self, routes: Routes, slots: Array) -> None:
        """Their class does not say their level of detail."""
        replica = self.replica
        levels = classes.levels(replica.tags.flags.take(slots))
        for level in np.flatnonzero(np.bincount(levels)).tolist():
            model, some = replica.models[level], slots[levels == level]
            routes.instances += len(some) * model.copies
            values = partial(replica.snapshot.payload, some)
            routes.add(model.parts, classes.SORTED, self._style, None, values)


def _values(replica: Replica, found: ClassRuns, window: tuple[int, int]) -> Payload:
    return replica.snapshot.payload(slots_of(replica, found, window))
