"""`scene.show()` in a real marimo, which hears nothing while a cell runs."""

import textwrap

from notebook_kit import BLUE, GREEN, RED, ROOT, SETUP, Notebook, marimo_server, until

CELLS = {
    "": SETUP + "return box_scene, follow_orders",
    "box_scene, follow_orders": """
first, first_box = box_scene("red")
first.show()
follow_orders(first_box)
""",
    "mm": """
first, second
mm.page.note("Whose", "is this?")
""",
    "box_scene": """
second, second_box = box_scene("red")
second.on_click(lambda hit: setattr(second_box, "color", "lime"))
second.on_key(lambda key: print("heard", key))
second.on_key(lambda key: 1 / 0)
second.show()
""",
}
RUNTIME_BYTES = 11e6  # At least, in base 64.


def test_views_animate_answer_run_again_and_survive_a_reload(manymesh_browser, tmp_path):
    cells = (
        f"@app.cell\ndef _({uses}):{textwrap.indent(code, '    ')}\n"
        for uses, code in CELLS.items()
    )
    (tmp_path / "boxes.py").write_text("import marimo\napp = marimo.App()\n" + "".join(cells))
    (tmp_path / ".marimo.toml").write_text("[runtime]\nauto_instantiate = true\n")

    with marimo_server(tmp_path, "boxes.py") as url:
        notebook = Notebook(manymesh_browser, url, "", tmp_path)
        with notebook.opened:
            page, first, second = notebook.page, notebook.outputs.nth(0), notebook.outputs.nth(1)
            notebook.check_that_it_animates(first)
            notebook.wait_for(second, RED)
            assert notebook.outputs.count() == 2
            page.get_by_test_id("console-output-area").get_by_text("Write scene.page").wait_for()

            run = page.locator(".marimo-cell").last.get_by_test_id("run-button").first
            for _ in range(2):
                page.mouse.click(*notebook.middle(second))
                notebook.wait_for(second, GREEN)
                page.keyboard.press("b")
                console = page.locator(".marimo-cell").last.get_by_test_id("console-output-area")
                for text in "heard b", "ZeroDivisionError":
                    console.get_by_text(text).wait_for()
                run.dispatch_event("click")
                notebook.wait_for(second, RED)
            until(lambda: notebook.count("contexts()") <= 2, "contexts to be given up")
            assert notebook.count("pythons") == 1
            assert page.locator(".marimo-cell").count() == len(CELLS)
            assert RUNTIME_BYTES < notebook.count("channelBytes") < 2 * RUNTIME_BYTES

            page.reload()
            notebook.wait_for(first, BLUE)
            notebook.wait_for(second, RED)
            assert RUNTIME_BYTES < notebook.count("channelBytes") < 2 * RUNTIME_BYTES
        assert not notebook.elsewhere


# Cells to add to the example.
VISITOR = """
@app.cell
def _(mm, mo, scene):
    scene
    mm.page.note("Visitor", "I am " + mo.query_params()["name"])
    return

@app.cell
def _(mo):
    ask = mo.ui.button(label="Ask")
    ask
    return (ask,)

@app.cell
def _(ask, mo, view):
    ask
    mo.md(f"Eye at {view.camera.eye.round(2).tolist()}")
    return
"""


def test_the_example_keeps_its_camera_and_each_visitor_has_a_page_of_their_own(
    manymesh_browser, tmp_path
):
    source = (ROOT / "docs/examples/spiral_marimo.py").read_text(encoding="utf-8")
    source = source.replace("scene.show()])", "view := scene.show()])")
    (tmp_path / "app.py").write_text(source.replace("\nif __name__", VISITOR + "\nif __name__"))

    with marimo_server(tmp_path, "app.py", "run") as url:
        notebook = Notebook(manymesh_browser, url, "?name=Ann", tmp_path)
        with notebook.opened:
            page, output = notebook.page, notebook.outputs.first
            output.get_by_text("I am Ann").wait_for()

            def eye():
                page.get_by_role("button", name="Ask").click()
                page.wait_for_timeout(300)
                return page.get_by_text("Eye at").inner_text()

            until(lambda: "2.4" not in eye(), "the view that frames the scene")
            framed = eye()
            notebook.drag(output, 150)
            until(lambda: eye() != framed, "the viewer's camera")
            turned, canvas = eye(), output.locator("canvas").element_handle()

            slider = page.get_by_role("slider")
            slider.hover()
            box = slider.bounding_box()
            page.mouse.down()
            page.mouse.move(box["x"] + 30, box["y"])
            until(lambda: not canvas.evaluate("(each) => each.isConnected"), "the cell's next run")
            page.wait_for_timeout(500)
            page.mouse.move(box["x"] + 300, box["y"], steps=3)  # The drag has survived that run.
            page.mouse.up()
            assert slider.get_attribute("aria-valuenow") == "20"
            output.get_by_text("I am Ann").wait_for()
            page.wait_for_timeout(500)  # A view tells its camera five times a second.
            assert eye() == turned

            other = page.context.new_page()
            other.goto(url + "?name=Bob")
            other.get_by_text("I am Bob").wait_for()
            assert page.get_by_text("I am").all_inner_texts() == ["I am Ann"]
