"""A surface's columns, and their values between its vertices and between its keyframes.

The shaders in shaders/per_vertex/ blend in the same way.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from manymesh.model.transform import Array
from manymesh.scene.colors.scale import Ramp, Survey
from manymesh.scene.columns.column import Column
from manymesh.scene.columns.steps import keys_of
from manymesh.scene.columns.text import rounded
from manymesh.scene.sets.data import DATA, Data, tooltip_of

if TYPE_CHECKING:
    from manymesh.scene.sets.motion.animation import Moment
    from manymesh.scene.sets.surface.recording import Recording


class Spot(NamedTuple):
    """A place on a surface, at some time."""

    corners: Array
    weights: Array
    moment: "Moment"


class VertexData(Data):
    """While a column has keyframes, those are what is coloured by, filtered by and surveyed."""

    store: Any  # A Surface.

    def recording_of(self, heading: str) -> "Recording | None":
        recording: Recording | None = self.store.recording
        return recording if recording and heading in recording.columns else None

    @property
    def keyframe(self) -> int:
        owner = self.store.feed.owner
        return int(self.store.moment(owner.feed.time).first) if owner else 0

    def column(self, heading: str, keyframe: int | None = None) -> Column:
        own, recording = super().column(heading), self.recording_of(heading)
        if recording is None:
            return own
        return recording.column(heading, self.keyframe if keyframe is None else keyframe)

    def survey(self, heading: str) -> Survey:
        if (recording := self.recording_of(heading)) and DATA + heading in self.columns:
            return recording.surveys[heading]
        return super().survey(heading)

    def keep(self, names: Iterable[str]) -> None:
        """A column's keyframes go with it."""
        super().keep(names)
        if (recording := self.store.recording) and recording.columns.keys() - self.headings:
            kept = {h: each for h, each in recording.columns.items() if h in self.headings}
            self.store.play(replace(recording, columns=kept))

    def described(self, hit: Any, face: int, weights: Array, time: float) -> Any:
        """A `Hit`, with all that is known of that place."""
        spot = Spot(self.store.faces[face], weights, self.store.moment(time))
        values = {heading: _plain(self._at(DATA + heading, spot)) for heading in self.headings}
        shown = self.coloring.column if self.coloring else next(iter(values), None)
        value = None if shown is None else values[shown]
        return replace(hit, face=face, weights=(*weights.tolist(),), value=value, data=values)

    def tooltip_at(self, hit: Any, time: float) -> str:
        spot = Spot(self.store.faces[hit.face], np.array(hit.weights), self.store.moment(time))
        columns = {name: self._at(name, spot, is_text=True) for name in self.columns}
        if self.headings:
            columns = {DATA + "face": Column(np.array([hit.face]), np.ones(1, bool))} | columns
        return tooltip_of(columns, 0, self.gives_tooltips)

    def passes_at(self, spot: Spot) -> bool:
        for heading, steps in self.tests.items():
            if isinstance(self.filter[heading], list):
                passes = steps.at(keys_of(self._nearest(DATA + heading, spot))).item()
            else:
                column, (low, high) = self._blended(DATA + heading, spot), self.limits(heading)
                passes = column.known.item() and low <= column.numbers.item() <= high
            if not passes:
                return False
        return True

    def _at(self, name: str, spot: Spot, is_text: bool = False) -> Column:
        """One row. Whole numbers may be names, so they are blended only where their colours are."""
        nearest = self._nearest(name, spot)
        is_colored = self.coloring is not None and DATA + self.coloring.column == name
        blends = isinstance(self.scale, Ramp) if is_colored else nearest.values.dtype.kind in "fmM"
        return self._blended(name, spot, is_text) if blends else nearest

    def _corners(self, name: str, spot: Spot, keyframe: int) -> Column:
        whole = self.column(name[1:], keyframe) if name[0] == DATA else self.columns[name]
        return whole.take(spot.corners)

    def _nearest(self, name: str, spot: Spot) -> Column:
        return self._corners(name, spot, spot.moment.first).take(np.array([spot.weights.argmax()]))

    def _blended(self, name: str, spot: Spot, is_text: bool = False) -> Column:
        """Of the known values. It is missing where most of the weight is on missing ones."""
        first, second, blend = spot.moment
        before, after = (self._corners(name, spot, each) for each in (first, second))
        weights = np.append(spot.weights * (1 - blend), spot.weights * blend)
        weights *= np.append(before.known, after.known)
        if weights.sum() < 0.5:
            return before.blank(1)
        values = np.concatenate([before.values, after.values])[weights > 0]
        shares, value = weights[weights > 0] / weights.sum(), values[:1]
        if before.kind in ("date", "duration"):
            steps = values - value
            value = value + (steps.astype(np.int64) @ shares).round().astype(steps.dtype)
        elif (values != value).any():
            with np.errstate(invalid="ignore"):
                value = np.tensordot(shares, values, 1)[None]
            if is_text:  # Or one that happens to be short would be taken for exact.
                value = np.vectorize(lambda each: float(rounded(each)))(value)
        return replace(before, values=value, known=np.ones(1, bool))


def _plain(column: Column) -> Any:
    value = column.value(0)
    return value.item() if column.kind in ("number", "truth") and value is not None else value
