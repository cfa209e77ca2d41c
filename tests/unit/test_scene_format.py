"""The format is what wire/format.py says, whatever Python's classes call things or default to."""

import inspect
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from drawn import Rig, cube
from wire_kit import described, everything, figures_in_motion, saved_and_loaded, the_rest

import manymesh as mm
from manymesh.scene.scene import contents_of
from manymesh.scene.sets.fields import FIELDS
from manymesh.wire import kinds
from manymesh.wire.format import DEFAULTS, VERSION, VERSION_1

SAMPLES = Path(__file__).with_name("samples")  # Never change one: a later release must open it.


@pytest.mark.parametrize(
    ("name", "build"),
    [("version-1", everything), ("version-1-rest", the_rest), ("version-2", the_rest)],
)
def test_a_sample_opens_as_the_scene_that_was_saved(name, build):
    scene, loaded = build(), mm.Scene.load(SAMPLES / f"{name}.mmscene")
    assert described(loaded) == described(scene) == described(saved_and_loaded(loaded))
    ours, theirs = (Rig(None, each).frame() for each in (scene, loaded))
    assert (theirs.draw_calls, theirs.instances_drawn) == (ours.draw_calls, ours.instances_drawn)


def test_the_sample_of_figures_opens():
    figures = mm.Scene.load(SAMPLES / "version-1-figures.mmscene")
    assert described(figures)["sets"][:-1] == described(figures_in_motion())["sets"]
    assert described(figures)["guides"] == described(figures_in_motion())["guides"]
    assert figures.sets[-1].clip.tolist() == ["wave"]
    Rig(None, figures).frame()


def test_keyframes_of_version_1_that_start_late_still_wait_in_each_loop():
    """Its point goes from x = 0 at 3 s to x = 8 at 4 s, and it was saved at 4.5 s."""
    rig = Rig(scene=mm.Scene.load(SAMPLES / "version-1-late.mmscene"))
    (dot,), xs = rig.scene.sets, []
    for dt in 0, 3, 1:
        rig.scene.step(dt), rig.frame()
        xs.append(rig.renderer.explain(dot, dot.ids[0]).matrix[0, 3])
    assert xs == [0, 4, 0]


def test_rows_appended_to_a_set_of_version_1_look_like_the_others():
    dots, lines = mm.Scene.load(SAMPLES / "version-1-rest.mmscene").sets[4:6]
    varied, balls, _, painted, _, bonds, *_ = mm.Scene.load(
        SAMPLES / "version-1-figures.mmscene"
    ).sets
    for each in dots, varied, balls:
        each.append(position=(0, 0, 0))
    lines.append(paths=np.eye(3)), painted.append(paths=np.eye(3))
    bonds.append(start=(0, 0, 0), end=(1, 0, 0))
    sizes = dots.size_px, varied.size_px, balls.radius, lines.width_px, bonds.radius
    assert [np.ravel(each)[-1] for each in sizes] == [9, 3, 0.25, 4, 0.125]
    assert dots.color[-1].tolist() == [1, 0, 0, 1]
    assert painted.color[-1].tolist() == varied.color[-1].tolist() == lines.color[0].tolist()


def test_the_samples_use_every_name_of_version_1_and_each_version_has_one():
    unused = {(record, name) for record, names in VERSION_1.items() for name in names}

    def note(fields):
        for record, own in [(fields.get("$"), fields), *fields.items()]:
            if type(own) is dict:
                unused.difference_update((record, name) for name in own)
        return fields

    for path in SAMPLES.glob("version-1*"):
        with zipfile.ZipFile(path) as sample:
            json.loads(sample.read("scene.json"), object_hook=note)
    assert unused == set()
    assert all((SAMPLES / f"version-{n + 1}.mmscene").exists() for n in range(VERSION))


def test_a_changed_default_does_not_change_a_saved_scene(monkeypatch):
    samples = SAMPLES / "version-1.mmscene", SAMPLES / "version-2.mmscene"
    before = [described(mm.Scene.load(each)) for each in samples]
    for cls, old, new in (mm.Material, "world", "unlit"), (mm.Part, "default", "other"):
        defaults = [new if each == old else each for each in cls.__init__.__defaults__]
        monkeypatch.setattr(cls.__init__, "__defaults__", tuple(defaults))
    monkeypatch.setattr(FIELDS["light"], "default", np.float32([(7, 7)]))
    assert mm.Material().light_mode == "unlit"

    assert [described(mm.Scene.load(each)) for each in samples] == before
    (scene := mm.Scene()).add(cube())
    (loaded,) = saved_and_loaded(scene).sets
    assert (loaded.model.materials[0].light_mode, loaded.light.tolist()) == ("unlit", [[7, 7]])


def settings_of(cls):
    members = {name: each for base in cls.__mro__ for name, each in vars(base).items()}
    names = {name for name, each in members.items() if isinstance(each, property) and each.fset}
    names.update(name for base in cls.__mro__ for name in inspect.get_annotations(base))
    return {name for name in names if not name.startswith("_")}


def test_every_argument_and_setting_is_written_down():
    """If this fails, add the name and its default to wire/format.py."""
    scene = mm.Scene()
    ours = {
        name: {*inspect.signature(kind.cls).parameters}
        for name, kind in kinds.KINDS.items()
        if kind.cls.__module__.startswith("manymesh.") and name != "Reason"
    }
    ours["Surface"] = {*inspect.signature(kinds.KINDS["Surface"].build).parameters}
    ours["Camera"] |= settings_of(mm.Camera)
    ours["light"] = settings_of(type(scene.light)) - {"version"}
    ours["effects"] = {name for name, on in vars(contents_of(scene).effects).items() if on}
    ours["effects"] |= {*DEFAULTS["effects"]}  # One that is off by default needs no entry.
    ours["settings"] = set().union(*map(settings_of, kinds.SET_KINDS.values())) - {"parent"}
    ours["settings"] -= {"data", "tooltip", "edges"}
    ours["columns"] = {*FIELDS}
    assert ours == {name: {*DEFAULTS[name]} for name in ours}


def test_arrows_from_a_file_of_version_1_take_more():
    scene = mm.Scene.load(SAMPLES / "version-1-figures.mmscene")
    arrows = next(each for each in scene.sets if hasattr(each, "vector"))
    count = len(arrows)
    arrows.append(position=(0, 0, 0), vector=(1, 0, 0))
    assert len(arrows) == count + 1
