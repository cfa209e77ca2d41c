"""The WebAssembly that decodes compressed glTF, out of its makers' npm packages."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from manymesh.formats.files import FileSet
from manymesh.model.problems import FormatError
from manymesh.site import fetch, pins
from manymesh.site.errors import CommandError

DECODERS = {"draco": pins.DRACO, "meshopt": pins.MESHOPT}
_GLTF = (".glb", ".gltf")


def decoder_wasm(name: str) -> bytes:
    """Raises OSError if it cannot be fetched."""
    try:
        folder = fetch.npm_package(DECODERS[name])
    except CommandError as error:
        raise OSError(str(error)) from None
    if name == "draco":
        return (folder / "draco_decoder_gltf.wasm").read_bytes()
    return _embedded((folder / "meshopt_decoder.mjs").read_text())


def decoders_named(files: Iterable[Path]) -> set[str]:
    """Those that the glTF files among these, or in their zips, may need."""
    models = (data for path in files for data in _models(path))
    return {name for data in models for name in DECODERS if f"_{name}_".encode() in data}


def _models(path: Path) -> Iterator[bytes]:
    if path.suffix.lower() in _GLTF:
        yield path.read_bytes()
    elif path.suffix.lower() == ".zip":
        with contextlib.suppress(FormatError):
            archive = FileSet.zip(path)
            yield from (archive.read(n) for n in archive.names if n.lower().endswith(_GLTF))


def _embedded(script: str) -> bytes:
    """meshopt's is a string in its script: a letter for a common byte, and two for any other."""
    letters, table = (
        re.findall(pattern, script)[0]
        for pattern in (r"wasm_base =\s*'([^']+)'", r"wasmpack = new Uint8Array\(\[([^\]]+)")
    )
    common = [int(number) for number in re.findall(r"\d+", table)]
    digits = (c - 97 if c > 96 else c - 39 if c > 64 else c + 4 for c in letters.encode())
    return bytes(common[d] if d < len(common) else (d - 60) * 64 + next(digits) for d in digits)
