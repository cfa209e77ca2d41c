"""Turns a set into draws for one view, and reuses them while nothing has changed."""

from typing import NamedTuple

import numpy as np

from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.gpu.table import Scratch
from manymesh.model.transform import Array
from manymesh.render.assets.registry import PreparedModel
from manymesh.render.draws import classes
from manymesh.render.draws.eyes import Eyes
from manymesh.render.draws.payload import Payload
from manymesh.render.draws.routing import Listing, Records, Routes, fewest_parts, instanced_variant
from manymesh.render.sets.runs import ClassRuns, class_runs, slots_of
from manymesh.render.sets.set import RenderSet, Rungs
from manymesh.render.sets.snapshot import Snapshot
from manymesh.render.shading.variant import Style
from manymesh.render.view import Margin, View
from manymesh.scene.reasons import DrawPath


class Plan(NamedTuple):
    routes: Routes
    found: list[ClassRuns]


NO_PLAN = Plan(Routes(), [])
UNSEEN_ERROR_PX = 0.5


class SlotValues:
    """Those of some instances, which are gathered again only once the set has changed."""

    def __init__(self, snapshot: Snapshot, slots: Array) -> None:
        self._snapshot, self._all_slots, self._version = snapshot, slots, -1

    def __call__(self) -> Payload:
        if self._version != self._snapshot.version:
            self.slots = self._snapshot.kept(self._all_slots)  # Those of the payload.
            self._payload = self._snapshot.payload(self.slots)
            self._version = self._snapshot.version
        return self._payload


class Planner:
    def __init__(self, render_set: RenderSet, style: Style, eyes: Eyes) -> None:
        self.set, self._style, self._eyes = render_set, style, eyes
        self.leaves: Array | None = None  # Those in view; None for all.
        self.rungs: Rungs | None = None  # Of the set's automatic levels; None for the real mesh.
        self.plan = NO_PLAN
        self._origin = render_set.replica.snapshot.origin
        self._eye_slot = eyes.take(self._origin)
        self._culled_for: object = None
        self._built: tuple[object, Plan] = None, NO_PLAN
        self._lists: Scratch | None = None

    def cull(self, view: View, margin: Margin | None) -> None:
        bounds = self.set.replica.bounds
        if (source := (view, bounds, bounds.version)) != self._culled_for:
            new, old, self._culled_for = bounds.leaves_in(view, margin), self.leaves, source
            is_same = new is not None and old is not None and new.tobytes() == old.tobytes()
            self.leaves = old if is_same else new

    def show(self, leaves: Array | None) -> None:
        """In place of `cull`: all of the set, or none."""
        self.leaves, self._culled_for = leaves, None

    def choose(self, view: View, error_px: float = UNSEEN_ERROR_PX) -> bool:
        """Among the set's automatic levels. Returns whether it now has others."""
        before, self.rungs = self.rungs, self.set.detail.rungs_for(view, error_px)
        return bool(self.rungs != before)

    def start_compiling(self) -> None:
        """The programs that its first plan will need, so that they all compile side by side."""
        replica, style = self.set.replica, self._style
        if not replica.gpu or (self.leaves is not None and not len(self.leaves)):
            return
        about = style, replica.gpu.layout, self._modules, replica.gpu.is_listed
        for number, count in enumerate(replica.tags.population):
            if count and number >= classes.FIRST_OPAQUE:
                model = self.set.models[classes.level_of(number)]
                for part in filter(style.draws, fewest_parts(model, number, style)):
                    if part.path is DrawPath.INSTANCED:
                        part.batch.start_compiling(instanced_variant(part, number, *about))

    def update(self) -> int:
        """Returns the bytes that it had to send."""
        replica, leaves = self.set.replica, self.leaves
        if leaves is not None and not len(leaves):
            self.plan = NO_PLAN
            return 0
        snapshot, gpu, sent_bytes = replica.snapshot, replica.gpu, 0
        if snapshot.origin != self._origin:  # A set that was empty has chosen one.
            self._eyes.let_go(self._origin)
            self._origin, self._eye_slot = snapshot.origin, self._eyes.take(snapshot.origin)
        source = (
            *(replica, gpu, gpu and gpu.version, self._eye_slot, self.set.window),
            self.set.code_version,
            self.set.detail and (self.set.detail.ladder, self.rungs),
            replica.tags.version + snapshot.choice_version,
            None if leaves is None else leaves.tobytes(),
        )
        if source != self._built[0]:
            if gpu and gpu.is_listed:
                self._lists = self._lists or Scratch(gpu.device)
                self._lists.restart()
            self._built = source, self._build()
            sent_bytes = self._lists.sent_bytes if self._lists else 0
        self.plan = self._built[1]
        return sent_bytes

    def release(self) -> None:
        self._eyes.let_go(self._origin)
        if self._lists:
            self._lists.release()

    def _build(self) -> Plan:
        render_set, style, routes = self.set, self._style, Routes()
        snapshot, gpu = render_set.replica.snapshot, render_set.replica.gpu
        all_found = class_runs(render_set, self.leaves)
        if (detail := render_set.detail) and self.rungs:
            all_found = [each for found in all_found for each in detail.split(found, self.rungs)]
        for found in all_found:
            levels = [detail.models[found.rung]] if found.rung else render_set.models
            if found.number == classes.SORTED:
                if not style.depth_only:
                    self._add_faded(routes, levels, slots_of(render_set, found))
                continue
            model, records = levels[classes.level_of(found.number)], None
            is_plain = gpu and not (gpu.is_listed or model.has_loose_parts)
            slots = found.runs[:0, 0] if is_plain else slots_of(render_set, found)
            if gpu:
                listing = None
                if self._lists and gpu.is_listed:
                    models = None if snapshot.choice is None else snapshot.choice.take(slots)
                    listing = Listing(slots, models, self._lists)
                how = gpu.layout, self._modules, self._code, gpu.vertex_array, self._eye_slot
                records = Records(*how, found.runs, found.instances, render_set.window, listing)
            routes.instances += found.instances * model.copies
            parts = fewest_parts(model, found.number, style)
            routes.add(parts, found.number, style, records, SlotValues(snapshot, slots))
        return Plan(routes, all_found)

    def _add_faded(self, routes: Routes, models: list[PreparedModel], slots: Array) -> None:
        """Their class does not say their level of detail."""
        replica = self.set.replica
        levels = classes.levels(replica.tags.flags.take(slots))
        for level in np.flatnonzero(np.bincount(levels)).tolist():
            model, some = models[level], slots[levels == level]
            routes.instances += len(some) * model.copies
            values = SlotValues(replica.snapshot, some)
            routes.add(model.drawn, classes.SORTED, self._style, None, values)

    @property
    def _modules(self) -> tuple[Module, ...]:
        return tuple(each for deformer in self.set.deformers for each in deformer.modules)

    def _code(self, program: Program) -> bytes:
        assert self.set.replica.gpu
        return self.set.replica.gpu.code(program) + self.set.code(program)
