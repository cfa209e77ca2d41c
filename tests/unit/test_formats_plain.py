"""STL, PLY and OFF, as their exporters write them."""

import struct

import pytest
from model_files import CORNERS, corner_values, messages, opened, png

from manymesh.model.problems import FormatError

FACET = (
    "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"
)
TEXT_STL = f"solid one\n{FACET}endsolid one\n"
BINARY_STL = b"solid, but binary".ljust(80) + struct.pack("<I12fH", 1, 0, 0, 1, *CORNERS.flat, 0)
OFF = "OFF\n# A triangle\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n"
PLY = (
    "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
    "property float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n"
    "element face 2\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0 255 0 0\n2 1 0 255 0 0\n4 0 0 255 0 0\n2 3 0 255 0 0\n4 0 1 2 3\n3 0 2 1\n"
)
RED, GREEN, BLUE, WHITE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)
HOUSE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0.5, 2, 0)]
CODES = {"uchar": "B", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"}
FORMS = ["ascii", "binary_little_endian", "binary_big_endian"]


def binary_stl(*spares, header=b"", count=None):
    facets = (
        struct.pack("<12fH", 0, 0, 1, *(CORNERS + at).flat, spare)
        for at, spare in enumerate(spares)
    )
    return (
        header.ljust(80)
        + struct.pack("<I", len(spares) if count is None else count)
        + b"".join(facets)
    )


def ply(form="ascii", comments=(), newline="\n", **elements):
    """Each element is its properties, as "float x, list uchar int vertex_indices", and rows."""
    faces = ("list uchar int vertex_indices", [([0, 1, 2, 3],), ([3, 2, 4],)])
    elements = {"vertex": ("float x, float y, float z", HOUSE), "face": faces} | elements
    lines, body = ["ply", f"format {form} 1.0", *(f"comment {each}" for each in comments)], b""
    for name, (properties, rows) in ((k, v) for k, v in elements.items() if v):
        properties = properties.split(", ")
        lines += [f"element {name} {len(rows)}", *(f"property {each}" for each in properties)]
        for row in rows:
            codes, values = ">" if "big" in form else "<", []
            for (*kinds, _), value in zip(map(str.split, properties), row, strict=True):
                is_list = kinds[0] == "list"
                codes += (
                    CODES[kinds[1]] + CODES[kinds[2]] * len(value) if is_list else CODES[kinds[0]]
                )
                values += [len(value), *value] if is_list else [value]
            text = " ".join(map(str, values)) + newline
            body += text.encode() if form == "ascii" else struct.pack(codes, *values)
    return newline.join([*lines, "end_header", ""]).encode("cp1252") + body


def face_colors(model):
    return [
        tuple(rgba)
        for part in model.parts
        for rgba in corner_values(part, "colors")[:, 0].round(2).tolist()
    ]


def read(name, data, **beside):
    return opened({name: data, **beside}).model


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.stl", TEXT_STL),
        ("A.STL", TEXT_STL.upper().replace("\n", "\r").encode("utf-16")),
        ("a.stl", TEXT_STL.replace(" one", " vertex normal")),
        ("a.stl", BINARY_STL),
        ("a.stl", BINARY_STL + b"\0\0"),
        ("a.off", OFF),
        ("a.off", OFF.replace("\n# A triangle\n", " ").encode("utf-8-sig")),
    ],
    ids=range(7),
)
def test_stl_and_off(name, data):
    (part,) = opened({name: data}).model.parts
    assert (corner_values(part, "positions") == CORNERS).all()
    assert (part.mesh.normals == (0, 0, 1)).all()


def test_ply_with_a_concave_polygon_and_colours():
    model = opened({"a.ply": PLY}).model
    assert (model.triangles, model.area) == (3, 6)
    assert (model.parts[0].mesh.colors == (1, 0, 0, 1)).all()


