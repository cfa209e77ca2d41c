"""What a shown scene tells its pages, and does with what they say."""

import gc
import json
import time
import tracemalloc

import numpy as np
import pytest
from live_kit import Shown

from drawn import along_x, cube  # isort: skip

import manymesh as mm
from manymesh.app.timeline import Timeline
from manymesh.live.events import read_event
from manymesh.scene.scene import contents_of

MIDDLE = 200, 100


@pytest.fixture
def shown(monkeypatch):
    monkeypatch.setattr(gc, "collect", lambda: 0)  # Under pytest it would take most of the time.
    scene = mm.Scene()
    scene.camera.look_at((0, 0, 0), eye=(0, 0, 20))
    shown = Shown(scene)
    yield shown
    shown.close()


def texts(page):
    strata = contents_of(page.scene).overlay.strata
    return [text for stratum in strata for each in stratum.elements for text in each.strings]


def test_a_page_that_does_not_ask_gets_one_packet_and_then_the_last_state(shown):
    rocks = shown.scene.add(cube(), position=np.zeros((2000, 3)))
    slow, quick = shown.open(), shown.open()
    tracemalloc.start()
    for step in range(300):
        with shown.scene.atomic():
            rocks.position = np.full((2000, 3), step)
            rocks.remove(rocks.append())
            shown.scene.draw(cube(), position=np.zeros((500, 3)))
        shown.round()
        if step == 50:
            before_bytes = tracemalloc.get_traced_memory()[0]
    grown_bytes = tracemalloc.get_traced_memory()[0] - before_bytes
    tracemalloc.stop()
    assert len(slow.inbox) == 1 and grown_bytes < 200_000
    shown.sync()
    assert slow.scene.sets[0].position[0, 0] == quick.scene.sets[0].position[0, 0] == 299


def test_the_host_leaves_the_loop_alone_while_no_page_can_be_told_more(shown):
    assert shown.round() == 0.25
    page, rocks = shown.open(), shown.scene.add(cube())
    assert shown.round() == 0.25 and page.inbox
    shown.host._woken.clear()
    rocks.position = (1, 0, 0)
    assert not shown.host._woken.is_set()
    shown.sync()
    assert shown.round() <= 0.05  # It looks at the camera, which does not announce its changes.


def test_only_changed_rows_travel_and_a_still_scene_sends_nothing(shown):
    xyz = np.random.default_rng(0).random((20_000, 3), np.float32)
    rocks, page = shown.scene.add(cube(), position=xyz), shown.open()
    shown.round()
    assert page.inbox == []
    rocks.update(rocks.ids[::200], position=xyz[:100])
    shown.round()
    assert len(page.inbox[0]) < 100 * 16 + 400


def test_each_page_keeps_its_own_camera_until_the_process_turns_its_own(shown):
    first, second = shown.open(), shown.open()
    first.scene.camera.look_at((0, 0, 0), eye=(9, 0, 0))
    shown.scene.camera.fov_degrees = 30
    shown.scene.camera.follow((0, 5, 0))
    first.reconnect()
    shown.sync()
    assert first.scene.camera.eye.tolist() == [9, 5, 0] and first.scene.camera.fov_degrees == 30
    assert second.scene.camera.eye.tolist() == [0, 5, 20]
    shown.scene.camera.eye = (1, 2, 3)
    shown.sync()
    first.scene.camera.zoom(2)
    first.input.reset_view()
    assert first.scene.camera.eye.tolist() == second.scene.camera.eye.tolist() == [1, 2, 3]


