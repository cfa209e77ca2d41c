"""Scanners' point text opens in its usual forms, or gets a message that names the cause."""

import numpy as np
import pytest
from model_files import opened

import manymesh as mm

POSITIONS = [[0.5, 0, -1], [2, 1, 3]]
COLORS = [[1, 0.2, 0], [0, 0.4, 1]]
SCAN = "1\n2\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 0 0 1\n"


def rows(first="", second=""):
    return f"0.5 0 -1 {first}".strip() + "\n" + f"2 1 3 {second}".strip() + "\n"


def points(name, text):
    (part,) = opened({name: text}).model.parts
    assert part.mesh.shape == "points"
    colors = part.mesh.colors
    return part.mesh.positions.tolist(), None if colors is None else colors[:, :3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xyz", rows()),
        ("a.XYZ", "Site 4, scan 2\r\n# by a scanner\r\n\r\n" + rows().replace("\n", "\r\n")),
        ("a.txt", rows().replace(" ", "\t")),
        ("a.csv", rows().replace(" ", ",")),
        ("a.asc", rows().replace(" ", ", ")),
        ("a.xyz", rows().replace(" ", ";").replace(".", ",")),
        ("a.xyz", rows().replace(".", ",")),
        ("a.xyz", '"0.5","0","-1",,\n,,,,\n"2","1","3",,\n'),
        ("a.xyz", rows() + "nan nan nan\n"),
        ("a.xyz", rows("0.3", "0.9")),
        ("a.xyz", rows("0 0.6 0.8", "0 0 1")),
        ("a.xyz", rows("1800 1 2", "900 2 6")),
        ("a.xyzn", rows("0 2 0", "0 0 2")),
        ("a.pts", "1\n0.5 0 -1 -2047\n1\n2 1 3 90\n"),
        ("a.xyz", "Z Y X\n-1 0 0.5\n3 1 2\n"),
    ],
)
def test_points_without_colours(name, text):
    assert points(name, text) == (POSITIONS, None)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.xyz", rows("255 51 0", "0 102 255")),
        ("a.xyz", rows("65535 13107 0", "0 26214 65535")),
        ("a.xyzrgb", rows("1 0.2 0", "0 0.4 1")),
        ("a.pts", "2\n" + rows("90 255 51 0", "40 0 102 255")),
        ("a.txt", rows("-800 255 51 0", "40 0 102 255")),
        ("a.xyz", rows("255 51 0 255", "0 102 255 255")),
        ("a.xyz", rows("255 51 0 0.25", "0 102 255 0.5")),
        ("a.xyz", rows("0 0 1 255 51 0", "1 0 0 0 102 255")),
        ("a.xyz", rows("255 51 0 0 0 1", "0 102 255 0 -1 0")),
        ("a.xyz", "0.5,0,-1,,255,51,0\n2,1,3,7.5,0,102,255"),
        ("a.asc", "//X Y Z R G B Intensity\n2\n" + rows("255 51 0 7", "0 102 255 9")),
    ],
)
def test_points_with_colours(name, text):
    positions, colors = points(name, text)
    assert positions == POSITIONS and np.allclose(colors, COLORS, atol=0.003)


@pytest.mark.parametrize("columns", [[0, 1, 2, 3], [3, 0, 1, 2]])
def test_an_intensity_in_bytes_is_told_from_the_colour(columns):
    random = np.random.default_rng(0)
    values = random.integers(0, 200, (50, 1)) + random.integers(0, 50, (50, 4))
    values[:, 3] = random.integers(0, 255, 50)
    text = "\n".join("1 2 3 " + " ".join(map(str, row)) for row in values[:, columns])
    assert np.allclose(points("a.xyz", text)[1] * 255, values[:, :3], atol=0.01)


def test_each_ptx_scan_is_placed_by_its_matrix_without_the_rays_that_missed():
    text = SCAN + "1 0 2 0.5 255 51 0\n0 0 0 0.5 0 0 0\n"
    text += SCAN.replace("10 0", "20 0") + "0 0 0 0.5\n0 3 0 0.5 0 102 255\n"
    positions, colors = points("a.ptx", text)
    assert positions == [[10, 1, 2], [17, 0, 0]] and np.allclose(colors, COLORS, atol=0.003)


def test_survey_coordinates_keep_their_millimetres(tmp_path):
    (tmp_path / "a.txt").write_text("385010.001 6671458.002 3\n385010.004 6671458.008 4")
    size = np.diff(mm.load(tmp_path / "a.txt").bounds, axis=0)
    assert np.allclose(size, [[0.003, 0.006, 1]], atol=1e-6)


def test_a_cloud_is_not_also_reported_as_an_unused_table_but_a_short_one_is():
    assert opened({"a.csv": "1,2,3\n4,5,6"}).problems == ()
    assert "it has 2 of 5 points" in opened({"a.pts": "5\n" + rows()}).problems[0].message
    assert "skipped (1 in all)" in opened({"a.xyz": rows() + "#DIV/0! 1 2"}).problems[0].message
    assert len(opened({"a.txt": "x y z\n" + rows()}).table) == 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xyz", "", "no line is a point"),
        ("a.xyz", "# scan\n" + rows() + "4 5", "line 4: it has 2 numbers, but a point here has 3"),
        ("a.xyz", rows() + "4", "line 3: it has 1 numbers"),
        ("a.xyz", rows() + "end of scan", "line 3: .* other than numbers"),
        ("a.xyz", "2\nwater\nO 0 0 0\nH 1 0 0", "line 3: 'O 0 0 0' is not just x, y, z"),
        ("a.xyz", "".join(f"{n} 5 6 7\n" for n in range(1, 6)), "first column counts the rows"),
        ("a.asc", "ncols 3\nnrows 1\n1 2 3", "grid of heights"),
        ("a.ptx", SCAN + "1 0 2 0.5", "should have 2 points"),
        ("a.ptx", rows(), "not the header of a PTX"),
        ("a.txt", "Dear all,\nsee the scan.", "no model, point cloud or table"),
    ],
)
def test_other_text_is_refused_with_its_cause(name, text, message):
    with pytest.raises(mm.FormatError, match=message):
        opened({name: text})
