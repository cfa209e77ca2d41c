"""The life of a page: loading, reloading, settings and the clock. It needs no browser."""

import gc
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from manymesh.app.address import (
    RENDERER_SETTINGS,
    SETTINGS,
    Query,
    Site,
    Target,
    find_target,
    format_query,
    parse_query,
    query_for_scene,
    read_settings,
)
from manymesh.app.errors import Failure, describe
from manymesh.app.script import ScriptRun
from manymesh.app.showing import Showing
from manymesh.formats.load import forget_kept
from manymesh.gl.protocol import GL
from manymesh.gl.state import CachedGL
from manymesh.scene.page import Page
from manymesh.scene.params import Parameter, ParameterError, Parameters

if TYPE_CHECKING:
    from manymesh.app.jar import RememberedJar

DRAWN, WAITING_FOR_IMAGES, STOPPED, IDLE = range(4)  # What a frame returns to the shell.


class Host(Protocol):
    """The shell around a session."""

    def fail(self, title: str, message: str) -> None:
        """Shows an error, or takes it away if both are empty."""

    def notify(self, message: str) -> None: ...

    def address(self, query: str, paused: bool, new_entry: bool) -> None:
        """Follows a change of the address. `new_entry` asks for a step in the history."""

    def redraw(self) -> None:
        """Asks for a frame soon, even when paused."""


