"""What `manymesh export` writes, and what it refuses to touch."""

import json

import pytest

from manymesh.site import bundles, bytecode
from manymesh.site.cache import write_atomically
from manymesh.site.errors import CommandError
from manymesh.site.export import export
from manymesh.site.folders import EXPORT_RECORD


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def script(tmp_path):
    for name in ("scene.py", "data/a.csv", ".env", "env/pyvenv.cfg", "__pycache__/a.pyc"):
        write_atomically(tmp_path / "project" / name, b"1")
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
    for package in ("lil-gui", "trimesh", "chardet", "charset_normalizer", "json5", "webcolors"):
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


def test_a_damaged_bundle_is_not_used(tmp_path):
    write_atomically(tmp_path / "bytecode/a.pack", b"half")
    write_atomically(tmp_path / "bytecode/index.json", json.dumps({"a.pack": "0" * 64}).encode())

    assert bundles._read_runtime(tmp_path, compiled=True) is None
