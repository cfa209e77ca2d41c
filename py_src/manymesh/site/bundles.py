"""Packs the standard library, NumPy, the other wheels and manymesh for the page.

A *pack* is needed to start: gzip of (index length, JSON index, file contents), which the browser
inflates while it downloads. A *deferred* bundle is a zip that is fetched on first import.
"""

import contextlib
import functools
import gzip
import io
import json
import re
import zipfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from manymesh.resources import data_dir
from manymesh.site import fetch, pins
from manymesh.site.bytecode import cached_bytecode, compile_sources
from manymesh.site.cache import cache_dir, say, sha256, write_atomically
from manymesh.site.decoders import decoder_file, decoder_wasm, module_of
from manymesh.site.folders import list_folder

STDLIB = f"lib/python{pins.PYTHON_VERSION}"
SITE_PACKAGES = f"{STDLIB}/site-packages"
PACKAGE = f"{SITE_PACKAGES}/manymesh"
PACKAGE_DIR = Path(__file__).resolve().parents[1]
_SCRIPTS = f"{PACKAGE}/gallery/", f"{PACKAGE}/app/watching/"

Files = dict[str, bytes]  # By path in the page, without the leading slash.

# Tests, type stubs and what compiles C or Fortran: no script in a page can use these.
_NUMPY_UNUSED = (
    *("*/tests/*", "*.pyi", "*.pxd", "*.pyx", "*.h", "*.c", "*.a", "*.pc", "*.ini", "*.build"),
    *("*_tests.cpython-*", "*/_simd.cpython-*", "*/f2py/*", "*/_pyinstaller/*", "*/_examples/*"),
    *("*/conftest.py", "*.dist-info/licenses/*", "*.dist-info/RECORD"),
)
# Modules that few scenes import. A wrong guess costs one more request, never an ImportError.
_DEFERRED = {
    "numpy-rest": "numpy.fft numpy.polynomial numpy.testing numpy.linalg.lapack_lite",
    "stdlib-rest": """
        _pydatetime _pydecimal _pyio _pyrepl argparse asyncio.proactor_events
        asyncio.windows_events bdb cProfile cmd concurrent.futures.process concurrent.interpreters
        configparser dbm doctest ftplib html http imaplib logging.config logging.handlers
        mailbox modulefinder multiprocessing optparse pdb pickletools plistlib poplib profile pstats
        pydoc pydoc_data smtplib socketserver sqlite3 tarfile tomllib trace tracemalloc unittest
        urllib.request venv wave wsgiref xml xmlrpc zoneinfo""",
    **{wheel.name: wheel.name for wheel in pins.PURE_WHEELS},
}
BUNDLE_BY_MODULE = {
    module: f"{bundle}.zip" for bundle, modules in _DEFERRED.items() for module in modules.split()
}


@dataclass(frozen=True)
class Runtime:
    """The third-party Python of the page, as files in the cache."""

    folder: Path
    sha256_by_name: dict[str, str]
    compiled: bool


def runtime() -> Runtime:
    """Builds the bundles on first use; afterwards only checks them."""
    recipe = b"".join(
        Path(__file__).with_name(name).read_bytes()
        for name in ("bundles.py", "compile.mjs", "pins.py")
    )
    parent = cache_dir() / "bundles" / sha256(recipe)[:16]
    if built := _read_runtime(parent, compiled=True):
        return built
    files = _third_party_files()
    say("Preparing Python for the page (once)")
    bytecode = compile_sources(_sources(files))
    if bytecode is None:
        say("Without Node or Chromium, Python ships as source and the page starts more slowly.")
        if built := _read_runtime(parent, compiled=False):
            return built
    _put_in_place_of_sources(files, bytecode or {})
    groups: dict[str, Files] = {}
    for path, data in sorted(files.items()):
        groups.setdefault(_bundle_of(path), {})[path] = data
    folder = parent / ("bytecode" if bytecode else "source")
    hashes = {}
    for name, members in groups.items():
        data = pack(members) if name.endswith(".pack") else _zip(members)
        write_atomically(folder / name, data)
        hashes[name] = sha256(data)
    write_atomically(folder / "index.json", json.dumps(hashes).encode())
    return Runtime(folder, hashes, compiled=bytecode is not None)


def decoder_bundle(name: str) -> bytes:
    """A package that is no part of the runtime, since few files need it."""
    if (file := decoder_file(name)).suffix != ".whl":
        return _zip({f"{SITE_PACKAGES}/{module_of(name)}/decoder.wasm": decoder_wasm(name)})
    files = _unzip(file, SITE_PACKAGES)
    _put_in_place_of_sources(files, cached_bytecode(_sources(files)))
    return _zip(files)


