import numpy as np
import pytest
from model_files import messages

from manymesh.formats import limits
from manymesh.formats.table.read import read_table
from manymesh.model.problems import FormatError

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
        ("Trees\nx,y\n1,2", "line 2: the header has no column z"),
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
