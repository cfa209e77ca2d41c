"""The `live` row: a scene in a native process, from `scene.show` and from viser."""

import json
import os
import random
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from statistics import median

from contest import OURS
from stage import HERE, SIZE_PX

sys.path.insert(0, str(HERE.parent))
from relay import Relay

VISER = "viser"
COUNT, FEW = 100_000, 1000
VENV = HERE / ".venv"  # viser needs other versions of some packages than the tests pin.
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
_MOVES_PER_TURN = 6


def install():
    pins, installed = HERE / "requirements.txt", VENV / "installed.txt"
    if not (installed.exists() and installed.read_bytes() == pins.read_bytes()):
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "-r", pins], check=True)
        installed.write_bytes(pins.read_bytes())


@contextmanager
def _process(engine):
    command = [PYTHON, HERE / "scenes/live_process.py", engine]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def call(*request):
            if request:
                print(json.dumps(request), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise RuntimeError(f"{engine}'s process has ended")
            return json.loads(answer)

        try:
            yield call(), call
        finally:
            process.kill()


@contextmanager
def _page(context, url):
    with closing(context.new_page()) as page:
        page.goto(url + "?ui=0")
        page.wait_for_function("live.uploadedMs.length", timeout=120_000)
        page.wait_for_timeout(1000)
        yield page


def _latency_ms(page, call, uploads):
    page.evaluate("live.uploadedMs.length = 0")
    page.wait_for_timeout(random.uniform(60, 77))  # At rest, and at any moment of a frame.
    if page.evaluate("live.uploadedMs.length"):
        raise RuntimeError("the page uploads positions that were not assigned")
    assigned_ms = call("move", COUNT)
    page.wait_for_function(f"live.uploadedMs.length >= {uploads}", polling=50)
    return page.evaluate(f"live.uploadedMs[{uploads - 1}]") - assigned_ms


def _bytes_per_move(context, url, call):
    """Through a relay, which would add to the times."""
    with closing(Relay(url)) as relay, _page(context, relay.url) as page:
        call("move", COUNT)
        page.wait_for_timeout(400)
        counts = {}
        for moved in COUNT, FEW:
            before = relay.bytes_to_page
            for _ in range(3):
                call("move", moved)
                page.wait_for_timeout(400)
            counts[moved] = (relay.bytes_to_page - before) // 3
        return counts


def measure(chromium, effort):
    """One page is open at a time, since viser's draws all the time and would slow the other."""
    install()
    engines = {}
    with ExitStack() as stack:
        context = chromium.new_context(viewport={"width": SIZE_PX[0], "height": SIZE_PX[1]})
        stack.callback(context.close)
        context.add_init_script(path=HERE / "live.js")
        for name, uploads in (OURS, 1), (VISER, 2):
            with _process(name) as (url, call):
                with _page(context, url) as page:
                    turns = range(_MOVES_PER_TURN * (1 + effort.rounds))
                    times_ms = [_latency_ms(page, call, uploads) for _ in turns][_MOVES_PER_TURN:]
                sent = _bytes_per_move(context, url, call)
                with _page(context, url):
                    loop_ms = call("loop", 1.0)
            engines[name] = {
                "latency_ms": median(times_ms),
                "worst_ms": max(times_ms),
                "loop_ms": loop_ms,
                "bytes_for_all": sent[COUNT],
                "bytes_for_few": sent[FEW],
            }
    return engines
