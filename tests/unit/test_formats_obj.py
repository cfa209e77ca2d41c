import numpy as np
import pytest
from model_files import SQUARE_POINTS, TRIANGLE, corner_values, messages, obj, opened, png

from manymesh.formats import limits
from manymesh.formats.files import FileSet
from manymesh.formats.geometry import weld
from manymesh.formats.obj import parse as obj_parse
from manymesh.formats.readers import read_model
from manymesh.model.problems import FormatError

CLEAN = "g Tür größe\n" + SQUARE_POINTS + "f 1 2 3\nf 1 3 4\n"
TEXTURED = "usemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n"
ROOF = "v 0 0 0\nv 0 0 1\nv 1 1 1\nv 1 1 0\nv 2 0 1\nv 2 0 0\n{}\nf 1 2 3 4\n{}\nf 4 3 5 6\n"
# Its segments alone: a thumbnail's end marker, the frame, the scan and the end.
JPEG = bytes.fromhex("ffd8 ffe10004ffd9 ffc0000b080001000101011100 ffda000801010000 3f00 ffd9")
ENCODINGS = ["utf-8-sig", "utf-16", "utf-32", "cp1252"]
SAVED_OTHERWISE = {
    **{encoding: CLEAN.encode(encoding) for encoding in ENCODINGS},
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "indents": " " + CLEAN.replace("\n", "\n \t "),
    "wide": CLEAN.replace(" ", "   ").replace("\n", "  \n\n"),
    "comments": CLEAN.replace("\n", " # f 9 9 9\n# C:\\models\\\n"),
    "continued": CLEAN.replace(" ", " \\\r\n"),
    "no last newline": CLEAN.rstrip(),
    "padded": CLEAN + "\x1a\0\0",
    "backwards": CLEAN.replace("f 1 3 4", "f -4 -2 -1"),
    "empty fields": CLEAN.replace("f 1 3 4", "f 1// 3/ 4/0/0"),
    "faces first": "g Tür größe\nf 1 2 3\nf 1 3 4\n" + SQUARE_POINTS,
    "weights": CLEAN.replace(" 0\n", " 0 1.0\n"),
    "exponents": CLEAN.replace("v 1 ", "v +.1E+1 "),
    "decimal commas": CLEAN.replace("v 1 ", "v 1,00 "),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_file_saved_another_way_reads_the_same(way):
    model = obj(SAVED_OTHERWISE[way])
    assert (list(model.groups), model.problems) == (["Tür größe"], ())
    assert corner_values(model.parts[0], "positions").tolist() == [
        [[0, 0, 0], [1, 0, 0], [1, 1, 0]],
        [[0, 0, 0], [1, 1, 0], [0, 1, 0]],
    ]


@pytest.mark.parametrize("name", ["表", "ソ", "車体表", "時刻表"])
def test_a_shift_jis_name_that_ends_in_a_backslashs_byte_swallows_no_line(name):
    text = f"usemtl {name}\ng {name}\n{SQUARE_POINTS}f 1 2 3\n"
    files = {"a.obj": "mtllib a.mtl\n" + text, "a.mtl": f"newmtl {name}\nKd 1 0 0\n"}
    model = opened({file: each.encode("cp932") for file, each in files.items()}).model
    assert corner_values(model.parts[0], "positions")[0, :, 0].tolist() == [0, 1, 1]
    assert model.materials[0].color == (1, 0, 0, 1)
    assert len(name) == 1 or list(model.groups) == [name]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Würfel", "cp1252"), ("Крыша", "cp1251"), ("车门", "gbk"), ("바퀴", "cp949")],
)
def test_a_name_late_in_a_long_file_keeps_its_letters(name, encoding):
    text = "v 0.25 1.5 2.125\n" * 20_000 + f"g {name}\nf 1 2 3\n"
    assert list(obj(text.encode(encoding)).groups) == [name]


