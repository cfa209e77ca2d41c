"""Serves the page and its WebSocket from one loopback port, so that forwarding that is enough."""

import asyncio
import logging
import secrets
import socket
import threading
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from manymesh.live.events import MAX_EVENT_BYTES
from manymesh.live.host import Host
from manymesh.live.watcher import Watcher
from manymesh.site.cache import say
from manymesh.site.errors import CommandError
from manymesh.site.server import headers_for, is_loopback
from manymesh.site.site import Site, Subject

_SOCKET_PATH = "watch"  # As in web/socket.js.
_LAST_PACKET_S = 10.0  # For a page that has stopped reading.

# A browser drops connections all the time, and the user's own logging should not hear of it.
_silent = logging.Logger("manymesh.live", logging.CRITICAL)


class SocketServer:
    """It has a thread of its own, so a slow callback never holds up a page's files."""

    def __init__(self, host: Host, title: str, port: int) -> None:
        self._host, self._title = host, title
        self._listener = socket.create_server(("127.0.0.1", port))
        self._token = secrets.token_urlsafe(18)
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/{self._token}/"
        self.visited = False  # A page has begun to load,
        self.watched = threading.Event()  # and one has got so far as to watch.
        self.watchers: set[Watcher] = set()
        self._site: Site | str = ""  # Or why there is none.
        # Windows's own kind of loop would take over the process's signal wake-up.
        self._loop = asyncio.SelectorEventLoop()
        self._stopping = asyncio.Event()
        self._outboxes: set[asyncio.Queue[bytes | None]] = set()
        self._thread = threading.Thread(target=self._run, name="manymesh server", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Packets that are on their way still arrive."""
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join(_LAST_PACKET_S)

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
            server_header=None,
            logger=_silent,
        )
        await self._stopping.wait()
        server.close(close_connections=False)
        for outbox in self._outboxes:
            outbox.put_nowait(None)
        for connection in server.connections:
            await connection.wait_closed()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """None lets a WebSocket open."""
        hosts, origins = (request.headers.get_all(name) for name in ("Host", "Origin"))
        address = urlsplit(request.path)
        token, slash, url = address.path.removeprefix("/").partition("/")
        if not (
            len(hosts) == 1
            and is_loopback(hosts[0])
            and all(each.partition("://")[2] == hosts[0] for each in origins)
            and secrets.compare_digest(ascii(token), ascii(self._token))
            and slash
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

        watcher = self._host.watch(send)
        self.watchers.add(watcher)
        self._outboxes.add(outbox)
        self.watched.set()
        sending = asyncio.create_task(_send_all(outbox, connection))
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
            self._outboxes.discard(outbox)
            sending.cancel()


async def _send_all(outbox: "asyncio.Queue[bytes | None]", connection: ServerConnection) -> None:
    try:
        while packet := await outbox.get():
            await connection.send(packet)
        await connection.close()
    except ConnectionClosed:
        pass
