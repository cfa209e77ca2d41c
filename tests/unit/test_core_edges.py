"""The odd but natural things that users hand to the scene API."""

import copy
import gc
import weakref

import numpy as np
import pytest
from drawn import Rig, along_x, cube

import manymesh as mm

CENTRE = 320, 180
RED, GREEN, WHITE = [1, 0, 0, 1], [0, 1, 0, 1], [1, 1, 1, 1]


class Series:
    """As in pandas: an array to NumPy, but indexed by label, and with a `mask` method."""

    def __init__(self, values):
        self.values = np.asarray(values)

    def __array__(self, dtype=None, copy=None):
        return self.values

    def __len__(self):
        return len(self.values)

    def __iter__(self):
        return iter(self.values.tolist())

    def __getitem__(self, label):
        raise KeyError(label)

    def mask(self):
        raise AssertionError


def objects(*items):
    array = np.empty(len(items), object)
    array[:] = list(items)
    return array


@pytest.fixture
def rig():
    return Rig()


@pytest.fixture
def boxes(rig):
    attributes = {"heat": [1, 2, 3], "age": [4, 5, 6]}
    boxes = rig.scene.add(cube(), position=along_x([0, 2, 4]), attributes=attributes)
    rig.frame()
    return boxes


@pytest.mark.parametrize("key", [np.s_[:, ::-1], np.s_[::-1], np.s_[::-1, ::-1], np.s_[1, ::-1]])
def test_a_field_takes_a_reordered_view_of_itself(rig, boxes, key):
    before = np.arange(9.0).reshape(3, 3)
    boxes.position = before
    boxes.position = boxes.position[key]
    expected = np.broadcast_to(before[key], (3, 3))
    assert boxes.position.tolist() == expected.tolist()
    rig.frame()
    assert rig.xs() == sorted(expected[:, 0])


def test_two_fields_swap_in_one_update(boxes):
    heat, age = boxes.attributes.values()
    boxes.update(boxes.ids, attributes={"heat": age, "age": heat})
    assert (heat.tolist(), age.tolist()) == ([4, 5, 6], [1, 2, 3])


@pytest.mark.filterwarnings("error")
def test_float16_is_checked_like_any_float(boxes):
    boxes.update(boxes.ids, position=np.float16([300, 0, 0]), layer=np.float16([1, 2, 3]))
    with pytest.raises(ValueError, match="position row 0"):
        boxes.position = np.float16([np.inf, 0, 0])
    assert (boxes.position[:, 0].tolist(), boxes.layer.tolist()) == ([300] * 3, [1, 2, 3])


def test_a_masked_value_is_refused_everywhere(boxes):
    rows = np.ma.masked_equal([[0.0, 0, 0], [0, 1, 0], [0, 0, 0]], 1)
    for write in (
        lambda: boxes.update(boxes.ids, position=rows),
        lambda: boxes.update(boxes.ids, color=rows),
        lambda: boxes.update(boxes.ids, attributes={"heat": rows[:, 1]}),
        lambda: boxes.position.__setitem__(slice(None), rows),
        lambda: boxes.position[:, 1].__setitem__(slice(None), rows[:, 1]),
        lambda: mm.Mesh(rows, [(0, 1, 2)]),
        lambda: mm.UploadQueue(1, initial=np.eye(3)).stage(0, rows),
    ):
        with pytest.raises(ValueError, match="row 1 is masked"):
            write()
    assert boxes.position.tolist() == along_x([0, 2, 4]).tolist()
    boxes.position = np.ma.masked_invalid(np.ones((3, 3)))  # Nothing is masked.
    assert (boxes.position == 1).all()


def test_nan_is_not_visible_or_hidden(boxes):
    with pytest.raises(ValueError, match="visible row 1"):
        boxes.visible = [1, np.nan, 0]


