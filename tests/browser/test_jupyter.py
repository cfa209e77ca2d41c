"""`scene.show()` in a real JupyterLab. The tests share one notebook, and each adds cells to it."""

import shutil

import pytest
from notebook_kit import BLUE, GREEN, RED, ROOT, SETUP, Lab, lab_server, set_in_lab, until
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
    lab.run("box.color = 'blue'; view.close(); box.color = 'red'")
    lab.wait_for(output, BLUE)


def test_twenty_views_share_a_python_and_only_those_in_sight_have_a_context(lab):
    lab.run("for n in range(20):\n    box_scene((1.0, 0.0, 0.0) if n else 'lime')[0].show()")
    views = lab.page.locator(".jp-CodeCell").last.locator(".manymesh-output")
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
    lab.page.evaluate(
        """() => {
          const { content } = jupyterapp.shell.currentWidget;
          return content.scrollToItem(content.widgets.length - 1);
        }"""
    )
    output = lab.page.locator(".jp-CodeCell").last.locator(".manymesh-output")
    lab.wait_for(output, RED)
    for name in ("lime", "blue", "stop"):
        (lab.folder / name).unlink()
    lab.start("last.show()\nfollow_orders(last_box)")
    lab.check_that_it_animates(output)
    assert RUNTIME_BYTES[0] < lab.count("channelBytes") < 2 * RUNTIME_BYTES[0]
