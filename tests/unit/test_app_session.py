"""The page's logic on MockGL, with a recording shell."""

import json

import numpy as np
import pytest
from app_kit import TRIANGLE

from manymesh.app.address import Site, find_target
from manymesh.app.panels import Panels
from manymesh.app.showing import DRAWN, STOPPED
from manymesh.gl import constants as C

OWN_GLASS = "scene.add(model, position=(0, 5, 0), color=(1, 1, 1, 0.5), name='glass')"


def test_the_address_sets_the_scene_and_the_renderer(app):
    assert app.session.navigate("?count=5&instancing=0&culling=0&budget=4096&t=2.5&shadows=1&x=1")
    renderer = app.session.showing.renderer
    assert (len(app.row), app.scene.time, app.scene.shadows) == (5, 2.5, True)
    assert (renderer.instancing, renderer.culling, renderer.upload_budget) == (False, False, 4096)
    assert app.notice.startswith("Unknown parameter ignored: x. This scene has: count, family")


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("count=51", "count must be a whole number from 0 to 50; got '51'"),
        ("budget=-1", "budget must be a whole number from 0; got '-1'"),
        ("t=soon", "t must be a finite number; got 'soon'"),
        ("scene=../app/shell", "scene must be one of railway, "),
        ("scene=https://example.invalid/a.py", "scene must be one of railway, "),
    ],
)
def test_a_bad_address_stops_the_scene(app, address, message):
    assert not app.session.navigate(address)
    assert app.error.startswith(message)
    assert app.session.frame(0) == STOPPED


def test_which_script_runs():
    assert find_target(Site(), {}, None).name == "railway"
    assert find_target(Site(scene="grass"), {}, None).name == "grass"
    assert find_target(Site(script="/scene/a.py"), {"scene": "cubes"}, None).name == "cubes"
    assert find_target(Site(opened="/scene/a.obj"), {}, None).title == "a.obj"
    assert find_target(Site(opened="/scene/a.obj"), {"scene": "cubes"}, None).opened is None


def test_a_control_reruns_the_script_keeps_camera_and_time_and_updates_the_address(app):
    app.session.navigate("paused=1")
    app.session.frame(1.5)
    app.input.wheel(300)
    before = app.scene
    assert app.session.set_control("count", 7)
    assert app.scene is not before
    assert (len(app.row), app.scene.time, app.query) == (7, 1.5, "paused=1&count=7")
    assert app.scene.camera.state() == before.camera.state()
    app.session.set_control("count", 3)
    assert app.query == "paused=1"


def test_a_live_control_and_a_setting_neither_rerun_nor_upload(app):
    app.session.navigate("")
    before = app.scene
    assert app.session.set_control("shown", 2)
    assert app.session.set_control("budget", 1000)
    app.session.frame(0)
    assert app.scene is before
    assert (before.stats.instances_drawn, before.stats.uploaded_bytes) == (2, 0)
    assert app.query == "shown=2&budget=1000"


def test_a_refused_control_changes_nothing(app):
    app.session.navigate("count=4")
    assert not app.session.set_control("count", 99)
    assert not app.session.set_control("nothing", 1)
    assert (len(app.row), app.query, app.session.frame(0)) == (4, "count=4", DRAWN)


def test_a_choice_that_another_control_made_stale_falls_to_its_default(app):
    app.session.navigate("member=a2")
    assert app.session.set_control("family", "b")
    assert (app.p2.member, app.query) == ("b1", "family=b")


def test_the_address_overrides_the_scripts_defaults(app):
    app.edit("mm.page.defaults(budget=640, view_mode='uploads'); scene.bloom = True")
    app.session.navigate("")
    renderer = app.session.showing.renderer
    assert (renderer.upload_budget, renderer.view_mode) == (640, "uploads")
    app.session.set_control("budget", 0)
    app.session.set_control("bloom", False)
    assert (renderer.upload_budget, app.scene.bloom, app.query) == (None, False, "budget=0&bloom=0")


def test_pausing_puts_the_moment_in_the_address(app):
    app.session.navigate("t=10")
    app.session.frame(10)
    app.session.pause(True)
    assert app.query == "paused=1&t=20"
    app.session.pause(False)
    assert app.query == ""


@pytest.mark.parametrize(
    "fault", ["1 / 0", "def (", "raise SystemExit(1)", "scene.on_frame(lambda t, dt: [][0])"]
)
def test_a_failed_reload_keeps_the_old_scene_until_a_good_one(app, fault):
    app.session.navigate("")
    before, objects = app.scene, app.gl.live_objects()
    app.edit(fault)
    assert not app.session.reload()
    assert 'File "scene.py", line 17' in app.error
    assert app.scene is before
    assert app.session.frame(0) == DRAWN
    assert (before.stats.instances_drawn, app.gl.live_objects()) == (3, objects)
    app.edit("")
    assert app.session.reload()
    assert app.error == ""


