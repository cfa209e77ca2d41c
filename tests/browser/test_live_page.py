"""`scene.show` from a real process, watched in the real page."""

import ast
import contextlib
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

from app_scenes import middle
from relay import Relay

from manymesh.site.cache import cache_dir

ROOT = Path(__file__).resolve().parents[2]
MIRRORED = "import manymesh as mm; mm.page.cache['mirror'].scene"
CONTROLS = ("button", "Break"), ("slider", "speed")
SCRIPT = """
import sys, threading, pandas, trimesh, manymesh as mm
scene, heard = mm.Scene("#000"), []
table = pandas.DataFrame({"x": [-3.0, 0, 3], "y": 0.0, "z": 0.0}, index=["a", "b", "c"])
boxes = scene.add(trimesh.creation.box(), position=table, keys=table.index, color="red", unlit=True)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 8))
live = mm.live_params(speed=mm.Range(1, 0, 9))
scene.on_click(lambda hit: heard.append((hit.key, threading.current_thread().name)))
scene.on_key(heard.append)
mm.page.button("Break")(lambda: 1 / 0)
print(repr((view := scene.show(open=False, port=int(sys.argv[1]))).url), flush=True)
for line in sys.stdin:
    exec("answer = None; " + line)
    print(repr(answer), flush=True)
"""


@contextlib.contextmanager
def running(*arguments):
    # A "browser" that does nothing, for a script that opens a tab.
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "py_src"), "BROWSER": "true"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, *arguments], env=environment, text=True, **pipes) as it:
        try:
            yield it
        finally:
            it.kill()


def announced_url(process):
    return next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))


def until(page, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        page.page.wait_for_timeout(30)


def test_a_process_is_watched_through_a_tunnel_until_it_ends_and_starts_again(pages, request):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    request.addfinalizer(lambda: (cache_dir() / f"tokens/{port}").unlink(missing_ok=True))
    with running("-c", SCRIPT, str(port)) as process:

        def do(line):
            print(line, file=process.stdin, flush=True)
            return ast.literal_eval(process.stdout.readline())

        def shows(color):
            until(page, lambda: middle(page) == color)

        url = ast.literal_eval(process.stdout.readline())
        with contextlib.closing(Relay(url.replace("127.0.0.1", "localhost"))) as relay:
            page = pages.open(relay.url, {"ui": 1, "paused": 0, "speed": 3}, size=(900, 500))
            assert middle(page) == [255, 0, 0] and page.stats()["instances_drawn"] == 3
            do("[setattr(boxes, 'color', (0, n / 1000, 0)) for n in range(1001)]")
            shows([0, 255, 0])

            canvas = page.page.locator("canvas").first
            canvas.click()
            page.page.keyboard.press("k")
            until(page, lambda: do("answer = heard") == [("b", "manymesh"), "k"])
            page.page.evaluate("manymesh.select([[0, 0], [200, 0], [200, 500], [0, 500]])")
            until(page, lambda: do("answer = boxes.selected.tolist()") == [True, False, False])
            page.page.evaluate("manymesh.select([])")
            assert do("answer = live.speed") == 1  # The address does not overwrite it.
            page.page.evaluate("manymesh.set('speed', 7)")
            until(page, lambda: do("answer = live.speed") == 7)

            page.page.get_by_role("button", name="Break").click()
            page.page.get_by_role("alert").get_by_text("ZeroDivisionError").first.wait_for()
            page.page.get_by_label("Hide the error").click()
            do("scene.on_frame(lambda t, dt: mm.page.note('Clock', 'late' * (t > 0.2)))")
            page.page.get_by_text("late", exact=True).wait_for()

            canvas.press("ArrowLeft")
            turned = page.python(eye := f"{MIRRORED}.camera.eye.tolist()")
            until(page, lambda: do("answer = view.camera.eye.tolist()") == turned)
            relay.cut()
            page.page.get_by_text("out of reach").wait_for()
            do("boxes.color = 'blue'; boxes.remove(boxes.ids[:1])")
            relay.is_up = True
            shows([0, 0, 255])
            assert page.step(0)["instances_drawn"] == 2 and page.python(eye) == turned != [0, 0, 8]
            assert page.page.get_by_text("out of reach").count() == 0

            _, errors = process.communicate("boxes.color = 'white'\n", timeout=60)
            assert process.returncode == 0 and errors.count("Traceback") == 1
            page.page.get_by_text("its last picture").wait_for()
            shows([255, 255, 255])
            before = canvas.screenshot()
            canvas.press("ArrowUp")
            until(page, lambda: canvas.screenshot() != before)

            page.page.get_by_label("Reload resources").click()
            page.step(0)
            controls = [page.page.get_by_role(role, name=name) for role, name in CONTROLS]
            assert page.page.get_by_text("its last picture").is_visible()
            assert all(each.is_disabled() for each in controls)

            with running("-c", SCRIPT, str(port)) as process:
                assert ast.literal_eval(process.stdout.readline()) == url
                shows([255, 0, 0])
                assert page.page.get_by_text("its last picture").count() == 0
                assert all(each.is_enabled() for each in controls)
                assert do("answer = live.speed") == 1
                until(page, lambda: controls[1].input_value() == "1")


def test_a_script_that_ends_at_once_still_gets_the_picture_that_its_file_has(pages, assert_picture):
    sample = ROOT / "tests/unit/samples/version-1.mmscene"
    code = "import sys, manymesh as mm; mm.Scene.load(sys.argv[1]).show()"
    with running("-c", code, sample) as process:
        watching = pages.open(announced_url(process))
        assert process.wait(60) == 0
    watching.page.get_by_label("Hide the notice").click()
    watching.page.mouse.move(-1, -1)
    assert_picture(watching.screenshot(), pages.open(sample).screenshot())


def test_the_walkers_walk(pages):
    with running(ROOT / "docs/examples/walkers.py") as process:
        page = pages.open(announced_url(process))
        assert page.stats()["instances_drawn"] > 12
        bodies = f"{MIRRORED}.sets[1].link_position[:, 1].tolist()"
        start = page.python(bodies)
        until(page, lambda: abs(page.python(bodies)[0][0] - start[0][0]) > 0.05)
        assert all(0.2 < z < 0.5 for _, _, z in page.python(bodies))  # None has fallen.
        assert process.poll() is None