@pytest.mark.parametrize("move", ["zoom", "orbit", "pan", "follow"])
def test_a_camera_that_framed_itself_moves_from_what_is_shown(shown, move):
    scene = shown.scene
    scene.camera = mm.Camera()
    scene.add(cube(), position=along_x([1000, 1100]))
    page = shown.open()
    with page.acting() as hand:
        hand.key_down("ArrowLeft", "ArrowLeft", False, False)
    shown.sync()
    expected = page.sight.camera(scene.camera)
    assert expected.state() == page.scene.camera.state() and not scene.camera.placed
    arguments = {"zoom": [0.5], "follow": [(1000, 0, 0)]}.get(move, [0.1, 0.2])
    for camera in expected, scene.camera:
        getattr(camera, move)(*arguments)
    shown.sync()
    assert page.scene.camera.eye == pytest.approx(expected.eye) and expected.target[0] > 900


def test_a_control_calls_on_change_and_a_broken_callback_spares_the_others(shown, capsys):
    heard, live = [], mm.live_params(speed=1)
    shown.scene.on_change(lambda name, value: 1 / 0)
    shown.scene.on_change(lambda name, value: heard.append((name, value, live.speed)))
    page = shown.open()
    page.session.set_control("speed", "3")
    shown.sync()
    assert heard == [("speed", 3, 3)] and "ZeroDivisionError" in page.error
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_another_scene_page_is_not_sent(shown):
    mm.Scene().page.note("Secret", "of another scene")
    other = mm.Scene()
    live = mm.live_params(speed=1)
    page = shown.open()
    page.watcher.hear('["control", "speed", "5"]')
    shown.sync()
    assert page.panels.contents("scene")["sections"] == page.panels.controls()["own"] == []
    assert live.speed == 1 and [*other.page.controls] == ["speed"]


def test_a_hit_is_in_the_process_own_terms(shown):
    class Robot:
        pass

    scene, robot, hits = shown.scene, Robot(), []
    rocks = scene.add(cube(), position=along_x([-5, 0]), keys=[Robot(), robot])
    scene.on_click(hits.append)
    page = shown.open()

    def click(x, y):
        with page.acting() as hand:
            hand.click(x, y)

    click(*MIDDLE)
    rocks.remove(rocks.ids[:1])  # Its row changes while the click is on its way.
    click(1, 1)
    shown.round()
    assert (hits[0].set, hits[0].key, hits[0].index, hits[0].id) == (rocks, robot, 0, rocks.ids[0])
    assert hits[0].point == pytest.approx((0, 0, 0.5), abs=0.1) and hits[1] is None

    click(*MIDDLE)
    scene.remove(rocks)
    with scene.atomic():
        scene.draw(cube(), position=along_x([5, 0]), keys=[1, robot])
    shown.sync()
    click(*MIDDLE)
    shown.round()
    assert hits[2] is None and (hits[3].set, hits[3].key, hits[3].index) == (None, robot, 1)


def test_keys_are_down_while_any_page_holds_them(shown):
    pressed = []
    shown.scene.on_key(pressed.append)
    first, second = shown.open(), shown.open()
    for page, key in (first, "w"), (second, "a"), (first, "d"):
        with page.acting() as hand:
            hand.key_down(key, key, False, False)
    first.input.key_up("d", "d")
    shown.round()
    assert (sorted(pressed), shown.scene.keys_down) == (["a", "d", "w"], {"w", "a"})
    second.reconnect()
    shown.round()
    assert shown.scene.keys_down == {"w"}


def test_frame_callbacks_run_only_while_a_page_plays_or_steps(shown):
    steps = []
    shown.scene.on_frame(lambda t, dt: steps.append(dt))
    shown.round()
    assert steps == []
    page = shown.open("paused=1")
    shown.sync()
    page.frame(0.5), page.frame(0.5), shown.sync()
    assert steps == [0, 0.5, 0.5] and page.scene.time == 1

    page.session.pause(False)
    others = shown.open(), shown.open()
    shown.host._step(0)
    start_s = time.monotonic()
    for _ in range(5):
        shown.sync(dt=0.2)
    assert 1 < shown.scene.time < 1.01 + time.monotonic() - start_s  # Not three times as fast.
    assert others[0].scene.time == shown.scene.time


