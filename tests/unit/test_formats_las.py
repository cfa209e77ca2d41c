"""LAS and LAZ: natively by lazrs, and in the page by laz-perf."""

import os
import random
import struct
import sys
from pathlib import Path

import laspy
import numpy as np
import pytest
from las_kit import CLASSES, COUNT, FOLDER, LAZ, RGB, ROW, XYZ, patched, survey, written
from model_files import messages, opened, zipped
from test_formats_mutation import assert_loads_or_is_refused

import manymesh as mm
from manymesh.formats.las import read

SAMPLES = {"a.las": written(survey()), **{name: (FOLDER / name).read_bytes() for name in LAZ}}
LAS, OLD_LAZ, NEW_LAZ, _ = SAMPLES.values()


def points_at(data):
    return struct.unpack_from("<I", data, 96)[0]


def table_at(data):
    return struct.unpack_from("<q", data, points_at(data))[0]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_survey_keeps_its_millimetres_colours_and_columns(name, tmp_path, monkeypatch):
    monkeypatch.setattr(read, "_BLOCK_BYTES", 3000)
    (tmp_path / name).write_bytes(SAMPLES[name])

    table = mm.load_table(tmp_path / name)
    scene = mm.Scene(up=table.up)
    points = scene.add_points(**table.fields, data=table)

    assert (scene.up, len(table), table.problems) == ("z", COUNT, ())
    assert np.abs(points.position - XYZ).max() < 1e-6
    assert (table.fields["color"][:, :3] == RGB).all()
    twelve = "overlap" if name in ("a.las", "survey-3.laz") else "class 12"
    assert points.data["classification"][:4].tolist() == ["ground", "building", twelve, "class 31"]
    assert (points.data["classification_code"] == CLASSES).all()
    assert (points.data["intensity"] == 200 * ROW).all()
    assert (points.data["return_number"] == 1 + ROW % 3).all()
    assert (points.data["echo 2"] == 2 * ROW).all()
    assert np.array_equal(points.data["height"], [np.nan, *ROW[1:] / 2], equal_nan=True)
    row = table.row(0)
    assert (row["x"], row["classification"], row["height"]) == ("500000.001", "ground", "NA")
    assert (table.typed_columns()["classification"] == "building").sum() == COUNT / 4


def test_as_a_model_it_is_drawn_and_saved_where_it_lies(tmp_path, frame_stats):
    (tmp_path / "a.zip").write_bytes(zipped({"tiles/A.LAZ": NEW_LAZ, "tiles/b.las": LAS}))
    model = mm.load(tmp_path / "a.zip")
    assert "only this one of 2" in messages(model)
    scene = mm.Scene(up="z")
    scene.add(model)
    assert frame_stats(scene).draw_calls == 1
    (part,) = model.parts
    assert np.abs(part.mesh.positions + part.placements[0, :3, 3] - XYZ).max() < 1e-5
    assert np.allclose(part.mesh.colors[:, :3], RGB / 255)
    assert np.abs(scene.bounds() - [XYZ.min(axis=0), XYZ.max(axis=0)]).max() < 1e-5


@pytest.mark.parametrize("scale", [1, 256, 257])
def test_colours_of_8_or_16_bits(scale):
    assert (opened({"a.las": written(survey(2, scale))}).model.color[:, :3] == RGB).all()


@pytest.mark.parametrize("point_format", range(11))
def test_every_point_format_and_no_colours_where_all_are_black(point_format):
    result = opened({"a.las": written(survey(point_format, 0))})
    assert result.model.color is None and result.report()["points"] == COUNT
    assert np.abs(result.model.position - XYZ).max() < 1e-6


def test_a_laz_that_was_written_to_a_pipe_or_named_las():
    piped = patched(OLD_LAZ, points_at(OLD_LAZ), "<q", -1) + struct.pack("<q", table_at(OLD_LAZ))
    assert np.abs(opened({"a.las": piped}).model.position - XYZ).max() < 1e-6


