"""Indexing a field acts as it does on any array, and costs only the rows that it names."""

import pickle
import tracemalloc

import numpy as np
import pytest
from drawn import along_x, cube, moved

import manymesh as mm

MASK = np.array([True, False, True, False, False, True])
KEYS = [
    *(2, -1, np.int64(3), slice(1, 4), slice(None, None, -2), [4, 0], np.array([-1, 2]), MASK, ...),
    *((2, 1), (slice(None), 0), (..., 1), ([0, 0, 3], [0, 2, 1]), (MASK, slice(2)), (1, [0, 2])),
    *((slice(1, 3), [2, 0]), np.eye(6, 3, dtype=bool), (None, 1), np.array([[0, 1], [2, 3]])),
]


def new_set(as_matrices=False, count=6):
    if as_matrices:
        return mm.Scene().add(cube(), matrix=np.broadcast_to(moved(1), (count, 4, 4)))
    return mm.Scene().add(cube(), position=along_x(range(count)))


@pytest.mark.parametrize("key", KEYS, ids=str)
@pytest.mark.parametrize(("name", "computed"), [("position", False), ("scale", True)])
def test_an_index_reads_and_writes_as_on_a_plain_array(key, name, computed):
    rocks = new_set(computed)
    setattr(rocks, name, np.arange(1, 19).reshape(6, 3))
    plain = getattr(rocks, name).copy()
    assert np.array_equal(getattr(rocks, name)[key], plain[key])
    values = np.arange(plain[key].size).reshape(plain[key].shape) + 50
    getattr(rocks, name)[key] = plain[key] = values
    getattr(rocks, name)[key] *= 2
    plain[key] *= 2
    np.add.at(getattr(rocks, name), key, 1)
    np.add.at(plain, key, 1)
    assert np.array_equal(getattr(rocks, name), plain)


@pytest.mark.parametrize("inner", [0, -1, slice(1, None), [1, 0]], ids=str)
@pytest.mark.parametrize("outer", [2, slice(4, 0, -2), (slice(None), 1), (..., slice(2))], ids=str)
def test_so_does_an_index_into_a_slice(outer, inner):
    rocks = new_set(as_matrices=True)
    plain, kept = rocks.scale.copy(), rocks.scale[outer]
    kept[inner] = plain[outer][inner] = 7
    assert np.array_equal(rocks.scale, plain) and np.array_equal(kept, plain[outer])


def swap_two(rocks):
    rocks.matrix[5], rocks.matrix[9] = rocks.matrix[9], rocks.matrix[5]


def edit_a_kept_row(rocks):
    matrix = rocks.matrix[5]
    rocks.matrix[5] = moved(2) @ matrix


@pytest.mark.parametrize(
    "use",
    [
        swap_two,
        edit_a_kept_row,
        lambda rocks: rocks.scale.__setitem__(5, 2),
        lambda rocks: rocks.rotation[rocks.ids[[9, 5]]],
        lambda rocks: rocks.position[:, 1].__setitem__(5, 2),
        lambda rocks: rocks.color.__setitem__(slice(5, 9), "red"),
        lambda rocks: rocks.visible.__setitem__([190_000, 5], False),
        lambda rocks: np.add.at(rocks.position, [5, 5], 1),
        lambda rocks: (len(rocks.matrix), rocks.matrix.shape),
    ],
)
def test_a_few_rows_of_a_large_set_take_no_pass_over_it(large_set, use):
    tracemalloc.start()
    try:
        use(large_set)
        assert tracemalloc.get_traced_memory()[1] < 50_000
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def large_set():
    """Its instances differ in every field already, so no edit has to make a column."""
    rocks = new_set(as_matrices=True, count=200_000)
    rocks.update(rocks.ids[:1], matrix=moved(0.1) @ np.diag([2, 1, 1, 1]), visible=False)
    np.unique([1], return_inverse=True), rocks.color.__setitem__(0, "red")  # Their imports.
    return rocks


def test_a_computed_field_keeps_the_values_that_it_was_read_with_and_acts_as_an_array():
    rocks = new_set()
    before = rocks.matrix
    before[1] = moved(7)
    rocks.position += 1
    assert before[:, 0, 3].tolist() == [0, 7, 2, 3, 4, 5]
    assert isinstance(rocks.matrix, np.ndarray) and rocks.matrix.shape == (6, 4, 4)
    assert (rocks.matrix @ [0, 0, 0, 1]).sum() == np.einsum("nij->j", rocks.matrix)[3] == 45
    assert np.array_equal(pickle.loads(pickle.dumps(rocks.matrix)), np.stack(list(rocks.matrix)))


@pytest.mark.parametrize(
    "write",
    [
        lambda copy: np.copyto(copy, 99),
        lambda copy: np.put(copy, 0, 99),
        lambda copy: np.putmask(copy, copy > -1, 99),
        lambda copy: np.add.at(copy, 0, 99),
        lambda copy: np.copyto(copy[0], 99),
    ],
)
def test_a_write_into_what_numpy_copied_raises(write):
    with pytest.raises(ValueError, match="this is a copy"):
        write(new_set().position[[0, 1]])


def test_ufunc_at_on_an_untracked_view_raises():
    rocks = new_set()
    with pytest.raises(ValueError, match="read-only"):
        np.add.at(rocks.position.T[0], [0, 1], 1)
    assert rocks.position[:2, 0].tolist() == [0, 1]
