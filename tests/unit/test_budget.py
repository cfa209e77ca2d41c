import gc
import sys
import tracemalloc

import numpy as np
import pytest
from drawn import Rig, along_x, cube, field, moved

import manymesh as mm

RECORD_BYTES = 12  # Of instances that differ only in their positions.


def test_a_slot_is_not_drawn_before_its_data_has_arrived():
    rig = Rig(upload_budget=2 * RECORD_BYTES + 10)
    rig.scene.add(cube(), position=along_x(range(1, 6)))
    for arrived, pending in (2, 3), (4, 1), (5, 0):
        stats = rig.frame()
        assert (rig.xs(), stats.pending) == (list(range(1, arrived + 1)), pending)
        assert stats.uploaded_bytes + stats.exempt_bytes == rig.gl.buffer_bytes_received - (
            8 * 32 if arrived == 2 else 0  # The cube's own vertices.
        )


def test_moving_uploads_only_positions_and_a_camera_uploads_nothing():
    rig = Rig(eye=(0, 50, 200))
    rocks = rig.scene.add(cube(), position=field(10_000, 100))
    rig.frame()
    rocks.update(rocks.ids[[5, 6, 9000]], position=(1, 2, 3))
    assert rig.frame().uploaded_bytes == rig.gl.buffer_bytes_received == 3 * 12
    rig.scene.camera.orbit(1, 0)
    rig.frame()
    assert rig.gl.buffer_bytes_received == 0


def test_records_with_different_edits_each_carry_only_their_own():
    rig = Rig(culling=False)
    rocks = rig.scene.add(cube(), position=along_x(range(6)))
    rig.frame()
    rocks.update(rocks.ids[[0, 1]], position=along_x([10, 11]))
    rocks.update(rocks.ids[[1, 3]], rotation=(0, 1, 0, 0))
    rocks.update(rocks.ids[[3, 5, 5]], position=along_x([13, 99, 15]))
    assert rig.frame().uploaded_bytes == 4 * 12 + 2 * 16
    assert rig.all("position")[:, 0].tolist() == [10, 11, 2, 13, 4, 15]
    rocks.update(rocks.ids[2], rotation=(0, 1, 0, 0))
    assert rig.frame().uploaded_bytes == 16


def test_scattered_edits_carry_only_what_changed():
    rig = Rig(culling=False)
    rocks = rig.scene.add(cube(), position=field(100_000, 100))
    rig.frame()
    rocks.update(
        np.random.default_rng(1).choice(rocks.ids, 1000, replace=False), position=(1, 2, 3)
    )
    assert rig.frame().uploaded_bytes == rig.gl.buffer_bytes_received == 12_000
    assert np.allclose(rig.all("position"), rocks.position, atol=1e-4)
    rocks.position[::3] = 0
    assert rig.frame().uploaded_bytes == 12 * 100_000


def test_what_is_drawn_and_picked_is_the_committed_snapshot_but_removal_shows_at_once():
    rig = Rig()
    rocks = rig.scene.add(cube(), position=along_x([-10, -5, 5, 10, 0, 15]))
    rig.frame()
    rig.renderer.upload_budget = 4 * RECORD_BYTES
    rocks.position[:, 1] += 1000
    rocks.remove(rocks.ids[-1])
    stats = rig.frame()
    assert (stats.pending, rig.xs()) == (1, [0])
    assert rig.renderer.pick(320, 180).id == rocks.ids[4]


def test_priority_decides_who_goes_first():
    rig = Rig(upload_budget=RECORD_BYTES + 4)  # With a colour.
    rocks = rig.scene.add(cube(), position=along_x(range(5)))
    rocks.update(rocks.ids[3], color="red")
    rig.frame()
    rocks.update(rocks.ids[4], color="red", priority=2)
    rig.frame()
    assert rig.xs() == [0, 4]


@pytest.mark.parametrize("records", [1, 30])
def test_a_busy_set_does_not_starve_the_others(records):
    rig = Rig(upload_budget=records * RECORD_BYTES, culling=False)
    for x in range(3):
        rig.scene.add(cube(), position=along_x([x] * 1000))
    for _ in range(6):
        assert rig.frame().uploaded_bytes == records * RECORD_BYTES
    assert np.bincount(rig.all("position")[:, 0].astype(int)).tolist() == [2 * records] * 3


def test_immediate_sets_and_queued_instances_are_exempt():
    rig, model = Rig(upload_budget=RECORD_BYTES), cube()
    rocks = rig.scene.add(model, position=along_x(range(9)), immediate=True)
    rig.frame()
    rocks.position[:, 1] = 1
    rig.scene.draw(model, position=along_x(range(5)))
    stats = rig.frame()
    assert (stats.uploaded_bytes, stats.pending, stats.instances_drawn) == (0, 0, 14)
    queued_bytes = 5 * (12 + 36 + 4)  # Positions, matrices and tags.
    assert stats.exempt_bytes == rig.gl.buffer_bytes_received == 9 * 12 + queued_bytes


def test_a_budget_below_one_record_is_a_clear_error():
    rig = Rig(upload_budget=RECORD_BYTES - 1)
    rig.scene.add(cube(), name="rocks")
    with pytest.raises(ValueError, match=r"11 bytes is below one record of 'rocks'.* 12 bytes"):
        rig.frame()
    with pytest.raises(ValueError, match="below one record"):
        Rig(upload_budget=0)


