"""Compiles Python for the page ahead of time, which halves the page's start-up."""

import contextlib
import io
import os
import shutil
import subprocess
import tempfile
import threading
import time
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from manymesh.site import fetch, pins
from manymesh.site.cache import cache_dir, say, sha256, write_atomically
from manymesh.site.chromium import QUIET_FLAGS, find_chromium
from manymesh.site.server import behind, new_token

_TIMEOUT_S = 300


def compile_sources(sources: dict[str, bytes]) -> dict[str, bytes] | None:
    """Maps each path in the page to its .pyc, empty where the source has a syntax error.

    Returns None if neither Node nor Chromium can run the pinned Pyodide.
    """
    node, chromium = shutil.which("node"), find_chromium()
    if not (node or chromium):
        return None
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch)
        shutil.copytree(fetch.npm_package(pins.PYODIDE), folder, dirs_exist_ok=True)
        shutil.copy(Path(__file__).with_name("compile.mjs"), folder)
        with zipfile.ZipFile(folder / "sources.zip", "w") as archive:
            for path, source in sources.items():
                archive.writestr(path, source)
        result = _under_node(node, folder) if node else b""
        if not result and chromium:
            result = _under_chromium(chromium, folder)
    if not result:
        return None
    with zipfile.ZipFile(io.BytesIO(result)) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def cached_bytecode(sources: dict[str, bytes], *, leave_bytes: float = 0) -> dict[str, bytes]:
    """Like `compile_sources` for files that change one by one. Leaves out what it cannot give.

    Changed sources stay uncompiled while they add up to no more than `leave_bytes`.
    """
    folder = cache_dir() / "pyc" / pins.PYODIDE.version
    slots = {path: folder / sha256(path.encode())[:24] for path in sources}
    found = {}
    for path, slot in slots.items():
        with contextlib.suppress(FileNotFoundError):
            tag, _, pyc = slot.read_bytes().partition(b"\n")
            if tag == _tag(sources[path], pyc):
                found[path] = pyc
    missing = {path: source for path, source in sources.items() if path not in found}
    if sum(map(len, missing.values())) > leave_bytes:
        for path, pyc in (compile_sources(missing) or {}).items():
            write_atomically(slots[path], _tag(sources[path], pyc) + b"\n" + pyc)
            found[path] = pyc
    return found


def _tag(source: bytes, pyc: bytes) -> bytes:
    """Tells an edited source, and a cut-off or damaged entry."""
    return (sha256(source) + sha256(pyc)).encode()


def _under_node(node: str, folder: Path) -> bytes:
    try:
        subprocess.run(
            [node, "compile.mjs"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
            check=True,
        )
        return (folder / "bytecode.zip").read_bytes()
    except (OSError, subprocess.SubprocessError):
        say(f"{node} could not run Pyodide {pins.PYODIDE.version}; it may be too old.")
        return b""


def _under_chromium(chromium: Path, folder: Path) -> bytes:
    (folder / "index.html").write_text('<script type="module" src="compile.mjs"></script>')
    posted: list[bytes] = []
    token = new_token()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args: Any) -> None:
            self.extensions_map = {".mjs": "text/javascript", ".wasm": "application/wasm"}
            super().__init__(*args, directory=str(folder))

        def parse_request(self) -> bool:
            path = behind(token, self.path) if super().parse_request() else None
            self.path = f"/{path}"
            return path is not None

        def do_POST(self) -> None:
            posted.append(self.rfile.read(int(self.headers["Content-Length"])))

        def log_message(self, format: str, *args: Any) -> None:
            pass

    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        browser = subprocess.Popen(
            [
                *(chromium, "--headless", "--disable-gpu", *QUIET_FLAGS),
                *(["--no-sandbox"] if as_root else []),
                f"--user-data-dir={folder / 'profile'}",
                f"http://127.0.0.1:{server.server_port}/{token}/",
            ],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            deadline = time.monotonic() + _TIMEOUT_S
            while not posted and browser.poll() is None and time.monotonic() < deadline:
                time.sleep(0.1)
        finally:
            browser.terminate()
            browser.wait()
            server.shutdown()
    if not any(posted):
        say(f"{chromium} could not run Pyodide {pins.PYODIDE.version}.")
    return posted[0] if posted else b""
