"""Large sets cross in pieces, a sample first, and arrays are packed for files without loss."""

import io
import json
import tracemalloc
import zipfile

import numpy as np
import pytest
from drawn import Rig, cube
from test_damaged_scene_files import edited, replaced
from test_large_sets import paced, terrain
from wire_kit import Wire, described, saved_and_loaded

import manymesh as mm
from manymesh.scene.colors.scale import Survey
from manymesh.scene.columns.column import Column
from manymesh.scene.heap import TooLargeError
from manymesh.scene.scene import contents_of
from manymesh.scene.sets import large
from manymesh.testing import MockGL
from manymesh.wire import packing, pieces
from manymesh.wire.archive import begin_loading, read_archive, write_archive
from manymesh.wire.packet import pack, unpack


def survey(scene=None):
    """A cloud with holes among its ids, and with every kind of column, beside a small set."""
    scene, rng = scene or mm.Scene(), np.random.default_rng(0)
    ground = terrain(40) + np.array([5e6, 0.001, 0])
    ground[777, 1] = 30  # A mast, which no sample is likely to hold.
    count, data = len(ground), {"height": ground[:, 1], "day": np.arange(1600).astype("M8[D]")}
    data["kind"] = rng.choice(["oak", "ash", ""], count)
    cloud = scene.add_points(
        ground, color=rng.random((count, 3)), size_px=1 + ground[:, 2] % 3, data=data
    )
    cloud.remove(cloud.ids[5:50])
    cloud.color_by("height"), cloud.filter({"kind": ["oak", "ash", None]})
    scene.add(
        cube(), position=ground[815:825].repeat(9, 0), rotation=rng.random((90, 4)), keys=range(90)
    )
    return scene


def packets_of(wire):
    message = wire.sender.take()
    rest = pieces.cut(message, contents_of(wire.scene))
    return [pack(wire.sender.encode(each)) for each in (message, *rest)]


def receive(wire, packet):
    wire.receiver.apply(wire.receiver.decoder.decode(unpack(packet)))


def assert_alike(copy, scene):
    assert described(copy) == described(scene)
    for name, values in scene.sets[0].data.items():
        assert copy.sets[0].data[name].tolist() == values.tolist()
    assert contents_of(copy).keys == contents_of(scene).keys


@pytest.mark.usefixtures("small_pieces")
def test_a_reader_frames_the_whole_scene_at_once_and_draws_only_what_has_come():
    wire = Wire(survey())
    first, *rest = packets_of(wire)
    receive(wire, first)
    rig, whole = paced(eye=None, scene=wire.copy), Rig(None, wire.scene)
    real = {*map(tuple, np.concatenate([each.position for each in wire.scene.sets]).round())}
    stats, progress = rig.frame(), []
    whole.frame()
    assert np.allclose(wire.copy.camera.eye, wire.scene.camera.eye, rtol=0, atol=1e-6)
    assert 50 < stats.instances_drawn < 100 and len(rest) == 14
    for packet in rest:
        assert not stats.finished
        receive(wire, packet)
        for _ in range(4):
            progress.append((stats := rig.frame()).progress)
        drawn = [*map(tuple, rig.shown[0].position.round())]
        assert len({*drawn}) == len(drawn) and real.issuperset(drawn)
    assert progress == sorted(progress) and stats.instances_drawn > 900
    while not (stats := rig.frame()).finished:
        pass
    assert stats.instances_drawn == whole.frame().instances_drawn
    assert_alike(wire.copy, wire.scene)


@pytest.mark.usefixtures("small_pieces")
def test_edits_made_while_pieces_cross_follow_them_and_a_refilled_set_is_cut_too():
    wire = Wire(survey())
    wire.scene.camera.look_at((5e6, 0, 0), eye=(5e6, 200, 1))
    cloud, message = wire.scene.sets[0], wire.sender.take()
    rest = pieces.cut(message, contents_of(wire.scene))
    receive(wire, pack(wire.sender.encode(message)))
    cloud.remove(cloud.ids[::3]), cloud.append(position=(1, 2, 3))
    cloud.position[:, 1] += 1
    for piece in rest:
        receive(wire, pack(wire.sender.encode(piece)))
    wire.send(), wire.assert_equal()

    rig = Rig(None, wire.copy)
    cloud.filter(), rig.frame(), cloud.remove(cloud.ids)
    cloud.append(position=terrain(30) + np.array([5e6, 0, 0]), data={"height": np.arange(900)})
    packets = packets_of(wire)
    assert len(packets) == 9
    for packet in packets:
        receive(wire, packet), rig.frame()
    wire.assert_equal()
    assert rig.frame().finished and sorted(len(each.position) for each in rig.shown) == [90, 900]


