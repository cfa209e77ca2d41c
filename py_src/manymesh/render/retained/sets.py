"""A renderer's replicas of all a scene's sets. A frame visits only those that have changed."""

import math
from collections.abc import Iterator
from operator import attrgetter

from manymesh.gpu.uploader import Uploader
from manymesh.render.assets.registry import Lease, ModelHandle, PreparedPart, Registry
from manymesh.render.retained.buffers import SetBuffers
from manymesh.render.retained.overview import Overview
from manymesh.render.retained.replica import Replica
from manymesh.render.stats import FrameStats
from manymesh.render.upload.budget import share_budget
from manymesh.render.view import View
from manymesh.scene.contents import Member, Skipped
from manymesh.scene.feed import RowChange
from manymesh.scene.reasons import Reason

# Bounds for this many moved instances cost more than drawing them all. A set that moves so for
# several frames running is drawn whole until it rests.
_RESTLESS_SLOTS = 16_384
_RESTLESS_FRAMES = 3

Replicas = dict[Replica, None]
"""A set that keeps its order."""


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
        self._uploader = uploader
        self._waiting: Replicas = {}
        self._marked: Replicas = {}
        self._unbounded: dict[Replica, tuple[int, int]] = {}  # Its version, and frames of movement.

    @property
    def shown(self) -> list[Replica]:
        return sorted(self.overview.row_of, key=attrgetter("number"))

    def in_sight_of(self, view: View) -> list[Replica]:
        """The shown sets whose boxes the view may see, with their bounds up to date."""
        for replica in self._unbounded:
            if replica.bounds.stale:
                replica.bounds.refresh()
                self.overview.touch(replica)
        rows = self.overview.verdicts(view).nonzero()[0].tolist()
        seen = filter(None, map(self.overview.replicas.__getitem__, rows))
        return sorted(seen, key=attrgetter("number"))

    def textured_parts(self) -> Iterator[tuple[int, PreparedPart]]:
        """With their sets' rows in the overview."""
        for replica in self.textured:
            row = self.overview.row_of[replica]
            yield from ((row, part) for model in replica.models for part in model.textured)

    def note_rows(self, change: RowChange) -> None:
        if replica := self.by_number.get(change.number):
            replica.note(change)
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
        self.note_all()

    def drop_all(self, registry: Registry) -> None:
        for replica in list(self.by_number.values()):
            self._drop(replica, registry)
        self.noted, self.stale, self.leases = {}, {}, {}

    def extract(
        self, members: dict[int, Member], registry: Registry, instancing: bool, culling: bool
    ) -> None:
        """Makes, drops, shows and hides replicas, as the noted sets now are."""
        for number in list(self.noted):
            member, replica = members.get(number), self.by_number.get(number)
            if member is None:
                self.stale.pop(number, None)
            if member is None or self._is_stale(number, member):
                if replica:
                    self._drop(replica, registry)
            else:
                if replica is None:
                    replica = self.by_number[number] = Replica(member, self._uploader, culling)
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
        if marking or self._marked:
            self._mark_uploads(marking)

    def update_bounds(self, culling: bool, all_exact: bool, textured_exact: bool) -> None:
        """Refreshes the bounds that are needed, unless a set is too restless for that to pay."""
        for replica in self.changed:
            if replica.shown:
                self.overview.touch(replica)
                if replica.bounds.stale:
                    self._unbounded.setdefault(replica, (-1, 0))
        if not (culling or all_exact or textured_exact):
            return
        for replica, (version, streak) in list(self._unbounded.items()):
            exact = all_exact or (textured_exact and replica in self.textured)
            if not exact:
                moved = replica.snapshot.version != version
                streak = streak + 1 if moved and replica.bounds.stale_slots > _RESTLESS_SLOTS else 0
                if not culling:
                    continue
            restless = streak >= _RESTLESS_FRAMES
            self._unbounded[replica] = replica.snapshot.version, streak
            if exact or not restless:
                if replica.bounds.stale:
                    replica.bounds.refresh()
                    self.overview.touch(replica)
                    self.changed[replica] = None
                if exact or not streak:
                    del self._unbounded[replica]

    def send_tags(self, stats: FrameStats) -> None:
        for replica in self.changed:
            if replica.tags.unsent and replica.gpu and replica.shown:
                stats.exempt_bytes += replica.gpu.send_tags(self._uploader)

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
            replica.models = registry.hold([model for model, _ in replica.levels])
            replica.bounds.model_radius = max(model.radius for model in replica.models)
            self.textured_version += 1
        if instancing != (replica.gpu is not None):
            if replica.gpu:
                replica.gpu.release()
            replica.gpu = SetBuffers(registry.device, replica.snapshot) if instancing else None
        self.changed[replica] = None
        if not replica.instances.shown:
            self._hide(replica)
            return
        self._waiting[replica] = None
        if not replica.shown:
            replica.shown = True
            if len(replica.models) > 1:
                self.with_levels[replica] = None
            if any(model.textured for model in replica.models):
                self.textured[replica] = None
                self.textured_version += 1

    def _hide(self, replica: Replica) -> None:
        replica.shown = False
        self.textured_version += replica in self.textured
        for group in self.with_levels, self.textured, self._waiting, self._marked:
            group.pop(replica, None)
        self._unbounded.pop(replica, None)
        self.overview.discard(replica)

    def _drop(self, replica: Replica, registry: Registry) -> None:
        self._hide(replica)
        self.changed[replica] = None
        del self.by_number[replica.number]
        for numbers in self.leases.values():
            numbers.discard(replica.number)
        if replica.gpu:
            replica.gpu.release()
        if replica.models:
            registry.let_go([model for model, _ in replica.levels])

    def _mark_uploads(self, marking: bool) -> None:
        """A set that was marked in the last frame is visited once more, to take the marks off."""
        active = [replica for replica in self.changed if replica.shown and marking]
        self.changed.update(self._marked)
        for replica in {**self._marked, **dict.fromkeys(active)}:
            replica.mark_uploads(marking)
        self._marked = dict.fromkeys(active)
