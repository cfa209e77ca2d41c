"""What running a notebook's cells, and running them again, does to pages and callbacks."""

import threading

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from manymesh.scene import cells


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Runs code as the cell of that name, and returns the value of its last line."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setattr(cells, "_process_session", {})
    monkeypatch.setitem(cells.sys.modules, "__main__", cells.sys.modules["__main__"])
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))

    def run(code, cell=None):
        outcome = shell.run_cell(code, cell_id=cell)
        outcome.raise_error()
        return outcome.result

    run("import manymesh as mm; heard = []")
    yield run
    shell.cleanup()
    InteractiveShell.clear_instance()


def test_a_later_cell_means_the_only_scene_unless_it_makes_one(run, capsys):
    run("mm.page.note('Early', 1)")
    run("a = mm.Scene(); mm.page.chart('Loss', {'y': 1})")
    assert run("mm.page.chart('Loss', {'y': 2}); a.page.sections['Loss']['lines']") == {"y": [1, 2]}
    run("mm.page.remove('Early'); mm.page.chart('Loss', {'y': 3}); b = mm.Scene()")
    assert run("[each.page.sections['Loss']['lines']['y'] for each in (a, b)]") == [[1, 2], [3]]
    assert run("'Early' in a.page.sections, 'Early' in b.page.sections") == (True, False)

    run("mm.page.note('Mine', 1); c = mm.Scene(); mm.page.cache")
    assert capsys.readouterr().err == ""
    run("mm.page.note('Whose', 1)")
    assert "scene.page" in capsys.readouterr().err
    assert run("[[*each.page.sections] for each in (b, c, mm.Scene())]") == [["Loss"], ["Mine"], []]


def test_a_cell_that_is_run_again_replaces_its_scene_and_keeps_the_controls_of_others(run):
    for _ in range(2):
        run("live = mm.live_params(speed=1)", "first")
        for _ in range(2):
            run("scene = mm.Scene(); heard.append(scene)", "second")
            run("scene.page.controls['speed'].set('speed', live.speed + 1)")
        assert run("live.speed") == 3
    run("mm.page.note('Late', 1)")
    assert run("['Late' in each.page.sections for each in heard]") == [False] * 3 + [True]


def test_a_thread_of_a_notebook_means_the_only_scene_or_is_asked(run):
    page, found = run("a = mm.Scene(); mm.page"), []

    def note():
        try:
            found.append(page.note("From a thread", 1))
        except RuntimeError as error:
            found.append(str(error))

    for code in "pass", "b = mm.Scene()":
        run(code)
        (thread := threading.Thread(target=note)).start(), thread.join()
    assert run("[*a.page.sections], [*b.page.sections]") == (["From a thread"], [])
    assert "scene.page" in found[1]


@pytest.mark.parametrize("cell", ["named", None])
def test_a_callback_replaces_its_earlier_self_and_a_loop_adds_up(run, cell):
    run("scene = mm.Scene(); scene.on_click(lambda hit: heard.append('other cell'))")
    for body in "1 / 0", "heard.append('frame')":
        run(f"@scene.on_frame\ndef spin(t, dt): {body}", cell)
    for _ in range(3):
        run(
            """
for n in range(2):
    scene.on_click(lambda hit, n=n: heard.append(n))
    @scene.on_fixed_step(1)
    def tick(t, dt): heard.append('tick')""",
            cell and "loop",
        )
    run("scene.emit('click', None); scene.step(1)")
    assert run("heard") == ["other cell", 0, 1, "tick", "tick", "frame"]


def test_a_function_that_adds_callbacks_may_serve_several_cells(run):
    run("scene = mm.Scene()\ndef watch(n):\n @scene.on_key\n def hear(key): heard.append(n)")
    run("watch(1)", "a"), run("watch(2)", "b"), run("watch(3)", "a")
    assert run("scene.emit('key', 'k'); heard") == [2, 3]
