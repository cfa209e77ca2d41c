"""An exported scene opens on its picture and its own controls, with the inspector a click away."""

import pytest
from playwright.sync_api import expect

from manymesh.cli.main import main
from manymesh.site.server import ExportedSite, serving
from manymesh.testing.pictures import pixels

SCRIPT = """
import numpy as np, manymesh as mm

scene = mm.Scene("white")
dots = scene.add_points(np.eye(3), size_px=20, color="red")
"""
WINDOW, PHONE, SMALL_FRAME = (800, 500), (360, 700), (480, 320)
FOR_ANY_SCENE = ["Reset the view", "View", "Select, cut or measure", "Save a PNG"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("visitors")
    (folder / "dots.py").write_text(SCRIPT)
    assert main(["export", str(folder / "dots.py"), str(folder / "site"), "--no-browser"]) == 0
    with serving(ExportedSite(folder / "site")) as url:
        yield url


def tools(page):
    shown = page.locator(".mm-toolbar [aria-label]:visible").all()
    return [each.get_attribute("aria-label") for each in shown]


def share_of_picture(page):
    box, window = page.locator("canvas").bounding_box(), page.viewport_size
    return box["width"] * box["height"] / (window["width"] * window["height"])


def resize(page, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    expect(page.locator(".mm-narrow")).to_have_count(int(size != WINDOW))


def test_a_visitor_gets_what_the_scene_has_and_can_open_the_inspector(pages, site):
    opened = pages.open(site, {"ui": None, "paused": None}, size=WINDOW)
    page, fps = opened.page, opened.page.locator("[data-stat=fps]")
    inspector = page.get_by_role("button", name="Inspector")
    controls = page.get_by_role("button", name="Controls")

    def run(code):
        opened.python(f"from __scene__ import *\n{code}\nNone")
        opened.step(0)

    assert tools(page) == [*FOR_ANY_SCENE, "Inspector"] and share_of_picture(page) > 0.9
    assert page.locator(".mm-name").inner_text() == "dots"
    page.get_by_label("View", exact=True).select_option("top")
    with page.expect_download() as download:
        page.get_by_text("Save PNG").click()
    saved = pixels(download.value.path().read_bytes())
    assert saved.shape[1] == 800 and (saved[..., :3] == (255, 0, 0)).all(axis=2).sum() > 500

    inspector.click()
    expect(fps).to_be_visible()
    page.get_by_role("button", name="Frame graph").click()
    assert {"Pause", "Open files"} < {*tools(page)}
    inspector.click()
    expect(fps).to_be_hidden()
    assert share_of_picture(page) > 0.9

    # A few controls lie under the picture, and a scene that moves can be paused.
    run("mm.page.button('Hide')(lambda: setattr(dots, 'shown', False)); scene.on_frame(max)")
    page.get_by_role("button", name="Hide").click()
    assert tools(page) == ["Pause", *FOR_ANY_SCENE, "Controls", "Inspector"]
    assert opened.step(0)["instances_drawn"] == 0 and share_of_picture(page) > 0.8

    # More lie beside it, and fold away. A timeline has its own button to pause.
    run("dots.data['n'] = [1, 2, 3]; dots.animate(position=[np.eye(3), -np.eye(3)], fps=1)")
    expect(menu := page.get_by_label("Colour by")).to_be_visible()
    assert "Pause" not in tools(page) and share_of_picture(page) < 0.6
    controls.click()
    expect(menu).to_be_hidden()
    assert share_of_picture(page) > 0.8

    for size, is_open in (PHONE, True), (WINDOW, True), (SMALL_FRAME, False):
        resize(page, size)
        expect(menu).to_be_visible(visible=is_open)
        assert share_of_picture(page) > 0.4
        for inspects in True, False:
            inspector.click()
            expect(fps).to_be_visible(visible=inspects)
            box = inspector.bounding_box()
            assert box["x"] + box["width"] <= size[0]
    controls.click()
    expect(menu).to_be_visible()
    assert tools(page) == [*FOR_ANY_SCENE, "Inspector"]


@pytest.mark.parametrize(
    ("exported", "ui", "inspects"),
    [(True, 1, True), (False, None, True), (False, "visitors", False)],
)
def test_serving_keeps_the_inspector_open_and_the_address_overrides(
    pages, site, exported, ui, inspects
):
    opened = pages.open(site, {"ui": ui}) if exported else pages.script(SCRIPT, {"ui": ui})
    assert opened.page.locator("[data-stat=fps]").is_visible() == inspects
    assert "Inspector" in tools(opened.page)
