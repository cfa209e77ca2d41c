"""The WebAssembly that decodes compressed glTF, out of its makers' npm packages."""

import re
from collections.abc import Iterable
from pathlib import Path

from manymesh.site import fetch, pins
from manymesh.site.errors import CommandError

DECODERS = ("draco", "meshopt")


def decoder_wasm(name: str) -> bytes:
    """Raises OSError if it cannot be fetched."""
    try:
        if name == "draco":
            return (fetch.npm_package(pins.DRACO) / "draco_decoder_gltf.wasm").read_bytes()
        return _embedded((fetch.npm_package(pins.MESHOPT) / "meshopt_decoder.mjs").read_text())
    except CommandError as error:
        raise OSError(str(error)) from None


def decoder_bundles(files: Iterable[Path]) -> set[str]:
    """The page's bundles that the glTF files among these may need."""
    models = (each.read_bytes() for each in files if each.suffix.lower() in (".glb", ".gltf"))
    named = (name for data in models for name in DECODERS if f"_{name}_".encode() in data)
    return {f"{name}_decoder.zip" for name in named}


def _embedded(script: str) -> bytes:
    """meshopt's is a string in its script: a letter for a common byte, and two for any other."""
    letters, table = (
        re.findall(pattern, script)[0]
        for pattern in (r"wasm_base =\s*'([^']+)'", r"wasmpack = new Uint8Array\(\[([^\]]+)")
    )
    common = [int(number) for number in re.findall(r"\d+", table)]
    digits = (c - 97 if c > 96 else c - 39 if c > 64 else c + 4 for c in letters.encode())
    return bytes(common[d] if d < len(common) else (d - 60) * 64 + next(digits) for d in digits)
