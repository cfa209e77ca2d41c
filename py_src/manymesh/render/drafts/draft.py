"""The draft of a frame: pictures of its own, whose viewpoints are given samples to draw."""

from copy import copy
from types import SimpleNamespace
from typing import Any

from manymesh.gpu.device import Device
from manymesh.gpu.recording import Recording
from manymesh.gpu.target_pool import TargetPool
from manymesh.render.drafts.sketch import Census, Outlook, Sketch
from manymesh.render.drafts.survey import Survey
from manymesh.render.frame import Allowance, Frame, Output
from manymesh.render.picture import Picture
from manymesh.render.sets.set import RenderSet
from manymesh.render.shading.variant import Style
from manymesh.render.view import View
from manymesh.render.viewpoint import Viewpoint
from manymesh.scene.camera import Camera
from manymesh.scene.contents import Contents

Inset = tuple[Camera, tuple[int, int], Output]
_MINOR_SHARE = 0.3  # Of the budget, for the shadows and the insets together.
_MOST_ROUGHENED = 32  # Models in a frame.
_EFFECTS_PRIMITIVES = 64  # For their passes over the whole picture.


class _WithEffects:
    """A scene's contents, but for some settings."""

    def __init__(self, contents: Contents, **settings: Any) -> None:
        self._contents, self.effects = (
            contents,
            SimpleNamespace(**vars(contents.effects) | settings),
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._contents, name)


class Draft:
    def __init__(self, device: Device, targets: TargetPool) -> None:
        self._device, self._targets = device, targets
        self.main = Picture(device, targets, is_inset=False)
        self.main.is_private, self.main.may_gather = True, False
        self.sketches: dict[Viewpoint, Sketch] = {}  # The camera's is the first.
        self.in_view = 0.0  # About how many primitives the camera's finished picture has.
        self.grain_px = 0.0  # The camera's, in CSS pixels.
        self._insets: list[Picture] = []
        self._surveys: dict[RenderSet, Survey] = {}
        self._census = Census([])

    def follow(self, frame: Frame, was_drawn: bool, until_s: float) -> bool:
        """Comes first in each frame whose picture has changed. The last may have been a draft.

        Returns False if it is not ready by that time, and has to be called again.
        """
        sets, surveys = frame.sets, self._surveys
        sets.bound(frame.options.culling)
        for render_set in sets.to_draw:
            frame.stats.exempt_bytes += render_set.prepare_draws(frame.options.view_mode)
        ended = [surveys.pop(each.set) for each in [*surveys.values()] if not each.is_current]
        for sketch in self.sketches.values() if ended else ():
            sketch.keep({*surveys.values()})
        surveys |= {each: Survey(each) for each in sets.overview.row_of if each not in surveys}
        lacking = sorted((each for each in surveys.values() if each.lacks_rungs), key=_weight)
        if not all(each.make_rungs(until_s) for each in lacking[-_MOST_ROUGHENED:]):
            return False
        current = [*surveys.values()]
        if any([each.follow(frame.number) for each in current]) or current != self._census.surveys:  # noqa: C419
            self._census = Census(current)
            was_drawn = False
        if not was_drawn:
            outlook = Outlook(self._census, frame.view, Style((), None, True), frame)
            self.in_view = float(outlook.at(0).costs.sum())
        return True

    def record(
        self, real: Frame, allowance: Allowance, budget: float, insets: list[Inset]
    ) -> list[Recording]:
        """The last two put it on the screen, and can do so again until the next call."""
        frame, self._allowance = _plainer(real, allowance), allowance
        self._effects_off = [n for n in allowance.effects_off if getattr(real.contents.effects, n)]
        while len(self._insets) > len(insets):
            self._insets.pop().release()
        while len(self._insets) < len(insets):
            self._insets.append(Picture(self._device, self._targets, is_inset=True))
        views = [View.of(camera, size_px) for camera, size_px, _ in insets]
        pictures = [*zip(self._insets, insets, views, strict=True)]
        pictures.append(
            (self.main, (real.contents.camera, frame.view.size_px, real.output), frame.view)
        )
        for picture, (camera, size_px, _), view in pictures:
            picture.aim(frame, size_px)
            picture.look(frame, camera, view)
        viewpoints = [each for picture, *_ in pictures[::-1] for each in picture.viewpoints]
        old = self.sketches
        self.sketches = {
            each: old.pop(each) if each in old else Sketch(each) for each in viewpoints
        }
        for sketch in old.values():
            sketch.keep(set())
        main, *minor = self.sketches.values()
        budget = max(budget - _EFFECTS_PRIMITIVES * len(pictures), 0)
        share = _MINOR_SHARE * budget / max(len(minor), 1)
        for sketch in *minor, main:
            sketch.viewpoint.look(frame)
            sketch.draw(self._census, frame, budget if sketch is main else share)
            sketch.viewpoint.tell_time(frame.time)
            budget -= sketch.primitives
        self.grain_px, self.in_view = main.grain_px / frame.options.pixel_ratio, main.in_view
        return [each for picture, its, _ in pictures for each in picture.record(frame, its[2])]

    def summary(self) -> str:
        if not self.sketches:  # The last frame failed.
            return ""
        main, allowance = next(iter(self.sketches.values())), self._allowance
        words = [f"This is a draft, with {main.primitives:,} triangles and points"]
        words += [f" of about {self.in_view:,.0f}"] * bool(main.grain_px)
        words += [f", at {allowance.resolution:.0%} of the resolution"] * (allowance.resolution < 1)
        without = ", ".join(self._effects_off).replace("msaa", "anti-aliasing")
        words += [f", without {without}"] * bool(without)
        return "".join(words) + ". It is finished at rest."

    def notes(self) -> dict[RenderSet, str]:
        """What the camera's draft has done to each set that it has not drawn in full."""
        samples = next(iter(self.sketches.values())).samples
        return {survey.set: note for survey, each in samples.items() if (note := each.note())}

    def forget_draws(self) -> None:
        for sketch in self.sketches.values():
            sketch.keep(set())
        self.sketches = {}
        for picture in self.main, *self._insets:
            picture.forget_draws()

    def release(self) -> None:
        self.forget_draws()
        for picture in self.main, *self._insets:
            picture.release()


def _weight(survey: Survey) -> int:
    return survey.replica.slots.used * survey.models[0].triangles


def _plainer(real: Frame, allowance: Allowance) -> Frame:
    """The frame as a draft's pictures see it: with fewer pixels and effects."""
    frame, options, view = copy(real), real.options, copy(real.view)
    frame.contents = _WithEffects(real.contents, **dict.fromkeys(allowance.effects_off, 0))  # type: ignore[assignment]
    width_px, height_px = (max(1, round(each * allowance.resolution)) for each in view.size_px)
    share = height_px / view.size_px[1]
    frame.options = options._replace(
        width_px=width_px, height_px=height_px, pixel_ratio=options.pixel_ratio * share
    )
    view.size_px, view.focal_px = (width_px, height_px), view.focal_px * share
    view.key, frame.view = (view.eye, view.clip_columns, view.size_px), view
    return frame
