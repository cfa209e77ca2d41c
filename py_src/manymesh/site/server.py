"""Serves a site on the loopback interface."""

import contextlib
import io
import mimetypes
import os
import re
import secrets
import shutil
import socketserver
import threading
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, Protocol
from urllib.parse import unquote, urlsplit

from manymesh.site.cache import say
from manymesh.site.errors import CommandError
from manymesh.site.folders import list_folder

# The system's table may lack these, or on Windows have them wrong.
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".wasm": "application/wasm",
}
_HEADERS = {
    # Isolation gives the page a precise performance.now(), and keeps other sites from embedding.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host_header: str) -> bool:
    """Another site can point its own name at 127.0.0.1, and then read our answers as its own.

    Any port will do, since a tunnel has its own.
    """
    return bool(re.fullmatch(r"(?i)(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", host_header))


def new_token() -> str:
    """Any account on this machine can connect, so users' files lie in a folder with this name."""
    return secrets.token_urlsafe(18)


def behind(token: str, path: str) -> str | None:
    """The rest of a request's path, or None unless its first folder is the token."""
    first, slash, rest = path.removeprefix("/").partition("/")
    return rest if slash and secrets.compare_digest(ascii(first), ascii(token)) else None


def headers_for(url: str, query: str, size_bytes: int) -> dict[str, str]:
    kind = _TYPES.get(PurePosixPath(url).suffix) or mimetypes.guess_type(url)[0]
    # A runtime URL names its version or hash, so what it holds never changes.
    lasting = url.startswith("runtime/") and (query or "/pyodide-" in url)
    return {
        "Content-Type": kind or "application/octet-stream",
        "Content-Length": str(size_bytes),
        "Cache-Control": "max-age=31536000" if lasting else "no-store",
        **_HEADERS,
    }


class Site(Protocol):
    def get(self, url: str) -> Path | bytes | None: ...


class ExportedSite:
    """What `export` wrote, as a file host would serve it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = list_folder(folder).files

    def get(self, url: str) -> Path | None:
        if url == "index.html":  # It may have been exported again since the last visit.
            self._files = list_folder(self._folder).files
        return self._files[url].path if url in self._files else None


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = os.name != "nt"  # On Windows it would share a port that is in use.
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, site: Site, port: int = 0, *, public: bool = False) -> None:
        """A `public` site holds nothing of the user's, so its address needs no token."""
        self.site, self.token = site, None if public else new_token()
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.url += f"{self.token}/" if self.token else ""


@contextlib.contextmanager
def serving(site: Site) -> Iterator[str]:
    """Serves from a thread, on a free port, and yields the page's URL."""
    with Server(site) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # A closed tab is not an error.
            super().handle()

    def do_GET(self) -> None:
        address, token = urlsplit(self.path), self.server.token
        path = behind(token, address.path) if token else address.path.removeprefix("/")
        if path is None or not is_loopback(self.headers.get("Host", "")):
            self.send_error(HTTPStatus.FORBIDDEN, "Use the address that manymesh printed")
            return
        url = unquote(path) or "index.html"
        try:
            found = self.server.site.get(url)
            if found is None:
                raise FileNotFoundError(url)
            stream: BinaryIO = io.BytesIO(found) if isinstance(found, bytes) else found.open("rb")
        except OSError:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        except CommandError as error:
            say(f"manymesh: {error}")
            self.send_error(HTTPStatus.BAD_GATEWAY, explain=str(error))
            return
        with stream:
            size_bytes = stream.seek(0, os.SEEK_END)
            stream.seek(0)
            self.send_response(HTTPStatus.OK)
            for name, value in headers_for(url, address.query, size_bytes).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "GET":
                shutil.copyfileobj(stream, self.wfile, 1 << 20)
                # A file saved meanwhile breaks the length that we promised.
                self.close_connection |= stream.tell() != size_bytes

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass
