"""Stands between a set that has keyframes or a parent, and its replica.

The replica reads a `PosedStore`, so slots, bounds, classes and uploads work as for any other set.
Keyframes are blended by the vertex shader. A child is posed on the CPU.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from manymesh.gpu.device import Device
from manymesh.model.transform import Array, compose
from manymesh.render.assets.registry import pivot_of
from manymesh.render.declarations import SERIAL_MASK, SERIAL_SHIFT
from manymesh.render.draw import classes
from manymesh.render.draw.payload import Payload, as_words, color_bytes
from manymesh.render.retained.keyframes import KeyframeTable
from manymesh.render.retained.replica import Replica
from manymesh.render.retained.slots import take_rows
from manymesh.render.retained.snapshot import Snapshot
from manymesh.scene.contents import Member
from manymesh.scene.feed import Cells, Columns, RowChange, RowsCompacted, RowsWritten
from manymesh.scene.reasons import DrawPath
from manymesh.scene.sets.motion.animation import START, Animation
from manymesh.scene.sets.motion.movers import Motion
from manymesh.scene.sets.store import FIRST_ID, TRANSFORM_COLUMNS, Store

_ALMOST_OPAQUE = 254 / 255


class PosedStore:
    """A store, with some columns replaced."""

    def __init__(self, store: Store, own: Callable[[], Columns]) -> None:
        self._store, self._own = store, own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    @property
    def uses_matrix(self) -> bool:
        own = self._own()
        return "linear" in own or (self._store.uses_matrix and "rotation" not in own)

    def rows(self, name: str, cells: Cells) -> Array:
        own = self._own()
        return take_rows(own[name], cells) if name in own else self._store.rows(name, cells)

    def read(self, name: str, cells: Cells) -> Array:
        return self.rows(name, cells) if name in self._own() else self._store.read(name, cells)

    def linear(self, cells: Cells) -> Array:
        if self.uses_matrix:
            return self.read("linear", cells)
        return compose(self.read("rotation", cells), self.read("scale", cells))

    def lend(self, name: str, rows: int) -> None:
        return None


class Mover:
    """Poses its set on the CPU, and tells the replica which matrices that has changed."""

    uses_shader = False

    def __init__(self, member: Member, time: float) -> None:
        self.motion: Motion = member.store.motion
        self.time = time
        self._kind: int = self.motion.kinds_version
        posed: Any = PosedStore(member.store, self._columns)
        self.member = member._replace(store=posed)
        self._told, self._priority = self._columns(), 0

    @property
    def is_current(self) -> bool:
        """If not, it is replaced together with its replica."""
        return self._kind == self.motion.kinds_version

    def _columns(self) -> Columns:
        return self.motion.world(self.time)

    def passed_on(self, change: RowChange) -> RowChange:
        if isinstance(change, RowsWritten):  # `play` finds what has moved.
            self._priority = max(self._priority, change.priority)
            rest = {n: rows for n, rows in change.columns.items() if n not in TRANSFORM_COLUMNS}
            return change._replace(columns=rest)
        if isinstance(change, RowsCompacted):
            kept = change.kept_cells[change.kept_cells < len(self._told["position"])]
            self._told = {name: rows[kept] for name, rows in self._told.items()}
        return change

    def is_due(self, time: float, replica: Replica) -> bool:
        """Whether a frame at that time has to upload something for it, or build its draws."""
        return self.motion.follows_time and time != self.time

    def play(self, time: float) -> Iterator[RowChange]:
        """Comes first in a frame in which its set is due, or has changed."""
        self.time = time
        world, store = self._columns(), self.motion.store
        told, priority, self._told, self._priority = self._told, self._priority, world, 0
        if world is told:
            return
        for names in ("position", "linear"), ("color",) * ("color" in world):
            changed = np.zeros(store.used_cells, bool)
            for name in names:
                old, axes = told[name], tuple(range(1, told[name].ndim))
                changed[: len(old)] |= (world[name][: len(old)] != old).any(axis=axes)
                changed[len(old) :] = True
            if len(cells := np.flatnonzero(changed & store.are_alive(slice(0, len(changed))))):
                some = slice(0, len(cells)) if len(cells) == len(changed) else cells
                columns = {name: take_rows(world[name], some) for name in names}
                yield RowsWritten(store.number, some, columns, priority)

    def release(self) -> None:
        pass


class KeyframeMover(Mover):
    """Its replica holds the first keyframe, and the shader does the rest."""

    uses_shader = True

    def __init__(self, member: Member, time: float) -> None:
        self.animation: Animation = member.store.motion.animation
        self.table: KeyframeTable | None = None
        self._moment = START  # The one on show.
        self._first: tuple[int, Columns] | None = None
        super().__init__(member, time)

    def _columns(self) -> Columns:
        if self._first is None or self._first[0] != self.motion.version:
            columns, store = self.motion.keyframed(START), self.motion.store
            if "color" in self.animation.tracks:  # One that ever fades is always sorted.
                found, rows = self.animation.rows_of(store.ids_of(slice(0, store.used_cells)))
                fading = found[self.animation.extent("color", rows)[0, :, 3] < 1]
                columns["color"][fading, 3] = columns["color"][fading, 3].clip(0, _ALMOST_OPAQUE)
            self._first = self.motion.version, columns
        return self._first[1]

    def passed_on(self, change: RowChange) -> RowChange:
        return change

    def is_due(self, time: float, replica: Replica) -> bool:
        table = self.table
        if table and (table.is_behind or table.is_filling):
            return True
        return time != self.time and not (
            (table and table.is_complete)
            and len(replica.models) == 1
            and not replica.tags.population[classes.SORTED]
            and all(part.path is DrawPath.INSTANCED for part in replica.models[0].drawn)
        )

    @property
    def is_behind(self) -> bool:
        return self.table is not None and self.table.is_behind

    def play(self, time: float) -> Iterator[RowChange]:
        return iter(())

    def show(self, time: float, replica: Replica, allowance_bytes: float = math.inf) -> int:
        """Comes in every frame, after the set's own records. Returns the bytes that it sent."""
        device: Device | None = replica.gpu.device if replica.gpu else None
        moment, sent_bytes, self.time = self.animation.moment(time), 0, time
        if self.table and self.table.device is not device:
            self.release()
        if device:
            self.table = self.table or KeyframeTable(device, self.animation)
            sent_bytes = self.table.advance(moment, allowance_bytes)
            moment = self.table.shown
        replica.snapshot.version += moment != self._moment
        self._moment = moment
        return sent_bytes

    def release(self) -> None:
        if self.table:
            self.table.release()
        self.table = None

    def reach(self, snapshot: Snapshot, slots: Cells, scales: Array) -> tuple[Array, Array]:
        """How large each instance ever is, and how far it ever goes. So playing moves no bounds."""
        animation, travel = self.animation, np.zeros_like(scales)
        found, rows = self._rows_of(snapshot, slots)
        if "scale" in animation.tracks:
            scales[found] = abs(animation.extent("scale", rows)).max(axis=(0, 2))
        if "position" in animation.tracks:
            ends = animation.extent("position", rows) - animation.sample("position", rows, START)
            travel[found] = np.linalg.norm(abs(ends).max(axis=0), axis=1)
        return scales, travel

    def spheres(self, snapshot: Snapshot, slots: Cells) -> tuple[Array, Array]:
        """As the snapshot's, but at the moment on show."""
        (centres, scales), animation = snapshot.spheres(slots), self.animation
        found, rows = self._rows_of(snapshot, slots)
        if "scale" in animation.tracks:
            scales[found] = abs(animation.sample("scale", rows, self._moment)).max(axis=1)
        if "position" in animation.tracks:
            centres = centres.copy()
            centres[found] += self._shift(rows)
        return centres, scales

    def pose(self, snapshot: Snapshot, slots: Array, payload: Payload) -> None:
        """Brings the snapshot's payload to the moment on show."""
        animation, moment = self.animation, self._moment
        found, rows = self._rows_of(snapshot, slots)
        if "position" in animation.tracks:
            payload.position[found] += self._shift(rows)
        if animation.turns:
            rotation, scale = (
                animation.sample(name, rows, moment)
                if name in animation.tracks
                else snapshot.streams[f"mm_{name}"][f"mm_{name}"][slots[found]]
                for name in ("rotation", "scale")
            )
            payload.linear[found] = compose(rotation, scale)
        if "color" in animation.tracks:
            payload.color[found] = as_words(color_bytes(animation.sample("color", rows, moment)))

    def _rows_of(self, snapshot: Snapshot, slots: Cells) -> tuple[Array, Array]:
        """A tag has only the low bits of a serial number, so it is counted from the oldest."""
        oldest = int(self.animation.ids[0])
        serials = (snapshot.tags.words[slots] >> SERIAL_SHIFT).astype(np.int64)
        return self.animation.rows_of(((serials - (oldest - FIRST_ID)) & SERIAL_MASK) + oldest)

    def _shift(self, rows: Array) -> Array:
        now, first = (self.animation.sample("position", rows, m) for m in (self._moment, START))
        shift: Array = now - first
        return shift


def mover_of(member: Member, time: float) -> Mover:
    motion: Motion = member.store.motion
    animation = motion.animation
    if animation is None or motion.link or animation.flips or "path" in member.store.fields:
        return Mover(member, time)
    # A model that is drawn about its centre is stored as a matrix, which the shader cannot turn.
    is_far = animation.turns and pivot_of(member.instances.model) is not None
    return Mover(member, time) if is_far else KeyframeMover(member, time)
