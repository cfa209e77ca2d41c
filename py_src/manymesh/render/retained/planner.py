"""Turns a retained set into draws for one view, and reuses them while nothing has changed."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from manymesh.gpu.word_texture import Scratch
from manymesh.model.transform import Array
from manymesh.render.draw import classes
from manymesh.render.draw.eyes import Eyes
from manymesh.render.draw.payload import Payload
from manymesh.render.draw.routing import Listing, Records, Routes, instanced_variant
from manymesh.render.retained.replica import Replica
from manymesh.render.retained.runs import ClassRuns, class_runs, serial_window, slots_of
from manymesh.render.shading.variant import Style
from manymesh.render.view import Margin, View
from manymesh.scene.reasons import DrawPath

# A margin draws a few instances more, so it is kept to a small part of the view.
_MOST_STEPS = 4.5
_MOST_TURN_RAD = 0.025


class Plan(NamedTuple):
    routes: Routes
    found: list[ClassRuns]


NO_PLAN = Plan(Routes(), [])


class Planner:
    def __init__(self, replica: Replica, style: Style, eyes: Eyes) -> None:
        self.replica, self._style, self._eyes = replica, style, eyes
        self.leaves: Array | None = None  # Those in view; None for all.
        self.plan = NO_PLAN
        self._view: View | None = None
        self._version = -1  # Of the bounds, when they were last culled.
        self._found_for: tuple[int, View, Margin] | None = None
        self._origin = replica.snapshot.origin
        self._eye_slot = eyes.take(self._origin)
        # For all of the set, and for a part of it: what the plan came from, and the plan.
        self._cached: dict[bool, tuple[Any, int, Plan]] = {}
        self._lists: dict[bool, Scratch] = {}  # Likewise, for a many-mesh set.

    def cull(self, view: View) -> bool:
        """Returns whether the leaves were found anew.

        While the view moves in small steps, they are found with a margin of a few such steps, and
        serve until it has moved past that.
        """
        bounds, before = self.replica.bounds, self._view
        if self.serves(view):
            return False
        self._view, self._found_for, wider = view, None, None
        if before and bounds.box and self._version == bounds.version:
            turn_rad, shift = view.margin_from(before)
            steps = min(
                _MOST_STEPS,
                _MOST_TURN_RAD / (turn_rad or 1e-9),
                bounds.leaf_width() / (shift or 1e-9),
            )
            if turn_rad + shift > 0 and steps >= 2:
                wider = Margin(turn_rad * steps, shift * steps)
        used = wider if self.leaves is not None and bounds.leaf_slots > 1 else None
        self.leaves, self._version = bounds.leaves_in(view, used), bounds.version
        if wider and (used or self.leaves is None):  # All of a set is right for any view.
            self._found_for = bounds.version, view, wider
        return True

    def serves(self, view: View) -> bool:
        """Whether the leaves that it has will do for that view."""
        if not self._found_for:
            return False
        version, old_view, margin = self._found_for
        turn_rad, shift = view.margin_from(old_view)
        if version != self.replica.bounds.version or turn_rad > margin[0] or shift > margin[1]:
            return False
        self._view = view
        return True

    def start_compiling(self) -> None:
        """The programs that its first plan will need, so that they all compile side by side."""
        replica, style, snapshot = self.replica, self._style, self.replica.snapshot
        if not replica.gpu or (self.leaves is not None and not len(self.leaves)):
            return
        poses = snapshot.keyframes.table if snapshot.keyframes else None
        for number, count in enumerate(replica.tags.population):
            if count and number >= classes.FIRST_OPAQUE:
                for part in filter(style.draws, replica.models[classes.level_of(number)].drawn):
                    if part.path is DrawPath.INSTANCED:
                        variant = instanced_variant(part, number, style, snapshot.layout, poses)
                        part.batch.start_compiling(variant)

    def show(self, leaves: Array | None) -> None:
        """In place of `cull`: all of the set, or none."""
        self.leaves, self._found_for = leaves, None

    def update(self) -> int:
        """Returns the bytes that it had to send."""
        replica, leaves, sent_bytes = self.replica, self.leaves, 0
        if leaves is not None and not len(leaves):
            self.plan = NO_PLAN
            return 0
        snapshot, window, whole = replica.snapshot, serial_window(replica), leaves is None
        if snapshot.origin != self._origin:  # A set that was empty has chosen one.
            self._eyes.let_go(self._origin)
            self._origin, self._eye_slot = snapshot.origin, self._eyes.take(snapshot.origin)
        source = (
            *(
                window,
                snapshot.layout,
                replica.slots.capacity,
                replica.tags.version + snapshot.choice_version,
                self._eye_slot,
            ),
            None if leaves is None else leaves.tobytes(),
        )
        old_source, old_version, plan = self._cached.get(whole) or (None, 0, NO_PLAN)
        holds_values = plan.routes.per_object or plan.routes.translucent
        if source != old_source or (holds_values and old_version != snapshot.version):
            lists = self._restarted_lists(whole)
            plan = self._build(window, lists)
            self._cached[whole] = source, snapshot.version, plan
            sent_bytes = lists.sent_bytes if lists else 0
        self.plan = plan
        return sent_bytes

    def release(self) -> None:
        self._eyes.let_go(self._origin)
        for lists in self._lists.values():
            lists.release()

    def _restarted_lists(self, whole: bool) -> Scratch | None:
        if self.replica.snapshot.choice is None or not self.replica.gpu:
            return None
        lists = self._lists.setdefault(whole, Scratch(self.replica.gpu.device))
        lists.restart()
        return lists

    def _build(self, window: tuple[int, int], lists: Scratch | None) -> Plan:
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
                if snapshot.keyframes:
                    records = records._replace(poses=snapshot.keyframes.table)
                if lists and snapshot.choice is not None:
                    slots = slots_of(replica, found, window)
                    listed = slots, snapshot.choice.take(slots), replica.gpu.textures()
                    records = records._replace(listing=Listing(*listed, lists))
            routes.instances += found.instances * model.copies
            values = partial(_values, replica, found, window)
            routes.add(model.drawn, found.number, style, records, values)
        return Plan(routes, all_found)

    def _add_faded(self, routes: Routes, slots: Array) -> None:
        """Their class does not say their level of detail."""
        replica = self.replica
        levels = classes.levels(replica.tags.flags.take(slots))
        for level in np.flatnonzero(np.bincount(levels)).tolist():
            model, some = replica.models[level], slots[levels == level]
            routes.instances += len(some) * model.copies
            values = partial(replica.snapshot.payload, some)
            routes.add(model.drawn, classes.SORTED, self._style, None, values)


def _values(replica: Replica, found: ClassRuns, window: tuple[int, int]) -> Payload:
    return replica.snapshot.payload(slots_of(replica, found, window))
