"""Smoke tests in Firefox and WebKit. Playwright cannot drive stock ones, so the page reports."""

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
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from manymesh.site.export import export, export_page

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
WEBKIT = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
SCRIPT = """
import numpy as np, trimesh, manymesh as mm
from manymesh.formats.steps import note_heavy_work

note_heavy_work()  # So that a browser which can do so pauses within this load and its first frame.
scene = mm.Scene(background="#0000ff")
xyz = np.stack([np.arange(-5, 6), np.zeros(11), np.zeros(11)], axis=1)
scene.add(trimesh.creation.box(), position=xyz, color="red", unlit=True)

# Opaque materials show the colour under an alpha of 0; the second image has to be resized.
corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
card = mm.Mesh(corners, [[0, 1, 2], [0, 2, 3]], uvs=corners[:, :2] / 2 + 0.5)
small, large = mm.load_texture("small.png"), mm.load_texture("large.png")
for y, texture in (7, small), (-7, (small, large)):
    material = mm.Material(texture=texture, light_mode="unlit")
    scene.add(card, position=(0, y, 0), scale=3, material=material)
# Firefox has no multi-draw, so these take the table of single draws.
shapes = [trimesh.creation.box(), trimesh.creation.box((2, 4, 1))]
scene.add(shapes, position=[(-8, 7, 0), (8, 0, 0)], color=["white", "lime"], unlit=True)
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
    const listed = pixel(0.5 + (0.286 * gl.drawingBufferHeight) / gl.drawingBufferWidth, 0.55);
    const [centre, corner] = [pixel(0.5, 0.5), pixel(0, 0)];
    const cards = [0.78, 0.72, 0.28, 0.22].map((y) => pixel(0.5, y));
    result = { listed, centre, corner, cards, glError: gl.getError(), stats: manymesh.stats() };
  } catch (error) {
    result = { error: String(error) };
  }
  fetch("BASE/result", { method: "POST", mode: "no-cors", body: JSON.stringify(result) });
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


def firefox(profile):
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    return FIREFOX and [FIREFOX, "--no-remote", "--profile", profile]


def webkit(profile):
    return WEBKIT and [WEBKIT, "--enable-webgl=true"]


@pytest.fixture(scope="module")
def www(tmp_path_factory):
    project, www = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("www")
    (project / "scene.py").write_text(SCRIPT)
    for name, side in ("small.png", 16), ("large.png", 64):
        image = Image.new("RGBA", (side, side), (0, 255, 0, 0))
        image.paste((255, 255, 0, 255), (0, 0, side, side // 2))  # Where v is below a half.
        image.save(project / name)
    export(project / "scene.py", www / "site")
    export_page(project / "scene.py", www / "one.html")
    assert (www / "one.html").stat().st_size < 15_000_000
    return www


@pytest.mark.parametrize(
    ("browser", "name"),
    [(firefox, "site/index.html"), (webkit, "site/index.html"), (webkit, "one.html")],
)
def test_an_exported_scene_draws(browser, name, www, tmp_path):
    program = browser(tmp_path)
    # Headless, they have no WebGL2, hence the virtual screen.
    if not (program and shutil.which("xvfb-run")):
        pytest.skip(f"needs {browser.__name__} and xvfb-run")
    results = queue.Queue()

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    handler = functools.partial(Handler, directory=www)
    with contextlib.ExitStack() as cleanup:
        host = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=host.serve_forever, daemon=True).start()
        cleanup.callback(host.shutdown)
        base, page = f"http://127.0.0.1:{host.server_port}/", (www / name).with_stem(tmp_path.name)
        page.write_bytes((www / name).read_bytes() + REPORT.replace("BASE/", base).encode())
        url = page.as_uri() if name == "one.html" else f"{base}site/{page.name}?paused=1"
        command, env = ["xvfb-run", "-a", *program, url], {**os.environ, "HOME": str(tmp_path)}
        process = cleanup.enter_context(subprocess.Popen(command, env=env, start_new_session=True))
        cleanup.callback(os.killpg, process.pid, signal.SIGTERM)
        result = results.get(timeout=180)

    assert "error" not in result, result
    assert (result["centre"], result["corner"]) == ([255, 0, 0], [0, 0, 255])
    assert (result["stats"]["instances_drawn"], result["glError"]) == (15, 0)
    assert result["listed"] == [0, 255, 0]
    assert np.allclose(result["cards"], [[0, 255, 0], [255, 255, 0]] * 2, atol=4)  # Resampled.
