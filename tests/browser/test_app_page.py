"""The page with its panels, driven as a user would, at pixel ratio 2."""

import re

import pytest
from app_scenes import BESIDE, BLACK, BLUE, GREEN, RED, SCRIPT, SQUARE, ask, color_at, point, query
from playwright.sync_api import expect

from manymesh.testing.pictures import pixels

SIZE = {"width": 760, "height": 420}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def shared(module_pages):
    options = {"size": tuple(SIZE.values()), "device_scale_factor": 2, "has_touch": True}
    return module_pages.script(SCRIPT, {"ui": None}, beside=BESIDE, live=True, **options)


@pytest.fixture
def page(shared):
    """The shared page, as if freshly loaded."""
    shared.page.set_viewport_size(SIZE)
    shared.page.mouse.move(0, 0)
    shared.page.evaluate(
        """async () => {
          history.replaceState(null, "", "?paused=1&fresh=1");
          dispatchEvent(new PopStateEvent("popstate"));
          await manymesh.step(0);
          history.replaceState(null, "", "?paused=1");
          dispatchEvent(new PopStateEvent("popstate"));
          await manymesh.step(0);
        }"""
    )
    shared.page.click("[data-tab=scene]")
    yield shared
    assert shared.take_errors() == []


def control(page, name):
    return page.page.locator(f"[data-name={name}]").locator("input, select").last


def enter(page, name, text):
    control(page, name).fill(text)
    control(page, name).press("Enter")
    page.step(0)


def test_paused_time_moves_only_by_step_and_the_stats_show(page):
    page.page.wait_for_timeout(100)
    assert ask(page, "scene.time") == 0
    stats = page.step(30)
    page.step(0)
    assert ask(page, "scene.time") == pytest.approx(0.5)
    assert (stats["draw_calls"], stats["instances_drawn"], stats["pending"]) == (1, 3, 0)
    expect(page.page.locator("[data-stat=naive]")).to_have_text("3")
    assert "RangeError" in page.page.evaluate("manymesh.step(-1).catch(String)")


def test_play_runs_the_clock_and_pause_makes_a_link_to_the_moment(page):
    page.page.get_by_label("Play", exact=True).click()
    assert query(page) == ""
    expect(page.page.locator("[data-stat=fps]")).not_to_have_text("paused")
    page.page.wait_for_timeout(200)
    page.page.get_by_label("Pause", exact=True).click()
    t = float(query(page).removeprefix("?paused=1&t="))
    assert 0 < t == pytest.approx(ask(page, "scene.time"), abs=1e-4)


def test_clicks_and_hovers_pick_at_pixel_ratio_2_and_after_a_removal(page):
    assert [color_at(page, x) for x in (-4, 0, 4, 2)] == [GREEN, RED, BLUE, BLACK]
    page.page.get_by_text("Remove the first").click()
    page.step(0)
    for world_x in -4.9, -5.1, 0, 3.1:
        page.page.mouse.click(*point(page, world_x))
    page.page.touchscreen.tap(*point(page, -3.1))
    clicks = [key for kind, key in ask(page, "events") if kind == "click"]
    assert clicks == ["#00ff00", None, None, "#0000ff", "#00ff00"]
    page.page.mouse.move(*point(page, 4))
    expect(page.page.locator("canvas")).to_have_css("cursor", "pointer")
    assert ask(page, "[key for kind, key in events if kind == 'hover'][-1]") == "#0000ff"


def test_the_mouse_orbits_pans_and_zooms(page):
    mouse, (x, y) = page.page.mouse, point(page)

    def drag(to_x, button):
        mouse.move(x, y)
        mouse.down(button=button)
        mouse.move(to_x, y, steps=3)
        mouse.up(button=button)

    drag(point(page, 4)[0], "right")
    page.step(0)
    assert (color_at(page, 4), color_at(page, 0)) == (RED, GREEN)
    page.page.get_by_label("Reset the view").click()
    drag(x + 40, "left")
    assert ask(page, "bool(scene.camera.eye[0] < -1 and not scene.camera.target.any())")
    mouse.wheel(0, -300)
    page.page.wait_for_timeout(100)
    assert ask(page, "scene.camera.distance") < 19
    assert not [kind for kind, _ in ask(page, "events") if kind == "click"]


