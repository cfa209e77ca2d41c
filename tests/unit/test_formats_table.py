import numpy as np
import pytest
from model_files import messages

import manymesh as mm
from manymesh.formats import limits, steps
from manymesh.formats.table.read import read_table
from manymesh.formats.table.rows import read_sheet
from manymesh.model.problems import FormatError
from manymesh.model.transform import compose

CLEAN = "id,x,y,z,scale,note\nA1,1234.5,-2.25,0,1.125,Müller\nA2,3,4,5.5,2,café\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED_OTHERWISE = {
    "clean": CLEAN,
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    **{f"separated by {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", "  ", ", ")},
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": '"'
    + SEMICOLONS.strip().replace(";", '","').replace("\n", '"\n"')
    + '"',
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace("1234", "1\u202f234"),
    "minus sign": CLEAN.replace("-", "−"),
    "header case": CLEAN.replace("id,x,y,z,scale", "ID, X ,Pos Y,Z (m),SCALE"),
    "title": "Trees by x, y, z\nSite 4,,,\n\n" + CLEAN.replace(",", ";"),
    "title with axes": "Columns: id, x, y, z\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,\n"),
    "empty columns": "," + CLEAN.replace("\n", ",,\n,"),
    "commented header": "# " + CLEAN,
    "repeated header": CLEAN.replace("A2", "id,x,y,z,scale,note\nA2"),
    "units row": CLEAN.replace("A1", ",m,[m],(m),,\nA1"),
    "comments": CLEAN.replace("A2", '# By Ann, who says,"hm\n// 1,2,3\nA2') + "# End, at last",
    "R": CLEAN.replace(",", " ")
    .replace("id", '"id"')
    .replace("A1", '"1" A1')
    .replace("A2", '"2" A2'),
    "two ids": CLEAN.replace("id,", "object_id,id,").replace("A", "7,A"),
    "thousands of empty columns": CLEAN.replace("\n", "," * 9000 + "\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
}


def table(text, **options):
    return read_table(text.encode() if isinstance(text, str) else text, "t.csv", **options)


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_table_saved_another_way_reads_the_same(way):
    read = table(SAVED_OTHERWISE[way])
    assert read.fields["position"].tolist() == [[1234.5, -2.25, 0], [3, 4, 5.5]]
    assert read.fields["scale"].tolist() == [[1.125] * 3, [2] * 3]
    assert (read.fields["keys"], read.row(0)["note"], read.problems) == (["A1", "A2"], "Müller", ())


def test_a_lone_emoji_does_not_make_utf_8_look_like_a_code_page():
    rows = "".join(f"P{n},{n},0,0,plain\n" for n in range(300))
    read = table(f"id,x,y,z,note\nA,0,0,0,Mosu 👨‍💻 ✅\n{rows}")
    assert read.row(0)["note"] == "Mosu 👨‍💻 ✅"


def test_a_row_gives_every_cell_as_written():
    read = table('x,y,z,note,note\n1.50,2,3,"<b>a, b\nc</b>",d\n')
    cells = {"x": "1.50", "y": "2", "z": "3", "note": "<b>a, b\nc</b>", "note (column 5)": "d"}
    assert (read.row(0), list(read.fields)) == (cells, ["position"])
    with pytest.raises(IndexError):
        read.row(1)


