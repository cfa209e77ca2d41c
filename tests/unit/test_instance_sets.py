import numpy as np
import pytest
from drawn import Rig, along_x, cube, moved

import manymesh as mm
from manymesh.model.transform import compose, decompose


@pytest.fixture
def rig():
    return Rig()


@pytest.fixture
def rocks(rig):
    rocks = rig.scene.add(cube(), position=along_x(range(5)))
    rig.frame()
    return rocks


def test_fields_broadcast():
    add, xyz = mm.Scene().add, np.zeros((3, 3))
    assert add(cube(), position=xyz, scale=2).scale.tolist() == [[2, 2, 2]] * 3
    assert add(cube(), position=xyz, scale=[(1, 2, 3)]).scale.tolist() == [[1, 2, 3]] * 3
    assert add(cube(), position=xyz, scale=[[1], [2], [3]]).scale[:, 2].tolist() == [1, 2, 3]
    assert add(cube(), color=["red", "#00f8"]).color[:, 2].tolist() == [0, 1]
    assert len(add(cube())) == 1


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"position": [[0, 0, 0], [0, np.nan, 0]]}, "position row 1"),
        ({"position": [[0, 0, 0], [1e39, 0, 0]]}, "position row 1"),
        ({"position": np.zeros((3, 3))}, "3 rows"),
        ({"position": np.zeros((2, 4))}, "shaped"),
        ({"position": (9, 9, 9), "rotation": (0, 0, 0, 0)}, "quaternion"),
        ({"position": (9, 9, 9), "color": (255, 0, 0)}, "0 to 1"),
        ({"color": "reddish"}, "CSS"),
        ({"scale": [1, 2, 3, 4]}, "scale has 4 rows"),
        ({"light": (0, 16)}, "0 to 15"),
        ({"layer": 0.5}, "whole"),
        ({"matrix": moved(1).T}, "last row"),
        ({"matrix": np.eye(4), "scale": 2}, "not both"),
        ({"attributes": {"heat": 1}}, "no attribute"),
        ({"position": "abc"}, "numbers"),
    ],
)
def test_a_bad_update_names_the_cause_and_changes_nothing(rig, rocks, fields, words):
    with pytest.raises(ValueError, match=words):
        rocks.update(rocks.ids[:2], **fields)
    assert rig.frame().uploaded_bytes == 0
    assert rocks.position[:, 0].tolist() == [0, 1, 2, 3, 4]


def test_a_count_past_the_limit_is_refused_at_once():
    with pytest.raises(ValueError, match="50,000,000"):
        mm.Scene().add(cube(), position=np.broadcast_to(0.0, (50_000_001, 3)))


def test_a_stale_id_raises_and_a_new_instance_inherits_nothing(rig, rocks):
    old = rocks.ids[2]
    rocks.update(old, color="red", scale=-3, visible=False)
    rig.frame()
    rocks.remove(old)
    (new,) = rocks.append(position=(9, 0, 0))
    rig.frame()
    assert new != old and rocks.ids[-1] == new
    assert rig.xs() == [0, 1, 3, 4, 9]
    assert (rig.all("color") == 255).all() and (rig.all("matrix")[:, 0, 0] == 1).all()
    for use in rocks.remove, rocks.update, rocks.color.__getitem__:
        with pytest.raises(IndexError, match="was removed"):
            use([old])
    with pytest.raises(IndexError, match="not in this set"):
        rocks.remove([rocks.ids[0], 3])
    assert len(rocks) == 5


def test_removing_from_the_middle_leaves_no_ghost(rig, rocks):
    rocks.remove(rocks.ids[1:3])
    assert rig.frame().instances_drawn == 3
    assert rig.xs() == rocks.position[:, 0].tolist() == [0, 3, 4]


def test_growth_keeps_colours_and_pending_writes():
    rig = Rig(upload_budget=200, culling=False)
    rocks = rig.scene.add(cube(), position=along_x(range(4)), color="red")
    rig.frame()
    rocks.update(rocks.ids[3], position=(-5, 0, 0))
    rocks.append(position=along_x(range(10, 110)), color="red")
    while (stats := rig.frame()).pending:
        assert stats.uploaded_bytes <= 200
    assert rig.xs() == [-5, 0, 1, 2, *range(10, 110)]
    assert (rig.all("color") == (255, 0, 0, 255)).all()


