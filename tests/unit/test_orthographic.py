"""Parallel rays and named views, through every stage that reads the camera."""

import numpy as np
import pytest
from drawn import Rig, along_x, cube, pane
from wire_kit import saved_and_loaded

import manymesh as mm
from manymesh.render.effects.cascades import fit_cascades
from manymesh.render.view import View

SIZE = 400, 200


def flat_rig(distance=10):
    """Looks along -z, with 100 / distance pixels to a unit."""
    rig = Rig((0, 0, distance), size=SIZE)
    rig.scene.camera.fov_degrees, rig.scene.camera.orthographic = 90, True
    return rig


def on_screen(camera, points):
    clip = View.of(camera, SIZE).to_clip(np.array(points, float))
    return (clip[:, :2] / clip[:, 3:] * (0.5, -0.5) + 0.5) * SIZE


def test_the_size_at_the_target_is_kept_and_holds_at_every_depth():
    camera = mm.Camera()
    camera.look_at((0, 0, 0), eye=(0, 0, 7))
    in_perspective = on_screen(camera, [(1, 2, 0)])
    camera.orthographic = True
    flat = on_screen(camera, [(1, 2, 0), (1, 2, -30), (1, 2, 20)])
    np.testing.assert_allclose(flat, in_perspective.repeat(3, 0))
    camera.zoom(0.5)
    np.testing.assert_allclose(
        on_screen(camera, [(1, 2, 0)]) - (200, 100), 2 * (flat[:1] - (200, 100))
    )


@pytest.mark.parametrize("orthographic", [False, True])
def test_a_ray_stays_on_its_pixel_and_is_measured_in_depth(orthographic):
    camera = mm.Camera()
    camera.orthographic = orthographic
    view = View.of(camera, SIZE)
    start, step = view.ray(0.5, -0.25)
    points = start + np.outer([1, 9], step)
    np.testing.assert_allclose(on_screen(camera, points), [(300, 125)] * 2)
    np.testing.assert_allclose((points - view.eye) @ view.forward, [1, 9])
    beside = on_screen(camera, points[1:] + camera.axes()[0])
    assert beside[0, 0] - 300 == pytest.approx(view.px_per_unit(9))


@pytest.mark.parametrize(
    ("up", "name", "right", "upwards"),
    [
        ("y", "top", (1, 0, 0), (0, 0, -1)),
        ("y", "front", (1, 0, 0), (0, 1, 0)),
        ("y", "right", (0, 0, -1), (0, 1, 0)),
        ("z", "top", (1, 0, 0), (0, 1, 0)),
        ("z", "bottom", (1, 0, 0), (0, -1, 0)),
        ("z", "front", (1, 0, 0), (0, 0, 1)),
        ("z", "back", (-1, 0, 0), (0, 0, 1)),
        ("z", "left", (0, -1, 0), (0, 0, 1)),
    ],
)
def test_a_named_view_is_square_to_the_axes_and_an_orbit_starts_from_it(up, name, right, upwards):
    camera = mm.Camera(up)
    camera.follow((1e6 + 0.1, 3.3, -7.7))
    distance = camera.distance
    camera.view(name)
    np.testing.assert_allclose(camera.axes()[:2], [right, upwards], atol=1e-12)
    assert camera.distance == pytest.approx(distance)
    camera.orbit(0, 0.001)
    np.testing.assert_allclose(camera.axes()[:2], [right, upwards], atol=0.01)


def test_a_plan_view_still_frames_the_scene_whatever_its_height():
    rig = Rig(None, mm.Scene(up="z"), size=SIZE)
    rig.scene.camera.orthographic = True
    rig.scene.camera.view("top")
    rig.scene.add(cube(), position=(50, 50, 0), scale=(10, 10, 900))
    rig.frame()
    corners = on_screen(rig.scene.camera, [(45, 45, 450), (55, 55, -450)])
    np.testing.assert_allclose(corners, [(110, 190), (290, 10)])
    assert rig.renderer.pick(200, 100).point == pytest.approx((50, 50, 450))


def test_bad_settings_are_refused():
    with pytest.raises(ValueError, match="choose from top, front"):
        mm.Camera().view("plan")
    with pytest.raises(ValueError, match="True or False"):
        mm.Camera().orthographic = "no"


def test_a_pick_finds_the_nearest_along_a_parallel_ray_even_behind_the_eye():
    rig = flat_rig()
    rig.scene.add(cube(), position=[(15, 5, -40), (15, 5, 30), (-15, 5, -40)], keys=[*"abc"])
    rig.frame()
    assert rig.renderer.pick(350, 50).point == pytest.approx((15, 5, 30.5))
    assert [rig.renderer.pick(x, 50).key for x in (350, 50)] == ["b", "c"]
    assert rig.renderer.pick(357, 50) is None


def test_zooming_far_in_cuts_nothing_off_a_scene_that_has_grown():
    rig = flat_rig()
    boxes = rig.scene.add(cube())
    rig.frame()
    boxes.append(position=(0, 0, 60), keys=["near"])
    rig.frame()
    rig.scene.camera.zoom(1e-3)
    rig.frame()
    assert rig.renderer.pick(200, 100).key == "near"


def test_culling_keeps_a_box_shaped_view():
    rig = flat_rig()
    rig.scene.draw(cube(), position=along_x([-25, -19, 19, 25]) + np.array([0, 0, -70]))
    rig.frame()
    assert rig.xs() == [-19, 19]


def test_glass_is_sorted_by_depth():
    rig = flat_rig()
    rig.scene.add(pane(), position=[(0, 0, 30), (15, 0, -2), (0, 0, -3), (1, 0, 5)], color="#fff8")
    rig.frame()
    assert rig.all("position")[:, 2].round().tolist() == [-3, -2, 5, 30]


def test_the_level_of_detail_follows_the_zoom_and_not_the_depth():
    rig = flat_rig()
    rig.scene.add(cube(), position=[(0, 0, 9), (0, 0, -60)], lod=[(pane(), 5)])
    assert rig.frame().triangles == 2 * 12
    rig.scene.camera.zoom(4)
    assert rig.frame().triangles == 2 * 2


def test_shadows_are_finest_around_the_target():
    land, target = np.array([[-1e4] * 3, [1e4] * 3]), np.array([40.0, 0, 0])
    near, _ = fit_cascades(
        np.array([40.0, 20, 0]), target, (1, 1, 0), land, 1024, orthographic=True
    )
    np.testing.assert_allclose(near.center, target, atol=0.1)


def test_the_projection_is_saved():
    assert saved_and_loaded(flat_rig().scene).camera.orthographic is True
