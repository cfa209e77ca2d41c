"""The `opening` row: ever larger sets open in a page, from a script, a file and `show`."""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import trimesh
from contest import FULL
from stage import HERE, SIZE_PX

from manymesh.app.script import run_script
from manymesh.site.server import serving
from manymesh.site.site import Site, Subject

SCRIPT = HERE / "scenes/opening_workload.py"
WAYS = "script", "file", "show"
SMALLER = [("points", count, "script") for count in (100_000, 1_000_000, 10_000_000)]
LARGEST = [(*each, way) for each in (("points", 30_000_000), ("boxes", 10_000_000)) for way in WAYS]
MESHES = [("triangles", 2_000_000, "PLY"), ("triangles", 2_000_000, "STL")]
_OUTCOME = "opening.result() ?? document.querySelector('.mm-error:not([hidden])')?.textContent"


def measure(chromium, effort):
    quick = [("points", 1_000_000, way) for way in WAYS]
    cases = SMALLER + LARGEST + MESHES if effort is FULL else quick
    return {"cases": [_opened(chromium, *case) for case in cases]}


def _opened(chromium, kind, count, way):
    with ExitStack() as stack:
        url, file_bytes = _offered(stack, {"kind": kind, "count": count}, way)
        context = chromium.new_context(viewport={"width": SIZE_PX[0], "height": SIZE_PX[1]})
        stack.callback(context.close)
        context.add_init_script(path=HERE / "opening.js")
        (page := context.new_page()).goto(url)
        seen = page.wait_for_function(_OUTCOME, polling=500, timeout=600_000).json_value()
    if isinstance(seen, str):
        raise RuntimeError(f"{count:,} {kind} from {way}: {seen}")
    return {"kind": kind, "count": count, "way": way, "file_bytes": file_bytes, **_times(seen)}


def _offered(stack, values, way):
    """The address of a page that shows the scene, and the size of its file if it has one."""
    if way == "script":
        base = stack.enter_context(serving(Site(Subject.named(SCRIPT))))
        return base + "?kind={kind}&count={count}".format(**values), 0
    if way == "show":
        view = run_script(SCRIPT, values).scene.show(open=False)
        return stack.enter_context(closing(view)).url, 0
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    if way == "file":
        run_script(SCRIPT, values).scene.save(path := folder / "survey.mmscene")
    else:
        _hills(values["count"]).export(path := folder / f"hills.{way.lower()}")
    return stack.enter_context(serving(Site(Subject.named(path)))), path.stat().st_size


def _hills(triangles):
    side = round((triangles / 2) ** 0.5) + 1
    x, z = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = np.add(corners, [0, 1, side, 1, side + 1, side]).reshape(-1, 3)
    heights = 0.1 * np.sin(9 * x) * np.cos(7 * z)
    return trimesh.Trimesh(np.column_stack([x, heights, z]), faces, process=False)


def _times(seen):
    """They count from when Python has started, or a script has made its arrays."""
    moments = seen["moments"]
    start_ms = moments.get("arrays", moments["python"])
    # What a script does in one go is its own affair, as is the task in which Python starts.
    own_ms = moments.get("script") or next(b for _, b in seen["freezes"] if b > start_ms)
    return {
        "draft_ms": moments["draft"] - start_ms,
        "all_ms": moments["all"] - start_ms,
        "freeze_ms": max(stop - max(start, own_ms) for start, stop in seen["freezes"]),
        "stall_ms": max(stop - max(start, own_ms) for start, stop in seen["stalls"]),
        "heap_bytes": seen["heapBytes"],
    }
