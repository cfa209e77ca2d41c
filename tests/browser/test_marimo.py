"""`scene.show()` in a real marimo, which hears nothing while a cell runs."""

import textwrap

from notebook_kit import BLUE, GREEN, RED, SETUP, Notebook, marimo_server, until

CELLS = {
    "": SETUP + "return box_scene, follow_orders",
    "box_scene, follow_orders": """
first, first_box = box_scene("red")
first.show()
follow_orders(first_box)
""",
    "box_scene": """
second, second_box = box_scene("red")
second.on_click(lambda hit: setattr(second_box, "color", "lime"))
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

            run = page.locator(".marimo-cell").last.get_by_test_id("run-button").first
            for _ in range(2):
                page.mouse.click(*notebook.middle(second))
                notebook.wait_for(second, GREEN)
                page.keyboard.press("b")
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
