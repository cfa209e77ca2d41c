"""`serve`, `export` and `screenshot`, through to the pixels."""

import asyncio
import contextlib
import functools
import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from app_scenes import centre
from playwright.sync_api import expect

from manymesh.cli.main import main
from manymesh.resources import data_dir
from manymesh.site import site
from manymesh.site.cache import write_atomically
from manymesh.site.driver import Browser, off_the_loop
from manymesh.testing.pictures import pixels

QUAD = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"
SCRIPT = """
import manymesh as mm
from palette import COLOR

p = mm.params(background="#0000ff")
scene = mm.Scene(background=p.background)
scene.add(mm.load("models/quad.obj"), position=[[0, 0, 0]], color=COLOR, unlit=True)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 9))
"""
POSTER_PAINTED = """new Promise((done) => {
  const observer = new PerformanceObserver((list) => done(list.getEntries()[0].identifier));
  observer.observe({ type: "element", buffered: true });
})"""
HOST_PAGE = """<link rel="icon" href="data:,"><body><script type="module">
  import { mount } from "./site/manymesh.js";
  mount(document.body, { params: Object.fromEntries(new URLSearchParams(location.search)) });
</script>"""
RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


@pytest.fixture
def script(tmp_path):
    files = {"scene.py": SCRIPT, "palette.py": "COLOR = 'red'", "models/quad.obj": QUAD}
    for name, text in files.items():
        write_atomically(tmp_path / "project" / name, text.encode())
    return tmp_path / "project/scene.py"


def centre_and_corner(picture):
    image = pixels(picture)
    return centre(image), image[0, 0].tolist()


@contextlib.contextmanager
def plain_host(folder):
    """Sends no special header, and does not even know WebAssembly's type."""

    class Handler(SimpleHTTPRequestHandler):
        def guess_type(self, path):
            return "text/plain" if path.endswith(".wasm") else super().guess_type(path)

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=folder)
    ) as host:
        threading.Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/"
        host.shutdown()


