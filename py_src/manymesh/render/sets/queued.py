"""Puts a frame's `scene.draw` calls into pooled sets, which last for as long as such calls come.

Parts that the same calls draw share a set, so a car's matrix is sent once however many parts ride
on it, and each part is one draw however many calls named it.
"""

from bisect import bisect_right
from collections.abc import Hashable
from itertools import accumulate, count
from operator import is_
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from manymesh.gpu.counted import Counted
from manymesh.model.transform import Array
from manymesh.render.assets.registry import (
    KEEP_UNUSED_FRAMES,
    PreparedModel,
    PreparedPart,
    Registry,
)
from manymesh.render.declarations import FIRST_QUEUED_RANK
from manymesh.render.deform.deformer import Deformer
from manymesh.render.sets.collection import RenderSets
from manymesh.render.sets.numbered import NumberedStore
from manymesh.render.sets.set import RenderSet
from manymesh.scene.contents import Queued
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.store import Store

_USUAL = frozenset(name for name, field in FIELDS.items() if not field.is_optional)

Call = tuple[Queued, PreparedModel]


class Follows(Protocol):
    def follow(self, columns: Any) -> Columns:
        """Takes a frame's columns, and returns those of the resting ones that have changed."""


class Kept(Protocol):
    """Stands for the columns of a call whose instances stay on the GPU, and are deformed there."""

    identity: Hashable  # Equal in each frame that has the same instances.

    def kept(
        self, pivot: Array | None, shared: Counted[Any], turn: int
    ) -> tuple[Columns, Deformer]:
        """Their columns at rest, and a deformer that `Follows`. `turn` counts the earlier calls of
        that identity in a frame, and `shared` can hold the tables that several have in common."""


class Placed(NamedTuple):
    """Where a call's instances are. One that has none has no set."""

    call: Queued
    model: PreparedModel
    render_set: "QueuedSet | None"
    cells: slice


class QueuedSet(RenderSet):
    def __init__(self, store: Store, *others: Any) -> None:
        super().__init__(store.number, store, *others)
        self.store = store
        self.calls: list[Call] = []  # Their instances fill its cells, in order.
        self._counts: list[int] = []
        self._given: set[str] = set()
        store.feed.add(self)  # type: ignore[arg-type]

    def call_at(self, cell: int) -> tuple[Queued, PreparedModel, int]:
        """With the instance's row in the call."""
        ends = [0, *accumulate(call.count for call, _ in self.calls)]
        at = bisect_right(ends, cell) - 1
        return *self.calls[at], cell - ends[at]

    def fill(self, calls: list[Call]) -> None:
        store, counts = self.store, [call.count for call, _ in calls]
        total, given = sum(counts), {name for call, _ in calls for name in call.columns}
        columns = {}
        for name in given | self._given:
            rows = [call.columns.get(name, store.fields[name].default) for call, _ in calls]
            if len(rows) > 1:
                rows = [
                    r if len(r) == n else r.repeat(n, axis=0)
                    for r, n in zip(rows, counts, strict=True)
                ]
            columns[name] = rows[0] if len(rows) == 1 else np.concatenate(rows)
        if counts != self._counts:  # Hooks know an instance by its row in its call.
            columns["serial"] = np.concatenate([np.arange(each) for each in counts])
        self._given, self._counts = given, counts
        if total < store.count:
            store.remove(slice(total, store.count))
            store.compact()
        if total == (known := store.count):
            store.write(slice(0, total), columns, 0)
            return
        store.write(slice(0, known), {name: rows[:known] for name, rows in columns.items()}, 0)
        rest = {name: rows if len(rows) == 1 else rows[known:] for name, rows in columns.items()}
        store.append(total - known, rest, 0)