def test_ply_with_a_texture_and_coordinates_for_each_corner():
    text = PLY.replace("element vertex", "comment TextureFile t.png\nelement vertex")
    text = text.replace("face 2", "face 1").replace(
        "end_", "property list uchar float texcoord\nend_"
    )
    text = text.replace("4 0 1 2 3\n3 0 2 1", "3 0 2 1 6 0 0 1 0 0 1")
    (part,) = opened({"a.ply": text, "t.png": png(1, 2, 3)}).model.parts
    assert part.material.texture.data == png(1, 2, 3)
    assert corner_values(part, "uvs")[0].tolist() == [[0, 1], [1, 1], [0, 0]]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.stl", BINARY_STL[:-9], "has 134 bytes, not 125"),
        ("a.stl", TEXT_STL + "solid two\n" + FACET, "cut short"),
        ("a.stl", TEXT_STL.replace("1 0 0", "1 nan 0"), "vertex 1 is not a finite"),
        ("a.off", OFF.replace("3 1 0", "3 2 0"), "cut short"),
        ("a.off", "3 1 0", "must be 'OFF'"),
        ("a.ply", PLY.removesuffix("3 0 2 1\n"), "cut short"),
        ("a.ply", PLY.replace("3 0 2 1", "3 0 2 9"), "vertices 0 to 9, but there are 4"),
        ("a.ply", PLY.replace("vertex_ind", "other"), "no list of vertex indices"),
        ("a.ply", PLY.replace("face 2", "face 999999999"), "past the limit"),
        ("a.ply", "solid", "starts with a header"),
    ],
    ids=range(10),
)
def test_broken_files_are_refused(name, data, message):
    with pytest.raises(FormatError, match=message):
        opened({name: data})


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (binary_stl(0, 0, count=0), None),
        (binary_stl(0, 0, count=0) + b"\n", None),
        (binary_stl(0x2020, 0x2020, header=b"solid part, facet by facet"), None),
        (binary_stl(0, 0) + bytes(100), None),
        (binary_stl(0, 0) + b"endsolid", None),
        (binary_stl(4, count=2) + b"1234" + binary_stl(4)[84:] + b"5678", None),
        (binary_stl(0, 0, count=1), "counts 1 triangles, but it holds 2"),
        (binary_stl(0, 0, count=0x20202020), "but it holds 2"),
        (binary_stl(0, 0, 0)[:-14] + b"\xff" * 14, "vertex 8 is not a finite position"),
        (TEXT_STL.replace("\n", " ") + "\n" + TEXT_STL.replace("endsolid", "end solid"), None),
    ],
    ids=range(10),
)
def test_stl_as_cad_tools_write_it(data, warning):
    model = read("a.stl", data)
    assert (model.triangles, model.area, model.parts[0].mesh.colors) == (2, 1, None)
    assert warning in messages(model) if warning else not model.problems


@pytest.mark.parametrize(
    ("data", "colors"),
    [
        (binary_stl(0x8000 | 31 << 10, 0x8000 | 31, 0), [RED, BLUE, WHITE]),
        (binary_stl(31, 31 << 10, 0x8000, header=b"COLOR=\0\xff\0\xff"), [RED, BLUE, GREEN]),
        (binary_stl(0, 0, header=b"STLB COLOR=\0\xff\0\xff"), [GREEN, GREEN]),
        (binary_stl(0x8000 | 31, header=b"COLOR=\x7f\x7f\x7f MATERIAL="), [RED]),
        (TEXT_STL.replace("one\n", "one\n color 0 0 1\n", 1), [BLUE]),
    ],
    ids=["VisCAM", "Magics", "Magics, whole", "MeshLab", "text"],
)
def test_stl_colours(data, colors):
    assert face_colors(read("a.stl", data)) == colors


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", FORMS)
def test_ply_with_faces_of_several_sizes_among_other_things(form, newline):
    data = ply(
        form,
        ["Größe end_header"],
        newline,
        vertex=("uchar flags, double x, double y, double z", [(10, *each) for each in HOUSE]),
        face=(
            "uchar kind, list ushort uint vertex_index, list uchar float more, float quality",
            [(1, [3, 2, 4], [1], 0.5), (1, [0, 1, 2, 3], [], 0.5)],
        ),
        camera=("float view_px", [(1,)]),
    )
    model = read("a.ply", data + b"\n")
    assert (model.triangles, model.area, model.problems) == (3, 1.5, ())


@pytest.mark.parametrize("form", FORMS)
def test_ply_triangle_strips(form):
    strips = ("list int int vertex_indices", [([0, 1, 3, 2, -1, 3, 2, 4],)])
    model = read("a.ply", ply(form, face=None, tristrips=strips))
    assert model.area == 1.5 and (model.parts[0].mesh.normals == (0, 0, 1)).all()


def test_a_text_ply_keeps_the_digits_of_survey_coordinates():
    rows = [(x / 5, 6671458 + y / 5, z) for x, y, z in HOUSE]
    assert read("a.ply", ply(vertex=("float x, float y, float z", rows))).area == pytest.approx(
        0.06
    )


@pytest.mark.parametrize("form", FORMS[:2])
@pytest.mark.parametrize(
    ("properties", "values"),
    [
        ("uchar red, uchar green, uchar blue, uchar alpha", (255, 0, 0, 0)),
        ("uchar r, uchar g, uchar b, float alpha", (255, 0, 0, 1)),
        ("float diffuse_red, float diffuse_green, float diffuse_blue", (1, 0, 0)),
        ("float Red, float Green, float Blue", (255, 0, 0)),
        ("ushort red, ushort green, ushort blue", (65535, 0, 0)),
        ("uint rgba", (0xFFFF0000,)),
    ],
)
def test_ply_vertex_colours(form, properties, values):
    vertex = (f"float x, float y, float z, {properties}", [(*each, *values) for each in HOUSE])
    assert face_colors(read("a.ply", ply(form, vertex=vertex))) == [RED] * 3


