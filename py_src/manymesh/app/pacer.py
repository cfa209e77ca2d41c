"""Chooses the draw budget of a page that was given none, from how long its frames take."""

import math
import time
from collections import deque
from statistics import median
from typing import NamedTuple

from manymesh.render.frame import Allowance, Work

_AIMED_S, _SLOW_S = 0.031, 0.048  # A little under a thirtieth and a twentieth of a second.
# A draft with a coarser grain shows too little, so it may take longer in proportion, up to a limit.
_COARSE_PX, _LONGEST_S = 12, 0.08
_STRIKES = 6  # Slow frames in a row, before there are drafts. A very slow one counts as three.
_LEAST_DRAFT, _LEAST_INSTALMENT = 20_000, 4096  # With fewer primitives, a frame is hardly quicker.
_REST_S = 0.12  # A hand that drags has pauses, in which finishing would only be in its way.
# A small instalment now and then shows what a frame costs however little it draws. If that is much,
# frames have to be longer, or the picture would never be finished.
_PROBE_SHARE, _FRAMES_BETWEEN_PROBES = 1 / 8, 12
_PATIENCE = 8  # A caller who waits for the finished picture gets frames this much larger.
_MUCH_BYTES = 2**26  # The browser clears new buffers, at up to 3 s a gigabyte.


class _Plainness(NamedTuple):
    effects_off: tuple[str, ...]
    resolution: float
    most_grain_px: float  # A draft that is coarser than this and still slow goes on to the next.


_PLAINNESS = (
    _Plainness((), 1.0, 1.5),
    _Plainness(("msaa",), 1.0, 3),
    _Plainness(("msaa", "bloom"), 0.7, 5),
    _Plainness(("msaa", "bloom", "shadows"), 0.5, 8),
    _Plainness(("msaa", "bloom", "shadows"), 0.35, math.inf),
)
_WORTHWHILE_GAIN = 1.25  # In primitives a second. With less, the last step is taken back.


