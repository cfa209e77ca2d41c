"""Sends the sets' edits, and shares a frame's upload budget between them."""

import math
from collections.abc import Sequence
from operator import attrgetter

from manymesh.render.sets.set import RenderSet
from manymesh.render.stats import FrameStats


class BudgetError(ValueError):
    """The budget is too small for anything to go."""

    least_bytes: int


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


def left_for(render_set: RenderSet, budget_bytes: int | None, stats: FrameStats) -> float:
    """What the edits have left of the budget."""
    if not budget_bytes or render_set.is_immediate or not render_set.device:
        return math.inf
    return max(budget_bytes - stats.uploaded_bytes, 0)
