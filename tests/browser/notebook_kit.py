"""A real JupyterLab and a real marimo, on loopback, with settings of their own."""

import base64
import contextlib
import io
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_S = 120
RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
SETUP = """
import os, time, numpy as np, trimesh, manymesh as mm

def box_scene(color):
    scene = mm.Scene(background="black")
    mesh = trimesh.creation.box()
    box = scene.add(mesh, position=[[0, 0, 0]], color=color, keys=["box"], unlit=True)
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 4))
    return scene, box

def follow_orders(box):
    "Keeps the kernel busy, and gives the box each colour that the test asks for."
    while not os.path.exists("stop"):
        box.color = next((each for each in ("blue", "lime") if os.path.exists(each)), "red")
        box.scale = 1 + 0.1 * np.sin(time.monotonic())
        time.sleep(0.02)
"""
# Counts the Pythons, the WebGL contexts, and the bytes that come through the kernel's channel.
WATCH = """
window.pythons = window.channelBytes = 0;
addEventListener("manymesh:boot", () => pythons++);
window.contexts = () => [...__driver.contexts].filter((gl) => !gl.isContextLost()).length;
window.WebSocket = class extends WebSocket {
  constructor(...values) {
    super(...values);
    this.addEventListener("message", ({ data }) => channelBytes += data.byteLength ?? data.length);
  }
};
"""


@contextlib.contextmanager
def server(folder, *arguments):
    """Runs `python -m ARGUMENTS --port N` in the folder, and yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    own = "JUPYTER_CONFIG JUPYTER_DATA JUPYTER_RUNTIME JUPYTERLAB_SETTINGS JUPYTERLAB_WORKSPACES"
    names = [
        *(f"{each}_DIR" for each in own.split()),
        "IPYTHONDIR",
        "XDG_CONFIG_HOME",
        "XDG_STATE_HOME",
    ]
    env = {name: str(folder / ".home" / name) for name in names} | {
        "PYTHONPATH": str(ROOT / "py_src")
    }
    command = [sys.executable, "-m", *arguments, "--port", str(port)]
    with (folder / "server.log").open("wb") as log:
        options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = psutil.Popen(command, cwd=folder, env=os.environ | env, **options)
    try:
        until(lambda: process.poll() is not None or _answers(port), "the server's start")
        assert process.poll() is None, (folder / "server.log").read_text()
        yield f"http://127.0.0.1:{port}/"
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def _answers(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def until(condition, what):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
        time.sleep(0.1)
    return found


def kept_colors(outputs):
    """In the middle of each picture among a cell's outputs."""
    pngs = (each["data"]["image/png"] for each in outputs if "image/png" in each.get("data", ()))
    images = (Image.open(io.BytesIO(base64.b64decode(each))).convert("RGB") for each in pngs)
    return [
        each.getpixel((each.width // 2, each.height // 2)) for each in images if each.width > 300
    ]


class Notebook:
    """An open notebook. Its browser can reach the notebook's server and nothing else."""

    def __init__(self, browser, url, path, folder):
        self.opened = browser.open("about:blank", size=(900, 700), init_script=WATCH)
        self.page, self.folder, self.elsewhere = self.opened.page, folder, []
        self.outputs = self.page.locator(".manymesh-output")
        self.page.route(re.compile(f"^(?!{re.escape(url)})http"), self._refuse)
        self.page.goto(url + path)

    def _refuse(self, route):
        self.elsewhere.append(route.request.url)
        route.abort()

    def middle(self, output):
        """Scrolls an output into sight, and returns where its middle is."""
        return output.evaluate(
            """(output) => {
              output.scrollIntoView({ block: "center" });
              const shown = output.querySelector("canvas") ?? output;
              const { x, y, width, height } = shown.getBoundingClientRect();
              return [x + width / 2, y + height / 2];
            }"""
        )

    def color(self, output):
        x, y = self.middle(output)
        png = self.page.screenshot(
            clip={"x": max(x, 0), "y": min(max(y, 0), 699), "width": 1, "height": 1}
        )
        return tuple(np.array(Image.open(io.BytesIO(png)))[0, 0, :3].tolist())

    def wait_for(self, output, color):
        try:
            until(lambda: self.color(output) == color, f"a box of colour {color}")
        except AssertionError as error:
            self.page.screenshot(path=self.folder / "failed.png")
            error.add_note("\n".join([f"See {self.folder}/failed.png", *self.opened.console[-20:]]))
            raise

    def drag(self, output, across_px):
        x, y = self.middle(output)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + across_px, y, steps=3)
        self.page.mouse.up()

    def check_that_it_animates(self, output):
        """While `follow_orders` runs."""
        for order, color in ("red", RED), ("lime", GREEN), ("blue", BLUE):
            (self.folder / order).touch()
            self.wait_for(output, color)
        (self.folder / "stop").touch()

    def count(self, name):
        return self.page.evaluate(name)


class Lab(Notebook):
    def ready(self):
        self.page.wait_for_function(
            """() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status
                 === "idle" """,
            polling=100,
        )

    def command(self, name):
        self.page.evaluate("async (name) => void (await jupyterapp.commands.execute(name))", name)

    def add(self, source):
        self.page.evaluate(
            """(source) => {
              const { content } = jupyterapp.shell.currentWidget;
              const metadata = { trusted: true };
              content.model.sharedModel.addCell({ cell_type: "code", source, metadata });
              content.activeCellIndex = content.widgets.length - 1;
            }""",
            source,
        )

    def go_to_last_cell(self):
        self.page.evaluate(
            """() => {
              const { content } = jupyterapp.shell.currentWidget;
              return content.scrollToItem(content.widgets.length - 1);
            }"""
        )

    def open(self, path, notebook):
        """Saves it as its author would, which makes it trusted, and opens it with a new kernel."""
        self.page.evaluate(
            """async ([path, content]) => {
              for (const cell of content.cells) cell.metadata.trusted = true;
              const file = { type: "notebook", format: "json", content };
              await jupyterapp.serviceManager.contents.save(path, file);
              jupyterapp.shell.currentWidget.dispose();
              await jupyterapp.commands.execute("docmanager:open", { path });
            }""",
            [path, notebook],
        )

    def start(self, source):
        """Runs a new last cell, and does not wait for it."""
        self.add(source)
        self.page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")

    def stored(self, text):
        """The outputs of the last cell that has that text, as they would be saved."""
        cells = self.page.evaluate("jupyterapp.shell.currentWidget.content.model.toJSON().cells")
        return [each for each in cells if text in each["source"]][-1]["outputs"]

    def run(self, source):
        """Returns what the cell printed."""
        self.add(source)
        self.command("notebook:run-cell")
        outputs = self.stored(source)
        assert not [each for each in outputs if each["output_type"] == "error"], outputs
        return "".join(each.get("text", "") for each in outputs).strip()


def set_in_lab(folder, plugin, **settings):
    path = folder / ".home/JUPYTERLAB_SETTINGS_DIR" / f"{plugin}.jupyterlab-settings"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def lab_server(folder):
    return server(
        folder,
        *(
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--expose-app-in-browser",
            "--ip=127.0.0.1",
        ),
        *("--IdentityProvider.token=", "--ServerApp.port_retries=0"),
        # It would ask the internet for news, updates and extensions.
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    )


def marimo_server(folder, name, mode="edit"):
    options = "--headless", "--no-token", "--no-sandbox", "--host=127.0.0.1"
    options += ("--skip-update-check",) * (mode == "edit")
    return server(folder, "marimo", mode, name, *options)
