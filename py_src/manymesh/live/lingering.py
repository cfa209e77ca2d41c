"""Decides what one frame is, for a scene that no renderer in this process ends the frames of."""

import math
import time

from manymesh.scene.contents import Contents, Frame

_NOTHING = Frame((), ())
_QUIET_S = 0.002  # Loose calls with no such gap between them belong together,
_LONGEST_FRAME_S = 0.05  # unless they go on for this long.
_NEXT_CALLS_S, _EXPECTING_S = 1 / 120, 2.0  # How often it looks for more, and for how long.
_STEPPING_S = 1.0  # The user has the clock for this long after each `scene.step`.


class Lingering:
    """`draw` and overlay calls stay until others from the same source replace them.

    The frame callbacks are one source. The rest of the program is the other, and its frames end
    with an `atomic` block, a callback, a `step`, or a pause in the calls.
    """

    def __init__(self, contents: Contents) -> None:
        self.frame = self._loaded = contents.held
        self.host_is_stepping = False
        self._contents = contents
        self._stepped = _NOTHING
        self._own_is_fresh = False  # It was made since the last step.
        self._user_stepped_s = -math.inf
        self._loose, self._loose_first_s, self._loose_last_s = 0, -math.inf, -math.inf
        self._own = contents.cut_frame()
        self._join()

    @property
    def user_is_stepping(self) -> bool:
        return time.monotonic() - self._user_stepped_s < _STEPPING_S

    def settle(self) -> None:
        self._loose = 0
        if self._contents.count_new_calls():
            self._own, self._own_is_fresh = self._contents.cut_frame(), True
            self._join()

    def settle_if_quiet(self) -> float:
        """Returns how soon to ask again."""
        count, now_s = self._contents.count_new_calls(), time.monotonic()
        if self.user_is_stepping:
            return math.inf
        if not count:
            return _NEXT_CALLS_S if now_s - self._loose_last_s < _EXPECTING_S else math.inf
        if count != self._loose:
            self._loose_first_s = self._loose_first_s if self._loose else now_s
            self._loose, self._loose_last_s = count, now_s
        if now_s < min(self._loose_last_s + _QUIET_S, self._loose_first_s + _LONGEST_FRAME_S):
            return _QUIET_S
        self.settle()
        return _NEXT_CALLS_S

    def drop(self, part: str) -> None:
        layers = self._loaded, self._own, self._stepped, self.frame
        emptied = (each._replace(**{part: ()}) for each in layers)
        self._loaded, self._own, self._stepped, self.frame = emptied

    def before_step(self) -> None:
        self.settle()
        if not (self.host_is_stepping or self._contents.is_rehearsing):
            self._own = self._own if self._own_is_fresh else _NOTHING
            self._own_is_fresh, self._user_stepped_s = False, time.monotonic()

    def after_step(self) -> None:
        self._stepped = self._contents.cut_frame()
        self._join()

    def end(self) -> None:
        self._contents.hold_calls(self._loaded.calls)

    def _join(self) -> None:
        layers = self._loaded, self._own, self._stepped
        self.frame = Frame(
            [call for layer in layers for call in layer.calls],
            [stratum for layer in layers for stratum in layer.strata],
        )
        self._contents.hold_calls(self.frame.calls)