def test_a_process_that_steps_has_the_clock(shown):
    steps = []
    shown.scene.on_frame(lambda t, dt: steps.append(dt))
    page = shown.open()
    for _ in range(3):
        shown.scene.step(2.0)
        shown.sync(dt=0.1)
    assert steps == [0, 2, 2, 2] and page.scene.time == 6


def test_without_callbacks_a_page_has_its_own_clock(shown):
    shown.scene.time = 4
    page, linked = shown.open(), shown.open("t=9")
    shown.sync(dt=0.25)
    assert (shown.scene.time, page.scene.time, linked.scene.time) == (4, 4.5, 9.5)


def test_a_timeline_moves_the_time_of_a_process_that_has_callbacks(shown):
    scene, times = shown.scene, []
    scene.add(cube(), position=(0, 0, 0)).animate(position=np.zeros((5, 1, 3)), fps=1)
    scene.on_frame(lambda t, dt: times.append(t))
    page = shown.open()
    page.frame(0.1)
    with page.acting():
        Timeline(page.session).seek(3)
    shown.sync()
    assert (times[-1], scene.time, page.scene.time, page.query) == (3, 3, 3, "paused=1&t=3")

    page.session.pause(False)
    shown.sync(dt=0.1), shown.sync(dt=0.1)
    assert page.scene.time > 3


def test_draw_and_overlay_calls_stay_until_others_from_the_same_source_replace_them(shown):
    scene = shown.scene
    scene.on_frame(lambda t, dt: scene.overlay.text(f"frame {t:g}", 0, 0))
    page, kept = shown.open("paused=1"), scene.overlay
    for step in range(3):
        with scene.atomic():
            kept.text(f"loop {step}", 0, 0)
            scene.draw(cube(), position=(step, 0, 0))
    with scene.atomic():
        scene.fog = (1, 99)
    page.frame(1.0), shown.sync()
    assert texts(page) == ["loop 2", "frame 1"]
    assert [call.columns["position"][0, 0] for call in contents_of(page.scene).queued] == [2]
    assert scene.bounds()[1, 0] == 2.5

    scene.overlay.text("loose", 0, 0)
    shown.round()
    assert texts(page) == ["loop 2", "frame 1"]  # More calls may be on their way.
    time.sleep(0.005)
    shown.sync()
    assert texts(page) == ["loose", "frame 1"] and not contents_of(page.scene).queued


def test_a_shown_scene_saves_what_its_pages_show(shown, tmp_path):
    for text in "old", "new":
        with shown.scene.atomic():
            shown.scene.overlay.text(text, 0, 0)
    shown.scene.save(tmp_path / "a.mmscene")
    again = Shown(mm.Scene.load(tmp_path / "a.mmscene"))
    again.scene.step(0)
    assert texts(page := again.open()) == ["new"]
    with again.scene.atomic():
        again.scene.clear_overlay()
        again.scene.overlay.text("newer", 0, 0)
    again.sync()
    assert texts(page) == ["newer"]
    again.scene.clear_overlay(), again.sync()
    assert texts(page) == []
    again.close()


def test_saving_a_shown_scene_before_its_first_step_keeps_its_overlay(tmp_path):
    scene = mm.Scene()
    scene.overlay.text("title", 0, 0)
    scene.on_frame(lambda t, dt: scene.overlay.text("frame", 0, 0))
    shown = Shown(scene)
    with pytest.warns(UserWarning, match="callbacks"):
        scene.save(tmp_path / "a.mmscene")
    assert texts(shown.open("paused=1")) == ["title", "frame"]
    shown.close()


