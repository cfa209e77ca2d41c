"""The life of a page: loading, reloading, settings and the clock. It needs no browser."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manymesh.app.address import (
    RENDERER_SETTINGS,
    SETTINGS,
    Query,
    Site,
    parse_query,
    query_for_scene,
    read_settings,
    unknown_notice,
)
from manymesh.app.canvas import Canvas
from manymesh.app.errors import BUDGET_MUST_BE, Failure, as_exported, describe
from manymesh.app.host import Host
from manymesh.app.link import Fragment, Link
from manymesh.app.loading import Load, forget_gallery_modules
from manymesh.app.opened import Opened, open_files
from manymesh.app.script import ScriptRun
from manymesh.app.showing import DRAWN, IDLE, STOPPED, Showing
from manymesh.formats.load import forget_kept
from manymesh.formats.steps import Steps, finish
from manymesh.gl.protocol import GL
from manymesh.gl.state import CachedGL
from manymesh.scene.panels.params import Parameter, ParameterError, Parameters

if TYPE_CHECKING:
    from manymesh.gallery.viewer.files import OpenFiles

Loaded = bool | None  # None while a load that goes in slices is unfinished.


class Session:
    """Every change is all or nothing: until a new scene has drawn a frame, the old one stays.

    `drive` runs the steps of a load, and may leave some of them for later.
    """

    def __init__(
        self, gl: GL, site: Site, host: Host, drive: Callable[[Steps[bool]], Loaded] = finish
    ) -> None:
        self.site, self.host = site, host
        self.link, self.opened = Link(), Opened()
        self.showing: Showing | None = None
        self.failure: Failure | None = None
        self.stopped = False  # A frame raised, and every later one would too.
        self.paused = False
        self.canvas = Canvas(host)
        self.loads = 0
        self.mirror: Any = None  # Of the scene in another process, if the page watches one.
        self.first_status = DRAWN  # Of the first frame of the last load.
        self._gl, self._drive = CachedGL(gl), drive
        self._fault: Failure | None = None  # The script's own, which only a new run can mend.
        self._awaited = Fragment()  # The address's, until a scene has started.

    def resize(self, width_px: int, height_px: int, pixel_ratio: float) -> None:
        """Takes the room that there is on the screen. The canvas may get fewer pixels."""
        self.canvas.screen_px, self.canvas.screen_ratio = (width_px, height_px), pixel_ratio
        if self.showing:
            self.showing.reframe()
            self.canvas.fit(self.showing)

    def frame(self, dt: float, may_idle: bool = False, is_awaited: bool = True) -> int:
        showing = self.showing
        if self.stopped or showing is None:
            return STOPPED
        try:
            showing.run.stay()
            scene_dt = dt if self.paused else showing.playback.pace(showing.scene, dt, showing.jump)
            if scene_dt is None:
                scene_dt = 0.0
                self.pause(True)
                self.host.controls_changed()
            if may_idle and showing.idle(scene_dt):
                return IDLE
            if showing.contents.effects is not self.canvas.fitted_for:
                self.canvas.fit(showing)
            status = showing.frame(scene_dt, is_awaited)
            if self.link.holds_view and not self.paused and self.link.lets_view_go(showing):
                self._publish("soon")
            if showing.run.params.assigned:
                self._follow_script(showing.run.params)
            if self.paused and showing.has_more_to_send:
                self.host.redraw()
            return status
        except BaseException as error:
            return self._stop(error, showing)

    def refine(self, is_awaited: bool = True) -> int:
        """Takes an unfinished picture a step on."""
        if self.stopped or self.showing is None:
            return STOPPED
        try:
            self.showing.run.stay()
            return self.showing.refine(is_awaited)
        except BaseException as error:
            return self._stop(error, self.showing)

    def note_frame(self) -> int:
        """The last one is being timed. Returns the number to give to `judge_frame`."""
        return self.showing.pacer.note(self.showing.renderer.work) if self.showing else 0

    def was_long(self) -> bool:
        """Whether the GPU may take seconds over the last frame."""
        return bool(self.showing and self.showing.pacer.is_long(self.showing.renderer.work))

    def judge_frame(self, number: int, waited_s: float) -> None:
        if self.showing:
            self.showing.pacer.judge(number, waited_s)

    def has_draw_budget(self) -> bool:
        return bool(self.showing and self.showing.renderer.draw_budget)

    def progress(self) -> float:
        stats = self.showing.scene.stats if self.showing else None
        return stats.progress if stats else 1.0

    def navigate(self, address: str, opened: str | None = None, copy: str | None = None) -> Loaded:
        """Shows what an address names. `opened` is the file that its `model` or `pack` led to."""
        search, _, fragment = address.partition("#")
        load = self._fresh(parse_query(search), open_files([Path(opened)]) if opened else None)
        load.fragment = Fragment.parse(fragment)
        self.opened.take_copy(copy)
        if self.showing is None:  # So that a reload tries the same again.
            self.link.query, self._awaited = load.query, load.fragment
            self.opened.keep(load.files)
        return self._drive(self._load(load, from_address=True))

    def choose_scene(self, name: str) -> Loaded:
        load = self._fresh(query_for_scene(self.link.query, name), None)
        return self._drive(self._load(load, "new"))

    def open(self, path: str, copy: str | None = None) -> Loaded:
        """Adds a file or folder to what the viewer has open, or shows it in place of that."""
        self.opened.take_copy(copy)
        before = open_files(self.opened.paths if self.showing else [])
        if self.opened.jar.remember(Path(path)) and before.are_packs:
            return self.reload()
        return self._show_files(before.added(Path(path)), before)

    def close_file(self, path: str) -> Loaded:
        paths = self.opened.paths
        rest = open_files([each for each in paths if str(each) != path])
        return self._show_files(rest, open_files(paths))

    def reload(self, changed: Iterable[str] = ()) -> Loaded:
        """Reads the script and everything that it uses afresh."""
        forget_gallery_modules(changed)
        forget_kept()
        files = open_files(self.opened.paths) if self.opened.files else None
        load = self._fresh(self.link.query, files, continues=True)
        load.fragment = self._awaited
        return self._drive(self._load(load, is_reload=True, from_address=not self.showing))

    def reruns(self, name: str) -> bool:
        """Whether a change of that control has to run the script."""
        params = self.showing.run.params if self.showing else None
        is_own = params is not None and name in params.declared
        return self.stopped or (params is not None and is_own and name not in params.live)

    def set_control(self, name: str, given: Any) -> Loaded:
        showing = self.showing
        if showing is None:
            return False
        params = showing.run.params
        try:
            parameter = self.parameter(name)
            value = parameter.read(given)
            if name == "budget" and 0 < value < (least := showing.renderer.least_upload_budget):
                raise ParameterError(f"{BUDGET_MUST_BE.format(least)}; got {given!r}")
        except ParameterError as error:
            self._report(describe(error), lasting=False)
            return False
        if name == "paused":
            self.pause(value)
            return True
        query = self.link.changed(parameter, value)
        self.link.holds_view |= name in params.declared
        if self.reruns(name):
            cache = showing.run.page.cache
            load = Load(query, self.opened.files, cache, query.keys() - {name}, showing)
            return self._drive(self._load(load))
        self.link.query = query
        if name in params.declared:
            with self.guarded():
                params.set(name, value)
            params.assigned.add(name)  # The next frame may move the camera for it.
        else:
            showing.apply({name: value})
            self.canvas.fit(showing)
        self._show(self._fault)
        self._publish()
        self.host.redraw()
        return True

    def parameter(self, name: str) -> Parameter:
        """A setting's default here is the script's choice."""
        assert self.showing is not None
        declared = self.showing.run.params.declared
        if name in declared:
            return declared[name]
        if name not in (settings := (*RENDERER_SETTINGS, "draw_budget", "paused")):
            known = ", ".join(dict.fromkeys([*declared, *settings]))
            raise ParameterError(f"there is no parameter {name!r} to set; there are: {known}")
        from dataclasses import replace

        setting = SETTINGS[name]
        return replace(setting, default=self.showing.defaults.get(name, setting.default))

    def pause(self, paused: bool) -> None:
        """A paused page's address holds its time and its camera, so the link shows the same."""
        self.paused = paused
        self.link.pause(paused, self.showing)
        self._publish()
        self.host.redraw()

    def camera_moved(self, how: str = "soon") -> None:
        self.link.view_is_chosen = True
        self.picture_changed(how)

    def picture_changed(self, how: str) -> None:
        """By hand, in a way that the address holds."""
        self._publish(how)
        self.host.redraw()

    def look(self, fragment: str) -> None:
        """Takes the view in a fragment; with none, goes back to the script's own."""
        view, _, notice, *_ = Fragment.parse(fragment)
        if notice:
            self.host.notify(notice)
        elif self.showing:
            self.showing.go_home() if view is None else view.give_to(self.showing.scene.camera)
            self.link.start_view(is_chosen=view is not None)
            self._publish()
            self.host.redraw()

    def follow_fragment(self, fragment: str) -> None:
        if self.showing:
            (given := Fragment.parse(fragment)).give_tint_to(self.showing)
            self.showing.cut_by(given.planes)
            if notice := self.showing.choose_data(given.data):
                self.host.notify(notice)
            self.host.controls_changed()
        self.look(fragment)

    def tint(self, mode: str) -> None:
        if self.showing:
            self.showing.renderer.view_mode = mode or None
            self._publish()
            self.host.redraw()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """For the script's handlers. Shows an exception, which need not stop the frames."""
        run = self.showing.run if self.showing else None
        try:
            if run:
                run.stay()
            yield
        except BaseException as error:
            self._report(describe(error, run), lasting=True)

    def report(self, failure: Failure) -> None:
        """Shows one that has happened elsewhere."""
        self._report(failure, lasting=False)

    def follow_defaults(self) -> None:
        """For when the scene's own settings have been replaced. The address still goes first."""
        if showing := self.showing:
            showing.read_defaults()
            settings = read_settings(self.link.query, showing.run.params.declared)
            showing.apply(settings)
            self.canvas.fit(showing)
            self.host.controls_changed()

    def close(self) -> None:
        ScriptRun.vacate()
        if self.showing:
            self._discard(self.showing.run.page.cache, self.showing, kept_cache=None)
            self.showing = None
        gc.unfreeze()

    def _stop(self, error: BaseException, showing: Showing) -> int:
        self.stopped = True
        self._report(describe(error, showing.run, self.link.query), lasting=True)
        return STOPPED

    def _fresh(self, query: Query, files: "OpenFiles | None", continues: bool = False) -> Load:
        load = Load(query, files, {})
        if self.mirror:
            load.cache["mirror"] = self.mirror
        if files or self.site.opened:
            load.cache["jar"] = self.opened.jar
        if continues and self.showing:
            load.carried, load.continues = query.keys(), self.showing
            # Someone who edits `look_at` wants to see its effect, unless they chose a view by hand.
            load.keeps_view = self.link.view_is_chosen
        return load

    def _show_files(self, files: "OpenFiles", before: "OpenFiles") -> Loaded:
        now, continues = self.link.query, files.continues(before)
        query = query_for_scene(now, "viewer")
        if continues:  # The user wants to see the change as things were set up.
            query |= {key: text for key, text in now.items() if key not in ("model", "pack")}
        load = self._fresh(query, files, continues)
        load.has_new_subject = continues and files.lead != before.lead
        return self._drive(self._load(load, "now" if now.get("scene") == "viewer" else "new"))

    def _load(
        self, load: Load, how: str = "now", *, is_reload: bool = False, from_address: bool = False
    ) -> Steps[bool]:
        is_first, loaded = self.showing is None, True
        try:
            yield from load.steps(self.site, self._gl, self.canvas.fit)
        except BaseException as error:
            loaded = False
            self._report(describe(error, load.run, load.query if from_address else None), is_reload)
        if loaded:
            self._adopt(load, how)
        else:
            old = self.showing
            self.opened.keep(self.opened.files)
            self._discard(load.cache, load.showing, old.run.page.cache if old else None)
            if old:
                old.run.stay()
                self.canvas.fit(old)
                if load.showing:  # It may have drawn over the old picture.
                    self.frame(0.0)
        load.run = load.showing = load.continues = load.files = None
        load.cache = {}
        if not (is_first and loaded):  # A scene is full of cycles, and the heap never shrinks.
            gc.unfreeze()
            gc.collect()
        gc.freeze()  # A full collection of what is loaded would cost several frames.
        return loaded

    def _adopt(self, load: Load, how: str) -> None:
        old, new = self.showing, load.showing
        assert new
        self._fault = None
        self._show(None)
        if old:
            self._discard(old.run.page.cache, old, kept_cache=load.cache)
        new.run.stay()
        params = new.run.params
        self.showing, self.paused = new, load.paused
        self.stopped, self.first_status = False, load.status
        self.loads += 1
        self.opened.keep(load.files)
        self.link.query, self._awaited = load.query, Fragment()
        if not load.took_over_view:
            self.link.start_view(is_chosen=load.fragment.view is not None)
        self._follow_script(params, how)
        unknown = "" if load.continues else unknown_notice(params, self.site)
        self.host.notify(load.fragment.notice or unknown)
        if self.paused and new.has_more_to_send:
            self.host.redraw()

    def _discard(self, cache: dict[Any, Any], showing: Showing | None, kept_cache: Any) -> None:
        if showing:
            showing.dispose()
        if cache is not kept_cache and "dispose" in cache:
            try:
                cache.pop("dispose")()
            except Exception as error:
                self._report(describe(error, showing.run if showing else None), lasting=False)
        self._gl.forget()

    def _follow_script(self, params: Parameters, how: str = "soon") -> None:
        """A value that its parameter would refuse cannot go in a link."""
        for name in sorted(params.assigned):
            with suppress(ParameterError):
                parameter = params.declared[name]
                self.link.query = self.link.changed(parameter, parameter.read(params.values[name]))
        params.assigned.clear()
        self.host.controls_changed()
        self._publish(how)

    def _report(self, failure: Failure, lasting: bool) -> None:
        """A lasting failure comes back when a later one is over."""
        failure = as_exported(failure) if self.site.exported else failure
        self.failure, self._fault = None, failure if lasting else self._fault
        self._show(failure)

    def _show(self, failure: Failure | None) -> None:
        if failure is None or failure is not self.failure:  # The user may have closed it.
            self.failure = failure
            title, message, details, suspects = failure or Failure("", "")
            self.host.fail(title, message, details, *suspects)

    def _publish(self, how: str = "now") -> None:
        self.host.address(*self.link.parts(self.showing), self.paused, how)
