"""`manymesh inspect` on packs."""

import json
import re
import sys
from pathlib import Path

import pytest

from manymesh.cli.inspect import run
from manymesh.cli.main import main

sys.path.insert(0, str(Path(__file__).parents[1] / "unit"))
from mtr_kit import MANIFEST, clean_files, jar_files, repaint_files, wall, written, zipped


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(["inspect", *words]), capsys.readouterr().out)


@pytest.mark.parametrize("paths", [["pack", "m.jar"], ["m.jar", f"pack/{MANIFEST}"], ["."]])
def test_the_jar_is_another_path(inspect, tmp_path, paths):
    written(repaint_files(), tmp_path / "pack")
    (tmp_path / "m.jar").write_bytes(zipped(jar_files()))
    code, output = inspect(*paths, "--json")
    report = json.loads(output)
    assert (code, len(report["vehicles"]), report["problems"], report["repaints"]) == (0, 4, [], [])


def test_without_it_the_repaints_are_listed(inspect, tmp_path):
    written(repaint_files(), tmp_path / "pack")
    code, output = inspect("pack")
    assert code == 0 and "demo:green on m_train" in output and "open MTR 4's jar" in output


@pytest.mark.parametrize("tool", [zipped({"note.txt": ""}), b"PK cut short"])
def test_a_folder_without_a_pack_is_blamed_itself_and_not_a_jar_in_it(inspect, tmp_path, tool):
    written({"tools/wrapper.jar": tool, "src/assets/m/post.json": "{}"}, tmp_path / "mod")
    code, output = inspect("mod")
    assert code == 1 and output.startswith("error: mod: found ") and "resource pack" in output
    written({"z/model.zip": zipped({"a.obj": wall(0)})}, tmp_path / "mod")
    assert inspect("mod")[1].startswith("a.obj")


@pytest.mark.parametrize(
    "name",
    [
        "mtr_custom_resources.json.txt",
        "mtr_custom_resource.json",
        "manifest.json",
        "mtr_custom_resources",
    ],
)
def test_a_misnamed_manifest_is_an_error_that_gives_the_right_name(name, tmp_path, capsys):
    files = clean_files()
    wrong = f"assets/mtr/{name}"
    assert run(written(files | {wrong: files[MANIFEST]}, tmp_path / "with a backup")) == 0
    files[wrong] = files.pop(MANIFEST)
    folder = written(files, tmp_path / "pack")
    (tmp_path / "pack.zip").write_bytes(zipped(files))
    (tmp_path / name).write_text("{}")
    capsys.readouterr()

    for path in folder, folder / wrong, tmp_path / "pack.zip", tmp_path / name:
        assert run(path) == 1
        assert re.match(f"error: .*{name}: .* as {MANIFEST}", capsys.readouterr().out)