def test_sections_buttons_and_live_parameters_work_both_ways(shown):
    live = mm.live_params(speed=mm.Range(1, 0, 9), wave={np.sin: "sine", np.cos: "cosine"})
    mm.page.table("Robots", [("a", 1)] * 500)
    mm.page.button("Stop")(lambda: setattr(live, "speed", 0))
    live.speed = 2
    first, second = shown.open("speed=4"), shown.open()
    assert live.speed == 2 and first.query == "speed=2"  # An old address overwrites nothing.

    first.session.set_control("wave", str(np.cos))
    shown.scene.page.chart("Energy", {"total": 2})
    shown.round()
    assert live.wave is np.cos and len(second.inbox[0]) < 1000  # The table is not sent again.
    shown.sync()
    second.session.showing.run.page.buttons["Stop"]()
    late = shown.scene.page.live_params(night=True)
    shown.sync()
    for page in first, second:
        values = {each["name"]: each["value"] for each in page.panels.controls()["own"]}
        assert values == {"speed": "0", "wave": str(np.cos), "night": True}
        titles = [each["title"] for each in page.panels.contents("scene")["sections"]]
        assert titles == ["Robots", "Energy"]

    first.session.reload()  # Its address must not push older values back.
    first.session.set_control("night", "0")
    shown.sync()
    assert (live.speed, late.night) == (0, False)


def test_the_address_goes_before_the_effects_of_the_process(shown):
    page = shown.open("shadows=0")
    shown.scene.shadows = shown.scene.bloom = True
    shown.sync()
    assert (page.scene.shadows, page.scene.bloom) == (False, True)


def test_an_error_shows_in_the_page_and_the_terminal_and_ends_neither(shown, capsys):
    rocks = shown.scene.add(cube())

    @shown.scene.on_frame
    def broken(t, dt):
        rocks.position = (t, 0, 0)
        raise SystemExit("no more")

    page = shown.open("paused=1")
    page.frame(1.0), page.frame(1.0), shown.sync()
    assert page.error.startswith("SystemExit: no more") and "in broken" in page.error
    assert capsys.readouterr().err.count("SystemExit: no more") == 1
    assert page.scene.sets[0].position[0, 0] == 2


def test_a_page_that_cannot_draw_says_so_and_recovers(shown, capsys):
    page = shown.open()
    page.gl.fail_next("compileShader", "nonsense is undeclared")
    bad = shown.scene.add(cube(vertex_hook="nonsense;"))
    shown.sync(), shown.sync()
    assert page.session.stopped and "the page cannot draw" in capsys.readouterr().err
    shown.scene.remove(bad)
    shown.scene.add(cube())
    shown.sync()
    assert not page.error and page.scene.stats.instances_drawn == 1


def test_a_scene_that_cannot_be_sent_says_why(shown, capsys):
    page = shown.open()
    shown.scene.add(cube(object_uniforms={"heat": lambda serial: 1 / 0}))
    shown.sync(), shown.sync()
    assert "ZeroDivisionError" in page.error
    assert capsys.readouterr().err.count("cannot be sent") == 1


def test_what_cannot_cross_is_named_once(shown):
    shown.scene.add_pass(lambda frame: None)
    shown.scene.add(cube(object_uniforms={"heat": float}))
    shown.scene.page.on_draw(print)
    passes, uniforms, on_draw = shown.host.unsaid_warnings()
    assert "add_pass" in passes and "object_uniforms" in uniforms and "on_draw" in on_draw
    assert shown.host.unsaid_warnings() == []


HIT = {"set": 0, "id": 1, "key": "", "index": 0, "name": "", "group": "", "distance": 1}


@pytest.mark.parametrize(
    "text",
    [
        b'["ready"]',
        "",
        '{"ready": 1}',
        '["exec", "1"]',
        '["ready", 1]',
        '[["key"], "a"]',
        '["frame", NaN]',
        '["step", -1]',
        '["key", 5]',
        '["camera", [0, 0, 1], [0, 0], false, ""]',
        '["click", {}]',
        json.dumps(["click", HIT | {"point": [0, 0]}]),
        json.dumps(["click", HIT | {"point": [0, 0, 0], "index": -1}]),
        json.dumps(["key", "a" * 70_000]),
        "[" * 30_000,
    ],
    ids=lambda text: repr(text)[:24],
)
def test_only_a_page_own_messages_are_heard(text):
    with pytest.raises(ValueError, match="a page"):
        read_event(text)
