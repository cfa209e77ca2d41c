"""What the timeline under the canvas shows, and what its controls and keys do."""

import json
import math
from functools import lru_cache

import numpy as np

from manymesh.app.playback import FITTED_S, is_at_end
from manymesh.app.session import Session
from manymesh.app.showing import Showing
from manymesh.formats.steps import finish
from manymesh.scene.sets.motion.length import Length

_STEPS_BY_KEY = {",": -1, ".": 1}
_SPEEDS = 0.1, 0.25, 0.5, 1, 2, 4, 10
_UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9, "ps": 1e-12, "fs": 1e-15}


class Timeline:
    """Does nothing while the scene has no length."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def state(self) -> str:
        if not (shown := self._shown()):
            return "null"
        showing, length = shown
        playback, position_s = showing.playback, length.position_s(showing.scene.time)
        unit, digits = _notation(length)
        now, end = (f"{each / _UNITS[unit]:.{digits}f}" for each in (position_s, length.end_s))
        passed = int(length.keyframes_s.searchsorted(position_s + length.slack_s, "right"))
        speed = playback.speed_for(length)
        state = {
            "share": (position_s - length.start_s) / length.span_s,
            "now": now,
            "end": end,
            "unit": unit,
            "keyframe": passed - 1 if passed else None,
            "lastKeyframe": len(length.keyframes_s) - 1,
            "playing": self._is_playing(showing, length),
            "loops": length.loops if playback.loops is None else playback.loops,
            "speed": speed,
            "speeds": _speeds(length, speed),
        }
        return json.dumps(state)

    def toggle(self) -> None:
        if shown := self._shown():
            showing, length = shown
            was_playing, time = self._is_playing(showing, length), showing.scene.time
            if not was_playing and (is_at_end(length, time) or time < length.start_s):
                self.seek(length.start_s)
            self._pause(was_playing)

    def seek(self, seconds: float) -> None:
        """Pauses there, so the address says where."""
        if shown := self._shown():
            showing, length = shown
            with self._session.guarded():
                # This refuses more fixed steps than the page can take.
                finish(showing.seek(min(max(seconds, length.start_s), length.end_s)))
                showing.jump(showing.scene.time)
            self._pause(True)

    def scrub(self, share: float) -> None:
        if shown := self._shown():
            _, length = shown
            self.seek(length.start_s + share * length.span_s)

    def step(self, steps: int) -> None:
        """From between two keyframes, the first step is to one of those two."""
        if shown := self._shown():
            showing, length = shown
            stops_s, now_s = length.stops_s, length.position_s(showing.scene.time)
            if steps > 0:
                here = int(stops_s.searchsorted(now_s + length.slack_s, "right")) - 1
            else:
                here = int(stops_s.searchsorted(now_s - length.slack_s))
            self.seek(float(stops_s.take(here + steps, mode="clip")))

    def set_speed(self, speed: float) -> None:
        if self._session.showing:
            self._session.showing.playback.speed = speed

    def set_loops(self, loops: bool) -> None:
        if self._session.showing:
            self._session.showing.playback.loops = loops

    def press_key(self, key: str, repeat: bool) -> bool:
        """Returns whether the key is the timeline's."""
        if not self._shown() or key not in (" ", *_STEPS_BY_KEY):
            return False
        if key != " ":
            self.step(_STEPS_BY_KEY[key])
        elif not repeat:
            self.toggle()
        return True

    def _shown(self) -> tuple[Showing, Length] | None:
        showing = self._session.showing
        length = showing and showing.contents.length
        return (showing, length) if showing and length else None

    def _is_playing(self, showing: Showing, length: Length) -> bool:
        """The clock also runs before the start, and after motion that does not loop."""
        repeats, time = length.loops or showing.playback.loops, showing.scene.time
        is_within = not 0 <= time < length.start_s and (repeats or time < length.end_s)
        return not self._session.paused and is_within

    def _pause(self, paused: bool) -> None:
        self._session.pause(paused)
        self._session.host.controls_changed()


@lru_cache(maxsize=1)
def _notation(length: Length) -> tuple[str, int]:
    """The clock's unit, and enough decimals to tell its stops and a hundredth of it apart."""
    unit = next((name for name, size_s in _UNITS.items() if length.end_s >= size_s / 2), "fs")
    finest_s = min(length.span_s / 100, float(np.median(np.diff(length.stops_s))))
    return unit, max(0, math.ceil(-math.log10(finest_s / _UNITS[unit]) - 1e-3))


def _speeds(length: Length, chosen: float) -> list[tuple[float, str]]:
    """The menu. A recording that none of the usual speeds suits gets one of its own."""
    labels = {speed: f"{speed:.2g}×" for speed in (*_SPEEDS, chosen)}
    if not 1 / _SPEEDS[-1] <= length.span_s <= 6 * FITTED_S * _SPEEDS[-1]:
        labels[length.span_s / FITTED_S] = f"in {FITTED_S} s"
    return sorted(labels.items())