DAMAGED = {
    "it is empty": b"",
    "not a LAS or LAZ file: it starts 'version https": b"version https://git-lfs.github.com",
    "cut short, before its first point": LAS[:300],
    "it holds 299 of its 300 points": LAS[:-1],
    "it holds 300 of its 4,000,000,000 points": patched(LAS, 107, "<I", 4_000_000_000),
    "it has no points": patched(LAS, 107, "<I", 0),
    "no room for 4,000,000,000 records": patched(LAS, 100, "<I", 4_000_000_000),
    "point format 42": patched(LAS, 104, "B", 42),
    "header is damaged .*point size": patched(LAS, 105, "<H", 3),
    r"it has scales \[nan": patched(LAS, 131, "<d", np.nan),
    "does not say how": patched(LAS, 104, "B", 0x83),
    "cut short or damaged": OLD_LAZ[:-200],
    "chunks cannot hold 29,000,000 points": patched(OLD_LAZ, 107, "<I", 29_000_000),
    "the 4,000,000,000 chunks": patched(OLD_LAZ, table_at(OLD_LAZ) + 4, "<I", 4_000_000_000),
    "do not hold the 300 points": patched(NEW_LAZ, points_at(NEW_LAZ) + 54, "<I", 2**32 - 1),
    "it is damaged": patched(OLD_LAZ, points_at(OLD_LAZ) + 70, "40s", bytes(range(40))),
    "31,000,000 points is past the limit of 30,000,000": patched(
        patched(OLD_LAZ, 107, "<I", 31_000_000), OLD_LAZ.index(b"laszip enc") + 64, "<I", 2**30
    ),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_damaged_or_oversized_file_is_refused_with_its_fault(message):
    with pytest.raises(mm.FormatError, match=f"a.laz.*{message}"):
        opened({"a.laz": DAMAGED[message]})


def test_a_stray_point_is_a_warning_but_bounds_that_were_never_set_are_not():
    stray = patched(LAS, len(LAS) - 40, "<i", 900_000)
    assert "up to 880.9 outside its header's bounds" in messages(opened({"a.las": stray}))
    assert not opened({"a.laz": patched(OLD_LAZ, 179, "48x")}).problems


def test_a_survey_in_degrees_says_why_it_looks_wrong():
    in_degrees = patched(patched(LAS, 131, "<6d", 1e-7, 1e-7, 1e-3, 8, 47, 0), 179, "48x")
    assert "seem to be degrees" in messages(opened({"a.las": in_degrees}))


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_bytes(name):
    rng = random.Random(name)
    for _ in range(int(os.environ.get("MANYMESH_MUTATIONS", 60))):
        data = bytearray(SAMPLES[name])
        for _ in range(rng.randint(1, 3)):
            at = rng.choice([rng.randrange(90, 260), rng.randrange(len(data)), -rng.randint(5, 30)])
            patch = rng.randbytes(rng.choice([1, 1, 4]))
            data[at : at + len(patch)] = patch
        assert_loads_or_is_refused({name: bytes(data)})


@pytest.mark.skipif(sys.platform == "emscripten", reason="the page has its own decoder")
def test_without_its_decoder_a_laz_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "lazrs", None)
    with pytest.raises(mm.FormatError, match="pip install lazrs"):
        opened({"a.laz": OLD_LAZ})


@pytest.mark.skipif("MANYMESH_CORPUS" not in os.environ, reason="MANYMESH_CORPUS is not set")
def test_real_surveys_fill_the_bounds_that_they_state():
    paths = sorted(Path(os.environ["MANYMESH_CORPUS"], "clouds").glob("*.la[sz]"))
    assert paths
    for path in paths:
        with path.open("rb") as file:
            header, cloud = laspy.LasHeader.read_from(file), mm.load(path)
        assert (len(cloud.position), cloud.problems) == (header.point_count, ())
        assert np.abs(cloud.bounds - [header.mins, header.maxs]).max() < 1e-3
