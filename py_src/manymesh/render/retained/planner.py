"""Turns a retained set into draws for a view, and reuses them while nothing has changed."""

from typing import Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.assets.batch import Variant
from manymesh.render.draw.fallback import Loose, Style
from manymesh.render.draw.submit import PartDraw
from manymesh.render.retained import tags
from manymesh.render.retained.resident import Resident
from manymesh.render.retained.runs import (
    ClassRuns,
    choose_levels,
    class_runs,
    serial_window,
    slots_of,
)
from manymesh.render.view import View
from manymesh.scene.reasons import DrawPath

# Bounds for this many moved instances cost more than drawing them all. A set that moves so for
# several frames running is drawn whole until it rests.
_RESTLESS_SLOTS = 16_384
_RESTLESS_FRAMES = 3
_NOTHING_CACHED: tuple[Any, Any, None] = (None, None, None)


class Plan(NamedTuple):
    draws: list[PartDraw]
    per_object: list[Loose]
    translucent: list[Loose]
    instances: int
    found: list[ClassRuns]


class Planner:
    def __init__(self, resident: Resident) -> None:
        self.resident = resident
        self._cached: dict[int, tuple[Any, Any, Plan]] = {}  # By view: two keys and the plan.
        self._moved = (0, 0, 0)  # The last frame and version seen, and the frames of movement.

    def forget(self) -> None:
        self._cached.clear()

    def has_bounds(self, frame: int) -> bool:
        """Brings the bounds up to date, unless the set is too restless for that to pay."""
        chunks = self.resident.chunks
        if chunks.stale:
            last_frame, last_version, streak = self._moved
            version = self.resident.snapshot.version
            if frame != last_frame:
                moving = version != last_version and chunks.stale_slots > _RESTLESS_SLOTS
                streak = (streak * (frame == last_frame + 1) + 1) * moving
                self._moved = frame, version, streak
            if streak >= _RESTLESS_FRAMES:
                return False
            chunks.refresh()
        return True

    def plan(
        self, number: int, view: View, main_view: View, culling: bool, style: Style, frame: int
    ) -> Plan:
        """`number` tells the frame's views apart. Levels of detail follow the main view."""
        resident = self.resident
        snapshot, has_lod = resident.snapshot, len(resident.models) > 1
        culling = culling and self.has_bounds(frame)
        window = serial_window(resident)
        setting = style, window, snapshot.layout, resident.slots.capacity
        seen_from = view.key if culling else None, main_view.key if has_lod else None
        old_key, old_content, plan = self._cached.get(number) or _NOTHING_CACHED
        if plan and old_key == (setting, seen_from, snapshot.version, resident.tags.version):
            return plan

        leaves = resident.chunks.leaves_in(view) if culling else None
        if has_lod and (leaves is None or len(leaves)):
            choose_levels(resident, leaves, main_view)
        versions = snapshot.version, resident.tags.version
        content = setting, versions[1], None if leaves is None else leaves.tobytes()
        holds_values = plan and (plan.per_object or plan.translucent)
        if not plan or content != old_content or (holds_values and old_key[2] != versions[0]):
            plan = self._build(leaves, window, style)
        self._cached[number] = (setting, seen_from, *versions), content, plan
        return plan

    def _build(self, leaves: Array | None, window: tuple[int, int], style: Style) -> Plan:
        resident = self.resident
        snapshot = resident.snapshot
        draws: list[PartDraw] = []
        per_object: list[Loose] = []
        translucent: list[Loose] = []
        instances = 0
        all_found = class_runs(resident, leaves, window)
        for found in all_found:
            if found.number == tags.SORTED:
                if "DEPTH_ONLY" not in style.defines:
                    instances += self._add_faded(slots_of(resident, found, window), translucent)
                continue
            level, mirrored = divmod(found.number - tags.FIRST_OPAQUE, 2)
            model, payload = resident.models[level], None
            instances += found.instances * model.copies
            for part in filter(style.draws, model.parts):
                if part.path is DrawPath.INSTANCED and resident.gpu:
                    placed = part.placements is not None
                    winding = bool(mirrored) != part.mirrored
                    select = ("mm_select", (found.number, *window, 0))
                    draw = PartDraw(
                        part,
                        part.batch.pipeline(
                            Variant(snapshot.layout, style.defines, winding, placed)
                        ),
                        resident.gpu.vertex_array(part),
                        snapshot.origin,
                        found.instances * part.copies,
                        found.runs,
                        uniforms=(select, *style.tint(part.path, part.batch)),
                    )
                    draws.append(draw)
                    continue
                if payload is None:
                    payload = snapshot.payload(slots_of(resident, found, window))
                (translucent if part.path is DrawPath.SORTED else per_object).append(
                    (part, payload)
                )
        return Plan(draws, per_object, translucent, instances, all_found)

    def _add_faded(self, slots: Array, translucent: list[Loose]) -> int:
        """Instances with an alpha of their own take every part of their level to be sorted."""
        resident, instances = self.resident, 0
        levels = (resident.tags.flags.take(slots) & tags.LEVEL) >> tags.LEVEL_SHIFT
        for level in np.flatnonzero(np.bincount(levels)).tolist():
            model, payload = (
                resident.models[level],
                resident.snapshot.payload(slots[levels == level]),
            )
            translucent += [(part, payload) for part in model.parts]
            instances += payload.size * model.copies
        return instances
