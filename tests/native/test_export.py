"""What `manymesh export` writes, and what it refuses to touch."""

import io
import json
import os
import shutil
import sys
import unicodedata
from unittest.mock import Mock

import pytest

from manymesh.cli.main import main
from manymesh.site import bundles, bytecode, publishing, trial
from manymesh.site.cache import write_atomically
from manymesh.site.errors import CommandError
from manymesh.site.export import export, export_page
from manymesh.site.folders import EXPORT_RECORD
from manymesh.site.site import Subject
from manymesh.site.video_files import write_frames

SECRETS = {
    "credentials.json": "{}",
    "kaggle.json": "{}",
    "passwords.xlsx": "1",
    "id_rsa": "1",
    "certs/server.pem": "1",
    "prod.env": "1",
    "my_api_key.txt": "1",
    "deploy": "-----BEGIN OPENSSH PRIVATE KEY-----",
}
TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a\nf 1/1 2/1 3/1\n"


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def write(folder, files):
    for name, text in files.items():
        write_atomically(folder / name, text.encode())


def selected(scene, include=(), exclude=(), read=()):
    return publishing.Candidates(Subject.named(scene), include, exclude).select(read)


@pytest.fixture
def script(tmp_path):
    for name in ("scene.py", "data/a.csv", ".env", "env/pyvenv.cfg", "__pycache__/a.pyc"):
        write_atomically(tmp_path / "project" / name, b"1")
    (tmp_path / "project/scene.py").write_text("files = 'data/a.csv', 'b.csv', 'notes.txt'")
    return tmp_path / "project/scene.py"


def test_the_report_lists_what_went_in_and_what_stayed_out(script, tmp_path):
    report = export(script, tmp_path / "site")

    assert names(tmp_path / "site/scene") == {"scene.py", "data/a.csv"}
    included, left_out = report.split("Left out:")
    assert "scene/data/a.csv" in included
    assert ".env (hidden)" in left_out and "env (virtual environment)" in left_out
    assert not [name for name in names(tmp_path / "site") if "three" in name or "/." in f"/{name}"]
    assert str(tmp_path) not in (tmp_path / "site/site.json").read_text()
    notices = (tmp_path / "site/THIRD_PARTY_NOTICES.txt").read_text(encoding="utf-8")
    for owner in ("manymesh authors", "Mozilla Public", "PYTHON SOFTWARE", "NumPy Developers"):
        assert owner in notices
    for owner in ("Matplotlib Development Team", "2002 Cynthia Brewer", "2019 Google LLC"):
        assert owner in notices
    for package in ("trimesh", "chardet", "json5", "webcolors"):
        assert f"\n{package} " in notices


