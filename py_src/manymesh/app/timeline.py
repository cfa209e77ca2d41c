"""What the timeline under the canvas shows, and what its controls and keys do."""

import json
import math

from manymesh.app.playback import is_at_end, length_of, linkable_s, position_s
from manymesh.app.session import Session
from manymesh.app.showing import Showing
from manymesh.formats.steps import finish
from manymesh.scene.sets.motion.length import Length

_STEPS_BY_KEY = {",": -1, ".": 1}
_NEARLY = 1e-3  # Of a step, since times are rounded.


class Timeline:
    """Does nothing while the scene has no length."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def state(self) -> str:
        if not (shown := self._shown()):
            return "null"
        showing, length = shown
        playback = showing.playback
        state = {
            "seconds": length.seconds,
            "stepSeconds": length.step_seconds,
            "position": position_s(length, showing.scene.time),
            "playing": self._is_playing(showing, length),
            "loops": length.loops if playback.loops is None else playback.loops,
            "speed": playback.speed,
        }
        return json.dumps(state)

    def toggle(self) -> None:
        if shown := self._shown():
            showing, length = shown
            was_playing = self._is_playing(showing, length)
            if not was_playing and is_at_end(length, showing.scene.time):
                self.seek(0)
            self._pause(was_playing)

    def seek(self, seconds: float) -> None:
        """Pauses there, so the address says where."""
        if shown := self._shown():
            showing, length = shown
            with self._session.guarded():
                # This refuses more fixed steps than the page can take.
                finish(showing.seek(linkable_s(length, seconds)))
                showing.jump(showing.scene.time)
            self._pause(True)

    def step(self, steps: int) -> None:
        """To a whole number of steps from the start, which is a keyframe if they are even."""
        if shown := self._shown():
            showing, length = shown
            now = position_s(length, showing.scene.time) / length.step_seconds
            whole = math.floor(now + _NEARLY) if steps > 0 else math.ceil(now - _NEARLY)
            self.seek((whole + steps) * length.step_seconds)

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
        length = showing and length_of(showing.scene)
        return (showing, length) if showing and length else None

    def _is_playing(self, showing: Showing, length: Length) -> bool:
        """The clock runs on after motion that does not loop, for whatever else follows it."""
        repeats = length.loops or showing.playback.loops
        return not self._session.paused and (repeats or showing.scene.time < length.seconds)

    def _pause(self, paused: bool) -> None:
        self._session.pause(paused)
        self._session.host.controls_changed()