def test_a_reload_whose_shader_fails_draws_the_old_scene_again(app):
    app.session.navigate("")
    objects = app.gl.live_objects()
    app.gl.clear_log()
    app.gl.fail_next("compileShader", "ERROR: 0:1: oops")
    assert not app.session.reload()
    assert "oops" in app.error
    assert [draw.instances for draw in app.gl.draws] == [3]
    assert app.gl.live_objects() == objects


def test_reloads_read_the_model_again_end_old_handles_and_leak_nothing(app):
    app.session.navigate("")
    handle, objects = app.session.showing.renderer.handle(app.model), app.gl.live_objects()
    (app.folder / "one.obj").write_text(TRIANGLE + "f 3 2 1\n")
    for _ in range(50):
        assert app.session.reload()
    assert not handle.valid
    assert app.scene.stats.triangles == 6
    assert app.gl.live_objects() == objects


def test_an_edited_look_at_shows_unless_the_user_chose_a_view(app):
    app.session.navigate("")
    app.edit("scene.camera.eye = (0, 0, 30)")
    app.session.reload()
    assert app.scene.camera.distance == 30
    app.input.wheel(-100)
    chosen = app.scene.camera.state()
    app.edit("scene.camera.eye = (0, 0, 40)")
    app.session.reload()
    assert app.scene.camera.state() == chosen
    app.input.key_down("Home", "Home", False, False)
    assert app.scene.camera.distance == 40


def test_the_cache_outlives_a_control_but_not_a_reload(app):
    app.edit("cache = mm.page.cache; cache.setdefault('dispose', lambda: events.append('gone'))")
    app.session.navigate("")
    cache, events = app.cache, app.events
    app.session.set_control("count", 4)
    assert (app.cache is cache, events) == (True, [])
    app.session.reload()
    assert (app.cache is cache, events) == (False, ["gone"])


def test_an_error_in_a_frame_stops_the_scene_but_one_in_a_handler_does_not(app):
    app.edit("scene.on_click(lambda hit: 1 / 0); scene.on_frame(lambda t, dt: 1 / (t < 1))")
    app.session.navigate("")
    app.input.click(0, 0)
    assert "ZeroDivisionError" in app.error
    assert [app.session.frame(dt) for dt in (0.5, 0.5, 0)] == [DRAWN, STOPPED, STOPPED]


