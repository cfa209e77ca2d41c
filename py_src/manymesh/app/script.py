"""Runs a scene script, in the page or natively."""

import linecache
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from manymesh.formats.load import script_dir
from manymesh.formats.text import decode
from manymesh.scene.callbacks import EVENTS
from manymesh.scene.panels import current
from manymesh.scene.panels.page import Page
from manymesh.scene.panels.params import Parameters
from manymesh.scene.scene import Scene, contents_of

_MODULE_NAME = "__scene__"
_DECLARED_ENCODING = re.compile(rb"(?:[^\n]*\n)?[ \t]*#[^\n]*coding[:=]")


class ScriptError(ValueError):
    """A script ran, but gave nothing to show."""


class ScriptRun:
    """One run of a script, and the surroundings that its code expects.

    Those are its folder (as the working directory, and for imports), its own copies of the modules
    beside it, `mm.params` and `mm.page`. They hold only between `enter` and `leave`, so two runs
    never see each other, and a failed one leaves the last one working.
    """

    scene: Scene
    _staying: ClassVar["ScriptRun | None"] = None

    def __init__(self, path: Path, params: Parameters, page: Page) -> None:
        self.path, self.params, self.page = path, params, page
        page.parameters = params
        self.module = ModuleType(_MODULE_NAME)
        self.module.__file__ = str(path)
        self._modules = {_MODULE_NAME: self.module}
        self._own_path: list[tuple[int, str]] = []  # What it added to sys.path, and where.
        self._outside: tuple[Any, ...] | None = None

    def enter(self) -> None:
        if self._outside is None:
            folder, cwd = self.path.parent, os.getcwd()
            os.chdir(folder)
            self._outside = (cwd, script_dir.get(), current.script_page)
            self._modules_outside = dict(sys.modules)
            self._wrote_no_bytecode = sys.dont_write_bytecode
            # Cached bytecode is dated in whole seconds, and would hide a quick edit.
            sys.dont_write_bytecode = True
            self._path_outside = list(sys.path)
            for index, entry in (0, str(folder)), *self._own_path:
                sys.path.insert(index, entry)
            sys.modules.update(self._modules)
            script_dir.set(folder)
            current.script_page = self.page

    def leave(self) -> None:
        if self._outside is None:
            return
        for name in sys.modules.keys() - self._modules_outside.keys():
            if self._is_beside(name):
                self._modules[name] = sys.modules[name]
        for name in self._modules:
            sys.modules.pop(name, None)
            if name in self._modules_outside:
                sys.modules[name] = self._modules_outside[name]
        self._own_path = [
            (index, entry)
            for index, entry in enumerate(sys.path)
            if entry not in self._path_outside and self.owns(os.path.abspath(entry))
        ]
        for _, entry in self._own_path:
            sys.path.remove(entry)
        if sys.path.count(folder := str(self.path.parent)) > self._path_outside.count(folder):
            sys.path.remove(folder)
        cwd, outer_dir, current.script_page = self._outside
        self._outside = None
        os.chdir(cwd)
        script_dir.set(outer_dir)
        sys.dont_write_bytecode = self._wrote_no_bytecode

    def stay(self) -> None:
        """Enters until another run needs this Python, which spares a page's frames the cost."""
        if ScriptRun._staying is not self:
            ScriptRun.vacate()
            self.enter()
            ScriptRun._staying = self

    @classmethod
    def vacate(cls) -> None:
        if cls._staying:
            cls._staying.leave()
            cls._staying = None

    def owns(self, path: str) -> bool:
        """Whether that lies below the script's folder."""
        return path.startswith(os.path.join(self.path.parent, ""))

    @property
    def files(self) -> list[str]:
        """The script, and the modules that it has imported from its folder."""
        return [
            file for each in self._modules.values() if (file := getattr(each, "__file__", None))
        ]

    def callbacks(self) -> Iterator[tuple[Callable[..., Any], tuple[str, ...]]]:
        """Each, with the names of the arguments that it gets."""
        yield from ((each, ()) for each in self.page.buttons.values())
        if self.page.requests.draw:
            yield self.page.requests.draw, ("gl", "width_px", "height_px")
        if hasattr(self, "scene"):
            callbacks = contents_of(self.scene).callbacks
            yield from ((each.callback, ("t", "dt")) for each in callbacks.fixed_steps)
            yield from ((each, ("frame",)) for each in self.scene.passes)
            for event, handlers in callbacks.handlers.items():
                yield from ((each, EVENTS[event]) for each in handlers)

    @contextmanager
    def entered(self) -> Iterator[None]:
        nested = self._outside is not None
        self.enter()
        try:
            yield
        finally:
            if not nested:
                self.leave()

    def execute(self) -> None:
        """Runs the script's top level, and finds its scene."""
        source, filename = _read_source(self.path), str(self.path)
        linecache.clearcache()
        # No date, so that tracebacks keep this text and never decode the file themselves.
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        for folder in list(sys.path_importer_cache):  # Each remembers which files it has seen.
            if not os.path.isabs(folder) or self.owns(os.path.join(folder, "")):
                del sys.path_importer_cache[folder]
        with self.entered():
            exec(compile(source, filename, "exec", dont_inherit=True), vars(self.module))
        scene = getattr(self.module, "scene", None)
        if scene is None and self.page.requests.draw is not None:
            scene = Scene()
        if not isinstance(scene, Scene):
            found = "no `scene`" if scene is None else f"a `scene` of type {type(scene).__name__}"
            raise ScriptError(
                f"{self.path.name} has {found}; write `scene = mm.Scene()` at its top level, "
                "outside any function or `__main__` test"
            )
        self.scene = scene
        if scene.page.parameters is self.params:  # Not one that is cached from an earlier run.
            self.page.absorb(scene.page)
        contents_of(scene).callbacks.serve(self.page)

    def _is_beside(self, name: str) -> bool:
        """By where its top package lies, since a virtual environment may be in the folder too."""
        top = getattr(sys.modules.get(name.partition(".")[0]), "__spec__", None)
        if top is None or top.name == "manymesh":
            return False
        places = top.submodule_search_locations or [top.origin or ""]
        return any(
            folder == str(self.path.parent)
            or (self.owns(folder) and folder not in self._path_outside)
            for folder in (os.path.dirname(os.path.normpath(place)) for place in places)
        )

    def scoped(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            with self.entered():
                return function(*args, **kwargs)

        return call


def _read_source(path: Path) -> str:
    data = path.read_bytes()
    if _DECLARED_ENCODING.match(data):
        from importlib.util import decode_source

        return decode_source(data)
    return decode(data, path.name)


def run_script(
    path: str | os.PathLike[str],
    values: Mapping[str, Any] | None = None,
    *,
    opened: str | os.PathLike[str] | None = None,
    cache: dict[Any, Any] | None = None,
    carried: Collection[str] = (),
) -> ScriptRun:
    """Runs a script outside the page. `values` stand in for the URL's parameters."""
    page = Page(None if opened is None else Path(opened).resolve(), cache)
    run = ScriptRun(Path(path).resolve(), Parameters(values or {}, carried), page)
    run.execute()
    # The page stays inside a run. Here, each way into the script's callbacks enters it.
    for name in ("step", "seek", "emit"):
        setattr(run.scene, name, run.scoped(getattr(run.scene, name)))
    page.buttons = {label: run.scoped(press) for label, press in page.buttons.items()}
    if page.requests.draw is not None:
        page.requests.draw = run.scoped(page.requests.draw)
    return run
