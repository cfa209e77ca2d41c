import os
import sys

import pytest

from manymesh.app.errors import describe
from manymesh.app.script import ScriptError, ScriptRun, run_script
from manymesh.scene.panels.page import Page
from manymesh.scene.panels.params import Parameters

HEAD = "import manymesh as mm\nscene = mm.Scene()\n"


def write(folder, source, **beside):
    folder.mkdir(exist_ok=True)
    for name, text in beside.items():
        (folder / name.replace("_dot_", ".")).write_text(text)
    (folder / "scene.py").write_text(HEAD + source)
    return folder / "scene.py"


def failure_of(path):
    run = ScriptRun(path.resolve(), Parameters({}), Page())
    with pytest.raises(BaseException) as raised:
        run.execute()
    return describe(raised.value, run).message


def test_paths_and_imports_follow_the_script_also_inside_callbacks(tmp_path):
    source = """
from pathlib import Path
import early
seen = [early.NAME]
@scene.on_frame
def step(t, dt):
    import late
    seen.extend([late.NAME, Path("data.txt").read_text(), mm.load("one.obj").triangles])
    mm.page.note("Last", late.NAME)
"""
    cwd, path, runs = os.getcwd(), list(sys.path), []
    for name in "ab":
        module, obj = f"NAME = {name!r}", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
        beside = {"early_dot_py": module, "late_dot_py": module, "data_dot_txt": name}
        runs.append(run_script(write(tmp_path / name, source, one_dot_obj=obj, **beside)))
    for run, name in zip(runs, "ab", strict=True):
        run.scene.step(0)
        assert run.module.seen == [name, name, name, 1]
        assert run.page.sections["Last"]["text"] == name
    assert (os.getcwd(), sys.path) == (cwd, path)
    assert not {"early", "late", "__scene__"} & set(sys.modules)
    assert not list(tmp_path.rglob("__pycache__"))


def test_an_edited_sibling_is_read_again(tmp_path):
    for value in 1, 2:
        path = write(tmp_path, "from helper import N", helper_dot_py=f"N = {value}")
        assert value == run_script(path).module.N


@pytest.mark.parametrize("addition", ["insert(0, 'lib')", "append(os.path.abspath('lib'))"])
def test_a_helper_in_a_subfolder_on_the_path_is_read_again(tmp_path, addition):
    source = f"import os, sys; sys.path.{addition}\nfrom helper import N\n"
    path, before = write(tmp_path, source + "scene.on_key(__import__)"), list(sys.path)
    (tmp_path / "lib").mkdir()
    for value in 1, 2:
        (tmp_path / "lib/helper.py").write_text(f"N = {value}")
        (tmp_path / f"lib/late{value}.py").write_text("")
        run = run_script(path)
        run.scene.emit("key", f"late{value}")
        assert (value, before) == (run.module.N, sys.path)


def test_a_script_may_define_dataclasses(tmp_path):
    source = "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: 'int' = 1\na = A()"
    assert run_script(write(tmp_path, source)).module.a.x == 1


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_script_means_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = HEAD + 'title = """Größe des Cafés\nà Zürich"""\n'
    (tmp_path / "scene.py").write_bytes(text.replace("\n", newline).encode(encoding))
    assert run_script(tmp_path / "scene.py").module.title == "Größe des Cafés\nà Zürich"


def test_a_declared_encoding_is_believed(tmp_path):
    text = f"# -*- coding: shift_jis -*-\n{HEAD}title = '東京駅'\n"
    (tmp_path / "scene.py").write_bytes(text.encode("shift_jis"))
    assert run_script(tmp_path / "scene.py").module.title == "東京駅"


def test_a_traceback_shows_the_users_lines_and_none_of_the_runner(tmp_path):
    path = write(tmp_path, "import helper\nhelper.go()", helper_dot_py="def go():\n    1 / 0")
    lines = failure_of(path).splitlines()
    assert [line.strip() for line in lines if "File" in line] == [
        'File "helper.py", line 2, in go',
        'File "scene.py", line 4, in <module>',
    ]
    assert "    helper.go()" in lines
    assert lines[0] == "ZeroDivisionError: division by zero"


def test_a_refused_value_ends_the_traceback_at_the_users_line(tmp_path):
    message = failure_of(write(tmp_path, "scene.camera.look_at((0, 0))"))
    assert message.count("File") == 1
    assert 'File "scene.py", line 3' in message
    assert "target must be three finite numbers" in message


def test_a_syntax_error_gives_file_and_line(tmp_path):
    message = failure_of(write(tmp_path, "\nx = = 1"))
    assert message.count("File") == 1
    assert message.startswith('SyntaxError: invalid syntax\n  File "scene.py", line 4')


def test_a_script_without_a_scene_is_told_what_to_write(tmp_path):
    with pytest.raises(ScriptError, match=r"scene.py has no `scene`; write `scene = mm.Scene"):
        run_script(write(tmp_path, "del scene"))
