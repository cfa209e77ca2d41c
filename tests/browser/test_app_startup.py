"""What the page says when it cannot start."""

import pytest
from app_scenes import BESIDE, RED, SCRIPT, color_at, query
from playwright.sync_api import expect

from manymesh.site.driver import PageError

expect.set_options(timeout=60_000)


def refusal(page):
    """The message that `ready` rejects with, which must be the one on show."""
    with pytest.raises(PageError) as raised:
        page.ready()
    shown = page.page.get_by_role("alert").locator("pre")
    expect(shown).to_be_visible()
    assert shown.text_content() == str(raised.value)
    expect(page.page.get_by_role("progressbar")).to_be_hidden()
    return str(raised.value)


def test_without_webgl2(pages):
    script = "HTMLCanvasElement.prototype.getContext = () => null;"
    assert "needs WebGL2" in refusal(pages.open("cubes", wait=False, init_script=script))


def test_a_failed_download(pages):
    page = pages.open("cubes", wait=False, files={"runtime/numpy.pack": b"not what it should be"})
    assert "Could not download" in refusal(page)


def test_a_bad_value_stays_text_and_a_mended_script_starts(pages):
    page = pages.script(SCRIPT, {"count": "<i>"}, beside=BESIDE, wait=False, live=True)
    assert refusal(page) == "count must be a whole number from 0 to 3; got '<i>'"
    assert "count must be" in page.page.evaluate("manymesh.step(1).catch(String)")
    assert page.page.locator("i").count() == 0

    late = "scene.on_frame(lambda t, dt: 1 / (t < 0.1))"
    (page.folder / "scene.py").write_text(
        SCRIPT.replace("mm.Range(3, 0, 3), back", "'', back").replace("p.count", "3") + late
    )
    expect(page.page.get_by_role("alert")).to_be_hidden()
    assert (page.step(1)["instances_drawn"], color_at(page)) == (3, RED)
    assert page.page.locator(".mm-root :visible").count() == 2  # The stage and its canvas.
    assert 'File "scene.py", line 24' in page.page.evaluate("manymesh.step(9).catch(String)")


def test_the_picker_changes_scene_without_restarting_and_back_returns(pages):
    # As in a browser that cannot suspend WebAssembly.
    options = {"size": (760, 200), "init_script": "delete WebAssembly.Suspending;"}
    page = pages.open("cubes", {"ui": 1, "count": 10, "cuont": 1}, **options)
    expect(page.page.get_by_role("status")).to_contain_text("Unknown parameter ignored: cuont")
    page.python("kept = 1")
    page.page.get_by_label("Scene", exact=True).select_option("viewer")
    expect(page.page).to_have_title("viewer · manymesh")
    assert query(page) == "?scene=viewer&paused=1&ui=1"
    page.page.go_back()
    expect(page.page).to_have_title("cubes · manymesh")
    assert (page.step(0)["instances_drawn"], page.python("kept")) == (10, 1)
