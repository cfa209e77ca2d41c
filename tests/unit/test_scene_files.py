"""A `.mmscene` gives back what was saved, or says why it cannot."""

import io
import json
import random
import zipfile
from pathlib import Path

import pytest
from drawn import Rig, cube
from wire_kit import KEYS, described, everything, saved_and_loaded

import manymesh as mm
from manymesh.wire.archive import read_archive, write_archive

SAMPLES = Path(__file__).with_name("samples")  # Never change one: a later release must open it.
SAMPLE = (SAMPLES / "version-1.mmscene").read_bytes()


def edited(name, change):
    """The sample, with one JSON entry changed in place."""
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(SAMPLE)) as old, zipfile.ZipFile(output, "w") as new:
        for path in old.namelist():
            data = old.read(path)
            if path == name:
                change(tree := json.loads(data))
                data = json.dumps(tree)
            new.writestr(path, data)
    return output.getvalue()


def test_a_saved_scene_has_the_same_ids_keys_values_and_draws():
    scene, loaded = everything(), saved_and_loaded(everything())
    assert described(loaded) == described(scene)
    crates = loaded.sets[0]
    assert crates.ids_of(KEYS[2:]).tolist() == scene.sets[0].ids_of(KEYS[2:]).tolist()
    assert crates.append().tolist() == scene.sets[0].append().tolist()  # No id comes twice.

    rigs = Rig(None, scene), Rig(None, loaded)
    first, second = (rig.frame() for rig in rigs)
    assert first == second and first.instances_drawn
    rigs[1].frame()
    assert "ghosts" in [part.name for part in rigs[1].renderer.explain()]  # In every frame.


def test_the_same_scene_gives_the_same_bytes_even_after_a_round_trip():
    data = write_archive(everything(), "a").data
    assert write_archive(read_archive(data, "a").scene, "a").data == data


def test_a_file_holds_the_frame_that_the_callbacks_draw_once():
    scene = mm.Scene()
    scene.on_frame(lambda t, dt: scene.draw(cube(), position=(t, 0, 0)))
    for t in (0, 0, 1):
        if t:
            scene.step(t)
        rig = Rig(scene=saved_and_loaded(scene))
        rig.frame()
        assert rig.xs() == [t]


def test_each_file_of_a_loop_holds_only_its_own_draws():
    scene = mm.Scene()
    for x in range(3):
        scene.draw(cube(), position=(x, 0, 0))
        scene.overlay.text(x, 0, 0)
        for copy in saved_and_loaded(scene), saved_and_loaded(scene):
            assert len(described(copy)["overlay"][0][0]) == 1
            assert copy.bounds()[:, 0].tolist() == [x - 0.5, x + 0.5]


def test_keys_of_the_users_own_class_are_kept_as_text():
    class Tag:
        def __str__(self):
            return "tag"

    scene = mm.Scene()
    scene.add(cube(), keys=[Tag(), Tag(), "b"])
    assert write_archive(scene, "a").as_text == ["Tag"]
    (rocks,) = saved_and_loaded(scene).sets
    assert rocks.keys == [None, "tag", "b"]
    rocks.remove(rocks.ids)


def first_rows(tree):
    return tree["sets"][0]["added"][0]


def first_material(tree):
    return tree["sets"][0]["new"]["levels"][0][0]["parts"]["items"][0]["material"]


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda tree: tree.update(legend=[]), "part of a scene 'legend'"),
        (lambda tree: tree["camera"].update(warp=True), "field of a Camera 'warp'"),
        (lambda tree: tree["light"].update(moon=1), "setting of the light 'moon'"),
        (lambda tree: tree["effects"].update(rain=1), "effect 'rain'"),
        (lambda tree: first_material(tree).update(fur=1), "field of a Material 'fur'"),
        (lambda tree: first_material(tree).update({"$": "exec"}), "kind of value 'exec'"),
        (lambda tree: tree["sets"][0]["new"].update(kind="Smoke"), "kind of set 'Smoke'"),
        (lambda tree: tree["sets"][0]["settings"].update(_store=1), "setting of a set '_store'"),
        (lambda tree: first_rows(tree)["columns"].update(mass=1), "column 'mass'"),
        (lambda tree: first_rows(tree)["ids"].update(dtype="|O"), r"type of number '\|O'"),
    ],
)
def test_what_a_later_release_may_add_is_refused_by_name(change, what):
    with pytest.raises(mm.FormatError, match=f"^a: it uses the {what}, which needs a newer"):
        read_archive(edited("scene.json", change), "a")


def test_a_newer_version_is_refused():
    with pytest.raises(mm.FormatError, match="format version 3, which needs a newer manymesh"):
        read_archive(edited("mmscene.json", lambda head: head.update(version=3)), "a")


def test_a_small_file_cannot_ask_for_a_huge_scene():
    def inflate(tree):
        first_rows(tree)["ids"] = {"$": "range", "start": 10**9, "stop": 2 * 10**9}

    with pytest.raises(mm.FormatError, match="instances is past the limit of 32,000,000"):
        read_archive(edited("scene.json", inflate), "a")


@pytest.mark.parametrize("kept_bytes", [0, 30, len(SAMPLE) // 2, len(SAMPLE) - 1])
def test_a_file_that_is_cut_off_says_so(kept_bytes):
    with pytest.raises(mm.FormatError, match="not a zip, or it is cut short"):
        read_archive(SAMPLE[:kept_bytes], "a")


def test_a_missing_file_and_another_kind_of_zip_are_named(tmp_path):
    with pytest.raises(mm.FormatError, match=r"a\.mmscene: it cannot be read"):
        mm.Scene.load(tmp_path / "a.mmscene")
    zipfile.ZipFile(tmp_path / "a.mmscene", "w").close()
    with pytest.raises(mm.FormatError, match=r"has no mmscene\.json"):
        mm.Scene.load(tmp_path / "a.mmscene")


def places(tree):
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield tree, key
        if isinstance(value, dict | list):
            yield from places(value)


def test_a_damaged_file_is_refused_as_a_format_error():
    rng, refused = random.Random(0), 0

    def damage(tree):
        parent, key = rng.choice([*places(tree)])
        parent[key] = rng.choice([None, -1, 3, 1e30, "x", [], [1], {}])

    for _ in range(60):
        try:
            scene = read_archive(edited("scene.json", damage), "a").scene
        except mm.FormatError:
            refused += 1
        else:
            scene.bounds()
    assert refused > 40


def test_the_page_opens_a_saved_scene_at_its_own_time(app):
    sample = SAMPLES / "version-1.mmscene"
    assert app.session.open(str(sample)), app.error
    shown = app.session.showing
    assert (shown.target.title, shown.scene.time) == ("version-1.mmscene", 2.5)
    assert described(shown.scene)["sets"] == described(mm.Scene.load(sample))["sets"]
    assert shown.stats()["instances_drawn"] > 0

    assert app.session.navigate("t=1", str(sample))
    assert app.session.showing.scene.time == 1

    (cut := app.folder / "cut.mmscene").write_bytes(sample.read_bytes()[:900])
    assert not app.session.open(str(cut))
    assert app.error.startswith("cut.mmscene: ")