def test_the_view_menu_and_a_double_click_reach_the_address(page):
    page.page.mouse.dblclick(*point(page, 4))
    assert ask(page, "scene.camera.target[0]") == pytest.approx(4, abs=0.3)
    menu = page.page.get_by_label("View", exact=True)
    menu.select_option("top")
    menu.select_option("orthographic")
    assert ask(page, "scene.camera.axes()[2]") == [0, 1, 0]
    expect(page.page).to_have_url(re.compile("&projection=orthographic$"))
    expect(menu).to_contain_text("Perspective")


def test_two_fingers_zoom(page):
    x, y = point(page)
    devtools = page.page.context.new_cdp_session(page.page)
    for kind, spread in ("touchStart", 30), ("touchMove", 60), ("touchEnd", 0):
        points = [{"x": x + side * spread, "y": y, "id": side + 1} for side in (-1, 1) if spread]
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert ask(page, "scene.camera.distance") == pytest.approx(10, rel=0.01)


def test_the_keyboard_reaches_everything(page):
    keyboard = page.page.keyboard
    page.page.get_by_label("Inspector").focus()
    keyboard.press("Tab")
    expect(page.page.locator("canvas")).to_be_focused()
    for key in "Enter", "+", "ArrowRight", "x":
        keyboard.press(key)
    assert ask(page, "events") == ["Enter", ["click", "#ff0000"], "+", "ArrowRight", "x"]
    assert ask(page, "bool(scene.camera.eye[0] > 0 and scene.camera.distance < 20)")
    control(page, "count").press("ArrowDown")
    control(page, "count").press("Tab")
    assert (page.step(0)["instances_drawn"], query(page)) == (2, "?paused=1&count=2")
    assert ask(page, "events") == []


def test_controls_stay_in_step_with_the_address(page):
    enter(page, "back", "ffffff")
    enter(page, "shown", "2")
    control(page, "instancing").uncheck()
    control(page, "label").select_option("two")
    assert page.step(0)["draw_calls"] == 2
    assert query(page) == "?paused=1&back=ffffff&shown=2&instancing=0&label=two"
    assert color_at(page, 4) == (255, 255, 255)
    expect(page.page.get_by_role("log")).to_have_text("loaded two")

    control(page, "instancing").check()
    page.python("import manymesh as mm; real, mm.load = mm.load, None")
    control(page, "label").select_option(index=0)
    expect(page.page.get_by_role("alert")).to_contain_text("not callable")
    page.python("mm.load = real")
    expect(control(page, "label").locator("option:checked")).to_have_text("two")


def test_a_live_slider_acts_during_its_drag_and_another_when_let_go(page):
    for name, during_drag in ("shown", 0), ("count", 3):
        box = page.page.locator(f"[data-name={name}] [type=range]").bounding_box()
        page.page.mouse.move(box["x"] + 1, box["y"] + 5)
        page.page.mouse.down()
        assert page.step(0)["instances_drawn"] == during_drag
        page.page.mouse.up()
        assert page.step(0)["instances_drawn"] == 0
        expect(page.page).to_have_url(f"{page.base}?paused=1&{name}=0")
        enter(page, name, "3")


def test_text_from_a_script_stays_text(page):
    expect(page.page.locator("summary").first).to_have_text("<b>one</b>")
    expect(page.page.get_by_role("cell", name="<img src=x>")).to_be_visible()
    expect(page.page.get_by_role("log")).to_have_text("loaded <b>one</b>")
    assert page.page.locator("img, .mm-body b").count() == 0


def test_the_inspector_tints_and_the_graph_shows_culled_passes(page):
    page.page.click("[data-tab=inspect]")
    page.page.mouse.click(*point(page, 4))
    selection = page.page.get_by_role("group", name="Selection")
    for text in "#0000ff", "fast path", "2 triangles", "1 0 0 4":
        expect(selection).to_contain_text(text)
    page.page.get_by_label("Tint the scene by").select_option("path")
    page.step(0)
    assert color_at(page, 0) not in (RED, BLACK)
    page.page.get_by_label("Tint the scene by").select_option("")

    page.page.click("[data-tab=graph]")
    expect(page.page.locator(".mm-pass.mm-culled", has_text="shadows")).to_have_count(1)
    bars = page.page.locator(".mm-lifetime").count()
    page.page.evaluate("manymesh.set('shadows', true)")
    expect(page.page.locator(".mm-pass.mm-culled", has_text="shadows")).to_have_count(0)
    assert page.page.locator(".mm-lifetime").count() == bars + 1