@pytest.mark.parametrize("block_bytes", [1, 20, 1 << 20])
def test_negative_indices_count_from_their_own_line(block_bytes, monkeypatch):
    monkeypatch.setattr(obj_parse, "_BLOCK_BYTES", block_bytes)
    piece = "g {0}\nv 0 0 {0}\nv 1 0 {0}\nv 0 1 {0}\nvt {0} 1\nf -3/-1 -2/-1 -1/-1\n"
    model = obj("".join(map(piece.format, range(3))))
    for depth, part in enumerate(model.parts):
        assert part.bounds.tolist() == [[0, 0, depth], [1, 1, depth]]
        assert part.mesh.uvs.tolist() == [[depth, 0]] * 3


@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([(0, 0), (2, 1), (4, 0), (2, 3)], 4),
        ([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)], 7),
        ([(0, 0), (2, 0), (2, 1), (1, 1), (1, 1), (1, 2), (0, 2), (0, 1)], 3),
        ([(0, 0), (3, 0), (3, 3), (0, 3), (0, 0), (1, 1), (1, 2), (2, 2), (2, 1), (1, 1)], 8),
    ],
    ids=["dart", "U", "repeated corner", "hole"],
)
def test_concave_polygons_are_covered_exactly_from_any_corner_and_side(outline, area):
    for start in range(len(outline)):
        for step in (1, -1):
            points = (outline[start:] + outline[:start])[::step]
            text = "".join(f"v {x} 5 {z}\n" for x, z in points)
            model = obj(text + "s off\nf " + " ".join(str(n + 1) for n in range(len(points))))
            assert (model.area, model.triangles, model.problems) == (area, len(points) - 2, ())
            assert (model.parts[0].mesh.normals == (0, -step, 0)).all()


def test_faces_whose_sizes_average_to_a_whole_number_stay_apart():
    model = obj(SQUARE_POINTS + "v 0 .5 0\nv 9 9 9\nf 1 2 3\nf 1 2 3 4 5\n")
    assert (model.area, len(model.parts[0].mesh.positions)) == (1.5, 5)


def test_mixed_face_formats_keep_what_each_face_has():
    faces = "vt .25 1\nvn 2 0 0\nf 1/1/1 2/1/1 3/1/1\nf 1//1 3//1 4//1\nf 1/1 2/1 4/1\nf 2 3 4\n"
    (part,) = obj(SQUARE_POINTS + faces).parts
    assert corner_values(part, "uvs")[:, 0, 0].tolist() == [0.25, 0, 0.25, 0]
    assert corner_values(part, "normals")[:, 0].tolist() == [[1, 0, 0]] * 2 + [[0, 0, 1]] * 2


@pytest.mark.parametrize(
    ("first", "second", "is_smooth"),
    [("s 1", "", True), ("s 1", "s 2", False), ("s off", "", False), ("", "", False)],
)
def test_smoothing_groups_decide_the_normals_at_a_ridge(first, second, is_smooth):
    mesh = obj(ROOF.format(first, second)).parts[0].mesh
    at_ridge = mesh.normals[mesh.positions[:, 1] == 1]
    assert len(at_ridge) == (2 if is_smooth else 4)
    assert (at_ridge[:, 1] > 0.9).all() == is_smooth


def test_without_smoothing_statements_a_gentle_ridge_is_smooth():
    gentle = ROOF.replace("v 1 1", "v 1 .1")
    assert len(obj(gentle.format("", "")).parts[0].mesh.positions) == 6
    assert len(obj(gentle.format("s 0", "")).parts[0].mesh.positions) == 8


@pytest.mark.parametrize("normal", ["0 0 0", "nan nan nan", "-1.#IND00 -1.#IND00 1.#QNAN0"])
def test_useless_normals_are_worked_out_again(normal):
    (part,) = obj(f"{SQUARE_POINTS}vn {normal}\nf 1//1 2//1 3//1").parts
    assert (part.mesh.normals == (0, 0, 1)).all()


