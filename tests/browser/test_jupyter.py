"""`scene.show()` in a real JupyterLab. The tests share one notebook, and each adds cells to it."""

import json
import re
import shutil

import nbconvert
import numpy as np
import pytest
from notebook_kit import (
    BLUE,
    GREEN,
    RED,
    ROOT,
    SETUP,
    Lab,
    kept_colors,
    lab_server,
    set_in_lab,
    until,
)
from PIL import Image

EXAMPLE = "warehouse.ipynb"
RUNTIME_BYTES = 8e6, 12e6


@pytest.fixture(scope="module")
def lab(manymesh_browser, tmp_path_factory):
    """Its first view comes from a cell that stays busy, while its kernel hears nothing."""
    folder = tmp_path_factory.mktemp("lab")
    for name in (EXAMPLE, "warehouse.csv"):
        shutil.copy(ROOT / "docs/examples" / name, folder)
    set_in_lab(folder, "@jupyter-widgets/jupyterlab-manager/plugin", saveState=True)
    set_in_lab(folder, "@jupyterlab/apputils-extension/notification", fetchNews="false")
    with lab_server(folder) as url:
        lab = Lab(manymesh_browser, url, f"lab/tree/{EXAMPLE}", folder)
        # anywidget's own two seconds run out in any stall. Each view has to work all the same.
        lab.opened.expect_errors(r"\[anywidget\] Failed to initialize model")
        with lab.opened:
            lab.ready()
            lab.run(SETUP)
            lab.start("first, first_box = box_scene('red')\nfirst.show()\nfollow_orders(first_box)")
            lab.check_that_it_animates(lab.outputs.last)
            yield lab
        assert not lab.elsewhere


def test_clicks_and_keys_run_in_the_kernel_and_a_closed_view_keeps_its_picture(lab):
    lab.run("""
clicked, box = box_scene("red")
keys = []
clicked.on_click(lambda hit: (keys.append(hit.key), setattr(box, "color", "lime")))
clicked.on_key(keys.append)
view = clicked.show()
view.wait()
view""")
    output = lab.page.locator(".jp-CodeCell", has_text="view.wait()").locator(".manymesh-output")
    lab.wait_for(output, RED)
    assert output.count() == 1

    lab.page.mouse.click(*lab.middle(output))

    lab.wait_for(output, GREEN)
    cells = lab.count("jupyterapp.shell.currentWidget.content.widgets.length")
    lab.page.keyboard.press("b")
    assert lab.count("jupyterapp.shell.currentWidget.content.widgets.length") == cells
    until(lambda: lab.run("print(keys)") == "['box', 'b']", "the key")
    output.get_by_label("Select, cut or measure").click()
    x, y = lab.middle(output)
    lab.page.mouse.move(x - 40, y + 40)
    lab.page.mouse.down()
    lab.page.mouse.move(x + 40, y + 40), lab.page.mouse.move(x, y - 40)
    lab.page.mouse.up()
    until(lambda: lab.run("print(box.selected.tolist())") == "[True]", "the selection")
    output.get_by_label("Put the tools away").click()
    lab.run("box.selected = False; box.color = 'blue'; view.close(); box.color = 'red'")
    lab.wait_for(output, BLUE)
    until(lambda: kept_colors(lab.stored("view.wait()")) == [BLUE], "the last picture")


def test_callbacks_replace_themselves_and_print_under_the_view_and_the_camera_is_read(lab):
    lab.run("""
habits, box = box_scene("red")
mm.live_params(tint=["red", "blue"])
habits.on_change(lambda name, value: setattr(box, "color", value))
view = habits.show()""")
    output = lab.page.locator(".jp-CodeCell", has_text="habits.show()").locator(".manymesh-output")
    lab.add(
        "habits.on_click(lambda hit: 1 / 0)\nhabits.on_click(lambda hit: print('hit', hit.key))"
    )
    for _ in range(3):
        lab.command("notebook:run-cell")
    lab.wait_for(output, RED)
    lab.page.mouse.click(*lab.middle(output))

    def printed():
        return "".join(each.get("text", "") for each in lab.stored("habits.show()"))

    until(lambda: "ZeroDivisionError" in printed(), "the traceback")
    assert printed().count("hit box") == printed().count("ZeroDivisionError") == 1

    output.get_by_label("Hide the error").click()
    output.get_by_label("tint").select_option("blue")
    lab.wait_for(output, BLUE)
    lab.drag(output, 60)
    turned = "print(view.camera.eye[0] < -1, round(view.camera.distance), habits.camera.eye[0])"
    until(lambda: lab.run(turned) == "True 4 0.0", "the viewer's camera")


