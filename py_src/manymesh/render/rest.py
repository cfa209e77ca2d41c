"""Tells whether the picture has come to rest, for whatever is added up over several frames."""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from manymesh.render import due
from manymesh.render.draws import classes
from manymesh.render.frame import Frame
from manymesh.render.sets.set import RenderSet

_MAY_EDIT_SETS = due.STRUCTURE | due.QUEUED | due.TIME | due.ROWS | due.POSES
# A script may write the same values in every frame. A larger set is compared only if it may have
# been sent whole, which costs as much, and if a few of its values are as they were.
_COMPARED_SLOTS, _GLANCED_SLOTS = 16_384, 256


class _State(NamedTuple):
    versions: object
    glance: object
    values: object  # Equal only if the set shows the same.


class Rest:
    def __init__(self) -> None:
        self._shown: object = None
        self._sets: dict[RenderSet, _State] | None = None

    def look(self, frame: Frame, others: object) -> None:
        """Renews `is_still` and `picture_version`. `others` is what else the picture shows."""
        contents, known = frame.contents, self._sets
        if known is None or frame.due & _MAY_EDIT_SETS:
            known = known or {}
            sent_bytes = frame.stats.uploaded_bytes + frame.stats.exempt_bytes
            shown_sets = frame.sets.overview.row_of
            known = self._sets = {s: _state(s, known.get(s), sent_bytes) for s in shown_sets}
        shown = (
            *(frame.view.key, frame.options, frame.rehearsal, frame.grid, others),
            *(contents.light, contents.light.version, contents.effects, contents.planes),
            *(contents.guides, [*contents.passes], [each.values for each in known.values()]),
        )
        frame.is_still = shown == self._shown and not frame.due & due.STRUCTURE
        frame.picture_version += not frame.is_still
        self._shown = shown


def _state(render_set: RenderSet, known: _State | None, sent_bytes: int) -> _State:
    replica, snapshot = render_set.replica, render_set.replica.snapshot
    poses = [(each.pose_version, each.code_version) for each in render_set.deformers]
    kind = replica, replica.gpu, replica.gpu and replica.gpu.version, [*render_set.models], poses
    versions = kind, snapshot.version, replica.tags.version, snapshot.choice_version
    if known and known.versions == versions:
        return known
    used, arrays = replica.slots.used, snapshot.rows.values()
    glance = [each[: used : used // _GLANCED_SLOTS + 1].tobytes() for each in arrays]
    if used > _COMPARED_SLOTS and not (known and known.glance == glance and sent_bytes >= 4 * used):
        return _State(versions, glance, versions)
    visible = replica.tags.flags[:used] & classes.VISIBLE
    sums = [crc32(np.ascontiguousarray(each[:used]).data) for each in (*arrays, visible) if used]
    return _State(
        versions, glance, (kind, snapshot.choice_version, replica.tags.marks is None, sums)
    )
