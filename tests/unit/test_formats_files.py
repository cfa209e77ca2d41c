"""Sets of files: finding what they hold, and staying inside them."""

import pytest
from model_files import TRIANGLE, as_bytes, messages, opened, png, zipped

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.load import load, load_table, load_texture, script_dir
from manymesh.formats.opening import gather, joined, open_model
from manymesh.formats.steps import finish
from manymesh.model.problems import FormatError

TABLE = "x,y,z\n1,2,3\n4,5,6\n"
FILES = as_bytes(
    {
        "car/Car.obj": "mtllib car.mtl\nusemtl m\nvt 0 0\n"
        + TRIANGLE.replace("1 2 3", "1/1 2/1 3/1"),
        "car/car.mtl": "newmtl m\nmap_Kd ..\\maps\\Café.png",
        "maps/cafe\u0301.png": png(1, 2, 3),
        "__MACOSX/car/._Car.obj": "junk",
        "car/.DS_Store": "junk",
    }
)


def write(folder, files):
    for name, data in as_bytes(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(params=["dict", "zip", "folder"])
def files(request, tmp_path):
    if request.param == "folder":
        write(tmp_path, {"outside.txt": "private"})
        return FileSet.folder(write(tmp_path / "set", FILES))
    return FileSet.of(FILES) if request.param == "dict" else FileSet.zip(zipped(FILES))


def test_names_are_forgiving_and_junk_is_left_out(files):
    assert files.names == ["car/Car.obj", "car/car.mtl", "maps/cafe\u0301.png"]
    assert files.find(".\\CAR\\..\\car\\car.OBJ") == "car/Car.obj"
    assert "car/Car.obj" in files and "car/car.obj" not in files and "car" not in files
    assert files.read("maps/Café.png") == files.under("maps").read("café.png") == png(1, 2, 3)


def test_no_reference_leaves_the_set(files, tmp_path):
    for reference in ("../outside.txt", "car/../../outside.txt", str(tmp_path / "outside.txt"), ""):
        assert files.find(reference) is files.resolve(reference, "Car.obj") is None
        with pytest.raises(FormatError, match="no such file"):
            files.read(reference)


def test_a_link_out_of_a_folder_is_not_followed(tmp_path):
    write(tmp_path, {"outside.txt": "private", "set/a.obj": TRIANGLE})
    (tmp_path / "set/link.txt").symlink_to(tmp_path / "outside.txt")
    (tmp_path / "set/up").symlink_to(tmp_path)
    files = FileSet.folder(tmp_path / "set")
    assert files.names == ["a.obj"]
    assert files.find("link.txt") is files.find("up/outside.txt") is None


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Tür.png", "cp437"),
        ("車体表.png", "cp932"),
        ("Крыша.png", "cp866"),
        ("Tür.png", "utf-8"),
        ("cafe\u0301.png", "utf-8"),
        ("木.png", "utf-8"),
    ],
)
def test_unmarked_names_in_a_zip(name, encoding):
    written = name.encode(encoding)
    archive = zipped({"Q" * len(written): ""}).replace(b"Q" * len(written), written)
    assert FileSet.zip(archive).names == [name]


def test_a_zip_may_use_backslashes_but_not_climb():
    files = FileSet.zip(zipped({"top\\a.obj": "a", "../b.obj": "b"}))
    assert files.names == ["top/a.obj"]


@pytest.mark.parametrize(
    ("limit", "what"),
    [("UNPACKED_BYTES", "unpacked bytes"), ("FILE_BYTES", "bytes"), ("FILES", "files")],
)
def test_a_zip_past_a_limit_is_refused(limit, what, monkeypatch):
    archive = zipped({"a.obj": " " * 100_000, "b": ""})
    monkeypatch.setattr(limits, limit, 1 if what == "files" else 10_000)
    with pytest.raises(FormatError, match=f"{what} is past the limit"):
        opened({"a.zip": archive})


@pytest.mark.parametrize(
    "dropped",
    [
        FILES,
        {"car.ZIP": zipped(FILES)},
        {"download.zip": zipped({"source/car.zip": zipped(FILES)})},
    ],
    ids=["folder", "zip", "zip in a zip"],
)
def test_the_model_is_found_with_its_texture(dropped):
    result = opened(dropped)
    assert (result.model.name, result.table, result.problems) == ("Car.obj", None, ())
    assert result.model.materials[0].texture.data == png(1, 2, 3)