@pytest.mark.usefixtures("small_pieces")
def test_what_never_comes_is_dropped_so_that_the_picture_can_finish():
    wire = Wire()
    wire.scene.add_points(ground := terrain(40))
    for packet in packets_of(wire)[:3]:
        receive(wire, packet)
    rig = Rig(None, wire.copy)
    assert not rig.frame().finished
    pieces.give_up(contents_of(wire.copy).members[0].store)
    assert rig.frame().finished
    come = np.union1d(np.arange(256), large.sample_of(0, 1600, 25))
    assert sorted(rig.all("position").round().tolist()) == sorted(ground[come].tolist())


@pytest.mark.usefixtures("small_pieces")
def test_a_file_holds_the_pieces_and_a_page_may_read_them_later(tmp_path):
    scene = survey()
    loaded = saved_and_loaded(scene)
    contents_of(loaded).poll()
    assert_alike(loaded, scene)
    (path := tmp_path / "a.mmscene").write_bytes(write_archive(scene, "a").data)
    begun = begin_loading(path)
    assert np.array_equal(begun.bounds(), scene.bounds())
    assert [each.fraction for each in contents_of(begun).unread][-2:] == [1555 / 1645, 1]
    assert described(begun) == described(scene)


def test_the_sample_is_the_one_that_files_were_written_with():
    assert large.sample_of(0, 1000, 229).tolist() == [0, 262, 658, 869, 975]


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lines: lines[:-1], "a buffer that nothing uses"),
        (lambda lines: [lines[0], *lines], "buffer 0 is missing"),
        (lambda lines: [x.replace(b'"stop":128', b'"stop":9999') for x in lines], "ends at 9999"),
        (lambda lines: [x.replace(b"#day", b"#new") for x in lines], "columns of its set's sample"),
        (lambda lines: [x.replace(b'"piece"', b'"added"') for x in lines], "piece 'added'"),
    ],
)
def test_damaged_pieces_are_refused(change, cause):
    data = write_archive(survey(), "a").data
    with pytest.raises(mm.FormatError, match=cause):
        read_archive(replaced(data, pieces=lambda text: b"\n".join(change(text.splitlines()))), "a")


@pytest.mark.usefixtures("small_pieces")
def test_a_small_file_cannot_promise_pieces_that_would_fill_the_memory():
    def promise(tree):
        tree["sets"][0]["added"][0]["ids"] = {
            "$": "range",
            "start": 10**9,
            "stop": 10**9 + 50_000_000,
        }

    (scene := mm.Scene()).add_points(terrain(40))
    with pytest.raises(mm.FormatError, match="too few values for the sets that come in pieces"):
        read_archive(edited("scene.json", promise, write_archive(scene, "a").data), "a")


def test_a_message_that_cannot_fit_in_a_page_is_refused_with_its_size():
    def message(count, dtype):
        sample = {"columns": dict.fromkeys(("position", "color"), np.zeros((2, 3), dtype))}
        return {"sets": [{"added": [{"ids": range(count)}], "sample": sample}] * 2}

    with pytest.raises(TooLargeError, match=r"100,000,000 instances need about 5\.5 GiB.* 4 GiB"):
        next(pieces.room_steps(message(50_000_000, np.float32)))


def measured(count=40_000):
    """Whole millimetres, along the lines of a scan."""
    steps = np.random.default_rng(0).integers(-60, 61, (count, 3)) + np.array([300, 0, 0])
    return steps.cumsum(axis=0, dtype=np.int64)