class Pool:
    def __init__(self, sets: RenderSets, registry: Registry) -> None:
        self._sets, self._registry = sets, registry
        self._shown: dict[Hashable, QueuedSet] = {}
        self._idle: dict[Hashable, QueuedSet] = {}
        self._shared, self._ranks = Counted[Any](), count(FIRST_QUEUED_RANK)

    def fill(
        self, queued: list[Queued], frame: int, instancing: bool, culling: bool
    ) -> tuple[list[Placed], bool]:
        """Returns where each call is, and whether any set has come or gone."""
        sets, registry = self._sets, self._registry
        calls = [(call, registry.borrow(call.model, frame)) for call in queued]
        self._idle |= self._shown
        before, self._shown = self._shown, {}
        places: dict[int, tuple[QueuedSet, slice]] = {}
        callers_of: dict[tuple[PreparedPart, Hashable], list[int]] = {}
        for number, (call, model) in enumerate(calls):
            if not isinstance(call.columns, dict):
                places[number] = self._keep(call, model), slice(0, call.count)
            elif call.count:
                own = sorted((n, r.shape[1:]) for n, r in call.columns.items() if n not in _USUAL)
                for part in model.drawn:
                    callers_of.setdefault((part, tuple(own)), []).append(number)
        parts_of: dict[tuple[Hashable, tuple[int, ...]], list[PreparedPart]] = {}
        for (part, fields), callers in callers_of.items():
            parts_of.setdefault((fields, tuple(callers)), []).append(part)
        for (fields, numbers), parts in parts_of.items():
            some = [calls[number] for number in numbers]
            render_set = self._section(parts, fields, some, culling)
            ends = [0, *accumulate(call.count for call, _ in some)]
            for at, number in enumerate(numbers):
                places.setdefault(number, (render_set, slice(ends[at], ends[at + 1])))
        for key in (gone := before.keys() - self._shown.keys()):
            sets.hide(before[key])
            registry.next_sweep_frame = min(registry.next_sweep_frame, frame + KEEP_UNUSED_FRAMES)
        device = registry.device if instancing else None
        new = [s for s in self._shown.values() if not s.is_shown or s.device is not device]
        for render_set in new:
            render_set.use_gpu(device)
            sets.show(render_set)
        nowhere = None, slice(0, 0)
        placed = [Placed(*call, *places.get(n, nowhere)) for n, call in enumerate(calls)]
        return placed, bool(gone or new)

    def sweep(self) -> None:
        """Frees the idle sets. It comes before the registry frees their models."""
        while self._idle:
            render_set = self._idle.popitem()[1]
            self._sets.hide(render_set)
            render_set.use_gpu(None)
            render_set.inlet = None

    def _section(
        self, parts: list[PreparedPart], fields: Hashable, calls: list[Call], culling: bool
    ) -> QueuedSet:
        radius, is_culled = max(m.radius for _, m in calls), all(call.cull for call, _ in calls)
        # An instance whose parts fall in several sets counts with its first part.
        copies = max(model.copies * (model.drawn[0] in parts) for _, model in calls)
        key = *parts, fields, radius, copies, is_culled
        if (render_set := self._idle.pop(key, None)) is None:
            call, model = calls[0]
            members = [("", each) for part in parts for each in part.members or [part]]
            section = PreparedModel(members, parts, np.array([radius]), model.pivot)
            section.copies = copies
            store = NumberedStore(next(self._ranks), call.columns)
            render_set = QueuedSet(store, [section], model.pivot, culling and is_culled)
            render_set.is_culled = is_culled
        self._shown[key], before = render_set, render_set.calls
        # A scene that was loaded, or is shown from elsewhere, holds its calls over many frames.
        if len(before) != len(calls) or not all(
            map(is_, *([c for c, _ in e] for e in (before, calls)))
        ):
            render_set.calls = []
            render_set.fill(calls)
            self._sets.waiting[render_set] = None
        render_set.calls = calls
        return render_set

    def _keep(self, call: Queued, model: PreparedModel) -> QueuedSet:
        columns, turn = cast(Kept, call.columns), 0
        while (key := (columns.identity, model, turn)) in self._shown:
            turn += 1
        if (render_set := self._idle.pop(key, None)) is None:
            resting, deformer = columns.kept(model.pivot, self._shared, turn)
            store = Store(next(self._ranks), resting)
            store.append(call.count, resting, 0)
            render_set = QueuedSet(store, [model], None, False, [deformer])
        self._shown[key], render_set.calls = render_set, [(call, model)]
        if changed := cast(Follows, render_set.deformers[0]).follow(columns):
            render_set.store.write(slice(0, call.count), changed, 0)
            self._sets.waiting[render_set] = None
        return render_set
