"""Dragging instances by hand, across the view and by their handles."""

import json

import numpy as np
import pytest
from test_app_tools import at, drag

import manymesh as mm
from manymesh.app.screen import Screen

HEARS = "row.draggable = True\nmoves = []\nscene.on_drag(moves.append)\n"


def start(app, more="", address=""):
    app.edit(HEARS + more)
    app.session.navigate(address)
    assert not app.error


def knobs(app):
    shapes = json.loads(app.input.handles() or "[]")
    return {look: np.array(place) for look, _, place, _ in shapes if place}


def seen(app, point):
    return np.array(Screen(app.session.showing).place_of(np.array(point, float)))


def test_an_instance_follows_the_pointer_and_the_rest_is_left_to_the_camera(app):
    start(app, "row.remove(row.ids[0])", "paused=1")
    eye = app.scene.camera.eye.tolist()
    assert [app.input.hover(*place) for place in (at(3), at(-5))] == ["grab", ""]
    drag(app, at(3, -0.5), at(1, 2), at(-2, 3.5))
    assert app.row.position == pytest.approx(np.array([(-2, 4, 0), (6, 0, 0)]))
    assert [(each.set, each.key, each.index) for each in app.moves] == [(app.row, 1, 0)] * 2
    assert app.moves[-1].point == pytest.approx((-2, 3.5, 0))
    assert app.scene.camera.eye.tolist() == eye and ("click", 1) not in app.events
    assert app.session.showing.renderer.pick(*at(-2, 4)).key == 1

    drag(app, at(6), at(8), modifier="shift")
    app.row.draggable = False
    drag(app, at(8), at(4))
    assert app.row.position[1].tolist() == [6, 0, 0] and app.scene.camera.eye.tolist() != eye


def test_a_second_finger_or_escape_takes_a_drag_back(app):
    start(app)
    for give_up in (
        lambda: app.input.key_down("Escape", "Escape", False, False),
        lambda: app.input.press(2, 10, 10, False),
    ):
        app.input.press(1, *at(3), False)
        app.input.move(1, *at(3, 4))
        give_up()
        assert app.row.position[1].tolist() == [3, 0, 0]
        assert app.moves[-1].point == pytest.approx((3, 0, 0))
        app.input.release(1, *at(3, 4), False), app.input.release(2, 10, 10, False)
        app.session.frame(0)


def test_a_callback_may_limit_the_move_fail_or_remove_the_instance(app):
    start(app, "@scene.on_drag\ndef level(hit):\n    row.position[hit.index, 1] = 0\n    1 / 0")
    drag(app, at(3), at(2, 2), at(-4, 3))
    assert app.row.position[1] == pytest.approx((-4, 0, 0)) and "ZeroDivisionError" in app.error
    app.scene.remove(app.level)
    app.scene.on_drag(lambda hit: app.row.remove(hit.id))
    drag(app, at(6))
    drag(app, at(6), at(7, 1), at(8, 1), cancelled=True)
    assert (app.row.keys, knobs(app)) == ([0, 1], {})


def test_a_click_gives_handles_until_a_click_elsewhere(app):
    start(app)
    drag(app, at(0), at(0, 1))
    assert not knobs(app)
    drag(app, at(0, 1))
    assert set(knobs(app)) == {"dot", "knob x", "knob y", "dot x", "dot y", "dot z"}
    drag(app, knobs(app)["knob x"])
    assert knobs(app) and app.events == [("click", 0)]
    drag(app, at(-9, -5))
    assert not knobs(app) and app.events[-1] == ("click", None)
    drag(app, at(0, 1))
    app.input.key_down("Escape", "Escape", False, False)
    assert not knobs(app)
    drag(app, at(0, 1))
    assert knobs(app)
    app.input.choose_tool("cut")
    assert not knobs(app)


def test_a_ring_that_is_seen_edge_on_rolls(app):
    start(app, "scene.camera.orthographic = True")
    drag(app, at(0))
    drag(app, knob := knobs(app)["dot y"], knob + np.array([32, 0]))
    assert app.row.rotation[0] == pytest.approx((0, np.sin(0.25), 0, np.cos(0.25)))


PARENT = "scene.add(model, position=far + (1, 2, 3), rotation=(1, 2, 3, 4), visible=False, scale="
KINDS = {
    "mesh": "scene.add(model, position=far, rotation=(0.1, 0.2, 0, 1), scale=(1, 2, 1)",
    "matrix": "scene.add(model, matrix=np.vstack([np.c_[np.triu(np.ones(3)), far], (0, 0, 0, 1)])",
    "many meshes": "scene.add([model, model], position=far, mesh=1",
    "survey": "scene.add(mm.Mesh(model.parts[0].mesh.positions + far, [(0, 1, 2)])",
    "point": "scene.add_points([far], size_px=9",
    "sphere": "scene.add_points([far], radius=1",
    "segment": "scene.add_segments(far - (1, 0, 0), far + (1, 0, 0), radius=0.5",
    "arrow": "scene.add_arrows(far - (2, 0, 0), (4, 0, 0), thickness=3",
    "line": "scene.add_lines(far + [(-1, 0, 0), (1, 0, 0)], width_px=9",
    "child": f"scene.add_points([(0, 0, 0)], radius=1, parent={PARENT}2)",
    "mirrored child": f"scene.add_points([(0, 0, 0)], radius=1, parent={PARENT}(-2, 2, 2))",
}