@pytest.mark.parametrize("red", ["1 0 0", "255 0 0"])
def test_vertex_colours_may_be_bytes_or_missing(red):
    (part,) = obj(TRIANGLE.replace("v 1 0 0", f"v 1 0 0 {red}")).parts
    assert corner_values(part, "colors")[0].tolist() == [[1, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1]]


def test_groups_follow_the_latest_name_and_merge_when_repeated():
    names = ["o car", "g door", "o wheel", "g door", "g"]
    model = obj(TRIANGLE + "".join(f"{name}\nf 1 2 3\n" for name in names) + "g empty\n")
    counts = {name: group.triangles for name, group in model.groups.items()}
    assert counts == {"default": 2, "car": 1, "door": 2, "wheel": 1}


def test_survey_coordinates_keep_their_millimetres():
    text = "v 500000.001 80 5400000.002\nv 500000.004 80 5400000.002\nv 500000.001 80 5400000.006\n"
    model = obj(text + "f 1 2 3")
    assert model.area == pytest.approx(6e-6, rel=1e-4)
    assert np.abs(model.bounds[1] - (500000.004, 80, 5400000.006)).max() < 1e-7


def test_skipped_statements_are_counted_and_located():
    said = messages(obj(TRIANGLE + "l 1 9\nl 2\np x\nf 1 2\nsurf 0 1\nwhat 1\nf 1/7 2/7 3/7\n"))
    assert "line 5: lines without usable vertices are skipped (2 in all)" in said
    for line in ("7: points", "8: faces with fewer", "9: free-form", "10: unknown", "11: the face"):
        assert f"warning: a.obj: line {line}" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (TRIANGLE + "f 1 2", "line 5.*cut short"),
        ("<html>\n<body>Not found", "no faces.*line 1.*<html>"),
        (b"\0\1\2\3\0\0\0\xff\xfe", "binary"),
        (SQUARE_POINTS + "curv 0 1 1 2", "no faces.*4 vertices"),
        (TRIANGLE + "v 1 2", "line 5: 'v 1 2' needs x y z"),
        (TRIANGLE + "v 1 \\\n2 3\nv 1 two 3", "line 7: 'v 1 two 3'"),
        (TRIANGLE + "v 1-2 3 4", "line 5"),
        (TRIANGLE + "v 1 nan 3", "line 5.*finite"),
        (TRIANGLE + "v 1 1e300 3", "line 5.*finite"),
        (TRIANGLE + "f 1 2 4", "line 5.*number 4; the file has 3"),
        (TRIANGLE + "f 1 2 4294967299", "line 5.*the file has 3"),
        (TRIANGLE + "f 0 1 2", "line 5.*counts from 1"),
        (TRIANGLE + "f -1 -2 -4", "line 5.*past the first"),
        (TRIANGLE + "f 1 2 3.5", "line 5.*indices"),
        (TRIANGLE + "f 1 2 - 3", "line 5.*indices"),
        (TRIANGLE + "f 1 2 /3", "line 5.*indices"),
        (TRIANGLE + "f 1/1/1/1 2 3", "line 5.*indices"),
    ],
)
def test_a_broken_file_names_its_line(text, message):
    with pytest.raises(FormatError, match=f"^a.obj: .*{message}"):
        obj(text)


@pytest.mark.parametrize(
    ("limit", "what"),
    [("TRIANGLES", "triangles"), ("VERTICES", "vertices"), ("FILE_BYTES", "bytes")],
)
def test_limits(limit, what, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(FormatError, match=f"{what} is past the limit of 1;"):
        obj(CLEAN)


def test_statements_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "STATEMENTS", 5)
    with pytest.raises(FormatError, match="6 statements is past the limit"):
        obj(TRIANGLE + "g a\n" * 6)


