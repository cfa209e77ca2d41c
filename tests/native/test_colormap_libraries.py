"""Colour maps against Matplotlib's own, and categories as pandas holds them."""

import matplotlib
import numpy as np
import pandas as pd
import pytest

import manymesh as mm
from manymesh.scene.colors.colormap_tables import RAMPS, SETS

VALUES = np.append(np.random.default_rng(0).uniform(-3, 9, 3000), [-2, 8, 3])


def theirs(colors):
    return colors(matplotlib.colors.Normalize(-2, 8)(VALUES))


@pytest.mark.parametrize("name", [*RAMPS, *SETS])
def test_a_built_in_map_is_matplotlibs_to_the_nearest_byte(name):
    for each in name, name + "_r":
        gap = mm.colormap(VALUES, each, -2, 8) - theirs(matplotlib.colormaps[each])
        assert abs(gap).max() < 0.501 / 255


def test_gray_is_within_a_byte():
    gap = mm.colormap(VALUES, "gray", -2, 8) - theirs(matplotlib.colormaps["gray"])
    assert abs(gap).max() < 1.15 / 255


def test_a_colormap_object_brings_its_levels_and_its_extremes():
    stepped = matplotlib.colormaps["terrain"].resampled(5).with_extremes(under="k", over="#f008")
    np.testing.assert_allclose(mm.colormap(VALUES, stepped, -2, 8), theirs(stepped), atol=1e-6)
    paired = matplotlib.colormaps["Accent"]
    np.testing.assert_allclose(mm.colormap(["b", "a"], paired), paired([1, 0]), atol=1e-6)


def test_a_categorical_column_keeps_its_declared_order_even_for_those_absent():
    column = pd.Series(pd.Categorical(["high", None, "low"], ["low", "mid", "high"]))
    colors = mm.colormap(column, ["#f00", "#0f0", "#00f"], missing="#000")
    assert colors[:, :3].tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize("column", [pd.array(["a", None], "string"), pd.array([1, None], "Int64")])
def test_what_pandas_lacks_is_missing(column):
    assert mm.colormap(pd.Series(column), missing="#000")[1].tolist() == [0, 0, 0, 1]


def test_text_is_a_category_and_pd_na_is_missing_among_numbers():
    assert len({*map(tuple, mm.colormap(pd.Series(["0", "1", "31"]), "tab10").tolist())}) == 3
    expected = mm.colormap([0, 3, np.nan, 10])
    days = pd.Timestamp("2024-05-01", tz="UTC") + pd.to_timedelta([0, 3, None, 10], "D")
    for column in pd.Series([0, 3, pd.NA, 10]), pd.Series(days), days - days[0]:
        assert (mm.colormap(column) == expected).all()
        assert (mm.colormap(column, "viridis", column[0], column[3]) == expected).all()


def test_a_frame_keeps_its_index_its_digits_and_its_clock():
    frame = pd.DataFrame(
        {
            "cell": pd.array([613196570357137407, None], "Int64"),
            "at": pd.to_datetime(["2024-05-01 08:30+02:00", None]),
            "lat": [51.50741234, np.nan],
        },
        pd.Index(["a", "b"], name="tag"),
    )
    scene = mm.Scene()
    points = scene.add_points(np.eye(3)[:2], data=frame)
    row = ["a", "613196570357137407", "2024-05-01 08:30+02:00", "51.50741234"]
    headings = ["tag", *frame]
    assert points.tooltip == ("\n".join(map(": ".join, zip(headings, row, strict=True))), "tag: b")
    scene.page.table("Rows", frame)
    section = scene.page.sections["Rows"]
    assert (section["columns"], section["rows"]) == (headings, [row, ["b", "", "", ""]])
