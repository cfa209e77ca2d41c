"""Times the ways of sending scattered positions, in ms: main thread (and until the GPU is done).

The limits in render/retained/buffers.py come from this table.
"""

from manymesh.site.driver import Browser
from manymesh.site.site import Site, Subject

IN_THE_PAGE = """
import statistics, time
import js, numpy as np
from manymesh.render.upload.pending import plan_ranges
from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gl.webgl import WebGL
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.uploader import Uploader
from manymesh.render.upload.pending import expand_runs

gl = WebGL(js.benchBridge)
COUNT, REPEATS = 100_000, 21
records, pixel = np.zeros((COUNT, 3), np.float32), np.zeros(4, np.uint8)
device = Device(CachedGL(gl))
uploader, buffer, staging = Uploader(device.gl), Buffer(device, records), Buffer(device, 0)

def cell(rows, bridge, full_above=None, staged=False):
    main, whole = [], []
    for _ in range(REPEATS):
        start = time.perf_counter()
        ranges = plan_ranges(rows, COUNT, COUNT * 1000, bridge, full_above)
        if staged:
            packed = records.take(expand_runs(ranges) if bridge else rows, axis=0)
            uploader.scatter(staging, buffer, packed, ranges)
        else:
            uploader.write_ranges(buffer, records, ranges)
        main.append(time.perf_counter() - start)
        gl.readPixels(0, 0, 1, 1, C.RGBA, C.UNSIGNED_BYTE, pixel)
        whole.append(time.perf_counter() - start)
    return f"{statistics.median(main) * 1e3:.2f} ({statistics.median(whole) * 1e3:.1f})"

lines = ["| Dirty | Uploads | Uploads, K = 4 | Copies | Copies, K = 4 | Full |", "|---" * 6 + "|"]
for percent in 0.1, 1, 5, 12, 50:
    rows = np.sort(np.random.default_rng(0).permutation(COUNT)[: int(COUNT * percent / 100)])
    cells = [cell(rows, bridge, staged=staged) for staged in (False, True) for bridge in (0, 4)]
    lines.append(f"| {percent}% | {' | '.join(cells)} | {cell(rows, 0, 0)} |")
"\\n".join(lines)
"""

NEW_CONTEXT = """async () => {
  const { createBridge } = await import("./bridge.js");
  const context = document.createElement("canvas").getContext("webgl2");
  window.benchBridge = createBridge(context, __driver.pyodide);
}"""

if __name__ == "__main__":
    site = Site(Subject.named("cubes"))
    with Browser() as browser, browser.open(site, {"count": 1, "paused": 1, "ui": 0}) as page:
        page.ready()
        page.page.evaluate(NEW_CONTEXT)
        print(page.python(IN_THE_PAGE))
