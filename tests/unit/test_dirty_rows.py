import numpy as np
import pytest

from manymesh.scene.dirty import DirtyRows


def listed(dirty):
    return np.arange(10_000)[dirty.rows()].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_it_holds_what_a_set_would(seed):
    rng, dirty, expected = np.random.default_rng(seed), DirtyRows(), set()
    for _ in range(40):
        first, count = int(rng.integers(5000)), int(rng.choice([0, 1, 7, 900]))
        rows = slice(first, first + count) if rng.integers(2) else rng.integers(5000, size=count)
        dirty.add(rows)
        expected |= set(np.arange(10_000)[rows].tolist())
        if not rng.integers(8):
            kept = np.flatnonzero(rng.random(6000) < 0.9)
            dirty.renumber(kept)
            expected = {new for new, old in enumerate(kept.tolist()) if old in expected}
        assert listed(dirty) == sorted(expected)


def test_consecutive_rows_come_as_a_slice():
    dirty = DirtyRows()
    for rows in np.array([7, 5]), slice(2, 5), np.array([6, 3]):
        dirty.add(rows)
    assert dirty.rows() == slice(2, 8)


def test_endless_edits_of_a_few_rows_do_not_pile_up():
    dirty = DirtyRows()
    for step in range(5000):
        dirty.add(np.array([step % 3 * 2]))
    assert listed(dirty) == [0, 2, 4] and len(dirty._pieces) < 300


def test_parts_leave_a_long_run_as_it_is():
    dirty = DirtyRows()
    assert not len(dirty.parts()[0])
    for rows in slice(100, 2_000_000_000), np.array([7, 500, 3, 7]), slice(20, 22):
        dirty.add(rows)
    scattered, run = dirty.parts()
    assert (scattered.tolist(), run) == ([3, 7, 20, 21], slice(100, 2_000_000_000))