def _put_in_place_of_sources(files: Files, bytecode: Files) -> None:
    for path, pyc in bytecode.items():
        if pyc:
            del files[path]
            files[path + "c"] = pyc


def likely_bundles(script: str) -> set[str]:
    """The deferred bundles worth downloading before a script runs; that imports nothing."""
    imports = " ".join(re.findall(r"^\s*(?:import|from) .*|\b(?:np|numpy)\.\w+", script, re.M))
    names = {*re.findall(r"\w+", imports), pins.WEBCOLORS.name}  # Colour names; it is small.
    if not script.isascii():
        names.add(pins.CHARDET.name)
    return {bundle for name, bundle in BUNDLE_BY_MODULE.items() if name.split(".")[-1] in names}


def package_pack(*, leave_bytes: float, lean: bool = False) -> bytes:
    """manymesh itself, with its shaders. Sources stay, so that tracebacks show their lines.

    A `lean` one has only those that run as scripts, and no MockGL.
    """
    files = {
        f"{PACKAGE}/{name}": file.path.read_bytes()
        for name, file in list_folder(PACKAGE_DIR).files.items()
        if not name.startswith(("_data/", "cli/", "live/", "site/", *["testing/"] * lean))
    }
    for name, file in list_folder(data_dir("shaders")).files.items():
        files[f"{PACKAGE}/_data/shaders/{name}"] = file.path.read_bytes()
    tag = "cpython-" + pins.PYTHON_VERSION.replace(".", "")
    for path, pyc in cached_bytecode(_sources(files), leave_bytes=leave_bytes).items():
        source = PurePosixPath(path)
        if pyc and lean and not path.startswith(_SCRIPTS):
            del files[path]
            files[path + "c"] = pyc
        elif pyc:
            files[f"{source.parent}/__pycache__/{source.stem}.{tag}.pyc"] = pyc
    return pack(files)


def _read_runtime(parent: Path, *, compiled: bool) -> Runtime | None:
    folder = parent / ("bytecode" if compiled else "source")
    with contextlib.suppress(FileNotFoundError, ValueError):
        names = {"stdlib.pack", "numpy.pack", *BUNDLE_BY_MODULE.values()}
        hashes = {name: sha256((folder / name).read_bytes()) for name in sorted(names)}
        if hashes == json.loads((folder / "index.json").read_bytes()):
            return Runtime(folder, hashes, compiled)
    return None


def _third_party_files() -> Files:
    files = _unzip(fetch.npm_package(pins.PYODIDE) / "python_stdlib.zip", STDLIB)
    for path, data in _unzip(fetch.numpy_wheel()[1], SITE_PACKAGES).items():
        if not any(fnmatchcase(path, pattern) for pattern in _NUMPY_UNUSED):
            files[path] = data
    for wheel in pins.PURE_WHEELS:
        files |= _unzip(fetch.wheel(wheel), SITE_PACKAGES)
    return files


def _sources(files: Files) -> Files:
    return {path: data for path, data in files.items() if path.endswith(".py")}


def _bundle_of(path: str) -> str:
    inside = path.removeprefix(f"{SITE_PACKAGES}/").removeprefix(f"{STDLIB}/")
    # "trimesh-5.2.5.dist-info/METADATA" goes with trimesh, and "pdb.pyc" is the module pdb.
    names = [part.partition(".")[0].partition("-")[0] for part in inside.split("/")]
    for depth in range(1, len(names) + 1):
        if bundle := BUNDLE_BY_MODULE.get(".".join(names[:depth])):
            return bundle
    return "numpy.pack" if path.startswith(SITE_PACKAGES) else "stdlib.pack"


def _unzip(path: Path, folder: str) -> Files:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        return {f"{folder}/{name}": archive.read(name) for name in names}


def pack(files: Files) -> bytes:
    paths = sorted(files)
    index = json.dumps([["/" + path, len(files[path])] for path in paths]).encode()
    parts = [len(index).to_bytes(4, "little"), index, *(files[path] for path in paths)]
    return _gzip(b"".join(parts))


@functools.lru_cache(maxsize=3)  # Each page load or saved page packs again what seldom changes.
def _gzip(data: bytes) -> bytes:
    return gzip.compress(data, compresslevel=6, mtime=0)


def _zip(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in files.items():
            # A bare ZipInfo has a fixed date, so that every build gives the same bytes.
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