@pytest.mark.parametrize("name", ["Trees.CSV", "points.txt"])
def test_a_table_beside_a_model_places_it(name):
    report = opened({"a.obj": TRIANGLE, "licence.txt": "Free to use", name: TABLE}).report()
    assert (report["triangles"], report["table"]["rows"]) == (1, 2)
    assert report["table"]["bounds"] == [[1, 2, 3], [4, 5, 6]]


def in_turn(first, *later):
    source = gather(as_bytes(first))
    for files in later:
        source = joined(source, gather(as_bytes(files)))
    return finish(open_model(source))


def test_files_opened_later_join_the_model_and_the_latest_wins():
    model, mtl = ({name: FILES[f"car/{name}"]} for name in ("Car.obj", "car.mtl"))
    assert "'car.mtl' is missing" in messages(in_turn(model))
    result = in_turn(
        model, mtl, {"t.csv": "x,y,z\n0,0,0"}, {"CAFÉ.png": png(7, 7, 7)}, {"t.csv": TABLE}
    )
    assert (result.model.materials[0].texture.data, len(result.table)) == (png(7, 7, 7), 2)
    assert not result.problems
    repainted = in_turn(
        {"car.zip": zipped(FILES)}, {"new.zip": zipped({"a/café.png": png(9, 9, 9)})}
    )
    assert (repainted.model.materials[0].texture.data, repainted.problems) == (png(9, 9, 9), ())


@pytest.mark.parametrize("name", ["b.obj", "b.fbx", "b.zip"])
def test_another_model_joins_nothing(name):
    assert joined(gather(FILES), gather(as_bytes({name: "", "t.csv": TABLE}))) is None


def test_a_later_file_that_adds_nothing_is_named():
    result = in_turn(FILES, {"other.png": png(0, 0, 0)})
    assert messages(result) == "warning: Car.obj: it refers to none of these: other.png"
    with pytest.raises(FormatError, match=r"costs\.csv: no header"):
        in_turn(FILES, {"costs.csv": "item,price\nwheel,4"})


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"costs.csv": "item,price\nwheel,4"}, "warning: costs.csv: it is not used: no header"),
        (
            {"costs.xlsx": zipped({"a": ""})},
            "warning: costs.xlsx: it is not used: this is a spread",
        ),
        ({"t.csv": TABLE, "u.csv": TABLE}, "warning: u.csv: it is not used, since 't.csv' places"),
        ({"b.fbx": ""}, "warning: a.obj: models of these kinds are not read: b.fbx"),
        ({"b.png": "", "c.txt": "Its x and y."}, "note: a.obj: these are not used: b.png, c.txt"),
    ],
)
def test_no_file_beside_a_model_is_ignored_without_a_word(files, said):
    result = opened({"a.obj": TRIANGLE, **files})
    assert len(result.problems) == 1 and messages(result).startswith(said)


def test_a_table_is_found_among_unrelated_spreadsheets():
    result = opened({"a.obj": TRIANGLE, "costs.csv": "item,price\nwheel,4", "trees.csv": TABLE})
    assert result.table.name == "trees.csv" and "costs.csv" in messages(result)


def test_further_models_are_mentioned():
    result = opened({"old/a.obj": "", "b.obj": TRIANGLE})
    assert result.model.name == "b.obj" and "the next is 'old/a.obj'" in messages(result)


@pytest.mark.parametrize(
    ("dropped", "message"),
    [
        ({}, "found nothing"),
        ({"a.doc": "x"}, "found a.doc, but no model"),
        ({"a.fbx": "x", "t.csv": TABLE}, "a.fbx: this kind of model is not read"),
        ({"t.csv": "name,age\nAda,36"}, "t.csv: .*x"),
        ({"a.obj": TRIANGLE, "t.csv": TABLE + "1,two,3"}, "t.csv: line 4"),
        ({"a.zip": zipped(FILES)[:-30]}, "a.zip: this is not a zip, or it is cut short"),
    ],
)
def test_what_cannot_be_opened_is_explained(dropped, message):
    with pytest.raises(FormatError, match=message):
        opened(dropped)


def test_paths_start_from_the_script(tmp_path):
    token = script_dir.set(write(tmp_path, FILES | {"t.csv": TABLE, "car.zip": zipped(FILES)}))
    try:
        for path in ("car/Car.obj", "car.zip", "."):
            assert load(path).materials[0].texture.data == png(1, 2, 3)
        assert load_texture("maps/cafe\u0301.png").data == png(1, 2, 3)
        assert len(load_table("t.csv")) == 2
        with pytest.raises(FormatError, match=r"gone\.obj: there is no such file"):
            load("gone.obj")
    finally:
        script_dir.reset(token)
