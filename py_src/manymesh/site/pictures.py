"""Pictures of a scene, from the real page in a headless Chromium."""

import math
import os
import struct
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import Protocol, TypeVar

from manymesh.scene.scene import Scene, contents_of
from manymesh.site.cache import write_atomically
from manymesh.site.driver import Browser, ScenePage
from manymesh.site.saving import as_subject
from manymesh.site.site import Site, Subject
from manymesh.wire.archive import write_archive

Result = TypeVar("Result")

MAX_SIDE_PX = 8192
_CSS_DPI = 96
_CALLER = 4  # How far up the user's line is, from `in_page`.
# The page runs a script as the module __scene__.
_CLEAR_THE_BACKGROUND = """
import __scene__
if hasattr(__scene__, "scene"):
    __scene__.scene.background = (1.0, 1.0, 1.0, 0.0)  # As paper is, so that the ink is dark.
    __scene__.scene.sky = False
"""
_NO_BACKDROP = (
    "html, body { background: none !important } .mm-clear { --backdrop: none !important }"
)


def screenshot(
    scene: Scene,
    given: str | os.PathLike[str],
    size: tuple[int, int],
    scale: float | None,
    transparent: bool,
    dpi: float | None,
) -> None:
    path = Path(given).expanduser()
    if path.suffix.lower() != ".png":
        raise ValueError(f"screenshot writes a .png file; got {os.fspath(given)!r}")
    check_size(size, scale := scale_for(scale, dpi))
    png = in_page(scene, lambda page: picture(page, transparent), size=size, scale=scale)
    write_atomically(path, with_dpi(png, dpi))


def scale_for(scale: float | None, dpi: float | None) -> float:
    """Unless a scale is given, a picture is printed as large as it is on a screen."""
    if not (dpi is None or (isinstance(dpi, Real) and 1 <= dpi <= 1e6)):
        raise ValueError(f"dpi must be a number of pixels per inch, such as 300; got {dpi!r}")
    return (dpi or _CSS_DPI) / _CSS_DPI if scale is None else scale


def with_dpi(png: bytes, dpi: float | None) -> bytes:
    """Says so in a pHYs chunk, straight after the header."""
    if dpi is None:
        return png
    per_metre = round(dpi / 0.0254)
    chunk = struct.pack(">4sIIB", b"pHYs", per_metre, per_metre, 1)
    return b"".join([png[:33], (9).to_bytes(4), chunk, zlib.crc32(chunk).to_bytes(4), png[33:]])


def in_page(
    shown: Scene | Subject,
    work: Callable[[ScenePage], Result],
    *,
    size: tuple[int, int],
    scale: float = 1,
    params: Mapping[str, object] | None = None,
) -> Result:
    """Shows the canvas alone, paused and in full quality, and gives the ready page to `work`."""
    if isinstance(shown, Scene):
        written = write_archive(shown, "the scene")
        contents_of(shown).note_picture()
        if written.left_behind:
            lost = ", or ".join(written.left_behind)
            warnings.warn(f"the picture is drawn without {lost}", stacklevel=_CALLER)
        with as_subject(written.data, "scene") as subject:
            return in_page(subject, work, size=size, scale=scale, params=params)
    with visiting(shown, size=size, scale=scale, params=params) as visit:
        return visit(work)


class Visit(Protocol):
    def __call__(self, work: Callable[[ScenePage], Result], /) -> Result: ...


@contextmanager
def visiting(
    subject: Subject, *, size: tuple[int, int], scale: float, params: Mapping[str, object] | None
) -> Iterator[Visit]:
    """As `in_page`, for many pieces of work, between which the caller's thread does its own.

    The browser has a thread to itself, since it cannot share one with a notebook's event loop.
    """
    site = Site(subject)
    query = {"paused": 1, "ui": 0, **({"target_mb": 0} if scale > 1 else {}), **(params or {})}
    sides, ratio = (int(size[0]), int(size[1])), float(scale)
    opened = ExitStack()

    def start() -> ScenePage:
        browser = opened.enter_context(Browser())
        page = browser.open(site, query, size=sides, device_scale_factor=ratio)
        return opened.enter_context(page).ready()

    with ThreadPoolExecutor(1) as thread:
        try:
            page = thread.submit(start).result()
            yield lambda work: thread.submit(work, page).result()
        except BaseException:
            thread.submit(opened.__exit__, *sys.exc_info())  # Its own errors would hide the first.
            raise
        thread.submit(opened.close).result()


def picture(page: ScenePage, transparent: bool = False) -> bytes:
    """The viewport as PNG, clear where the scene is. `transparent` takes its background away."""
    if transparent:
        page.python(_CLEAR_THE_BACKGROUND)
        page.step(0)
    page.finish()
    return page.page.screenshot(omit_background=True, style=_NO_BACKDROP)


def check_size(size: tuple[int, int], scale: float) -> None:
    sides = tuple(size) if isinstance(size, tuple | list) else ()
    if len(sides) != 2 or not all(isinstance(side, Integral) and side >= 1 for side in sides):
        raise ValueError(
            f"size must be a width and a height in pixels, such as (960, 540); got {size!r}"
        )
    if not (isinstance(scale, Real) and 0 < scale < math.inf):
        raise ValueError(f"scale must be a positive number; got {scale!r}")
    width_px, height_px = (round(side * scale) for side in sides)
    if not 1 <= min(width_px, height_px) <= max(width_px, height_px) <= MAX_SIDE_PX:
        raise ValueError(
            f"a picture may have from 1 to {MAX_SIDE_PX} pixels a side; "
            f"size times scale gives {width_px} x {height_px}"
        )