class Pacer:
    """A picture is drawn whole for as long as that holds 20 frames a second."""

    def __init__(self, is_software: bool) -> None:
        # First guesses, which must not hang any device. The first few frames correct them.
        self._whole, self._draft = (4e5, 4e4) if is_software else (2e7, 1e6)
        self._instalment, self._at_once = self._draft, 2e6 if is_software else 2e7
        self._plainness = self._strikes = self._easy_frames = self._number = 0
        self._compiles = self._first_fair = 0
        self._has_been_slow = False  # A whole frame has.
        self._frames_to_relax, self._most_plainness = 60, len(_PLAINNESS) - 1
        self._rate_before = 0.0  # Primitives a second, if it has just become plainer.
        self._sent: dict[int, tuple[Work, object]] = {}
        self._draft_times: list[tuple[float, float]] = []  # In all, and for the GPU.
        self._probe_times = deque([0.0], maxlen=3)
        self._drafted_s = -math.inf
        self._choose()

    def allowance(self, is_awaited: bool) -> Allowance:
        if is_awaited:
            return self._patient
        if time.monotonic() < self._drafted_s + _REST_S:
            return self._holding
        return self.own if self._number % _FRAMES_BETWEEN_PROBES else self._probing

    def is_long(self, work: Work) -> bool:
        is_large = work.kind == "whole" and work.primitives > 2 * self.own.whole
        return is_large or work.allocated_bytes > _MUCH_BYTES

    def note(self, work: Work) -> int:
        """A frame has been sent. Returns the number by which `judge` will hear of it."""
        self._number += 1
        if work.compiles != self._compiles:  # That stalls this frame, and may stall the next.
            self._compiles, self._first_fair = work.compiles, self._number + 2
        if self._number >= self._first_fair:
            self._sent[self._number] = work, (self._draft, self._plainness)
        if work.kind == "draft":
            self._drafted_s = time.monotonic()
        return self._number

    def judge(self, number: int, waited_s: float) -> None:
        """Takes how long the GPU kept that frame waiting. A slow script is no reason for drafts."""
        work, setting = self._sent.pop(number, (None, None))
        self._sent = {each: sent for each, sent in self._sent.items() if each > number}
        if work is None:
            return
        seconds = max(waited_s + work.packing_s, 0.002)
        if work.kind == "whole":
            self._judge_whole(work.primitives, seconds)
        elif work.kind == "instalment" and work.primitives > self._instalment / 2:
            wanted = work.primitives * max(_AIMED_S, 2.5 * min(self._probe_times)) / seconds
            self._instalment = max(min(wanted, 1.5 * self._instalment), 0.8 * self._instalment)
        elif work.kind == "instalment" and work.primitives < self._instalment / 5:
            self._probe_times.append(seconds)
        elif work.kind == "draft" and setting == (self._draft, self._plainness):
            self._draft_times.append((seconds, max(waited_s, 0.001)))
            times = self._draft_times[1:]  # The first had its sample to gather.
            is_far_off = len(times) >= 2 and (
                min(times)[0] > 1.5 * _LONGEST_S or max(times)[0] < _AIMED_S / 3
            )
            if len(times) >= 5 or is_far_off:
                self._judge_draft(work, *map(median, zip(*times, strict=True)))
        self._choose()

    def _judge_whole(self, primitives: int, seconds: float) -> None:
        if seconds <= _SLOW_S:
            self._whole = max(self._whole, primitives * min(_SLOW_S / seconds, 2))
            self._strikes = 0
            return
        self._strikes += 3 if seconds > 4 * _SLOW_S else 1
        if self._strikes >= _STRIKES:
            self._strikes, self._whole = 0, min(self._whole, primitives * _SLOW_S / seconds)
            self._instalment = primitives * _AIMED_S / seconds
            # Pixels and effects are given up first, since the picture may be slow for those.
            self._draft = max(self._instalment, min(primitives, 4 * self._instalment))
            self._plainness, self._has_been_slow = max(self._plainness, 1), True
            self._sent.clear()

    def _judge_draft(self, work: Work, seconds: float, waited_s: float) -> None:
        self._draft_times = []
        aimed_s = min(_AIMED_S * max(work.grain_px / _COARSE_PX, 1), _LONGEST_S)
        wanted = work.primitives * aimed_s / seconds
        if not self._plainness:
            # A GPU that idles while Python samples may do the whole, however low the first guess.
            is_idle = waited_s < _AIMED_S / 4 and not self._has_been_slow
            known = self._whole * (4 if is_idle else seconds < aimed_s)
            self._whole = max(known, work.primitives * _SLOW_S / seconds)
        is_easy = seconds < 0.75 * _AIMED_S and not work.grain_px
        self._easy_frames = (self._easy_frames + 4) * is_easy
        rate, rate_before, self._rate_before = work.primitives / waited_s, self._rate_before, 0.0
        if rate < _WORTHWHILE_GAIN * rate_before:
            self._plainness = self._most_plainness = self._plainness - 1
        elif self._easy_frames >= self._frames_to_relax and self._plainness:
            self._plainness, self._easy_frames = self._plainness - 1, 0
            self._frames_to_relax *= 2  # So that it does not go back and forth.
        elif seconds < 0.75 * aimed_s and work.grain_px:
            most = 3 if seconds < _AIMED_S / 2 else 1.4  # Much of a frame's time may be fixed.
            self._draft = max(self._draft, min(wanted, most * self._draft))
        elif seconds > 1.2 * _AIMED_S:
            # Where a draft is next to nothing and still slow, any gain is worth having.
            is_last_resort = seconds > aimed_s == _LONGEST_S
            plainest = len(_PLAINNESS) - 1 if is_last_resort else self._most_plainness
            is_coarse = not 0 < work.grain_px < _PLAINNESS[self._plainness].most_grain_px
            if is_coarse and self._plainness < plainest and waited_s > _AIMED_S:
                self._rate_before = rate if self._plainness and not is_last_resort else 0.0
                self._plainness += 1
            elif seconds > 1.2 * aimed_s:
                self._draft = max(wanted, work.primitives / 4)

    def _choose(self) -> None:
        self._draft = max(self._draft, _LEAST_DRAFT)
        self._instalment = max(self._instalment, _LEAST_INSTALMENT)
        plain = _PLAINNESS[self._plainness]
        self.own = Allowance(max(self._whole, 1), self._draft, self._instalment, *plain[:2], True)
        self._holding = self.own._replace(instalment=0)
        self._probing = self.own._replace(instalment=_PROBE_SHARE * self._instalment)
        self._patient = self.own._replace(
            whole=max(self._whole, self._at_once), instalment=_PATIENCE * self._instalment
        )