def test_a_view_has_the_data_panel_and_its_lasso_selects_in_the_kernel(lab):
    lab.run("""
table = mm.Scene("black")
kinds = table.add_points([(0, 0, 0), (9, 0, 0)], size_px=60, data={"kind": ["oak", "ash"]})
kinds.color = "lime"
table.camera.look_at((0, 0, 0), eye=(0, 0, 4))
table.show();""")
    output = lab.outputs.last
    lab.wait_for(output, GREEN)
    panel = output.get_by_role("group", name="Data")
    panel.get_by_label("Colour by").select_option("kind")
    until(lambda: lab.color(output) not in (GREEN, (0, 0, 0)), "the colour of its kind")

    output.get_by_role("button", name="Select, cut or measure").click()
    corners = lab.middle(output) + 40 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
    lab.page.mouse.move(*corners[-1]), lab.page.mouse.down()
    for corner in corners:
        lab.page.mouse.move(*corner)
    lab.page.mouse.up()

    panel.get_by_text("1 selected").wait_for()
    until(lambda: lab.run("print(kinds.selected.tolist())") == "[True, False]", "the selection")


def test_a_view_recovers_from_a_stall_while_its_widget_loads(lab):
    lab.page.evaluate(
        """() => {
          const timeout = AbortSignal.timeout;
          AbortSignal.timeout = (ms) => {
            AbortSignal.timeout = timeout;
            const expiry = new AbortController();
            for (const end = Date.now() + ms + 500; Date.now() < end; );
            queueMicrotask(() => expiry.abort()); // A real timer would race with the widget's load.
            return expiry.signal;
          };
        }"""
    )
    lab.run("stalled, box = box_scene('lime')\nview = stalled.show()")
    lab.wait_for(lab.outputs.last, GREEN)
    assert lab.run("print(view._channel._carrier is view._channel.widget)") == "False"
    lab.run("box.color = 'blue'")
    lab.wait_for(lab.outputs.last, BLUE)


def test_twenty_views_share_a_python_and_only_those_in_sight_have_a_context(lab):
    lab.run("for n in range(20):\n    box_scene((1.0, 0.0, 0.0) if n else 'lime')[0].show()")
    views = lab.page.locator(".jp-CodeCell").last.locator(".manymesh-output")
    expected = [GREEN] + [RED] * 19
    until(lambda: kept_colors(lab.stored("range(20)")) == expected, "pictures of unseen views")
    assert lab.page.locator("img[alt='A 3D scene']:visible").count() == 0
    for number in range(20):
        lab.wait_for(views.nth(number), RED if number else GREEN)
    until(lambda: lab.count("contexts()") <= 3, "contexts to be given up")
    lab.wait_for(views.first, GREEN)
    assert lab.count("pythons") == 1
    lab.command("notebook:clear-cell-output")


def test_a_cell_that_is_run_fifty_times_leaves_one_view_and_one_scene(lab):
    lab.run("import gc, weakref\nmade = weakref.WeakSet()")
    lab.add("again, _box = box_scene('lime')\nmade.add(again)\nagain.show();")
    cell = lab.page.locator(".jp-CodeCell").last
    for _ in range(50):
        lab.command("notebook:run-cell")
        cell.locator(".manymesh-output").wait_for(state="attached")

    lab.wait_for(cell.locator(".manymesh-output"), GREEN)
    until(lambda: lab.count("contexts()") <= 2, "contexts to be given up")
    until(lambda: lab.run("gc.collect(); print(len(made))") == "1", "the old scenes to be freed")
    assert lab.count("pythons") == 1


