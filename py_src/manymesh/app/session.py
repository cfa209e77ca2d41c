"""The life of a page: loading, reloading, settings and the clock. It needs no browser."""

import gc
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manymesh.app.address import (
    RENDERER_SETTINGS,
    SETTINGS,
    Query,
    Site,
    format_query,
    parse_query,
    query_for_scene,
    read_settings,
    unknown_notice,
)
from manymesh.app.canvas import Canvas
from manymesh.app.errors import Failure, describe
from manymesh.app.host import Host
from manymesh.app.loading import Load, forget_gallery_modules
from manymesh.app.quality import SHORTEST_SLOW_FRAME_S
from manymesh.app.script import ScriptRun
from manymesh.app.showing import IDLE, STOPPED, Showing
from manymesh.app.view import View
from manymesh.formats.load import forget_kept
from manymesh.formats.steps import Steps, finish
from manymesh.gl.protocol import GL
from manymesh.gl.state import CachedGL
from manymesh.scene.panels.params import Parameter, ParameterError, Parameters

if TYPE_CHECKING:
    from manymesh.app.jar import RememberedJar


_BAD_VIEW = "The camera in the address is ignored: {}."

Loaded = bool | None  # None while a load that goes in slices is unfinished.


class Session:
    """Every change is all or nothing: until a new scene has drawn a frame, the old one stays.

    `drive` runs the steps of a load, and may leave some of them for later.
    """

    def __init__(
        self, gl: GL, site: Site, host: Host, drive: Callable[[Steps[bool]], Loaded] = finish
    ) -> None:
        self.site, self.host = site, host
        self.query: Query = {}
        self.showing: Showing | None = None
        self.failure: Failure | None = None
        self.stopped = False  # A frame raised, and every later one would too.
        self.paused = False
        self.canvas = Canvas(host)
        self.loads = 0
        self.mirror: object = None  # Of the scene in another process, if the page watches one.
        self.waiting_for_images = False  # As of the first frame of the last load.
        self._gl, self._drive = CachedGL(gl), drive
        self._fault: Failure | None = None  # The script's own, which only a new run can mend.
        self._camera_moved = False  # By the user.
        self._view_is_held = False  # From a pause or an earlier run, which a link cannot repeat.
        self._awaited_view: View | None = None  # The address's, until a scene has started.
        self._opened: Path | None = None
        self._opened_copy: str | None = None  # The folder that holds what was dropped.

    def resize(self, width_px: int, height_px: int, pixel_ratio: float) -> None:
        """Takes the room that there is on the screen. The canvas may get fewer pixels."""
        self.canvas.screen_px, self.canvas.screen_ratio = (width_px, height_px), pixel_ratio
        if self.showing:
            self._fit(self.showing)

    def frame(self, dt: float, may_idle: bool = False, may_repeat: bool = False) -> int:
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
                self._fit(showing)
            status = showing.frame(scene_dt, may_repeat)
            if showing.run.params.assigned:
                self._follow_script(showing.run.params)
            may_be_slow = dt > SHORTEST_SLOW_FRAME_S or showing.adaptation.slow_frames
            if (
                may_be_slow
                and self._adapts
                and showing.adaptation.judge(dt - showing.script_s, self.query)
            ):
                self.host.controls_changed()
            return status
        except BaseException as error:
            self.stopped = True
            self._report(describe(error, showing.run, self.query), lasting=True)
            return STOPPED

    def navigate(self, address: str, opened: str | None = None, copy: str | None = None) -> Loaded:
        """Shows what an address names. `opened` is the file that its `model` or `pack` led to."""
        search, _, fragment = address.partition("#")
        load, notice = self._fresh(parse_query(search), Path(opened) if opened else None), ""
        try:
            load.view = View.parse(fragment)
        except ValueError as error:
            notice = _BAD_VIEW.format(error)
        if self.showing is None:  # So that a reload tries the same again.
            self.query, self._opened, self._awaited_view = load.query, load.opened, load.view
        return self._drive(self._change_scene(load, copy, "now", notice, from_address=True))

    def choose_scene(self, name: str) -> Loaded:
        load = self._fresh(query_for_scene(self.query, name), None)
        return self._drive(self._change_scene(load, None, "new"))

    def open(self, path: str, copy: str | None = None) -> Loaded:
        """Shows a file or folder in the viewer. The folder `copy` is deleted once it is unused."""
        opened, query = Path(path), query_for_scene(self.query, "viewer")
        shows_pack = "pack" in self._viewer_cache()
        if self._jar.remember(opened) and shows_pack:
            _delete(copy)
            return self.reload()
        continues = shows_pack and _is_pack(opened)
        if continues:  # An author has changed the pack, and wants to see it as it was set up.
            query |= {key: text for key, text in self.query.items() if key not in ("model", "pack")}
        how = "now" if self.query.get("scene") == "viewer" else "new"
        return self._drive(self._change_scene(self._fresh(query, opened, continues), copy, how))

    def reload(self, changed: Iterable[str] = ()) -> Loaded:
        """Reads the script and everything that it uses afresh."""
        forget_gallery_modules(changed)
        forget_kept()
        load = self._fresh(self.query, self._opened, continues=True)
        load.view = self._awaited_view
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
        except ParameterError as error:
            self._report(describe(error), lasting=False)
            return False
        if name == "paused":
            self.pause(value)
            return True
        query = {**self.query, name: parameter.text(value)}
        # What the user has turned on again must stay on, so the address says it.
        if value == parameter.default and name not in showing.adaptation.given_up:
            del query[name]
        if self.reruns(name):
            carried = params.declared.keys() - {name}
            load = Load(query, self._opened, showing.run.page.cache, carried, showing)
            return self._drive(self._load(load))
        self.query = query
        if name in params.declared:
            with self.guarded():
                params.set(name, value)
        else:
            showing.adaptation.give_back()
            showing.apply({name: value})
            self._fit(showing)
            self.show_in_full(False)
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
        if name not in (*RENDERER_SETTINGS, "paused"):
            known = ", ".join(dict.fromkeys([*declared, *RENDERER_SETTINGS, "paused"]))
            raise ParameterError(f"there is no parameter {name!r} to set; there are: {known}")
        from dataclasses import replace

        setting = SETTINGS[name]
        return replace(setting, default=self.showing.defaults.get(name, setting.default))

    def pause(self, paused: bool) -> None:
        """A paused page's address holds its time and its camera, so the link shows the same."""
        self.paused = paused
        self.query = {key: text for key, text in self.query.items() if key not in ("paused", "t")}
        self._view_is_held = paused
        if paused:
            self.query["paused"] = "1"
        if self.showing:
            self.show_in_full(False)
            # Rounded up, or the last fixed step might not be due yet.
            if paused and (microseconds := math.ceil(self.showing.scene.time * 1e6 - 1e-3)):
                self.query["t"] = f"{microseconds / 1e6:.6f}".rstrip("0").rstrip(".")
        self._publish()
        self.host.redraw()

    def show_in_full(self, in_full: bool) -> None:
        """With every effect, however slow, as for a saved picture. A paused page always is."""
        if self.showing and self.showing.adaptation.given_up:
            if in_full or not self._adapts:
                self.showing.adaptation.give_back()
            else:
                self.showing.adaptation.withhold(fixed=self.query)
            self.host.controls_changed()

    def camera_moved(self, how: str = "soon") -> None:
        self._camera_moved = True
        self._publish(how)
        self.host.redraw()

    def look(self, fragment: str) -> None:
        """Takes the view in a fragment; with none, goes back to the script's own."""
        try:
            view = View.parse(fragment)
        except ValueError as error:
            return self.host.notify(_BAD_VIEW.format(error))
        if self.showing:
            self.showing.go_home() if view is None else view.give_to(self.showing.scene.camera)
            self._camera_moved, self._view_is_held = view is not None, False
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
            settings = read_settings(self.query, showing.run.params.declared)
            showing.apply(settings)
            self._fit(showing)
            self.show_in_full(False)
            self.host.controls_changed()

    def close(self) -> None:
        ScriptRun.vacate()
        if self.showing:
            self._discard(self.showing.run.page.cache, self.showing, kept_cache=None)
            self.showing = None
        gc.unfreeze()

    @property
    def _adapts(self) -> bool:
        return bool(self.showing and self.showing.adapts and not self.paused)

    @cached_property
    def _jar(self) -> "RememberedJar":
        from manymesh.app.jar import RememberedJar  # Only the viewer needs it.

        return RememberedJar()

    def _fresh(self, query: Query, opened: Path | None, continues: bool = False) -> Load:
        """The viewer keeps the model that a table alone would place, and the train's ride."""
        old, kept = self._viewer_cache(), ["shown"] * bool(opened) + ["ride"] * continues
        load = Load(query, opened, {key: old[key] for key in kept if key in old})
        if self.mirror:
            load.cache["mirror"] = self.mirror
        if opened or self.site.opened:
            load.cache["jar"] = self._jar
        if continues and self.showing:
            load.carried, load.continues = list(self.showing.run.params.declared), self.showing
            # Someone who edits `look_at` wants to see its effect, unless they chose a view by hand.
            load.keeps_view = self._camera_moved
        return load

    def _viewer_cache(self) -> dict[Any, Any]:
        return self.showing.run.page.cache if self.showing and self.showing.target.opened else {}

    def _change_scene(
        self, load: Load, copy: str | None, how: str, notice: str = "", from_address: bool = False
    ) -> Steps[bool]:
        loaded = yield from self._load(load, how, from_address=from_address)
        if loaded or self._opened == load.opened:
            copy, self._opened_copy = self._opened_copy, copy
        _delete(copy)
        if notice:
            self.host.notify(notice)
        return loaded

    def _load(
        self, load: Load, how: str = "now", *, is_reload: bool = False, from_address: bool = False
    ) -> Steps[bool]:
        is_first, loaded = self.showing is None, True
        try:
            yield from load.steps(self.site, self._gl, self._fit)
        except BaseException as error:
            loaded = False
            self._report(describe(error, load.run, load.query if from_address else None), is_reload)
        if loaded:
            self._adopt(load, how)
        else:
            old = self.showing
            self._discard(load.cache, load.showing, old.run.page.cache if old else None)
            if old:
                old.run.stay()
                self._fit(old)
                if load.showing:  # It may have drawn over the old picture.
                    self.frame(0.0)
        load.run = load.showing = load.continues = None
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
        self.showing, self._opened, self.paused = new, load.opened, load.paused
        self.stopped, self.waiting_for_images = False, load.waiting_for_images
        self.loads += 1
        if load.continues is None:
            self._camera_moved, self._view_is_held = load.view is not None, False
        elif load.keeps_view:
            self._view_is_held |= self.paused or not new.home[1]
        self._awaited_view = None
        self.query = {key: text for key, text in load.query.items() if _suits(params, key, text)}
        self._follow_script(params, how)
        # The viewer's controls come and go with what it shows; their values wait in the address.
        is_quiet = load.continues and new.target.opened
        self.host.notify("" if is_quiet else unknown_notice(params, self.site))

    def _discard(self, cache: dict[Any, Any], showing: Showing | None, kept_cache: Any) -> None:
        if showing:
            showing.dispose()
        if cache is not kept_cache and "dispose" in cache:
            try:
                cache.pop("dispose")()
            except Exception as error:
                self._report(describe(error, showing.run if showing else None), lasting=False)
        self._gl.forget()

    def _fit(self, showing: Showing) -> None:
        self.canvas.fit(showing, fixed=self.query)

    def _follow_script(self, params: Parameters, how: str = "soon") -> None:
        """A value that its parameter would refuse cannot go in a link."""
        for name in sorted(params.assigned):
            with suppress(ParameterError):
                parameter = params.declared[name]
                value = parameter.read(params.values[name])
                self.query = {**self.query, name: parameter.text(value)}
                if value == parameter.default:
                    del self.query[name]
        params.assigned.clear()
        self.host.controls_changed()
        self._publish(how)

    def _report(self, failure: Failure, lasting: bool) -> None:
        """A lasting failure comes back when a later one is over."""
        self.failure, self._fault = None, failure if lasting else self._fault
        self._show(failure)

    def _show(self, failure: Failure | None) -> None:
        if failure is None or failure is not self.failure:  # The user may have closed it.
            self.failure = failure
            title, message, details, suspects = failure or Failure("", "")
            self.host.fail(title, message, details, *suspects)

    def _publish(self, how: str = "now") -> None:
        showing, fragment = self.showing, ""
        if showing and showing.scene.camera.placed and (self._camera_moved or self._view_is_held):
            view = View.of(showing.scene.camera)
            fragment = view.fragment if self._camera_moved or (view, True) != showing.home else ""
        self.host.address(format_query(self.query), fragment, self.paused, how)


def _delete(folder: str | None) -> None:
    if folder:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)


def _is_pack(path: Path) -> bool:
    from manymesh.formats.opening import gather
    from manymesh.rail.mtr import is_pack

    try:
        source = gather(path)
        return source.entry is None and is_pack(source.files)
    except ValueError:  # The viewer will say why.
        return False


def _suits(params: Parameters, name: str, text: str) -> bool:
    """False for a carried value that gave way to its default."""
    try:
        if name in params.declared:
            params.declared[name].read(text)
    except ValueError:
        return False
    return True
