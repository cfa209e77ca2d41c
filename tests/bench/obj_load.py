"""Times a large OBJ's load in the page's Python, beside trimesh's.

    python tests/bench/obj_load.py [--triangles 100000 1000000] [--runs 3]

Each load gets a fresh page, and imports are left out. The heap never shrinks, so its growth is the
load's peak memory. trimesh runs with process=False, its fastest way, and works out no normals.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np

from manymesh.site.driver import Browser
from manymesh.site.server import serving
from manymesh.site.site import Site, Subject

PAGE = b"""<!doctype html><link rel="icon" href="data:,"><script type="module">
import { boot } from "./boot.js";
window.manymesh = { ready: boot({}).then(({ pyodide }) => { window.pyodide = pyodide; }) };
</script>"""

# Each reader's imports, and a load that notes the time at each chance to paint.
READERS = {
    "manymesh": (
        "import manymesh.formats.obj.read\n"
        "from manymesh.formats.files import FileSet\n"
        "from manymesh.formats.readers import read_model",
        "for _ in read_model(FileSet.folder('/scene'), name): times.append(time.perf_counter())",
    ),
    "trimesh": ("import trimesh", "trimesh.load_scene('/scene/' + name, process=False)"),
}
PREPARE = """
import time
{imports}
with open('/scene/' + name, 'rb') as file: file.read(1)  # Downloads it.
"""


def write_terrain(path, triangles, with_uvs_and_normals):
    side = math.ceil((triangles / 2) ** 0.5) + 1
    x, z = np.indices((side, side)).reshape(2, -1) / (side - 1)
    points = np.column_stack([x, np.sin(9 * x) * np.cos(7 * z) / 9, z]) * 100
    cells = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1) + 1
    faces = (cells + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)
    with path.open("w") as file:
        np.savetxt(file, points, "v %.6f %.6f %.6f")
        if with_uvs_and_normals:
            np.savetxt(file, np.column_stack([x, z]), "vt %.6f %.6f")
            np.savetxt(file, np.column_stack([x / 9, x * 0 + 1, z / 9]), "vn %.4f %.4f %.4f")
            np.savetxt(file, faces.repeat(3, axis=1), "f" + " %d/%d/%d" * 3)
        else:
            np.savetxt(file, faces, "f %d %d %d")


def measure(browser, url, name, reader):
    """Seconds in all, of the longest step and of main-thread CPU; and MiB of heap growth."""
    imports, load = READERS[reader]
    with browser.open(url, path="bare.html") as page:
        page.ready().python(PREPARE.format(imports=imports), name=name)
        devtools = page.page.context.new_cdp_session(page.page)
        devtools.send("Performance.enable")

        def used():
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            cpu_s = next(each["value"] for each in metrics if each["name"] == "ThreadTime")
            return np.array([cpu_s, page.page.evaluate("pyodide._module.HEAPU8.length") / 2**20])

        before = used()
        times = page.python(f"times = [time.perf_counter()]\n{load}\n[*times, time.perf_counter()]")
        return times[-1] - times[0], np.diff(times).max(), *(used() - before)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triangles", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Triangles | Faces | File MB | Reader | Wall s | Longest step s | CPU s | Heap MiB |")
    print("|-|-|-|-|-|-|-|-|")
    with tempfile.TemporaryDirectory() as folder, Browser() as browser:
        path = Path(folder, "terrain.obj")
        for faces in ("v", "v/vt/vn"):
            for triangles in options.triangles:
                write_terrain(path, triangles, faces != "v")
                with serving(Site(Subject.named(path), more_files={"bare.html": PAGE})) as url:
                    # The readers take turns, so that a busy spell slows both.
                    runs = [
                        [measure(browser, url, path.name, reader) for reader in READERS]
                        for _ in range(options.runs)
                    ]
                case = f"| {triangles:,} | `{faces}` | {path.stat().st_size / 1e6:.0f}"
                for reader, medians in zip(READERS, np.median(runs, axis=0), strict=True):
                    cells = "{:.2f} | {:.2f} | {:.2f} | {:.0f}".format(*medians)
                    print(f"{case} | {reader} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
