"""The 2D layer over the picture, from one frame to the next."""

import math
from collections.abc import Callable, Hashable, Sequence

from manymesh.scene.overlay.elements import Stratum
from manymesh.scene.overlay.recorder import Recorder, Sheet

BAR_EASE_S = 0.15  # A bar closes 63% of its gap in this time.


class Overlay:
    """Hands out a recorder for each frame, and remembers where the bars stand."""

    def __init__(self) -> None:
        self.sheet: Sheet | None = None  # None until this frame records something.
        self._recorder: Recorder | None = None
        self.held: Sequence[Stratum] = ()
        self._stepped = False
        self._rehearsed: Sequence[Stratum] = ()
        self._dt = 0.0
        self._bars: dict[Hashable, float] = {}
        self._bars_before: dict[Hashable, float] = {}

    @property
    def recorder(self) -> Recorder:
        return self._recorder or self._begin_sheet()

    @property
    def strata(self) -> Sequence[Stratum]:
        """What this frame has recorded, from the bottom up."""
        if self.sheet is None:
            return ()
        return [each for each in self.sheet.strata if each.elements or each.blur]

    def hold(self, strata: Sequence[Stratum]) -> None:
        """Starts this frame, and each later one, with these in place of nothing."""
        self.held = strata
        self.end_frame()

    def clear(self) -> None:
        """Takes everything away, held or not. The recorder goes on working."""
        self.held = ()
        if self.sheet:
            self.sheet.strata[:] = [Stratum([])]

    def rehearse(self, step: Callable[[], None]) -> None:
        """Runs a step that the next one replaces, while calls from before and after it stay."""
        strata = self._take_back_rehearsal()
        first = len(strata)
        strata.append(Stratum([]))
        try:
            step()
        finally:
            self._rehearsed, self._stepped = strata[first:], False
            strata.append(Stratum([]))

    def count_new(self) -> int:
        """How many elements and blurs this frame has, beyond those that are held."""
        new = self.sheet.strata[len(self.held) :] if self.sheet else []
        return sum(len(each.elements) + bool(each.blur) for each in new)

    def cut(self) -> list[Stratum]:
        """Takes those away, and begins another frame with the same recorder."""
        if self._stepped:
            self._bars_before = self._bars
        self._bars, self._stepped, self._dt = {}, False, 0.0
        if self.sheet is None:
            return []
        strata, first = self.sheet.strata, len(self.held)
        new, strata[first:] = strata[first:], [Stratum([])]
        return [each for each in new if each.elements or each.blur]

    def begin_frame(self, dt: float) -> None:
        """Ends a frame that was stepped but never drawn. Calls made between frames are kept."""
        if self._stepped:
            self.end_frame()
        if self._rehearsed:
            self._take_back_rehearsal()
        self._stepped, self._dt = True, dt

    def end_frame(self) -> None:
        sheet = self.sheet
        if self._stepped or sheet is not None:
            self._bars_before, self._bars = self._bars, {}
        if sheet is not None:
            sheet.ended, self.sheet, self._recorder = True, None, None
        self._stepped, self._dt = False, 0.0
        if self.held:
            self._begin_sheet()

    def _take_back_rehearsal(self) -> list[Stratum]:
        if self.sheet is None:
            self._begin_sheet()
        assert self.sheet
        strata, rehearsed, self._rehearsed = self.sheet.strata, {*map(id, self._rehearsed)}, ()
        strata[:] = [each for each in strata if id(each) not in rehearsed]
        return strata

    def _begin_sheet(self) -> Recorder:
        self.sheet = Sheet([*self.held, Stratum([])], self._ease)
        self._recorder = Recorder(self.sheet)
        return self._recorder

    def _ease(self, name: Hashable, target: float) -> float:
        gap = self._bars_before.get(name, target) - target
        shown = self._bars[name] = target + gap * math.exp(-abs(self._dt) / BAR_EASE_S)
        return shown
