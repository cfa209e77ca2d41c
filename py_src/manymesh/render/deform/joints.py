"""Poses a fleet's links on the GPU, from their joints' values.

Whenever some robots have changed, one pass walks each of their links' chains, and leaves its move
in a table. A vertex then reads two texels, however long its chain is.
"""

import math

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.model.rig import SLIDE, Rig
from manymesh.model.transform import Array
from manymesh.render.deform.deformer import Deformer
from manymesh.render.deform.link_tables import LinkTables
from manymesh.scene.contents import Member
from manymesh.scene.dirty import DirtyRows
from manymesh.scene.feed import Cells, Columns, RowChange, RowsCompacted, RowsWritten
from manymesh.scene.sets.fields.joints import JOINTS, LINKS
from manymesh.scene.sets.motion.animation import Moment
from manymesh.scene.sets.motion.posing import (
    LINK_FLOATS,
    Stance,
    has_link_poses,
    link_corners,
    plays_poses,
    stance_of,
)
from manymesh.scene.sets.rows import as_indices, length_of, put_rows

_LINK = Module("deform/link.glsl", gives=("linked",))
_DIRECTORY = Module("deform/link_directory.glsl")
_ROOM_TO_TRAVEL = 1.25  # So that a robot that keeps going does not move the bounds in every frame.


def of(member: Member, pivot: Array | None) -> Deformer:
    return Joints(member)


class Joints(Deformer):
    moves_instances = False

    def __init__(self, member: Member) -> None:
        model, self._store = member.levels[0][0], member.store
        assert model.rig
        self._rig: Rig = model.rig
        self.follows_time = plays_poses(member.store)
        self._moment: Moment | None = None
        self._edited, self._next_cell = DirtyRows(), 0
        self._tables: LinkTables | None = None
        self._made_for: object = None
        # What has been committed, by cell. The first `len(self._serials)` robots have arrived.
        self._stance, self._serials = Stance(np.zeros((0, 0)), None), np.zeros(0, np.int64)
        corners = link_corners(model, self._rig)[0]
        self._radius = float(np.linalg.norm(abs(model.bounds).max(axis=0)))  # At rest.
        self._turning_reach = self._rig.reach(corners)
        self._link_size = np.linalg.norm(corners - self._rig.rest_poses[:, None, :3], axis=2).max()
        self._reach = self._turning_reach
        slides = [(s.joint, s.gain, s.offset) for s in self._rig.steps if s.kind == SLIDE]
        self._slides = np.array(slides).T if slides else None

    def note(self, change: RowChange) -> None:
        if isinstance(change, RowsWritten):
            if JOINTS in change.columns or LINKS in change.columns:
                self._edited.add(change.cells)
        elif isinstance(change, RowsCompacted):
            self._made_for = None

    def advance(self, time: float, device: Device | None, allowance_bytes: float) -> int:
        store, animation = self._store, self.follows_time and self._store.motion.animation
        has_links = has_link_poses(store) or bool(animation and LINKS in animation.tracks)
        if (made_for := (device, store.capacity, has_links)) != self._made_for:
            self._start(device, has_links)
            self._made_for = made_for
        arrived = len(self._serials)
        if animation and (moment := animation.moment(time)) != self._moment:
            self._moment = moment
            self._edited.add(slice(0, arrived))
        if arrived < store.used_cells:
            self._edited.add(slice(arrived, store.used_cells))
        cells, self._edited, self.is_behind = self._edited.rows(), DirtyRows(), False
        if self._tables and allowance_bytes < math.inf:
            cells = self._within(allowance_bytes, cells)
        if not length_of(cells):
            return 0
        latest = stance_of(store, self._rig, cells, self._moment)
        for committed, rows in zip(self._stance, latest, strict=True):
            if committed is not None and rows is not None:
                put_rows(committed, cells, rows)
        if has_links or self._slides is not None:
            self._widen_reach(latest)
        self.pose_version += 1
        stop = cells.stop if isinstance(cells, slice) else cells.item(-1) + 1
        if stop > arrived:
            self._serials = np.append(self._serials, store.serials(slice(arrived, stop)))
        if not (tables := self._tables):
            return 0
        sent_bytes = tables.pose(cells)
        if stop > arrived:
            sent_bytes += tables.number(self._serials, arrived)
            self.modules = (_LINK, _DIRECTORY) if tables.directory else (_LINK,)
            self.code_version += 1
        return sent_bytes

    def _start(self, device: Device | None, has_links: bool) -> None:
        self.release()
        capacity, rig = self._store.capacity, self._rig
        links = np.zeros((capacity, len(rig.links) * LINK_FLOATS), "f4") if has_links else None
        self._stance = Stance(np.zeros((capacity, len(rig.joints)), np.float32), links)
        self._edited, self._serials = DirtyRows(), self._serials[:0]
        self._tables = LinkTables(device, rig, self._stance) if device and capacity else None
        self.modules, self.code_version = (_LINK,) * bool(self._tables), self.code_version + 1

    def _within(self, allowance_bytes: float, cells: Cells) -> Cells:
        """Those that the allowance covers. They take turns, so that none waits for ever."""
        row_bytes = sum(each[:1].nbytes for each in self._stance if each is not None)
        if length_of(cells) * row_bytes <= max(allowance_bytes, 0):
            return cells
        waiting = as_indices(cells)
        room = max(int(allowance_bytes // row_bytes), int(allowance_bytes > 0))
        in_turn = np.roll(waiting, -waiting.searchsorted(min(self._next_cell, len(self._serials))))
        self._edited.add(in_turn[room:])
        self._next_cell, self.is_behind = in_turn.item(room % len(waiting)), room < len(waiting)
        return np.sort(in_turn[:room])

    def _widen_reach(self, latest: Stance) -> None:
        """Turns keep a robot within its reach. Slides and assigned poses may take it anywhere."""
        reach = self._turning_reach
        if self._slides is not None:
            joints, gains, offsets = self._slides
            slid = latest.joints.T[joints.astype(np.intp)] * gains[:, None] + offsets[:, None]
            reach += abs(slid).sum(axis=0).max()
        if latest.links is not None:
            places = latest.links.reshape(-1, LINK_FLOATS)[:, :3]
            reach = max(reach, np.einsum("ij,ij->i", places, places).max() ** 0.5 + self._link_size)
        if reach > self._reach:
            self._reach, self.reach_version = float(reach) * _ROOM_TO_TRAVEL, self.reach_version + 1

    def code(self, program: Program) -> bytes:
        return self._tables.code(program, self._serials) if self._tables else b""

    def reach(self, serials: Array, centres: Array, scales: Array) -> tuple[Array, Array, Array]:
        return centres, scales, scales * np.float32(max(self._reach - self._radius, 0))

    def pose(self, values: Columns, serials: Array) -> None:
        is_drawn = "color" in values  # Otherwise only the robots' places are wanted.
        if is_drawn and len(self._serials):
            rows = self._serials.searchsorted(serials).clip(max=len(self._serials) - 1)
            stance = Stance(*(None if each is None else each[rows] for each in self._stance))  # type: ignore[arg-type]
            values["link_moves"] = stance.moves(self._rig)

    def shows(self, serials: Array) -> Array | None:
        if len(self._serials) == self._store.used_cells:
            return None
        return serials <= self._serials.max(initial=-1)  # type: ignore[no-any-return]

    def release(self) -> None:
        if self._tables:
            self._tables.release()
        self._tables, self._made_for, self.is_behind = None, None, False
