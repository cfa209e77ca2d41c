"""One attempt to run a script up to its first frame. If it fails, the old scene is unharmed."""

import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from manymesh.app.address import Query, Site, find_target, read_settings
from manymesh.app.link import Fragment
from manymesh.app.opened import open_files
from manymesh.app.pacer import Pacer
from manymesh.app.script import ScriptRun
from manymesh.app.showing import DRAWN, Showing
from manymesh.app.view import View
from manymesh.formats.steps import Steps, note_heavy_work
from manymesh.gl.state import CachedGL
from manymesh.scene.panels.page import Page
from manymesh.scene.panels.params import Parameters
from manymesh.scene.sets import large

if TYPE_CHECKING:
    from manymesh.gallery.viewer.files import OpenFiles

_TRIANGLES_PER_PART = 500  # Take as long to prepare.


@dataclass
class Load:
    query: Query
    files: "OpenFiles | None"
    cache: dict[Any, Any]
    carried: Collection[str] = ()  # Parameters whose values may give way to their defaults.
    continues: Showing | None = None  # Whose time and camera it takes over.
    keeps_view: bool = True  # Even if the script's own has changed.
    has_new_subject: bool = False  # Then no view is taken over.
    fragment: Fragment = field(default_factory=Fragment)  # From the address.

    # How far it has got.
    run: ScriptRun | None = None
    showing: Showing | None = None
    took_over_view: bool = False
    paused: bool = False
    status: int = DRAWN  # Of its first frame.

    def steps(self, site: Site, gl: CachedGL, fit: Callable[[Showing], None]) -> Steps[None]:
        ScriptRun.vacate()
        target = find_target(site, self.query, self.files.main.path if self.files else None)
        if target.opened:
            self.files = self.cache["files"] = self.files or open_files([target.opened])
        page, params = Page(target.opened, self.cache), Parameters(self.query, self.carried)
        run = self.run = ScriptRun(target.script, params, page)
        run.execute()
        settings = read_settings(self.query, params.declared)
        self.paused = settings["paused"]
        t = settings["t"] if "t" in self.query else run.scene.time
        gl.forget()
        pacer = self.continues.pacer if self.continues else Pacer(site.is_software)
        new = self.showing = Showing(target, run, gl, pacer)
        new.apply(settings)
        self.fragment.give_tint_to(new)
        new.cut_by(self.fragment.planes)
        if notice := new.choose_data(self.fragment.data):
            self.fragment = self.fragment._replace(notice=notice)
        view = self.fragment.view
        if self.continues:
            view = self._carry_over(self.continues, new)
            self.took_over_view = view is not None
            if new.start_s != self.continues.start_s:  # Its times mean something else.
                t = new.start_s
            elif not new.has_fixed_steps:  # A simulation would have to replay all of its steps.
                t = self.continues.scene.time
        yield from new.seek(t)
        members = new.contents.members.values()
        if sum(each.store.count for each in members) > large.LARGE_ROWS:
            from manymesh.app.large_scene import prepare

            yield from prepare(new.contents)
        models = (each.instances.model for each in members)
        if sum(m.triangles + _TRIANGLES_PER_PART * len(m.parts) for m in models) > large.LARGE_ROWS:
            note_heavy_work()
        with run.entered():
            fit(new)
            if view:  # It was taken after the script had set the camera up for `t`.
                new.scene.step(0)
                view.give_to(new.scene.camera)
            self.status = new.frame(0.0)

    def _carry_over(self, old: Showing, new: Showing) -> View | None:
        """Returns the view to go on with, or None if the new run's own will do."""
        if old.renderer.view_mode != old.run.page.requests.view_mode:
            new.renderer.view_mode = old.renderer.view_mode
        if not self.has_new_subject:
            new.cut_by(old.planes_by_hand)
            if old.choices and old.scene is not new.scene:
                new.choose_data(old.choices.parts())
            elif old.choices:  # A watched scene outlives its loads.
                new.choices = old.choices
        new.playback = old.playback
        camera = old.scene.camera
        if (
            not camera.placed
            or camera.up != new.scene.up
            or self.has_new_subject
            or new.run.page.requests.subject != old.run.page.requests.subject
            or not (self.keeps_view or new.home == old.home)
            or _would_frame_alike(old, new)
        ):
            return None
        view = View.of(camera)
        if camera.orthographic == old.home[0].orthographic:  # The visitor has not chosen.
            return view._replace(orthographic=new.home[0].orthographic)
        return view


def _would_frame_alike(old: Showing, new: Showing) -> bool:
    """Then the view stays automatic, and a link can leave it to fit its receiver's screen."""
    if old.home[1] or new.home[1] or not old.has_own_view:
        return False
    before, now = old.scene.bounds(), new.scene.bounds()
    return before is not None and now is not None and np.array_equal(before, now)


def forget_gallery_modules(changed: Iterable[str]) -> None:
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