def test_a_polygon_that_crosses_itself_is_reported():
    points = np.random.default_rng(0).random((30, 2))
    text = "".join(f"v {x} {y} 0\n" for x, y in points) + "f " + " ".join(map(str, range(1, 31)))
    model = obj(text)
    assert model.triangles == 28 and "line 31: polygons that cross themselves" in messages(model)


def test_progress_rises_in_many_steps(monkeypatch):
    monkeypatch.setattr(obj_parse, "_BLOCK_BYTES", 100)
    steps = read_model(FileSet.of({"a.obj": TRIANGLE.encode() * 50}), "a.obj")
    fractions = [progress.fraction for progress in steps]
    assert len(fractions) > 10 and fractions == sorted(fractions) and fractions[-1] <= 1


@pytest.mark.parametrize(
    ("lines", "opacity"),
    [("", 1), ("d .5", 0.5), ("Tr .25", 0.75), ("d .5\nTr .9", 0.5), ("Tr .9\nd -halo .5", 0.5)],
)
def test_opacity(lines, opacity):
    (material,) = obj(TEXTURED, f"newmtl m\n\tKd 1 0,5 0 # orange\n{lines}").materials
    assert material.color == (1, 0.5, 0, opacity)
    assert material.alpha_mode == ("blend" if opacity < 1 else "opaque")


@pytest.mark.parametrize(
    "reference",
    [
        "maps/My Wood.png",
        ".\\MAPS\\my wood.PNG",
        '"maps/My Wood.png"',
        "C:\\Users\\me\\maps\\My Wood.png",
        "My Wood.png",
        "-bm 1 -blendu off -mm 0 1 -s 1 1 1 maps/My Wood.png",
    ],
)
def test_textures_are_found_as_exporters_name_them(reference):
    model = obj(TEXTURED, f"newmtl m\nmap_Kd {reference}", **{"maps/My Wood.png": png(1, 2, 3)})
    assert (model.materials[0].texture.data, model.problems) == (png(1, 2, 3), ())
    assert corner_values(model.parts[0], "uvs")[0].tolist() == [[0, 1], [1, 1], [0, 0]]
    assert model.materials[0].alpha_mode == "opaque"


def test_map_d_cuts_out_unless_it_is_the_texture_or_is_missing():
    def look(lines):
        images = {"t.png": png(1, 2, 3), "mask.png": png(9, 9, 9)}
        return obj(TEXTURED, f"newmtl m\n{lines}", **images).materials[0]

    for lines in ("map_Kd t.png\nmap_d mask.png", "map_d mask.png"):
        assert (look(lines).alpha_mode, look(lines).alpha_map.data) == ("cutout", png(9, 9, 9))
    for lines in ("map_Kd t.png\nmap_d ./T.png", "map_Kd t.png\nmap_d gone.png"):
        assert (look(lines).alpha_mode, look(lines).alpha_map) == ("opaque", None)


def test_tr_1_alone_is_opaque():
    model = obj(TEXTURED, "newmtl m\nTr 1.000000")
    assert (model.materials[0].color[3], model.materials[0].alpha_mode) == (1, "opaque")
    assert messages(model).startswith("note: a.mtl: line 2: 'Tr 1' is read as opaque")
    assert not obj(TEXTURED, "newmtl m\nTr 1\nd 1").problems


def test_what_a_used_material_loses_gets_a_note():
    library = "newmtl m\nmap_Bump -bm 2 n.png\nPm 1\nmap_Ke glow.png\nnewmtl spare\nnorm n.png"
    assert messages(obj(TEXTURED, library)) == (
        "note: a.mtl: line 1: material 'm' is matte, and these are not shown: map_bump, pm, map_ke"
    )


def test_colours_beyond_1_keep_their_hue():
    (material,) = obj(TEXTURED, "newmtl m\nKd 255 128 0\nKe 16 8 4").materials
    assert material.color == pytest.approx((1, 128 / 255, 0, 1))
    assert material.emissive == (1, 0.5, 0.25, 1)


