"""`scene.show`: chooses where a scene is shown, and keeps it there until the process ends."""

import atexit
import contextlib
import errno
import os
import sys
import threading
import warnings
import webbrowser
from importlib.util import find_spec
from pathlib import Path

from manymesh.live.host import Host
from manymesh.live.socket import SocketServer
from manymesh.scene.editing import turn
from manymesh.scene.scene import Scene
from manymesh.scene.view import View
from manymesh.site.cache import say

_FIRST_PAGE_S = 60.0  # How long a process that has ended waits for a page that is on its way.
_SIGNAL_CHECK_S = 0.2  # On Windows, Ctrl+C does not end a wait.
_CALLER = 3

_tabs: dict[int, "TabView"] = {}  # By the id of the scene.


def show(scene: Scene, open: bool, port: int) -> View:
    if not (isinstance(port, int) and 0 <= port <= 65535):
        raise ValueError(f"port must be from 1 to 65535, or 0 for a free one; got {port!r}")
    if open and not port and (inline := _show_inline(scene)):
        return inline
    view = _tabs.get(id(scene))
    if view is None:
        view = _tabs[id(scene)] = TabView(scene, port)
    elif port not in (0, view.port):
        raise ValueError(f"this scene is shown on port {view.port}; close that view first")
    for message in view.host.unsaid_warnings():
        warnings.warn(message, stacklevel=_CALLER)
    say(f"manymesh: showing the scene at {view.url}")
    if open:
        view.open_tab()
    return view


def _show_inline(scene: Scene) -> View | None:
    """None unless a notebook is running this."""
    marimo, ipython = sys.modules.get("marimo"), sys.modules.get("IPython")
    in_marimo = marimo and marimo.running_in_notebook()
    if not (in_marimo or (ipython and hasattr(ipython.get_ipython(), "kernel"))):
        return None
    if find_spec("anywidget") is None:
        say("manymesh: to see scenes in the notebook, install anywidget and restart its server.")
        return None
    from manymesh.live.notebook import NotebookView
    from manymesh.live.widget import Frontend, Marimo

    view = NotebookView(scene, Marimo() if in_marimo else Frontend())
    for message in view.unsaid_warnings:
        warnings.warn(message, stacklevel=_CALLER + 1)
    return view


class TabView(View):
    def __init__(self, scene: Scene, port: int) -> None:
        self.host = Host.open(scene)
        script = Path(getattr(sys.modules.get("__main__"), "__file__", None) or "scene")
        try:
            self._server = SocketServer(self.host, script.stem, port)
        except OSError as error:
            self.host.close()
            why = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise OSError(error.errno, f"cannot listen on port {port}: {why}; try port=0") from None
        self.url, self.port = self._server.url, self._server.port
        self._closed = threading.Event()
        self._tab_is_coming = self._was_interrupted = False
        self._process = os.getpid()
        atexit.register(self._at_exit)

    def open_tab(self) -> None:
        def open_() -> None:
            self._tab_is_coming = webbrowser.open(self.url)
            if not self._tab_is_coming:
                say("manymesh: no browser was found, so open that address yourself.")

        self._tab_is_coming = True
        threading.Thread(target=open_, daemon=True).start()  # A terminal's browser would block.

    def wait(self) -> None:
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
            for _ in range(0 if failed else int(_FIRST_PAGE_S / _SIGNAL_CHECK_S)):
                is_expected = self._tab_is_coming or self._server.visited
                if not is_expected or self._server.watched.wait(_SIGNAL_CHECK_S):
                    break
            self.close()
