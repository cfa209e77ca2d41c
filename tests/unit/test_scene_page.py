"""`mm.page` and `mm.live_params` belong to a scene, and its callbacks come and go cleanly."""

import copy
import pickle

import pytest

import manymesh as mm
from manymesh.scene import cells
from manymesh.testing import load_scene
from manymesh.wire import archive
from manymesh.wire.container import zipped
from manymesh.wire.values import Encoder


@pytest.fixture(autouse=True)
def new_script(monkeypatch):
    monkeypatch.setattr(cells, "_SCRIPT", cells.Cell("script", {}))


def notes(scene):
    return {title: section["text"] for title, section in scene.page.sections.items()}


def test_a_call_goes_to_the_running_callback_or_the_newest_scene_or_the_next():
    note = mm.page.note
    note("Early", 1)
    first = mm.Scene()
    mm.page.note("First", 2)
    first.on_click(lambda hit: mm.page.note("Clicked", 3))
    first.on_frame(lambda t, dt: mm.page.note("Stepped", 4))
    second = mm.Scene()
    first.emit("click", None), first.step(0), note("Early", 5)
    mm.page.note("Second", 6)
    assert notes(first) == {"Early": "5", "First": "2", "Clicked": "3", "Stepped": "4"}
    assert notes(second) == {"Second": "6"}


def test_two_live_parameters_of_one_name_stay_apart_and_each_scene_hears_its_own():
    slow, heard = mm.live_params(speed=1), []
    first, second = mm.Scene(), mm.Scene()
    fast = mm.live_params(speed=9)
    first.on_change(lambda name, value: heard.append((name, value, slow.speed)))
    for text in "2", "2":
        first.page.controls["speed"].set("speed", text)
    fast.speed, slow.speed = 8, 3
    assert heard == [("speed", 2, 2), ("speed", 3, 3)]
    assert second.page.controls["speed"].values == {"speed": 8}


def test_a_change_callback_may_correct_the_value():
    scene, live = mm.Scene(), mm.live_params(count=0)
    scene.on_change(lambda name, value: setattr(live, name, value + 1))
    live.count = 5
    assert live.count == 6


def test_a_script_shows_mm_page_and_its_own_scene_page(tmp_path):
    (script := tmp_path / "a.py").write_text("""
import manymesh as mm
live = mm.live_params(speed=1)
other, scene = mm.Scene(), mm.Scene()
other.page.note("Other", 1)
panel = scene.page
panel.note("Own", 2)
helper = mm.Scene()
mm.page.note("Script", 3)
scene.on_key(lambda key: setattr(live, "speed", 4))
scene.on_change(lambda name, value: panel.note(name, value))
""")
    outside, scene = mm.Scene(), load_scene(script)
    scene.emit("key", "a")
    assert notes(scene) == {"Script": "3", "Own": "2", "speed": "4"} and notes(outside) == {}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_of_a_scene_has_a_page_of_its_own(clone):
    scene, live = mm.Scene(), mm.live_params(speed=1)
    mm.page.note("A", 1)
    twin = clone(scene)
    twin.page.note("B", 2)
    twin.page.controls["speed"].set("speed", 2)
    assert (notes(scene), notes(twin), live.speed) == ({"A": "1"}, {"A": "1", "B": "2"}, 1)


def test_a_file_keeps_its_own_scene_sections_and_live_parameters():
    scene = mm.Scene()
    live = mm.live_params(n=mm.Range(1, 0, 9), wave={abs: "A", max: "B"}, on=True, tint="#ff0000")
    live.n, live.wave, live.tint = 12, max, "blue"
    mm.page.note("Note", "text", "warning")
    mm.page.table("Table", [{"a": n} for n in range(2001)], marked=[1], folded=True)
    mm.page.problems([mm.Problem("error", "a.obj", "bad")])
    for n in range(200):
        mm.page.chart("Chart", {"y": n}, limit=5, colors=["red"])
    other = mm.Scene()
    data = archive.write_archive(scene, "a").data
    mm.page.note("Secret", "of another scene")
    assert [*other.page.sections] == ["Secret"]

    loaded = archive.read_archive(archive.write_archive(scene, "a").data, "a")
    assert loaded.page.sections == scene.page.sections and len(loaded.page.sections) == 4
    values = {name: owner.values[name] for name, owner in loaded.page.controls.items()}
    assert values == {"n": "12", "wave": str(max), "on": True, "tint": "#0000ff"}
    assert loaded.page.controls["n"].declared["n"] == scene.page.controls["n"].declared["n"]
    assert archive.write_archive(scene, "a").data == data


@pytest.mark.parametrize(
    "parts",
    [
        {"sections": {"A": {"kind": "graph"}}},
        {"sections": {"A": {"kind": "note", "text": "", "severity": "loud"}}},
        {"sections": {"A": {"kind": "table", "rows": 3}}},
        {"sections": {"A": {"kind": "table", "rows": [{"a": 1}]}}},
        {"sections": {"A": {"kind": "chart", "lines": {"y": [None]}, "length": 180}}},
        {"parameters": [{"name": "n"}]},
    ],
)
def test_a_damaged_panel_is_refused(parts):
    with pytest.raises(mm.FormatError):
        archive.read_archive(zipped([Encoder().encode(parts)], "a"), "a")


def test_a_callback_can_be_removed_even_by_itself():
    scene, calls = mm.Scene(), []

    @scene.on_frame
    def once(t, dt):
        scene.remove(once)
        calls.append("once")

    always = scene.on_frame(lambda t, dt: calls.append("always"))
    fixed = scene.on_fixed_step(1)(lambda t, dt: calls.append("fixed"))
    scene.on_click(calls.append)
    scene.step(1)
    scene.remove(fixed), scene.remove(calls.append)
    scene.step(1)
    assert calls == ["fixed", "once", "always", "always"] and not scene.handles("click")
    scene.remove(always)
    with pytest.raises(ValueError, match="is not in this scene"):
        scene.remove(always)


def test_one_error_does_not_stop_the_other_callbacks():
    scene, calls = mm.Scene(), []
    scene.on_fixed_step(1)(lambda t, dt: 1 / 0)
    scene.on_frame(lambda t, dt: {}["lacking"])
    scene.on_frame(lambda t, dt: calls.append(t))
    with pytest.raises(ZeroDivisionError) as raised:
        scene.step(1)
    assert calls == [1] and "KeyError: 'lacking'" in raised.value.__notes__[0]


def test_show_says_what_to_do_in_a_python_that_runs_in_a_browser(monkeypatch):
    monkeypatch.setattr("manymesh.scene.scene.IN_PAGE", True)
    with pytest.warns(UserWarning, match="JupyterLite.*ordinary kernel"):
        mm.Scene().show().wait()