ODD = [np.nan, -np.nan, np.inf, -0.0, 1e300, 5e-324]
ARRAYS = {  # With the most bytes that a row may take.
    "as LAS has them": (lambda: measured() * 0.001 + (637_000, 4_849_000, 400), 3.4),
    "with an odd offset": (
        lambda: measured() * 0.01 + (637_000.123456, 4_849_000.7654321, 9e3),
        3.8,
    ),
    "in quarters": (lambda: measured() * 0.00025 + 1e6, 3.4),
    "float32": (lambda: np.float32(measured() % 90_000 / 1000), 3.4),
    "with strays": (lambda: np.vstack([measured() / 1000, np.reshape(ODD, (2, 3))]), 3.6),
    "bytes as floats": (lambda: np.float32(measured() // 40 % 256) / 255, 1.2),
    "colours": (lambda: np.uint8((measured()[:, :1] + measured() // 999 % 4) % 256), 1.5),
    "indices": (lambda: np.uint32(measured() % 2**32), 3.4),
    "noise": (lambda: np.random.default_rng(0).random((40_000, 3)), 21.3),
    "float16": (lambda: np.float16(measured() % 500), 5.5),
    "flags": (lambda: np.arange(90_000) % 5000 < 3000, 0.01),
}


@pytest.mark.parametrize("kind", ARRAYS)
def test_a_packed_array_is_small_and_keeps_every_bit(kind):
    make, most_bytes = ARRAYS[kind]
    data = packing.packed(array := make())
    assert bytes(packing.unpacked(io.BytesIO(data), array.nbytes)) == array.tobytes()
    assert len(data) / len(array) < most_bytes


def test_colours_from_a_short_list_are_left_to_plain_deflate():
    rng = np.random.default_rng(0)
    assert packing.packed(rng.random((16, 3), np.float32)[rng.integers(16, size=9000)]) is None


def test_a_file_packs_its_large_arrays_and_finds_damage_in_them():
    scene, place = mm.Scene(), ARRAYS["as LAS has them"][0]()
    scene.add_points(place)
    data = write_archive(scene, "a").data
    assert len(data) < 3.5 * len(place)
    assert read_archive(data, "a").sets[0].position.tobytes() == place.tobytes()
    for at in range(2000, len(data) - 2000, 9000):
        with pytest.raises(mm.FormatError, match="damaged"):
            read_archive(data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :], "a")

    with zipfile.ZipFile(io.BytesIO(data)) as file:
        tree, lengths = (
            json.loads(file.read("scene.json")),
            np.frombuffer(file.read("lengths.bin"), "<u4").copy(),
        )
    rows = tree["sets"][0]["added"][0]["columns"]["position"]
    rows["shape"][0], lengths[rows["buffer"]] = 30_000_000, 720_000_000 + 2**31
    bomb = replaced(data, scene=lambda _: json.dumps(tree), lengths=lambda _: lengths.tobytes())
    tracemalloc.start()
    try:
        with pytest.raises(mm.FormatError, match="damaged"):
            read_archive(bomb, "a")
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.usefixtures("small_pieces")
def test_a_set_is_drafted_while_it_crosses_and_the_progress_is_its_own():
    wire = Wire()
    wire.scene.add_points(terrain(70), color=np.random.default_rng(0).random((4900, 3)))
    first, *rest = packets_of(wire)
    receive(wire, first)
    rig, progress = paced(eye=None, scene=wire.copy, draw_budget=500), []
    for packet in rest:
        receive(wire, packet)
        for _ in range(3):
            progress.append((stats := rig.frame()).progress)
            assert 0 < stats.instances_drawn <= 500
    assert progress == sorted(progress) and progress[-1] > 0.7
    assert rig.renderer.drafted and rig.renderer.work.kind == "nothing"  # Not worth timing.
    while not (stats := rig.frame()).finished:
        pass
    assert stats.instances_drawn == 4900


@pytest.mark.usefixtures("small_pieces")
def test_a_gpu_that_has_no_room_is_reported_with_the_size(monkeypatch):
    monkeypatch.setattr(large, "GPU_BYTES", 1000)
    monkeypatch.setattr(MockGL, "getError", lambda _: 0x0505)
    rig = paced(eye=(0, 200, 1))
    rig.scene.add_points(terrain(60))
    with pytest.raises(MemoryError, match=r"3,600 instances need 0\.0 GiB of the GPU's memory"):
        while not rig.frame().finished:
            pass


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "f4", "?"])
def test_a_long_column_is_surveyed_in_pieces(dtype, monkeypatch):
    monkeypatch.setattr("manymesh.scene.columns.column._PIECE_ROWS", 128)
    rng = np.random.default_rng(0)
    values = rng.choice([-128, 0, 2, 127] if dtype[0] == "i" else [0, 2, 9], 999).astype(dtype)
    known = rng.random(999) < np.linspace(-0.3, 1.3, 999)
    found, (labels, counts) = Survey(Column(values, known)), np.unique_counts(values[known])
    order = labels.argsort()
    assert found.extent == (labels.min(), labels.max())
    assert found.categories.labels == labels[order].tolist()
    assert found.categories.counts.tolist() == counts[order].tolist()
