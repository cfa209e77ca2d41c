"""Links, controls and errors, as a visitor and an author meet them. One page serves them all."""

import re

import numpy as np
import pytest
from app_scenes import BESIDE, BLACK, BLUE, RED, SCRIPT, SQUARE, ask, color_at, point, query, visit
from playwright.sync_api import expect

from manymesh.testing.pictures import pixels

SIZE = {"width": 900, "height": 640}
MORE = """
more = mm.live_params(seed=0, ratio=1.0, odd=mm.Range(5, 1, 100, 10), tint="#ff0000", fixed=False)
rng = np.random.default_rng(mm.params(noise=0).noise)
mm.page.table("Rows", [{"first": 1}, {"first": 2, "second": 3}])
scene.on_frame(lambda t, dt: row.update(row.ids[:1], color=more.tint))
mm.page.button("Say")(lambda: print("noise is", mm.params(noise=0).noise))
if more.fixed:
    import time
    scene.on_fixed_step(10)(lambda t, dt: time.sleep(0.01))
"""
FILES = {"lib/helper.py": "WORD = 'old'", "notes.txt": "a"}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def shared(module_pages):
    options = {"size": tuple(SIZE.values()), "beside": BESIDE | FILES, "live": True}
    return module_pages.script(SCRIPT + MORE, {"ui": None}, **options)


@pytest.fixture
def page(shared):
    shared.page.set_viewport_size(SIZE)
    visit(shared, "?paused=1")
    shared.page.click("[data-tab=scene]")
    yield shared
    assert shared.take_errors() == []


@pytest.fixture
def save(page):
    """Adds to the script, as its author would."""

    def write(more):
        (page.folder / "scene.py").write_text(SCRIPT + MORE + more)

    yield write
    write("print('as it was')")
    expect(page.page.get_by_role("log")).to_contain_text("as it was")


def field(page, name):
    return page.page.locator(f"[data-name={name}] [type=text]")


def link(page):
    return page.page.evaluate("location.search + location.hash")


def test_a_link_holds_the_camera(page):
    page.page.mouse.move(*point(page))
    page.page.mouse.down()
    page.page.mouse.move(*point(page, 3), steps=2)
    page.page.mouse.up()
    page.step(0)
    sent, picture = link(page), page.page.locator("canvas").screenshot()
    assert re.fullmatch(r"\?paused=1#eye=[-\d.,]+&target=0,0,0", sent)

    page.page.get_by_label("Reset the view").click()
    assert link(page) == "?paused=1"
    visit(page, sent)
    assert (pixels(page.page.locator("canvas").screenshot()) != pixels(picture)).mean() < 1e-3
    page.page.evaluate("location.hash = 'eye=0,0,7&target=0,0,0'")
    page.step(0)
    assert ask(page, "scene.camera.distance") == 7


def test_a_tracker_gets_no_notice_and_a_misspelling_does(page):
    visit(page, "?paused=1&cuont=2")
    expect(page.page.get_by_role("status")).to_contain_text("cuont")
    visit(page, "?paused=1&fbclid=x&utm_source=y")
    expect(page.page.get_by_role("status")).to_be_hidden()


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("noise=-1", "non-negative.*The address sets noise=-1"),
        ("budget=10", r"budget must be 0, for none, or a whole number from \d+"),
        ("t=1e9", "t must be at most 100,000"),
    ],
)
def test_a_bad_link_offers_to_drop_only_the_parameter_at_fault(page, bad, message):
    visit(page, f"?paused=1&fixed=1&count=2&{bad}")
    alert = page.page.get_by_role("alert")
    expect(alert).to_contain_text(re.compile(message, re.S))
    alert.get_by_role("button", name=f"Start without {bad.partition('=')[0]}").click()
    expect(alert).to_be_hidden()
    assert (page.step(0)["instances_drawn"], query(page)) == (2, "?paused=1&fixed=1&count=2")


def test_fixed_steps_catch_up_with_progress(page):
    page.page.evaluate(
        """() => {
          const bar = document.querySelector("[role=progressbar]");
          const note = () => shares.add(bar.getAttribute("aria-valuenow"));
          window.shares = new Set();
          new MutationObserver(note).observe(bar, { attributes: true });
        }"""
    )
    visit(page, "?paused=1&fixed=1&t=4")
    assert len(page.page.evaluate("[...shares].filter(Boolean)")) >= 3
    assert ask(page, "scene.time") == 4