def test_a_bad_file_leaves_the_scene_and_a_good_one_replaces_it(app):
    app.session.navigate("count=4&paused=1")
    copy = app.folder / "copy"
    copy.mkdir()
    (copy / "bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    assert not app.session.open(str(copy / "bad.obj"), str(copy))
    assert app.error.startswith("bad.obj: line 2")
    assert (len(app.row), app.query, copy.exists()) == (4, "count=4&paused=1", False)
    assert app.session.open(str(app.folder / "one.obj"))
    assert (app.error, app.history) == ("", ["scene=viewer&paused=1"])


def test_a_script_that_draws_itself_gets_the_raw_context(app):
    app.edit("mm.page.on_draw(lambda gl, w, h: gl.viewport(0, 0, w, h) or {'draw_calls': 7})")
    app.session.navigate("")
    assert app.gl.getParameter(C.VIEWPORT) == (0, 0, 400, 200)
    assert (app.session.showing.stats()["draw_calls"], app.gl.draws) == (7, [])


def test_a_click_picks_but_a_drag_orbits(app):
    app.session.navigate("")
    for end_x in 102, 140:
        app.input.press(1, 100, 50, False)
        app.input.move(1, end_x, 50)
        app.input.release(1, end_x if end_x > 105 else 100, 50, False)
    assert app.events == [("click", 0)]
    assert app.scene.camera.eye[0] < 0
    assert app.scene.camera.distance == pytest.approx(20)


@pytest.mark.parametrize(
    ("handler", "title"),
    [
        ("mm.page.note('B', 'the same')", "B"),
        ("mm.page.table('A', [1]), mm.page.table('C', [1], marked=[0])", "C"),
        ("mm.page.note('B', 1), mm.page.table('A', [1])", None),
        ("mm.page.chart('D', {'clicks': 1})", None),
    ],
)
def test_a_clicks_answer_is_the_section_that_its_handler_wrote(app, handler, title):
    app.edit(
        "mm.page.table('A', [1], marked=[0]); mm.page.note('B', 'the same')\n"
        "scene.on_frame(lambda t, dt: mm.page.note('Time', t))\n"
        f"scene.on_click(lambda hit: ({handler}))"
    )
    app.session.navigate("")
    app.input.click(100, 50)
    app.session.frame(1)
    assert (app.input.answer.title, app.input.answer.is_awaited) == (title, False)
    app.input.click(5, 5)
    assert app.input.answer is None


def test_another_process_may_answer_a_click_later(app):
    app.session.navigate("")
    app.session.mirror = object()
    app.input.click(100, 50)
    assert app.input.answer.is_awaited
    app.session.showing.run.page.note("Row", 0)
    assert app.input.answer.title == "Row"


def test_a_pan_keeps_the_scene_under_the_pointer(app):
    app.session.navigate("")
    app.input.press(1, 100, 50, True)
    app.input.move(1, 40, 20)
    app.input.release(1, 40, 20, False)
    app.session.frame(0)
    assert np.allclose(app.session.showing.renderer.pick(40, 20).point, 0, atol=1e-4)


def test_spreading_two_fingers_zooms_in_and_is_no_click(app):
    app.session.navigate("")
    app.input.press(1, 90, 50, False)
    app.input.press(2, 110, 50, False)
    app.input.move(1, 80, 50)
    app.input.move(2, 120, 50)
    app.input.release(1, 80, 50, False)
    app.input.release(2, 120, 50, False)
    assert (app.scene.camera.distance, app.events) == (pytest.approx(10), [])


def test_hover_fires_only_when_the_instance_changes(app):
    app.session.navigate("")
    over = [app.input.hover(x, 50) for x in (5, 100, 101, 116, -1)]
    assert over == ["", "pointer", "pointer", "pointer", ""]
    assert app.events == [("hover", 0), ("hover", 1), ("hover", None)]


def test_keys_reach_the_script_which_may_keep_them_from_the_camera(app):
    app.session.navigate("")
    app.input.key_down("ArrowUp", "ArrowUp", False, False)
    assert app.scene.camera.eye[1] == 0
    app.input.key_down("ArrowDown", "ArrowDown", False, False)
    assert app.scene.camera.eye[1] < 0
    app.input.release_all()
    assert not app.input.key_down("w", "KeyW", False, False)
    assert app.scene.keys_down == {"w"}
    app.input.key_up("W", "KeyW")
    assert (app.scene.keys_down, app.events) == (set(), ["ArrowUp", "ArrowDown", "w"])


def test_the_inspector_explains_a_clicked_part_until_it_is_removed(app):
    app.edit(OWN_GLASS)
    app.session.navigate("")
    panels = Panels(app.session)
    app.input.on_pick = panels.inspector.select
    app.input.click(116, 50)
    sections = panels.inspector.sections()
    facts = dict(sections["Selection"]["rows"])
    assert (facts["key"], facts["path"], facts["matrix"].split()[3]) == ("1", "instanced", "3")
    assert [row[1] for row in sections["Parts"]["rows"]] == [
        "instanced",
        "sorted: translucent instance",
    ]
    assert "blend" in sections["Batches"]["rows"][1][2]
    app.row.remove(app.row.ids[1:2])
    app.session.frame(0)
    assert "removed" in panels.inspector.sections()["Selection"]["text"]


def test_every_panel_is_plain_data(app):
    app.edit("mm.page.chart('Sent', {'a': np.float32(1)}); scene.draw(model, position=(0, 5, 0))")
    app.session.navigate("")
    panels = Panels(app.session)
    for tab, title in ("scene", "Sent"), ("inspect", "Selection"), ("graph", "Frame graph"):
        assert json.loads(json.dumps(panels.contents(tab)))["sections"][0]["title"] == title
    controls = json.loads(json.dumps(panels.controls(), allow_nan=False))
    assert [each["name"] for each in controls["own"]] == ["count", "family", "member", "shown"]


def test_a_package_that_the_page_lacks_points_to_show(app, monkeypatch):
    monkeypatch.setattr("manymesh.app.errors.IN_PAGE", True)
    app.edit("import a_simulator")
    assert not app.session.navigate("")
    assert "No module named 'a_simulator'" in app.error
    assert "runs in the browser" in app.error and "scene.show()" in app.error


def test_a_frame_crosses_to_javascript_once_whatever_has_changed(app):
    def crossings():
        app.gl.clear_log()
        assert app.session.frame(1 / 60) == DRAWN
        return [call.name for call in app.gl.calls]

    app.session.navigate("")
    crossings()
    assert crossings() == ["replay"]
    app.row.position[0, 0] += 1
    app.session.showing.scene.camera.orbit(0.01, 0)
    assert crossings() == ["replay"]
