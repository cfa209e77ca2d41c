"""Hosts that cannot be run here, stood in for by a real kernel and what is known of them."""

import collections
import contextlib
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import nbclient
import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from notebook_kit import BLUE, GREEN, RED, ROOT, SETUP, kept_colors, until
from PIL import Image
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

MOST_MESSAGE_BYTES = 1e6  # Colab's, which is well below a kernel gateway's.
MOST_WAITING_BYTES = 4e6  # Of buffers, while the relay turns them into JSON.
# As in Colab, the output has a frame and an origin of its own, which misses what came before it.
FRAME = """<body style="margin: 0"><script type="module">
const socket = new WebSocket(`ws://${location.host}/relay`);
const listeners = [];
socket.onmessage = async ({ data }) => {
  const { state, content, buffers } = JSON.parse(data);
  const views = buffers.map((each) => new DataView(Uint8Array.from(each).buffer));
  if (!state) return listeners.forEach((listener) => listener(content, views));
  const model = {
    get: (name) => state[name],
    on: (name, listener) => name === "msg:custom" && listeners.push(listener),
    send: (message) => socket.send(JSON.stringify(message)),
  };
  const source = new Blob([state._esm], { type: "text/javascript" });
  const widget = (await import(URL.createObjectURL(source))).default();
  widget.initialize({ model });
  widget.render({ model, el: document.body });
};
</script>"""


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    for name in "IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR":
        monkeypatch.setenv(name, str(tmp_path / name))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "py_src"))
    monkeypatch.setenv("BROWSER", "true")


@pytest.fixture
def kernel(tmp_path):
    """It lives on a thread, since its client cannot share one with Playwright's event loop."""
    with ThreadPoolExecutor(1) as thread:
        manager, client = thread.submit(start_new_kernel, cwd=tmp_path).result()

        def run(code):
            outputs = []
            options = {"output_hook": outputs.append, "timeout": 120, "allow_stdin": True}
            reply = thread.submit(client.execute_interactive, code, **options).result()
            assert reply["content"]["status"] == "ok", reply["content"]
            return outputs

        yield client, run
        client.stop_channels()
        thread.submit(manager.shutdown_kernel, now=True).result()


class Relay:
    """Carries one widget's messages as VS Code does, with bytes as arrays of numbers."""

    def __init__(self, client, opening):
        self.largest_bytes = self.most_waiting_bytes = 0
        self.is_up = True
        self._client, self._opening = client, opening["content"]

    def answer(self, connection, request):
        if request.path == "/relay":
            return None
        address = f"http://localhost:{connection.local_address[1]}/frame"
        frame = f'<iframe src="{address}" width=800 height=500 style="border: 0"></iframe>'
        response = connection.respond(200, FRAME if request.path == "/frame" else frame)
        del response.headers["Content-Type"]
        response.headers["Content-Type"] = "text/html"
        return response

    def carry(self, page):
        client, waiting = self._client, collections.deque()
        page.send(json.dumps({"state": self._opening["data"]["state"], "buffers": []}))
        with contextlib.suppress(ConnectionClosed):
            while True:
                with contextlib.suppress(TimeoutError):
                    data = {"method": "custom", "content": json.loads(page.recv(0.002))}
                    content = {"comm_id": self._opening["comm_id"], "data": data}
                    client.shell_channel.send(client.session.msg("comm_msg", content))
                while client.iopub_channel.msg_ready():
                    if (message := client.iopub_channel.get_msg())["msg_type"] == "comm_msg":
                        waiting.append(message)
                waiting_bytes = sum(len(each) for one in waiting for each in one["buffers"])
                self.most_waiting_bytes = max(self.most_waiting_bytes, waiting_bytes)
                if waiting and self.is_up:
                    message = waiting.popleft()
                    buffers = [list(bytes(each)) for each in message["buffers"]]
                    told = {"content": message["content"]["data"]["content"], "buffers": buffers}
                    text = json.dumps(told, separators=(",", ":"))
                    self.largest_bytes = max(self.largest_bytes, len(text))
                    if len(text) <= MOST_MESSAGE_BYTES:
                        page.send(text)