class Session:
    """Every change is all or nothing: until a new scene has drawn a frame, the old one stays."""

    def __init__(self, gl: GL, site: Site, host: Host) -> None:
        self.site, self.host = site, host
        self.query: Query = {}
        self.showing: Showing | None = None
        self.failure: Failure | None = None
        self.stopped = False  # A frame raised, and every later one would too.
        self.paused = False
        self.size_px, self.pixel_ratio = (1, 1), 1.0
        self.camera_moved = False
        self.loads = 0
        self.waiting_for_images = False  # As of the first frame of the last load.
        self._gl = CachedGL(gl)
        self._opened: Path | None = None
        self._opened_copy: str | None = None  # The folder that holds what was dropped.

    def resize(self, width_px: int, height_px: int, pixel_ratio: float) -> None:
        self.size_px, self.pixel_ratio = (width_px, height_px), pixel_ratio
        if self.showing:
            self.showing.resize(self.size_px, pixel_ratio)

    def frame(self, dt: float, may_idle: bool = False) -> int:
        if self.stopped or self.showing is None:
            return STOPPED
        try:
            if may_idle and self.showing.idle(dt):
                return IDLE
            return WAITING_FOR_IMAGES if self.showing.frame(dt) else DRAWN
        except BaseException as error:
            self.stopped = True
            self.report(error, self.showing.target)
            return STOPPED

    def navigate(self, address: str, opened: str | None = None, copy: str | None = None) -> bool:
        """Shows what an address names. `opened` is the file that its `model` or `pack` led to."""
        query, path = parse_query(address), Path(opened) if opened else None
        if self.showing is None:  # So that a reload tries the same again.
            self.query, self._opened = query, path
        return self._change_scene(query, path, copy, new_entry=False)

    def choose_scene(self, name: str) -> bool:
        return self._change_scene(query_for_scene(self.query, name), None, None, new_entry=True)

    def open(self, path: str, copy: str | None = None) -> bool:
        """Shows a file or folder in the viewer. The folder `copy` is deleted once it is unused."""
        opened, query = Path(path), query_for_scene(self.query, "viewer")
        shows_pack = "pack" in self._viewer_cache()
        if self._jar.remember(opened) and shows_pack:
            _delete(copy)
            return self.reload()
        continues = shows_pack and _is_pack(opened)
        if continues:  # An author has changed the pack, and wants to see it as it was set up.
            query |= {key: text for key, text in self.query.items() if key not in ("model", "pack")}
        new_entry = self.query.get("scene") != "viewer"
        return self._change_scene(query, opened, copy, new_entry, continues)

    def reload(self, changed: Iterable[str] = ()) -> bool:
        """Reads the script and everything that it uses afresh."""
        _forget_gallery_modules(changed)
        forget_kept()
        cache = self._fresh_cache(self._opened, continues=True)
        return self._load(self.query, self._opened, cache, self._declared(), continues=True)

    def reruns(self, name: str) -> bool:
        """Whether a change of that control has to run the script."""
        live = self.showing is not None and name in self.showing.run.params.live
        return not live and name not in SETTINGS

    def set_control(self, name: str, given: Any) -> bool:
        showing = self.showing
        if showing is None:
            return False
        with self.guarded():
            parameter = self.parameter(name)
            value = parameter.read(given)
            query = {**self.query, name: parameter.text(value)}
            if value == parameter.default:
                del query[name]
            if self.reruns(name) or self.stopped:
                carried = showing.run.params.declared.keys() - {name}
                cache = showing.run.page.cache
                return self._load(query, self._opened, cache, carried, continues=True)
            if name in SETTINGS:
                showing.apply({name: value})
            else:
                showing.run.params.set(name, value)
            self.query = query
            self.dismiss()
            self._publish()
            self.host.redraw()
            return True
        return False

    def parameter(self, name: str) -> Parameter:
        """A setting's default here is the script's choice."""
        assert self.showing is not None
        declared = self.showing.run.params.declared
        if name in declared:
            return declared[name]
        if name not in RENDERER_SETTINGS:
            known = ", ".join([*declared, *RENDERER_SETTINGS])
            raise ParameterError(f"there is no parameter {name!r} to set; there are: {known}")
        from dataclasses import replace

        setting = SETTINGS[name]
        return replace(setting, default=self.showing.defaults.get(name, setting.default))

    def pause(self, paused: bool) -> None:
        """A paused page's address holds its time, so the link shows the same moment."""
        self.paused = paused
        self.query = {key: text for key, text in self.query.items() if key not in ("paused", "t")}
        if paused:
            self.query["paused"] = "1"
            if self.showing and self.showing.scene.time:
                self.query["t"] = f"{self.showing.scene.time:.4f}".rstrip("0").rstrip(".")
        self._publish()

    def dismiss(self) -> None:
        if self.failure and not self.stopped and self.showing:
            self.failure = None
            self.host.fail("", "")

    def report(self, error: BaseException, target: Target | None = None) -> None:
        if target is None:
            self.failure = describe(error)
        else:
            self.failure = describe(error, target.script, target.opened is not None)
        self.host.fail(*self.failure)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Shows an exception from a handler, which need not stop the frames."""
        try:
            yield
        except BaseException as error:
            self.report(error, self.showing.target if self.showing else None)

    def close(self) -> None:
        if self.showing:
            self.showing.run.leave()
            self._discard(self.showing.run.page, self.showing, kept_cache=None)
            self.showing = None
        gc.unfreeze()

    @cached_property
    def _jar(self) -> "RememberedJar":
        from manymesh.app.jar import RememberedJar  # Only the viewer needs it.

        return RememberedJar()

    def _declared(self) -> list[str]:
        return list(self.showing.run.params.declared) if self.showing else []

    def _change_scene(
        self,
        query: Query,
        opened: Path | None,
        copy: str | None,
        new_entry: bool,
        continues: bool = False,
    ) -> bool:
        cache, carried = self._fresh_cache(opened, continues), self._declared() * continues
        loaded = self._load(query, opened, cache, carried, continues=continues, new_entry=new_entry)
        if loaded or self._opened == opened:
            copy, self._opened_copy = self._opened_copy, copy
        _delete(copy)
        return loaded

    def _fresh_cache(self, opened: Path | None, continues: bool) -> dict[Any, Any]:
        """What the viewer keeps: the model that a table alone would place, and the train's ride."""
        cache, kept = self._viewer_cache(), ["shown"] * bool(opened) + ["ride"] * continues
        return {key: cache[key] for key in kept if key in cache}

    def _viewer_cache(self) -> dict[Any, Any]:
        return self.showing.run.page.cache if self.showing and self.showing.target.opened else {}

    def _load(
        self,
        query: Query,
        opened: Path | None,
        cache: dict[Any, Any],
        carried: Collection[str] = (),
        *,
        continues: bool = False,
        new_entry: bool = False,
    ) -> bool:
        old, new, target = self.showing, None, None
        old_cache = old.run.page.cache if old else None
        page = Page(opened, cache)
        if old:
            old.run.leave()
        try:
            settings = read_settings(query)
            target = find_target(self.site, query, opened)
            page.opened = target.opened
            if target.opened:
                cache["jar"] = self._jar
            run = ScriptRun(target.script, Parameters(query, carried), page)
            with run.entered():
                run.execute()
                self._gl.forget()
                new = Showing(target, run, self._gl)
                new.apply(settings)
                new.resize(self.size_px, self.pixel_ratio)
                t = settings["t"]
                if old and continues:
                    self._carry_over(old, new, edited=cache is not old_cache)
                    # A simulation would have to replay all of its steps, so it starts again.
                    t = t if new.has_fixed_steps else old.scene.time
                new.scene.seek(t)
                waiting = new.frame(0.0)
        except BaseException as error:
            self.report(error, target)
            self._discard(page, new, kept_cache=old_cache)
            if old:
                old.run.enter()
                if new:  # It may have drawn over the old picture.
                    self.frame(0.0)
            return False

        if old:
            self._discard(old.run.page, old, kept_cache=page.cache)
        run.enter()
        self.showing, self._opened, self.paused = new, opened, settings["paused"]
        self.camera_moved &= continues
        self.query = {key: text for key, text in query.items() if _in_effect(run.params, key, text)}
        self.stopped = False
        self.loads += 1
        self.dismiss()
        self._publish(new_entry)
        # The viewer's controls come and go with what it shows; their values wait in the address.
        self.host.notify("" if continues and target.opened else _unknown_notice(run.params))
        self.waiting_for_images = waiting
        if old:
            del old, old_cache
            gc.unfreeze()
            gc.collect()
        gc.freeze()  # A full collection of what is loaded would cost several frames.
        return True

    def _carry_over(self, old: Showing, new: Showing, edited: bool) -> None:
        if old.renderer.view_mode != old.run.page.requests.view_mode:
            new.renderer.view_mode = old.renderer.view_mode
        camera = old.scene.camera
        # Someone who edits `look_at` wants to see its effect, unless they chose a view by hand.
        new_view = edited and not self.camera_moved and new.home != old.home
        if camera.placed and camera.up == new.scene.up and not new_view:
            new.scene.camera.look_at(camera.target, camera.eye)

    def _discard(self, page: Page, showing: Showing | None, kept_cache: Any) -> None:
        if showing:
            showing.dispose()
        if page.cache is not kept_cache and "dispose" in page.cache:
            with self.guarded():
                page.cache.pop("dispose")()
        self._gl.forget()

    def _publish(self, new_entry: bool = False) -> None:
        self.host.address(format_query(self.query), self.paused, new_entry)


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


def _in_effect(params: Parameters, name: str, text: str) -> bool:
    """False for a carried value that gave way to its default."""
    try:
        if name in params.declared:
            params.declared[name].read(text)
    except ValueError:
        return False
    return True


def _unknown_notice(params: Parameters) -> str:
    if not params.unknown:
        return ""
    known = ", ".join(params.declared) or "none"
    return f"Unknown parameter ignored: {', '.join(params.unknown)}. This scene has: {known}."


def _forget_gallery_modules(changed: Iterable[str]) -> None:
    """The gallery's helpers may have been edited."""
    changed = set(changed)
    for name in sorted(sys.modules, reverse=True):  # A package goes after its modules.
        if name.startswith("manymesh.gallery."):
            module = sys.modules.pop(name)
            parent, _, child = name.rpartition(".")
            vars(sys.modules[parent]).pop(child, None)
            if module.__file__ in changed and module.__spec__ and module.__spec__.cached:
                with suppress(OSError):
                    Path(module.__spec__.cached).unlink()