def test_empty_sets_and_selections_are_fine(rig, rocks):
    empty = rig.scene.add(rocks.model, position=np.zeros((0, 3)))
    for each in rocks, empty:
        each.update([], color="red")
        each.remove([])
        each.color[[]] = "red"
        assert len(each.append(position=[])) == 0
    rig.scene.draw(rocks.model, matrix=np.zeros((0, 4, 4)))
    assert (rig.frame().instances_drawn, rig.gl.buffer_bytes_received) == (5, 0)
    assert rig.renderer.pick(0, 0) is None
    empty.append(position=(7, 0, 0))
    rocks.remove(rocks.ids)
    rig.frame()
    assert rig.xs() == [7]


def test_keys_follow_their_instances():
    rocks = mm.Scene().add(cube(), position=along_x(range(3)), keys=["a", "b", "c"])
    with pytest.raises(ValueError, match="'a' is already"):
        rocks.append(position=along_x([5, 6]), keys=["d", "a"])
    rocks.remove(rocks.ids_of(["a"]))
    rocks.append(position=(7, 0, 0), keys=["a"])
    assert rocks.keys == ["b", "c", "a"]
    assert rocks.position[rocks.ids_of(["a", "c"]), 0].tolist() == [7, 2]
    with pytest.raises(IndexError, match="'z'"):
        rocks.ids_of(["z"])


def assign_all(rocks):
    rocks.position = along_x(range(1, 6))


def add_to_a_column(rocks):
    rocks.position[:, 0] += 1


def add_to_the_whole(rocks):
    rocks.position += (1, 0, 0)


def add_through_a_kept_slice(rocks):
    column = rocks.position[:, 0]
    column += 1


def add_by_ids(rocks):
    rocks.position[rocks.ids, 0] += 1


def add_by_mask(rocks):
    rocks.position[rocks.position[:, 0] >= 0] += (1, 0, 0)


def index_twice(rocks):
    for row in range(5):
        rocks.position[row][0] = row + 1


def ufunc_out(rocks):
    np.add(rocks.position, (1, 0, 0), out=rocks.position)


def ufunc_at(rocks):
    np.add.at(rocks.position, (np.arange(5), 0), 1)


def edit_matrices(rocks):
    rocks.matrix[:, 0, 3] += 1


@pytest.mark.parametrize(
    "write",
    [
        *(assign_all, add_to_a_column, add_to_the_whole, add_through_a_kept_slice, add_by_ids),
        *(add_by_mask, index_twice, ufunc_out, ufunc_at, edit_matrices),
    ],
)
def test_array_writes_are_tracked(rig, rocks, write):
    write(rocks)
    rig.frame()
    assert rig.xs() == rocks.position[:, 0].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    "write",
    [
        lambda rocks: np.asarray(rocks.position).__setitem__(0, 9),
        lambda rocks: rocks.position.T.__setitem__(0, 9),
        lambda rocks: rocks.position.fill(9),
        lambda rocks: rocks.position.sort(),
        lambda rocks: np.copyto(rocks.position, 9),
        lambda rocks: rocks.position[rocks.ids].__setitem__(0, 9),
        lambda rocks: rocks.position.__setitem__(0, np.nan),
        lambda rocks: rocks.ids.__setitem__(0, 9),
        lambda rocks: setattr(rocks, "colour", "red"),
    ],
)
def test_a_write_that_cannot_be_tracked_raises(rocks, write):
    with pytest.raises((ValueError, AttributeError)):
        write(rocks)
    assert rocks.position[:, 0].tolist() == [0, 1, 2, 3, 4]


def test_an_array_kept_past_a_removal_refuses_writes(rocks):
    position = rocks.position
    rocks.remove(rocks.ids[0])
    with pytest.raises(ValueError, match="again"):
        position[1] = 9


