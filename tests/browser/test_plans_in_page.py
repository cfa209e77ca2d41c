"""A plan with axes in the real page, used over several steps."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from manymesh.site.pictures import picture
from manymesh.testing.pictures import pixels

WIDTH, HEIGHT = 640, 320
SCRIPT = """
import numpy as np, manymesh as mm
scene = mm.Scene(up="z")
xy = np.mgrid[0:101:20, 0:41:10].reshape(2, -1).T
dots = scene.add_points(xy, radius=1.5, color="#f00", unlit=True, tooltip=[*map(str, range(30))])
scene.axes()
scene.colorbar("Blues", 0, 1)
scene.camera.orthographic = True
scene.camera.view("top")
"""


@pytest.fixture(scope="module")
def plan(module_pages):
    return module_pages.script(SCRIPT, {"ui": "controls"}, size=(WIDTH, HEIGHT))


@pytest.fixture
def page(plan):
    yield plan
    plan.page.mouse.move(WIDTH + 5, 0)
    plan.page.keyboard.press("Home")
    plan.step(0)


def run(page, code):
    result = page.python(f"from __scene__ import *\n{code}")
    page.step(0)
    return result


def is_red(rgb):
    return (rgb[..., 0] > 200) & (rgb[..., 1] < 60)


def dots(page):
    """The middles of their columns, and of their rows."""
    page.step(0)
    red = is_red(pixels(page.screenshot()))
    edges = (np.flatnonzero(np.diff(red.any(axis), prepend=0, append=0)) for axis in (0, 1))
    return [each.reshape(-1, 2).mean(axis=1) for each in edges]


def test_a_plan_fills_the_page_pans_under_a_drag_and_comes_back_whole(page):
    xs, ys = dots(page)
    assert (len(xs), len(ys)) == (6, 5) and np.ptp(xs) > 0.6 * WIDTH

    mouse = page.page.mouse
    mouse.move(300, 100)
    mouse.down()
    mouse.move(310, 88, steps=2)
    mouse.up()
    moved_xs, moved_ys = dots(page)
    assert moved_xs[:5] == pytest.approx(xs[:5] + 10, abs=1)
    assert moved_ys == pytest.approx(ys - 12, abs=1)

    mouse.wheel(0, -500)
    page.page.wait_for_timeout(50)
    page.page.keyboard.press("Home")
    assert [each.tolist() for each in dots(page)] == [xs.tolist(), ys.tolist()]


def test_a_tooltip_goes_with_its_instance_and_none_shows_beneath_the_numbers(page):
    (xs, ys), tooltip = dots(page), page.page.get_by_role("tooltip")
    page.page.mouse.move(xs[0], ys[0])
    expect(tooltip).to_have_text("4")
    run(page, "dots.position[4] = (10, 35, 0)")
    expect(tooltip).to_be_hidden()

    run(page, "dots.position[4] = (0, 40, 0)")
    page.page.mouse.move(xs[0], ys[1])
    expect(tooltip).to_have_text("3")
    run(page, f"scene.camera.pan({(xs[0] - 20) / HEIGHT}, 0)")
    page.page.mouse.move(xs[1] - xs[0] + 20, ys[1])
    expect(tooltip).to_have_text("8")
    page.page.mouse.move(20, ys[1])
    expect(tooltip).to_be_hidden()


def test_a_transparent_print_has_dark_ink_and_no_data_beneath_its_guides(pages):
    page = pages.script(SCRIPT, size=(WIDTH, HEIGHT))
    run(page, "scene.add_points([(50, 20, -99)], radius=90, color='#f00', unlit=True)")
    run(page, "scene.camera.zoom(0.4)")
    rgba = np.array(Image.open(io.BytesIO(picture(page, transparent=True))).convert("RGBA"))
    data = is_red(rgba) & (rgba[..., 3] > 0)
    numbers = rgba[:, :40][rgba[:, :40, 3] > 127]

    assert data[150, 100:500].mean() > 0.95
    assert not (data[:, :40].any() or data[:, -70:].any() or data[-35:].any())
    assert rgba[2, 2, 3] == 0 and len(numbers) > 20 and numbers[:, :3].max() < 70