@pytest.mark.parametrize(
    ("columns", "cells", "up", "quaternion"),
    [
        ("rotation", "90°", "y", (0, 1, 0, 1)),
        ("Yaw (rad)", "1.5707963", "z", (0, 0, 1, 1)),
        ("yaw (rads)", "1.5707963", "z", (0, 0, 1, 1)),
        ("yawRadians", "1.5707963", "z", (0, 0, 1, 1)),
        ("yaw [gon]", "100", "z", (0, 0, 1, 1)),
        ("yaw", "NA", "z", (0, 0, 0, 1)),
        ("roll", "90", "z", (1, 0, 0, 1)),
        ("pitch", "90", "z", (0, 1, 0, 1)),
        ("yaw,pitch,roll", "90,0,90", "z", (1, 1, 1, 1)),
        ("roll", "90", "y", (0, 0, 1, 1)),
        ("yaw,pitch", "90,90", "y", (1, 1, -1, 1)),
        ("rx,ry", "90,90", "y", (1, 1, -1, 1)),
        ("rot_y,rot_z", "90,90", "y", (-1, 1, 1, 1)),
        ("qw,qx,qy,qz", "2,2,0,0", "y", (1, 0, 0, 1)),
        ("qx,qy,qz,qw", ",,,", "y", (0, 0, 0, 1)),
    ],
)
def test_rotations(columns, cells, up, quaternion):
    (rotation,) = table(f"x,y,z,{columns}\n0,0,0,{cells}", up=up).fields["rotation"]
    assert rotation == pytest.approx(quaternion / np.linalg.norm(quaternion), abs=1e-6)


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("Colour", "Red"),
        ("color", "FF0000"),
        ("color", '"rgb(255, 0, 0)"'),
        ("color", '"255,0,0"'),
        ("color", "255 0 0 255"),
        ("color", '"(1.0, 0.0, 0.0)"'),
        ("r,g,b", "255,0,0"),
        ("red,green,blue,alpha", "1,0,0,1"),
    ],
)
def test_colours_are_white_where_empty(columns, cells):
    colors = table(f"x,y,z,{columns}\n0,0,0,{cells}\n1,1,1\n").fields["color"]
    assert colors.tolist() == [[1, 0, 0, 1], [1, 1, 1, 1]]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (CLEAN + "Total,1237.5,1.75,5.5,,\n", "line 4: rows that place nothing"),
        (CLEAN + "Average,618.75,0.875,2.75,#DIV/0!,\n", "line 4: rows that place nothing"),
        (CLEAN + "Summe:,1,1,1,,\nMittelwert,2,2,2,,\n", "line 4: rows that place nothing"),
        (CLEAN + "Max,1234.5,4,5.5,,\n", "line 4: totals and averages are skipped"),
        (CLEAN + ",1237.5,1.75,5.5,,Total\n", "line 4: totals and averages are skipped"),
        ("x,y,z\n1,2,3\n3,4,5\nAverage,3,4", "line 4: rows that place nothing"),
        (CLEAN + "A3,1,NA,3,1,\n", "line 4: rows that place nothing"),
        (CLEAN + "By Ann, Bo, Cy, Di, Ed, Flo, and Gus\n", "line 4: rows that place nothing"),
        (CLEAN.replace("A2", "#A2"), "line 3: this is read as a row"),
        ("x y z\n1 5 5 5\n2 6 6 6", "line 2: the rows have a cell more than the header"),
        ("x,y,z,rx,roll\n1,2,3,0,9\n4,5,6,0,9", "the column 'roll' is not used"),
        ("x,y,z,pitch\n1,2,3,grass\n4,5,6,clay", "line 2, column 'pitch': 'grass' is not"),
        (CLEAN + "Exported on Monday\n", "line 4: rows that place nothing"),
        (CLEAN.replace("A2", "A1"), "line 3, column 'id': 'A1' is used twice"),
        ("x;y;z\n1.234;0;0\n1;1;1", "line 2, column 'x': '1.234' is read as a decimal"),
    ],
)
def test_doubtful_rows_are_warnings(text, warning):
    read = table(text)
    assert len(read) == 2 and f"warning: t.csv: {warning}" in messages(read)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("1,2,3\n4,5,6", "no header names the columns x, y and z; it starts '1,2,3'"),
        ("Trees\nx,kind\n1,2", "no header"),
        ("lat,lon\n60.1,24.9", "Project latitude and longitude"),
        ("# x y z\n1 2 3 0.5\n", "line 2 has 4 cells, but the header has 3"),
        ("# id x y z scale\n1 2 3 0.5\n", "line 2 has 4 cells, but the header has 5"),
        ("id,x,y,z,scale\nA,1,2,3,1\n4,5,6,2", "line 3 has 4 cells, but the header has 5"),
        ("x y z scale yaw\n1 2 3 1 0\n1 2 3 90", "line 3 has 4 cells"),
        ("x,y,z,note\n1,5,2,3,oak", "line 2 has 5 cells"),
        ("x,y,z,kind,note\n1,2,3,oak,old\n1,5,2,3,oak,old", "line 3 has 6 cells"),
        ('x,y,z,color\n1,2,3,"300,0,0"', "must be from 0 to 1, or from 0 to 255"),
        ("x,y,z\n", "no row"),
        ("x,y,z,pos_x\n1,2,3,4", "'x' and 'pos_x' both give x"),
        ("x,y,z\n1,5,2,5,3,5", "line 2 has 6 cells, but the header has 3"),
        ("x,y,z\n\n1,2,3\n1,2", "line 4, column 'z': '' is empty"),
        ("x,y,z\n1,n/a,3", "line 2, column 'y': 'n/a' is not a number"),
        ("x,y,z\n1,1_0,3", "is not a number"),
        ("x,y,z\n1,1.2.3,3", "is not a number"),
        ("x,y,z\n1,NaN,3", "is not a finite number"),
        ('x,y,z\n"1,234",2,3', "'1,234' could have a decimal mark or a thousands mark"),
        ('x,y,z,note\n1,2,3,"open\n4,5,6,b\n', "line 2: a quote is left open"),
        ('x;y;z;note\n1;2;3;"open\n4;5;6;b\n', "line 2: a quote is left open"),
        ("x,y,z,color\n1,2,3,reddish", "line 2, column 'color': 'reddish' is not a colour"),
        ("x,y,z,r,g,b\n1,2,3,0,300,0", "column 'g': '300' must be from"),
        ("x,y,z,qx,qy\n1,2,3,0,0", "all four columns"),
        (b"PK\3\4", "save its sheet as CSV"),
    ],
)
def test_a_wrong_table_names_the_cause(text, message):
    with pytest.raises(FormatError) as caught:
        table(text)
    assert message in str(caught.value)


