import json

import numpy as np
import pytest
from drawn import along_x, cube
from wire_kit import saved_and_loaded

import manymesh as mm
from manymesh.scene.scene import contents_of


def pair(tooltip):
    return mm.Scene().add(cube(), position=along_x([0, 1]), tooltip=tooltip)


@pytest.mark.parametrize(
    ("given", "texts"),
    [
        ("pump", ("pump", "pump")),
        (["a", None], ("a", "")),
        (np.array([b"CA", b"N"]), ("CA", "N")),
        (np.float32([0.1, np.nan]), ("0.1", "")),
        ([5412345.678, 10**12], ("5412345.678", "1000000000000")),
        (np.array(["2024-05-01", "2024-05-01T08:30"], "M8[s]"), ("2024-05-01", "2024-05-01 08:30")),
        (
            {"id": [7, 8], "at": np.eye(2), "site": "A"},
            ("id: 7\nat: 1, 0\nsite: A", "id: 8\nat: 0, 1\nsite: A"),
        ),
        ([{"a": 1}, {"b": True}], ("a: 1", "b: True")),
        (np.array([(1, 2.5), (3, np.nan)], [("n", int), ("m", float)]), ("n: 1\nm: 2.5", "n: 3")),
    ],
)
def test_texts_and_tables_as_people_have_them(given, texts):
    assert pair(given).tooltip == texts


def test_a_loaded_table_gives_its_cells_as_written(tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,tag\n1,2,3,007\n4,5,6,b\n")
    assert pair(mm.load_table(tmp_path / "a.csv")).tooltip[0] == "x: 1\ny: 2\nz: 3\ntag: 007"


def test_they_stay_with_their_instances_through_edits_and_a_file():
    scene, speeds = mm.Scene(), np.array([1, 2, 3])
    points = scene.add_points(along_x([0, 1, 2]), tooltip={"v": speeds})
    speeds[:] = 0
    points.remove(points.ids[0])
    points.append(position=along_x([3, 4]), tooltip=["d", "e"])
    points.append(position=along_x([5]))
    points.update(points.ids[[3, 1]], tooltip=["E", "C"])

    (loaded,) = saved_and_loaded(scene).sets
    assert points.tooltip == loaded.tooltip == ("v: 2", "C", "d", "E", "")
    points.tooltip = None
    assert points.tooltip == ("",) * 5


def test_a_stream_of_instances_does_not_pile_up_their_texts():
    scene = mm.Scene()
    boxes = scene.add(cube(), tooltip="first")
    for number in range(600):
        boxes.append(tooltip=number)
        boxes.remove(boxes.ids[1:-2])

    assert boxes.tooltip == ("first", "598", "599")
    (column,) = contents_of(scene).members[0].store.data.columns.values()
    assert len(column) + len(column.labels) < 130


def test_a_wrong_count_is_named_and_changes_nothing():
    boxes = pair(["a", "b"])
    with pytest.raises(ValueError, match="tooltip has 3 rows for 2 instances"):
        boxes.update(boxes.ids, position=(9, 9, 9), tooltip=[*"xyz"])
    with pytest.raises(ValueError, match="column 'v' has 2 rows for 3 instances"):
        boxes.append(position=along_x([1, 2, 3]), tooltip={"v": [1, 2]})
    assert (boxes.tooltip, boxes.position[:, 0].tolist()) == (("a", "b"), [0, 1])


def test_the_page_shows_one_on_hover_and_on_a_tap_with_no_callback(app):
    app.edit("scene = mm.Scene()\nscene.add(model, tooltip='<b>hi</b>')")
    app.session.navigate("")

    app.input.hover(100, 50)
    assert json.loads(app.input.tooltip()) == ["<b>hi</b>", 100, 50]
    app.input.hover(2, 2)
    assert not app.input.tooltip()
    app.input.press(1, 101, 50, False)
    app.input.release(1, 101, 50, False)
    assert json.loads(app.input.tooltip()) == ["<b>hi</b>", 101, 50]
    app.input.wheel(100)
    assert not app.input.tooltip()
