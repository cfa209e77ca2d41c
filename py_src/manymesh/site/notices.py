"""The licences that must travel with an exported site."""

import zipfile
from pathlib import Path

from manymesh.resources import data_dir
from manymesh.scene.colors import colormap_tables
from manymesh.site import fetch, pins


def third_party_notices() -> bytes:
    texts = {
        "manymesh": (data_dir("web").parent / "LICENSE").read_bytes(),
        f"Pyodide {pins.PYODIDE.version} and Python {pins.PYTHON_VERSION}": _kept("pyodide"),
        "Colour maps": f"{colormap_tables.__doc__}\n".encode() + _kept("colormap"),
        f"Draco {pins.DRACO.version}": _kept("draco"),
        f"meshoptimizer {pins.MESHOPT.version}": (
            fetch.npm_package(pins.MESHOPT) / "LICENSE.md"
        ).read_bytes(),
    }
    for pin in (pins.NUMPY, *pins.PURE_WHEELS):
        with zipfile.ZipFile(fetch.wheel(pin)) as wheel:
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
