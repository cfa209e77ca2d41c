"""Guides and tooltips in the real page, on a dense touch screen."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import manymesh as mm
from manymesh.testing.pictures import pixels

SIZE, RATIO, PX_PER_UNIT = (400, 300), 2, 10
CITY = Path(__file__).resolve().parents[2] / "docs/examples/city.py"
MARKUP = '<img src="x" onerror="document.title = 1">'
SCRIPT = f"""
import manymesh as mm
p = mm.params(background="white", guide="")
scene = mm.Scene(p.background, up="z", bloom=p.guide == "grid" and p.background == "black")
tile = mm.Mesh([(-3, -3, 0), (3, -3, 0), (3, 3, 0), (-3, 3, 0)], [(0, 1, 2), (0, 2, 3)])
scene.add(tile, position=(0, 0, 1), color="#f00", unlit=True, tooltip={{"Tag": {MARKUP!r}, "N": 1}})
scene.camera.look_at((0, 0, 0), eye=(0, 0, 15))
scene.camera.fov_degrees, scene.camera.orthographic = 90, True
if p.guide == "grid":
    scene.grid()
    scene.axes(("", "", ""), bounds=[(-10, -8, 0), (10, 8, 1)])
if p.guide == "keys":
    scene.scale_bar()
    scene.colorbar("turbo", 0, 1)
    scene.legend({{"a": "#0f0"}}, anchor="top-left")
"""


@pytest.fixture(scope="module")
def page(module_pages):
    return module_pages.script(SCRIPT, size=SIZE, device_scale_factor=RATIO, has_touch=True)


def shown(page, **params):
    for name, value in params.items():
        page.page.evaluate("([name, value]) => manymesh.set(name, value)", [name, value])
    return pixels(page.screenshot())[..., :3].astype(int)


def runs(mask):
    """The start and the length of each."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return edges[:, 0], edges[:, 1] - edges[:, 0]


@pytest.mark.parametrize(("background", "level"), [("white", 255), ("black", 0)])
def test_grid_lines_and_ticks_stand_at_their_coordinates(page, background, level):
    picture = shown(page, background=background, guide="grid")
    contrast = abs(picture[..., 1] - level)
    xs = (200 + PX_PER_UNIT * np.arange(-10, 11, 5)) * RATIO - 1

    for row, least in (RATIO * 85, 20), (RATIO * 232, 180):  # Through the grid; the ticks.
        starts, widths = runs(contrast[row] > least)
        assert starts[starts >= xs[0]].tolist() == xs.tolist()
        assert set(widths[starts >= xs[0]]) == {RATIO}
    assert np.ptp(picture[250:350, 350:450], axis=(0, 1)).max() == 0  # The tile hides the grid.


def test_keys_have_their_true_lengths_and_colours(page):
    picture = shown(page, background="white", guide="keys")

    starts, lengths = runs(picture[-36, :400].max(axis=1) < 60)
    assert lengths.tolist() == [10 * PX_PER_UNIT * RATIO]
    assert (picture[:100, :100] == (0, 255, 0)).all(axis=2).sum() > 0.9 * (12 * RATIO) ** 2
    starts, lengths = runs(np.ptp(picture[300, 500:], axis=1) > 60)
    ramp = picture[:, 500 + starts[0] + lengths[0] // 2]
    ramp = ramp[np.ptp(ramp, axis=1) > 25]
    expected = mm.colormap(1 - (np.arange(len(ramp)) + 0.5) / len(ramp), "turbo", 0, 1)
    assert len(ramp) == 135 * RATIO and abs(ramp - expected[:, :3] * 255).max() <= 1


def test_a_tooltip_is_text_that_stays_within_the_stage(page):
    tooltip, mouse = page.page.get_by_role("tooltip"), page.page.mouse
    mouse.move(220, 150)
    expect(tooltip).to_have_text(f"Tag: {MARKUP}\nN: 1")
    box = tooltip.bounding_box()
    assert 0 <= box["x"] <= SIZE[0] - box["width"] and box["y"] > 150
    mouse.move(300, 150)
    expect(tooltip).to_be_hidden()

    page.page.touchscreen.tap(200, 150)
    page.step(1)
    expect(tooltip).to_be_visible()
    assert tooltip.bounding_box()["y"] < 150 - box["height"]  # Above the finger.
    page.page.touchscreen.tap(20, 150)
    expect(tooltip).to_be_hidden()


def test_the_city_is_a_short_script_and_its_saved_file_has_tooltips(
    pages, tmp_path, assert_picture
):
    assert len(CITY.read_text().splitlines()) <= 15
    scene = mm.testing.load_scene(CITY)
    houses = scene.sets[0]
    # From a fixed place, since the room that the legend takes depends on the machine's fonts.
    scene.camera.look_at(houses.position[500], houses.position[500] + np.array([0, 0, 700]))
    scene.save(tmp_path / "city.mmscene")
    page = pages.open(tmp_path / "city.mmscene", size=(600, 300))

    assert_picture(pixels(page.screenshot())[:250, :460], "example-city")
    page.page.mouse.move(300, 150)
    expect(page.page.get_by_role("tooltip")).to_have_text(houses.tooltip[500])
