"""The licences that must travel with an exported site."""

import zipfile
from collections.abc import Collection
from pathlib import Path

from manymesh.resources import data_dir
from manymesh.scene.colors import colormap_tables
from manymesh.site import fetch, pins


def third_party_notices(decoders: Collection[str]) -> bytes:
    texts = {
        "manymesh": (data_dir("web").parent / "LICENSE").read_bytes(),
        f"Pyodide {pins.PYODIDE.version} and Python {pins.PYTHON_VERSION}": _kept("pyodide"),
        "Colour maps": f"{colormap_tables.__doc__}\n".encode() + _kept("colormap"),
    }
    if "draco" in decoders:
        texts[f"Draco {pins.DRACO.version}"] = _kept("draco")
    if "meshopt" in decoders:
        licence = fetch.npm_package(pins.MESHOPT) / "LICENSE.md"
        texts[f"meshoptimizer {pins.MESHOPT.version}"] = licence.read_bytes()
    for pin, file in (fetch.numpy_wheel(), *((pin, fetch.wheel(pin)) for pin in pins.PURE_WHEELS)):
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