def test_rows_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "PLACEMENTS", 1)
    with pytest.raises(FormatError, match="2 rows is past the limit"):
        table(CLEAN)


def test_empty_headings_cost_no_cells_but_named_ones_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 1000)
    rows = "1,2,3\n" * 300
    assert table("x,y,z" + "," * 9000 + "\n" + rows).columns == ("x", "y", "z")
    for text in ("x,y,z,c,d,e\n" + rows, f"x,y,z{',' * 90}\n1,2,3{',' * 90}far\n{rows}"):
        with pytest.raises(FormatError, match="cells is past the limit"):
            table(text)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
@pytest.mark.parametrize(
    "header", ["x y z scale", "x,y,z,scale", "Run 4, x, y\ncolumns: x y z scale"]
)
def test_what_numpy_saves(tmp_path, header, delimiter):
    np.savetxt(
        tmp_path / "t.txt", [[1, 2, 3, 0.5]], delimiter=delimiter, header=header, footer="a,b"
    )
    read = mm.load_table(tmp_path / "t.txt")
    assert (read.fields["position"].tolist(), read.fields["scale"][0, 0]) == ([[1, 2, 3]], 0.5)
    assert not read.problems


@pytest.mark.parametrize(
    "text",
    [
        "#,x,y,z\n1,4,5,6",
        "#\tx\ty\tz\n4\t5\t6",
        "//X,Y,Z\n4,5,6",
        "% x y z\n  4   5\t6 \n",
        "X (m) Y (m) Z (m)\n4 5 6",
        '"x" "y" "z"\n"17" 4 5 6',
        "x y z\noak 4 5 6",
        "x,y,z\n4,5,6 # checked, twice",
        "x,y,z\n4,5,6 # checked",
        "x,y,z\n4,5,6,# checked",
        "x y z\n4 5 6 # checked twice",
        "id,x,y,z,note\nA,4,5,6",
        "color,x,y,z\n#ff0000,4,5,6",
        "x,y,z,height\n4,5,6,7",
    ],
)
def test_rows_that_line_up_in_one_way(text):
    read = table(text)
    assert (read.fields["position"].tolist(), read.problems) == ([[4, 5, 6]], ())


