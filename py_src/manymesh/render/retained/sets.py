"""A renderer's replicas of all a scene's sets. A frame visits only those that have changed."""

import math
from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from manymesh.gpu.uploader import Uploader
from manymesh.model.transform import Array
from manymesh.render.assets.registry import Lease, ModelHandle, PreparedPart, Registry
from manymesh.render.retained.buffers import SetBuffers
from manymesh.render.retained.overview import Overview
from manymesh.render.retained.replica import Replica
from manymesh.render.retained.upkeep import Upkeep
from manymesh.render.stats import FrameStats
from manymesh.render.upload.budget import share_budget
from manymesh.render.view import View
from manymesh.scene.contents import Contents, Member, Skipped
from manymesh.scene.feed import RowChange, RowsAdded, RowsWritten
from manymesh.scene.reasons import Reason
from manymesh.scene.sets.fields import ATTRIBUTE, SIZE_PX
from manymesh.scene.sets.store import Store

if TYPE_CHECKING:
    from manymesh.render.retained.moving import Mover
    from manymesh.render.retained.segments import Segments

_SIZE_PX = ATTRIBUTE + SIZE_PX

Replicas = dict[Replica, None]
"""A set that keeps its order."""


class BoundsNeeds(NamedTuple):
    """What makes a frame need bounds, and whether it must keep within a budget."""

    culling: bool
    shadows: bool
    large_textures: bool
    has_budget: bool