def test_texture_options_alpha_and_a_black_kd():
    mtl = "newmtl m\nKd 0 0 0\nmap_Kd -s 2 4 -o .5 .25 0 -clamp on 1.png"
    (part,) = obj(TEXTURED, mtl, **{"1.png": png(1, 2, 3, 0)}).parts
    assert corner_values(part, "uvs")[0].tolist() == [[0.5, 0.75], [2.5, 0.75], [0.5, -3.25]]
    material = part.material
    assert (material.wrap_u, material.alpha_mode, material.color) == ("clamp", "cutout", (1,) * 4)


@pytest.mark.parametrize(
    "lines",
    [
        "mtllib one.mtl My Two.mtl",
        "mtllib ONE.MTL\nmtllib .\\my two.mtl",
        'mtllib "one.mtl" "My Two.mtl"',
    ],
)
def test_several_libraries(lines):
    text = f"usemtl red paint\n{TRIANGLE}usemtl b#glass\nf 1 2 3\n{lines}"
    libraries = {"one.mtl": "newmtl red paint\nKd 1 0 0", "My Two.mtl": "newmtl b#glass\nKd 0 0 1"}
    model = obj(text, **libraries)
    assert [material.color for material in model.materials] == [(1, 0, 0, 1), (0, 0, 1, 1)]
    assert not model.problems


@pytest.mark.parametrize("encoding", ["gbk", "cp932", "cp1251", "utf-16"])
def test_materials_match_across_encodings(encoding):
    name = {"gbk": "材质", "cp932": "マテリアル。"}.get(encoding, "Крыша")
    text = f"mtllib a.mtl\nusemtl {name}\n{TRIANGLE}".encode(encoding)
    model = opened({"a.obj": text, "a.mtl": f"newmtl {name}\nKd 1 0 0".encode(encoding)}).model
    assert model.materials[0].color == (1, 0, 0, 1)


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({}, "a.obj: mtllib 'a.mtl' is missing"),
        ({"a.mtl": "newmtl other"}, "a.obj: line 9: no MTL file defines the material 'm'"),
        ({"a.mtl": "newmtl m\nKd 1 0"}, "a.mtl: line 2: 'Kd 1 0' is skipped"),
        ({"a.mtl": "newmtl m\nd 0"}, "a.mtl: line 1: material 'm' is invisible"),
        ({"a.mtl": "newmtl m\nmap_Kd t.png"}, "a.mtl: line 2: map_Kd 't.png' is missing"),
        ({"a.mtl": "newmtl m\nmap_d t.png"}, "a.mtl: line 2: map_d 't.png' is missing"),
        ({"a.mtl": "newmtl m\nmap_Kd t.jpg", "t.jpg": JPEG[:-2]}, "t.jpg: the image is cut short"),
        ({"a.mtl": "newmtl m\nmap_Kd t.jpg", "t.jpg": JPEG[:12]}, "t.jpg: the image is damaged"),
        ({"a.mtl": "newmtl m\nmap_Kd t.tga", "t.tga": b"\0\0\2"}, "t.tga: browsers cannot"),
        (
            {"a.mtl": "newmtl m\nmap_Kd t.png", "t.png": png(0, 0, 0)[:40]},
            "t.png: the image is cut",
        ),
    ],
)
def test_the_mesh_outlives_a_fault_in_its_materials(files, warning):
    model = obj("mtllib a.mtl\n" + TEXTURED, **files)
    assert model.triangles == 1 and len(model.problems) == 1
    assert messages(model).startswith(f"warning: {warning}")


@pytest.mark.parametrize("variety", [2, 40])
def test_welding_merges_exactly_the_equal_rows(variety):
    rows = np.random.default_rng(0).integers(0, (5, variety, 2), (2000, 3)).astype(np.int32)
    kept, index = weld(rows[:, 0], 5, rows[:, 1], rows[:, 2])
    assert len(kept) == len(np.unique(rows, axis=0))
    assert (rows[kept][index] == rows).all()
