"""What a field's one declaration gives, and what the store keeps of it."""

import sys

import numpy as np
import pytest
from drawn import along_x, cube
from wire_kit import Wire, saved_and_loaded

import manymesh as mm
from manymesh.scene.scene import contents_of
from manymesh.scene.sets.fields import FIELDS, Field
from manymesh.scene.sets.instances import InstanceSet, TrackedField

COUNT = 4096
XYZ = np.random.default_rng(0).random((COUNT, 3), np.float32)


def store_of(scene):
    return [*contents_of(scene).members.values()][-1].store


def held_bytes(store):
    """Of every array in the store that grows with the set."""
    values = [*vars(store).values(), *store.columns.values(), *store.shared.values()]
    arrays = [each for each in values if isinstance(each, np.ndarray) and len(each) > 1]
    return sum((each if each.base is None else each.base).nbytes for each in arrays)


def test_a_declared_field_can_be_added_edited_shown_and_saved(monkeypatch):
    class Wind(Field):
        name, default, input = "wind", np.array([[0, 1]], np.float32), "mm_wind"

    monkeypatch.setitem(FIELDS, "wind", Wind())
    monkeypatch.setattr(InstanceSet, "wind", TrackedField("wind"), raising=False)
    scene = mm.Scene()
    trees = scene.add(cube(), wind=[(1, 2), (3, 4)])
    wire = Wire(scene)
    wire.send()
    trees.append(position=(1, 0, 0))
    trees.update(trees.ids[:1], wind=(5, 6))
    trees.wind[1, 0] += 4
    with pytest.raises(ValueError, match="wind row 0 is"):
        trees.wind = (np.nan, 0)
    wire.send()

    for each in scene, wire.copy, saved_and_loaded(scene):
        assert each.sets[0].wind.tolist() == [[5, 6], [7, 4], [0, 1]]


@pytest.mark.parametrize(
    ("color", "per_point"),
    [(XYZ, 24), (XYZ.astype(float), 24), (mm.colormap(XYZ[:, 0]), 24), (np.uint8(XYZ * 255), 16)],
)
def test_a_coloured_float32_point_takes_at_most_24_bytes(color, per_point):
    scene = mm.Scene()
    points = scene.add_points(XYZ, color=color)
    points.position = XYZ[::-1]
    points.size_px = 5

    assert held_bytes(store_of(scene)) == per_point * COUNT
    assert held_bytes(store_of(saved_and_loaded(scene))) == per_point * COUNT


def test_a_field_is_shared_until_instances_differ_in_it():
    scene = mm.Scene()
    boxes = scene.add(cube(), position=along_x(range(4)), color="red", scale=np.full(4, 2))
    store = store_of(scene)
    boxes.remove(boxes.ids[:1])
    boxes.color = "blue"
    boxes.update(boxes.ids[::-1], layer=3)
    boxes.update(boxes.ids[:2], color=np.uint8([0, 0, 255]))
    boxes.append(position=(9, 0, 0), color="blue", scale=(2, 2, 2), layer=3)
    assert [*store.columns] == ["position"]

    boxes.update(boxes.ids[[0, 0, 1, 1]], layer=7)
    boxes.append(position=(9, 0, 0), color="blue", scale=2, layer=3, visible=False)

    assert {*store.columns} == {"position", "layer", "visible"}
    assert boxes.layer.tolist() == [7, 7, 3, 3, 3]
    assert boxes.visible.tolist() == [True] * 4 + [False]


@pytest.mark.parametrize(
    ("name", "narrow", "fits", "wide"),
    [
        ("position", XYZ[:4], (1, 2, 3), (0.1, 0, 1e9 + 1)),
        ("scale", [[1], [2], [3], [4]], (5, 5, 5), (1, 2, 3)),
        ("color", XYZ[:4], (0, 1, 0, 1), (0, 1, 0, 0.5)),
        ("color", np.uint8(XYZ[:4] * 255), (0.2, 1, 0, 0.2), (0.5, 1, 0, 1)),
    ],
)
def test_a_column_stays_narrow_until_a_value_needs_more(name, narrow, fits, wide):
    scene = mm.Scene()
    boxes, store = scene.add(cube(), **{name: narrow}), store_of(scene)
    expected, narrow_bytes = store.read(name, slice(0, 4)).copy(), store.columns[name].nbytes

    for row, value in enumerate([fits, wide]):
        assert store.columns[name].nbytes == narrow_bytes
        boxes.update(boxes.ids[row], **{name: value})
        expected[row] = value
        assert np.array_equal(store.read(name, slice(0, 4)), expected)


