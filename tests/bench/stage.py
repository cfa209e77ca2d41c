"""One server and one browser, in which every engine gets a page of its own."""

import base64
import io
import json
import mimetypes
import threading
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlencode, urlsplit

import numpy as np
from PIL import Image

from manymesh.site.site import Site, Subject

HERE = Path(__file__).resolve().parent
SIZE_PX = (640, 360)
PEER_LIBRARIES = (
    "three/build/*.js",
    "three/examples/jsm/utils/SortUtils.js",
    "three/examples/jsm/loaders/GLTFLoader.js",
    "three/examples/jsm/utils/BufferGeometryUtils.js",
    "three/examples/jsm/utils/SkeletonUtils.js",
    "@three.ez/instanced-mesh/build/index.js",
    "bvh.js/build/index.js",
    "babylonjs/babylon.js",
)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)[1:]
        content = self.server.files.get(path)
        if content is None:
            self.send_error(404)
            return
        body = content.read_bytes() if isinstance(content, Path) else content
        self.send_response(200)
        self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=3600")
        # Without these two, performance.now() is rounded to 0.1 ms.
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def pixels_of(data_url):
    png = base64.b64decode(data_url.partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


class Engine:
    """One engine's page, ready for its first frame."""

    def __init__(self, name, page, url):
        self.name, self.page = name, page
        self._errors = []
        page.on("pageerror", lambda error: self._errors.append(str(error)))
        page.on("console", self._on_console)
        page.goto(url)
        page.wait_for_function("window.manymesh ?? window.peer", timeout=60_000)
        self.call("bench.ready()")
        self.context = self.call("bench.describe()")

    def _on_console(self, message):
        if message.type == "error" or "INVALID_" in message.text:
            self._errors.append(message.text)

    def call(self, expression):
        result = self.page.evaluate(expression)
        if self._errors:
            raise RuntimeError(f"{self.name}: {self._errors[0]}")
        return result

    def probe(self, call):
        """Calls a function of scenes/probe.py in the page's Python."""
        source = f"__import__('bench_probe').{call}"
        return self.call(f"benchPyodide.runPython({json.dumps(source)})")

    def warm_up(self, frames, seconds="Infinity"):
        self.call(f"bench.warmUp({frames}, {seconds})")

    def time(self, frames=1, seconds=0):
        return self.call(f"bench.time({frames}, {seconds})")

    def picture(self):
        return pixels_of(self.call("bench.picture()"))

    def close(self):
        self.page.close()


class Stage:
    def __init__(self, server, browser):
        self.files, self.browser = server.files, browser
        self._origin = f"http://127.0.0.1:{server.server_port}"
        self._context = browser.new_context(
            viewport={"width": SIZE_PX[0], "height": SIZE_PX[1]}, device_scale_factor=1
        )
        self.close = self._context.close
        self._context.add_init_script(path=HERE / "instrument.js")
        self.description = None

    def ours(self, name, script, params):
        """The real page, with the files that `manymesh export` would write for the script."""
        if f"{script}/index.html" not in self.files:
            site = Site(Subject.named(HERE / "scenes" / f"{script}.py"))
            self.files.update({f"{script}/{url}": v for url, v in site.static_files().items()})
        values = {key: int(v) if isinstance(v, bool) else v for key, v in params.items()}
        query = urlencode({"paused": 1, "ui": 0, "msaa": 0, **values})
        engine = self._open(name, f"{script}/index.html?{query}")
        self.description = engine.context
        return engine

    def peer(self, name, params):
        """A peer draws into a context made with the same attributes as ours."""
        options = {**self.description, **params}
        engine = self._open(name, f"peers/index.html?{urlencode({'options': json.dumps(options)})}")
        for key in ("size", "samples"):
            if engine.context[key] != self.description[key]:
                raise RuntimeError(f"{name} has {key} {engine.context[key]}, unlike manymesh")
        return engine

    def _open(self, name, path):
        return Engine(name, self._context.new_page(), f"{self._origin}/{path}")

    def close_pages(self):
        for page in self._context.pages:
            page.close()


@contextmanager
def open_stage(browser):
    paths = [*HERE.glob("peers/*"), HERE / "scenes/workloads.json"]
    paths += [path for pattern in PEER_LIBRARIES for path in HERE.glob(f"node_modules/{pattern}")]
    with ExitStack() as stack:
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.files = {path.relative_to(HERE).as_posix(): path for path in paths}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        yield stack.enter_context(closing(Stage(server, browser.chromium)))
