"""Blends a set's keyframes in the vertex shader. The set's own buffers hold the first of them."""

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.model.transform import Array
from manymesh.render.deform.deformer import Deformer
from manymesh.render.deform.keyframe_table import KeyframeTable
from manymesh.scene.contents import Member
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import FIELDS
from manymesh.scene.sets.motion.animation import START, Animation
from manymesh.scene.sets.motion.movers import Motion
from manymesh.scene.sets.store import FIRST_ID

_ALMOST_OPAQUE = 254 / 255


def of(member: Member, pivot: Array | None) -> Deformer | None:
    """None for keyframes that have to be posed on the CPU."""
    motion: Motion = member.store.motion
    animation = motion.animation
    if not animation or motion.link or animation.flips or "path" in member.store.fields:
        return None
    # The position of a model that is drawn about its centre depends on how it is turned.
    return None if animation.turns and pivot is not None else Keyframes(motion, animation)


class Keyframes(Deformer):
    def __init__(self, motion: Motion, animation: Animation) -> None:
        self._motion, self._animation = motion, animation
        self._table: KeyframeTable | None = None
        self._moment = START  # The one on show.
        self._first: tuple[int, Columns] | None = None
        has_gaps = int(animation.ids[-1] - animation.ids[0]) >= len(animation.ids)
        self.modules = (
            Module("deform/keyframes.glsl"),
            *[Module("deform/keyframe_directory.glsl")] * has_gaps,
            *(
                Module(f"deform/keyframed_{name}.glsl", gives=(f"mm_{name}",))
                for name in sorted(animation.tracks)
            ),
        )

    def resting(self) -> Columns:
        motion, animation = self._motion, self._animation
        if self._first is None or self._first[0] != motion.version:
            columns, store = motion.keyframed(START), motion.store
            if "color" in animation.tracks:  # One that ever fades is always sorted.
                found, rows = animation.rows_of(store.ids_of(slice(0, store.used_cells)))
                fading = found[animation.extent("color", rows)[0, :, 3] < 1]
                columns["color"][fading, 3] = columns["color"][fading, 3].clip(0, _ALMOST_OPAQUE)
            self._first = motion.version, columns
        return self._first[1]

    def advance(self, time: float, device: Device | None, allowance_bytes: float) -> int:
        moment, sent_bytes = self._animation.moment(time), 0
        if device:
            table = self._table = self._table or KeyframeTable(device, self._animation)
            sent_bytes = table.advance(moment, allowance_bytes)
            moment, self.is_behind, self.is_filling = table.shown, table.is_behind, table.is_filling
        self.pose_version += moment != self._moment
        self._moment = moment
        return sent_bytes

    def code(self, program: Program) -> bytes:
        assert self._table
        return self._table.code(program)

    def reach(self, serials: Array, centres: Array, scales: Array) -> tuple[Array, Array, Array]:
        animation, travel = self._animation, np.zeros(len(serials), np.float32)
        found, rows = animation.rows_of(serials + np.int64(FIRST_ID))
        if "scale" in animation.tracks:
            scales = scales + travel
            scales[found] = abs(animation.extent("scale", rows)).max(axis=(0, 2))
        if "position" in animation.tracks:
            ends = animation.extent("position", rows) - animation.sample("position", rows, START)
            travel[found] = np.linalg.norm(abs(ends).max(axis=0), axis=1)
        return centres, scales, travel

    def pose(self, values: Columns, serials: Array) -> None:
        animation = self._animation
        found, rows = animation.rows_of(serials + np.int64(FIRST_ID))
        for name in values.keys() & animation.tracks.keys():
            now = animation.sample(name, rows, self._moment)
            values[name] = np.array(np.broadcast_to(values[name], (len(serials), now.shape[1])))
            if name == "position":
                values[name][found] += now - animation.sample(name, rows, START)
            else:
                values[name][found] = FIELDS[name].pack(now)

    def release(self) -> None:
        if self._table:
            self._table.release()
        self._table, self.is_behind, self.is_filling = None, False, False