def test_the_example_goes_from_a_table_to_a_file_and_a_cell_can_take_a_picture(lab):
    lab.page.evaluate(
        """() => {
          const { content } = jupyterapp.shell.currentWidget;
          content.activeCellIndex = content.widgets.findIndex((cell) =>
            cell.model.sharedModel.source.includes("def box_scene"));
        }"""
    )
    lab.command("notebook:run-all-above")
    assert (lab.folder / "warehouse.html").stat().st_size > RUNTIME_BYTES[0]

    lab.run("first.screenshot('first.png', size=(40, 30), scale=2, transparent=True)")
    picture = Image.open(lab.folder / "first.png")
    assert picture.size == (80, 60)
    assert (picture.getpixel((40, 30)), picture.getpixel((0, 0))[3]) == ((*BLUE, 255), 0)


def test_the_runtime_comes_once_for_each_page_and_is_not_saved(lab):
    assert RUNTIME_BYTES[0] < lab.count("channelBytes") < 2 * RUNTIME_BYTES[0]
    lab.run("last, last_box = box_scene('red')\nlast.show()")
    lab.wait_for(lab.outputs.last, RED)
    lab.command("docmanager:save")
    saved = (lab.folder / EXAMPLE).read_text(encoding="utf-8")
    assert '"stamp"' in saved and len(saved) < 2e6

    lab.page.reload()
    lab.ready()
    lab.go_to_last_cell()
    output = lab.page.locator(".jp-CodeCell").last.locator(".manymesh-output")
    lab.wait_for(output, RED)
    for name in ("lime", "blue", "stop"):
        (lab.folder / name).unlink()
    lab.start("last.show()\nfollow_orders(last_box)")
    lab.check_that_it_animates(output)
    assert RUNTIME_BYTES[0] < lab.count("channelBytes") < 2 * RUNTIME_BYTES[0]


def test_without_its_kernel_a_view_says_so_and_a_saved_notebook_shows_pictures(lab):
    lab.run("ending, _ = box_scene('lime')\nmm.page.button('Press')(print)\nending.show();")
    output = lab.outputs.last
    lab.wait_for(output, GREEN)
    until(lambda: kept_colors(lab.stored("ending.show()")) == [GREEN], "its picture")
    lab.command("docmanager:save")
    html, _ = nbconvert.HTMLExporter().from_filename(str(lab.folder / EXAMPLE))
    assert output.get_by_role("button", name="Press").is_enabled()

    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.restart()")
    note = output.get_by_text("Python does not answer")
    note.wait_for()
    assert output.get_by_role("button", name="Press").is_disabled()
    handle = output.element_handle()
    lab.page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(0)")
    canvas = "(each) => each.querySelector('canvas').getContext('webgl2').isContextLost()"
    until(lambda: handle.evaluate(canvas), "its context to be given up")
    lab.go_to_last_cell()
    lab.wait_for(output, GREEN)
    assert note.is_visible()

    def check_that_only_the_picture_shows():
        lab.wait_for(lab.page.locator("img[alt='A 3D scene']").last, GREEN)
        text = lab.page.locator("body").inner_text()
        assert not re.search(
            "Loading widget|model not found|Python does not answer|from Python", text
        )

    # With its widgets' state, as nbconvert --execute leaves it too, and then without.
    saved = json.loads((lab.folder / EXAMPLE).read_text(encoding="utf-8"))
    saved["cells"] = saved["cells"][-1:]
    for name, widget in ("with", lab.outputs), ("without", lab.page.get_by_text("model not found")):
        lab.open(f"{name}.ipynb", saved)
        saved["metadata"].pop("widgets", None)
        widget.wait_for(state="attached")
        check_that_only_the_picture_shows()
    lab.page.set_content(re.sub(r"<script\b.*?</script>", "", html, flags=re.S))
    check_that_only_the_picture_shows()