def test_the_columns_of_a_data_frame(boxes):
    boxes.position = Series(objects((1, 0, 0), (2, 0, 0), (3, 0, 0)))
    boxes.position[Series(boxes.ids[1:]), 0] += 10
    assert boxes.position[:, 0].tolist() == [1, 12, 13]
    boxes.color = Series(objects("red", (0, 1, 0), (1, 1, 1, 1)))
    assert boxes.color.tolist() == [RED, GREEN, WHITE]
    boxes.color = np.array([[0, 1, 0]] * 3, object)
    assert boxes.color.tolist() == [GREEN] * 3
    boxes.color = np.array([b"red"])
    assert boxes.color.tolist() == [RED] * 3


def test_ids_come_in_any_container(boxes):
    first, second, third = boxes.ids.tolist()
    boxes.position[range(first, third)] = 7
    assert boxes.position[:, 1].tolist() == [7, 7, 0]
    boxes.remove({first: "a", third: "b"}.keys())
    assert boxes.ids.tolist() == [second]


def test_colours_go_through_any_index(boxes):
    boxes.color[:] = ["red", (0, 1, 0), "white"]
    assert boxes.color.tolist() == [RED, GREEN, WHITE]
    boxes.color[1:][1] = "red"
    assert boxes.color.tolist() == [RED, GREEN, RED]
    boxes.color[...] = (0, 1, 0)
    boxes.color[:, 3] = [0, 0.5, 1]  # Three alphas, and not a colour.
    boxes.color[:, :3] = "red"
    assert boxes.color.tolist() == [[1, 0, 0, 0], [1, 0, 0, 0.5], RED]


def test_attributes_are_assigned_like_fields(boxes):
    boxes.attributes["heat"] += 1
    boxes.attributes["age"] = 9
    assert [each.tolist() for each in boxes.attributes.values()] == [[2, 3, 4], [9, 9, 9]]
    with pytest.raises(ValueError, match="no attribute 'size'"):
        boxes.attributes["size"] = 1
    with pytest.raises(ValueError, match="must map names"):
        boxes.update(boxes.ids, attributes=np.ones(3))


def test_a_write_into_a_copy_raises_at_any_depth(boxes):
    with pytest.raises(ValueError, match="this is a copy"):
        boxes.position[boxes.ids][0][1] = 7
    with pytest.raises(ValueError, match="this is a copy"):
        boxes.position[boxes.ids].fill(7)
    assert boxes.position.tolist() == along_x([0, 2, 4]).tolist()


def test_a_write_through_a_slice_is_checked_before_it_is_cast(boxes):
    with pytest.raises(ValueError, match="whole number"):
        boxes.layer[:2][0] = 1.5


@pytest.mark.parametrize("flat", [(0, 1, 1), (1, 0, 1), (1, 1, 0)])
def test_flattening_a_matrix_keeps_its_rotation(boxes, flat):
    boxes.rotation = (0.2, 0.4, 0.4, 0.8)
    boxes.matrix = before = boxes.matrix.copy()
    boxes.scale = [flat]
    boxes.scale = 1
    np.testing.assert_allclose(boxes.matrix, before, atol=1e-5)


def test_a_matrix_grows_from_nothing_the_right_way_up(rig):
    boxes = rig.scene.add(cube(), matrix=np.diag([0, 0, 0, 1]))
    boxes.scale = 1
    np.testing.assert_allclose(boxes.matrix[0], np.eye(4), atol=1e-6)


def test_keys_may_be_bytes_or_the_rows_of_a_table(boxes):
    cells = np.array([[1, 2], [3, 4]])
    ids = boxes.append(keys=cells)
    boxes.append(keys=b"ab")
    assert boxes.keys[3:] == [(1, 2), (3, 4), b"ab"]
    assert boxes.ids_of(cells).tolist() == ids.tolist()
    with pytest.raises(ValueError, match="hashable"):
        boxes.append(keys=[[5, 6]])
    assert len(boxes) == 6


@pytest.mark.parametrize("keys", ["door", ["door"], Series(["door"]), {"door": 1}.keys()])
def test_draw_takes_keys_as_add_does(rig, keys):
    rig.scene.draw(cube(), keys=keys)
    rig.frame()
    assert rig.renderer.pick(*CENTRE).key == "door"