def command(*arguments):
    """In a thread of its own, since a thread can hold only one Playwright."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(main, [str(argument) for argument in arguments]).result()


def test_an_export_runs_from_a_sub_path_and_asks_nobody_else(pages, script, tmp_path, capsys):
    folder = tmp_path / "www/my site/v1"
    more = "open(mm.params(name='late').name + '.t' + 'xt').read()\nunread = 'notes.txt'"
    script.write_text(SCRIPT + more)
    for name in "late.txt", "notes.txt", "other.txt":
        (script.parent / name).write_text("1")
    (script.parent / "diary.txt").write_bytes(b"\xff\xfeodd")  # The page fetches such a file early.
    assert command("export", script, folder, "--url", "https://example.org/a") == 0
    (tmp_path / "www/blank.html").write_text('<link rel="icon" href="data:,">')

    script.write_text("x = 0\n1 / x\n")
    assert command("export", script, folder) == 1
    message = capsys.readouterr().err
    assert "ZeroDivisionError" in message and "line 2" in message

    files = json.loads((folder / "site.json").read_bytes())["files"]
    prefetched = {url for url, entry in files.items() if entry[2] and url.startswith("scene/")}
    assert prefetched == {
        "scene/" + n for n in ("scene.py", "palette.py", "models/quad.obj", "late.txt")
    }
    published = {each.name for each in (folder / "scene").iterdir()}
    assert published == {"scene.py", "palette.py", "models", "late.txt", "notes.txt"}
    with plain_host(tmp_path / "www") as host:
        page = pages.open(host, path="blank.html", wait=False)
        with page.page.route(re.compile(r"\.(js|json)$"), lambda route: route.abort()):
            page.page.goto(host + "my site/v1/")
            assert page.page.evaluate(POSTER_PAINTED) == "poster"
            image = page.page.locator("meta[property='og:image']").get_attribute("content")
            assert image == "https://example.org/a/poster.jpg"
            page.page.evaluate("document.getElementById('unstarted').remove()")
            assert np.allclose(centre_and_corner(page.screenshot()), [RED, BLUE], atol=12)
        page.expect_errors("dynamically imported")
        # Or the host would answer 304 for what the poster's visit has fetched.
        page.page.context.new_cdp_session(page.page).send("Network.clearBrowserCache")
        answers = {}
        page.page.context.on("request", lambda request: answers.setdefault(request.url, None))
        page.page.context.on("response", lambda r: answers.update({r.url: r.status}))
        page.page.goto(host + "my site/v1/?paused=1")
        page.ready()
        assert page.python("import trimesh; len(trimesh.creation.box().faces)") == 12
        image = page.page.locator("canvas").first.screenshot()
        assert RED in pixels(image).reshape(-1, 3).tolist()
        page.page.evaluate("manymesh.set('name', 'other').catch(() => {})")
        expect(page.page.get_by_text("export the scene again with --include")).to_be_visible()

    asked = {url: code for url, code in answers.items() if not url.startswith(("blob:", "data:"))}
    assert any("numpy.pack" in url for url in asked)
    assert all(url.startswith(host + "my%20site/v1/") for url in asked), asked
    assert set(asked.values()) == {200}


def test_the_poster_of_other_parameters_is_blurred_without_a_filter(pages, script, tmp_path):
    assert command("export", script, tmp_path / "www/site") == 0
    (tmp_path / "www/blank.html").write_text('<link rel="icon" href="data:,">')
    (tmp_path / "www/host.html").write_text(HOST_PAGE)
    with plain_host(tmp_path / "www") as host:
        page = pages.open(host, path="blank.html", wait=False)
        page.page.route("**/*.wasm", lambda route: None)  # Python never starts.
        for path in "site/", "host.html":
            for query, width_px in ("", 1200), ("?background=red", 120):
                page.page.goto(host + path + query)
                page.page.locator(".mm-postered").wait_for()
                poster = page.page.locator(".mm-poster")
                expect(poster).to_have_js_property("naturalWidth", width_px)
                expect(poster).to_have_css("filter", "none")
                picture = pixels(poster.screenshot())
                row = picture[len(picture) // 2]
                assert np.allclose(row[[len(row) // 2, len(row) // 8]], [RED, BLUE], atol=12)


def test_saving_a_module_model_or_shader_redraws_in_the_same_interpreter(
    pages, script, tmp_path, monkeypatch
):
    shaders = shutil.copytree(data_dir("shaders"), tmp_path / "shaders")
    monkeypatch.setattr(site, "data_dir", lambda n: shaders if n == "shaders" else data_dir(n))
    page = pages.open(script, live=True)
    page.python("still_here = True")

    def wait_for(expected):
        for _ in range(300):
            if (found := centre_and_corner(page.screenshot())) == expected:
                return
            page.page.wait_for_timeout(100)
        raise AssertionError(f"the page shows {found}, not {expected}")

    wait_for((RED, BLUE))
    (script.parent / "palette.py").write_text("COLOR = 'lime'")
    wait_for((GREEN, BLUE))
    (script.parent / "models/quad.obj").write_text("v -99 -9 0\nv 99 -9 0\nv 0 99 0\nf 1 2 3\n")
    wait_for((GREEN, GREEN))
    source = (shaders / "output/srgb.glsl").read_text()
    (shaders / "output/srgb.glsl").write_text(
        source.replace("linear(color.rgb)", "linear(color.grb)")
    )
    wait_for((RED, RED))
    assert page.python("still_here")


def test_screenshot_takes_parameters_and_a_size(script, tmp_path):
    output = tmp_path / "new/picture.png"

    assert command("screenshot", script, "-o", output, "--size=90x60", "-pbackground=#00ff00") == 0

    assert pixels(output).shape == (60, 90, 3)
    assert centre_and_corner(output) == (RED, GREEN)


def test_a_browser_starts_though_the_process_asks_for_loops_without_subprocesses():
    """As a notebook's kernel does on Windows."""

    class Policy(asyncio.DefaultEventLoopPolicy):
        _loop_factory = asyncio.selector_events.BaseSelectorEventLoop

    def start():
        with Browser() as browser:
            return browser.renderer

    asyncio.set_event_loop_policy(Policy())
    try:
        assert off_the_loop(start)
        assert isinstance(asyncio.get_event_loop_policy(), Policy)
    finally:
        asyncio.set_event_loop_policy(None)


def test_screenshot_of_a_broken_script_shows_its_line_and_writes_nothing(script, tmp_path, capsys):
    script.write_text("x = 0\n1 / x\n")

    assert command("screenshot", script, "-o", tmp_path / "picture.png") == 1

    message = capsys.readouterr().err
    assert "ZeroDivisionError" in message and "line 2" in message
    assert not (tmp_path / "picture.png").exists()


def test_serving_a_model_shows_it(pages, script):
    page = pages.open(script.parent / "models/quad.obj")

    centre, corner = centre_and_corner(page.screenshot())
    assert page.stats()["instances_drawn"] >= 1 and centre != corner
