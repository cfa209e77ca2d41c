"""A drag goes from a page to the process that shows the scene, and on to its other pages."""

import json
from contextlib import closing

import numpy as np
import pytest
from live_kit import Shown

import manymesh as mm
from manymesh.live.events import read_event

PX_PER_UNIT = 100 / np.tan(np.radians(25)) / 20


def at(x, y=0):
    return 200 + x * PX_PER_UNIT, 100 - y * PX_PER_UNIT


@pytest.fixture
def shown():
    with closing(Shown(mm.Scene())) as shown:
        shown.scene.camera.look_at((0, 0, 0), eye=(0, 0, 20))
        shown.scene.camera.orthographic = True
        yield shown


def act(page, name, place, *more):
    with page.acting() as hand:
        getattr(hand, name)(1, *place, *more)


def drag(page, start, end):
    act(page, "press", start, False)
    act(page, "move", end)
    act(page, "release", end, False)
    page.frame()


def where(holder, row=0):
    return np.round(holder.scene.sets[0].position[row], 6).tolist()


def test_it_moves_at_once_and_never_snaps_back_while_the_process_writes_the_same_set(shown):
    goals = shown.scene.add_points([(0, 0, 0), (9, 0, 0)], radius=1, keys=["a", "b"])
    goals.draggable, heard = True, []
    shown.scene.on_drag(lambda hit: heard.append((hit.set, hit.key, where(shown, hit.index))))
    page, other = shown.open(), shown.open()
    act(page, "press", at(0), False)
    for x in 1, 2, 3:
        goals.position += np.array([(0, 0, 0), (0, 1, 0)])
        shown.round()  # This packet has the place before the move.
        act(page, "move", at(x, 1))
        if x == 3:
            act(page, "release", at(x, 1), False)
        page.frame()
        assert (where(page), where(page, 1)) == ([x, 1, 0], [9, x, 0])
    shown.sync(), shown.sync()
    assert heard == [(goals, "a", [x, 1, 0]) for x in (1, 2, 3)]
    assert where(shown) == where(page) == where(other) == [3, 1, 0]

    drag(other, at(3, 1), at(-2, -2))
    shown.sync()
    assert where(shown) == where(page) == where(other) == [-2, -2, 0]
    goals.position[0] = 5, 5, 0
    shown.sync()
    assert where(page) == where(other) == [5, 5, 0]


def test_the_process_has_the_last_word_time_and_again(shown):
    goal = shown.scene.add_points([(0, 0, 0)], radius=1, draggable=True)
    shown.scene.on_drag(lambda hit: setattr(goal, "position", [(1.0, 0, 0)]))
    page = shown.open()
    for start in 0, 1, 1:
        act(page, "press", at(start), False)
        act(page, "move", at(4, 4))
        shown.sync()
        act(page, "release", at(4, 4), False)
        shown.sync()
        assert where(page) == [1, 0, 0]

    goal.draggable = False  # The page has not heard of this yet.
    drag(page, at(1), at(3))
    shown.sync()
    assert where(shown) == where(page) == [1, 0, 0]


def test_a_turn_crosses_and_a_removal_or_a_lost_link_ends_a_drag(shown):
    goal = shown.scene.add_points([(0, 0, 0), (-9, 0, 0)], radius=1, draggable=True)
    page = shown.open()
    drag(page, at(0), at(0))
    (knob,) = (each[2] for each in json.loads(page.input.handles()) if each[0] == "dot z")
    drag(page, knob, 2 * np.array(at(0)) - knob)
    shown.sync()
    assert abs(goal.rotation[0]) == pytest.approx((0, 0, 1, 0), abs=1e-6)

    for mishap in lambda: goal.remove(goal.ids[0]), page.reconnect:
        act(page, "press", at(*where(page)[:2]), False)
        act(page, "move", at(4, 4))
        mishap()
        shown.sync()
        act(page, "move", at(5, 5))
        act(page, "release", at(5, 5), False)
        shown.sync()
        assert where(page) == where(shown) and not page.error


@pytest.mark.parametrize("values", [(None, [0, 0, 0], None), ({}, [0, 0], None)])
def test_a_damaged_drag_is_refused(values):
    with pytest.raises(ValueError, match="a page cannot say"):
        read_event(json.dumps(["drag", *values]))