def test_a_new_material_in_each_frame_does_not_pile_up(rig):
    model, material = cube(), mm.Material()
    rig.scene.draw(model, material=material)
    rig.frame()
    assert model.variant(material, False) is model.variant(material, False)
    assert len(copy.deepcopy(model).parts) == 1
    watched = weakref.ref(material)
    del material
    for _ in range(240):
        rig.frame()
    gc.collect()
    assert watched() is None


def test_removing_nothing_from_a_set_that_started_empty(rig):
    sparks = rig.scene.add(cube(), position=[])
    rig.frame()
    sparks.remove(sparks.ids)
    assert rig.frame().instances_drawn == 0
    sparks.append(position=(3, 0, 0))
    rig.frame()
    assert rig.xs() == [3]


def test_explain_names_what_is_wrong_with_the_question(rig, boxes):
    for arguments in (boxes,), (boxes.model,), (boxes, boxes.ids):
        with pytest.raises(ValueError, match="explain takes"):
            rig.renderer.explain(*arguments)
    assert rig.renderer.explain(boxes, boxes.ids[:1]).id == boxes.ids[0]
    rig.scene.remove(boxes)
    with pytest.raises(ValueError, match="not in the scene"):
        rig.renderer.explain(boxes, boxes.ids[0])


def test_an_instance_of_a_stale_handle_is_not_pending(rig):
    boxes = rig.scene.add(rig.renderer.handle(cube()))
    rig.renderer.reload()
    rig.frame()
    report = rig.renderer.explain(boxes, boxes.ids[0])
    assert (report.pending, report.parts[0].reason) == (False, mm.Reason.STALE_HANDLE)


def test_a_set_hidden_since_the_frame_is_explained_once(rig, boxes):
    boxes.shown = False
    assert [report.path for report in rig.renderer.explain()] == ["instanced"]


def test_explain_between_a_restored_context_and_its_first_frame(rig, boxes):
    rig.gl.lose_context()
    rig.gl.restore_context()
    rig.renderer.handle(cube())
    assert rig.renderer.explain() == []
    rig.frame()
    assert rig.renderer.pick(*CENTRE).id == boxes.ids[0]


@pytest.mark.parametrize("name", ["position", "fov", "up"])
def test_the_camera_refuses_what_it_would_ignore(rig, name):
    with pytest.raises(AttributeError, match=name):
        setattr(rig.scene.camera, name, 1)


@pytest.mark.parametrize("fov", [0, "50", None])
@pytest.mark.parametrize("placed", [False, True])
def test_a_bad_field_of_view(rig, boxes, fov, placed):
    rig.scene.camera.placed = placed
    with pytest.raises(ValueError, match="fov_degrees"):
        rig.scene.camera.fov_degrees = fov
    assert rig.scene.camera.fov_degrees == 50


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda scene: scene.camera.orbit(0, np.nan), "finite angles"),
        (lambda scene: scene.camera.frame(scene.bounds()), "min, max"),
        (lambda scene: setattr(scene.light, "time_of_day", None), "time_of_day"),
        (lambda scene: scene.add(cube(), material="red"), "mm.Material"),
        (lambda scene: scene.draw(cube(), material=[1, 0, 0]), "mm.Material"),
        (lambda scene: scene.add(cube(), lod=[cube()]), "pairs"),
        (lambda scene: mm.Model([cube().parts[0].mesh]), "mm.Part"),
        (lambda scene: mm.Part(cube()), "mm.Mesh"),
        (lambda scene: mm.Texture("bark.png"), "load_texture"),
        (lambda scene: mm.Material(alpha_cutoff=np.nan), "alpha_cutoff"),
        (lambda scene: mm.Material(bounds_margin=-1), "bounds_margin"),
        (lambda scene: mm.Mesh(np.eye(3), [(0, 1, 2)], colors=np.full((3, 4), 200)), "by 255"),
    ],
)
def test_a_bad_argument_is_refused_at_once(rig, call, message):
    with pytest.raises(ValueError, match=message):
        call(rig.scene)
