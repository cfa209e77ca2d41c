"""Times scattered position uploads by bridge width and as one full upload, in the real page.

The renderer's BRIDGE_RECORDS and FULL_UPLOAD_ABOVE come from this table.
"""

from manymesh.cli.driver import Browser
from manymesh.cli.site import Site, Subject

IN_THE_PAGE = """
import statistics, time
import js, numpy as np
from manymesh.render.upload import plan_ranges
from manymesh.gl import constants as C
from manymesh.gl.webgl import WebGL

gl = WebGL(js.benchBridge)
COUNT, REPEATS = 100_000, 21
records, pixel = np.zeros((COUNT, 3), np.float32), np.zeros(4, np.uint8)
gl.bindBuffer(C.ARRAY_BUFFER, gl.createBuffer())
gl.bufferData(C.ARRAY_BUFFER, records.nbytes, C.DYNAMIC_DRAW)

def cell(rows, bridge, full_above):
    seconds = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        ranges = plan_ranges(rows, COUNT, COUNT * 1000, bridge, full_above)
        gl.bufferSubDataRanges(C.ARRAY_BUFFER, records, ranges * np.int32(12))
        seconds.append(time.perf_counter() - start)
        gl.readPixels(0, 0, 1, 1, C.RGBA, C.UNSIGNED_BYTE, pixel)
    return f"{statistics.median(seconds) * 1e3:.2f} ms, {ranges[:, 1].sum() / len(rows):.2f}x"

lines = ["| Dirty | No bridge | 4 | 16 | Full |", "|---|---|---|---|---|"]
for percent in 1, 3, 6, 12, 25, 50:
    rows = np.sort(np.random.default_rng(0).permutation(COUNT)[: COUNT * percent // 100])
    cells = [cell(rows, bridge, None) for bridge in (0, 4, 16)] + [cell(rows, 0, 0)]
    lines.append(f"| {percent}% | {' | '.join(cells)} |")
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
