import numpy as np
import pytest

from manymesh.render.effects.cascades import fit_cascades

SUN = (0.4, 0.8, 0.3)
TILE_PX = 1024
LAND = np.array([[-5000.0, 0, -5000], [5000, 300, 5000]])


def clip(cascade, point):
    return (cascade.clip_from_center @ [*(point - cascade.center), 1])[:3]


@pytest.mark.parametrize("origin", [0, 10_000_000])
def test_a_point_keeps_its_place_within_a_texel_as_the_camera_orbits_and_moves(origin):
    point = np.array([3.3, 0.7, -2.1]) + origin
    places = []
    for step in np.linspace(0, 6, 40):
        target = np.array([step * 0.77, 0, step * 0.31]) + origin
        eye = target + 64 * np.array([np.cos(step) * 0.8, 0.6, np.sin(step) * 0.8])
        cascades = fit_cascades(eye, target, SUN, LAND + origin, TILE_PX)
        # As the shader finds it: float32, relative to the eye.
        from_eye = np.array([*(point - eye), 1], np.float32)
        places.append([(c.clip_from(eye).astype(np.float32) @ from_eye)[:2] for c in cascades])

    texels = (np.array(places, np.float64) - places[0]) * TILE_PX / 2
    assert np.abs(texels).max() > 10
    assert np.abs(texels - np.rint(texels)).max() < 0.001


@pytest.mark.parametrize("sun", [SUN, (0, 1, 0), (1, 0.07, 0), (0, 0, 1), (-0.3, 0.5, -0.8)])
def test_a_caster_far_towards_the_sun_is_inside_every_cascade(sun):
    target = np.zeros(3)
    caster = np.array(sun) * 290

    for cascade in fit_cascades(np.array([0, 5.0, 10]), target, sun, LAND, TILE_PX):
        assert np.abs(clip(cascade, caster)).max() < 1
        assert clip(cascade, caster)[2] < clip(cascade, target)[2] < 1
        assert np.linalg.det(cascade.clip_from_center) < 0  # As a camera's is: winding holds.


def test_a_small_scene_takes_one_cascade_that_holds_all_of_it():
    bounds = np.array([[-2.0, 0, -2], [2, 1, 2]])
    (cascade,) = fit_cascades(np.array([0, 4.0, 8]), np.zeros(3), SUN, bounds, TILE_PX)

    for corner in np.stack(np.meshgrid(*bounds.T), -1).reshape(-1, 3):
        assert np.abs(clip(cascade, corner)[:2]).max() < 0.85


def test_a_given_reach_is_covered_however_near_the_target_is():
    eye = np.array([0, 2.0, 0])
    *_, far = fit_cascades(eye, np.array([1, 2.0, 0]), SUN, LAND, TILE_PX, reach=500)

    assert np.abs(clip(far, np.array([500, 2.0, 0]))[:2]).max() < 0.85


@pytest.mark.parametrize("unit", [2.0**-34, 2.0**30])
def test_cascades_scale_with_the_unit_of_length(unit):
    eye, target = np.array([0, 5.0, 10]), np.zeros(3)
    plain, scaled = (fit_cascades(eye * u, target, SUN, LAND * u, TILE_PX) for u in (1, unit))

    assert [each.radius / unit for each in scaled] == pytest.approx([each.radius for each in plain])