def test_a_colour_and_an_arrow_key_apply_while_the_field_has_the_focus(page):
    field(page, "tint").fill("0000ff")
    page.step(0)
    assert color_at(page) == BLUE
    picker = page.page.locator("[data-name=back] [type=color]")
    picker.evaluate("(it) => { it.value = '#ff0000'; it.dispatchEvent(new Event('input')); }")
    expect(page.page).to_have_url(re.compile("back=ff0000"))
    assert color_at(page, 2) == RED
    field(page, "count").press("ArrowDown")
    assert page.step(0)["instances_drawn"] == 2
    expect(field(page, "count")).to_be_focused()


def test_typed_numbers_are_taken_as_they_were_meant(page):
    long = "12345678901234567891"
    for name, typed in ("odd", "21"), ("odd", "5"), ("seed", long), ("ratio", "1,5"):
        field(page, name).fill(typed)
        field(page, name).press("Enter")
    page.step(0)
    assert ask(page, "repr((more.odd, more.seed, more.ratio))") == f"(5, {long}, 1.5)"
    expect(field(page, "seed")).to_have_value(long)


def test_a_button_that_is_clicked_straight_after_typing_gets_the_new_value(page):
    field(page, "noise").fill("7")
    page.page.get_by_role("button", name="Say").click()
    expect(page.page.get_by_role("log")).to_contain_text("noise is 7")
    field(page, "noise").fill("8")
    page.page.get_by_label("Play", exact=True).click()
    expect(page.page).to_have_url(re.compile(r"\?noise=8$"))


def test_a_paused_page_sends_all_that_its_budget_held_back_and_refuses_too_small_a_one(page):
    instances = page.page.locator("[data-stat=instances]")
    visit(page, "?scene=cubes&paused=1&count=400&budget=2048&culling=0&shadows=0")
    expect(instances).to_have_text("400")
    field(page, "count").fill("600")
    field(page, "count").press("Enter")
    expect(instances).to_have_text("600")
    field(page, "budget").fill("3")
    field(page, "budget").press("Enter")
    expect(page.page.get_by_role("alert")).to_contain_text("budget must be 0, for none, or")
    expect(field(page, "budget")).to_have_value("2048")
    assert "budget=2048" in link(page)


def test_an_assignment_moves_the_slider_and_the_address(page):
    ask(page, "setattr(live, 'shown', 1)")
    page.step(0)
    expect(page.page.locator("[data-name=shown] [type=range]")).to_have_value("1")
    expect(page.page).to_have_url(re.compile(r"\?paused=1&shown=1$"))
    expect(page.page.get_by_role("columnheader", name="second")).to_be_visible()


@pytest.mark.parametrize("size", [(667, 340), (400, 400), (360, 640)])
def test_a_small_window_shows_several_controls(page, size):
    page.page.set_viewport_size({"width": size[0], "height": size[1]})
    if size[0] < 500:
        expect(page.page.locator(".mm-body")).to_be_hidden()
        page.page.click("[data-tab=scene]")
    for name in "count", "back", "label", "shown", "seed":
        expect(page.page.locator(f"[data-name={name}]")).to_be_in_viewport(ratio=1)
    assert page.page.locator("canvas").bounding_box()["height"] > size[1] / 4


def test_a_tint_has_a_legend_and_the_clicked_part_a_mark(page):
    page.page.click("[data-tab=inspect]")
    page.page.mouse.click(*point(page, 4))
    mark = page.page.locator(".mm-mark path")
    expect(mark).to_have_attribute("d", re.compile("M"))
    box = mark.bounding_box()
    edges = [point(page, 3)[0], point(page, 5)[0]]
    assert np.allclose([box["x"], box["x"] + box["width"]], edges, atol=5)
    page.page.get_by_label("Tint the scene by").select_option("path")
    expect(page.page.locator(".mm-tints")).to_contain_text("instanced")
    assert link(page) == "?paused=1#tint=path"
    page.page.get_by_label("Tint the scene by").select_option("")
    expect(page.page.locator(".mm-tints")).to_be_hidden()
    assert link(page) == "?paused=1"
    page.page.evaluate("location.hash = 'tint=batch'")
    expect(page.page.get_by_label("Tint the scene by")).to_have_value("batch")
    expect(page.page.locator(".mm-tints")).to_contain_text("batch")


def test_errors_lead_with_the_message_and_the_users_line_and_outlast_a_control(page, save):
    alert, line = page.page.get_by_role("alert"), (SCRIPT + MORE).count("\n") + 1
    hook = "scene.add(row.model, material=mm.Material(color_hook='color = nope;'))"
    for source, start in (
        ("scene.add(row.model, position='here')", "ValueError: "),
        ("scene.on_frame(lambda t: None)", "TypeError: "),
        (hook, ".*nope"),
    ):
        save(source)
        shown = alert.locator("> pre")
        expect(shown).to_have_text(re.compile(f'^{start}.*"scene.py", line {line}\\b', re.S))
        assert "manymesh/" not in shown.text_content()
        expect(alert.locator("details pre")).to_be_hidden()
    field(page, "shown").press("ArrowDown")
    assert page.step(0)["instances_drawn"] == 2
    expect(alert).to_be_visible()


