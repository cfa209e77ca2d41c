"""Installs manymesh as users do, into a new environment, and runs it from another folder."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("py_src", "web", "shaders", "assets", "pyproject.toml", "README.md", "LICENSE")
PIP = [sys.executable, "-m", "pip", "--quiet"]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository with the working tree's sources, so that uncommitted edits are tested too."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in (*SOURCES, ".gitignore"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return folder


def check_text_without_chardet(env):
    """Beside a package of that name, `import requests` may warn in every program."""
    (metadata,) = env.rglob("manymesh-*.dist-info/METADATA")
    needs = [line for line in metadata.read_text("utf-8").splitlines() if "Requires-Dist" in line]
    assert not [line for line in needs if "char" in line and "extra" not in line]
    code = """if True:
        import importlib.util
        from manymesh.formats.text import decode
        text = "usemtl \\u0434\\u0435\\u0440\\u0435\\u0432\\u043e"
        assert decode(text.encode("cp1251"), "a.obj") == text
        assert importlib.util.find_spec("chardet") is None
    """
    python = env / ("Scripts/python" if os.name == "nt" else "bin/python")
    subprocess.run([python, "-W", "error", "-c", code], check=True)
    assert [*env.rglob("manymesh_chardet/licenses/LICENSE")]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_serves_from_another_folder(source, checkout, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    requirement = f"git+{checkout.as_uri()}"
    if source == "wheel":
        subprocess.run([*PIP, "wheel", "--no-deps", "-w", tmp_path, checkout], check=True)
        (requirement,) = tmp_path.glob("manymesh-*-py3-none-any.whl")
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    install = [*PIP, "--python", tmp_path / "env", "install", "--no-deps", requirement]
    subprocess.run(install, check=True)
    check_text_without_chardet(tmp_path / "env")
    (tmp_path / "work").mkdir()
    (tmp_path / "work/scene.py").write_text("# mine")

    command = [programs / "manymesh", "serve", "scene.py", "--port", "0", "--no-open"]
    with subprocess.Popen(
        command, cwd=tmp_path / "work", stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            base = server.stdout.readline().strip()

            def get(url):
                with urllib.request.urlopen(base + url) as response:
                    return response.read()

            assert get("") == (ROOT / "web/index.html").read_bytes()
            assert get("scene/scene.py") == b"# mine"
            served = set(json.loads(get("site.json"))["files"])
        finally:
            server.terminate()

    shipped = [path for name in ("shaders", "assets") for path in (checkout / name).rglob("*.*")]
    shipped = [path for path in shipped if "__pycache__" not in path.parts]
    assert {path.relative_to(checkout).as_posix() for path in shipped} <= served
    subprocess.run([programs / "manymesh", "export", "cubes", "site"], cwd=tmp_path, check=True)
    assert (tmp_path / "site/THIRD_PARTY_NOTICES.txt").exists()
