"""A set's keyframes: checked once, never changed, and sampled for any time."""

import copy
import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, reduce
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from manymesh.model.masked import refuse_masked
from manymesh.model.transform import Array, lengths, mirrors
from manymesh.scene.feed import Columns
from manymesh.scene.sets.fields import check_finite
from manymesh.scene.sets.motion.tracks import (
    SEGMENT_TRACKS,
    TRACKS,
    posed,
    refuse_clashes,
    segment_fields,
)

DEFAULT_FPS = 30


class Moment(NamedTuple):
    """Two keyframes, and how far it is from the first to the second."""

    first: int
    second: int
    blend: float


START = Moment(0, 0, 0.0)


@dataclass(frozen=True, eq=False, repr=False)
class Animation:
    """Each track is (keyframes, instances, width), or (keyframes, 1, width) to serve them all."""

    ids: Array  # Ascending. Instances that came later are not animated.
    times: Array
    tracks: Columns
    loop: bool = True
    loop_from_s = 0.0  # No field: it is the time of the earliest keyframe in its scene.

    def __post_init__(self) -> None:
        times, count = self.times, len(self.ids)
        if times.ndim != 1 or not len(times):
            raise ValueError(f"times must be a flat list of seconds; got shape {times.shape}")
        good = np.isfinite(times) & np.append(times[0] >= 0, times[1:] > times[:-1])
        if not good.all():
            row = int(np.argmin(good))
            raise ValueError(f"times row {row} is {times[row]}; times must rise, from 0 or later")
        if self.ids.ndim != 1 or not count or (self.ids[1:] <= self.ids[:-1]).any():
            raise ValueError("an animation needs one or more instances, with ascending ids")
        for name, track in self.tracks.items():
            if not (
                name in TRACKS and track.ndim == 3 and TRACKS[name].width in (None, track.shape[2])
            ):
                raise ValueError(f"{name} shaped {track.shape} cannot be animated")
            if len(track) != len(times):
                raise ValueError(f"{name} has {len(track)} keyframes, but times has {len(times)}")
            if track.shape[1] not in (1, count) or track.dtype.kind != TRACKS[name].kind:
                raise ValueError(
                    f"{name} cannot be {track.dtype} {track.shape} for {count} instances"
                )
            if track.dtype.kind == "f":
                check_finite(name, track.reshape(-1, track.shape[2]))
        refuse_clashes(self.tracks)
        if not self.tracks:
            raise ValueError("an animation needs something to animate")

    @cached_property
    def slack_s(self) -> float:
        """A time this near a keyframe's is that one's: 3 * 0.3 and 0.9 differ as floats."""
        times = self.times.astype(np.float64)
        gap_s = np.diff(times).min(initial=math.inf)
        return float(min((times[-1] - times[0]) * 1e-6, gap_s * 1e-3) + 4 * math.ulp(times[-1]))

    @property
    def turns(self) -> bool:
        """Whether it changes more of a matrix than its translation."""
        return "rotation" in self.changes or "scale" in self.changes

    def looping_from(self, start_s: float) -> "Animation":
        """The same keyframes, without checking them again."""
        vars(other := copy.copy(self)).update(loop_from_s=start_s)
        return other

    def moment(self, time: float) -> Moment:
        times, start_s, slack_s = self._listed_times, self.loop_from_s, self.slack_s
        if self.loop and times[-1] > start_s and not 0 <= time <= times[-1] + slack_s:
            time = start_s + (time - start_s) % (times[-1] - start_s)
        second = bisect_right(times, time + slack_s)
        if second in (0, len(times)):
            return Moment(max(second - 1, 0), max(second - 1, 0), 0.0)
        before, after = times[second - 1 : second + 1]
        return Moment(second - 1, second, max(time - before, 0.0) / (after - before))

    def rows_of(self, ids: Array) -> tuple[Array, Array]:
        """Which of these instances are animated, and the rows of those in a track."""
        rows = self.ids.searchsorted(ids)
        found = np.flatnonzero(self.ids.take(rows, mode="clip") == ids)
        return found, rows.take(found)

    def sample(self, name: str, rows: Array, moment: Moment) -> Array:
        track = self.tracks[name]
        first: Array = track[moment.first].take(rows, axis=0, mode="clip")
        if not moment.blend:
            return first
        second = track[moment.second].take(rows, axis=0, mode="clip")
        return TRACKS[name].blend(first, second, moment.blend)

    @property
    def is_of_segments(self) -> bool:
        return not self.tracks.keys().isdisjoint(SEGMENT_TRACKS)

    @cached_property
    def changes(self) -> frozenset[str]:
        """Which of position, rotation, scale, color and visible it changes."""
        return frozenset(field for name in self.tracks for field in TRACKS[name].changes)

    def pose(self, own: Columns, rows: Array, moment: Moment) -> Columns:
        """What it changes, at that moment. `own` has those fields' values for the same rows."""
        names = [name for name in self.tracks if TRACKS[name].changes]
        return posed(own, {name: self.sample(name, rows, moment) for name in names})

    def reach(self, own: Columns, rows: Array) -> tuple[Array, Array]:
        """(2, N, 3) boxes in which those rows' positions stay, and the most that each is scaled."""
        tracks, is_segment = self.tracks, self.is_of_segments
        still = segment_fields(own) if is_segment else own

        def extent(name: str) -> Array:
            return self.extent(name, rows) if name in tracks else np.array([still[name]] * 2)

        if self.longest is not None:
            longest = self.longest.take(rows, mode="clip")
        elif is_segment:
            longest = lengths(abs(extent("end") - extent("start")).max(axis=0))[:, 0]
        else:
            longest = abs(extent("scale")).max(axis=(0, 2))
        if is_segment:
            return extent("start"), np.maximum(longest, extent("radius")[1, :, 0])
        return extent("position"), longest

    def extent(self, name: str, rows: Array) -> Array:
        """(2, N, width): the least and the most that each value ever is."""
        if name not in self._extents:
            self._extents[name] = np.array([self.tracks[name].min(0), self.tracks[name].max(0)])
        return self._extents[name].take(rows, axis=1, mode="clip")

    @cached_property
    def _listed_times(self) -> list[float]:
        """On a frame's cold caches, each call into NumPy costs tens of microseconds."""
        return list(self.times.tolist())

    @cached_property
    def longest(self) -> Array | None:
        """The greatest length of each arrow or segment, if the tracks alone settle that."""
        tracks, spans = self.tracks, self.tracks.get("vector")
        if "start" in tracks and "end" in tracks:
            spans = tracks["end"] - tracks["start"]
        return None if spans is None else reduce(np.maximum, map(lengths, spans))[:, 0]

    @cached_property
    def _extents(self) -> Columns:
        return {}

    @cached_property
    def flips(self) -> bool:
        """Whether an instance is mirrored in some keyframes and not in others."""
        scale = self.tracks.get("scale")
        if scale is None or scale.min() >= 0:
            return False
        mirrored = mirrors(scale.reshape(-1, 3)).reshape(len(scale), -1)
        return bool((mirrored != mirrored[0]).any())


def read_animation(ids: Array, tracks: Columns, fps: Any, times: Any, loop: bool) -> Animation:
    if times is None:
        fps = DEFAULT_FPS if fps is None else fps
        if not (isinstance(fps, Real) and 0 < float(fps) < math.inf):
            raise ValueError(f"fps must be a positive number; got {fps!r}")
        times = np.arange(len(next(iter(tracks.values())))) / float(fps)
    elif fps is not None:
        raise ValueError("give either fps or times; not both")
    refuse_masked("times", times)
    if np.asarray(times).dtype.kind not in "fiu":
        raise ValueError(f"times must be numbers of seconds; got {np.asarray(times).dtype}")
    return Animation(np.array(ids), np.array(times, np.float64), tracks, bool(loop))
