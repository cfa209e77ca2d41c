"""Drives the real page in a headless Chromium, for `manymesh screenshot` and for tests."""

import asyncio
import contextlib
import os
import re
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import urlencode

from manymesh.site.chromium import find_chromium, launch_options
from manymesh.site.errors import CommandError
from manymesh.site.server import serving
from manymesh.site.site import Site

if TYPE_CHECKING:
    from playwright import sync_api

Result = TypeVar("Result")

_TIMEOUT_MS = 120_000
_GL_ERROR = re.compile(
    r"WebGL: |GL ERROR|RENDER WARNING|INVALID_(ENUM|VALUE|OPERATION|FRAMEBUFFER)|OUT_OF_MEMORY"
)
_PERFORMANCE_NOTICE = re.compile(r"\(OpenGL, Performance|PERFORMANCE WARNING")

_WATCH_PAGE = """
window.__driver = { contexts: new Set() };
addEventListener("manymesh:boot", (event) => Object.assign(__driver, event.detail));
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (...args) {
  const context = getContext.apply(this, args);
  if (context?.getError) __driver.contexts.add(context);
  return context;
};
"""
_AWAIT_READY = """() => window.manymesh?.ready?.then(
  () => ({}), (error) => ({ message: String(error?.message ?? error) }))"""
_RUN_PYTHON = """async ([code, values]) => {
  const { pyodide, site } = __driver;
  for (const [name, value] of Object.entries(values)) {
    pyodide.globals.set(name, pyodide.toPy(value));
  }
  const { crashOf } = await import(site.url("internals.js"));
  const result = await Promise.race([pyodide.runPythonAsync(code), crashOf(pyodide)]);
  return result?.toJs?.({ dict_converter: Object.fromEntries }) ?? result;
}"""
_WARNINGS = """
from manymesh import page
notes = [each for each in page.sections.values() if each["kind"] == "note"]
lists = [each["rows"] for each in page.sections.values() if each["kind"] == "problems"]
[f"{each['severity']}: {each['text']}" for each in notes if each["severity"] != "note"] + [
    ": ".join(row) for rows in lists for row in rows if row[0] == "error"
]
"""
_RENDERER = """() => {
  const gl = document.createElement("canvas").getContext("webgl2");
  return gl?.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
}"""


class PageError(CommandError):
    """The page could not show the scene; the message is the one that it displays."""


class PageTimeoutError(PageError):
    """The page has neither drawn nor failed."""


def off_the_loop(work: Callable[[], Result]) -> Result:
    """For work with a Browser. It needs a thread with no event loop, and a notebook's has one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


@contextlib.contextmanager
def _default_event_loops() -> Iterator[None]:
    """On Windows, a notebook's kernel asks for a kind of loop that cannot start a program."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        if sys.version_info >= (3, 16):  # It has no policies.
            yield
            return
        policy = asyncio.get_event_loop_policy()
        asyncio.set_event_loop_policy(None)
        try:
            yield
        finally:
            asyncio.set_event_loop_policy(policy)


