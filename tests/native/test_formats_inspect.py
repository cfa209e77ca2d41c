import json
import subprocess
import sys
from pathlib import Path

import pytest

from manymesh.cli.main import main
from manymesh.resources import data_dir

MODEL = "mtllib gone.mtl\ng door\nusemtl oak\nv 0 0 0\nv 2 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.obj").write_text(MODEL)
    return lambda *words: (main(["inspect", *words]), capsys.readouterr().out)


@pytest.mark.parametrize("path", ["a.obj", "."])
def test_a_model_with_a_warning_passes(inspect, path):
    code, output = inspect(path, "--json")
    message = "mtllib 'gone.mtl' is missing; add it beside the model"
    assert code == 0
    assert json.loads(output) == {
        "name": "a.obj",
        "triangles": 1,
        "area": 1,
        "bounds": [[0, 0, 0], [2, 1, 0]],
        "groups": ["door"],
        "materials": ["oak"],
        "problems": [{"severity": "warning", "file": "a.obj", "message": message}],
    }


@pytest.mark.parametrize(
    ("path", "message"),
    [("a.obj", "line 8"), ("gone.obj", "no such file"), ("a.fbx", ".obj, .gltf")],
)
def test_an_error_fails_and_is_still_json(inspect, tmp_path, path, message):
    (tmp_path / "a.obj").write_text(MODEL + "f 1 2 9")
    (tmp_path / "a.fbx").touch()
    code, output = inspect(path, "--json")
    (problem,) = json.loads(output)["problems"]
    assert (code, problem["severity"], problem["file"]) == (1, "error", path)
    assert message in problem["message"]


def test_a_table_is_reported_with_its_model(inspect, tmp_path):
    (tmp_path / "t.csv").write_text("x;y;z\n1,5;2;3\n")
    code, output = inspect("t.csv", "a.obj")
    assert code == 0 and "rows       1" in output and "(1.5, 2, 3)" in output


def test_names_cannot_steer_the_terminal(inspect, tmp_path):
    (tmp_path / "a.obj").write_text(MODEL.replace("door", "do\x1b[2Jor"))
    assert "do\\x1b[2Jor" in inspect("a.obj")[1]


def test_a_pack_is_told_from_its_models(inspect, corpus):
    report = json.loads(inspect(str(corpus / "packs/us-metro-rails"), "--json")[1])
    assert len(report["rails"]) == 10 and "triangles" not in report


def test_an_obj_loads_without_the_heavy_libraries():
    path = next(data_dir("assets").rglob("*.obj"))
    code = (
        "import sys; from manymesh.formats.load import load; load(sys.argv[1]); "
        "assert not {'trimesh', 'csv', 'manymesh.formats.gltf.read'} & set(sys.modules)"
    )
    source = data_dir("assets").parent / "py_src"
    subprocess.run([sys.executable, "-c", code, path], check=True, cwd=source)


def test_inspect_lists_the_sets_of_a_saved_scene(inspect):
    sample = Path(__file__).parents[1] / "unit/samples/version-1.mmscene"
    code, output = inspect(str(sample))
    assert (code, output.splitlines()[1]) == (0, "  crates: 9 of 12 triangles")
