"""Blends a set's keyframes in the vertex shader. The set's own buffers hold the first of them.

Instances appear and vanish only at keyframes, and do so as they would by an edit of `visible`.
"""

from collections.abc import Iterator

import numpy as np

from manymesh.gpu.device import Device
from manymesh.gpu.module import Module
from manymesh.gpu.program import Program
from manymesh.model.transform import Array, lengths
from manymesh.render.deform.deformer import Deformer
from manymesh.render.deform.keyframe_table import KeyframeTable
from manymesh.scene.contents import Member
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import DEFAULTS, FIELDS
from manymesh.scene.sets.motion.animation import START, Animation, Moment
from manymesh.scene.sets.motion.movers import Motion
from manymesh.scene.sets.motion.tracks import (
    FLAG_TRACKS,
    PLACE_TRACKS,
    TRACKS,
    posed,
    segment_fields,
)
from manymesh.scene.sets.store import FIRST_ID

_ALMOST_OPAQUE = 254 / 255
_AIM, _SPAN = Module("deform/keyframe_aim.glsl"), Module("deform/keyframe_span.glsl")
_NEEDS = {"direction": (_AIM,), "vector": (_AIM,), "start": (_SPAN,), "end": (_SPAN,)}


def of(member: Member, pivot: Array | None) -> Deformer | None:
    """None for keyframes that have to be posed on the CPU."""
    motion: Motion = member.store.motion
    animation = motion.animation
    if not animation or motion.link or animation.flips or "path" in member.store.fields:
        return None
    if not animation.changes:  # Another deformer plays them all.
        return None
    # The position of a model that is drawn about its centre depends on how it is turned.
    return None if animation.turns and pivot is not None else Keyframes(motion, animation)


class Keyframes(Deformer):
    def __init__(self, motion: Motion, animation: Animation) -> None:
        self._motion, self._animation = motion, animation
        self._table: KeyframeTable | None = None
        self._moment = START  # The one on show.
        self._first: tuple[int, Columns] | None = None
        self._blended = sorted(
            n for n in animation.tracks.keys() - FLAG_TRACKS if TRACKS[n].changes
        )
        self.modules = tuple(self._modules()) if self._blended else ()

    def _modules(self) -> Iterator[Module]:
        ids = self._animation.ids
        yield Module("deform/keyframes.glsl")
        if int(ids[-1] - ids[0]) >= len(ids):
            yield Module("deform/keyframe_directory.glsl")
        for name in self._blended:
            gives = tuple(f"mm_{field}" for field in TRACKS[name].changes)
            yield Module(f"deform/keyframed_{name}.glsl", needs=_NEEDS.get(name, ()), gives=gives)
        if self._animation.is_of_segments:
            yield Module("deform/keyframed_segment.glsl", needs=(_AIM, _SPAN))

    def resting(self) -> Columns:
        motion, animation = self._motion, self._animation
        if self._first is None or self._first[0] != motion.version:
            columns, store = motion.keyframed(START), motion.store
            if "color" in animation.tracks:  # One that ever fades is always sorted.
                found, rows = animation.rows_of(store.ids_of(slice(0, store.used_cells)))
                fading = found[animation.extent("color", rows)[0, :, 3] < 1]
                columns["color"][fading, 3] = columns["color"][fading, 3].clip(0, _ALMOST_OPAQUE)
            if "visible" in columns:
                columns["visible"] = motion.visible(self._moment)
            self._first = motion.version, columns
        return self._first[1]

    def advance(self, time: float, device: Device | None, allowance_bytes: float) -> int:
        moment, sent_bytes = self._animation.moment(time), 0
        if device and self._blended:
            table = self._table = self._table or KeyframeTable(device, self._animation)
            sent_bytes = table.advance(moment, allowance_bytes)
            moment, self.is_behind, self.is_filling = table.shown, table.is_behind, table.is_filling
        self.toggled = self._toggle(moment)
        self.pose_version += moment != self._moment
        self._moment = moment
        return sent_bytes

    def _toggle(self, moment: Moment) -> Array | None:
        if "visible" not in self._animation.changes or moment.first == self._moment.first:
            return None
        resting, now = self.resting(), self._motion.visible(moment)
        before, resting["visible"] = resting["visible"], now
        return np.flatnonzero(now != before)

    def code(self, program: Program) -> bytes:
        return self._table.code(program) if self._table else b""

    def reach(self, serials: Array, centres: Array, scales: Array) -> tuple[Array, Array, Array]:
        animation, travel = self._animation, np.zeros(len(serials), np.float32)
        found, rows = animation.rows_of(serials + np.int64(FIRST_ID))
        tracks, scales = animation.tracks, scales + travel
        resting = largest = scales[found]
        for name in tracks.keys() & PLACE_TRACKS:
            ends = animation.extent(name, rows) - animation.sample(name, rows, START)
            farthest = lengths(abs(ends).max(axis=0))[:, 0]
            if name != "end":
                travel[found] = farthest
            if name != "position":  # A segment grows by no more than its end moves.
                largest = largest + farthest
        if animation.longest is not None:
            largest = np.maximum(resting, animation.longest.take(rows, mode="clip"))
        for name in tracks.keys() & {"scale", "radius"}:
            largest = np.maximum(largest, abs(animation.extent(name, rows)).max(axis=(0, 2)))
        scales[found] = largest
        return centres, scales, travel

    def pose(self, values: Columns, serials: Array) -> None:
        animation = self._animation
        found, rows = animation.rows_of(serials + np.int64(FIRST_ID))
        now = {name: animation.sample(name, rows, self._moment) for name in self._blended}
        # As in the shader, places are measured from where each instance rests.
        own = {"position": DEFAULTS["position"]}
        for name in now.keys() & PLACE_TRACKS:
            now[name] = now[name] - animation.sample(name, rows, START)
        if animation.is_of_segments:
            rotation, scale = (
                values[n].take(found, axis=0, mode="clip") for n in ("rotation", "scale")
            )
            is_blank = ~rotation.any(axis=1, keepdims=True)  # It has not arrived.
            own |= {"rotation": rotation + is_blank, "scale": scale}
            now["end"] = segment_fields(own)["end"] + now.get("end", 0)
        for name, changed in posed(own, now).items():
            if name in values:
                width = values[name].shape[1]
                values[name] = np.array(np.broadcast_to(values[name], (len(serials), width)))
                if name == "position":
                    values[name][found] += changed
                else:
                    values[name][found] = FIELDS[name].pack(changed)

    def release(self) -> None:
        if self._table:
            self._table.release()
        self._table, self.is_behind, self.is_filling = None, False, False
