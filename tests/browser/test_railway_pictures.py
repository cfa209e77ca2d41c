import numpy as np
import pytest

from manymesh.testing.pictures import pixels

SIZE = (400, 225)
MOMENTS = {"doors_shut": 0, "doors_open": 27}

YARD = """
    import manymesh as mm
    from manymesh import rail
    from manymesh.rail import stock

    live = mm.live_params(shader=False, distance=61.0, right=0.4)
    scene = mm.Scene()
    track = rail.Track(scene, [rail.Arc(150, 40, rise=2)], stock.track_style())
    cars = [[stock.cab(), stock.cab().turned()]]
    fleets = [rail.Trains(scene, track, cars, color="teal", shader_motion=on) for on in (0, 1)]
    scene.camera.look_at(track.position(38) + (0, 1.5, 0), eye=(-12, 1.5, 43))
    scene.light.sun_direction = (-1, 0.3, 0)
    scene.on_frame(lambda t, dt: fleets[live.shader].draw(live.distance, doors=[(1, live.right)]))
"""


def picture(page, instancing=True, **live):
    page.python(
        "import manymesh as mm\n"
        f"mm.page.renderer.instancing = {instancing}\n"
        f"for name, value in {live!r}.items(): mm.page.parameters.set(name, value)"
    )
    stats = page.step(0)
    return page.screenshot(), stats


@pytest.fixture(scope="module", params=MOMENTS)
def railway(request, module_pages):
    params = {"t": MOMENTS[request.param], "signs": 0}  # Fonts differ between machines.
    return request.param, module_pages.open("railway", params, size=SIZE)


@pytest.mark.parametrize(("part_of_day", "hours"), [("day", 16.8), ("night", 22)])
def test_the_scene_looks_the_same_without_instancing(railway, assert_picture, part_of_day, hours):
    moment, page = railway

    instanced, few = picture(page, time_of_day=hours)
    per_object, many = picture(page, instancing=False)

    assert many["draw_calls"] > 20 * few["draw_calls"]
    assert_picture(per_object, instanced)
    assert_picture(instanced, f"railway_{moment}_{part_of_day}")


def test_the_shader_places_cars_doors_and_wheels_as_matrices_do(pages, assert_picture):
    page = pages.script(YARD, size=(640, 240))
    seen = []

    for right, distance in ((0.0, 61.0), (0.4, 61.0), (1.0, 61.3)):
        by_matrix, _ = picture(page, shader=False, right=right, distance=distance)
        for instancing in (True, False):
            by_shader, _ = picture(page, instancing, shader=True)
            assert_picture(by_shader, by_matrix, max_fraction=0.0002)
        seen.append(pixels(by_matrix).astype(int))

    assert (np.abs(seen[0] - seen[1]).max(axis=2) > 30).mean() > 0.005
    assert_picture(by_matrix, "railway_open_doors")
