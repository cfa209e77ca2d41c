"""A `.mmscene` gives back what was saved and nothing else, and the scene can then be edited."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from drawn import Rig, cube
from wire_kit import KEYS, Wire, described, everything, saved_and_loaded

import manymesh as mm
from manymesh.formats import limits
from manymesh.scene.scene import contents_of
from manymesh.scene.sets import lines
from manymesh.wire import container
from manymesh.wire.archive import read_archive, write_archive
from manymesh.wire.packet import pack, unpack

SAMPLES = Path(__file__).with_name("samples")  # Never change one: a later release must open it.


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


def test_rows_appended_to_a_loaded_set_get_the_size_and_colour_that_it_was_made_with():
    scene, here = mm.Scene(), {"position": (0, 0, 0)}
    scene.add_points(np.eye(3), size_px=9, color="red").color = "blue"
    scene.add_points(np.zeros((0, 3)), radius=np.float32(0.5), color=np.uint8([0, 255, 0]))
    scene.add_lines(np.eye(3), width_px=7, color=(0, 0, 1, 0.5))
    scene.add_segments(np.eye(3), (0, 0, 0), radius=2)
    scene.add_arrows(np.eye(3), (0, 0, 1), color="gold")
    loaded = saved_and_loaded(saved_and_loaded(scene))
    for dots, balls, wires, bonds, arrows in scene.sets, loaded.sets:
        dots.append(**here), balls.append(**here), wires.append(paths=np.eye(3))
        bonds.append(start=(0, 0, 0), end=(0, 0, 1)), arrows.append(**here, vector=(0, 0, 1))
    assert described(loaded) == described(scene)
    assert (dots.size_px[-1], dots.color[-1].tolist(), balls.radius[-1]) == (9, [1, 0, 0, 1], 0.5)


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


def test_a_set_of_lines_never_grows_past_what_loads(monkeypatch):
    monkeypatch.setattr(lines, "MAX_INSTANCES", 10)
    wires = mm.Scene().add_lines([np.zeros((4, 3)), np.ones((4, 3))])
    with pytest.raises(ValueError, match="11 points is past the limit of 10 in one set of lines"):
        wires.append(paths=np.zeros((3, 3)))
    with pytest.raises(ValueError, match="12 points"):
        wires.update(wires.ids, paths=np.zeros((6, 3)))
    for _ in range(3):
        wires.update(wires.ids[0], paths=np.zeros((6, 3)))
    wires.remove(wires.ids[1]), wires.append(paths=np.zeros((4, 3)))
    assert [*map(len, wires.paths)] == [6, 4]


def test_what_save_accepts_loads():
    scene = mm.Scene()
    scene.draw(cube(), name=5, cull=np.True_)
    scene.skip(None, mm.Reason.HIDDEN, KeyError("x"))
    scene.add(cube(), keys=[*np.array([1, 2], "M8[ns]")], name=b"7")
    scene.light.sun_intensity = np.where(True, 0.5, 1)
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
