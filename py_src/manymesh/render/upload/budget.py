"""Shares a frame's upload budget between the retained sets."""

import math

from manymesh.gpu.encoder import CommandEncoder
from manymesh.render.retained.resident import Resident
from manymesh.render.stats import FrameStats


def commit_within_budget(
    waiting: list[Resident],
    budget_bytes: int | None,
    encoder: CommandEncoder,
    stats: FrameStats,
    frame: int,
) -> None:
    """Each set gets an equal share, and what a modest one leaves goes to the others."""
    budgeted = []
    for resident in waiting:
        if resident.instances.immediate:
            stats.exempt_bytes += resident.commit(encoder, math.inf)
        elif budget_bytes is None or resident.gpu is None:
            stats.uploaded_bytes += resident.commit(encoder, math.inf)
        elif budget_bytes < resident.record_bytes:
            raise ValueError(
                f"the upload budget of {budget_bytes} bytes is below one record of "
                f"{resident.instances.name!r}, which takes {resident.record_bytes} bytes"
            )
        else:
            budgeted.append(resident)
    if budget_bytes is not None and budgeted:
        if budget_bytes // len(budgeted) >= max(each.record_bytes for each in budgeted):
            budgeted.sort(key=Resident.waiting_bytes)
        else:  # Too little for a record each, so they take turns.
            budgeted.sort(key=lambda each: each.last_served_frame)
        left_bytes = budget_bytes
        for served, resident in enumerate(budgeted):
            share_bytes = max(left_bytes // (len(budgeted) - served), resident.record_bytes)
            if sent_bytes := resident.commit(encoder, min(share_bytes, left_bytes)):
                resident.last_served_frame = frame
                left_bytes -= sent_bytes
                stats.uploaded_bytes += sent_bytes
    for resident in waiting:
        stats.pending += resident.pending.end_commit()
