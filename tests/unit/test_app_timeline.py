"""The timeline, over keyframes at x = 0, 1... 6, three to a second."""

import json

import pytest
from app_kit import app  # noqa: F401

from manymesh.app.timeline import Timeline

KEYFRAMES = """
xyz = np.zeros((7, p.count, 3))
xyz[..., 0] = np.arange(7)[:, None]
row.animate(position=xyz[:{count}], times={times}, loop={loop})
"""


@pytest.fixture
def shown(app):  # noqa: F811
    def show(address="", *, loop=True, count=7, times=None, more=""):
        times = times or f"np.arange({count}) / 3"
        app.edit(KEYFRAMES.format(loop=loop, count=count, times=times) + more)
        assert app.session.navigate(address), app.error
        return app, Timeline(app.session)

    return show


def state(timeline, *names):
    return [json.loads(timeline.state())[name] for name in names]


def test_a_scene_with_no_length_has_none_and_keeps_its_keys(shown):
    page, timeline = shown(count=1)
    assert timeline.state() == "null"
    assert not page.input.key_down(".", "Period", False, False)
    assert not page.session.paused


def test_it_follows_the_address_round_the_loop(shown):
    _, timeline = shown("t=4.5")
    assert state(timeline, "end", "now", "playing", "loops") == ["2.00", "0.50", True, True]


def test_seeking_pauses_and_a_link_repeats_it(shown):
    page, timeline = shown()
    timeline.seek(1.25)
    assert (page.query, page.scene.time) == ("paused=1&t=1.25", 1.25)
    timeline.toggle()
    page.session.frame(0.25)
    assert (page.query, page.scene.time) == ("", 1.5)


def test_a_link_to_the_end_does_not_wrap_to_the_start(shown):
    page, timeline = shown(count=3)
    timeline.seek(9)
    page.session.navigate(page.query)
    assert state(timeline, "share", "keyframe") == [1, 2]


def test_steps_land_on_keyframes_and_stop_at_the_ends(shown):
    page, _ = shown("t=2.4")
    keyframes = []
    for key in ",,,.......,":
        assert page.input.key_down(key, key, False, False)
        keyframes.append(round(3 * page.scene.time, 4))
    assert keyframes == [1, 0, 0, 1, 2, 3, 4, 5, 6, 6, 5]


def test_speed_scales_playing_but_not_stepping_and_outlasts_a_rerun(shown):
    page, timeline = shown()
    timeline.set_speed(4)
    page.session.set_control("count", 5)
    page.session.frame(0.125)
    assert page.scene.time == 0.5
    page.input.key_down(" ", "Space", False, False)
    page.session.frame(0.125)
    assert (page.session.paused, page.scene.time) == (True, 0.625)


def test_with_looping_off_it_stops_at_the_end_and_plays_again_from_the_start(shown):
    page, timeline = shown("t=5.9")
    timeline.set_loops(False)
    page.session.frame(0.25)
    assert page.query == "paused=1&t=2"
    page.session.pause(False)  # The toolbar's button.
    page.session.frame(0.25)
    assert state(timeline, "now", "playing") == ["0.25", True]


def test_keyframes_that_do_not_loop_leave_the_clock_running(shown):
    page, timeline = shown("t=1.9", loop=False)
    page.session.frame(0.25)
    assert not page.session.paused
    assert state(timeline, "now", "playing", "loops") == ["2.00", False, False]
    timeline.toggle()
    assert state(timeline, "now", "playing") == ["0.00", True]
    timeline.set_loops(True)
    for _ in range(9):
        page.session.frame(0.25)
    assert page.scene.time == 0.25


def test_a_script_can_keep_a_key(shown):
    page, _ = shown(more="scene.on_key(lambda key: key == ' ')")
    page.input.key_down(" ", "Space", False, False)
    assert not page.session.paused


def x_shown(page):
    page.session.frame(0.0)
    return page.session.showing.renderer.explain(page.row, page.row.ids[0]).matrix[0, 3]


@pytest.mark.parametrize(
    ("times", "clock"),
    [
        ("[3600, 3605, 3610]", ["3602.5", "3610.0", "s"]),
        ("1709280000 + np.array([0, 2, 4])", ["1709280001.00", "1709280004.00", "s"]),
        ("np.array([0, 2, 4]) * 1e-12", ["1.00", "4.00", "ps"]),
        ("np.float32([0.1, 0.2, 0.3])", ["150", "300", "ms"]),
        ("[0, 1, 2]", ["0.50", "2.00", "s"]),
    ],
)
def test_it_spans_the_recording_in_its_own_terms_and_links_repeat_it(shown, times, clock):
    page, timeline = shown(count=3, times=times, more="scene.on_fixed_step(10)(lambda t, dt: 0)")
    assert state(timeline, "share", "keyframe", "playing") == [0, 0, True]
    for share, keyframe in (1, 2), (0.25, 0):
        timeline.scrub(share)
        assert page.session.navigate(page.query), page.error
        assert x_shown(page) == pytest.approx(2 * share, abs=1e-5)
        assert state(timeline, "keyframe") == [keyframe]
    assert state(timeline, "now", "end", "unit") == clock


def test_steps_go_by_the_real_keyframes_of_every_set(shown):
    other = "scene.add(model).animate(position=xyz[:2, :1], times=[100.3, 102])"
    page, timeline = shown(count=4, times="[100, 100.1, 100.1 + 0.2, 109]", more=other)
    stops = []
    for steps in 1, 1, 1, 1, 1, -3, -9:
        timeline.step(steps)
        stops.append((round(page.scene.time, 9), *state(timeline, "keyframe")))
    assert stops == [(100.1, 1), (100.3, 2), (102, 3), (109, 4), (109, 4), (100.1, 1), (100, 0)]


def test_a_recording_too_short_to_see_plays_in_ten_seconds(shown):
    page, timeline = shown(count=3, times="np.array([0, 2, 4]) * 1e-12")
    page.session.frame(2.5)
    assert x_shown(page) == pytest.approx(0.5)
    speed, speeds = state(timeline, "speed", "speeds")
    assert speeds[:2] == [[speed, "in 10 s"], [0.1, "0.1\N{MULTIPLICATION SIGN}"]]


def test_play_skips_the_wait_before_the_first_keyframe(shown):
    page, timeline = shown("t=0", count=2, times="[3600, 3610]")
    assert state(timeline, "share", "playing") == [0, False]
    timeline.toggle()
    timeline.set_loops(False)
    page.session.frame(4)
    assert x_shown(page) == pytest.approx(0.4)
    page.session.frame(7)
    assert page.query == "paused=1&t=3610"


def test_a_rerun_with_other_times_starts_at_its_first_keyframe(shown):
    page, _ = shown(count=2, times="np.array([0, 10]) + 1200 * p.count")
    page.session.frame(1)
    page.session.set_control("family", "b")
    assert page.scene.time == 3601
    page.session.set_control("count", 4)
    assert page.scene.time == 4800
