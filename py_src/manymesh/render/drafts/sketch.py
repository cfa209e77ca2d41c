"""One view's draft: shares a budget among the chunks of all sets, by their size on screen.

One number decides it, the *grain*: the size in pixels below which detail is given up. Instances
smaller than that are sampled, and meshes are simplified by about that much.
"""

import math
from typing import NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.render.drafts import survey as rows
from manymesh.render.drafts.sample import MOST_LEVEL, UNSEEN, Sample
from manymesh.render.drafts.survey import Survey
from manymesh.render.frame import Frame
from manymesh.render.sets.planner import UNSEEN_ERROR_PX
from manymesh.render.shading.variant import Style
from manymesh.render.view import ORIGIN, View
from manymesh.render.viewpoint import Viewpoint

_FINEST_PX, _COARSEST_PX, _SEARCH_STEPS = 2.0**-5, 2.0**13, 9
_MOST_SAMPLES = 2_000_000  # More would take long to gather, and look no better.
_MESH_ERROR_PER_GRAIN = 0.6
_AIMED_SHARE, _LEAST_SHARE = 0.93, 0.75  # Of the budget. Between the second and 1, a grain stays.
_MOST_GROUPS, _EVENED_LEVELS = 96, 2  # Of a set's chunks.
_STRAYS_SHARE = 0.05
_MARGIN = 1.1  # Enlarged instances reach into the picture from outside it.


