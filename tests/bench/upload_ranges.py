"""Times the ways of sending scattered positions, in ms: main thread (and until the GPU is done).

The limits in render/retained/buffers.py come from this table.
"""

from manymesh.site.driver import Browser
from manymesh.site.site import Site, Subject

IN_THE_PAGE = """
import statistics, time
import js, numpy as np
from manymesh.render.draws.ranges import plan_ranges
from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.gl.webgl import WebGL
from manymesh.gpu.buffer import Buffer
from manymesh.gpu.device import Device
from manymesh.gpu.uploader import Uploader
from manymesh.render.draws.ranges import expand_runs

gl = WebGL(js.benchBridge)
COUNT, REPEATS = 100_000, 21
records, pixel = np.zeros((COUNT, 3), np.float32), np.zeros(4, np.uint8)
device = Device(CachedGL(gl))
uploader, buffer, staging = Uploader(device.gl), Buffer(device, records), Buffer(device, 0)

def by_ranges(rows, bridge, full_above=None, staged=False):
    ranges = plan_ranges(rows, COUNT, COUNT * 1000, bridge, full_above)
    if staged:
        packed = records.take(expand_runs(ranges) if bridge else rows, axis=0)
        uploader.scatter(staging, buffer, packed, ranges)
    else:
        uploader.write_ranges(buffer, records, ranges)

def by_points(rows):
    packed = np.empty((len(rows), 4), np.uint32)
    packed[:, :3], packed[:, 3] = records.view(np.uint32).take(rows, axis=0), rows
    gl.bindBuffer(C.COPY_WRITE_BUFFER, buffer.handle)
    gl.bindBuffer(C.ARRAY_BUFFER, staging.handle)
    gl.bufferData(C.ARRAY_BUFFER, packed, C.STREAM_DRAW)
    js.benchScatter(len(rows))
    device.gl.forget()

def cell(send, *arguments):
    main, whole = [], []
    for _ in range(REPEATS):
        start = time.perf_counter()
        send(*arguments)
        main.append(time.perf_counter() - start)
        gl.readPixels(0, 0, 1, 1, C.RGBA, C.UNSIGNED_BYTE, pixel)
        whole.append(time.perf_counter() - start)
    return f"{statistics.median(main) * 1e3:.2f} ({statistics.median(whole) * 1e3:.1f})"

records[[7, 99_999]] = (1, 2, 3), (4, 5, 6)
by_points(np.array([7, 99_999]))
gl.getBufferSubData(C.COPY_WRITE_BUFFER, 0, read := np.empty_like(records))
assert np.array_equal(read, records)

head = "| Dirty | Uploads | Uploads, K = 4 | Copies | Copies, K = 4 | Points | Whole buffer |"
lines = [head, "|---" * 7 + "|"]
for percent in 0.1, 1, 5, 12, 50:
    rows = np.sort(np.random.default_rng(0).permutation(COUNT)[: int(COUNT * percent / 100)])
    cells = [cell(by_ranges, rows, k, None, staged) for staged in (False, True) for k in (0, 4)]
    cells += cell(by_points, rows), cell(by_ranges, rows, 0, 0)
    lines.append(f"| {percent}% | {' | '.join(cells)} |")
"\\n".join(lines)
"""

NEW_CONTEXT = """async () => {
  const { createBridge } = await import("./bridge.js");
  const gl = document.createElement("canvas").getContext("webgl2");
  window.benchBridge = createBridge(gl, __driver.pyodide);

  // A scatter in a fixed number of calls: draws each word into a texture that mirrors the buffer,
  // and reads that back into the buffer, all on the GPU.
  const [WIDTH, HEIGHT] = [1000, 300];
  const program = gl.createProgram();
  for (const [kind, text] of [
    [gl.VERTEX_SHADER, `in uvec4 record; flat out uint word; void main() {
      int at = int(record.w) * 3 + gl_VertexID;
      vec2 texel = vec2(at % ${WIDTH}, at / ${WIDTH}) + 0.5;
      gl_Position = vec4(2.0 * texel / vec2(${WIDTH}, ${HEIGHT}) - 1.0, 0, 1);
      word = record[gl_VertexID]; gl_PointSize = 1.0; }`],
    [gl.FRAGMENT_SHADER, "flat in highp uint word; out highp uint o; void main() { o = word; }"],
  ]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, "#version 300 es\\n" + text);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  const [texture, target] = [gl.createTexture(), gl.createFramebuffer()];
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, 1, gl.R32UI, WIDTH, HEIGHT);
  gl.bindFramebuffer(gl.FRAMEBUFFER, target);
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  gl.viewport(0, 0, WIDTH, HEIGHT);
  gl.enableVertexAttribArray(0);
  gl.vertexAttribDivisor(0, 1);
  window.benchScatter = (count) => {
    gl.bindFramebuffer(gl.FRAMEBUFFER, target);
    gl.vertexAttribIPointer(0, 4, gl.UNSIGNED_INT, 0, 0);
    gl.drawArraysInstanced(gl.POINTS, 0, 3, count);
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, gl.getParameter(gl.COPY_WRITE_BUFFER_BINDING));
    gl.readPixels(0, 0, WIDTH, HEIGHT, gl.RED_INTEGER, gl.UNSIGNED_INT, 0);
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  };
}"""

if __name__ == "__main__":
    site = Site(Subject.named("cubes"))
    with Browser() as browser, browser.open(site, {"count": 1, "paused": 1, "ui": 0}) as page:
        page.ready()
        page.page.evaluate(NEW_CONTEXT)
        print(page.python(IN_THE_PAGE))
