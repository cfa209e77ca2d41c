"""The palette of tools in the real page, by mouse and by touch."""

import numpy as np
import pytest
from playwright.sync_api import Error, expect

from manymesh.testing.pictures import pixels

SCRIPT = """
import numpy as np, manymesh as mm
scene, heard = mm.Scene("#000"), []
balls = scene.add_points([(-3, -2, 0), (0, -2, 0), (3, -2, 0)], radius=1, color="#0f0", unlit=True)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 30))
scene.camera.orthographic = True
scene.on_select(lambda: heard.append(np.flatnonzero(balls.selected).tolist()))
"""
# The corners come as a busy page gets them: in one event.
ONE_BUSY_MOVE = """(places) => {
  const made = (type, [clientX, clientY], more) =>
    new PointerEvent(type, { clientX, clientY, buttons: 1, pointerId: 9, ...more });
  const coalescedEvents = places.slice(1).map((place) => made("pointermove", place));
  const canvas = document.querySelector("canvas");
  canvas.dispatchEvent(made("pointerdown", places[0]));
  canvas.dispatchEvent(made("pointermove", places.at(-1), { coalescedEvents }));
  canvas.dispatchEvent(made("pointerup", places.at(-1)));
}"""


class Hand:
    def __init__(self, page, by_touch):
        self.page, self._by_touch = page, by_touch
        self._devtools = page.page.context.new_cdp_session(page.page)

    def at(self, x, y):
        box = self.page.page.locator("canvas").bounding_box()
        px_per_unit = box["height"] / 2 / np.tan(np.radians(25)) / 30
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return middle[0] + x * px_per_unit, middle[1] - y * px_per_unit

    def press(self, name):
        button = self.page.page.get_by_role("button", name=name, exact=True)
        button.tap() if self._by_touch else button.click()

    def drag(self, *points):
        places, mouse = [self.at(*point) for point in points], self.page.page.mouse
        for number, (x, y) in enumerate(places):
            if self._by_touch:
                self._touch("touchMove" if number else "touchStart", {"x": x, "y": y})
            else:
                mouse.move(x, y)
                mouse.down() if not number else None
        self._touch("touchEnd") if self._by_touch else mouse.up()

    def color_at(self, x, y):
        self.page.step(0)
        column, row = map(int, self.at(x, y))
        return pixels(self.page.screenshot())[row, column, :3].tolist()

    def _touch(self, kind, *points):
        self._devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [*points]})


@pytest.mark.parametrize(("ui", "by_touch"), [(1, False), ("controls", True)])
def test_select_measure_and_cut(pages, ui, by_touch):
    size = (360, 640) if by_touch else (900, 600)
    page = pages.script(SCRIPT, {"ui": ui}, size=size, has_touch=by_touch)
    hand, status = Hand(page, by_touch), page.page.locator(".mm-palette p")
    hand.press("Select, cut or measure")
    expect(status).to_contain_text("Draw around")
    hand.drag((-5, -1), (-5, -4), (2, -4), (2, -1), (-2, 0))
    expect(status).to_have_text("2 selected")
    assert (hand.color_at(0, -2), hand.color_at(3, -2)) == ([255, 31, 219], [0, 255, 0])
    hand.press("Select with a box")
    hand.press("Subtract")
    hand.drag((-1, -1), (0, -2), (1, -3))
    expect(status).to_have_text("1 selected")
    hand.press("Clear")
    expect(status).to_contain_text("Drag a box")
    assert page.page.evaluate("manymesh.select([[0, 0], [5000, 0], [0, 5000]])") == 3
    with pytest.raises(Error, match="three or more"):
        page.page.evaluate("manymesh.select([[0, 0]])")
    assert page.page.evaluate("manymesh.select([])") == 0
    assert page.python("from __scene__ import heard\nheard") == [[0, 1], [0], [], [0, 1, 2], []]

    hand.press("Select with a lasso")
    hand.press("New")
    page.page.evaluate(ONE_BUSY_MOVE, [hand.at(*each) for each in [(2, -1), (4, -1), (3, -5)]])
    expect(status).to_have_text("1 selected")
    hand.press("Clear")

    hand.press("Measure")
    hand.drag((-3, -2)), hand.drag((3, -2))
    assert float(page.page.locator(".mm-label").text_content()) == pytest.approx(6, abs=0.1)

    hand.press("Cut")
    hand.press("+x")
    expect(page.page.locator(".mm-knob")).to_have_count(3)
    assert hand.color_at(2.5, -2.5) == [0, 0, 0]
    knob = page.python("from __scene__ import scene\n[*scene.cuts[0].point[:2]]")
    hand.drag(knob, (1, knob[1]), (3, knob[1]))
    assert (hand.color_at(2.5, -2.5), hand.color_at(3.5, -2.5)) == ([0, 255, 0], [0, 0, 0])
    assert float(page.page.url.partition("#cut=")[2].split(",")[0]) == pytest.approx(3, abs=0.1)
    page.page.keyboard.press("Escape") if not by_touch else hand.press("Put the tools away")
    expect(page.page.locator(".mm-shapes > *")).to_have_count(0)
    page.page.evaluate("location.hash = 'cut=0,0,0,-1,0,0'")
    assert (hand.color_at(-3, -2), hand.color_at(3.5, -2.5)) == ([0, 0, 0], [0, 255, 0])
