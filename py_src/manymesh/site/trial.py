"""Tries a scene before it is published, and takes its poster."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from manymesh.site import pins
from manymesh.site.bytecode import compile_sources
from manymesh.site.driver import Browser, PageTimeoutError, off_the_loop
from manymesh.site.errors import CommandError
from manymesh.site.server import serving
from manymesh.site.site import Site

POSTER_SIZE = (1200, 630)  # What link previews ask for.
_POSTER_QUALITY = 80


@dataclass
class Trial:
    poster: bytes | None = None  # A JPEG of the first frame.
    fetched: set[str] | None = None  # The URLs that the first frame needed.
    warnings: list[str] = field(default_factory=list)
    why_not: str = ""  # If it could not be tried.


def check_syntax(script: Path) -> None:
    """For when there is no browser to say so."""
    data = script.read_bytes()
    if _syntax_error(data) is None:
        return
    from manymesh.formats.text import decode

    text = decode(data, script.name)  # As the page reads a script that is not UTF-8.
    error = _syntax_error(text)
    if error and sys.version_info < tuple(map(int, pins.PYTHON_VERSION.split("."))):
        # The page's Python may know syntax that this one does not.
        if (compile_sources({"scene.py": text.encode()}) or {}).get("scene.py"):
            return
    if error:
        raise CommandError(
            f'{type(error).__name__}: {error.msg}\nFile "{script.name}", line {error.lineno}\n'
            f"    {(error.text or '').strip()}"
        )


def _syntax_error(source: str | bytes) -> SyntaxError | None:
    try:
        compile(source, "scene", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except ValueError as error:  # Python 3.11's word for a zero byte.
        return SyntaxError(str(error))
    return None


def try_out(site: Site) -> Trial:
    """Raises PageError, with the page's own message, if the scene does not start."""
    return off_the_loop(lambda: _try_out(site))


class _Noting:
    def __init__(self, site: Site) -> None:
        self.site, self.urls = site, set[str]()

    def get(self, url: str) -> Path | bytes | None:
        self.urls.add(url)
        return self.site.get(url)


def _try_out(site: Site) -> Trial:
    try:
        browser = Browser()
    except CommandError as error:
        return Trial(why_not=str(error))
    noting, params = _Noting(site), {"paused": 1, "ui": 0}
    with browser, serving(noting) as url:
        page = browser.open(url, params, size=POSTER_SIZE)
        try:
            page.ready()
            fetched = set(noting.urls)
            poster = page.page.screenshot(type="jpeg", quality=_POSTER_QUALITY)
            return Trial(poster, fetched, page.warnings())
        except PageTimeoutError as error:  # It may only be too heavy for a software rasteriser.
            return Trial(why_not=f"the scene was {error}")
        finally:
            page.close()