class Census:
    """The chunks of all sets, side by side."""

    def __init__(self, surveys: list[Survey]) -> None:
        self.surveys, counts = surveys, [each.chunks.shape[1] for each in surveys]
        self.chunks = np.concatenate(
            [np.zeros((rows.STOP + 1, 0)), *(s.chunks for s in surveys)], 1
        )
        self.firsts = np.cumsum([0, *counts])
        self.set_of_chunk = np.arange(len(surveys)).repeat(counts)
        shifts = [(count // _MOST_GROUPS).bit_length() for count in counts]
        own = np.arange(self.firsts[-1]) - self.firsts.take(self.set_of_chunk)
        self.group_of_chunk = self.firsts.take(self.set_of_chunk) + (
            own >> np.array(shifts, np.intp).take(self.set_of_chunk)
        )
        most_rungs = max((len(each.rungs) for each in surveys), default=1)
        self.errors = np.full((len(surveys), most_rungs), np.inf)
        self.primitives = np.ones((len(surveys), most_rungs))
        for row, each in enumerate(surveys):
            self.errors[row, : len(each.rungs)] = each.errors
            self.primitives[row, : len(each.rungs)] = [model.triangles for model in each.rungs]
        self.last_true_rungs = np.array([each.true_rungs - 1 for each in surveys], np.intp)
        self.casts = np.array(
            [any(p.casts_shadow for p in s.models[0].drawn) for s in surveys], bool
        )


class _Choice(NamedTuple):
    """For each chunk in view."""

    levels: Array
    rungs: Array
    costs: Array


class Outlook:
    """The chunks that one view sees."""

    def __init__(self, census: Census, view: View, style: Style, frame: Frame) -> None:
        is_seen = np.ones(census.chunks.shape[1], bool)
        if frame.options.culling:
            is_seen = view.through(0, 0, 1 / _MARGIN).sees(census.chunks[rows.BOX], ORIGIN)
        if style.depth_only:
            is_seen &= census.casts.take(census.set_of_chunk)
        self.seen = np.flatnonzero(is_seen)
        chunks, sets = census.chunks.take(self.seen, 1), census.set_of_chunk.take(self.seen)
        x, y, z = chunks[rows.CENTRE] - np.array(view.eye)[:, None]
        reach = chunks[rows.SPAN] + chunks[rows.RADIUS]
        nearest = np.maximum(np.sqrt(x * x + y * y + z * z) - reach, reach / 2 + 1e-30)
        px_per_unit = view.px_per_unit(nearest)
        self.sizes_px = np.minimum(
            np.minimum(chunks[rows.WIDTH], chunks[rows.PITCH]) * px_per_unit,
            chunks[rows.WIDTH_PX] * frame.options.pixel_ratio,
        )
        # So that like chunks change their level one after another, and the budget can be used up.
        ramp = chunks[rows.START] / chunks[rows.STOP].max(initial=1)
        levels = -2 * np.log2(self.sizes_px.clip(1e-4, 1e30)) - ramp
        self._level_at_1_px = _evened(levels, census.group_of_chunk.take(self.seen))
        self._starts, self._stops = -chunks[[rows.START, rows.STOP]].astype(np.intp)
        radii_px = np.maximum(chunks[rows.RADIUS] * px_per_unit, 1e-30)
        self._errors_px = census.errors[:, 1:].take(sets, axis=0) * radii_px[:, None]
        self._last_true_rungs = census.last_true_rungs.take(sets)
        self._primitives, self._rows = census.primitives, sets * census.primitives.shape[1]

    def at(self, grain_px: float, least_cost: float = 0) -> _Choice:
        error_px = max(_MESH_ERROR_PER_GRAIN * grain_px, UNSEEN_ERROR_PX)
        rungs = (self._errors_px <= error_px).sum(axis=1)
        if grain_px:
            levels = self._level_at_1_px + 2 * math.log2(grain_px)
            levels = levels.clip(0, MOST_LEVEL).astype(np.intp)
        else:
            levels, rungs = np.zeros_like(rungs), np.minimum(rungs, self._last_true_rungs)
        counts = (self._starts >> levels) - (self._stops >> levels)
        each = np.maximum(self._primitives.take(self._rows + rungs), least_cost)
        return _Choice(levels, rungs, counts * each)


def _evened(levels: Array, groups: Array) -> Array:
    """Neighbours that are much alike get the same level, and so are drawn in one call."""
    is_first = np.diff(groups, prepend=-1) > 0
    firsts, own = np.flatnonzero(is_first), is_first.cumsum() - 1
    low, high = (each.reduceat(levels, firsts).take(own) for each in (np.minimum, np.maximum))
    return np.where(high - low <= _EVENED_LEVELS, (low + high) / 2, levels)


class Sketch:
    def __init__(self, viewpoint: Viewpoint) -> None:
        self.viewpoint = viewpoint
        self.samples: dict[Survey, Sample] = {}
        self.grain_px = self.in_view = 0.0
        self._thrift = 1.0  # Some draws take more than was foreseen, as glass with two sides does.

    @property
    def primitives(self) -> int:
        return self.viewpoint.opaque.primitives + self.viewpoint.translucent.primitives

    def draw(self, census: Census, frame: Frame, budget: float) -> None:
        """Gives the viewpoint draws of at most that many primitives."""
        viewpoint = self.viewpoint
        outlook = Outlook(census, viewpoint.view, viewpoint.style, frame)
        self._thrift = min(1.0, self._thrift * 1.002)
        for _ in range(8):
            self._sample(census, outlook, frame, budget * self._thrift)
            viewpoint.opaque.finish()
            viewpoint.sort(frame)
            if self.primitives <= budget:
                break
            self._thrift *= _AIMED_SHARE * budget / self.primitives

    def keep(self, surveys: set[Survey]) -> None:
        for survey in self.samples.keys() - surveys:
            self.samples.pop(survey).release()
            self.viewpoint.put(survey.set, None)

    def _sample(self, census: Census, outlook: Outlook, frame: Frame, budget: float) -> None:
        searched = [each for each in census.surveys if len(each.strays)]
        strays, for_strays = {}, _STRAYS_SHARE * budget / max(len(searched), 1)
        for each in searched:
            cost = max(each.rungs[each.stray_rung].triangles, 1)
            # In powers of two, so that a budget which wavers does not change them.
            strays[each] = min(len(each.strays), 1 << int(for_strays / cost).bit_length() >> 1)
            budget -= strays[each] * cost
        choice = self._fitted(outlook, budget)
        chosen = np.full((2, census.chunks.shape[1]), UNSEEN)
        chosen[:, outlook.seen] = choice[:2]
        ends = census.firsts.tolist()
        for survey, first, stop in zip(census.surveys, ends, ends[1:], strict=False):
            levels, rungs = chosen[:, first:stop]
            if survey not in self.samples:
                self.samples[survey] = Sample(survey, self.viewpoint.style, self.viewpoint.eyes)
            sample, count = self.samples[survey], strays.get(survey, 0)
            if sample.choose(levels, rungs, count if count and levels.max() > 0 else 0):
                frame.stats.exempt_bytes += sample.sent_bytes
                self.viewpoint.put(survey.set, sample.routes)
            if sample.version != survey.replica.snapshot.version:
                sample.version = survey.replica.snapshot.version
                self.viewpoint.note_new_values(survey.set)

    def _fitted(self, outlook: Outlook, budget: float) -> _Choice:
        def cost(grain_px: float) -> float:
            return float(outlook.at(grain_px, budget / _MOST_SAMPLES).costs.sum())

        self.in_view = float(outlook.at(0).costs.sum())
        if self.in_view <= budget and cost(0) <= budget:
            self.grain_px = 0.0
        elif not _LEAST_SHARE * budget <= cost(self.grain_px) <= budget:
            low, high = _FINEST_PX, _COARSEST_PX
            for _ in range(_SEARCH_STEPS):
                middle = math.sqrt(low * high)
                low, high = (
                    (low, middle) if cost(middle) <= _AIMED_SHARE * budget else (middle, high)
                )
            self.grain_px = high
        choice = outlook.at(self.grain_px)
        if choice.costs.sum() > budget:  # Even one instance of each set is too much.
            order = np.argsort(-outlook.sizes_px, kind="stable")
            choice.levels[order[choice.costs.take(order).cumsum() > budget]] = UNSEEN
        return choice
