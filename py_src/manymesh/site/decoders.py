"""What only some scenes need, and so is fetched on demand: WebAssembly from npm, or a wheel."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from manymesh.formats.files import FileSet
from manymesh.formats.readers import LAS_SUFFIXES
from manymesh.model.problems import FormatError
from manymesh.site import fetch, pins
from manymesh.site.errors import CommandError

DECODERS: dict[str, pins.NpmPackage | pins.Wheel] = {
    "draco": pins.DRACO,
    "meshopt": pins.MESHOPT,
    "simplifier": pins.MESHOPT,
    "las": pins.LASPY,
    "laz": pins.LAZ_PERF,
}
_NPM_FILES = {
    "draco": "draco_decoder_gltf.wasm",
    "meshopt": "meshopt_decoder.mjs",
    "simplifier": "meshopt_simplifier.js",
    "laz": "lib/laz-perf.wasm",
}
_GLTF = (".glb", ".gltf")
_LAS_POINT_FORMAT_AT = 104  # Its highest bit says that the points are compressed.


def module_of(name: str) -> str:
    """The module whose import fetches a decoder in the page."""
    pin = DECODERS[name]
    return pin.name if isinstance(pin, pins.Wheel) else f"{name}_decoder"


def decoder_file(name: str) -> Path:
    """Its wheel, or its file in its npm package. Raises OSError if it cannot be fetched."""
    pin = DECODERS[name]
    try:
        if isinstance(pin, pins.Wheel):
            return fetch.wheel(pin)
        return fetch.npm_package(pin) / _NPM_FILES[name]
    except CommandError as error:
        raise OSError(str(error)) from None


def decoder_wasm(name: str) -> bytes:
    path = decoder_file(name)
    return path.read_bytes() if path.suffix == ".wasm" else _embedded(path.read_text())


def can_fetch(name: str) -> bool:
    with contextlib.suppress(OSError):
        return bool(decoder_file(name))
    return False


def decoders_named(files: Iterable[Path]) -> set[str]:
    """Those that the models among these, or in their zips, may need."""
    return {name for path in files for model in _contents(path) for name in _needs(*model)}


def _needs(file: str, read: Callable[[], bytes]) -> Iterator[str]:
    if file.lower().endswith(_GLTF):
        data = read()
        yield from (name for name in ("draco", "meshopt") if f"_{name}_".encode() in data)
    elif file.lower().endswith(LAS_SUFFIXES):
        yield "las"
        if read()[_LAS_POINT_FORMAT_AT : _LAS_POINT_FORMAT_AT + 1] >= b"\x80":
            yield "laz"


def _contents(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    def read(archive: FileSet, name: str) -> bytes:
        with contextlib.suppress(FormatError):  # The page will say what is wrong.
            return archive.read(name)
        return b""

    yield path.name, path.read_bytes
    if path.suffix.lower() == ".zip":
        with contextlib.suppress(FormatError):
            archive = FileSet.zip(path)
            yield from ((name, partial(read, archive, name)) for name in archive.names)


def _embedded(script: str) -> bytes:
    """meshopt's is a string in its script: a letter for a common byte, and two for any other."""
    letters, table = (
        re.findall(pattern, script)[0]
        for pattern in (r"wasm(?:_base)? =\s*'([^']+)'", r"wasmpack = new Uint8Array\(\[([^\]]+)")
    )
    common = [int(number) for number in re.findall(r"\d+", table)]
    digits = (c - 97 if c > 96 else c - 39 if c > 64 else c + 4 for c in letters.encode())
    return bytes(common[d] if d < len(common) else (d - 60) * 64 + next(digits) for d in digits)
