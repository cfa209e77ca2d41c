"""Runs every ```python block of the manual (```py marks a fragment), and of each release's.

A block runs in a folder that holds docs/examples, assets and the page's named blocks: those whose
first line is a comment with a file's name.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import manymesh as mm

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^( *)```(\w+)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
PYTEST = [sys.executable, "-m", "pytest", "-p", "manymesh.testing.plugin"]
FILE_NAME = re.compile(r"# ([\w-]+\.\w+)\n")


def samples():
    pages = "README.md", "docs/*.md", "tests/native/releases/*/samples.md"
    for page in (page for pattern in pages for page in sorted(ROOT.glob(pattern))):
        text = page.read_text(encoding="utf-8")
        blocks = [(match, textwrap.dedent(match[3])) for match in BLOCK.finditer(text)]
        named = {name[1]: code for _, code in blocks if (name := FILE_NAME.match(code))}
        for match, code in blocks:
            if match[2] == "python":
                line = text.count("\n", 0, match.start()) + 1
                yield pytest.param(code, named, id=f"{page.relative_to(ROOT).as_posix()}:{line}")


@pytest.mark.parametrize(("code", "named"), list(samples()))
def test_the_sample_runs(code, named, tmp_path, monkeypatch, frame_stats):
    for folder in ("assets", "docs/examples"):
        shutil.copytree(ROOT / folder, tmp_path, dirs_exist_ok=True)
    for name, content in {**named, "sample.py": code}.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    monkeypatch.chdir(tmp_path)

    if re.search(r"^def test_", code, re.MULTILINE):
        # Two runs: the first writes any reference picture, and the second has to match it.
        first = [["--update-references"]] if "assert_picture" in code else []
        for options in [*first, []]:
            done = subprocess.run(
                [*PYTEST, "sample.py", *options],
                env={**os.environ, "PYTHONPATH": str(ROOT / "py_src")},
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stdout + done.stderr
    elif re.search(r"^scene = (mm\.)?Scene\(", code, re.MULTILINE):
        scene = mm.testing.load_scene(tmp_path / "sample.py")
        draw_calls = 0
        for dt in (0, 1 / 60, 1):
            scene.step(dt)
            draw_calls += frame_stats(scene).draw_calls
        assert draw_calls > 0, "the sample draws nothing"
    else:
        runpy.run_path("sample.py")
