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
    "microsoft-edge",
    "msedge",
)
# Neither system puts its browsers on PATH. Edge is a Chromium, and comes with Windows.
_MACOS_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_WINDOWS_FOLDER_VARIABLES = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")

# Chromium turns these on at random. They walk the stack at some allocations, and can run off the
# end of the one that a suspendable WebAssembly call has, which crashes the page.
_SAMPLERS = "HeapProfilerReporting GwpAsanMalloc GwpAsanPartitionAlloc"
# Only the last --disable-features counts, so ours repeats what Playwright's turns off.
_IN_THE_WAY = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay
    MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch
    SuppressFullscreenFromUnfocusedView TcpPortRandomizationWin ThirdPartyStoragePartitioning
    msEdgeUpdateLaunchServicesPreferredVersion msForceBrowserSignIn"""

QUIET_FLAGS = (
    "--disable-features=" + ",".join(f"{_SAMPLERS} {_IN_THE_WAY}".split()),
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
    places = list(_NAMES)
    for app in _MACOS_APPS:
        inside = f"Applications/{app}.app/Contents/MacOS/{app}"
        places += [f"/{inside}", os.path.expanduser(f"~/{inside}")]
    folders = [os.environ[name] for name in _WINDOWS_FOLDER_VARIABLES if name in os.environ]
    places += [os.path.join(folder, program) for program in _WINDOWS_PROGRAMS for folder in folders]
    return next((Path(found) for place in places if (found := shutil.which(place))), None)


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
