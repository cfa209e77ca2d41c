"""Selecting, cutting and measuring by hand, over several steps."""

import json

import numpy as np
import pytest

PX_PER_UNIT = 50 / np.tan(np.radians(25)) / 20
HEARS = "scene.on_select(lambda: events.append(row.selected.tolist()))\n"


def at(x, y=0):
    """Where the script's camera shows a point at z = 0."""
    return 100 + x * PX_PER_UNIT, 50 - y * PX_PER_UNIT


def start(app, tool, more="", address=""):
    app.edit(more)
    app.session.navigate(address)
    app.input.choose_tool(tool)
    return app.input.toolbox()


def drag(app, *places, modifier="", cancelled=False):
    app.input.press(1, *places[0], modifier in ("shift", "camera"), modifier)
    for place in places[1:]:
        app.input.move(1, *place)
    app.input.release(1, *places[-1], cancelled)
    app.session.frame(0)


def state(tools):
    return json.loads(tools.state())


def place_of(tools, look):
    return np.array(next(place for own, _, place, _ in state(tools)["shapes"] if own == look))


def test_box_and_lasso_replace_add_subtract_and_clear(app):
    tools = start(app, "box", HEARS)
    eye = app.scene.camera.eye.tolist()
    drag(app, at(-1, 1), at(4, -1))
    drag(app, at(5, 1), at(7, -1), modifier="shift")
    app.input.choose_tool("lasso")
    drag(app, at(2, -1), at(4, -1), at(3, 2), modifier="alt")
    drag(app, at(2, -1), at(4, -1), at(3, 2), cancelled=True)
    assert state(tools)["status"] == "2 selected"
    tools.press("Subtract")
    app.input.choose_tool("box")  # It keeps the mode.
    drag(app, at(5, 1), at(7, -1))
    drag(app, at(0))
    tools.press("Clear")
    assert app.events == [
        [True, True, False],
        [True, True, True],
        [True, False, True],
        [True, False, False],
        ("click", 0),
        [False] * 3,
    ]
    assert app.scene.camera.eye.tolist() == eye


def test_a_second_finger_or_another_button_moves_the_camera_and_selects_nothing(app):
    start(app, "lasso", HEARS)
    app.input.press(1, 20, 20, False)
    for place in (150, 20), (80, 90):
        app.input.move(1, *place)
    app.input.press(2, 120, 90, False)
    app.input.move(2, 160, 90)
    app.input.release(1, 80, 90, False), app.input.release(2, 160, 90, False)
    assert app.scene.camera.distance == pytest.approx(10)
    target = app.scene.camera.target
    drag(app, (20, 20), (150, 20), (80, 90), modifier="camera")
    assert (app.events, (app.scene.camera.target == target).all()) == ([], False)


def test_the_pages_select_reports_a_bad_request_and_shows_a_callbacks_error(app):
    tools = start(app, "", "scene.on_select(lambda: 1 / 0)")
    assert "three or more" in tools.select('[[[0, 0]], "add"]')
    assert tools.select('[[[0, 0], [999, 0], [0, 999]], "add"]') == 3
    assert "ZeroDivisionError" in app.error


@pytest.mark.parametrize("unit", [1, 1e-10, 1e9])
def test_a_cut_is_added_slid_tilted_and_put_in_the_address(app, unit):
    more = f"row.position *= {unit}; row.scale = {unit}\n"
    tools = start(app, "cut", f"{more}scene.camera.look_at((0, 0, 0), eye=(0, 0, {20 * unit}))")
    tools.press("+x")
    (cut,) = app.scene.cuts
    assert (cut.point, cut.normal, app.fragment) == ((0, 0, 0), (1, 0, 0), "cut=0,0,0,1,0,0")
    drag(app, at(0), at(4, 3))
    assert np.divide(cut.point, unit) == pytest.approx((4, 0, 0))
    drag(app, at(4), at(-3), cancelled=True)
    x, y = place_of(tools, "dot z") - at(4)
    drag(app, at(4) + np.array([x, y]), at(4) + np.array([y, -x]))  # A quarter turn.
    assert (*np.divide(cut.point, unit), *cut.normal) == pytest.approx((4, 0, 0, 0, 1, 0))
    drag(app, at(4), at(4, 50))  # It stops just clear of the scene.
    assert cut.point[1] / unit == pytest.approx(1.24)
    drag(app, knob := place_of(tools, "knob x"), knob + np.array([-PX_PER_UNIT, 0]))
    assert np.divide(cut.point, unit) == pytest.approx((3, 1.24, 0))
    tools.press("Flip"), tools.press("Whole")
    assert app.fragment.endswith(",0,-1,0,whole")
    tools.press("Remove")
    assert (app.scene.cuts, app.fragment) == ((), "")


def test_a_cut_that_faces_the_eye_follows_up_and_down(app):
    start(app, "cut", "row.position[2] = 0, 0, -9").press("+z")
    drag(app, at(0), at(0, 2))
    assert app.scene.cuts[0].point == pytest.approx((0, 0, -2))


def test_the_cuts_of_an_address_replace_the_scripts_and_outlast_a_rerun(app):
    link = "cut=1,2,3,0,1,0/4,0,0,1,0,0,whole"
    tools = start(app, "cut", "own = scene.cut((9, 0, 0), (1, 0, 0))", "#" + link)
    assert (app.own.point, len(app.scene.cuts), app.fragment) == ((1, 2, 3), 2, link)
    app.session.set_control("count", 2)
    app.input.reset()
    tools.press("Remove"), tools.press("Remove")
    assert (app.scene.cuts, app.fragment) == ((), "cut=none")
    app.session.follow_fragment("")
    assert ([each.point for each in app.scene.cuts], app.fragment) == ([(9, 0, 0)], "")
    for damaged in "1,2,3", "0,0,0,0,0,0", "a,b,c,d,e,f", "/".join(["0,0,0,1,0,0"] * 7):
        app.session.navigate("#cut=" + damaged)
        assert app.notice.startswith("The cuts in the address are ignored")
        assert [each.point for each in app.scene.cuts] == [(9, 0, 0)]


def test_a_measurement_follows_the_camera_until_the_tools_are_put_away(app):
    tools = start(app, "measure")
    for place in at(0, -0.9), at(-9), at(3, 0.1):  # The second is on nothing.
        drag(app, place)
    app.scene.scale_bar("m")
    assert (state(tools)["status"], app.events) == ("Distance 3.1623 m (x 3, y 1, z 0)", [])
    assert place_of(tools, "label") == pytest.approx(at(1.5, -0.4))
    app.input.choose_tool("look")
    drag(app, at(0), at(2), modifier="camera")
    assert place_of(tools, "label") == pytest.approx(at(3.5, -0.4))
    app.input.choose_tool(""), app.input.choose_tool("measure")
    assert state(tools) == {"status": "Pick two points", "buttons": [], "shapes": []}