@pytest.mark.parametrize("orthographic", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_any_kind_moves_and_turns_as_a_whole_far_from_the_origin(app, kind, orthographic):
    app.session.resize(800, 800, 2.0)
    start(
        app,
        f"""scene.remove(row)
far = np.array([500_000.25, 5_400_000.5, 100])
goal = {KINDS[kind]}, draggable=True)
middle = far + (1, 2, 3) * np.array(goal.parent is not None)
scene.camera.look_at(middle, eye=middle + (8, 9, 12))
scene.camera.orthographic = {orthographic}""",
    )

    def corners():
        """Of a small box that goes wherever the instance does."""
        world = app.goal.matrix[0]
        world = app.goal.parent.matrix[0] @ world if app.goal.parent else world
        own = np.vstack([np.zeros(3), np.eye(3)]) + app.far * (kind in ("survey", "line"))
        return own @ world[:3, :3].T + world[:3, 3]

    before, place = corners(), seen(app, app.middle)
    drag(app, place, place := place + np.array([-40, 25]))
    (offset, *others) = corners() - before
    assert np.allclose(others, offset, atol=1e-6) and offset @ (8, 9, 12) == pytest.approx(
        0, abs=1e-6
    )
    assert seen(app, app.moves[-1].point) == pytest.approx(place, abs=1)

    drag(app, place)
    for axis, name in zip(np.eye(3), "xyz", strict=True):
        before, knob = corners(), knobs(app)[f"knob {name}"]
        drag(app, knob, goal := knob + 0.2 * (knob - knobs(app)["dot"]))
        step = corners() - before
        assert np.allclose(step, axis * (step[0] @ axis), atol=1e-6) and step[0] @ axis > 0.3
        assert knobs(app)[f"knob {name}"] == pytest.approx(goal, abs=8)

    for at_axis, name in enumerate("xyz"):
        before, own = corners(), knobs(app)
        drag(app, own[f"dot {name}"], 2 * own["dot"] - own[f"dot {name}"])  # Half a turn.
        old, new = before[1:] - before[0], corners()[1:] - corners()[0]
        assert new == pytest.approx(old * (2 * np.eye(3)[at_axis] - 1), abs=1e-3)
        assert knobs(app)["dot"] == pytest.approx(own["dot"], abs=0.01)
    assert not app.error


def test_a_mirrored_parent_does_not_reverse_a_turn(app):
    start(app, "row.parent = scene.add(model, scale=(-1, 1, 1), visible=False)")
    drag(app, at(0))
    x, y = knobs(app)["dot z"] - at(0)
    drag(app, at(0) + np.array([x, y]), at(0) + np.array([y, -x]))
    world = app.row.parent.matrix[0] @ app.row.matrix[0]
    assert world[:3, 1] == pytest.approx((-1, 0, 0), abs=1e-6)


def test_what_keyframes_move_is_left_to_them_but_a_moving_parent_is_no_obstacle(app):
    start(app, "row.animate(rotation=[[(0, 0, 0, 1)] * 3] * 2, fps=1)")
    drag(app, at(3), at(3, 2))
    drag(app, at(3, 2))
    assert set(knobs(app)) == {"dot", "knob x", "knob y"}
    app.row.animate(position=[app.row.position] * 2, fps=1)
    assert not knobs(app) and not app.input.press(1, *at(0), False)
    app.input.release(1, *at(0), True)

    app.row.animate()
    app.row.parent = carrier = app.scene.add(app.model, visible=False)
    carrier.animate(position=[[(0, 0, 0)], [(0, -4, 0)]], times=[0, 1], loop=False)
    app.session.frame(0)
    app.input.press(1, *at(0), False)
    app.session.frame(0.25)
    app.input.move(1, *at(2))
    assert app.row.position[0] == pytest.approx((2, 1, 0))


def test_it_is_one_setting_for_a_set_and_is_saved(tmp_path):
    from manymesh.wire.archive import load, write_archive

    scene = mm.Scene()
    with pytest.raises(ValueError, match="for a whole set"):
        scene.add_points(np.eye(3), draggable=[True, False, True])
    scene.add_points(np.eye(3), draggable=True), scene.add_points(np.eye(3))
    (tmp_path / "a.mmscene").write_bytes(write_archive(scene, "a").data)
    assert [each.draggable for each in load(tmp_path / "a.mmscene").sets] == [True, False]