class Browser:
    """One Chromium. A software rasteriser by default, so that pictures repeat."""

    def __init__(self) -> None:
        try:
            from playwright.sync_api import Error, sync_playwright
        except ImportError:
            raise CommandError("this needs Playwright: pip install playwright pillow") from None
        rasterisers = ["llvmpipe", "swiftshader"] if sys.platform == "linux" else ["swiftshader"]
        if chosen := os.environ.get("MANYMESH_RASTERISER"):
            rasterisers = [chosen]
        with contextlib.ExitStack() as cleanup:
            with _default_event_loops():
                playwright = cleanup.enter_context(sync_playwright())
            program = find_chromium() or Path(playwright.chromium.executable_path)
            if not program.exists():
                raise CommandError(
                    "no Chromium was found: install it or Chrome, set MANYMESH_CHROMIUM to its "
                    "path, or run `python -m playwright install chromium`"
                )
            for rasteriser in rasterisers:
                try:
                    self.chromium = playwright.chromium.launch(**launch_options(rasteriser))
                except Error as error:
                    cause = error.message.partition("\n")[0]
                    raise CommandError(f"{program} does not start: {cause}") from None
                with self.chromium.new_page() as probe:
                    self.renderer: str = probe.evaluate(_RENDERER)
                if self.renderer:
                    break
                self.chromium.close()
            else:
                raise CommandError(f"{program} has no WebGL2 with {' or '.join(rasterisers)}")
            cleanup.callback(self.chromium.close)
            self._cleanup = cleanup.pop_all()

    def open(
        self,
        site: Site | str,
        params: Mapping[str, object] | None = None,
        *,
        path: str = "",
        size: tuple[int, int] = (320, 180),
        init_script: str = "",
        **context_options: Any,
    ) -> "ScenePage":
        """Starts loading a Site, or one that is already served at a URL. Does not wait for it."""
        query = {
            name: int(value) if isinstance(value, bool) else value
            for name, value in (params or {}).items()
            if value is not None
        }
        with contextlib.ExitStack() as cleanup:
            base = site if isinstance(site, str) else cleanup.enter_context(serving(site))
            if isinstance(site, Site) and site.subject.gallery_scene:
                query = {"scene": site.subject.gallery_scene, **query}
            context = self.chromium.new_context(
                viewport={"width": size[0], "height": size[1]}, **context_options
            )
            cleanup.callback(context.close)
            context.set_default_timeout(_TIMEOUT_MS)
            context.add_init_script(_WATCH_PAGE + init_script)
            opened = ScenePage(context.new_page(), base, cleanup.pop_all())
            cleanup.callback(opened.close)
            opened.page.goto(base + path + (f"?{urlencode(query)}" if query else ""))
            cleanup.pop_all()
        return opened

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ScenePage:
    """An open page. Leaving its `with` block closes it, and fails if WebGL reported an error."""

    def __init__(self, page: "sync_api.Page", base: str, cleanup: contextlib.ExitStack) -> None:
        self.page = page
        self.base = base
        self.console: list[str] = []
        self._errors: list[str] = []
        self._expected: list[str] = []
        self._cleanup = cleanup
        page.on("console", lambda message: self._hear(message.text))
        page.on("pageerror", lambda error: self._errors.append(f"uncaught: {error}"))

    def ready(self) -> Self:
        """Waits for the first frame; raises PageError with the page's message if none comes."""
        from playwright.sync_api import TimeoutError

        try:
            outcome = self.page.wait_for_function(_AWAIT_READY, polling=20).json_value()
        except TimeoutError:
            raise PageTimeoutError(f"not ready after {_TIMEOUT_MS // 1000} s") from None
        if "message" in outcome:
            raise PageError(outcome["message"])
        return self

    def step(self, frames: int = 1) -> dict[str, Any]:
        """Draws that many frames of 1/60 s (0 redraws), and returns the last one's stats."""
        self.page.evaluate("async (frames) => { await manymesh.step(frames); }", frames)
        return self.stats()

    def finish(self) -> None:
        """Goes on from a draft, which `step` leaves if the address has a `draw_budget`."""
        self.page.evaluate("async () => { await manymesh.finish(); }")

    def stats(self) -> dict[str, Any]:
        return dict(self.page.evaluate("manymesh.stats()"))

    def python(self, code: str, **values: object) -> Any:
        """Runs code in the page's interpreter, and returns its last expression as plain data."""
        return self.page.evaluate(_RUN_PYTHON, [textwrap.dedent(code), values])

    def warnings(self) -> list[str]:
        """What the panel would warn of: its notes that are more than notes, and any errors."""
        return list(self.python(_WARNINGS))

    def screenshot(self) -> bytes:
        """The whole viewport, as PNG."""
        return self.page.screenshot()

    def expect_errors(self, pattern: str) -> None:
        """Allows GL errors and uncaught exceptions that match, for tests that provoke them."""
        self._expected.append(pattern)

    def take_errors(self) -> list[str]:
        """Returns and forgets the unexpected GL errors and uncaught exceptions so far."""
        # getError waits for the GPU process, whose messages are logged in a later task.
        self.page.evaluate(
            """async () => {
              for (const gl of window.__driver?.contexts ?? []) gl.getError();
              await new Promise((done) => setTimeout(done));
            }"""
        )
        errors, self._errors = self._errors, []
        return [text for text in errors if not any(re.search(p, text) for p in self._expected)]

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            errors = [] if failure or self.page.is_closed() else self.take_errors()
        finally:
            self.close()
        if errors:
            raise PageError("the page reported errors:\n" + "\n".join(errors[:10]))

    def _hear(self, text: str) -> None:
        self.console.append(text)
        if _GL_ERROR.search(text) and not _PERFORMANCE_NOTICE.search(text):
            self._errors.append(text)
