"""Where a scene's time starts, and where its keyframes loop."""

import copy

import numpy as np
import pytest
from drawn import Rig, along_x, cube
from wire_kit import Wire, saved_and_loaded

import manymesh as mm

UNIX_S = 1_709_280_000


def moving(scene, times):
    """Keyframe k is at x = k."""
    one = scene.add(cube())
    one.animate(position=along_x(range(len(times)))[:, None], times=times)
    return one


def xs(scene):
    (rig := Rig(scene=scene)).frame()
    return [rig.renderer.explain(each, each.ids[0]).matrix[0, 3] for each in scene.sets]


def test_a_log_in_unix_seconds_plays_wherever_it_is_opened():
    wire, ticks = Wire(), []
    scene = wire.scene
    scene.on_fixed_step(2)(lambda t, dt: ticks.append(t - UNIX_S))
    wire.send()
    moving(scene, UNIX_S + np.array([0, 2, 4]))
    wire.send()
    for each in copy.deepcopy(scene), saved_and_loaded(scene), wire.copy, scene:
        ticks.clear(), each.step(1)
        assert (each.time, xs(each)) == (UNIX_S + 1, [0.5])
    assert ticks == [0.5, 1]


def test_only_a_time_that_nobody_has_moved_follows_the_earliest_keyframe():
    scene = mm.Scene()
    late, early = moving(scene, [50, 60]), moving(scene, [40, 60])
    moving(scene, [0])  # A pose.
    assert scene.time == 40
    scene.remove(early)
    loaded = saved_and_loaded(scene)
    assert scene.time == loaded.time == 50
    loaded.sets[0].animate()
    assert loaded.time == 0

    scene.step(1), moving(scene, [30, 60]), late.animate()
    assert scene.time == 51
    scene.time = 0
    assert saved_and_loaded(scene).time == 0
    (scene := mm.Scene()).time = 0
    moving(scene, [50, 60])
    assert scene.time == 0


def test_sets_loop_together_from_the_earliest_keyframe():
    scene = mm.Scene()
    moving(scene, [3605, 3610])
    scene.seek(3612.5)
    assert xs(scene) == [0.5]
    moving(scene, [3600, 3610])
    assert xs(scene) == [0, 0.25]
    scene.seek(3617.5)
    assert xs(scene) == xs(saved_and_loaded(scene)) == [0.5, 0.75]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_last_keyframe_shows_at_its_time_however_that_is_rounded(dtype):
    scene = mm.Scene()
    moving(scene, (np.arange(4) * 0.3).astype(dtype))
    scene.seek(9 / 10)
    assert xs(scene) == [3]
    scene.step(0.003)
    assert xs(scene) == [pytest.approx(0.01, abs=1e-5)]
