"""A scene inside someone else's page, which scrolls and has styles of its own."""

import pytest
from app_scenes import BESIDE, BLUE, RED, SCRIPT, ask, color_at, point, query
from playwright.sync_api import expect

expect.set_options(timeout=60_000)

HOST_PAGE = b"""<!doctype html><link rel="icon" href="data:,"><title>Mine</title>
<style>
  body { margin: 0; height: 3000px; font: 30px/3 serif; text-transform: uppercase; }
  div div, aside, section, canvas { margin: 20px !important; padding: 20px !important; }
  button, input, span { display: none !important; }
</style>
<div id="here" style="width: 400px"></div>
<script type="module">
  import { mount } from "../manymesh.js";
  window.boots = [];
  addEventListener("manymesh:boot", ({ detail }) => boots.push(new WeakRef(detail.pyodide)));
  const here = document.getElementById("here");
  const options = { params: { count: 1, paused: 1, ui: "controls" } };
  mount(here, options).dispose(); // As React's StrictMode does.
  window.manymesh = mount(here, options);
  window.mountedAtOnce = here.childElementCount;
</script>"""
FRAMING_PAGE = b"""<!doctype html><link rel="icon" href="data:,">
<body style="margin: 0; height: 3000px"><iframe src="./?ui=0&paused=1" width="400" height="300">
</iframe>"""


@pytest.fixture(scope="module")
def shared(module_pages):
    files = {"blog/post.html": HOST_PAGE, "framing.html": FRAMING_PAGE}
    options = {"files": files, "path": "blog/post.html", "size": (420, 500), "has_touch": True}
    return module_pages.script(
        SCRIPT, {"count": 2}, beside=BESIDE, device_scale_factor=2, **options
    )


@pytest.fixture
def page(shared):
    shared.page.evaluate("scrollTo(0, 0)")
    shared.page.mouse.move(415, 490)
    return shared


def scrolled(page):
    page.page.wait_for_function("scrollY > 0")
    page.page.evaluate(
        """async () => {
          for (let last = -1; last !== scrollY; await new Promise((go) => setTimeout(go, 150))) {
            last = scrollY;
          }
          scrollTo(0, 0);
          await new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)));
        }"""
    )


def swipe(page, start, across, down):
    devtools = page.page.context.new_cdp_session(page.page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 4]):
        at = {"x": start[0] + across * step / 4, "y": start[1] + down * step / 4}
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [at]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_mounting_twice_starts_one_python_and_leaves_the_host_alone(page):
    assert page.page.evaluate("[boots.length, mountedAtOnce]") == [1, 1]
    box = page.page.locator("canvas").bounding_box()
    assert (box["x"], box["y"], box["width"], box["height"]) == (0, 0, 400, 225)
    assert (page.stats()["instances_drawn"], color_at(page)) == (1, RED)
    before = query(page)
    page.page.evaluate("manymesh.set('count', 3)")
    assert (color_at(page, 4), query(page), page.page.title()) == (BLUE, before, "Mine")
    assert "from 0 to 3" in page.page.evaluate("manymesh.set('count', 4).catch(String)")
    page.page.get_by_label("Hide the error").click()


def test_visitors_get_only_the_scripts_controls_whatever_the_hosts_css(page):
    for name in "count", "back", "label", "shown":
        row = page.page.locator(f"[data-name={name}]")
        expect(row.locator("input, select").last).to_be_in_viewport(ratio=1)
        assert row.bounding_box()["height"] < 45
    expect(row).to_have_css("text-transform", "none")
    expect(page.page.get_by_text("Remove the first")).to_be_visible()
    assert page.page.locator(".mm-toolbar, .mm-stats, [data-name=instancing]").count() == 0


def test_the_pixel_ratio_gives_way_to_a_memory_limit_that_can_be_lifted(page):
    for limit_mb, widths in (8, range(500, 700)), (1, [400]), (0, [800]):
        page.page.evaluate("(mb) => manymesh.set('target_mb', mb)", limit_mb)
        page.step(0)
        assert page.page.locator("canvas").evaluate("(canvas) => canvas.width") in widths
        page.page.mouse.click(*point(page, 4))
        assert [each for each in ask(page, "events") if each[0] == "click"][-1][1] == "#0000ff"


def test_the_wheel_scrolls_the_host_until_ctrl_or_a_click(page):
    mouse = page.page.mouse
    mouse.move(200, 150)
    mouse.wheel(0, 50)
    scrolled(page)
    assert ask(page, "scene.camera.distance") == 20
    page.page.keyboard.down("Control")
    mouse.wheel(0, 50)
    page.page.keyboard.up("Control")
    mouse.click(200, 150)
    assert (with_ctrl := ask(page, "scene.camera.distance")) > 20
    mouse.wheel(0, 50)
    mouse.click(200, 150)
    assert ask(page, "scene.camera.distance") > with_ctrl
    assert page.page.evaluate("scrollY") == 0


def test_a_vertical_swipe_scrolls_and_a_sideways_one_orbits(page):
    eye = ask(page, "scene.camera.eye.tolist()")
    swipe(page, (200, 200), 5, -120)
    scrolled(page)
    assert ask(page, "scene.camera.eye.tolist()") == eye
    swipe(page, (200, 100), 120, 5)
    assert ask(page, "scene.camera.eye.tolist()")[0] < -1


def test_it_stands_still_when_paused_or_out_of_view(page):
    def runs():
        frames = "async () => { for (let n = 4; n--; ) await new Promise(requestAnimationFrame); }"
        page.page.evaluate(frames)
        before = ask(page, "scene.time")
        page.page.evaluate(frames)
        return ask(page, "scene.time") > before

    seen = []
    for action in "manymesh.play()", "scrollTo(0, 2000)", "scrollTo(0, 0)", "manymesh.pause()":
        page.page.evaluate(action)
        seen.append(runs())
    assert seen == [True, False, True, False]


def test_dispose_frees_python_and_later_calls_say_so(page):
    page.expect_errors("CONTEXT_LOST")
    page.page.evaluate("manymesh.dispose()")
    assert page.page.locator("#here > *").count() == 0
    for call in "set('count', 2)", "step()", "play()":
        assert "disposed" in page.page.evaluate(f"manymesh.{call}.catch(String)")

    page.page.evaluate("__driver.pyodide = __driver.site = null; __driver.contexts.clear()")
    for _ in range(20):
        page.page.request_gc()
        if page.page.evaluate("!boots[0].deref()"):
            return
        page.page.wait_for_timeout(100)
    pytest.fail("something still holds the Python")


def test_a_frame_leaves_the_wheel_to_its_host_and_keeps_its_camera_in_its_address(page):
    page.page.goto(page.base + "framing.html")
    frame = page.page.frames[1]
    frame.evaluate("manymesh.ready")
    page.page.mouse.move(200, 150)
    page.page.mouse.wheel(0, 50)
    scrolled(page)
    swipe(page, (200, 200), 5, -120)
    scrolled(page)
    assert frame.evaluate("location.hash") == ""
    page.page.mouse.click(200, 150)
    page.page.mouse.wheel(0, 50)
    frame.wait_for_function("location.hash.startsWith('#eye=')")
    assert page.page.evaluate("scrollY") == 0
