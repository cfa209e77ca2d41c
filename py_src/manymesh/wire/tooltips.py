"""A set's tooltips, without what they once said of removed instances or have since replaced."""

import numpy as np

from manymesh.scene.sets.store import Store, distinct
from manymesh.scene.sets.tooltips import TooltipBatch, Tooltips, sources_of
from manymesh.wire.format import Fields


class TooltipBacklog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._told: Tooltips = ()
        self._sent: dict[TooltipBatch, TooltipBatch] = {}  # What the reader has of each.

    def take(self) -> Fields:
        """A batch is cut down once, when it is first sent, and from then on only named."""
        tooltips = self._store.tooltips
        if tooltips == self._told:
            return {}
        new = tuple(batch for batch in tooltips if batch not in self._told)
        sent = {batch: self._sent[batch] for batch in tooltips if batch in self._sent}
        named = np.concatenate([np.zeros(0, int), *(batch.ids for batch in new)], dtype=np.int64)
        ids = self._store.ids
        places = ids.searchsorted(named)
        living = ids[distinct(places[ids.searchsorted(named, "right") > places])]
        for batch, _, rows in sources_of(tooltips, living):
            if batch in new:
                sent[batch] = batch if len(rows) == len(batch.ids) else batch.of_rows(rows)
        self._told, self._sent = tooltips, sent
        return {"tooltips": [sent[batch] for batch in tooltips if batch in sent]}
