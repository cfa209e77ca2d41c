"""Moving the camera from the page: zoom, the point to orbit, named views and the projection."""

import numpy as np
import pytest

BOTH = pytest.mark.parametrize("projection", ["perspective", "orthographic"])


def start(app, projection="perspective"):
    app.session.navigate("")
    app.input.choose_view(projection)
    app.session.frame(0)


def under(app, x, y):
    app.session.frame(0)
    return app.session.showing.renderer.pick(x, y).point


@BOTH
def test_what_is_under_the_pointer_stays_there_through_wheel_and_pinch(app, projection):
    start(app, projection)
    point = under(app, 132, 51)
    app.input.wheel(-500, 132, 51)
    assert under(app, 132, 51) == pytest.approx(point)
    distance = app.scene.camera.distance
    assert distance < 12

    app.input.press(1, 122, 51, False)
    app.input.press(2, 142, 51, False)
    app.input.move(1, 112, 51)
    app.input.move(2, 152, 51)
    assert under(app, 132, 51) == pytest.approx(point)
    assert app.scene.camera.distance == pytest.approx(distance / 2)


@BOTH
def test_a_double_click_centres_a_point_without_turning(app, projection):
    start(app, projection)
    camera, point = app.scene.camera, under(app, 132, 51)
    app.input.double_click(5, 5)
    assert not camera.target.any()

    app.input.double_click(132, 51)
    np.testing.assert_allclose([camera.target, camera.eye - camera.target], [point, (0, 0, 20)])


def test_the_address_keeps_the_view_and_its_projection_and_home_undoes_them(app):
    start(app, "orthographic")
    app.input.choose_view("top")
    link = app.fragment
    assert link == "eye=0,20,0&target=0,0,0&projection=orthographic"
    app.session.set_control("count", 4)
    assert app.input.is_orthographic()

    app.input.reset_view()
    assert not app.input.is_orthographic()
    app.session.navigate("#" + link)
    assert app.input.is_orthographic()
    app.session.look("eye=0,20,0&target=0,0,0&projection=fisheye")
    assert "perspective or orthographic" in app.notice


def test_a_parameter_can_set_the_projection_after_the_camera_has_moved(app):
    app.edit("scene.camera.orthographic = p.family == 'b'")
    app.session.navigate("")
    app.input.wheel(100, 0, 0)
    app.session.set_control("family", "b")
    assert app.input.is_orthographic()


@pytest.mark.parametrize(("projection", "view", "pans"), [
    ("orthographic", "top", True), ("orthographic", "left", True),
    ("orthographic", "iso", False), ("perspective", "top", False),
])  # fmt: skip
def test_a_drag_or_an_arrow_pans_a_plan_and_orbits_any_other_view(app, projection, view, pans):
    start(app, projection)
    app.input.choose_view(view)
    camera = app.scene.camera
    axes = camera.axes()
    app.input.press(1, 100, 50, False)
    app.input.move(1, 130, 60)
    app.input.key_down("ArrowLeft", "ArrowLeft", False, False)

    assert np.allclose(camera.axes(), axes) == camera.target.any() == pans


def test_top_in_the_view_menu_faces_data_of_two_columns(app):
    app.edit("scene.remove(row); scene.add_points([(0, 0), (9, 5)])")
    start(app)
    app.input.choose_view("top")
    assert app.scene.camera.axes()[2] == (0, 0, 1)


def test_an_automatic_view_follows_the_canvas_until_someone_moves_it(app):
    app.edit("scene.camera.placed = False")
    app.session.resize(100, 200, 1)
    app.session.navigate("")
    narrow = app.scene.camera.distance
    app.session.resize(400, 200, 1)
    app.session.frame(0)
    assert app.scene.camera.distance < narrow / 2 and not app.fragment

    app.input.wheel(100)
    chosen = app.scene.camera.state()
    app.session.resize(100, 200, 1)
    app.session.frame(0)
    assert app.scene.camera.state() == chosen


def test_a_tooltip_follows_the_text_of_its_instance_and_goes_with_it(app):
    app.edit("row.tooltip = ['a', 'b', 'c']")
    start(app)
    app.input.hover(100, 50)
    for edit, shown in (
        (lambda: None, '["a", 100, 50]'),
        (lambda: setattr(app.row, "tooltip", ["x", "y", "z"]), '["x", 100, 50]'),
        (lambda: app.row.remove(app.row.ids[:1]), ""),
    ):
        edit()
        app.session.frame(0)
        assert app.input.refresh_tooltip() == shown
