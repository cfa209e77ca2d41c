"""One run of a script, with the renderer that draws it."""

import math
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from manymesh.app.address import EFFECTS, SETTINGS, Target
from manymesh.app.pacer import Pacer
from manymesh.app.playback import Playback
from manymesh.app.script import ScriptRun
from manymesh.app.view import View
from manymesh.formats.steps import Progress, Steps
from manymesh.gl.state import CachedGL
from manymesh.render.renderer import Renderer
from manymesh.scene.camera import Camera
from manymesh.scene.panels.params import ParameterError
from manymesh.scene.scene import contents_of

if TYPE_CHECKING:
    from manymesh.app.data_link import Choices
    from manymesh.scene.cuts import Plane

DRAWN, WAITING_FOR_IMAGES, STOPPED, IDLE, UNFINISHED = range(5)  # What a frame tells the shell.
MOST_STEPS_TO_CATCH_UP = 1_000_000
_SLICE_S, _AWAITED_SLICE_S = 0.1, 0.3
_NO_STATS = dict.fromkeys(
    ("draw_calls", "instances_drawn", "uploaded_bytes", "exempt_bytes", "pending"), 0
)


class Showing:
    """Each has its own renderer, so one that fails half way has harmed nothing on screen."""

    def __init__(self, target: Target, run: ScriptRun, gl: CachedGL, pacer: Pacer) -> None:
        self.target, self.run, self.scene, self._gl = target, run, run.scene, gl
        self.contents = contents_of(self.scene)
        self.renderer = Renderer(gl, size=(1, 1))
        run.page.renderer = self.renderer
        self.adapts, self.drains, self.target_mb = False, False, SETTINGS["target_mb"].default
        self.pacer = pacer
        self.playback = Playback()
        self.read_defaults()
        self.set_home(self.scene.camera)
        self.start_s = self.scene.time  # The time at which a link without `t` opens.
        self.queued = self.contents.queued  # The last frame's.
        self._own_planes: tuple[Plane, ...] | None = None  # The script's, once a visitor has cut.
        self.choices: Choices | None = None  # Once a visitor has coloured or filtered.
        self._size_px = (1, 1)
        self._was_crossing = False  # In the last frame, some set's values were yet to come.
        self._own_stats: Mapping[str, Any] = {}

    @property
    def draws_itself(self) -> bool:
        return self.run.page.requests.draw is not None

    @property
    def moves(self) -> bool:
        return (
            self.draws_itself or self.contents.callbacks.follow_time or self.renderer.follows_time
        )

    def read_defaults(self) -> None:
        """What applies when the address is silent."""
        requests = self.run.page.requests
        self.defaults = {name: getattr(self.scene, name) for name in EFFECTS}
        self.defaults["budget"] = requests.budget or 0
        self.renderer.view_mode = requests.view_mode or self.renderer.view_mode

    def set_home(self, camera: Camera) -> None:
        self.home = View.of(camera), camera.placed
        self._own_view = self.home[0] if camera.placed else None

    @property
    def has_own_view(self) -> bool:
        """Whether the camera is where the script put it, or where it has framed the scene."""
        own = self._own_view
        return own is not None and own.fragment == View.of(self.scene.camera).fragment

    @property
    def has_more_to_send(self) -> bool:
        stats = self.scene.stats
        return bool(self.drains and stats and stats.pending and stats.uploaded_bytes)

    @property
    def planes_by_hand(self) -> "tuple[Plane, ...] | None":
        """None while the cuts are the script's."""
        return None if self._own_planes in (None, self.contents.planes) else self.contents.planes

    def note_cut_by_hand(self) -> None:
        """Comes before the change."""
        if self._own_planes is None:
            self._own_planes = self.contents.planes

    def cut_by(self, planes: "tuple[Plane, ...] | None") -> None:
        """None goes back to the script's own cuts."""
        if (planes := self._own_planes if planes is None else planes) is not None:
            from manymesh.scene.cuts import set_planes

            self.note_cut_by_hand()
            set_planes(self.contents, planes)

    @property
    def has_columns(self) -> bool:
        return any(each.data and each.data.headings for each in self.contents.members.values())

    def data_choices(self) -> "Choices":
        from manymesh.app.data_link import Choices

        self.choices = self.choices or Choices(self.contents)
        return self.choices

    def choose_data(self, parts: Mapping[str, str]) -> str:
        """Takes an address's colourings and filters. Returns a notice of what was ignored."""
        return self.data_choices().follow(parts) if parts or self.choices else ""

    def apply(self, settings: Mapping[str, Any]) -> None:
        """Takes on the given settings, and leaves the others as the script has them now."""
        for name, given in settings.items():
            value = self.defaults.get(name) if given is None else given
            if name in EFFECTS:
                setattr(self.scene, name, value)
            elif name == "budget":
                self.renderer.upload_budget = value or None
            elif name in ("instancing", "culling"):
                setattr(self.renderer, name, value)
            elif name == "draw_budget":
                self.renderer.draw_budget = value
            elif name == "adapt":
                self.adapts = bool(value)
            elif name == "target_mb":
                self.target_mb = value
            elif name == "ui":
                self.drains = bool(value)  # With ui=0, a program steps the page and counts bytes.

    def resize(self, size_px: tuple[int, int], pixel_ratio: float) -> None:
        self._size_px = self.renderer.size = size_px
        self.renderer.pixel_ratio = pixel_ratio

    def reframe(self) -> None:
        """A camera that has framed the scene by itself does so again, unless it was moved."""
        if not self.home[1] and self.has_own_view:
            self.go_home()

    def go_home(self) -> None:
        """Back to the script's own view; if it gave none, the next frame frames the scene."""
        view, placed = self.home
        view.give_to(self.scene.camera)
        self.scene.camera.placed = placed

    @property
    def has_fixed_steps(self) -> bool:
        return bool(self.contents.callbacks.fixed_steps)

    def seek(self, t: float) -> Steps[None]:
        """Runs the fixed steps up to `t`, a slice at a time, with the script entered for each."""
        hz = max((each.hz for each in self.contents.callbacks.fixed_steps), default=0)
        first = done = math.floor(self.scene.time * hz)
        if t * hz - first > MOST_STEPS_TO_CATCH_UP:
            raise ParameterError(
                f"t must be at most {(first + MOST_STEPS_TO_CATCH_UP) // hz:,.0f} in this scene, "
                f"which has to take {hz:g} steps for each second; got {t:g}",
                "t",
            )
        while True:
            ScriptRun.vacate()
            with self.run.entered():
                until_s = time.monotonic() + _SLICE_S
                while done + 1 < t * hz and time.monotonic() < until_s:
                    done += 1
                    self.scene.seek(done / hz)
                if done + 1 >= t * hz:
                    return self.scene.seek(t)
            yield Progress(f"Running the scene up to t = {t:g}", (done - first) / (t * hz - first))

    def jump(self, t: float) -> None:
        """For the timeline."""
        self.scene.seek(t)
        if on_seek := self.run.page.requests.on_seek:
            on_seek(t)

    def idle(self, dt: float) -> bool:
        """Lets the time pass without a frame, if that would only repeat the last one."""
        contents, before = self.contents, self.contents.time
        if self.draws_itself or contents.callbacks.follow_time:
            return False
        contents.time += dt
        if self.renderer.needs_frame(self.scene):
            contents.time = before
            return False
        return True

    def frame(self, dt: float, is_awaited: bool = True) -> int:
        was_placed = self.contents.camera.placed
        self.scene.step(dt)
        self.queued = self.contents.queued
        draw = self.run.page.requests.draw
        if draw is None:
            self._allow(is_awaited)
            if self.contents.unread and self.scene.stats:  # The first frame shows the sample.
                self._read_on(self.contents.unread)
            stats = self.renderer.render(self.scene)
            self._was_crossing = not stats.finished and self._is_crossing
            if not was_placed and self.contents.camera.placed:
                self._own_view = View.of(self.contents.camera)
            return WAITING_FOR_IMAGES if stats.images_pending else UNFINISHED * (not stats.finished)
        try:
            if not self._gl.lost:
                self._own_stats = draw(self._gl.raw, *self._size_px) or {}
        finally:
            self.contents.end_frame()
        return DRAWN

    def refine(self, is_awaited: bool) -> int:
        """Without the script, which might change the picture though no time passes."""
        if self._was_crossing:  # Such a scene has no script, and its next pieces are changes.
            return self.frame(0.0, is_awaited)
        self._allow(is_awaited)
        stats = self.renderer.refine()
        return WAITING_FOR_IMAGES if stats.images_pending else UNFINISHED * (not stats.finished)

    def _allow(self, is_awaited: bool) -> None:
        """Whoever turns instancing off wants to see what that costs."""
        renderer = self.renderer
        chooses = self.adapts and renderer.instancing and renderer.draw_budget is None
        renderer.allowance = self.pacer.allowance(is_awaited) if chooses else None
        is_counted = renderer.upload_budget and not self.drains
        is_patient = is_awaited and self.scene.stats  # A first frame has shaders to make too.
        renderer.intake_s = math.inf if is_counted else _AWAITED_SLICE_S if is_patient else _SLICE_S

    @property
    def _is_crossing(self) -> bool:
        return any(each.store.arrival for each in self.contents.members.values())

    def _read_on(self, steps: Iterator[object]) -> None:
        until_s = time.monotonic() + _SLICE_S
        for _ in steps:
            if time.monotonic() > until_s:
                return
        self.contents.unread = None

    def stats(self) -> dict[str, Any]:
        if self.draws_itself or self.scene.stats is None:
            return {**_NO_STATS, **self._own_stats}
        from dataclasses import asdict

        return asdict(self.scene.stats)

    def dispose(self) -> None:
        self._gl.forget()
        self.renderer.dispose()
