import numpy as np
import pytest

import manymesh as mm
from manymesh.app.script import run_script
from manymesh.gallery import SCENES


@pytest.fixture(scope="module")
def busy():
    """One full island, with the longest trains."""
    return run_script(SCENES["railway"], {"trains": "8", "cars": "12"}).module


def test_200_trains_take_under_300_draws():
    scene = mm.testing.load_scene("railway", trains=200, cars=8)
    gl = mm.testing.MockGL()
    gl.record = False
    scene.step(0)

    stats = mm.Renderer(gl, size=(320, 180), culling=False).render(scene)

    assert stats.draws_without_instancing > 200 * 8 * 18
    assert stats.draw_calls < 300


def test_trains_never_meet_and_open_their_doors_only_at_platforms(busy):
    for way, timetable in enumerate(busy.timetables):
        times = busy.head_start[way::2] + np.arange(0, timetable.period, 0.25)[:, None]
        heads, doors = timetable.at(times)
        order = np.sort(heads % timetable.lap, axis=1)

        assert busy.tracks[0][way].closed
        assert np.diff(order, append=order[:, :1] + timetable.lap).min() > busy.train_length + 20
        assert 0 <= np.diff(heads, axis=0).min() < np.diff(heads, axis=0).max() < 20 * 0.25
        stops = np.unique((heads[doors > 0] % timetable.lap).round(3))
        assert stops == pytest.approx(np.sort(timetable.stops[:-1] % timetable.lap), abs=0.001)
        assert doors.max() == 1


def test_the_ground_never_covers_the_rails(busy):
    from manymesh.gallery.railway.terrain import Terrain

    for seed in range(3):
        ground = Terrain(busy.centre, seed)
        near = np.abs(ground.inland) < 9
        rails = busy.centre.position(ground.along[near])[:, 1]

        assert (ground.corners[near, :, 1].max(axis=1) < rails - 0.3).all()


def test_the_picture_depends_on_t_alone(busy):
    def state_after(*times):
        for time in times:
            busy.scene.seek(time)
            busy.scene.step(0)
        return np.concatenate([busy.distance, busy.doors[:, 1], busy.scene.camera.eye])

    assert state_after(500, 3, 77) == pytest.approx(state_after(*range(78)))
