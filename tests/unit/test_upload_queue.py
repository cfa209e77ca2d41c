import numpy as np
import pytest
from drawn import moved

import manymesh as mm


def ignore(start, records):
    pass


def queue_with(*indices, capacity=8, **options):
    queue = mm.UploadQueue(capacity, **options)
    for index in indices:
        queue.stage(index, moved(index + 1))
    return queue


def test_the_budget_selects_first_and_then_merges_neighbours():
    queue, gpu = queue_with(1, 2, 6), np.tile(np.eye(4), (8, 1, 1))

    def upload(start, records):
        gpu[start : start + len(records)] = records

    assert queue.commit(2, upload) == ([(1, 2)], 2, 128, 1)
    assert (queue.value(6) == np.eye(4)).all()
    assert queue.commit(2, upload) == ([(6, 1)], 1, 64, 0)
    assert queue.commit(2, upload) == ([], 0, 0, 0)
    assert gpu[:, 0, 3].tolist() == [0, 2, 3, 0, 0, 0, 7, 0]
    assert (queue.value(range(8)) == gpu).all()


def test_staging_copies_its_input_and_the_last_write_wins():
    queue, matrix = mm.UploadQueue(4), moved(1)
    queue.stage(0, moved(9))
    queue.stage(0, matrix)
    matrix[0, 3] = 5
    assert queue.commit(4, ignore).uploaded_records == 1
    queue.value(0)[0, 3] = 7
    assert queue.value(0)[0, 3] == 1


@pytest.mark.parametrize(
    ("index", "matrix", "error", "words"),
    [
        (8, np.eye(4), IndexError, "index 8"),
        (-1, np.eye(4), IndexError, "index -1"),
        (1.5, np.eye(4), IndexError, "integer"),
        ([0, 9], np.eye(4), IndexError, "row 1"),
        (1, np.eye(3), ValueError, "index 1"),
        (1, moved(np.nan), ValueError, "finite"),
        (1, moved(1e39), ValueError, "finite"),
        ([0, 1], [np.eye(4), moved(np.inf)], ValueError, "row 1"),
    ],
)
def test_a_bad_call_changes_nothing(index, matrix, error, words):
    queue = queue_with(1)
    with pytest.raises(error, match=words):
        queue.stage(index, matrix)
    assert queue.commit(8, ignore).ranges == [(1, 1)]
    assert queue.value(1)[0, 3] == 2


def test_what_a_failed_upload_did_not_send_stays_pending():
    queue = queue_with(1, 4, 6)

    def fail_at_4(start, records):
        if start == 4:
            raise OSError("full")

    with pytest.raises(OSError, match="full"):
        queue.commit(8, fail_at_4)
    assert queue.value([1, 4])[:, 0, 3].tolist() == [2, 0]
    assert queue.commit(8, ignore).ranges == [(4, 1), (6, 1)]


def test_a_record_staged_during_its_own_upload_is_not_lost():
    queue = queue_with(1)
    assert queue.commit(8, lambda *_: queue.stage(1, moved(50))).pending == 1
    queue.commit(8, ignore)
    assert queue.value(1)[0, 3] == 50


def test_busy_low_indices_do_not_starve_a_high_one():
    queue = queue_with(6)
    for _ in range(2):
        queue.stage([0, 1], moved(1))
        queue.commit(2, ignore)
    assert queue.value(6)[0, 3] == 7


def test_restaging_keeps_a_record_s_age():
    queue = queue_with(0, 6)
    queue.commit(1, ignore)
    queue.stage([0, 6], moved(3))
    assert queue.commit(1, ignore).ranges == [(6, 1)]


def test_priority_goes_first_but_low_priorities_age_upwards():
    queue, served = queue_with(0), []
    for _ in range(20):
        queue.stage(7, np.eye(4), priority=3)
        served += queue.commit(1, ignore).ranges
    assert served[:3] == [(7, 1)] * 3
    assert served.count((0, 1)) == 1


@pytest.mark.parametrize(
    ("budget", "ranges"), [(3, [(0, 1), (2, 1), (5, 1)]), (5, [(0, 3), (5, 1)]), (6, [(0, 6)])]
)
def test_bridged_records_count_against_the_budget(budget, ranges):
    commit = queue_with(0, 2, 5, bridge=2).commit(budget, ignore)
    assert commit.ranges == ranges
    assert commit.uploaded_bytes == 64 * sum(count for _, count in ranges) <= 64 * budget


def test_a_mostly_dirty_buffer_goes_whole_only_if_that_fits():
    dirty = 0, 1, 3, 5, 7
    assert queue_with(*dirty, full_above=0.5).commit(8, ignore).ranges == [(0, 8)]
    assert queue_with(*dirty, full_above=0.5).commit(7, ignore).uploaded_records == 5
    assert queue_with(*dirty).commit(8, ignore).uploaded_records == 5
