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
