"""Finds a Chromium and says how to start it without a screen."""

import os
import shutil
from pathlib import Path
from typing import Any

from manymesh.site.errors import CommandError

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "C:/Program Files/Google/Chrome/Application/chrome.exe",
)

QUIET_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)
RASTERISER_FLAGS = {
    # Mesa's, on Linux.
    "llvmpipe": ("--use-gl=angle", "--use-angle=gl-egl", "--ignore-gpu-blocklist", "--enable-gpu"),
    # Ships inside Chromium, so it always works, but it is slow with many instances.
    "swiftshader": ("--use-angle=swiftshader", "--enable-unsafe-swiftshader"),
    "gpu": ("--ignore-gpu-blocklist", "--enable-gpu"),
}


def find_chromium() -> Path | None:
    if chosen := os.environ.get("MANYMESH_CHROMIUM"):
        if found := shutil.which(chosen):
            return Path(found)
        raise CommandError(f"MANYMESH_CHROMIUM is {chosen!r}, which is not a program")
    return next((Path(found) for name in _NAMES if (found := shutil.which(name))), None)


def launch_options(rasteriser: str) -> dict[str, Any]:
    """Arguments for Playwright's `launch`. With no path it uses the Chromium that it installed."""
    if rasteriser not in RASTERISER_FLAGS:
        choices = ", ".join(RASTERISER_FLAGS)
        raise CommandError(f"there is no rasteriser {rasteriser!r}; choose one of {choices}")
    software = {"LIBGL_ALWAYS_SOFTWARE": "1"} if rasteriser == "llvmpipe" else {}
    return {
        "executable_path": find_chromium(),
        "channel": "chromium",
        "args": [*QUIET_FLAGS, *RASTERISER_FLAGS[rasteriser]],
        "env": {**os.environ, **software},
    }