class RetainedSets:
    def __init__(self, uploader: Uploader) -> None:
        self.by_number: dict[int, Replica] = {}
        self.noted: dict[int, None] = {}  # The sets that the feed has named since the last frame.
        self.changed: Replicas = {}  # Those whose draws may differ from the last whole frame's.
        self.overview = Overview()  # Of the shown ones, as are the next three.
        self.with_levels: Replicas = {}
        self.textured: Replicas = {}
        self.textured_version = 0
        self.stale: dict[int, Skipped] = {}  # Sets of a model whose handle has ended.
        self.leases: dict[Lease, set[int]] = {}
        self.segments: dict[int, Segments] = {}  # Of the sets of lines.
        self.movers: dict[int, Mover] = {}  # Of the sets that have keyframes or a parent.
        self.largest_px = 0.0  # Of any point or line that a set has had.
        self._uploader = uploader
        self._sized: dict[int, Store] = {}
        self._waiting: Replicas = {}
        self._marked: Replicas = {}
        self._unbounded: Replicas = {}
        self.upkeep = Upkeep(self._successor_of)

    @property
    def shown(self) -> list[Replica]:
        return sorted(self.overview.row_of, key=attrgetter("number"))

    def in_sight_of(self, view: View) -> list[Replica]:
        """The shown sets whose boxes the view may see, with their bounds up to date."""
        for replica in self._unbounded:
            if replica.bounds.stale:
                replica.bounds.cover()
                self.overview.touch(replica)
        rows = self.overview.verdicts(view).nonzero()[0].tolist()
        seen = filter(None, map(self.overview.replicas.__getitem__, rows))
        return sorted(seen, key=attrgetter("number"))

    def textured_parts(self) -> Iterator[tuple[int, PreparedPart]]:
        """With their sets' rows in the overview."""
        for replica in self.textured:
            row = self.overview.row_of[replica]
            yield from ((row, part) for model in replica.models for part in model.textured)

    def due_at(self, time: float) -> list[int]:
        """The moving sets that have to be visited at that time, though nobody has edited them."""
        return [
            number
            for number, mover in self.movers.items()
            if (replica := self.by_number[number]).shown
            and replica.models
            and mover.is_due(time, replica)
        ]

    def note_rows(self, change: RowChange) -> None:
        if not (mover := self.movers.get(change.number)):
            self._note_posed(change)
        elif mover.is_current:
            self._note_posed(mover.passed_on(change))

    def _note_posed(self, change: RowChange) -> None:
        self._measure(change)
        if segments := self.segments.get(change.number):
            segments.follow(change)
            self.noted[change.number] = None
        else:
            self._note_replica(change)

    def _measure(self, change: RowChange) -> None:
        if store := self._sized.get(change.number):
            is_new = isinstance(change, RowsAdded)
            if is_new or (isinstance(change, RowsWritten) and _SIZE_PX in change.columns):
                sizes = store.rows(_SIZE_PX, change.cells)  # type: ignore[union-attr]
                self.largest_px = float(sizes.max(initial=self.largest_px))

    def _note_replica(self, change: RowChange) -> None:
        if replica := self.by_number.get(change.number):
            replica.note(change)
            if (relayout := self.upkeep.relayouts.get(replica)) and relayout.successor:
                relayout.successor.note(change)
        self.noted[change.number] = None

    def note_all(self) -> None:
        self.noted.update(dict.fromkeys([*self.by_number, *self.stale]))

    def note_ended_leases(self) -> None:
        for lease in [lease for lease in self.leases if lease.reason is not None]:
            self.noted.update(dict.fromkeys(self.leases.pop(lease)))

    def lose_gpu(self) -> None:
        """The device has gone. The snapshots survive, and are sent again."""
        for replica in self.by_number.values():
            replica.gpu, replica.models = None, []
            self.upkeep.forget(replica)
        self.note_all()

    def drop_all(self, registry: Registry) -> None:
        for replica in list(self.by_number.values()):
            self._drop(replica, registry)
        self.noted, self.stale, self.leases = {}, {}, {}

    def extract(
        self, contents: Contents, registry: Registry, instancing: bool, culling: bool
    ) -> None:
        """Makes, drops, shows and hides replicas, as the noted sets now are."""
        for number in list(self.noted):
            member, replica = contents.members.get(number), self.by_number.get(number)
            if member is None:
                self.stale.pop(number, None)
            if member is None or self._is_stale(number, member):
                if replica:
                    self._drop(replica, registry)
            else:
                if member.store.motion:
                    replica = self._move(member, contents.time, registry)
                if replica is None:
                    mover = self.movers.get(number)
                    drawn = self._drawn_as(mover.member if mover else member)
                    replica = self.by_number[number] = Replica(drawn, self._uploader, culling)
                    replica.snapshot.keyframes = mover if mover and mover.uses_shader else None
                self._prepare(replica, registry, instancing)
            del self.noted[number]

    def upload(
        self, budget_bytes: int | None, marking: bool, stats: FrameStats, frame: int
    ) -> None:
        budgeted = []
        self.changed.update(self._waiting)
        for replica in list(self._waiting):
            stats.exempt_bytes += replica.fit()
            immediate = replica.instances.immediate
            if replica.pending.streams and budget_bytes and replica.gpu and not immediate:
                budgeted.append(replica)
                continue
            sent_bytes = replica.commit(math.inf) if replica.pending.streams else 0
            stats.exempt_bytes += sent_bytes * immediate
            stats.uploaded_bytes += sent_bytes * (not immediate)
            replica.pending.end_commit(all_sent=True)
            del self._waiting[replica]
        if budget_bytes and budgeted:
            budgeted.sort(key=attrgetter("number"))
            share_budget(budgeted, budget_bytes, stats, frame)
            for replica in budgeted:
                stats.pending += (left := replica.pending.end_commit())
                if not left:
                    del self._waiting[replica]
        if self.upkeep.is_busy:
            self._lay_out_again(budget_bytes, stats, frame)
        if marking or self._marked:
            self._mark_uploads(marking)

    def show_keyframes(self, time: float, budget_bytes: int | None, stats: FrameStats) -> None:
        """They have what edits have left of the budget, and share it evenly."""
        replicas = [
            r for n in self.movers if (r := self.by_number[n]).shown and r.snapshot.keyframes
        ]
        for served, replica in enumerate(replicas):
            keyframes, immediate = replica.snapshot.keyframes, replica.instances.immediate
            allowance_bytes = math.inf
            if budget_bytes and not immediate:
                allowance_bytes = (budget_bytes - stats.uploaded_bytes) / (len(replicas) - served)
            sent_bytes = keyframes.show(time, replica, max(allowance_bytes, 0))
            stats.exempt_bytes += sent_bytes * immediate
            stats.uploaded_bytes += sent_bytes * (not immediate)
            stats.pending += replica.store.count * keyframes.is_behind

    def update_bounds(self, frame: int, view: View, needs: BoundsNeeds) -> None:
        """Refreshes the bounds that are needed, unless a set is too restless for that to pay."""
        for replica in self.changed:
            if replica.shown:
                self.overview.touch(replica)
                if replica.bounds.loose:
                    self._unbounded[replica] = None
        for replica in list(self._unbounded) if any(needs[:3]) else ():
            may_reorder = not needs.has_budget or replica.instances.immediate
            is_restless = self.upkeep.note_committed(replica, view, frame, may_reorder)
            if needs.shadows or (needs.large_textures and replica in self.textured):
                replica.bounds.refresh()
            elif needs.culling and not is_restless:
                replica.bounds.cover()
            else:
                continue
            del self._unbounded[replica]
            self.overview.touch(replica)
            self.changed[replica] = None

    def send_tags(self, stats: FrameStats) -> None:
        for replica in self.changed:
            if replica.tags.unsent and replica.gpu and replica.shown:
                stats.exempt_bytes += replica.gpu.send_tags(self._uploader)

    def _move(self, member: Member, time: float, registry: Registry) -> Replica | None:
        """Poses a set. Returns its replica, unless that has to be made anew."""
        from manymesh.render.retained.moving import mover_of  # Most scenes have no such sets.

        number, moves = member.store.number, member.store.motion.moves
        mover, replica = self.movers.get(number), self.by_number.get(number)
        if replica and (mover.is_current if mover else not moves):
            for change in mover.play(time) if mover and member.instances.shown else ():
                self._note_posed(change)
            return replica
        if replica:
            self._drop(replica, registry)
        if moves:
            self.movers[number] = mover_of(member, time)
        return None

    def _drawn_as(self, member: Member) -> Member:
        store = member.store
        if _SIZE_PX in store.fields:
            self._sized[store.number] = store
            self._measure(RowsAdded(store.number, slice(0, store.used_cells), 0))
        if "path" not in store.fields:
            return member
        from manymesh.render.retained.segments import Segments  # Most scenes have no lines.

        self.segments[store.number] = Segments(member, self._note_replica)
        return self.segments[store.number].member

    def _is_stale(self, number: int, member: Member) -> bool:
        for model, _ in member.levels:
            if isinstance(model, ModelHandle):
                if model.reason is not None:
                    name = member.instances.name
                    self.stale[number] = Skipped(name, Reason.STALE_HANDLE, model.reason)
                    return True
                self.leases.setdefault(model.lease, set()).add(number)
        return False

    def _prepare(self, replica: Replica, registry: Registry, instancing: bool) -> None:
        if not replica.models:
            replica.use_models(registry.hold([model for model, _ in replica.levels]))
            self.textured_version += 1
        if instancing != (replica.gpu is not None):
            self._abandon_layout(replica)
            if replica.gpu:
                replica.gpu.release()
            replica.gpu = SetBuffers(registry.device, replica.snapshot) if instancing else None
        self.changed[replica] = None
        if not replica.instances.shown:
            self._hide(replica)
            return
        self._waiting[replica] = None
        if not replica.shown:
            self._show(replica)

    def _show(self, replica: Replica) -> None:
        replica.shown = True
        if len(replica.models) > 1:
            self.with_levels[replica] = None
        if any(model.textured for model in replica.models):
            self.textured[replica] = None
            self.textured_version += 1

    def _hide(self, replica: Replica) -> None:
        replica.shown = False
        self.textured_version += replica in self.textured
        for group in self.with_levels, self.textured, self._waiting, self._marked, self._unbounded:
            group.pop(replica, None)
        self._abandon_layout(replica)
        self.overview.discard(replica)

    def _drop(self, replica: Replica, registry: Registry) -> None:
        self._hide(replica)
        self.changed[replica] = None
        del self.by_number[replica.number]
        self.segments.pop(replica.number, None)
        if mover := self.movers.pop(replica.number, None):
            mover.release()
        self._sized.pop(replica.number, None)
        for numbers in self.leases.values():
            numbers.discard(replica.number)
        if replica.gpu:
            replica.gpu.release()
        if replica.models:
            registry.let_go([model for model, _ in replica.levels])

    def _successor_of(self, old: Replica, order: Array | None) -> Replica:
        new = Replica(old.member, self._uploader, old.sort_by_place, (old, order))
        new.gpu = old.gpu and SetBuffers(old.gpu.device, new.snapshot)
        return new

    def _abandon_layout(self, replica: Replica) -> None:
        if (successor := self.upkeep.forget(replica)) and successor.gpu:
            successor.gpu.release()

    def _lay_out_again(self, budget_bytes: int | None, stats: FrameStats, frame: int) -> None:
        """One set at a time, with what its edits have left of the budget."""
        self.upkeep.start_layouts(frame)
        for old, relayout in list(self.upkeep.relayouts.items())[:1]:
            is_free = not budget_bytes or old.instances.immediate or not old.gpu
            allowance_bytes = math.inf if is_free else (budget_bytes or 0) - stats.uploaded_bytes
            # The next frame would undo half of a restless set's successor.
            at_once = is_free and self.upkeep.is_restless(old, frame)
            sent_bytes = relayout.advance(allowance_bytes, at_once)
            stats.exempt_bytes += sent_bytes * (at_once or old.instances.immediate)
            stats.uploaded_bytes += sent_bytes * (not (at_once or old.instances.immediate))
            new = relayout.successor
            if new and new.gpu and new.tags.unsent:
                stats.exempt_bytes += new.gpu.send_tags(self._uploader)
            if new and relayout.is_done:
                self.upkeep.hand_over(old, new, frame)
                stats.pending -= old.pending.count
                self._hide(old)
                if old.gpu:
                    old.gpu.release()
                self.by_number[new.number] = new
                self.changed.update({old: None, new: None})
                self._show(new)

    def _mark_uploads(self, marking: bool) -> None:
        """A set that was marked in the last frame is visited once more, to take the marks off."""
        active = [replica for replica in self.changed if replica.shown and marking]
        self.changed.update(self._marked)
        for replica in {**self._marked, **dict.fromkeys(active)}:
            replica.mark_uploads(marking)
        self._marked = dict.fromkeys(active)