def test_a_large_scene_reaches_a_frame_of_its_own_through_a_narrow_relay(
    manymesh_browser, kernel, tmp_path
):
    client, run = kernel
    outputs = run(f"""{SETUP}
scene, box = box_scene("red")
scene.add_points(np.random.rand(500_000, 3)).shown = False  # 12 MB
colors = ["blue", "lime"]
scene.on_click(lambda hit: setattr(box, "color", colors.pop()))
scene.show();""")
    opened = (each for each in outputs if each["msg_type"] == "comm_open")
    relay = Relay(
        client, next(each for each in opened if "_esm" in each["content"]["data"]["state"])
    )
    with serve(
        relay.carry, "127.0.0.1", 0, process_request=relay.answer, compression=None
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.socket.getsockname()[1]}/"
        with manymesh_browser.open(url, size=(900, 700)) as opened:
            canvas = opened.page.frame_locator("iframe").locator("canvas")
            canvas.wait_for()

            def shows(color):
                png = opened.page.screenshot(clip={"x": 400, "y": 220, "width": 1, "height": 1})
                return Image.open(io.BytesIO(png)).getpixel((0, 0))[:3] == color

            until(lambda: shows(RED), "the box")
            canvas.click()
            until(lambda: shows(GREEN), "the click")

            relay.is_up = False
            note = opened.page.frame_locator("iframe").get_by_text("Python does not answer")
            note.wait_for()
            relay.is_up = True
            note.wait_for(state="hidden")
            canvas.click()
            until(lambda: shows(BLUE), "a click once the kernel is back")
    assert 1e5 < relay.largest_bytes <= MOST_MESSAGE_BYTES
    assert relay.most_waiting_bytes <= MOST_WAITING_BYTES


def test_a_busy_kernel_keeps_to_its_pace_and_gives_signs_of_life(kernel):
    _, run = kernel
    outputs = run(f"""{SETUP}
view = box_scene("red")[0].show()
while view._post.has_mail(view):
    time.sleep(0.1)
time.sleep(3)""")
    sent = [each for each in outputs if each["msg_type"] == "comm_msg"]
    opened, total_bytes = next(each for each in outputs if each["msg_type"] == "comm_open"), 0
    for message in sent:
        total_bytes += sum(map(len, message["buffers"]))
        since = message["header"]["date"] - opened["header"]["date"]
        assert total_bytes <= 2e6 + 4e6 * since.total_seconds()
    kinds = {each["content"]["data"]["content"]["kind"] for each in sent}
    assert kinds == {"runtime", "packet", "alive"} and total_bytes > 8e6


def test_where_no_widget_can_show_it_opens_a_tab_or_says_what_to_do(kernel):
    _, run = kernel

    def text_of(code):
        contents = [each["content"] for each in run(code)]
        return "".join(c.get("text") or c.get("data", {}).get("text/plain", "") for c in contents)

    run(SETUP + "import sys\nshow = lambda: box_scene('red')[0].show().wait()")
    assert "In a console, scene.show(port=8123) opens a tab" in text_of("show()")

    without = text_of("kept, sys.modules['anywidget'] = sys.modules['anywidget'], None\nshow()")
    assert "pip install anywidget" in without and "http://127.0.0.1" in without

    spyder = text_of("""
sys.modules["anywidget"] = kept
type(get_ipython()).__module__ = "spyder_kernels.console.shell"
show()""")
    assert "http://127.0.0.1" in spyder and "anywidget" not in spyder


def test_a_notebook_that_is_run_without_a_page_gets_pictures_or_is_told_how(tmp_path):
    sources = [
        SETUP,
        "scene, box = box_scene('red')\nscene.show()\nbox.color = 'blue'",
        "import sys\nsys.modules['playwright.sync_api'] = None\nscene.show()",
        "sys.modules['anywidget'] = None\nscene.show().wait()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    client = nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    with ThreadPoolExecutor(1) as thread:
        thread.submit(client.execute).result()

    assert kept_colors(notebook.cells[1].outputs) == [BLUE]
    for cell in notebook.cells[2:]:
        assert "`browser` extra" in cell.outputs[-1].data["text/plain"]
    assert len(nbformat.writes(notebook)) < 200_000
