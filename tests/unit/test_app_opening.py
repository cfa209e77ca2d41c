import json
from pathlib import Path

import pytest

from manymesh.app.opening import find_mounted, linked_files, plan_copy
from manymesh.formats import limits
from manymesh.model.problems import FormatError


def planned(*names):
    folder, _, opened, places = plan_copy(names, [1] * len(names))
    return [each and each.relative_to(folder).as_posix() for each in (opened, *places)]


def test_one_file_or_folder_opens_as_itself_and_several_as_a_folder():
    assert planned("a.obj") == ["a.obj", "a.obj"]
    assert planned("car/a.obj", "car/t/a.png") == ["car", "car/a.obj", "car/t/a.png"]
    assert planned("a.obj", "a.mtl") == ["2 files", "2 files/a.obj", "2 files/a.mtl"]


def test_hidden_and_escaping_names_are_left_out():
    assert planned("a.obj", ".DS_Store", "../b", "c/.git/x") == ["a.obj", "a.obj", None, None, None]
    with pytest.raises(FormatError, match="empty"):
        planned()


def test_an_oversized_file_is_refused_before_it_is_read():
    with pytest.raises(FormatError, match=r"big.obj: .*past the limit"):
        plan_copy(["big.obj"], [limits.FILE_BYTES + 1])


def test_a_link_finds_only_files_inside_the_scenes_folder(tmp_path):
    (tmp_path / "scene").mkdir()
    for name in "scene/a.obj", "scene/.hidden.obj", "outside.obj":
        (tmp_path / name).write_text("")

    def found(name):
        return find_mounted(name, tmp_path / "scene")

    assert found("a.obj") == found("./a.obj") == found("scene/a.obj") == tmp_path / "scene/a.obj"
    for name in "../outside.obj", "..\\outside.obj", ".hidden.obj", "", ".", "b.obj":
        assert found(name) is None
    assert found(str(tmp_path / "outside.obj")) is None


@pytest.mark.parametrize(
    ("name", "text", "linked"),
    [
        ("a.obj", "mtllib my car.mtl\r\n mtllib b.mtl c.mtl # x", ["my car.mtl", "b.mtl", "c.mtl"]),
        ("m/a.mtl", "newmtl a\nmap_Kd -s 1 1 1 tex\\a.png", ["m/tex/a.png"]),
        (
            "a.mtl",
            "newmtl a\nmap_Kd C:\\me\\a.png\nnewmtl b\nmap_Kd ../../b.png",
            ["a.png", "b.png"],
        ),
        ("a.mtl", "newmtl a\nmap_Kd https://example.invalid/a.png", []),
        ("a.gltf", json.dumps({"buffers": [{"uri": "a%20b.bin"}, {"uri": "data:,"}]}), ["a b.bin"]),
        ("a.mtl", "newmtl a\nmap_d mask.png", ["mask.png"]),
        ("a.ply", "ply\ncomment TextureFile my a.png\r\nend_header\n", ["my a.png"]),
        ("a.gltf", "{ cut short", []),
        (
            "a.urdf",
            '<robot><mesh filename="package://arm/meshes/a.dae"/></robot>',
            ["meshes/a.dae"],
        ),
        ("a.dae", "<COLLADA><mesh/><init_from>a%20b.png</init_from></COLLADA>", ["a b.png"]),
    ],
)
def test_a_linked_model_brings_its_companions_from_its_own_folder(tmp_path, name, text, linked):
    path = Path(tmp_path, name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    assert linked_files(tmp_path, name) == linked
