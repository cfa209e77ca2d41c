"""Takes over the drawing while frames exceed the draw budget.

Each time the picture changes, it shows a draft. At rest it runs the ordinary stages, and spreads
their commands over as many frames as it takes. Both pictures are drawn off screen, so the last
pass of either can show it again at any time.
"""

import math
from time import monotonic

from manymesh.gpu.recording import Recording
from manymesh.render import due, schedule
from manymesh.render.drafts.box_queries import BoxQueries
from manymesh.render.drafts.draft import Draft
from manymesh.render.drafts.instalments import Instalments, Steps
from manymesh.render.drafts.peeling import peeled
from manymesh.render.draws.table import DrawTable
from manymesh.render.frame import Frame, Step
from manymesh.render.stages import Stages
from manymesh.render.stats import FrameStats

_DRAWING = due.VIEW | due.BOUNDS | due.DRAWS | due.ORDER | due.TABLE
_LAST_PASS = slice(-2, None)  # Its recording, and that of its ending.
_WORTH_TRYING = 1.25  # Times the budget. The estimate of what a frame takes is rough.
_FRAMES_TO_TRUST = 30
_ROUGHING_S = 0.2  # Of a frame, for making rough models. The last picture stays meanwhile.


def ration(stages: Stages, frame: Frame, is_prepared: bool) -> None:
    """Begins, goes on or ends. It leaves the frame's commands in the table."""
    rationing, frame.due = stages.rationing, frame.due * is_prepared
    if rationing is None or frame.allowance is None or rationing.is_needless:
        if rationing:
            rationing.release()
        stages.rationing = None if rationing else Rationing(stages)
        frame.due = due.EFFECTS | _DRAWING
        schedule.run(stages, frame, schedule.SETTLING)
    if stages.rationing:
        stages.rationing.run(frame)
    else:
        schedule.run(stages, frame, schedule.DRAWING)
        if stages.is_over_budget(frame):
            ration(stages, frame, True)