def test_a_last_column_of_remarks_may_hold_the_separator():
    assert table("x,y,z,note\n1,2,3,old, big, 4 m").row(0)["note"] == "old, big, 4 m"


@pytest.mark.parametrize(
    ("text", "position", "up"),
    [
        ("Point,Northing,Easting,Elevation (m),yaw\n1,5,4,6,90", [4, 5, 6], "z"),
        ("P,N,E,Z,yaw\n1,5,4,6,90", [4, 5, 6], "z"),
        ("Name;X;Y;yaw\nA;4.25;5;90", [4.25, 5, 0], "z"),
        ("x,z,yaw\n4,5,90", [4, 0, 5], "y"),
    ],
)
def test_surveys_and_plans_say_which_way_is_up(text, position, up):
    for asked in "yz":
        read = table(text, up=asked)
        assert (read.fields["position"].tolist(), read.up) == ([position], up)
        assert read.fields["rotation"][0, "xyz".index(up)] == pytest.approx(0.5**0.5)
        assert ("suits a scene" in messages(read)) == (asked != up)


def test_a_units_row_can_say_radians_and_small_angles_without_it_are_noted():
    stated, bare = (table(f"x,y,z,yaw\n{units}0,0,0,3.14159265") for units in ("m,m,m,rad\n", ""))
    assert stated.fields["rotation"][0] == pytest.approx([0, 1, 0, 0], abs=1e-6)
    assert not stated.problems and "'yaw (rad)' would say" in messages(bare)


def test_ordinary_words_are_not_totals():
    rows = "".join(
        f"{who},{500000 + n},6671458,9,average\n" for n, who in enumerate(["A", "B", "C", "Max"])
    )
    read = table("name,x,y,z,health\n" + rows)
    assert (len(read), read.problems) == (4, ())


def test_subtotals_are_skipped_and_an_unlabelled_total_is_doubted():
    section = "a,1,1,1\nb,2,2,2\nSubtotal,3,3,3\n"
    assert len(table("name,x,y,z\n" + section * 3 + "Total,9,9,9")) == 6
    assert "line 6: its position is the sum" in messages(
        table("x,y,z\n" + "1,2,3\n" * 4 + "4,8,12")
    )


@pytest.mark.parametrize("name", ["Müller", "José", "90°"])
def test_one_name_among_thousands_of_numbers_keeps_its_letters(name):
    rows = "".join(f"{n}.25,{n % 7},0,plain\n" for n in range(3000))
    read = table(f"x,y,z,who\n{rows}0,0,0,{name}\n".encode("cp1252"))
    assert read.row(3000)["who"] == name


def test_a_dict_of_columns():
    read = mm.load_table(
        {
            "id": [7, 8, 9],
            "position": np.array([[6671458.123, 2, 3], [np.nan, 0, 0], [4, 5, 6]]),
            "Yaw (rad)": np.ma.array([np.pi, 0, 1], mask=[0, 0, 1]),
            "scale": [2, 1, None],
            "color": [(255, 0, 0), "tan", "blue"],
        }
    )
    assert read.fields["position"].tolist() == [[6671458.123, 2, 3], [4, 5, 6]]
    assert read.fields["rotation"] == pytest.approx(np.array([[0, 1, 0, 0], [0, 0, 0, 1]]))
    assert read.fields["scale"][:, 0].tolist() == [2, 1]
    assert read.fields["color"].tolist() == [[1, 0, 0, 1], [0, 0, 1, 1]]
    assert (read.fields["keys"], read.row(1)["color"]) == (["7", "9"], "blue")
    assert "row 1: rows that place nothing" in messages(read)