def test_a_failed_upload_loses_nothing():
    rig = Rig()
    rocks = rig.scene.add(cube(), position=along_x(range(3)))
    rig.frame()
    rocks.position[:, 0] += 10
    rig.gl.fail_next("bufferSubData", MemoryError())
    with pytest.raises(MemoryError):
        rig.frame()
    assert (rig.frame().pending, rig.xs()) == (0, [10, 11, 12])


def steps_and_calls(count, edits):
    """Python calls in manymesh, and bridge calls, for a frame with edits and a turning camera."""
    rig = Rig(eye=(0, 5, 10))
    rocks = rig.scene.add(cube(), position=field(count, count**0.5))
    steps = 0

    def count_step(frame, event, argument):
        nonlocal steps
        source = frame.f_code.co_filename.replace("\\", "/")
        if "manymesh/" not in source or "manymesh/testing" in source:
            return None
        steps += event == "line"
        return count_step

    rig.gl.record = False
    rig.frame()
    rocks.update(rocks.ids[:: count // edits], position=(0, 0, 1))  # The first has more to make.
    rig.frame()
    rig.gl.record, tracer = True, sys.gettrace()
    sys.settrace(count_step)
    try:
        rocks.update(rocks.ids[:: count // edits], position=(1, 0, 1))
        rig.scene.camera.orbit(0.1, 0)
        rig.frame()
    finally:
        sys.settrace(tracer)
    return steps, len(rig.gl.calls)


# A few edits go up directly, and many by copies. 200 in a set of 1,000 would send it whole.
@pytest.mark.parametrize(("few", "edits"), [(1000, 100), (20_000, 200)])
def test_a_frame_takes_the_same_steps_for_a_thousand_and_a_million(few, edits):
    few_steps, few_calls = steps_and_calls(few, edits)
    many_steps, many_calls = steps_and_calls(1_000_000, edits)
    assert few_steps > 100
    assert abs(many_steps - few_steps) <= 40
    assert abs(many_calls - few_calls) <= 2


def test_memory_is_flat_over_5000_frames_of_edits():
    rig, rng = Rig(upload_budget=2000), np.random.default_rng(0)
    rig.gl.record = False
    rocks = rig.scene.add(cube(), position=field(100, 20))

    def edit(frames):
        for _ in range(frames):
            rocks.remove(rocks.ids[rng.integers(100)])
            rocks.append(position=(1, 2, 3))
            rocks.update(rocks.ids[:5], position=rng.normal(size=3))
            rig.frame()

    def peak_footprint():
        """Over 200 frames, since the store fills with holes and closes them about every 100."""
        array_bytes = []
        for _ in range(10):
            edit(20)
            array_bytes.append(sum({id(a): a.nbytes for a in _arrays_under(rig.renderer)}.values()))
        gc.collect()
        return max(array_bytes), len(gc.get_objects()), rig.gl.buffer_memory

    early = peak_footprint()
    edit(4600)
    late = peak_footprint()
    assert late[0] <= early[0] * 1.05
    assert late[1] <= early[1] + 50
    assert late[2] == early[2]


def _arrays_under(root):
    seen, stack = set(), [root]
    while stack:
        each = stack.pop()
        if isinstance(each, np.ndarray):
            yield each
        elif id(each) not in seen and not callable(each):
            seen.add(id(each))
            stack += gc.get_referents(each)


@pytest.mark.parametrize("seed", range(4))
def test_records_go_by_level_then_age_then_index(seed):
    rng, queue, waiting = np.random.default_rng(seed), mm.UploadQueue(300, initial=[0]), {}
    for now in range(60):
        for _ in range(rng.integers(3)):
            rows, priority = rng.integers(300, size=rng.integers(1, 40)), int(rng.integers(-2, 3))
            queue.stage(rows, [now], priority)
            for row in rows.tolist():
                born, before = waiting.get(row, (now, priority))
                waiting[row] = born, max(before, priority)
        ranks = {row: (-p - (now - born) // 4, born, row) for row, (born, p) in waiting.items()}
        budget = int(rng.integers(20))
        due = sorted(sorted(ranks, key=ranks.get)[:budget])
        sent = queue.commit(budget, lambda start, records: None)
        assert [row for start, count in sent.ranges for row in range(start, start + count)] == due
        waiting = {row: each for row, each in waiting.items() if row not in due}
        assert sent.pending == queue.pending == len(waiting)


def test_a_budgeted_frame_takes_no_pass_over_the_backlog():
    rig = Rig(upload_budget=1600)
    rig.gl.record = False
    rocks = rig.scene.add(cube(), position=field(400_000, 10), color=abs(field(400_000, 1)))
    ids = rocks.ids[[300_000, 7]]
    rig.frame()
    rocks.update(rocks.ids[0], color="blue")  # The first edit makes the map from rows to slots.
    rig.frame()
    tracemalloc.start()
    try:
        rocks.update(ids, color="red", priority=1)
        assert rig.frame().pending == 400_000 - 300
        assert tracemalloc.get_traced_memory()[1] < 200_000  # Half a byte for each that waits.
    finally:
        tracemalloc.stop()


def test_a_budget_that_worked_still_does_when_the_records_widen():
    rig = Rig(upload_budget=RECORD_BYTES)
    rocks = rig.scene.add(cube(), position=along_x(range(2)))
    rig.frame(), rig.frame()
    rocks.matrix = [moved(5), moved(6)]
    for pending in 1, 0:
        stats = rig.frame()
        assert (stats.uploaded_bytes, stats.pending) == (RECORD_BYTES, pending)
        assert stats.uploaded_bytes + stats.exempt_bytes == rig.gl.buffer_bytes_received
    assert rig.xs() == [5, 6]
