"""`scene.show()` in a notebook. The scene's packets and the runtime go through the kernel."""

import functools
import time
import weakref
from typing import Any

from manymesh.live.frontends import Frontend
from manymesh.live.host import Host
from manymesh.live.picture import Picture
from manymesh.live.post import About, Post
from manymesh.live.sight import Sight
from manymesh.live.watcher import Watcher
from manymesh.live.widget import Channel, Widget
from manymesh.scene.camera import Camera
from manymesh.scene.cells import Cell, current_cell
from manymesh.scene.editing import one_edit
from manymesh.scene.scene import Scene
from manymesh.scene.view import View
from manymesh.site import carried
from manymesh.site.cache import sha256
from manymesh.site.site import Site, Subject

_ALIVE_EVERY_S = 2.0

_views: list["NotebookView"] = []


@functools.cache
def _runtime() -> tuple[str, list[bytes]]:
    """Its stamp, and its packs."""
    packs = [b"".join(pieces) for pieces in carried.packs(Site(Subject.watching()), wanted=set())]
    return sha256(b"".join(packs))[:16], packs


class NotebookView(View):
    """Every page of the notebook hears the same messages. web/notebook.js lists them."""

    def __init__(self, scene: Scene, cell: Cell, frontend: Frontend) -> None:
        for view in [*_views]:
            view.drop_if_over()
        self._scene = weakref.ref(scene)
        self._kept: Scene | None = scene  # Until its output has been cleared.
        self._cell, self._frontend = cell, frontend
        self._last_camera = scene.camera
        self._sight = _sight_of_place(scene, cell) if frontend.is_marimo else Sight(scene.camera)
        self._watching: tuple[Host, Watcher] | None = None
        self._is_whole = self._is_closed = False
        is_first = "post" not in cell.session
        self._post: Post = cell.session.setdefault("post", Post(frontend.is_busy))
        self.picture = Picture(follows_widget=True)
        self._channel = Channel(self.picture.name, _runtime()[0], self._hear, frontend.is_marimo)
        _views.append(self)
        self._display()
        self.unsaid_warnings: list[str] = []
        if frontend.is_unattended:  # A page may still come, as with Voilà, and ask.
            return
        # Unasked, since the cell may be about to keep the kernel busy.
        if is_first:
            self._send_runtime()
        self.unsaid_warnings = self._start_and_check()

    @property
    def camera(self) -> Camera:
        scene = self._scene()
        return self._sight.camera(scene.camera if scene else self._last_camera)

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
        if self._scene() is None or self._frontend.has_closed(self._channel.widget):
            self._stop()
            self._kept = None
            self._post.cancel(self, "packet", "runtime")
            self._channel.close()
            _views.remove(self)

    def tell(self, about: About, data: bytes = b"") -> None:
        if not self._frontend.has_closed(self._channel.widget):
            self._channel.tell(about, data)

    def go_on_unheard(self, has_mail: bool) -> None:
        if not has_mail and (watching := self._watching):
            watching[1].allow_next()
        if time.monotonic() - self._channel.told_s > _ALIVE_EVERY_S:
            self.tell({"kind": "alive"})

    def __repr__(self) -> str:
        return "<View in a notebook>"

    def _ipython_display_(self) -> None:
        """As the value of the cell that showed it, it is there already."""
        if current_cell() is not self._cell:
            self._display()

    def _display_(self) -> Widget:
        """In marimo, a cell's value takes the place of what the cell has shown."""
        return self._channel.widget

    def _display(self) -> None:
        self._frontend.display(self._channel.widget)
        if not self._frontend.is_marimo:
            self.picture.display()

    def _hear(self, message: Any) -> None:
        """Most of it takes no turn, so that a slow callback does not pass for a dead kernel."""
        watcher = self._watching and self._watching[1]
        match message:
            case {"kind": "event", "text": text} if watcher:
                watcher.hear(text)
            case {"kind": "confirm", "size": int(size_bytes)}:
                self._post.confirm(abs(size_bytes))
            case {"kind": "ping"}:
                if watcher and not self._post.has_mail(self):  # Its "ready" may have been lost.
                    watcher.allow_next()
                picture = None if self._frontend.is_marimo else self.picture.is_kept
                self.tell({"kind": "alive"})  # The pong may have a long queue before it.
                self._post.send(self, {"kind": "pong", "hasPicture": picture})
            case {"kind": "deaf"} if not self._frontend.is_marimo:
                self._channel.replace_carrier()
            case {"kind": "picture", "url": url}:
                self.picture.keep(url)
            case {"kind": "runtime"}:
                self._send_runtime()
            case {"kind": "scene"}:
                self._start()
            case {"kind": "left", "cleared": cleared}:
                self._stop()
                self._kept = None if cleared else self._kept
                self._post.cancel(self, "packet")
                self._post.send(self, {"kind": "stopped"})  # Another page may still want it.

    def _send_runtime(self) -> None:
        self._post.cancel(self, "runtime")
        packs = _runtime()[1]
        for place, pack in enumerate(packs):
            self._post.send(self, {"kind": "runtime", "pack": place, "packs": len(packs)}, pack)

    @one_edit
    def _start_and_check(self) -> list[str]:
        self._start()
        assert self._watching
        return self._watching[0].unsaid_warnings()

    @one_edit
    def _start(self) -> None:
        """From the whole scene, which a page that has it already takes as a reconnection."""
        scene = self._kept = self._scene()
        if scene is None:
            return self._post.send(self, {"kind": "gone"})
        host = Host.open(scene, self._cell)
        self._stop()
        self._post.cancel(self, "packet")
        self._is_whole, self._watching = True, (host, host.watch(self._send, self._sight))
        self._post.join(self)
        if self._is_closed:
            self.close()

    @one_edit
    def _stop(self) -> None:
        if self._watching:
            (host, watcher), self._watching = self._watching, None
            self._last_camera = host.scene.camera
            self._post.leave(self)
            watcher.close()
            host.close()

    def _send(self, packet: bytes) -> None:
        assert self._watching
        host, watcher = self._watching
        if self._frontend.has_closed(self._channel.widget):
            return watcher.close()
        about: About = {"kind": "packet", "whole": self._is_whole}
        if self._is_whole:
            about["fragment"] = self._sight.fragment(host.scene.camera)
        self._post.send(self, about, packet)
        self._is_whole = False


def _sight_of_place(scene: Scene, cell: Cell) -> Sight:
    """The one that the same view of this cell had in its last run, as before a slider moved."""
    run, shown, sights = cell.session.get(("sights", cell.run.cell), (cell.run, 0, []))
    shown = shown if run == cell.run else 0
    if shown == len(sights):
        sights.append(Sight(scene.camera))
    cell.session["sights", cell.run.cell] = cell.run, shown + 1, sights
    sight: Sight = sights[shown]
    return sight