def test_a_structured_array():
    rows = np.array([(1, 2, 3)], [("x", "f4"), ("y", "i2"), ("z", "u1")])
    assert mm.load_table(rows).fields["position"].tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"x": [1, 2], "y": [1]}, "column 'y' has 1 rows, but 'x' has 2"),
        ({"x": [1], "y": 1}, "column 'y' is one value"),
        ({"x": [1], "w": [1]}, "it needs the columns x, y and z; it has 'x, w'"),
        ({"x": [1, np.inf], "y": [1, 2]}, "row 1, column 'x': 'inf' is not a finite"),
        ([[1, 2, 3]], "cannot read a list as a table"),
    ],
)
def test_wrong_columns_name_the_cause(source, message):
    with pytest.raises(ValueError, match=message):
        mm.load_table(source)


@pytest.mark.parametrize(("model_up", "up"), ["yz", "zy", "zz"])
def test_a_model_stands_upright_whatever_its_own_up(model_up, up):
    columns = {"x": [0], "y": [0], "z": [0], "yaw": [90], "s" + up: [3]}
    fields = mm.load_table(columns, up, model_up=model_up).fields
    (matrix,) = compose(fields["rotation"], fields["scale"])
    assert matrix[:, "xyz".index(model_up)] == pytest.approx(
        3 * np.eye(3)["xyz".index(up)], abs=1e-6
    )
    assert matrix[:, 0] == pytest.approx([0, 1, 0] if up == "z" else [0, 0, -1], abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z,Red,Green,Blue\n0,0,0,65535,0,0\n1,1,1,16384,200,0",
        "x;y;z;color\n0;0;0;65535 0 0\n1;1;1;16384 200 0",
    ],
)
def test_colours_of_16_bits_run_to_65535(text):
    expected = [[1, 0, 0, 1], [0.25, 200 / 65535, 0, 1]]
    assert np.allclose(table(text).fields["color"], expected, atol=1e-5)
    with pytest.raises(FormatError, match=r"line 2.*65536.*must be"):
        table(text.replace("65535", "65536"))


@pytest.mark.parametrize(
    ("header", "position"),
    [
        ("x (m),y (m),z (mm)", [10, 20, 0.03]),
        ("x_cm,y_m,z_m", [0.1, 20, 30]),
        ("x [ft],y [in],z [yd]", [10, 20 / 12, 90]),
        ("x,y,z\nµm,µm,nm", [10, 20, 0.03]),
        ("E (US survey feet),N (ftUS),Height (m above sea level)", [10, 20, 30 * 3937 / 1200]),
        ("x (km),y (m),z", [10, 0.02, 30]),
    ],
)
def test_mixed_lengths_are_converted_to_the_commonest_unit(header, position):
    read = table(f"{header}\n10,20,30")
    assert np.allclose(read.fields["position"], [position], rtol=1e-12, atol=0)
    assert "warning" not in {each.severity for each in read.problems}
    assert [*read.row(0).values()] == ["10", "20", "30"]


def test_one_length_in_two_spellings_is_left_alone_and_an_unknown_one_is_named():
    assert table("x (mm),y (millimetres),z (mm)\n1,2,3").problems == ()
    assert "z is not converted" in table("x (m),y (m),z (px)\n1,2,3").problems[0].message


def test_of_an_axis_in_two_units_the_first_is_used():
    assert table("x,y,x_um,y_um\n1,2,30,40").fields["position"].tolist() == [[1, 2, 0]]


def test_a_scale_column_of_three_rows_scales_each_row():
    scales = table("x,y,z,scale\n0,0,0,1\n1,0,0,2\n2,0,0,3").fields["scale"]
    assert scales.tolist() == [[1] * 3, [2] * 3, [3] * 3]


def test_a_long_table_tells_the_page_how_far_it_has_got(monkeypatch):
    monkeypatch.setattr(steps, "watcher", (seen := []).append)
    read_sheet("x,y,z\n" + "1,2,3\n" * 49_999, "a.csv")
    assert seen == [("Reading a.csv", 0.4), ("Reading a.csv", 0.8)]