class Rationing:
    def __init__(self, stages: Stages) -> None:
        self._stages = stages
        self.draft, self._queries = Draft(stages.device, stages.targets), BoxQueries(stages.device)
        self.is_finished = self.shows_draft = False
        self.step: Step = "draft"  # The last frame's.
        self._version = -1
        self._screen: list[Recording] = []  # The pass that shows the picture.
        self._real_screen: list[Recording] = []
        self._shown: list[Recording] = []  # What the last frame put on the screen.
        self._instalments: Instalments | None = None
        self._has_drafted = False  # This version of the picture.
        self._is_drawn = False  # It is complete, but for what effects gather over further frames.
        self._gathered = self._progress = 0.0
        self._real_per_estimate = 0.5
        self._fitted_frames = 0
        self._totals = self._real_totals = 0, 0, 0  # Of the picture on show, and the real one.

    @property
    def is_needless(self) -> bool:
        return self._fitted_frames >= _FRAMES_TO_TRUST

    @property
    def shows_hooks(self) -> bool:
        views = self.draft.sketches
        return any(each.opaque.totals.hooked or each.translucent.totals.hooked for each in views)

    def run(self, frame: Frame) -> None:
        """In place of the stages that draw."""
        stages, allowance = self._stages, frame.allowance
        assert allowance
        has_changed = frame.picture_version != self._version
        is_laid_out = frame.due & due.OVERLAY
        if has_changed or frame.due & due.DRAWS or frame.awaited:
            self._abandon()
        if has_changed:
            self._gathered = self._progress = 0.0
            self.is_finished = self._has_drafted = self._is_drawn = False
            until_s = monotonic() + _ROUGHING_S if allowance.keeps_screen else math.inf
            if not self.draft.follow(frame, self.step == "draft", until_s):
                return self._keep_screen(frame)
            self._version = frame.picture_version
        overlay = [stages.layer.painter.record(frame)[0]] if stages.layer else []
        reserve = 1 + sum(chunk.primitives for each in overlay for chunk in each.chunks())
        body, self.step = list[Recording](), "nothing"
        if self.is_finished:
            pass
        elif not (self._has_drafted or self._is_drawn):
            expected = self.draft.in_view * self._real_per_estimate
            is_worth_trying = not has_changed or expected <= _WORTH_TRYING * allowance.whole
            if is_worth_trying and self._begin(frame) <= allowance.whole - reserve:
                body, self.step = self._pay(frame, allowance.whole - reserve), "whole"
            if self.step != "whole" or self._instalments:
                body, self.step = self._drafted(frame, allowance.draft - reserve), "draft"
            self._fitted_frames = (self._fitted_frames + has_changed) * (self.step == "whole")
        elif allowance.instalment:
            if not self._instalments:
                self._begin(frame)
            if not frame.awaited:
                body, self.step = self._pay(frame, allowance.instalment - reserve), "instalment"
        shown = [*self._screen, *overlay]
        is_same = self.shows_draft and self.step != "draft" and shown == self._shown
        self._shown = shown
        # Showing a draft again can take the browser as long as an instalment does.
        stays = is_same and allowance.keeps_screen and not is_laid_out
        stages.table.update(body if stays else body + shown)
        if self.step == "draft":
            main = next(iter(self.draft.sketches))
            self._totals = stages.table.copies, main.instances, main.triangles
            for viewpoint in self.draft.sketches:
                viewpoint.changed = False
        stages.totals = stages.table.draw_calls, *self._totals
        if frame.awaited:  # That will change the draws, perhaps in the very next frame.
            self._abandon()
        frame.unfinished |= 0 if self.is_finished else due.TABLE

    def report(self, stats: FrameStats, frame: Frame) -> None:
        if not (self.is_finished or frame.awaited):  # The progress is that of what it waits for.
            stats.finished, stats.progress = False, min(self._progress, 0.999)
        if self.shows_draft:
            drawn = next(iter(self.draft.sketches.values())).primitives
            stats.draft_share = min(drawn / max(self.draft.in_view, 1), 1.0)

    def catch_up(self, frame: Frame) -> None:
        """Brings the ordinary plans up to date, for whoever asks about them."""
        if not (self._is_drawn or self._instalments):
            before, frame.due = (frame.is_still, frame.stats), _DRAWING
            frame.is_still, frame.stats = False, FrameStats()
            schedule.run(self._stages, frame, schedule.PLANNING)
            frame.is_still, frame.stats = before

    def release(self) -> None:
        self._abandon()
        self.draft.release()
        self._queries.release()

    def _keep_screen(self, frame: Frame) -> None:
        self._stages.table.update([])
        self._stages.totals = 0, *self._totals
        self.step, self._shown, frame.unfinished = "nothing", [], frame.unfinished | due.TABLE

    def _drafted(self, frame: Frame, budget: float) -> list[Recording]:
        stages, allowance = self._stages, frame.allowance
        assert allowance
        insets = stages.layer.inset_outputs(frame) if stages.layer else []
        start_s = monotonic()
        recordings = self.draft.record(frame, allowance, budget, insets)
        frame.packing_s = monotonic() - start_s
        self._screen, self._has_drafted, self.shows_draft = recordings[_LAST_PASS], True, True
        stages.note_drawn([*self.draft.sketches])
        return recordings[: _LAST_PASS.start]

    def _begin(self, frame: Frame) -> float:
        """Makes the commands of an ordinary frame. Returns its primitives."""
        stages = self._stages
        frame.due, frame.is_still = _DRAWING, self._is_drawn
        is_first = not (self._has_drafted or self._is_drawn)
        frame.loose_limit = frame.allowance.whole if frame.allowance and is_first else 0
        schedule.run(stages, frame, schedule.DRAWING)
        if frame.is_too_loose:
            return math.inf
        self._real_screen, self._real_totals = stages.main.recordings[_LAST_PASS], stages.totals[1:]
        self._screen = self._screen if self.shows_draft else self._real_screen
        others = [stages.layer.painter.record(frame)[0]] if stages.layer else []
        body = [each for each in stages.table.needed if each not in (*self._real_screen, *others)]
        viewpoints = {each.opaque: each for each in stages.viewpoints}

        def draw_table(out: Instalments, table: DrawTable) -> Steps | None:
            is_heavy = table.primitives > out.budget and table in viewpoints
            return peeled(self._queries, out, viewpoints[table], frame) if is_heavy else None

        self._queries.restart()
        self._instalments = Instalments(body, draw_table)
        if not frame.awaited and not self._gathered:
            self._real_per_estimate = self._instalments.total / max(self.draft.in_view, 1)
        return self._instalments.total

    def _pay(self, frame: Frame, budget: float) -> list[Recording]:
        instalments = self._instalments
        assert instalments
        recording = instalments.next(max(int(budget), 1))
        gathered = min([*frame.gathering.values(), *frame.awaited.values()], default=1.0)
        share = 1 if instalments.is_complete else instalments.done / max(instalments.total, 1)
        self._progress = max(self._progress, self._gathered + (gathered - self._gathered) * share)
        if instalments.is_complete:
            self._instalments, self._gathered = None, gathered
            self._is_drawn = not frame.awaited
            self.is_finished = self._is_drawn and not frame.gathering
            if self._is_drawn or not self._has_drafted:
                self._screen, self._totals = self._real_screen, self._real_totals
                self.shows_draft = False
        return [recording]

    def _abandon(self) -> None:
        """What a pass keeps from frame to frame may be half drawn."""
        if self._instalments:
            self._instalments, self._is_drawn = None, False
            for picture in self._stages.pictures:
                picture.record_again()