def test_a_field_takes_ids_and_rows_alike_after_removals(rig, rocks):
    fourth = rocks.ids[3]
    rocks.remove(rocks.ids[0])
    rig.frame()
    rocks.color[[int(fourth)]] = "red"
    rocks.color[0] = (0, 0, 1)
    assert rig.frame().uploaded_bytes == 2 * 4
    colors = dict(zip(rig.all("position")[:, 0], rig.all("color").tolist(), strict=True))
    assert (colors[3], colors[1]) == ([255, 0, 0, 255], [0, 0, 255, 255])


def test_matrices_and_their_parts_can_be_mixed(rig, rocks):
    sheared = moved(7)
    sheared[0, 1] = 0.5
    rocks.update(rocks.ids[0], matrix=sheared)
    rocks.update(rocks.ids[1], scale=2)
    rocks.update(rocks.ids[1], rotation=(0, 1, 0, 0))
    rocks.update(rocks.ids[0], position=(8, 0, 0))
    rig.frame()
    assert rocks.matrix[0, 0].tolist() == [1, 0.5, 0, 8]
    assert np.allclose(np.diag(rocks.matrix[1]), (-2, 2, -2, 1))
    assert np.allclose(rig.all("matrix"), rocks.matrix)


def test_decomposing_undoes_composing():
    rng = np.random.default_rng(0)
    linear = compose(rng.normal(size=(200, 4)), rng.uniform(0.1, 3, (200, 3)) * [[1, -1, 1]])
    assert np.allclose(compose(*decompose(linear)), linear, atol=1e-5)


def test_custom_attributes_reach_the_shader(rig):
    model = cube(vertex_hook="position.y += heat + drift.x;")
    attributes = {"heat": [1, 2], "drift": [[3, 4], [5, 6]]}
    rocks = rig.scene.add(model, position=along_x([0, 1]), attributes=attributes)
    rig.frame()
    rocks.attributes["heat"][1] = 9
    assert rig.frame().uploaded_bytes == 4
    assert rig.gl.draws[0].attribute("mm_custom_heat").tolist() == [1, 9]
    assert rig.gl.draws[0].attribute("mm_custom_drift").tolist() == [[3, 4], [5, 6]]


@pytest.mark.parametrize("count", [10, 5000])
def test_the_draw_limit_shows_the_oldest_and_uploads_nothing(count):
    rig = Rig(eye=(0, 0, 20_000))
    xs = np.random.default_rng(0).permutation(count)
    rocks = rig.scene.add(cube(), position=along_x(xs))
    rocks.remove(rocks.ids[1])
    rig.frame()
    for limit in 3, 0, count // 2, None:
        rocks.draw_limit = limit
        assert rig.frame().instances_drawn == len(rig.xs())
        assert rig.xs() == sorted(np.delete(xs, 1)[:limit])
        assert rig.gl.buffer_bytes_received == 0


def test_hiding_is_immediate_and_outside_the_budget(rig, rocks):
    rocks.visible[1::2] = False
    stats = rig.frame()
    assert (rig.xs(), stats.uploaded_bytes) == ([0, 2, 4], 0)
    rocks.shown = False
    assert rig.frame().draw_calls == 0


def test_a_step_replaces_the_draws_of_a_step_that_was_never_rendered(rig):
    model = cube()
    rig.scene.on_frame(lambda t, dt: rig.scene.draw(model, position=(t, 0, 0)))
    rig.scene.draw(model, position=(-1, 0, 0))
    rig.scene.step(1)
    rig.scene.step(1)
    rig.frame()
    assert (rig.xs(), rig.scene.time) == ([-1, 2], 2)
    assert rig.frame().instances_drawn == 0


def test_fixed_steps_do_not_depend_on_the_frame_rate():
    def times(advance):
        scene, seen = mm.Scene(), []
        scene.on_fixed_step(10)(lambda t, dt: seen.append((t, dt)))
        advance(scene)
        return seen

    expected = [(step / 10, 0.1) for step in range(1, 11)]
    assert times(lambda scene: [scene.step(1 / 60) for _ in range(60)]) == expected
    assert times(lambda scene: scene.step(1)) == times(lambda scene: scene.seek(1)) == expected
