"""The licences that must travel with an exported site."""

import zipfile
from collections.abc import Collection
from pathlib import Path

from manymesh.resources import data_dir
from manymesh.scene.colors import colormap_tables
from manymesh.site import fetch, pins
from manymesh.site.decoders import DECODERS

# Decoders whose packages bring no licence: each one's title and owners.
_APACHE = {
    "draco": ("Draco", "The Draco Authors"),
    "laz": ("laz-perf", "Hobu, Inc., and Martin Isenburg of rapidlasso"),
}


def third_party_notices(decoders: Collection[str]) -> bytes:
    texts = {
        "manymesh": (data_dir("web").parent / "LICENSE").read_bytes(),
        f"Pyodide {pins.PYODIDE.version} and Python {pins.PYTHON_VERSION}": _kept("pyodide"),
        "Colour maps": f"{colormap_tables.__doc__}\n".encode() + _kept("colormap"),
    }
    for name in sorted(_APACHE.keys() & decoders):
        title, owners = _APACHE[name]
        opening = f"{title} is copyright {owners}, and is used under this licence.\n\n"
        texts[f"{title} {DECODERS[name].version}"] = opening.encode() + _kept("apache")
    if "meshopt" in decoders or "simplifier" in decoders:
        licence = fetch.npm_package(pins.MESHOPT) / "LICENSE.md"
        texts[f"meshoptimizer {pins.MESHOPT.version}"] = licence.read_bytes()
    used = (*pins.PURE_WHEELS, *(DECODERS[name] for name in sorted(decoders)))
    wheels = ((pin, fetch.wheel(pin)) for pin in used if isinstance(pin, pins.Wheel))
    for pin, file in (fetch.numpy_wheel(), *wheels):
        with zipfile.ZipFile(file) as wheel:
            for name in wheel.namelist():
                path = name.partition(".dist-info/licenses/")[2]
                if path and not path.endswith("/"):
                    texts[f"{pin.name} {pin.version}: {path}"] = wheel.read(name)
    rule = "=" * 100
    sections = [f"\n{rule}\n{title}\n{rule}\n\n".encode() + text for title, text in texts.items()]
    return b"This site includes the following software.\n" + b"".join(sections)


def _kept(name: str) -> bytes:
    """Licences that no download brings with it."""
    return Path(__file__).with_name(f"{name}_notices.txt").read_bytes()
