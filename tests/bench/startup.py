"""Start-up of an exported `asteroids` of 10,000, against a bare loadPyodide() and three.js.

All come from `python -m http.server` on loopback, which compresses nothing. Times count from the
start of navigation. A cold visit has a new browser profile; a warm one is the same profile in a
restarted browser. Run alone: python tests/bench/startup.py [REPEATS]
"""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import sync_playwright

from manymesh.site import fetch, pins
from manymesh.site.chromium import launch_options
from manymesh.site.export import export

HERE = Path(__file__).resolve().parent
OURS = "ours/?count=10000"
BARE = "bare/"
THREE_OPTIONS = {"module": "three", "count": 10_000, "size": [640, 360], "attributes": {}}
THREE = "peers/?" + urlencode({"options": json.dumps(THREE_OPTIONS)})
THREE_FIRST_FRAME = "<script>window.manymesh = { ready: peer.ready.then(peer.step) };</script>"
BARE_PAGE = """<!doctype html><link rel="icon" href="data:,"><script type="module">
  import { loadPyodide } from "./pyodide.mjs";
  window.manymesh = { ready: loadPyodide() };
</script>"""
# Installed before the page's scripts, so that nothing has to poll while it starts.
TIME_READY = """
new PerformanceObserver((list) => {
  window.posterAtMs ??= list.getEntries()[0].startTime;
}).observe({ type: "element", buffered: true });
window.readyAtMs = new Promise((resolve, reject) => {
  const done = () => {
    for (const canvas of document.querySelectorAll("canvas")) {
      const gl = canvas.getContext("webgl2");  // Waits until the frame has really been drawn.
      gl?.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    }
    resolve(performance.now());
  };
  Object.defineProperty(window, "manymesh", {
    configurable: true,
    set(value) {
      Object.defineProperty(window, "manymesh", { value, writable: true });
      value.ready.then(done, reject);
    },
  });
});
"""


@contextmanager
def plain_host(folder, log=subprocess.DEVNULL):
    command = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1", "-d", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as host:
        try:
            yield re.search(r"http://[\d.:]+/", host.stdout.readline().decode())[0]
        finally:
            host.terminate()


def visit_ms(playwright, profile, url, rasteriser):
    """When the page was ready, and when its poster was painted, if it has one."""
    options = launch_options(rasteriser)
    options["env"]["MESA_SHADER_CACHE_DIR"] = str(profile / "mesa")  # Cold with the profile.
    size = {"width": 640, "height": 360}
    with playwright.chromium.launch_persistent_context(profile, viewport=size, **options) as tabs:
        tabs.add_init_script(TIME_READY)
        page = tabs.pages[0]
        page.wait_for_timeout(1000)  # The browser's own start-up is not the page's.
        page.goto(url, wait_until="commit")
        return page.evaluate("window.readyAtMs"), page.evaluate("window.posterAtMs")


def lay_out(host):
    export("asteroids", host / "ours", in_browser=True)
    shutil.copytree(fetch.npm_package(pins.PYODIDE), host / "bare")
    (host / "bare/index.html").write_text(BARE_PAGE)
    for folder in (
        "peers",
        "scenes",
        "node_modules/three/build",
        "node_modules/three/examples/jsm/utils",
    ):
        shutil.copytree(HERE / folder, host / folder)
    with (host / "peers/index.html").open("a") as page:
        page.write(THREE_FIRST_FRAME)


def measure(repeats=5, rasteriser="llvmpipe"):
    # In order: the second visit of a site is the warm one.
    paths = {"bare": BARE, "warm bare": BARE, "ours": OURS, "warm ours": OURS, "three": THREE}
    visits = {name: [] for name in (*paths, "poster")}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        lay_out(host := Path(scratch, "host"))
        log = Path(scratch, "requests.log")
        with (
            log.open("wb") as sink,
            plain_host(host, sink) as base,
            sync_playwright() as playwright,
        ):
            for run in range(repeats):
                for name, path in paths.items():
                    profile = Path(scratch, f"{path[:4]}-{run}")
                    ready_ms, poster_ms = visit_ms(playwright, profile, base + path, rasteriser)
                    visits[name].append(ready_ms)
                    visits["poster"] += [poster_ms] * (name == "ours")
        asked = set(re.findall(r'"GET /([^ ?]*)\S* HTTP/1.1" 200', log.read_text()))
        files = [
            host / path / "index.html" if path.endswith("/") else host / path for path in asked
        ]
        downloaded = {
            site: sum(file.stat().st_size for file in files if file.is_relative_to(host / site))
            for site in ("ours", "bare")
        }
    ms = {name: statistics.median(runs) for name, runs in visits.items()}

    def row(ours, peer, peer_name):
        return {"ours": ms[ours], "peer": ms[peer], "peer_name": peer_name}

    return {
        "first_picture": row("poster", "three", "three.js, first frame"),
        "cold_start": row("ours", "bare", "bare cold loadPyodide()"),
        "warm_start": row("warm ours", "warm bare", "bare warm loadPyodide()"),
        "downloaded_bytes": downloaded["ours"],
        "peer_downloaded_bytes": downloaded["bare"],
    }


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:2])), indent=1))
