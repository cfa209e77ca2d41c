"""A smoke test in Firefox. Playwright cannot drive a stock one, so the page posts its result."""

import contextlib
import functools
import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from manymesh.site.export import export

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
SCRIPT = """
import numpy as np, trimesh, manymesh as mm

scene = mm.Scene(background="#0000ff")
xyz = np.stack([np.arange(-5, 6), np.zeros(11), np.zeros(11)], axis=1)
scene.add(trimesh.creation.box(), position=xyz, color="red", unlit=True)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 30))
"""
REPORT = """<script type="module">
  let result;
  try {
    while (!window.manymesh) await new Promise((done) => setTimeout(done, 50));
    await manymesh.ready;
    const gl = document.querySelector("canvas").getContext("webgl2");
    const pixel = (x, y) => {
      const rgba = new Uint8Array(4);
      const [width, height] = [gl.drawingBufferWidth, gl.drawingBufferHeight];
      gl.readPixels(x * width, y * height, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
      return [...rgba.slice(0, 3)];
    };
    await manymesh.step(1);
    const [centre, corner] = [pixel(0.5, 0.5), pixel(0, 0)];
    result = { centre, corner, glError: gl.getError(), stats: manymesh.stats() };
  } catch (error) {
    result = { error: String(error) };
  }
  fetch("result", { method: "POST", body: JSON.stringify(result) });
</script>"""
# Keeps a new profile from calling home.
PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "termsofuse.bypassNotification": True,
}


# Headless Firefox has no WebGL2, hence the virtual screen.
@pytest.mark.skipif(not (FIREFOX and shutil.which("xvfb-run")), reason="needs Firefox and xvfb-run")
def test_an_exported_scene_draws_in_firefox(tmp_path):
    for name in ("project", "profile"):
        (tmp_path / name).mkdir()
    (tmp_path / "project/scene.py").write_text(SCRIPT)
    export(tmp_path / "project/scene.py", tmp_path / "site")
    with (tmp_path / "site/index.html").open("a") as page:
        page.write(REPORT)
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items()]
    (tmp_path / "profile/user.js").write_text("".join(lines))
    results = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    handler = functools.partial(Handler, directory=tmp_path)
    with contextlib.ExitStack() as cleanup:
        host = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=host.serve_forever, daemon=True).start()
        cleanup.callback(host.shutdown)
        url = f"http://127.0.0.1:{host.server_port}/site/?paused=1"
        command = ["xvfb-run", "-a", FIREFOX, "--no-remote", "--profile", tmp_path / "profile", url]
        firefox = cleanup.enter_context(subprocess.Popen(command, start_new_session=True))
        cleanup.callback(os.killpg, firefox.pid, signal.SIGTERM)
        result = results.get(timeout=180)

    assert "error" not in result, result
    assert (result["centre"], result["corner"]) == ([255, 0, 0], [0, 0, 255])
    assert (result["stats"]["instances_drawn"], result["glError"]) == (11, 0)
