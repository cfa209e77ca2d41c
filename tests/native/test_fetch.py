"""The download cache. A loopback server stands in for jsDelivr, and scripts for npm and pip."""

import functools
import io
import json
import os
import ssl
import sys
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import URLError

import pytest

from manymesh.site import fetch, pins
from manymesh.site.cache import sha256, write_atomically
from manymesh.site.errors import CommandError
from manymesh.site.pins import NpmPackage, Wheel

FILES = {"a.js": b"export const a = 1;", "dist/b.wasm": b"\0asm"}
PACKAGE = NpmPackage("thing", "1.2.3", {path: sha256(data) for path, data in FILES.items()})
WHEEL = Wheel("thing", "1.2.3", sha256(b"wheel"))
needs_sh = pytest.mark.skipif(os.name == "nt", reason="the stand-in for npm is a shell script")


@pytest.fixture(autouse=True)
def cdn(tmp_path, monkeypatch):
    """An empty cache, no programs on PATH, and the CDN's folder and request log."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.requests.append(self.path)

    handler = functools.partial(Handler, directory=tmp_path / "cdn")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.folder = [], tmp_path / "cdn/thing@1.2.3"
        for path, data in FILES.items():
            write_atomically(server.folder / path, data)
        (tmp_path / "bin").mkdir()
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.setenv("MANYMESH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("MANYMESH_CDN", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def install_npm(tmp_path, script):
    (tmp_path / "bin/npm").write_text(f"#!/bin/sh\nPATH=/bin:/usr/bin\n{script}\n")
    (tmp_path / "bin/npm").chmod(0o755)


def npm_delivers(tmp_path, files):
    with tarfile.open(tmp_path / "thing.tgz", "w:gz") as archive:
        for path, data in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    install_npm(tmp_path, f"cp '{tmp_path}/thing.tgz' .")


def pip_runs(monkeypatch, code):
    prelude = "import pathlib, sys; dest = pathlib.Path(sys.argv[sys.argv.index('--dest') + 1]); "
    monkeypatch.setattr(fetch, "_pip", lambda _: [sys.executable, "-c", prelude + code])


def test_without_node_the_files_come_from_the_cdn_once(cdn, capsys):
    assert contents(fetch.npm_package(PACKAGE)) == FILES
    assert "Fetching thing 1.2.3" in capsys.readouterr().err

    assert contents(fetch.npm_package(PACKAGE)) == FILES
    assert cdn.requests == ["/thing@1.2.3/a.js", "/thing@1.2.3/dist/b.wasm"]
    assert capsys.readouterr().err == ""


@needs_sh
def test_npm_comes_first_and_only_pinned_files_are_kept(cdn, tmp_path):
    npm_delivers(tmp_path, {**FILES, "README.md": b"more"})

    assert contents(fetch.npm_package(PACKAGE)) == FILES
    assert cdn.requests == []


@needs_sh
@pytest.mark.parametrize("script", ["exit 1", "true", "echo junk > thing.tgz"])
def test_a_broken_npm_falls_back_to_the_cdn(tmp_path, script):
    install_npm(tmp_path, script)

    assert contents(fetch.npm_package(PACKAGE)) == FILES


@needs_sh
def test_a_file_with_another_checksum_is_never_stored(cdn, tmp_path):
    npm_delivers(tmp_path, {**FILES, "a.js": b"changed"})
    (cdn.folder / "a.js").write_bytes(b"changed")

    with pytest.raises(CommandError, match=f"a.js has SHA-256 {sha256(b'changed')}"):
        fetch.npm_package(PACKAGE)
    assert contents(tmp_path / "cache") == {}


def test_a_damaged_cache_entry_is_fetched_again(cdn):
    (fetch.npm_package(PACKAGE) / "a.js").write_bytes(b"expo")
    cdn.requests.clear()

    assert contents(fetch.npm_package(PACKAGE)) == FILES
    assert cdn.requests == ["/thing@1.2.3/a.js"]


def test_a_failure_names_each_source_that_was_tried(cdn):
    (cdn.folder / "a.js").unlink()

    with pytest.raises(CommandError, match=r"(?s)npm is not installed.*a\.js: HTTP Error 404"):
        fetch.npm_package(PACKAGE)


def test_a_wheel_is_downloaded_once(monkeypatch):
    pip_runs(monkeypatch, f"(dest / {WHEEL.filename!r}).write_bytes(b'wheel')")
    assert fetch.wheel(WHEEL).read_bytes() == b"wheel"

    pip_runs(monkeypatch, "sys.exit('offline')")
    assert fetch.wheel(WHEEL).read_bytes() == b"wheel"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (f"(dest / {WHEEL.filename!r}).write_bytes(b'other')", "not the pinned"),
        ("sys.exit('no route to the index')", "no route to the index"),
        ("pass", "did not deliver"),
    ],
)
def test_a_bad_wheel_download_says_why_and_stores_nothing(monkeypatch, tmp_path, code, message):
    pip_runs(monkeypatch, code)

    with pytest.raises(CommandError, match=message):
        fetch.wheel(WHEEL)
    assert contents(tmp_path / "cache") == {}


def test_without_numpy_in_the_index_pyodides_build_is_used(cdn, tmp_path, monkeypatch):
    pin = replace(pins.NUMPY_OF_PYODIDE, sha256=sha256(b"wheel"))
    monkeypatch.setattr(pins, "NUMPY_OF_PYODIDE", pin)
    pip_runs(monkeypatch, "sys.exit('No matching distribution')")
    url = f"/pyodide/v{pins.PYODIDE.version}/full/{pin.filename}"

    write_atomically(tmp_path / f"cdn{url}", b"changed")
    with pytest.raises(CommandError, match=r"(?s)No matching distribution.*not the pinned"):
        fetch.numpy_wheel()
    assert contents(tmp_path / "cache") == {}

    write_atomically(tmp_path / f"cdn{url}", b"wheel")
    assert fetch.numpy_wheel()[1].read_bytes() == b"wheel"
    monkeypatch.setattr(fetch, "_pip", None)  # Once it is cached, no source is asked.
    assert (fetch.numpy_wheel()[0], cdn.requests) == (pin, [url, url])


def test_the_second_numpy_is_the_one_that_pyodide_names(monkeypatch):
    monkeypatch.undo()
    lock = json.loads((fetch.npm_package(pins.PYODIDE) / "pyodide-lock.json").read_bytes())
    named, pin = lock["packages"]["numpy"], pins.NUMPY_OF_PYODIDE

    assert (named["file_name"], named["sha256"], named["depends"]) == (pin.filename, pin.sha256, [])


def test_pip_minds_neither_the_users_constraints_nor_this_pythons_abi(tmp_path, monkeypatch):
    path = tmp_path / replace(WHEEL, tag=pins.NUMPY.tag).filename
    with zipfile.ZipFile(path, "w") as wheel:
        about = "Metadata-Version: 2.1\nName: thing\nVersion: 1.2.3\n"
        wheel.writestr("thing-1.2.3.dist-info/METADATA", about)
        wheel.writestr("thing-1.2.3.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    (tmp_path / "constraints.txt").write_text("thing==1.0")
    (tmp_path / "pip.conf").write_text("[global]\nrequire-hashes = true")
    settings = {"CONSTRAINT": "constraints.txt", "CONFIG_FILE": "pip.conf", "FIND_LINKS": ""}
    for name, file in settings.items():
        monkeypatch.setenv(f"PIP_{name}", str(tmp_path / file))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    # pip takes the ABI from these unless it is told one, as a free-threaded Python's would be.
    other_abi = (
        "import sysconfig; sysconfig.get_config_vars().update(Py_GIL_DISABLED=1, Py_DEBUG=1)"
    )
    run_pip = "import runpy; runpy.run_module('pip', run_name='__main__')"
    monkeypatch.setattr(fetch, "_pip", lambda _: [sys.executable, "-c", f"{other_abi}; {run_pip}"])

    pin = Wheel("thing", "1.2.3", sha256(path.read_bytes()), pins.NUMPY.tag)
    assert fetch.wheel(pin).read_bytes() == path.read_bytes()


def test_an_untrusted_certificate_is_not_blamed_on_the_connection(monkeypatch):
    def refuse(*_, **__):
        raise URLError(ssl.SSLCertVerificationError(1, "certificate verify failed"))

    monkeypatch.setattr(fetch.urllib.request, "urlopen", refuse)
    pip_runs(monkeypatch, "sys.exit('CERTIFICATE_VERIFY_FAILED' + '\\nNo such package' * 9)")

    for get, pin in (fetch.npm_package, PACKAGE), (fetch.wheel, WHEEL):
        with pytest.raises(CommandError, match="certificate is not trusted") as raised:
            get(pin)
        assert "check the connection" not in str(raised.value)


def test_an_interrupted_write_keeps_the_old_file(tmp_path, monkeypatch):
    write_atomically(tmp_path / "cache/file", b"old")

    def write_half(path, data):
        with path.open("wb") as file:
            file.write(data[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr(type(tmp_path), "write_bytes", write_half)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "cache/file", b"newer")
    assert contents(tmp_path / "cache") == {"file": b"old"}
