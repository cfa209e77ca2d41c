"""Shares a frame's upload budget between the sets, and its time for taking in large batches."""

import math
import time
from collections.abc import Sequence
from operator import attrgetter

from manymesh.render.sets.set import RenderSet
from manymesh.render.stats import FrameStats


class BudgetError(ValueError):
    """The budget is too small for anything to go."""

    least_bytes: int


class GpuMemoryError(MemoryError):
    def __init__(self, instances: int, size_bytes: int) -> None:
        super().__init__(
            f"Its {instances:,} instances need {size_bytes / 2**30:.1f} GiB of the GPU's memory, "
            "which is more than this browser gives. Show fewer, or divide them between sets."
        )


def share_budget(
    sets: Sequence[RenderSet], budget_bytes: int, stats: FrameStats, frame: int
) -> None:
    """Each set gets an equal share, and what a modest one leaves goes to the others."""
    widest = max(sets, key=attrgetter("first_record_bytes"))
    if budget_bytes < widest.first_record_bytes:
        error = BudgetError(
            f"the upload budget of {budget_bytes} bytes is below one record of "
            f"{widest.name!r}, which takes {widest.first_record_bytes} bytes"
        )
        error.least_bytes = widest.first_record_bytes
        raise error
    sizes = {each: each.replica.record_bytes for each in sorted(sets, key=attrgetter("rank"))}
    if budget_bytes // len(sets) >= max(sizes.values()):
        in_turn = sorted(sizes, key=lambda each: each.replica.rank().count * sizes[each])
    else:  # Too little for a record each, so they take turns.
        in_turn = sorted(sizes, key=attrgetter("last_served_frame"))
    left_bytes = budget_bytes
    for served, each in enumerate(in_turn):
        share_bytes = max(left_bytes // (len(sets) - served), sizes[each])
        sent_bytes = each.replica.commit(max(min(share_bytes, left_bytes), 0))
        if not sent_bytes and left_bytes == budget_bytes < sizes[each]:
            # Its records have widened past the whole budget, so one goes in a frame of its own.
            sent_bytes = each.replica.commit(sizes[each])
        if sent_bytes:
            each.last_served_frame = frame
            stats.uploaded_bytes += min(sent_bytes, left_bytes)
            stats.exempt_bytes += max(sent_bytes - left_bytes, 0)
            left_bytes -= sent_bytes
        backlog = each.replica.rank()
        backlog.now += 1
        stats.pending += backlog.count


def take_in(
    sets: Sequence[RenderSet], slice_s: float, budget_bytes: int | None, stats: FrameStats
) -> float:
    """Gives slots to their intakes for so long. Returns how far they have got, from 0 to 1."""
    until_s, done, total, has_worked = time.monotonic() + slice_s, 0.0, 0, False
    # Each shows its sample before any goes further.
    for each in sorted(sets, key=lambda each: each.replica.slots.used > 0):
        replica = each.replica
        own_until_s = until_s if each.member else math.inf  # A queued one lasts only this frame.
        if replica.intake and (not has_worked or time.monotonic() <= own_until_s):
            has_worked = True
            for _ in replica.take_in(own_until_s):
                if left_for(each, budget_bytes, stats) == math.inf:
                    _commit_piece(each, stats)
        done += (replica.intake.progress if replica.intake else 1) * replica.store.count
        total += replica.store.count
        stats.pending += replica.intake.count if replica.intake else 0
    return done / max(total, 1)


def _commit_piece(render_set: RenderSet, stats: FrameStats) -> None:
    """At once, since the temporaries of all the pieces together might not fit."""
    replica = render_set.replica
    stats.exempt_bytes += render_set.reshape() if replica.is_reshaped else 0
    sent_bytes = replica.commit()
    stats.exempt_bytes += sent_bytes * render_set.is_immediate
    stats.uploaded_bytes += sent_bytes * (not render_set.is_immediate)
    replica.bounds.refresh()
    stats.exempt_bytes += replica.gpu.send_tags() if replica.gpu else 0


def left_for(render_set: RenderSet, budget_bytes: int | None, stats: FrameStats) -> float:
    """What the edits have left of the budget."""
    if not budget_bytes or render_set.is_immediate or not render_set.device:
        return math.inf
    return max(budget_bytes - stats.uploaded_bytes, 0)