def test_exporting_again_replaces_only_its_own_files(script):
    site = script.parent / "site"  # Inside the scene's folder, as people tend to have it.
    export(script, site)
    (site / "CNAME").write_text("mine")
    (script.parent / "data/a.csv").rename(script.parent / "b.csv")

    export(script, site)

    assert names(site / "scene") == {"scene.py", "b.csv"}
    assert not (site / "scene/data").exists()
    assert (site / "CNAME").read_text() == "mine"

    (site / "scene/notes.txt").write_text("mine")
    (script.parent / "notes.txt").write_text("theirs")
    with pytest.raises(CommandError, match=r"notes\.txt was not made by export"):
        export(script, site)
    assert (site / "scene/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("target", [".", "data", "scene.py"])
def test_someone_elses_folder_or_file_is_refused(script, target):
    before = names(script.parent)

    with pytest.raises(CommandError, match="was not made by manymesh export"):
        export(script, script.parent / target)
    assert names(script.parent) == before


def test_a_site_is_not_exported_over_its_own_copy_of_the_scene(script, tmp_path):
    export(script, tmp_path / "site")

    with pytest.raises(CommandError, match="would overwrite it"):
        export(tmp_path / "site/scene/scene.py", tmp_path / "site")
    assert (tmp_path / "site/scene/scene.py").exists()


def test_a_virtual_environment_made_in_the_scene_folder_itself_stays_out(script, tmp_path):
    for name in ("pyvenv.cfg", "bin/pip", "lib/python3.11/site-packages/a.py"):
        write_atomically(script.parent / name, b"1")

    export(script, tmp_path / "site")

    assert names(tmp_path / "site/scene") == {"scene.py", "data/a.csv"}


def test_an_edited_record_cannot_delete_outside_the_site(script, tmp_path):
    record = {"files": ["../project/scene.py", str(script)]}
    write_atomically(tmp_path / "site" / EXPORT_RECORD, json.dumps(record).encode())

    export(script, tmp_path / "site")

    assert script.exists()


def test_a_gallery_scene_exports_by_name(tmp_path):
    export("asteroids", tmp_path)

    site = json.loads((tmp_path / "site.json").read_bytes())
    assert (site["scene"], site["script"], site["live"]) == ("asteroids", None, False)
    assert all((tmp_path / url).is_file() for url in site["files"])


def test_only_changed_sources_are_compiled_again(tmp_path, monkeypatch):
    asked = []

    def compile_sources(sources):
        asked.append(set(sources))
        return {path: b"pyc of " + source for path, source in sources.items()}

    monkeypatch.setenv("MANYMESH_CACHE", str(tmp_path))
    monkeypatch.setattr(bytecode, "compile_sources", compile_sources)
    bytecode.cached_bytecode({"a": b"1", "b": b"2"})
    edited = {"a": b"1", "b": b"3"}

    assert bytecode.cached_bytecode(edited, leave_bytes=1) == {"a": b"pyc of 1"}
    assert bytecode.cached_bytecode(edited)["b"] == b"pyc of 3"
    assert asked == [{"a", "b"}, {"b"}]


def test_cut_off_bytecode_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("MANYMESH_CACHE", str(tmp_path))
    monkeypatch.setattr(bytecode, "compile_sources", lambda _: {"a": b"all of\nthe pyc"})
    bytecode.cached_bytecode({"a": b"1"})
    (slot,) = (path for path in tmp_path.rglob("*") if path.is_file())

    for kept in len(slot.read_bytes()) - 1, 129, 64, 0:
        slot.write_bytes(slot.read_bytes()[:kept])
        assert bytecode.cached_bytecode({"a": b"1"}) == {"a": b"all of\nthe pyc"}


def test_a_damaged_bundle_or_index_is_not_used(tmp_path):
    folder = shutil.copytree(bundles.runtime().folder, tmp_path / "bytecode")
    index = (folder / "index.json").read_text()
    assert bundles._read_runtime(tmp_path, compiled=True)

    for damaged in "{}", "[]", "null", index[:-9], json.dumps(dict([json.loads(index).popitem()])):
        (folder / "index.json").write_text(damaged)
        assert bundles._read_runtime(tmp_path, compiled=True) is None
    (folder / "index.json").write_text(index)
    (folder / "numpy.pack").write_bytes(b"half")
    assert bundles._read_runtime(tmp_path, compiled=True) is None


def test_a_failure_keeps_the_old_site(script, tmp_path, monkeypatch):
    export(script, tmp_path / "site")
    before, source = names(tmp_path / "site"), script.read_text()

    script.write_text("x = 1\ndef (\n")
    with pytest.raises(CommandError, match=r'SyntaxError: .*\nFile "scene.py", line 2\n    def \('):
        export(script, tmp_path / "site")
    script.write_text("2")
    monkeypatch.setattr("manymesh.site.export.shutil", Mock(copyfile=Mock(side_effect=OSError)))
    for folder in "site", "new/site":
        with pytest.raises(OSError):
            export(script, tmp_path / folder)

    assert (names(tmp_path / "site"), (tmp_path / "new").exists()) == (before, False)
    assert (tmp_path / "site/scene/scene.py").read_text() == source


def test_syntax_is_judged_as_the_page_would(script):
    for data in "title = 'Größe'".encode("cp1252"), "a = 1".encode("utf-16"), b"type A = int":
        script.write_bytes(data)
        trial.check_syntax(script)


def test_only_what_the_script_leads_to_is_published(script):
    source = """
        'Reads "budget.xlsx".'
        import numpy as np, tools.grid as grid
        from palette import (RED, salaries)  # Not 'budget.xlsx'.
        table = Path(__file__).parent / "data" / "a.csv"
        model, listed = mm.load("./models/café.obj"), glob("*.json")
        robot, text = mm.load("robot"), open(f"{HERE}/about.txt")
    """
    needed = {
        "scene.py": source,
        "palette.py": "open('colors.txt')",
        "tools/__init__.py": "from . import steps",
        "tools/grid.py": "from .units import *",
        "models/café.obj": "mtllib a b.mtl",
        "models/a b.mtl": "map_Kd -s 1 1 C:\\art\\wood.png",
        "robot/arm.gltf": '{"images": [{"uri": "sk\\u00efn%201.png"}]}',
    }
    leaves = "colors.txt", "about.txt", "data/a.csv", "tools/steps.py", "tools/units.py"
    needed |= dict.fromkeys([*leaves, "models/textures/Wood.png", "robot/skïn 1.png"], "1")
    others = "budget.xlsx", "salaries.py", "np.py", "steps.py", "old/a.csv", "old/palette.py"
    others += "data/people.csv", "robot/invoice.pdf", "models/other.png", "py_src/numpy.py"
    write(script.parent, needed | dict.fromkeys(others, "1") | SECRETS)

    selection = selected(script)

    assert set(selection.files) == set(needed)
    assert selection.left_out["budget.xlsx"] == "the scene does not use it"
    assert selection.warnings == [
        "the script may open credentials.json, data/people.csv, kaggle.json, robot/invoice.pdf; "
        "if so, add that with --include"
    ]
    more = selected(script, include=["old"], read=["data/people.csv"]).files.keys() - needed
    assert more == {"old/a.csv", "old/palette.py", "data/people.csv"}


@pytest.mark.parametrize("name", SECRETS)
def test_a_needed_key_stops_the_export_unless_it_is_included_by_name(script, tmp_path, name):
    harmless = {"secret_door.obj": "1", "token_counts.npy": "1", "id_rsa.pub": "1", "keys.csv": "1"}
    write(script.parent, SECRETS | harmless)
    script.write_text(f"files = {[*harmless]}")
    for way in {"read": [name]}, {"include": [name[:-1] + "*"]}:
        with pytest.raises(CommandError, match=f"{name} looks like a key"):
            selected(script, **way)

    script.write_text(f"files = {[name, *harmless]}")
    with pytest.raises(CommandError, match=f"{name} looks like a key"):
        export(script, tmp_path / "site")

    assert [each.name for each in tmp_path.iterdir()] == ["project"]
    assert set(selected(script, include=[name]).files) == {"scene.py", name, *harmless}
    assert set(selected(script, exclude=[name]).files) == {"scene.py", *harmless}


def test_a_second_page_does_not_hold_the_first(script):
    script.write_text("if __name__ == '__main__':\n    scene.save('scene.html')")
    page = script.with_name("scene.html")
    export_page(script, page, include=["data"])
    first_bytes = page.stat().st_size

    report = export_page(script, page, include=["*.html"])

    assert "scene.html (exported page)" in report and "data/ (the scene does not use it)" in report
    assert page.stat().st_size < first_bytes + 1000


def test_without_a_browser_the_imports_are_checked(script, tmp_path):
    guarded = "try:\n    import scipy\nexcept ImportError:\n    pass\n"
    script.write_text(guarded + "import math, sys, os.path, numpy, trimesh, js, pyodide, helper")
    for module in "pandas", "tkinter", "PIL.Image":
        write(script.parent, {"helper.py": f"x = 1\nfrom {module} import y"})
        with pytest.raises(CommandError, match=rf"helper\.py, line 2, imports {module}, which"):
            export(script, tmp_path / "site")
    assert not (tmp_path / "site").exists()

    write(script.parent, {"helper.py": "def convert():\n    import pandas"})
    assert "Warning: helper.py, line 2, imports pandas" in export(script, tmp_path / "site")


def test_nothing_is_staged_in_a_private_folder(script, tmp_path, monkeypatch):
    """On Windows, mode 700 gives a folder an ACL, which its files keep when they leave it."""
    modes, mkdir = {}, os.mkdir

    def noting(path, mode=0o777):
        modes[os.fspath(path)] = mode
        mkdir(path, mode)

    monkeypatch.setattr(os, "mkdir", noting)
    export(script, tmp_path / "site")
    write_frames([], tmp_path / "frames", 30)

    assert {mode for path, mode in modes.items() if path.startswith(str(tmp_path))} == {0o777}


@pytest.mark.parametrize(
    "pattern", ["data", "data/", "./data/a.csv", "data\\a.csv", "*.csv", "a.*"]
)
def test_exclude_takes_a_file_a_folder_or_a_pattern(script, pattern):
    selection = selected(script, include=["data"], exclude=[pattern])

    assert (list(selection.files), selection.left_out["data/"]) == (["scene.py"], "--exclude")


def test_an_exclude_that_cannot_be_meant_is_named(script, capsys):
    selected(script, exclude=["dta"])
    assert "--exclude dta matches no file" in capsys.readouterr().err
    with pytest.raises(CommandError, match=r"would leave out scene\.py itself"):
        selected(script, exclude=["*.py"])


def test_a_large_file_gets_a_warning(script):
    with (script.parent / "b.csv").open("wb") as file:
        file.truncate(30_000_000)

    assert selected(script).warnings == ["b.csv is very large (30 MB); some hosts refuse that"]


def test_a_model_is_published_with_only_what_it_uses(tmp_path):
    own = {"a.obj": "mtllib a.mtl\n" + TRIANGLE, "textures/Wood.png": "1"}
    own["a.mtl"] = "newmtl a\nmap_Kd C:\\art\\wood.png"
    write(tmp_path, own | {"b.obj": "1", "taxes/2024.pdf": "1", "old/Wood.png": "1"})

    selection = selected(tmp_path / "a.obj")

    assert set(selection.files) == set(own)
    assert list(selection.left_out) == ["b.obj", "old/", "taxes/"]
    assert "b.obj" in selected(tmp_path / "a.obj", include=["b.obj"]).files


def test_a_folder_is_published_with_only_what_is_shown(tmp_path):
    shown = {"a.obj": TRIANGLE, "places.csv": "x,y,z\n1,2,3"}
    write(tmp_path, shown | {"contacts.csv": "name,phone\nA,1", "budget.xlsx": "1"})

    assert set(selected(tmp_path).files) == set(shown)


def test_a_pack_is_published_without_what_lies_beside_its_assets(script):
    manifest = "assets/mtr/mtr_custom_resources.json"
    pack = {manifest: "{}", "assets/mine/car.obj": "1", "pack.mcmeta": "{}"}
    write(script.parent / "pack", pack | {"car.blend": "1", "private/notes.txt": "1"})
    script.write_text("mm.load_pack('pack')")

    assert set(selected(script).files) == {"scene.py", *(f"pack/{name}" for name in pack)}
    for scene in "pack", f"pack/{manifest}":
        assert set(selected(script.parent / scene).files) == set(pack)


def test_only_what_the_scene_uses_is_prefetched_and_names_are_composed(script, tmp_path):
    used = {"lib/helper.py": "f'frame{n}.npy'", "frame1.npy": "1", "a b.mtl": "map_Kd -s 1 1 c.png"}
    used |= {"c.png": "1", "café.obj": "mtllib a b.mtl"}
    stored = {unicodedata.normalize("NFD", name): text for name, text in used.items()}
    write(script.parent, stored | {"notes.txt": "\ufeffFrom Notepad", "other.py": "'notes.txt'"})
    source = "from lib.helper import *\nload('café.obj')  # 'other.py'"
    script.write_text(source, encoding="utf-8")

    export(script, tmp_path / "site", include=["*"])

    files = json.loads((tmp_path / "site/site.json").read_bytes())["files"]
    early = {url[6:] for url, entry in files.items() if entry[2] and url.startswith("scene/")}
    assert early == {"scene.py", *used}
    assert "café.obj" in names(tmp_path / "site/scene")


def test_without_a_browser_the_report_says_so_in_any_code_page(script, tmp_path, monkeypatch):
    write(script.parent, {"東京.csv": "1", "scene.py": "'東京.csv'"})
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))

    assert main(["export", str(script), str(tmp_path / "site")]) == 0

    report = sys.stdout.buffer.getvalue().decode("cp1252")
    assert "scene/\\u6771\\u4eac.csv" in report
    assert "Left out the poster, and did not try the scene: this needs Playwright" in report
    index = (tmp_path / "site/index.html").read_text()
    assert not [each for each in ("poster.jpg", "<img", "og:image") if each in index]
