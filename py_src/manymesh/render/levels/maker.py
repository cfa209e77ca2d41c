"""Gives the heavy sets their ladders, a little in each frame."""

import math
import time
from contextlib import ExitStack

from manymesh.formats.machine import DecodeError
from manymesh.render import due
from manymesh.render.assets.registry import PreparedModel
from manymesh.render.frame import Frame
from manymesh.render.levels.chain import Work
from manymesh.render.levels.choice import Detail
from manymesh.render.levels.ladder import Ladder, ladder_of
from manymesh.render.levels.simplifier import Simplifier, simplifier

_MOST_OWED_FRAMES = 8  # After a step that overran, at most so many frames have none.


class LevelMaker:
    def __init__(self) -> None:
        self._done_triangles: dict[PreparedModel, int] = {}
        self._jobs: dict[PreparedModel, Work[Ladder]] = {}
        self._running = ExitStack()
        self._simplifier: Simplifier | None = None
        self._is_absent = False
        self._owed_s = 0.0

    def advance(self, frame: Frame, seconds: float) -> int:
        """Works for that long, on average over some frames. Returns what that makes due."""
        if "levels" not in frame.awaited and seconds < math.inf:
            self._owed_s = seconds  # A first picture does not wait even for the simplifier to load.
        sets, until_s, raised = frame.sets, time.monotonic() + (seconds - self._owed_s), 0
        wanted = {each.models[0] for each in sets.to_simplify}
        self._jobs = {model: job for model, job in self._jobs.items() if model in wanted}
        for render_set in list(sets.to_simplify):
            model = render_set.models[0]
            while not (model.ladder or self._is_absent) and time.monotonic() < until_s:
                self._step(model)
            if model.ladder or self._is_absent:
                del sets.to_simplify[render_set]
                render_set.simplify_from = math.inf
                if model.ladder and model.ladder.parts:
                    sets.give_detail(render_set, Detail(render_set, model.ladder))
                    raised = due.BOUNDS
        self._owed_s = min(max(time.monotonic() - until_s, 0), _MOST_OWED_FRAMES * seconds)
        if sets.to_simplify:
            frame.awaited["levels"] = self._progress(wanted)
            frame.unfinished |= due.LEVELS
        else:
            frame.awaited.pop("levels", None)
            self._running.close()  # Its memory never shrinks.
            self._simplifier, self._done_triangles = None, {}
        return raised

    def _progress(self, wanted: set[PreparedModel]) -> float:
        """A chain of halves goes through twice the triangles of its mesh."""
        models = wanted | self._done_triangles.keys()
        triangles = sum(len(part.mesh.indices) for model in models for part in model.drawn)
        return min(sum(self._done_triangles.values()) / (2 * triangles), 0.99)

    def _step(self, model: PreparedModel) -> None:
        job = self._jobs.pop(model, None) or ladder_of(model, self._started)
        try:
            self._done_triangles[model] = self._done_triangles.get(model, 0) + next(job)
            self._jobs[model] = job
        except StopIteration as done:
            model.ladder = done.value
        except (DecodeError, MemoryError):  # The picture is the same without levels.
            self._is_absent = True

    def _started(self) -> Simplifier:
        self._simplifier = self._simplifier or self._running.enter_context(simplifier())
        return self._simplifier