def test_a_saved_png_is_the_canvas_at_full_size(page):
    with page.page.expect_download() as saving:
        page.page.get_by_label("Save a PNG").click()
    picture, box = pixels(saving.value.path().read_bytes()), page.page.locator("canvas")
    height, width = (2 * box.bounding_box()[side] for side in ("height", "width"))
    assert (saving.value.suggested_filename, picture.shape[:2]) == ("scene.png", (height, width))
    assert tuple(picture[int(height / 2), int(width / 2)]) == RED


def test_at_phone_width_the_canvas_fills_the_width_and_the_panel_folds(page):
    page.page.set_viewport_size({"width": 320, "height": 568})
    expect(control(page, "count")).to_be_hidden()
    page.page.wait_for_function("document.querySelector('canvas').width === 640")
    assert page.page.locator("canvas").bounding_box()["height"] > 568 / 2
    assert (color_at(page, 4), color_at(page, 2)) == (BLUE, BLACK)
    page.page.click("[data-tab=scene]")
    for each in control(page, "count"), page.page.get_by_label("Open files"):
        expect(each).to_be_in_viewport(ratio=1)


def test_a_restored_context_shows_the_same_pixels_and_edits_made_meanwhile(page):
    page.expect_errors("CONTEXT_LOST")
    page.page.evaluate(
        """() => new Promise((lost) => {
          const canvas = document.querySelector("canvas");
          canvas.addEventListener("webglcontextlost", lost, { once: true });
          window.loser = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
          loser.loseContext();
        }).then(() => {})"""
    )
    expect(page.page.get_by_role("status")).to_contain_text("graphics context")
    ask(page, "row.update(row.ids[2:], color='#ff0000')")
    page.step(1)
    page.page.evaluate("loser.restoreContext()")
    expect(page.page.get_by_role("status")).to_be_hidden()
    assert [color_at(page, x) for x in (-4, 0, 4, 2)] == [GREEN, RED, RED, BLACK]


def test_callbacks_find_files_beside_the_script(page):
    (page.folder / "parts").mkdir()
    (page.folder / "parts/a.obj").write_text("mtllib ../a.mtl\nusemtl a\n" + SQUARE)
    (page.folder / "a.mtl").write_text("newmtl a\nKd 1 0 0\n")
    load = "scene.on_click(lambda hit: print('problems:', len(mm.load('parts/a.obj').problems)))"
    (page.folder / "scene.py").write_text(f"{SCRIPT}{load}; print('ready')")
    expect(page.page.get_by_role("log")).to_contain_text("ready")
    page.page.mouse.click(*point(page))
    expect(page.page.get_by_role("log")).to_contain_text("problems: 0")


def test_saving_reloads_keeping_python_and_the_camera_and_a_fault_keeps_the_picture(page):
    alert, log = page.page.get_by_role("alert"), page.page.get_by_role("log")
    page.page.locator("canvas").press("+")
    page.python("kept = 'still here'")

    (page.folder / "palette.py").write_text("COLORS = ['#0000ff', 'red', 'lime']; print('new')")
    expect(log).to_contain_text("new")
    assert color_at(page) == BLUE

    (page.folder / "scene.py").write_text(SCRIPT + "oops")
    expect(alert).to_contain_text('File "scene.py", line 24')
    page.page.get_by_label("Hide the error").click()
    assert (page.step(1)["instances_drawn"], color_at(page)) == (3, BLUE)

    hook = "scene.add(row.model, material=mm.Material(vertex_hook='position.x = nope;'))"
    (page.folder / "scene.py").write_text(SCRIPT + hook)
    expect(alert).to_contain_text("nope")
    expect(alert).to_contain_text("vertex_hook")
    page.page.get_by_label("Hide the error").click()
    assert color_at(page) == BLUE

    (page.folder / "square.obj").write_text(SQUARE + "f 4 3 2 1\n")
    (page.folder / "palette.py").write_text(BESIDE["palette.py"])
    (page.folder / "scene.py").write_text(SCRIPT + "print('mended')")
    expect(log).to_contain_text("mended")
    expect(alert).to_be_hidden()
    assert (page.step(0)["triangles"], color_at(page)) == (12, RED)
    assert (page.python("kept"), ask(page, "scene.camera.distance")) == ("still here", 17)
