"""`scene.show`: chooses where a scene is shown, and keeps it there until the process ends."""

import atexit
import contextlib
import errno
import os
import sys
import threading
import warnings
import webbrowser
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from manymesh.live.frontends import Frontend, find_frontend
from manymesh.live.host import Host
from manymesh.live.picture import Picture
from manymesh.live.sight import Sight
from manymesh.live.socket import SocketServer
from manymesh.scene.camera import Camera
from manymesh.scene.cells import Cell, current_cell
from manymesh.scene.editing import turn
from manymesh.scene.scene import Scene, contents_of
from manymesh.scene.view import View
from manymesh.site.cache import say

_FIRST_PAGE_S = 60.0  # How long a process that has ended waits for a page that is on its way.
_SIGNAL_CHECK_S = 0.2  # On Windows, Ctrl+C does not end a wait.
_CALLER = 3
_NO_ANYWIDGET = (
    "manymesh: to see scenes in the notebook, run `pip install anywidget` for its kernel and its "
    "server, and restart both. Until then they open in a tab, which works only if the kernel is on "
    "your own machine."
)

_tabs: dict[int, "TabView"] = {}  # By the id of the scene.


def show(scene: Scene, open: bool, port: int) -> View:
    if not (isinstance(port, int) and 0 <= port <= 65535):
        raise ValueError(f"port must be from 1 to 65535, or 0 for a free one; got {port!r}")
    cell = current_cell()
    frontend = find_frontend(cell)
    if frontend and open and not port and (inline := _show_inline(scene, cell, frontend)):
        return inline
    view = _tabs.get(id(scene))
    if view is None:
        view = _tabs[id(scene)] = TabView(scene, cell, port, in_kernel=frontend is not None)
    elif port not in (0, view.port):
        raise ValueError(f"this scene is shown on port {view.port}; close that view first")
    for message in view.host.unsaid_warnings():
        warnings.warn(message, stacklevel=_CALLER)
    say(f"manymesh: showing the scene at {view.url}")
    if open:
        view.open_tab()
    return view


def _show_inline(scene: Scene, cell: Cell, frontend: Frontend) -> View | None:
    """None where no widget can show."""
    if not frontend.has_widgets:
        return None
    if find_spec("anywidget") is None:
        if not frontend.is_unattended:
            say(_NO_ANYWIDGET)
            return None
        picture = Picture(follows_widget=False)
        picture.display()
        cell.at_end.append(partial(picture.take, scene))
        return View(contents_of(scene))
    from manymesh.live.notebook import NotebookView

    view = NotebookView(scene, cell, frontend)
    if frontend.is_unattended:
        cell.at_end.append(partial(view.picture.take, scene))
    for message in view.unsaid_warnings:
        warnings.warn(message, stacklevel=_CALLER + 1)
    return view


class TabView(View):
    def __init__(self, scene: Scene, cell: Cell, port: int, in_kernel: bool) -> None:
        self.host, self._sight = Host.open(scene, cell), Sight(scene.camera)
        self._in_kernel = in_kernel
        script = Path(getattr(sys.modules.get("__main__"), "__file__", None) or "scene")
        try:
            self._server = SocketServer(self.host, self._sight, script.stem, port)
        except OSError as error:
            self.host.close()
            why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise OSError(error.errno, f"cannot listen on port {port}: {why}; try port=0") from None
        self.url, self.port = self._server.url, self._server.port
        self._closed = threading.Event()
        self._tab_is_coming = self._was_interrupted = False
        self._process = os.getpid()
        atexit.register(self._at_exit)

    @property
    def camera(self) -> Camera:
        return self._sight.camera(self.host.scene.camera)

    def open_tab(self) -> None:
        def open_() -> None:
            self._tab_is_coming = webbrowser.open(self.url)
            if not self._tab_is_coming:
                say("manymesh: no browser was found, so open that address yourself.")

        self._tab_is_coming = True
        threading.Thread(target=open_, daemon=True).start()  # A terminal's browser would block.

    def wait(self) -> None:
        if self._in_kernel:  # That keeps the view going, and must be free for the next cell.
            return
        with turn() as is_outermost:
            if not is_outermost:
                raise RuntimeError("view.wait() would stop the view: call it outside any callback")
        try:
            while not self._closed.wait(_SIGNAL_CHECK_S):
                pass
        except KeyboardInterrupt:
            self._was_interrupted = True

    def close(self) -> None:
        with turn():
            if _tabs.get(id(self.host.scene)) is not self:
                return
            del _tabs[id(self.host.scene)]
            for watcher in [*self._server.watchers]:
                self.host.finish(watcher)
            self.host.close()
        atexit.unregister(self._at_exit)
        self._server.close()
        self._closed.set()

    def _at_exit(self) -> None:
        """A script that shows a scene and ends still gets its picture."""
        if os.getpid() != self._process:  # A forked child has no server.
            return
        failed = self._was_interrupted or (hasattr(sys, "last_value") and not hasattr(sys, "ps1"))
        with contextlib.suppress(KeyboardInterrupt):
            for _ in range(
                0 if failed or self._in_kernel else int(_FIRST_PAGE_S / _SIGNAL_CHECK_S)
            ):
                is_expected = self._tab_is_coming or self._server.visited
                if not is_expected or self._server.watched.wait(_SIGNAL_CHECK_S):
                    break
            self.close()
