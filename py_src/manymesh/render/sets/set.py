"""One set of instances, as a renderer has it. Retained, queued or riding, they are all this."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.program import Program
from manymesh.model.transform import Array
from manymesh.render import due
from manymesh.render.assets.registry import PreparedModel
from manymesh.render.declarations import SERIAL_MASK
from manymesh.render.deform.deformer import Deformer
from manymesh.render.sets.replica import Replica
from manymesh.render.sets.upkeep import MOST_SLOTS_TO_LAY_OUT, Upkeep
from manymesh.render.shading.variant import Style
from manymesh.scene.contents import Member
from manymesh.scene.feed import RowChange
from manymesh.scene.sets.store import FIRST_ID, Store

if TYPE_CHECKING:
    from manymesh.render.sets.posed import Overlaid

_SORT_FROM_INSTANCES = 2048
_SORT_FROM_INSTANCES_WITH_LOD = 64
NO_LIMIT = (0, SERIAL_MASK + 1)


class Viewer(Protocol):
    """A view that draws a set."""

    style: Style

    def note_new_values(self, render_set: "RenderSet") -> int:
        """Returns what that makes due."""

    def drop(self, render_set: "RenderSet") -> None: ...


class Rungs(NamedTuple):
    """A view's choice among a set's automatic levels: a byte for each chunk of so many slots."""

    of_chunk: bytes
    chunk_slots: int


class RenderSet:
    """It reads a store, and hears of its edits. The store may stand for the scene's own."""

    def __init__(
        self,
        rank: int,
        store: Store,
        models: list[PreparedModel],
        pivot: Array | None,
        culling: bool,
        deformers: Sequence[Deformer] = (),
        simplify_from: float = math.inf,
    ) -> None:
        """`rank` settles the order of draws that are otherwise alike. `models` are by level."""
        self.rank, self.models, self.deformers = rank, models, deformers
        self.upkeep = Upkeep(models, bool(deformers))
        sort_from = _SORT_FROM_INSTANCES if culling else math.inf
        if culling and self.upkeep.prefers_plain:  # Unless it could not be sorted later.
            sort_from = MOST_SLOTS_TO_LAY_OUT
        sort_from = _SORT_FROM_INSTANCES_WITH_LOD if len(models) > 1 else sort_from
        sort_from = min(sort_from, max(simplify_from, _SORT_FROM_INSTANCES_WITH_LOD))
        self.simplify_from = simplify_from  # With so many slots, it wants automatic levels.
        self.detail: Any = None  # A Detail, once it has them.
        radii = reduce(np.maximum, [model.radii for model in models])
        self.replica = Replica(store, pivot, radii, deformers, sort_from)
        self.replica.add(store.living_cells(), 0)
        self.draws: dict[Viewer, Any] = {}  # A Planner for each view.
        self.member: Member | None = None  # Unless it is queued.
        self.inlet: Any = self  # Whatever is first to hear of the scene's edits.
        self.overlays: Sequence[Overlaid] = ()  # They work out values that follow from others.
        self.name = ""
        self.is_shown = False  # As of the last frame.
        self.is_immediate = self.is_culled = True
        self.window = NO_LIMIT  # The draw limit: the oldest serial number, and how many after it.
        self.first_record_bytes = 0  # What a budget has to cover. A record may widen later.
        self.last_served_frame = 0
        self.device: Device | None = None  # Unless every instance is drawn by itself.
        self._drawn_for: object = None
        self._bounded_for: tuple[object, ...] = ()
        self.code_version = 0  # The sum of its deformers'.
        self.poses = 0  # How many of its snapshot's versions have come from the time alone.
        self._posed_for: dict[int, tuple[int, int]] = {}
        self._values_version = -1

    def note(self, change: RowChange) -> None:
        self.replica.note(change)
        if self.upkeep.successor:
            self.upkeep.successor.note(change)
        for deformer in self.deformers:
            deformer.note(change)

    def use_gpu(self, device: Device | None) -> None:
        if device is not self.device:
            self.device = device
            self.upkeep.abandon()
            self.replica.use_gpu(device)
            for deformer in self.deformers:
                deformer.release()

    def hide(self) -> None:
        self.is_shown, self._drawn_for, self._bounded_for = False, None, ()
        self.upkeep.abandon()
        for viewer in list(self.draws):
            viewer.drop(self)

    def reshape(self) -> int:
        """Comes before a commit, if its replica `is_reshaped`. Returns the bytes resent."""
        resent_bytes, replica = self.replica.reshape(), self.replica
        self.first_record_bytes = self.first_record_bytes or replica.record_bytes
        return resent_bytes

    def mark_uploads(self) -> bool:
        """Tints what waits and what was just sent, if `sent` is kept. Returns whether any is."""
        replica = self.replica
        pending = replica.backlog.bits if replica.backlog and replica.sent else None
        return replica.tags.mark(pending, replica.sent.rows() if replica.sent else slice(0, 0))

    def deform(self, time: float, allowance_bytes: float, is_paced: bool) -> tuple[int, int]:
        """Returns the bytes that its deformers sent, and what they have made due."""
        sent_bytes, raised, code_version, replica = 0, 0, 0, self.replica
        for number, deformer in enumerate(self.deformers):
            left_bytes = allowance_bytes - sent_bytes
            left_bytes = min(left_bytes, deformer.paced_bytes) if is_paced else left_bytes
            sent_bytes += deformer.advance(time, self.device, left_bytes)
            pose, reach = self._posed_for.get(number, (-1, deformer.first_reach_version))
            self._posed_for[number] = deformer.pose_version, deformer.reach_version
            if deformer.reach_version != reach and replica.slots.used:
                replica.bounds.touch(slice(0, replica.slots.used))
                raised |= due.BOUNDS
            if deformer.toggled is not None:
                self.overlays[number].publish(["visible"], deformer.toggled, 0)
                raised |= self.what_is_due()
            if deformer.pose_version != pose:
                self._values_version = replica.snapshot.version = replica.snapshot.version + 1
                self.poses += deformer.follows_time
                raised |= due.BOUNDS * self.upkeep.has_levels
                for viewer in self.draws:
                    raised |= viewer.note_new_values(self)
            code_version += deformer.code_version
        if code_version != self.code_version:
            self.code_version, raised = code_version, raised | due.DRAWS
        return sent_bytes, raised

    def code(self, program: Program) -> bytes:
        """Gives a program the set's number, and its deformers' tables."""
        number = program.uniform("mm_set_number", (self.replica.snapshot.set_number,))
        return number + b"".join([each.code(program) for each in self.deformers])

    def what_is_due(self) -> int:
        """After a commit. For most edits it is nothing, and the last frame's commands will do."""
        replica, raised = self.replica, 0
        snapshot, bounds, gpu = replica.snapshot, replica.bounds, replica.gpu
        if snapshot.version != self._values_version:
            self._values_version = snapshot.version
            for viewer in self.draws:
                raised |= viewer.note_new_values(self)
        is_searched = self.upkeep.has_levels
        for planner in self.draws.values():
            is_searched |= planner.leaves is not None
        version = bounds.version if is_searched else bounds.box_version
        is_ignored = self.upkeep.is_unbounded and not self.upkeep.has_levels
        bounded_for = replica, is_searched, None if is_ignored else version
        if bounded_for != self._bounded_for:
            self._bounded_for, raised = bounded_for, raised | due.BOUNDS
        drawn_for = replica, replica.tags.version + snapshot.choice_version, gpu and gpu.version
        if drawn_for != self._drawn_for:
            self._drawn_for, raised = drawn_for, raised | due.DRAWS
        return raised

    def prepare_draws(self, view_mode: str | None) -> int:
        """Settles the draw limit, and whether the shader reads the tags. Returns the bytes sent."""
        replica, tags, self.window = self.replica, self.replica.tags, NO_LIMIT
        instances = self.member.instances if self.member else None
        if instances and (limit := instances.draw_limit) is not None and limit < len(instances):
            oldest = int(instances.ids[0])
            span = min(int(instances.ids[limit]) - oldest, NO_LIMIT[1])
            self.window = (oldest - FIRST_ID) & SERIAL_MASK, span
        if not replica.gpu:
            return 0
        if not tags.are_read and (
            max(tags.population[1:]) not in (0, replica.slots.used)
            or (
                self.window != NO_LIMIT
                or view_mode == "uploads"
                or self.deformers
                or len(self.models) > 1
            )
            or any(part.batch.needs_serial for part in self.models[0].drawn)
            or any(viewer.style.tells_instances_apart for viewer in self.draws)
        ):
            tags.are_read = True
            replica.gpu.fit(replica.committed_slots)
        return replica.gpu.send_tags()
