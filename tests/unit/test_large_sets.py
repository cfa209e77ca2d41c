"""A large set gets its slots in pieces, over several frames if the page asks for that."""

import tracemalloc

import numpy as np
import pytest
from drawn import Rig, cube
from test_long_lived_renderer import Editor, picture

import manymesh as mm
from manymesh.model.transform import world_bounds
from manymesh.scene.scene import contents_of


def paced(**options):
    rig = Rig(**options)
    rig.renderer.intake_s = 0  # One step in each frame.
    return rig


def terrain(side):
    """In the order of a scan, so that no run of rows is a fair sample."""
    z, x = np.indices((side, side)).reshape(2, -1) - side // 2
    return np.column_stack([x, 0 * x, z]).astype(np.float32)


@pytest.mark.usefixtures("small_pieces")
def test_a_sample_of_the_whole_shows_first_and_the_rest_follows_with_progress():
    rig, ground = paced(eye=(0, 200, 1)), terrain(60)
    dots = rig.scene.add_points(ground)
    frames = [rig.frame()]
    first = rig.all("position")
    assert 50 < len(first) < 100
    assert np.histogram2d(first[:, 0], first[:, 2], 3, [(-30, 30)] * 2)[0].min() >= 3
    assert rig.renderer.explain(dots, dots.ids[1]).pending
    assert frames[0].pending == len(ground) - len(first)

    while not frames[-1].finished:
        frames.append(rig.frame())
    drawn, progress = ([getattr(s, n) for s in frames] for n in ("instances_drawn", "progress"))
    assert progress == sorted(progress) and progress[0] < 0.05 and progress[-2] > 0.9
    assert np.diff(drawn).max() <= 256
    assert sorted(rig.all("position").tolist()) == sorted(ground.tolist())
    assert not rig.renderer.needs_frame(rig.scene)


@pytest.mark.usefixtures("small_pieces")
def test_a_renderer_of_ones_own_draws_it_all_in_one_frame_and_can_cull_it():
    rig, rng = Rig(eye=(0, 300, 1)), np.random.default_rng(0)
    ground = rng.permutation(terrain(200))
    ground[5] = 1e9, 0, 0  # A stray must not squeeze the rest into one place on the curve.
    rig.scene.add_points(ground)
    stats = rig.frame()
    assert stats.finished and stats.instances_drawn >= len(ground) - 1
    rig.scene.camera.look_at((50, 0, 50), eye=(50, 20, 51))
    assert rig.frame().instances_drawn < len(ground) / 10


@pytest.mark.usefixtures("small_pieces")
def test_many_middling_sets_take_turns():
    rig = paced()
    for _ in range(3):
        rig.scene.add(cube(), position=terrain(7))
    assert [rig.frame().instances_drawn for _ in range(3)] == [49, 98, 147]
    assert rig.scene.stats.finished


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(
    ("kind", "budget"),
    [("plain", None), ("points", 6000), ("levels", None), ("keyframes", None)],
)
def test_edits_meanwhile_leave_the_picture_that_a_new_renderer_draws(kind, budget):
    rng = np.random.default_rng([*kind.encode()])
    rig = paced(eye=(0, 20, 90), upload_budget=budget)
    rig.gl.record, editor = False, Editor(rig.scene, kind, rng)
    for _ in range(2):
        while not editor.sets or len(editor.sets[-1]) < 2000:
            for each in editor.sets[:]:
                rig.scene.remove(editor.sets.pop(editor.sets.index(each)))
            editor.add()
        for _ in range(25):
            editor.edit()
            rig.renderer.pick(320, 180)
            if not rng.integers(20):
                rig.gl.lose_context(), rig.gl.restore_context()
            rig.frame()
        while (stats := rig.frame()).pending or not stats.finished:
            pass
        rig.gl.record, fresh = True, Rig(None, rig.scene)
        rig.frame(), fresh.frame()
        ours, theirs = (
            sorted(row for own in picture(x)[:2] for _, row in own) for x in (rig, fresh)
        )
        assert ours == theirs
        rig.gl.record, editor.sets = False, []
        for each in rig.scene.sets[::-1]:
            rig.scene.remove(each)


@pytest.mark.usefixtures("small_pieces")
def test_rows_that_go_before_they_have_slots_are_never_drawn():
    rig, ground = paced(eye=(0, 200, 1)), terrain(40)
    dots = rig.scene.add_points(ground)
    for _ in range(18):
        rig.frame()
    dots.remove(dots.ids[:300])
    rig.frame()
    dots.remove(dots.ids[::2])  # Now the store closes its holes.
    dots.position[:, 1] = 2
    while not rig.frame().finished:
        pass
    assert sorted(rig.all("position").tolist()) == sorted(
        np.add(ground[301::2], (0, 2, 0)).tolist()
    )


@pytest.mark.usefixtures("small_pieces")
def test_the_box_of_a_large_set_is_kept_until_an_edit_may_change_it():
    scene, rng = mm.Scene(), np.random.default_rng(0)
    place, turn = rng.normal(size=(999, 3)), rng.normal(size=(999, 4))
    for fields in {"rotation": turn}, {"rotation": turn[0], "scale": (1, 2, 3)}:
        boxes = scene.add(cube(), position=place, **fields)
        store = contents_of(scene).members[len(scene.sets) - 1].store
        assert np.allclose(
            boxes.bounds(), world_bounds(boxes.matrix[:, :3, :3], place, cube().bounds)
        )
        boxes.color = "red"
        assert store.boxes
        boxes.position[700] = 50
        assert boxes.bounds()[1].min() > 50
        boxes.visible[700] = False
        assert boxes.bounds(hidden=False).max() < 9 < boxes.bounds().max()
        boxes.remove(boxes.ids[700])
        assert boxes.bounds().max() < 9


def test_taking_in_a_large_set_needs_little_more_than_it_keeps():
    rig, count = Rig(eye=None), 1 << 21
    rig.gl.record = False
    rig.scene.add_points(np.random.default_rng(0).random((count, 3)) + 5e6)
    tracemalloc.start()
    try:
        assert rig.frame().instances_drawn == count
        held_bytes, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes - held_bytes < 24 * count
