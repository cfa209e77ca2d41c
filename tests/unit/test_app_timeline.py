"""The timeline, over keyframes at x = 0, 1... 6, three to a second."""

import json

import pytest
from app_kit import app  # noqa: F401

from manymesh.app.timeline import Timeline

KEYFRAMES = """
xyz = np.zeros((7, p.count, 3))
xyz[..., 0] = np.arange(7)[:, None]
row.animate(position=xyz[:{count}], fps=3, loop={loop})
"""


@pytest.fixture
def shown(app):  # noqa: F811
    def show(address="", *, loop=True, count=7, more=""):
        app.edit(KEYFRAMES.format(loop=loop, count=count) + more)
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
    assert state(timeline, "seconds", "position", "playing", "loops") == [2, 0.5, True, True]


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
    assert state(timeline, "position") == [pytest.approx(2 / 3, abs=2e-6)]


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
    assert state(timeline, "position", "playing") == [0.25, True]


def test_keyframes_that_do_not_loop_leave_the_clock_running(shown):
    page, timeline = shown("t=1.9", loop=False)
    page.session.frame(0.25)
    assert not page.session.paused
    assert state(timeline, "position", "playing", "loops") == [2, False, False]
    timeline.toggle()
    assert state(timeline, "position", "playing") == [0, True]
    timeline.set_loops(True)
    for _ in range(9):
        page.session.frame(0.25)
    assert page.scene.time == 0.25


def test_a_script_can_keep_a_key(shown):
    page, _ = shown(more="scene.on_key(lambda key: key == ' ')")
    page.input.key_down(" ", "Space", False, False)
    assert not page.session.paused
