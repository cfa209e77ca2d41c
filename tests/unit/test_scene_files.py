"""A `.mmscene` gives back what was saved, or says why it cannot."""

import io
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from drawn import Rig, cube
from wire_kit import KEYS, Wire, described, everything, saved_and_loaded

import manymesh as mm
from manymesh.formats import limits
from manymesh.scene.scene import contents_of
from manymesh.wire import container
from manymesh.wire.archive import read_archive, write_archive
from manymesh.wire.packet import pack, unpack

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
    assert write_archive(read_archive(data, "a"), "a").data == data


def test_a_file_holds_the_frame_that_the_callbacks_draw_once():
    scene = mm.Scene()
    scene.on_frame(lambda t, dt: scene.draw(cube(), position=(t, 0, 0)))
    for t in (0, 0, 1):
        if t:
            scene.step(t)
        rig = Rig(scene=saved_and_loaded(scene))
        rig.frame()
        assert rig.xs() == [t]


def texts_and_xs(scene):
    frame = contents_of(scene).frame
    texts = [each.strings[0] for stratum in frame.strata for each in stratum.elements]
    return sorted(texts), sorted(call.columns["position"][0, 0] for call in frame.calls)


def annotate(scene, x):
    scene.draw(cube(), position=(x, 0, 0))
    scene.overlay.text(x, 0, 0)


def test_saving_takes_nothing_from_the_scene():
    scene = mm.Scene()
    annotate(scene, 1), saved_and_loaded(scene), annotate(scene, 2)
    assert texts_and_xs(saved_and_loaded(scene)) == texts_and_xs(scene) == (["1", "2"], [1, 2])


def test_the_frame_that_saving_asks_of_the_callbacks_gives_way_to_the_next():
    scene, times = mm.Scene(), []
    scene.on_frame(lambda t, dt: (times.append(t), annotate(scene, int(t) + 5)))
    for x in 1, 2:
        annotate(scene, x)
        copy = saved_and_loaded(scene)
    assert (times, texts_and_xs(copy)) == ([0], (["1", "2", "5"], [1, 2, 5]))
    scene.seek(1)
    assert texts_and_xs(saved_and_loaded(scene)) == (["1", "2", "6"], [1, 2, 6])
    scene.step(1)
    assert texts_and_xs(scene) == (["1", "2", "7"], [1, 2, 7])


def test_each_picture_of_a_loop_shows_only_its_own_frame():
    scene = mm.Scene()
    for x in range(3):
        annotate(scene, x)
        pictured = saved_and_loaded(scene)
        contents_of(scene).note_picture()
        assert texts_and_xs(pictured) == texts_and_xs(saved_and_loaded(scene)) == ([str(x)], [x])


@pytest.mark.parametrize("is_drawn", [False, True])
def test_a_loaded_scenes_draws_and_overlay_can_be_replaced(is_drawn):
    annotate(scene := mm.Scene(), 1)
    scene = saved_and_loaded(scene)
    annotate(scene, 2)
    recorder = scene.overlay
    scene.clear_overlay()
    recorder.text("new", 0, 0)
    assert texts_and_xs(saved_and_loaded(scene)) == (["new"], [1, 2])
    scene.clear_draws()
    if is_drawn:
        Rig(scene=scene).frame()
    annotate(scene, 3)
    assert texts_and_xs(saved_and_loaded(scene)) == (["3"] if is_drawn else ["3", "new"], [3])


def test_a_loaded_scenes_guides_can_be_removed():
    loaded = mm.Scene.load(SAMPLES / "version-1-figures.mmscene")
    bar, *others = loaded.guides
    assert (bar.label, len(others)) == ("Å", 4)
    loaded.remove(bar)
    assert saved_and_loaded(loaded).guides == tuple(others)


def readable(data):
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        return b"".join(map(file.read, file.namelist()))


def test_files_and_packets_hold_nothing_of_removed_rows_or_replaced_tooltips():
    scene, secret = mm.Scene(), np.float32(1234.5678)
    table = {"name": ["Ann", "REMOVED", "REPLACED"], "pay": np.float32([1, secret, secret])}
    dots = scene.add_points(np.eye(3), tooltip=table)
    keyframes = np.ones((2, 3, 3), np.float32)
    keyframes[:, 1] = secret
    dots.animate(position=keyframes)
    watching = Wire(scene)

    def sent(wire):
        packet = pack(wire.sender.encode(wire.sender.take()))
        wire.receiver.apply(wire.receiver.decoder.decode(unpack(packet)))
        wire.assert_equal()
        return packet

    dots.remove(dots.ids[1]), dots.update(dots.ids[1], tooltip="anonymous")
    first = sent(watching)
    new = dots.append(position=np.eye(3), tooltip=["Bo", "REMOVED", "REPLACED"])
    dots.remove(new[1]), dots.update(new[2], tooltip="")
    second = sent(watching)
    assert b"Ann" in first and b"Ann" not in second
    for data in first, second, sent(Wire(scene)), readable(write_archive(scene, "a").data):
        assert not any(word in data for word in (b"REMOVED", b"REPLACED", secret.tobytes()))
    assert saved_and_loaded(scene).sets[0].tooltip == ("name: Ann\npay: 1", "anonymous", "Bo", "")


def test_the_number_of_meshes_is_not_bound_by_that_of_a_zips_files(monkeypatch):
    monkeypatch.setattr(limits, "FILES", 20)
    scene = mm.Scene()
    scene.add([mm.Mesh(np.eye(3) + x, [(0, 1, 2)]) for x in range(30)])
    assert saved_and_loaded(scene).bounds().tolist() == [[0] * 3, [30] * 3]


def test_what_save_accepts_loads():
    scene = mm.Scene()
    scene.draw(cube(), name=5, cull=np.True_)
    scene.skip(None, mm.Reason.HIDDEN, KeyError("x"))
    scene.add(cube(), keys=[*np.array([1, 2], "M8[ns]")], name=7)
    loaded = saved_and_loaded(scene)
    assert [call.name for call in contents_of(loaded).frame.calls] == ["5", "None"]
    assert loaded.sets[0].ids_of([np.datetime64(2, "ns")]) == scene.sets[0].ids[1]

    scene.add(cube(uniforms={"wind": "strong"}))
    with pytest.raises(mm.FormatError, match=r"^a: the scene cannot be saved \(.*'strong'"):
        write_archive(scene, "a")


def test_text_that_packs_as_well_as_a_bomb_still_loads(monkeypatch):
    monkeypatch.setattr(container, "JSON_ROOM_BYTES", 0)
    scene = mm.Scene()
    scene.add_points(np.zeros((100_000, 3)), tooltip=["oak"] * 100_000)
    assert saved_and_loaded(scene).sets[0].ids[-1] == scene.sets[0].ids[-1]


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
            scene = read_archive(edited("scene.json", damage), "a")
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
