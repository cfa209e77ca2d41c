"""Opens the real page. `open_scene` and `assert_picture` come from manymesh.testing.plugin."""

import contextlib
import textwrap

import pytest

from manymesh.site.site import Site, Subject

BARE_PAGE = b"""<!doctype html><link rel="icon" href="data:,"><body style="margin: 0">
<script type="module">
  import { boot } from "./boot.js";
  window.manymesh = { ready: boot().then((booted) => void Object.assign(window, booted)) };
</script>"""


class Pages:
    """Opens pages, and at the end closes them and fails on any GL error that they logged."""

    def __init__(self, browser, cleanup, tmp_path_factory):
        self._browser, self._cleanup, self._tmp = browser, cleanup, tmp_path_factory

    def open(self, scene=None, params=None, *, wait=True, live=False, files=None, **options):
        """`scene` is what `manymesh serve` takes, or a served site's URL.

        `files` adds paths or bytes by URL. The options are those of `Browser.open`.
        """
        if not str(scene).startswith("http://"):
            mounts = tuple(options.pop("mounts", ()))
            scene = Site(Subject.named(scene), live, mounts, files or {})
        page = self._browser.open(scene, {"paused": 1, "ui": 0, **(params or {})}, **options)
        self._cleanup.enter_context(page)
        return page.ready() if wait else page

    def script(self, source, params=None, *, beside=None, **options):
        """Opens a script given as text. `beside` maps file names to text or bytes."""
        folder = self._tmp.mktemp("scene")
        for name, content in {"scene.py": textwrap.dedent(source), **(beside or {})}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        page = self.open(folder / "scene.py", params, **options)
        page.folder = folder
        return page

    def bare(self, scene=None, *, files=None, **options):
        """An empty page with `pyodide` and `site` as globals, and no scene running."""
        files = {"bare.html": BARE_PAGE, **(files or {})}
        return self.open(scene, path="bare.html", files=files, **options)


@contextlib.contextmanager
def _pages(browser, tmp_path_factory):
    with contextlib.ExitStack() as cleanup:
        yield Pages(browser, cleanup, tmp_path_factory)


@pytest.fixture
def pages(manymesh_browser, tmp_path_factory):
    with _pages(manymesh_browser, tmp_path_factory) as opened:
        yield opened


@pytest.fixture(scope="module")
def module_pages(manymesh_browser, tmp_path_factory):
    """For a page that several tests share, since each load costs seconds."""
    with _pages(manymesh_browser, tmp_path_factory) as opened:
        yield opened
