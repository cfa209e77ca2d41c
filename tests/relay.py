"""Forwards a loopback port, as `ssh -L` does. It counts what it carries, and can be slow or cut."""

import contextlib
import math
import socket
import threading
import time
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url, bytes_per_s=math.inf):
        self._bytes_per_s = bytes_per_s
        self.bytes_to_page, self.is_up = 0, True
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.url = url.replace(f":{self._port}", f":{self._listener.getsockname()[1]}", 1)
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Until `is_up` is set again."""
        self.is_up = False
        while self._sockets:
            _end(self._sockets.pop())

    def close(self):
        _end(self._listener)
        self.cut()

    def _accept(self):
        while True:
            try:
                page, _ = self._listener.accept()
            except OSError:
                return
            try:
                if not self.is_up:
                    raise ConnectionRefusedError
                server = socket.create_connection(("127.0.0.1", self._port))
            except OSError:
                _end(page)
                continue
            self._sockets += page, server
            for ends in (page, server, False), (server, page, True):
                threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, is_to_page):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.bytes_to_page += len(data) * is_to_page
                target.sendall(data)
                time.sleep(len(data) / self._bytes_per_s)
            target.shutdown(socket.SHUT_WR)


def _end(connection):
    with contextlib.suppress(OSError), connection:
        connection.shutdown(socket.SHUT_RDWR)
