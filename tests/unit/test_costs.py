"""The Python calls of a frame and the bytes of a point, which docs/performance.md publishes."""

import gc
import math
import tracemalloc
from itertools import count
from statistics import mean

import numpy as np
import pytest
from drawn import Rig, cube, python_calls

FRAMES = 60  # About one in ten culls again.


def mean_calls(rig, frame):
    rig.gl.record = False
    for _ in range(5):
        frame()
    return mean(python_calls(frame) for _ in range(FRAMES))


def test_a_thousand_rows_moved_under_a_turning_camera_take_80_calls():
    rig, rng, steps = Rig(eye=(0, 70, 165)), np.random.default_rng(0), count()
    home = (rng.uniform(-1, 1, (100_000, 3)) * (60, 30, 60)).astype(np.float32)
    boxes = rig.scene.add(cube(), position=home, color=rng.random(home.shape), scale=0.45)
    rig.scene.camera.fov_degrees = 60

    @rig.scene.on_frame
    def move(*_):
        angle, rows = next(steps) * 0.0067, rng.permutation(len(home))[:1000]
        eye = 165 * math.sin(angle), 70, 165 * math.cos(angle)
        rig.scene.camera.look_at((0, -8, 0), eye=eye)
        boxes.update(boxes.ids.take(rows), position=home[rows] + np.float32(0.1))

    assert 40 < mean_calls(rig, lambda: (rig.scene.step(1 / 60), rig.frame())) <= 80


@pytest.mark.parametrize("distance", [165, 60])
def test_a_camera_move_with_a_dozen_sets_and_a_colour_bar_takes_50_calls(distance):
    rig, rng = Rig(eye=(0, 70, distance)), np.random.default_rng(0)
    for _ in range(12):
        centre = rng.uniform(-30, 30, 3)
        rig.scene.add(cube(), position=centre + rng.uniform(-20, 20, (100, 3)))
    rig.scene.colorbar("viridis", 0, 1)

    assert 20 < mean_calls(rig, lambda: (rig.scene.camera.orbit(0.01, 0), rig.frame())) <= 50


def test_a_new_colour_range_and_filter_with_their_key_take_200_calls():
    rig, rng, steps = Rig(), np.random.default_rng(0), count()
    cloud = rig.scene.add_points(rng.random((1000, 3)), data={"a": rng.random(1000)})

    def frame():
        shift = next(steps) / 1000
        cloud.color_by("a", "viridis", 0.2 + shift, 0.8 + shift)
        cloud.filter({"a": (0.25 - shift, 0.75 - shift)})
        rig.frame()

    assert 100 < mean_calls(rig, frame) <= 200


def test_a_coloured_point_takes_48_bytes_in_the_heap_and_20_on_the_gpu():
    def bytes_for(points):
        rig, rng = Rig(), np.random.default_rng(0)
        rig.gl.record = False
        xyz, rgb = rng.random((2, points, 3), np.float32)
        tracemalloc.start()
        try:
            rig.scene.add_points(xyz, color=rgb)
            rig.frame(), rig.frame(), gc.collect()
            # The mock keeps its buffers in the heap too.
            on_gpu = rig.gl.buffer_memory
            return np.array([tracemalloc.get_traced_memory()[0] - on_gpu, on_gpu])
        finally:
            tracemalloc.stop()

    bytes_for(2**17)  # Imports what points need.
    in_heap, on_gpu = (bytes_for(2**18) - bytes_for(2**17)) / 2**17
    assert 24 < in_heap <= 48
    assert 16 <= on_gpu <= 20
