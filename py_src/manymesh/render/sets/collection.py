"""All of a renderer's sets. A frame visits only those that have changed."""

import math
from collections.abc import Iterable, Iterator
from operator import attrgetter

from manymesh.model.transform import Array
from manymesh.render import due
from manymesh.render.assets.registry import Lease, ModelHandle, PreparedPart, Registry
from manymesh.render.sets.budget import left_for, share_budget, take_in
from manymesh.render.sets.overview import Overview
from manymesh.render.sets.retained import RetainedSet
from manymesh.render.sets.set import RenderSet
from manymesh.render.sets.upkeep import RESTLESS_SLOTS
from manymesh.render.stats import FrameStats
from manymesh.render.view import View
from manymesh.scene.contents import Contents, Member, Skipped
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.reasons import Reason

Some = dict[RenderSet, None]
"""Sets, in the order in which they came."""


class RenderSets:
    def __init__(self) -> None:
        self.by_number: dict[int, RetainedSet] = {}
        self.noted: dict[int, None] = {}  # Those that the feed has named since the last frame.
        self.stale: dict[int, Skipped] = {}  # Sets of a model whose handle has ended.
        self.leases: dict[Lease, set[int]] = {}
        self.overview = Overview()  # Of the shown sets, as is all that follows.
        # What a stage has to visit.
        self.waiting: Some = {}
        self.tidying: Some = {}
        self.to_cull: Some = {}
        self.to_draw: Some = {}
        self.to_tighten: Some = {}
        self.to_simplify: Some = {}
        # Those that are of a kind.
        self.timed: Some = {}  # They move with the time.
        self.posed_by_time: Some = {}  # And the CPU has to pose these.
        self.deformed: Some = {}
        self.with_levels: Some = {}
        self.textured: Some = {}
        self.textured_version = 0
        self.slice_s = math.inf  # For how long a frame takes in large batches.
        self.intake_progress: float | None = None  # While any of them is unfinished.
        self._taking: dict[
            RenderSet, None
        ] = {}  # Until the last is in, so that progress only grows.
        self._largest_px = 0.0

    @property
    def shown(self) -> list[RenderSet]:
        return sorted(self.overview.row_of, key=attrgetter("rank"))

    def bounds(self) -> list[Array]:
        """[min, max] close around them all, unless there is nothing."""
        self.tighten(self.to_tighten)
        return self.overview.bounds()

    def tighten(self, some: Iterable[RenderSet]) -> None:
        for render_set in [each for each in some if each in self.to_tighten]:
            render_set.replica.bounds.refresh()
            self.overview.touch(render_set)
            del self.to_tighten[render_set]

    def bound(self, culling: bool) -> float:
        """Readies the boxes of the sets to cull. Returns the size of the largest point or line."""
        for each in self.to_cull:
            if culling and each.replica.bounds.stale and not each.upkeep.is_unbounded:
                each.replica.bounds.refresh()
            self.overview.touch(each)
            self._largest_px = max(self._largest_px, each.replica.snapshot.largest_px)
        return self._largest_px

    def in_sight_of(self, view: View) -> list[RenderSet]:
        """The shown sets whose boxes the view may see, with their bounds up to date."""
        self.tighten([each for each in self.to_tighten if each.replica.bounds.stale])
        rows = self.overview.verdicts(view).nonzero()[0].tolist()
        return sorted(
            filter(None, map(self.overview.sets.__getitem__, rows)), key=attrgetter("rank")
        )

    def note_searched(self, render_set: RenderSet) -> None:
        if render_set.upkeep.note_searched(render_set.replica):
            self.tidying[render_set] = None

    def textured_parts(self) -> Iterator[tuple[int, PreparedPart]]:
        """With their sets' rows in the overview."""
        for each in self.textured:
            row = self.overview.row_of[each]
            yield from ((row, part) for model in each.models for part in model.textured)

    def note_all(self) -> None:
        self.noted.update(dict.fromkeys([*self.by_number, *self.stale]))

    def note_ended_leases(self) -> bool:
        """Returns whether any set is noted."""
        for lease in [lease for lease in self.leases if lease.reason is not None]:
            self.noted.update(dict.fromkeys(self.leases.pop(lease)))
        return bool(self.noted)

    def lose_gpu(self) -> None:
        """The device has gone. The retained sets' snapshots survive, and are sent again."""
        for render_set in self.shown:
            self.hide(render_set)
        for render_set in self.by_number.values():
            render_set.use_gpu(None)
            render_set.models = []
        self.note_all()

    def drop_all(self, registry: Registry) -> None:
        for number in list(self.by_number):
            self._drop(number, registry)
        self.noted, self.stale, self.leases = {}, {}, {}

    def sync(self, contents: Contents, registry: Registry, instancing: bool, culling: bool) -> None:
        """Makes, drops, shows and hides retained sets, as the noted ones now are."""
        for number in list(self.noted):
            member, known = contents.members.get(number), self.by_number.get(number)
            self.stale.pop(number, None)
            if member is None or self._is_stale(number, member):
                self._drop(number, registry)
            else:
                if known is None or not known.is_current or not known.models:
                    models = registry.hold([model for model, _ in member.levels])
                    if known and known.is_current:
                        known.models = models
                    else:
                        self._drop(number, registry)
                        known = RetainedSet(member, models, contents.time, culling)
                self.by_number[number], instances = known, member.instances
                known.name, known.is_immediate = instances.name, instances.immediate
                if member.store.data:
                    known.follow_data()
                known.forget_detail()
                self.to_simplify.pop(known, None), self.with_levels.pop(known, None)
                known.use_gpu(registry.device if instancing else None)
                self.timed.pop(known, None), self.posed_by_time.pop(known, None)
                (self.show if instances.shown else self.hide)(known)
                if instances.shown and known.follows_time:
                    self.timed[known] = None
                    self.posed_by_time |= {known: None} if known.is_posed else {}
            del self.noted[number]

    def show(self, render_set: RenderSet) -> None:
        """Or have it looked at again, if it is shown already."""
        self.waiting[render_set] = self.to_cull[render_set] = self.to_draw[render_set] = None
        if render_set.deformers:
            self.deformed[render_set] = None
        if render_set.upkeep.has_levels:
            self.with_levels[render_set] = None
        if render_set.is_shown:
            return
        render_set.is_shown = True
        self.overview.touch(render_set)
        if any(model.textured for model in render_set.models):
            self.textured[render_set] = None
            self.textured_version += 1

    def give_detail(self, render_set: RenderSet, detail: object) -> None:
        """Its automatic levels are ready."""
        render_set.detail, render_set.upkeep.has_levels = detail, True
        self.with_levels[render_set] = self.to_cull[render_set] = None

    def hide(self, render_set: RenderSet) -> None:
        render_set.hide()
        self.textured_version += render_set in self.textured
        for group in (
            *(self.waiting, self.tidying, self.to_cull, self.to_draw, self.to_tighten),
            *(self.timed, self.posed_by_time, self.deformed, self.with_levels, self.textured),
            *(self.to_simplify, self._taking),
        ):
            group.pop(render_set, None)
        self.overview.discard(render_set)

    def upload(
        self, budget_bytes: int | None, is_marking: bool, view: View, stats: FrameStats, frame: int
    ) -> int:
        """Commits the waiting sets' edits. Those with more to do stay `waiting`."""
        budgeted, taking, raised, self.intake_progress = [], self._taking, 0, None
        for each in self.waiting:
            if each.replica.intake:
                taking[each] = self.to_tighten[each] = None
        if taking:
            self.intake_progress = take_in([*taking], self.slice_s, budget_bytes, stats)
            if not any(each.replica.intake for each in taking):
                self.intake_progress, self._taking = None, {}
        for each in self.waiting:
            replica = each.replica
            if replica.is_reshaped:
                stats.exempt_bytes += each.reshape()
            replica.sent = DirtyRows() if is_marking else None
            if each.is_immediate:
                stats.exempt_bytes += replica.commit()
            elif not (budget_bytes and replica.gpu):
                stats.uploaded_bytes += replica.commit()
            elif replica.rank().count:
                budgeted.append(each)
        if budget_bytes and budgeted:
            share_budget(budgeted, budget_bytes, stats, frame)
        for each in self.waiting:
            replica, upkeep = each.replica, each.upkeep
            if replica.moved_slots >= RESTLESS_SLOTS or upkeep.is_unbounded:
                upkeep.note_moves(replica, view, frame, not budget_bytes or each.is_immediate)
                if upkeep.relayout:
                    self.tidying[each] = None
            replica.moved_slots = 0
        if self.tidying:
            self._tidy(budget_bytes, stats, frame)
        visited, self.waiting = self.waiting, {}
        for each in visited:
            replica = each.replica
            is_marked = (is_marking or replica.tags.marks is not None) and each.mark_uploads()
            is_behind = replica.intake or (replica.backlog and replica.backlog.count)
            if is_marked or each.upkeep.is_unbounded or is_behind:
                self.waiting[each] = None
            if replica.bounds.loose:
                self.to_tighten[each] = None
            if replica.slots.used >= each.simplify_from:
                self.to_simplify[each], raised = None, raised | due.LEVELS
            raised |= (own := each.what_is_due())
            if own & due.BOUNDS:
                self.to_cull[each] = None
            if own & due.DRAWS:
                self.to_draw[each] = None
        return raised

    def deform(self, time: float, budget_bytes: int | None, stats: FrameStats) -> tuple[int, bool]:
        """Deformers share evenly what the edits have left of the budget.

        Returns what is due, and whether they have more to send.
        """
        raised, has_more, left = 0, False, len(self.deformed)
        for each in self.deformed:
            allowance_bytes = left_for(each, budget_bytes, stats) if budget_bytes else math.inf
            sent_bytes, own = each.deform(time, allowance_bytes / left, self.slice_s < math.inf)
            stats.exempt_bytes += sent_bytes * each.is_immediate
            stats.uploaded_bytes += sent_bytes * (not each.is_immediate)
            for deformer in each.deformers:
                stats.pending += each.replica.store.count * deformer.is_behind
                has_more |= deformer.is_behind or deformer.is_filling
            if own & due.BOUNDS:
                self.to_cull[each] = self.to_tighten[each] = None
            if own & due.DRAWS:
                self.to_draw[each] = None
            raised, left = raised | own, left - 1
        return raised, has_more

    def _tidy(self, budget_bytes: int | None, stats: FrameStats, frame: int) -> None:
        """Lays out one set at a time, with what the edits have left of the budget."""
        for each in list(self.tidying):
            each.upkeep.check_order(each.replica, frame)
            if not (each.upkeep.relayout or each.upkeep.is_searched):
                del self.tidying[each]
        for each in [each for each in self.tidying if each.upkeep.relayout][:1]:
            allowance_bytes = left_for(each, budget_bytes, stats)
            # The next frame would undo half of a restless set's successor.
            at_once = allowance_bytes == math.inf and each.upkeep.is_restless(frame)
            sent_bytes = each.upkeep.fill(allowance_bytes, at_once)
            stats.exempt_bytes += sent_bytes * (at_once or each.is_immediate)
            stats.uploaded_bytes += sent_bytes * (not (at_once or each.is_immediate))
            if new := each.upkeep.hand_over(frame):
                stats.pending -= each.replica.backlog.count if each.replica.backlog else 0
                each.replica.use_gpu(None)
                each.replica, self.waiting[each] = new, None

    def _is_stale(self, number: int, member: Member) -> bool:
        for model, _ in member.levels:
            if isinstance(model, ModelHandle):
                if model.reason is not None:
                    name = member.instances.name
                    self.stale[number] = Skipped(name, Reason.STALE_HANDLE, model.reason)
                    return True
                self.leases.setdefault(model.lease, set()).add(number)
        return False

    def _drop(self, number: int, registry: Registry) -> None:
        if render_set := self.by_number.pop(number, None):
            self.hide(render_set)
            render_set.use_gpu(None)
            render_set.inlet = None  # It may be the set itself, whose arrays should go at once.
            if render_set.models:
                registry.let_go([model for model, _ in render_set.member.levels])