def test_failed_reloads_do_not_pile_up(page, save):
    sizes = []
    for number in range(5):
        save(f"scene.ballast = np.ones(5_000_000); typo{number}")
        expect(page.page.get_by_role("alert")).to_contain_text(f"typo{number}")
        sizes.append(page.page.evaluate("__driver.pyodide._module.HEAPU8.length"))
    assert sizes[-1] - sizes[0] < 40e6


def test_a_helper_on_the_path_reloads_and_an_unrelated_file_does_not(page, save):
    log = page.page.get_by_role("log")
    save("import sys; sys.path.append('lib'); import helper; print(helper.WORD)")
    expect(log).to_contain_text("old")
    (page.folder / "lib/helper.py").write_text("WORD = 'new'")
    expect(log).to_contain_text("new")

    ask(page, "events.append('this run')")
    (page.folder / "notes.txt").write_text("longer")
    page.page.wait_for_function("__driver.pyodide.FS.stat('/scene/notes.txt').size === 6")
    page.step(0)
    assert "this run" in ask(page, "events")


def test_a_texture_that_trimesh_cannot_read_points_to_mm_load(page, save):
    uvs = "mtllib card.mtl\nusemtl a\nvt 0 0\n"
    (page.folder / "card.mtl").write_text("newmtl a\nmap_Kd card.png\n")
    (page.folder / "card.obj").write_text(uvs + SQUARE.replace("1 2 3 4", "1/1 2/1 3/1"))
    save("import trimesh; scene.add(trimesh.load('card.obj', process=False))")
    expect(page.page.get_by_role("log")).to_contain_text(re.compile(r"scene.py:\d+: .*mm.load"))


def test_a_stopped_server_gets_a_notice_until_it_is_back(page):
    notice = page.page.get_by_role("status")
    with page.page.route("**/files.json", lambda route: route.abort()):
        expect(notice).to_contain_text("server has stopped")
    expect(notice).to_be_hidden()


def test_slow_frames_bring_drafts_which_the_panel_describes_until_a_pause(page, save):
    turning = "scene.on_frame(lambda t, dt: dt and scene.camera.orbit(dt / 1000, 0))"
    save(f"scene.shadows = True; {turning}; print('with shadows')")
    expect(page.page.get_by_role("log")).to_contain_text("with shadows")
    page.page.evaluate(  # A GPU that takes a fifth of a second over every frame.
        """() => {
          const gl = document.querySelector("canvas").getContext("webgl2");
          const ask = gl.getSyncParameter;
          let doneMs = 0;
          gl.getSyncParameter = (fence, name) => {
            fence.doneMs ??= doneMs = Math.max(doneMs, performance.now()) + 200;
            return performance.now() < fence.doneMs ? gl.UNSIGNALED : ask.call(gl, fence, name);
          };
          window.quicken = () => delete gl.getSyncParameter;
        }"""
    )
    page.page.evaluate("manymesh.play()")
    expect(page.page.locator(".mm-reduced")).to_contain_text("without anti-aliasing")
    expect(page.page.get_by_label("shadows")).to_be_checked()
    page.page.evaluate("quicken(); manymesh.pause()")
    expect(page.page.locator(".mm-reduced")).to_be_hidden()
    assert color_at(page, 2) == BLACK


def test_the_picker_shows_its_scene_at_320_pixels_and_its_arrows_wait_for_enter(page):
    page.page.set_viewport_size({"width": 320, "height": 568})
    expect(page.page.locator(".mm-body")).to_be_hidden()
    picker = page.page.get_by_label("Scene", exact=True)
    assert picker.bounding_box()["width"] > 90
    expect(page.page.get_by_label("Open files")).to_be_in_viewport(ratio=1)
    picker.focus()
    for key in "ArrowDown", "Escape", "End", "ArrowUp":
        page.page.keyboard.press(key)
        page.step(0)
        assert query(page) == "?paused=1"
        expect(picker).to_be_focused()
    page.page.keyboard.press("Enter")
    expect(page.page).to_have_title("lab · manymesh")
    expect(page.page.locator("canvas")).to_be_focused()


def test_after_the_picker_keys_go_to_the_scene(page):
    page.page.get_by_label("Scene", exact=True).focus()
    page.page.get_by_label("Scene", exact=True).select_option("lab")
    expect(page.page).to_have_title("lab · manymesh")
    page.page.keyboard.press("a")
    page.step(0)
    assert query(page) == "?scene=lab&paused=1"
