"""Dragging in the real page: by mouse in a script, by touch in a mailed file, and when shown."""

import time
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect
from test_tools_in_page import Hand

GREEN, BLACK = [0, 255, 0], [0, 0, 0]
SCRIPT = """
import manymesh as mm
scene, heard = mm.Scene("#000"), []
goal = scene.add_segments((-1, 0, 0), (5, 0, 0), radius=1, color="#0f0", unlit=True, draggable=True)
scene.camera.look_at((0, 0, 0), eye=(0, 0, 30))
scene.camera.orthographic = True
scene.on_drag(lambda hit: heard.append(hit.index))
"""


def made():
    exec(SCRIPT, names := {})
    return names["scene"], names["goal"], names["heard"]


def from_knob(hand, look):
    """Where that is, in the world's units."""
    box = hand.page.page.locator(look).bounding_box()
    origin, unit = np.array(hand.at(0, 0)), np.array(hand.at(1, 1))
    place = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
    return (place - origin) / (unit - origin)


def move_and_turn(hand):
    """It ends upright, from (-3, -2) to (-3, 4)."""
    hand.drag((0, 0), (0, -1), (0, -2), (-1, -2))
    assert (hand.color_at(0, -2), hand.color_at(2, 0)) == (GREEN, BLACK)
    hand.drag((1, -2))
    expect(hand.page.page.locator(".mm-knob")).to_have_count(2)
    x, y = from_knob(hand, ".mm-knob.mm-x")
    hand.drag((x, y), (x - 0.5, y + 1), (x - 1, y + 3))
    hand.page.step(0)
    x, y = from_knob(hand, ".mm-dot.mm-z") - (-3, -2)
    hand.drag((x - 3, y - 2), (-3, y), (-y - 3, x - 2))
    hand.drag((-7, -9))
    expect(hand.page.page.locator(".mm-shapes > *")).to_have_count(0)
    assert (hand.color_at(-3, 3), hand.color_at(1, -2)) == (GREEN, BLACK)


def test_by_mouse_in_a_paused_script(pages):
    page = pages.script(SCRIPT, size=(640, 480))
    hand = Hand(page, by_touch=False)
    page.page.mouse.move(*hand.at(0, 0))
    expect(page.page.locator(".mm-stage")).to_have_css("cursor", "grab")
    move_and_turn(hand)
    end, heard = page.python("from __scene__ import *\ngoal.end[0].tolist(), heard")
    assert end == pytest.approx([-3, 4, 0], abs=0.15) and set(heard) == {0}


def test_by_touch_in_a_saved_page_within_one_that_scrolls(pages, tmp_path):
    scene = made()[0]
    with pytest.warns(UserWarning, match="callbacks"):
        scene.save(tmp_path / "a.html")
    frame = '<iframe src="a.html?ui=0" style="border: 0; width: 360px; height: 480px"></iframe>'
    (tmp_path / "b.html").write_text(f'<body style="margin: 0; height: 3000px">{frame}')
    files = {name: tmp_path / name for name in ("a.html", "b.html")}
    page = pages.open(path="b.html", files=files, wait=False, size=(360, 480), has_touch=True)
    hand, outer = Hand(page, by_touch=True), page.page
    outer.frame_locator("iframe").locator("canvas").wait_for(timeout=60_000)
    outer.evaluate("window.manymesh = frames[0].manymesh, manymesh.ready.then(() => {})")
    outer.locator = outer.frame_locator("iframe").locator
    outer.evaluate("scrollTo(0, 0)")
    move_and_turn(hand)
    assert outer.evaluate("scrollY") == 0


def test_a_shown_scene_follows_while_its_process_keeps_writing(pages):
    scene, goal, heard = made()
    goal.append(start=(9, 9, 0), end=(9, 10, 0))

    @scene.on_frame
    def stir(t, dt):
        goal.start = goal.start + np.array([(0, 0, 0), (0, 0, dt)])

    with closing(scene.show(open=False)) as view:
        move_and_turn(Hand(pages.open(view.url, {"paused": 0}, size=(640, 480)), by_touch=False))
        deadline_s = time.monotonic() + 20
        while abs(goal.end[0] - (-3, 4, 0)).max() > 0.15 and time.monotonic() < deadline_s:
            time.sleep(0.05)
    assert goal.end[0] == pytest.approx((-3, 4, 0), abs=0.15) and set(heard) == {0}
