"""One box for each shown set, all in one array, so that a view sorts them out in a few steps."""

from operator import add

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.sets.set import RenderSet
from manymesh.render.view import ORIGIN, Margin, View
from manymesh.scene.sets.rows import grown

OUTSIDE, WHOLE, CUT = range(3)

# Culling within a set costs about as much as drawing this many triangles. So a light set that the
# edge of the view cuts is drawn whole, unless there are only a few sets.
_LIGHT_TRIANGLES = 4096
FEW_SETS = 8

_FAR = 1e150
_NOWHERE, _EVERYWHERE = (_FAR,) * 3 + (-_FAR,) * 3, (-_FAR,) * 3 + (_FAR,) * 3


class Overview:
    def __init__(self) -> None:
        self.row_of: dict[RenderSet, int] = {}
        self.sets: list[RenderSet | None] = []  # By row.
        self._free_rows: list[int] = []
        self._table = np.zeros((0, 8))  # Low and high in world space, triangles, largest scale.
        self._outdated: dict[RenderSet, None] = {}
        self._bounds: list[Array] | None = None

    def touch(self, render_set: RenderSet) -> None:
        """It is new, or has changed. Its row is written when someone needs it."""
        if render_set not in self.row_of:
            if not self._free_rows:
                self._grow()
            self.row_of[render_set] = self._free_rows.pop()
            self.sets[self.row_of[render_set]] = render_set
        self._outdated[render_set], self._bounds = None, None

    def discard(self, render_set: RenderSet) -> None:
        if (row := self.row_of.pop(render_set, None)) is not None:
            self._outdated.pop(render_set, None)
            self.sets[row], self._table[row, :6], self._bounds = None, _NOWHERE, None
            self._free_rows.append(row)

    def verdicts(self, view: View, margin: Margin | None = None) -> Array:
        """By row: OUTSIDE, WHOLE, or CUT for a set that is worth culling within."""
        table = self._current()
        boxes = np.ascontiguousarray(table[:, :6].T)
        seen = view.sees(boxes, ORIGIN, margin)
        cut = seen & (table[:, 6] > _LIGHT_TRIANGLES)
        if np.count_nonzero(cut):
            cut &= ~view.holds(boxes, ORIGIN)
        verdicts: Array = seen.view(np.uint8) + cut
        return verdicts

    def bounds(self) -> list[Array]:
        """[min, max] around them all, unless there is nothing."""
        if self._bounds is None:
            table = self._current()
            low, high = table[:, :3].min(0, initial=_FAR), table[:, 3:6].max(0, initial=-_FAR)
            self._bounds = [np.array([low, high])] if low[0] <= high[0] else []
        return self._bounds

    def nearness(self, view: View, rows: Array) -> Array:
        """The most pixels that a unit of the model may cover, in each of those sets; 0 if empty."""
        table = self._current().take(rows, axis=0)
        gaps = np.maximum(np.maximum(table[:, :3] - view.eye, view.eye - table[:, 3:6]), 0)
        distances = np.hypot(np.hypot(gaps[:, 0], gaps[:, 1]), gaps[:, 2])
        nearness: Array = table[:, 7] * view.px_per_unit(np.maximum(distances, view.near))
        return nearness

    def _current(self) -> Array:
        for render_set in self._outdated:
            replica, bounds = render_set.replica, render_set.replica.bounds
            box = _EVERYWHERE if bounds.stale else _NOWHERE
            if bounds.box and not bounds.stale:
                box = tuple(map(add, bounds.box, replica.snapshot.origin * 2))
            triangles = replica.store.count * render_set.models[0].triangles
            self._table[self.row_of[render_set]] = *box, triangles, bounds.largest_scale
        self._outdated.clear()
        return self._table

    def _grow(self) -> None:
        used = len(self._table)
        self._table = grown(self._table, max(2 * used, 16))
        self._table[used:, :6] = _NOWHERE
        self.sets += [None] * (len(self._table) - used)
        self._free_rows += reversed(range(used, len(self._table)))
