"""Serves the page and its WebSocket from one loopback port, so that forwarding that is enough."""

import asyncio
import contextlib
import logging
import os
import socket
import threading
import time
import weakref
from collections.abc import AsyncIterator
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from manymesh.live.events import MAX_EVENT_BYTES
from manymesh.live.host import Host
from manymesh.live.sight import Sight
from manymesh.live.tokens import token_for
from manymesh.live.watcher import Watcher
from manymesh.site.cache import say
from manymesh.site.errors import CommandError
from manymesh.site.server import behind, headers_for, is_loopback
from manymesh.site.site import Site, Subject

_SOCKET_PATH = "watch"  # As in web/socket.js.
_STALLED_S = 10.0  # At the end, a page that has taken nothing for so long is given up.
_PIECE_BYTES = 1 << 18

# A browser drops connections all the time, and the user's own logging should not hear of it.
_silent = logging.Logger("manymesh.live", logging.CRITICAL)
_servers: weakref.WeakSet["SocketServer"] = weakref.WeakSet()


class SocketServer:
    """It has a thread of its own, so a slow callback never holds up a page's files."""

    def __init__(self, host: Host, sight: Sight, title: str, port: int) -> None:
        self._host, self._sight, self._title = host, sight, title
        self._listener = socket.create_server(("127.0.0.1", port))
        self._token = token_for(port)
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/{self._token}/"
        self.visited = False  # A page has begun to load,
        self.watched = threading.Event()  # and one has got so far as to watch.
        self.watchers: set[Watcher] = set()
        self._site: Site | str = ""  # Or why there is none.
        # Windows's own kind of loop would take over the process's signal wake-up.
        self._loop = asyncio.SelectorEventLoop()
        self._stopping = asyncio.Event()
        self._outboxes: dict[ServerConnection, asyncio.Queue[bytes | None]] = {}
        self._progress_s = 0.0
        _servers.add(self)
        self._thread = threading.Thread(target=self._run, name="manymesh server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Packets that are on their way still arrive, however slow the link."""
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._note_progress()
        while self._thread.is_alive() and time.monotonic() < self._progress_s + _STALLED_S:
            self._thread.join(0.2)

    def let_go_in_child(self) -> None:
        """A forked worker would keep the port in use, and the pages from noticing our end."""
        sockets = [each.transport.get_extra_info("socket") for each in self._outboxes]
        with open(os.devnull) as nothing:
            for descriptor in {each.fileno() for each in (self._listener, *sockets)} - {-1}:
                os.dup2(nothing.fileno(), descriptor)  # Its object still owns that number.

    def _note_progress(self, *_: object) -> None:
        self._progress_s = time.monotonic()

    def _run(self) -> None:
        try:
            self._site = Site(Subject.watching(self._title))  # The first ever takes a while.
        except (CommandError, OSError) as error:
            self._site = f"manymesh: {error}"
            say(self._site)
            self.watched.set()
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        server = await serve(
            self._watch,
            sock=self._listener,
            process_request=self._answer,
            max_size=MAX_EVENT_BYTES,
            compression=None,  # Floats hardly shrink.
            ping_timeout=None,  # The user's process may hold Python's lock for minutes.
            open_timeout=None,  # It would cut a large file short, through a slow tunnel.
            close_timeout=None,  # And this, the last packet.
            server_header=None,
            logger=_silent,
        )
        await self._stopping.wait()
        with contextlib.suppress(OSError):  # A child that is just being forked still has a copy.
            self._listener.shutdown(socket.SHUT_RDWR)
        server.server.close()
        server.close(close_connections=False)
        for outbox in self._outboxes.values():
            outbox.put_nowait(None)
        for connection in server.connections:
            await connection.wait_closed()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets a WebSocket open."""
        hosts, origins = (request.headers.get_all(name) for name in ("Host", "Origin"))
        address = urlsplit(request.path)
        url = behind(self._token, address.path)
        if url is None or not (
            len(hosts) == 1
            and is_loopback(hosts[0])
            and all(each.partition("://")[2] == hosts[0] for each in origins)
        ):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that manymesh printed")
        if isinstance(self._site, str):
            return connection.respond(HTTPStatus.BAD_GATEWAY, self._site)
        if url == _SOCKET_PATH:
            return None
        self.visited, url = True, unquote(url) or "index.html"
        found = self._site.get(url)
        if found is None:
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such file")
        body = found if isinstance(found, bytes) else found.read_bytes()
        headers = Headers(headers_for(url, address.query, len(body)), Connection="close")
        return Response(HTTPStatus.OK, "OK", headers, body)

    async def _watch(self, connection: ServerConnection) -> None:
        outbox: asyncio.Queue[bytes | None] = asyncio.Queue()

        def send(packet: bytes) -> None:
            self._loop.call_soon_threadsafe(outbox.put_nowait, packet)

        watcher = self._host.watch(send, self._sight)
        self.watchers.add(watcher)
        self._outboxes[connection] = outbox
        self.watched.set()
        sending = asyncio.create_task(self._send_all(connection))
        try:
            while True:
                watcher.hear(await connection.recv())  # type: ignore[arg-type]
        except ValueError:
            await connection.close(CloseCode.POLICY_VIOLATION, "not a page's message")
        except ConnectionClosed:
            pass
        finally:
            watcher.close()
            self.watchers.discard(watcher)
            del self._outboxes[connection]
            sending.cancel()

    async def _send_all(self, connection: ServerConnection) -> None:
        async def pieces(packet: bytes) -> AsyncIterator[memoryview]:
            for start in range(0, len(packet), _PIECE_BYTES):
                yield memoryview(packet)[start : start + _PIECE_BYTES]
                self._note_progress()
                # A tunnel takes megabytes at once. A pong says how far the page itself has got.
                asyncio.ensure_future(await connection.ping()).add_done_callback(
                    self._note_progress
                )

        with contextlib.suppress(ConnectionClosed):
            while packet := await self._outboxes[connection].get():
                await connection.send(pieces(packet) if len(packet) > _PIECE_BYTES else packet)
            await connection.close()


def _let_go_in_child() -> None:
    for server in _servers:
        server.let_go_in_child()
    _servers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_go_in_child)
