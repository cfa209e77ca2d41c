"""Sends a notebook's messages in pieces, at a pace that its host can take.

Colab drops a message of much over 1 MB, a kernel gateway closes at 10 MiB, VS Code turns each byte
into up to four of JSON, and Jupyter's server drops what exceeds 1,000 messages a second.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

PIECE_BYTES = 200_000
WINDOW_BYTES = 8 * PIECE_BYTES  # On their way, before the page has to confirm any.
_CONFIRMED_EVERY_BYTES = 2 * PIECE_BYTES
# A kernel hears no page while it runs a cell, so then it goes by the clock. An idle one crawls,
# for the case that no page is there.
_BUSY_BYTES_PER_S, _IDLE_BYTES_PER_S = 4e6, 0.4e6
_PAGE_GONE_AFTER_S = 10
_MESSAGE_S = 1 / 400
_BUSY_ROUND_S, _IDLE_ROUND_S = 1 / 30, 0.2

About = dict[str, Any]


class Client(Protocol):
    def tell(self, about: About, data: bytes = b"") -> None:
        """Sends one message, now."""

    def go_on_unheard(self, has_mail: bool) -> None:
        """Called 30 times a second while the kernel is busy."""


class Post:
    """One queue for all of a notebook's views, which share one channel."""

    def __init__(self, kernel_is_busy: Callable[[], bool]) -> None:
        self._is_busy = kernel_is_busy
        self._changed = threading.Condition()
        self._clients: set[Client] = set()
        self._queue: deque[tuple[Client, About, memoryview]] = deque()
        self._credit_bytes: float = WINDOW_BYTES
        self._unconfirmed_bytes = 0
        self._crawl_from_s = 0.0  # While a page confirms, it alone sets an idle kernel's pace.
        self._is_running = False

    def join(self, client: Client) -> None:
        with self._changed:
            self._clients.add(client)
            self._wake()

    def leave(self, client: Client) -> None:
        with self._changed:
            self._clients.discard(client)

    def send(self, client: Client, about: About, data: bytes = b"") -> None:
        """Each piece says where in the data it goes."""
        with self._changed:
            for start in range(0, len(data) or 1, PIECE_BYTES):
                place = {"start": start, "size": len(data)} if data else {}
                piece = memoryview(data)[start : start + PIECE_BYTES]
                self._queue.append((client, about | place, piece))
            self._wake()

    def cancel(self, client: Client, *kinds: str) -> None:
        with self._changed:
            kept = (
                each
                for each in self._queue
                if each[0] is not client or each[1]["kind"] not in kinds
            )
            self._queue = deque(kept)

    def confirm(self, size_bytes: int) -> None:
        with self._changed:
            self._credit_bytes = min(self._credit_bytes + size_bytes, WINDOW_BYTES)
            self._crawl_from_s = time.monotonic() + _PAGE_GONE_AFTER_S
            self._wake()

    def has_mail(self, client: Client) -> bool:
        with self._changed:
            return any(each[0] is client for each in self._queue)

    def _wake(self) -> None:
        self._changed.notify()
        if not self._is_running:
            self._is_running = True
            threading.Thread(target=self._run, name="manymesh post", daemon=True).start()

    def _run(self) -> None:
        before_s = round_s = time.monotonic()
        with self._changed:
            try:
                while self._clients or self._queue:
                    is_busy, now_s = self._is_busy(), time.monotonic()
                    crawl = _IDLE_BYTES_PER_S * (now_s >= self._crawl_from_s)
                    rate = _BUSY_BYTES_PER_S if is_busy else crawl
                    earned_bytes, before_s = rate * (now_s - before_s), now_s
                    self._credit_bytes = min(self._credit_bytes + earned_bytes, WINDOW_BYTES)
                    if is_busy and now_s >= round_s:
                        round_s = now_s + _BUSY_ROUND_S
                        for client in [*self._clients]:
                            client.go_on_unheard(self.has_mail(client))
                    if self._queue and self._credit_bytes >= len(self._queue[0][2]):
                        self._send_one(*self._queue.popleft())
                    else:
                        self._changed.wait(round_s - now_s if is_busy else _IDLE_ROUND_S)
            finally:
                self._is_running = False

    def _send_one(self, client: Client, about: About, piece: memoryview) -> None:
        self._credit_bytes -= len(piece)
        self._unconfirmed_bytes += len(piece)
        if self._unconfirmed_bytes >= _CONFIRMED_EVERY_BYTES:
            about, self._unconfirmed_bytes = about | {"confirm": self._unconfirmed_bytes}, 0
        self._changed.release()
        try:
            client.tell(about, bytes(piece))
            time.sleep(_MESSAGE_S)
        finally:
            self._changed.acquire()
