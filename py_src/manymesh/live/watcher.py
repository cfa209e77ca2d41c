"""One page that watches a scene: what it has been told, and what it has said."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from manymesh.live.events import Event, read_event
from manymesh.live.panels import PanelSender
from manymesh.live.sight import Sight
from manymesh.scene.contents import Contents
from manymesh.scene.sets import dragged
from manymesh.wire.format import Fields
from manymesh.wire.packet import pack
from manymesh.wire.pieces import cut
from manymesh.wire.sender import Sender

_MOST_WAITING_EVENTS = 1024
_MOST_PACKET_BYTES = 2**30
_SUPERSEDED = {
    "hover",
    "drag",
    "control",
    "camera",
}  # By the next, if that is about the same thing.


class Watcher:
    """A transport calls `hear`, `allow_next` and `close`, on any thread. The host does the rest."""

    def __init__(
        self,
        contents: Contents,
        send: Callable[[bytes], object],
        sight: Sight,
        wake: Callable[[], object],
    ) -> None:
        self.closed = False
        self.events: deque[Event] = deque(maxlen=_MOST_WAITING_EVENTS)
        self.keys_down: frozenset[str] = frozenset()
        self.selection: dict[int, dict[int, str]] = {}  # The pieces so far, by their sets' numbers.
        self.drops: dict[int, tuple[int, int]] = {}  # To answer: a set and an id for each drag.
        self.played_s = 0.0  # Since the frame callbacks last ran for it.
        self.news: dict[str, Any] = {}  # For its next packet.
        self.faults: set[object] = set()  # Those that it has been told of.
        self.panels = PanelSender(contents)
        self.sender: Sender | None = None
        self.sight = sight
        self._pieces: Iterator[Fields] = iter(())  # Of large sets. They go before any later edit.
        self._contents, self._send, self._wake = contents, send, wake
        self._due_s = -math.inf  # When the next packet may go. It is infinite until the page asks.

    def hear(self, text: str) -> None:
        """Raises ValueError for anything but a page's own messages."""
        event = read_event(text)
        if event.name == "ready":
            return self.allow_next()
        self.events.append(event)
        self._wake()

    def allow_next(self) -> None:
        if self._due_s == math.inf:
            self._due_s = -math.inf
            self._wake()

    def close(self) -> None:
        self.closed = True
        self._wake()

    @property
    def wait_s(self) -> float:
        """Until it may be sent another packet. Meanwhile edits only merge, so nothing piles up."""
        return max(0.0, self._due_s - time.monotonic())

    def take_events(self) -> list[Event]:
        taken: list[Event] = []
        for _ in range(len(self.events)):
            event = self.events.popleft()
            if taken and event.name in _SUPERSEDED and _topic(taken[-1]) == _topic(event):
                taken[-1] = event
            else:
                taken.append(event)
        return taken

    def tell(self) -> bool:
        """Sends what the page lacks. Returns whether there was anything."""
        if self.sender is None:
            self.sender = Sender(self._contents, self._changed)
            self.panels = PanelSender(self._contents)
            self.news["whole"] = True
        is_last = "ended" in self.news  # Then the page will ask for nothing more.
        for piece in self._pieces:
            self._send_packet(piece, {})
            if not is_last:
                return True
        if self.drops:
            self.news["dropped"] = [[drag, self._pose(*each)] for drag, each in self.drops.items()]
            self.drops = {}
        scene, page = self.sender.take(), self.panels.take() | self.news
        if not (scene or page):
            return False
        self._pieces = cut(scene, self._contents)
        page.pop("ended", None)
        for piece in self._pieces if is_last else ():
            self._send_packet(scene, page)
            scene, page = piece, {}
        self._send_packet(scene, page | {"ended": True} if is_last else page)
        self.news = {}
        return True

    def tell_only_news(self, retry_s: float) -> None:
        """For when the scene could not be sent. It is tried again later, from the start."""
        assert self.sender
        if news := {name: each for name, each in self.news.items() if name != "whole"}:
            self._send(pack(self.sender.encode({"scene": {}, "page": news})))
        self.forget()
        self.news, self._due_s = {}, time.monotonic() + retry_s

    def forget(self) -> None:
        if self.sender:
            self.sender.close()
            self.sender, self._pieces = None, iter(())

    def _send_packet(self, scene: Fields, page: Fields) -> None:
        assert self.sender
        encoded = self.sender.encode({"scene": scene, "page": page})
        if (size_bytes := sum(map(len, encoded.buffers))) > _MOST_PACKET_BYTES:
            raise ValueError(
                f"{size_bytes / 2**30:.1f} GiB of it would have to cross at once, and a page takes "
                f"{_MOST_PACKET_BYTES // 2**30} GiB. Only new sets at rest cross in pieces."
            )
        self._due_s = math.inf
        self._send(pack(encoded))

    def _pose(self, number: int, id: int) -> dragged.Pose | None:
        member = self._contents.members.get(number)
        cells = member and dragged.cells_of(member.store, id)
        return None if member is None or cells is None else dragged.pose_of(member.store, cells)

    def _changed(self) -> None:
        if self._due_s == -math.inf:
            self._wake()


def _topic(event: Event) -> tuple[Any, ...]:
    return event.name, event.name == "control" and event.values[0]