@pytest.mark.parametrize("form", FORMS[:2])
@pytest.mark.parametrize(
    ("properties", "first", "second"),
    [
        ("uchar red, uchar green, uchar blue", (255, 0, 0), (0, 0, 255)),
        ("int material_index", (1,), (0,)),
        ("list uchar float color", ([1, 0, 0] * 4,), ([0, 0, 1] * 3,)),
    ],
)
def test_ply_face_colours_win_over_plain_vertices(form, properties, first, second):
    rgb = "uchar red, uchar green, uchar blue"
    data = ply(
        form,
        vertex=(f"float x, float y, float z, {rgb}", [(*each, 192, 192, 192) for each in HOUSE]),
        face=(
            f"list uchar int vertex_indices, {properties}",
            [([0, 1, 2, 3], *first), ([3, 2, 4], *second)],
        ),
        material=(rgb.replace("uchar ", "uchar diffuse_"), [(0, 0, 255), (255, 0, 0)]),
    )
    assert face_colors(read("a.ply", data)) == [RED, RED, BLUE]


@pytest.mark.parametrize("form", FORMS[:2])
def test_ply_with_several_textures(form):
    uvs = [0, 0, 1, 0, 0, 1]
    face = (
        "list uchar int vertex_indices, list uchar float texcoord, int texnumber",
        [([0, 1, 2], uvs, 1), ([0, 2, 3], [], 0), ([3, 2, 4], uvs, 0)],
    )
    data = ply(form, ["TextureFile my a.png", "TextureFile b.png"], face=face)
    model = read("a.ply", data, **{"my a.png": png(1, 1, 1), "b.png": png(2, 2, 2)})
    shown = [
        (part.material.texture and part.material.texture.data, part.mesh.bounds[1, 1])
        for part in model.parts
    ]
    assert (shown, model.problems) == ([(png(1, 1, 1), 2), (png(2, 2, 2), 1), (None, 1)], ())
    assert corner_values(model.parts[1], "uvs")[0].tolist() == [[0, 1], [1, 1], [0, 0]]


def test_ply_from_an_artec_scanner():
    data = ply(
        FORMS[1],
        multi_texture_vertex=("uchar tx, float u, float v", [(0, 0, 0), (0, 1, 0), (0, 0, 0.25)]),
        multi_texture_face=(
            "uchar tx, uint tn, list uchar int texture_vertex_indices",
            [(0, 1, [0, 1, 2])],
        ),
    )
    roof, wall = read("scan.ply", data, **{"scan_0.png": png(1, 2, 3)}).parts
    assert (roof.material.texture.data, wall.material.texture) == (png(1, 2, 3), None)
    assert corner_values(roof, "uvs").tolist() == [[[0, 0], [1, 0], [0, 0.25]]]


def test_a_scans_colours_stand_in_for_its_lost_texture_but_do_not_darken_it():
    properties = "float x, float y, float z, float s, float t, uchar red, uchar green, uchar blue"
    data = ply(
        comments=["TextureFile t.png"],
        vertex=(properties, [(*each, 0, 0, 255, 0, 0) for each in HOUSE]),
    )
    assert read("a.ply", data, **{"t.png": png(1, 2, 3)}).parts[0].mesh.colors is None
    lost = read("a.ply", data)
    assert face_colors(lost) == [RED] * 3 and "TextureFile 't.png' is missing" in messages(lost)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (ply(FORMS[1])[:-3], "cut short: face 1 of 2"),
        (ply(FORMS[1]).replace(b"vertex 5", b"vertex 29999999"), "cut short: vertex 7 of"),
        (ply().replace(b"1 1 0", b"1 1"), "line 12: this vertex lacks its z"),
        (ply().replace(b"1 1 0", b"1 one 0"), "line 12: '1 one 0' holds something other"),
        (ply().replace(b"float y", b"real y"), "line 5: 'property real y' is not"),
    ],
    ids=range(5),
)
def test_a_wrong_ply_names_its_place(data, message):
    with pytest.raises(FormatError, match=message):
        read("a.ply", data)


def test_ply_data_beyond_the_header_is_a_warning():
    assert "line 12 has more numbers" in messages(
        read("a.ply", ply().replace(b"1 1 0", b"1 1 0 7"))
    )
    assert "13 more bytes" in messages(read("a.ply", ply(FORMS[2]).replace(b"face 2", b"face 1")))


@pytest.mark.parametrize(
    ("keyword", "vertex", "face", "color"),
    [
        ("COFF", "255 0 0 255", "", RED),
        ("COFF", "0.0 1.0 0.0", "", GREEN),
        ("CNOFF", "0 0 1 255 0 0 255", "", RED),
        ("STCOFF", "1 0 0 1 0.5 0.5", "", RED),
        ("OFF", "", "0 0 255", BLUE),
        ("OFF", "", "0.0 0.0 1.0 0.5", (0, 0, 1, 0.5)),
    ],
)
def test_off_colours_on_a_concave_polygon(keyword, vertex, face, color):
    points = "".join(f"{x} {y} 0 {vertex}\n" for x, y in [(0, 0), (2, 1), (4, 0), (2, 3)])
    model = read("a.off", f"# By hand\n{keyword}4 1 0\n{points}\n4 0 1 2 3 {face} # dart")
    assert (face_colors(model), model.area, model.problems) == ([color] * 2, 4, ())
