"""`scene.show()` in a notebook. The scene's packets and the runtime go through the kernel."""

import functools
import threading
import weakref
from typing import Any

from manymesh.live.host import Host
from manymesh.live.watcher import Watcher
from manymesh.live.widget import Frontend, Widget
from manymesh.scene.editing import one_edit, turn
from manymesh.scene.scene import Scene
from manymesh.scene.view import View
from manymesh.site import carried
from manymesh.site.cache import sha256
from manymesh.site.site import Site, Subject

# A busy kernel does not hear the page ask for more, so then packets go unasked, at this pace.
_UNASKED_S, _UNASKED_BYTES_PER_S = 1 / 30, 10e6

_views: list["NotebookView"] = []
_session = threading.local()  # `marimo run` gives each visitor a thread.


@functools.cache
def _runtime() -> tuple[str, list[list[bytes]]]:
    """Its stamp, and its packs."""
    packs = carried.packs(Site(Subject.watching()), wanted=set())
    return sha256(b"".join(piece for pack in packs for piece in pack))[:16], packs


class NotebookView(View):
    """Every page of the notebook hears the same messages. web/notebook.js lists them."""

    def __init__(self, scene: Scene, frontend: Frontend) -> None:
        for view in [*_views]:
            view.drop_if_over()
        self._scene = weakref.ref(scene)
        self._kept: Scene | None = scene  # Until its output has been cleared.
        self._frontend = frontend
        self._watching: tuple[Host, Watcher] | None = None
        self._is_whole = self._is_closed = False
        self._widget = Widget(frontend, _runtime()[0], self._hear)
        self._shown_in = frontend.execution()
        _views.append(self)
        frontend.display(self._widget)
        # Unasked, since the cell may be about to keep the kernel busy.
        if not getattr(_session, "has_runtime", False):
            _session.has_runtime = True
            self._send_runtime()
        with turn():
            self._start()
            assert self._watching
            self.unsaid_warnings: list[str] = self._watching[0].unsaid_warnings()

    def wait(self) -> None:
        """Returns at once: the kernel keeps the view going, and must be free to hear it."""

    @one_edit
    def close(self) -> None:
        self._is_closed = True
        if self._watching:
            host, watcher = self._watching
            host.finish(watcher)
        self._stop()

    @one_edit
    def drop_if_over(self) -> None:
        if self._scene() is None or self._frontend.has_closed(self._widget):
            self._stop()
            self._kept = None
            self._widget.close()
            _views.remove(self)

    def __repr__(self) -> str:
        return "<View in a notebook>"

    def _ipython_display_(self) -> None:
        """As the value of the cell that showed it, it is there already."""
        if self._frontend.execution() != self._shown_in:
            self._frontend.display(self._widget)

    def _display_(self) -> Widget:
        """In marimo, a cell's value takes the place of what the cell has shown."""
        return self._widget

    @one_edit
    def _hear(self, message: Any) -> None:
        match message:
            case {"kind": "event", "text": text} if self._watching:
                self._watching[1].hear(text)
            case {"kind": "ping"}:
                self._widget.tell({"kind": "pong"})
            case {"kind": "runtime"}:
                self._send_runtime()
            case {"kind": "scene"}:
                self._start()
            case {"kind": "left", "cleared": cleared}:
                self._stop()
                self._kept = None if cleared else self._kept
                self._widget.tell({"kind": "stopped"})  # Another page may still want it.

    def _send_runtime(self) -> None:
        packs = _runtime()[1]
        about = {"kind": "runtime", "counts": [*map(len, packs)]}
        for pack, pieces in enumerate(packs):
            for piece, data in enumerate(pieces):
                self._widget.tell(about | {"pack": pack, "piece": piece}, data)

    @one_edit
    def _start(self) -> None:
        """From the whole scene, which a page that has it already takes as a reconnection."""
        scene = self._kept = self._scene()
        if scene is None:
            return self._widget.tell({"kind": "gone"})
        host = Host.open(scene)
        self._stop()
        self._is_whole, self._watching = True, (host, host.watch(self._send, _UNASKED_S))
        if self._is_closed:
            self.close()

    def _stop(self) -> None:
        if self._watching:
            (host, watcher), self._watching = self._watching, None
            watcher.close()
            host.close()

    def _send(self, packet: bytes) -> None:
        assert self._watching
        watcher = self._watching[1]
        if self._frontend.has_closed(self._widget):
            return watcher.close()
        watcher.patience_s = max(_UNASKED_S, len(packet) / _UNASKED_BYTES_PER_S)
        self._widget.tell({"kind": "packet", "whole": self._is_whole}, packet)
        self._is_whole = False
