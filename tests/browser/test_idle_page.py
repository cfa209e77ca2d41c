"""A running page draws only while something changes."""

from app_scenes import BESIDE, GREEN, RED, ask, color_at, point
from playwright.sync_api import expect

SCRIPT = """\
import manymesh as mm
scene = mm.Scene(background="black")
tint = [1.0, 0.0, 0.0]
material = mm.Material(color_hook="color.rgb = tint;", uniforms={"tint": tint}, light_mode="unlit")
square = scene.add(mm.load("square.obj"), material=material)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 20))
"""
COUNT_DRAWS = """
window.draws = 0;
const draw = WebGL2RenderingContext.prototype.drawElementsInstanced;
WebGL2RenderingContext.prototype.drawElementsInstanced = function (...values) {
  draws++;
  draw.apply(this, values);
};
window.drawsIn = async (frames) => {
  const before = draws;
  while (frames--) await new Promise(requestAnimationFrame);
  return draws - before;
};
"""


def test_a_still_page_draws_nothing_and_misses_no_change(pages):
    options = {"beside": BESIDE, "init_script": COUNT_DRAWS, "size": (760, 420)}
    page = pages.script(SCRIPT, {"paused": None, "ui": None}, **options)

    def rests():
        page.page.evaluate("drawsIn(5)")
        return page.page.evaluate("drawsIn(10)") == 0

    assert rests() and color_at(page) == RED
    expect(page.page.get_by_text("still", exact=True)).to_be_visible()
    before = ask(page, "scene.time")
    assert rests() and ask(page, "scene.time") > before

    ask(page, "tint.__setitem__(slice(2), [0.0, 1.0])")
    assert rests() and color_at(page) == GREEN
    page.page.set_viewport_size({"width": 800, "height": 400})
    assert rests() and color_at(page) == GREEN
    page.page.mouse.move(*point(page))
    page.page.mouse.wheel(0, 500)
    assert rests() and color_at(page, 0.8) != GREEN

    ask(page, "scene.add(square.model.with_material(vertex_hook='position.x += time;')) and 0")
    assert not rests()


def test_waiting_timers_run_between_heavy_frames(pages):
    heavy = """
import js, time

@scene.on_frame
def work(*_):
    js.turns.push("frame")
    until_s = time.monotonic() + 0.2
    while time.monotonic() < until_s:
        pass
"""
    beat = "window.turns = []; setInterval(() => turns.push('timer'), 20);"
    page = pages.script(SCRIPT + heavy, {"paused": None}, beside=BESIDE, init_script=beat).page
    page.evaluate("turns.length = 0")
    page.wait_for_function("turns.filter((each) => each === 'frame').length > 12", polling=100)
    assert "frame,frame" not in page.evaluate("String(turns)")
