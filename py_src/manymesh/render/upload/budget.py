"""Shares a frame's upload budget between the retained sets."""

from collections.abc import Sequence
from typing import Protocol

from manymesh.render.stats import FrameStats


class BudgetError(ValueError):
    """The budget is too small for anything to go."""

    least_bytes: int


class Waiting(Protocol):
    last_served_frame: int

    @property
    def name(self) -> str: ...
    @property
    def record_bytes(self) -> int: ...
    @property
    def first_record_bytes(self) -> int: ...
    def waiting_bytes(self) -> int: ...
    def commit(self, allowance_bytes: float) -> int: ...


def share_budget(sets: Sequence[Waiting], budget_bytes: int, stats: FrameStats, frame: int) -> None:
    """Each set gets an equal share, and what a modest one leaves goes to the others."""
    widest = max(sets, key=lambda each: each.first_record_bytes)
    if budget_bytes < widest.first_record_bytes:
        error = BudgetError(
            f"the upload budget of {budget_bytes} bytes is below one record of "
            f"{widest.name!r}, which takes {widest.first_record_bytes} bytes"
        )
        error.least_bytes = widest.first_record_bytes
        raise error
    if budget_bytes // len(sets) >= max(each.record_bytes for each in sets):
        in_turn = sorted(sets, key=lambda each: each.waiting_bytes())
    else:  # Too little for a record each, so they take turns.
        in_turn = sorted(sets, key=lambda each: each.last_served_frame)
    left_bytes = budget_bytes
    for served, each in enumerate(in_turn):
        share_bytes = max(left_bytes // (len(sets) - served), each.record_bytes)
        sent_bytes = each.commit(min(share_bytes, left_bytes))
        if not sent_bytes and left_bytes == budget_bytes < each.record_bytes:
            # Its records have widened past the whole budget, so one goes in a frame of its own.
            sent_bytes = each.commit(each.record_bytes)
        if sent_bytes:
            each.last_served_frame = frame
            stats.uploaded_bytes += min(sent_bytes, left_bytes)
            stats.exempt_bytes += max(sent_bytes - left_bytes, 0)
            left_bytes -= sent_bytes
        if left_bytes <= 0:
            break