def test_a_live_view_of_a_shared_or_narrow_field_follows_later_edits():
    scene = mm.Scene()
    boxes = scene.add(cube(), position=XYZ[:4])
    color, position = boxes.color, boxes.position
    boxes.update(boxes.ids, color=np.uint8([255, 0, 0]), position=XYZ[4:8])
    assert color.tolist() == [[1, 0, 0, 1]] * 4 and np.array_equal(position, XYZ[4:8])

    del position
    boxes.position = XYZ[:4]
    assert store_of(scene).columns["position"].dtype == np.float32


def test_rows_are_packed_for_the_gpu_from_any_form_and_not_copied_if_they_are_ready():
    pack = FIELDS["color"].pack
    for rows in np.float32([[1, 0.2, 0]]), np.float32([[1, 0.2, 0, 1]]), np.uint8([[255, 51, 0]]):
        assert pack(rows).tolist() == [[255, 51, 0, 255]]
    assert np.shares_memory(pack(ready := np.zeros((2, 4), np.uint8)), ready)
    assert np.shares_memory(FIELDS["position"].pack(XYZ), XYZ)
    assert FIELDS["scale"].pack(np.float32([[2]])).tolist() == [[2, 2, 2]]
    assert FIELDS["light"].pack(np.float32([[1, 15]])).tolist() == [[17, 255, 0, 0]]
    assert FIELDS["linear"].pack(np.arange(9.0).reshape(1, 3, 3))[0, :3].tolist() == [0, 3, 6]
    for field in (each for each in FIELDS.values() if each.input):
        packed = field.pack(field.default)
        assert (packed.dtype, packed.shape) == (field.format.dtype, (1, field.format.count))


def test_moving_some_rows_takes_few_python_calls():
    boxes, calls = mm.Scene().add(cube(), position=XYZ), []
    ids, moved = boxes.ids[::4], XYZ[::4] + 1
    boxes.update(ids, position=moved)

    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    try:
        boxes.update(ids, position=moved)
    finally:
        sys.setprofile(None)

    assert len(calls) <= 14, calls


TURN = 0.1, 0.5, -0.3, 0.8
SHEARED = np.array([[2, 1, 0, 5], [0, 3, 0.5, 6], [0, 0, 1, 7], [0, 0, 0, 1]])


def turn_matrix(quaternion):
    return mm.Scene().add(cube(), rotation=quaternion).matrix[0].copy()


@pytest.mark.parametrize("matrix", [turn_matrix(TURN), turn_matrix(TURN) @ SHEARED])
@pytest.mark.parametrize("through", [0, (1, 0, 0), (1, -1, 1), -2])
def test_a_matrix_comes_back_whole_from_a_scale_of_zero_or_a_mirror(matrix, through):
    scene = mm.Scene()
    boxes = scene.add(cube(), matrix=[matrix, np.eye(4)])
    wire = Wire(scene)
    wire.send()
    scale, rotation = boxes.scale.copy(), boxes.rotation.copy()
    boxes.scale = through
    wire.send()

    for each in boxes, wire.copy.sets[0], saved_and_loaded(scene).sets[0]:
        assert each.scale[0] == pytest.approx(np.broadcast_to(through, 3))
        assert each.rotation[0] == pytest.approx(rotation[0])
        each.scale = scale
        assert each.matrix.copy() == pytest.approx(np.array([matrix, np.eye(4)]), abs=1e-5)


def test_a_new_matrix_replaces_what_was_kept_through_a_scale_of_zero():
    boxes = mm.Scene().add(cube(), rotation=TURN, scale=0)
    boxes.append(matrix=np.eye(4))
    boxes.scale = 1
    assert boxes.matrix[0] == pytest.approx(turn_matrix(TURN), abs=1e-6)

    boxes.scale = 0
    boxes.matrix = SHEARED
    boxes.scale *= 2
    assert boxes.matrix[0] == pytest.approx(SHEARED @ np.diag([2, 2, 2, 1]), abs=1e-5)


def test_a_rotation_or_a_scale_keeps_the_shear_and_both_together_replace_it():
    boxes = mm.Scene().add(cube(), matrix=SHEARED)
    before, linear = boxes.rotation.copy(), SHEARED[:3, :3]
    boxes.rotation = TURN
    turned = boxes.matrix[0, :3, :3]
    assert turned.T @ turned == pytest.approx(linear.T @ linear, abs=1e-5)
    assert boxes.rotation[0] == pytest.approx(TURN / np.linalg.norm(TURN), abs=1e-6)

    boxes.rotation = before
    boxes.scale[:, 1] *= 2
    assert boxes.matrix[0, :3, :3] == pytest.approx(linear * (1, 2, 1), abs=1e-5)

    boxes.update(boxes.ids, rotation=TURN, scale=1)
    assert boxes.matrix[0, :3, :3] == pytest.approx(turn_matrix(TURN)[:3, :3], abs=1e-6)
