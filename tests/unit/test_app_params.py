import copy
import math

import numpy as np
import pytest

import manymesh as mm
from manymesh.scene.panels.page import Page
from manymesh.scene.panels.params import Parameter, ParameterError, Parameters


def test_without_a_page_parameters_have_their_defaults():
    p = mm.params(n=3, on=True, size=mm.Range(0.5, 0, 1), kind=["a", "b"], tint="#FF8800")
    assert vars(p) == {"n": 3, "on": True, "size": 0.5, "kind": "a", "tint": "#ff8800"}
    with pytest.raises(AttributeError, match=r"no parameter 'm'.*n, on"):
        _ = p.m


@pytest.mark.parametrize(
    ("declared", "text", "value"),
    [
        (1, "1e6", 1_000_000),
        (1, " 7", 7),
        (1, "10_000", 10_000),
        (np.int64(1), "-4", -4),
        (0, "18446744073709551615", 2**64 - 1),
        (1.0, "2", 2.0),
        (mm.Range(1, 0, 2.5), "2", 2.0),
        (mm.Range(1, 0, math.inf), "99", 99),
        (False, "TRUE", True),
        (False, "", True),
        (True, "0", False),
        ("x", "<b>é", "<b>é"),
        ("#000000", "f80", "#ff8800"),
        ("#000000", "#FF8800", "#ff8800"),
        ("#000000", "red", "#ff0000"),
        ([2, 4], "4", 4),
        ([0.5, 1.0], "1", 1.0),
        ({"a": "First", "b": "Second"}, "b", "b"),
    ],
)
def test_the_default_gives_the_type_and_the_value_survives_a_link(declared, text, value):
    parameter = Parameter.of("p", declared)
    read = parameter.read(text)
    assert (read, type(read)) == (value, type(value))
    assert parameter.read(parameter.text(read)) == value == parameter.read(value)


@pytest.mark.parametrize(
    ("declared", "text", "expected"),
    [
        (1, "1.5", "a whole number"),
        (1, "", "a whole number"),
        (1, "inf", "a whole number"),
        (1.0, "nan", "a finite number"),
        (1.0, "1,5", "a finite number"),
        (mm.Range(5, 1, 10), "11", "a whole number from 1 to 10"),
        (mm.Range(5, 1, 10), "0", "a whole number from 1 to 10"),
        (True, "2", "0 or 1"),
        ("#000000", "12345", "a CSS colour"),
        (["day", "night"], "dusk", "one of day, night"),
    ],
)
def test_a_bad_value_is_refused_with_its_name_and_what_is_valid(declared, text, expected):
    with pytest.raises(ParameterError, match=f"^size must be {expected}.*; got '{text}'$"):
        Parameters({"size": text}).declare({"size": declared}, live=False)


@pytest.mark.parametrize(
    "declared", [None, (1, 2), [], math.nan, mm.Range(0, 1, 2), mm.Range(1, 0, 2, step=0)]
)
def test_a_bad_declaration_names_the_parameter(declared):
    with pytest.raises(ValueError, match="parameter size"):
        mm.params(size=declared)


def test_the_pages_own_names_are_neither_free_nor_unknown():
    params = Parameters({"paused": "1", "cuont": "4"})
    with pytest.raises(ValueError, match="the page uses the parameter 'budget'"):
        params.declare({"budget": 1}, live=False)
    assert params.unknown == ["cuont"]


def test_only_a_live_parameter_changes_in_place():
    params = Parameters({})
    live = params.declare({"shown": mm.Range(1, 0, 9)}, live=True)
    params.declare({"count": 1}, live=False)
    params.set("shown", "4")
    with pytest.raises(ParameterError):
        params.set("shown", 10)
    with pytest.raises(ValueError, match="not a live parameter"):
        params.set("count", 2)
    assert live.shown == 4


def test_a_table_takes_a_dict_or_rows_and_keeps_its_place():
    page = Page()
    page.table("One", {"x": 5_400_000.125, "none": None})
    page.table("Two", [{"a": 1, "b": 2}, {"b": 3}])
    page.table("Three", ["only", "words"])
    assert [each["rows"] for each in page.sections.values()] == [
        [["x", "5400000.125"], ["none", ""]],
        [["1", "2"], ["", "3"]],
        [["only"], ["words"]],
    ]
    page.table("One", np.zeros((2500, 2)))
    page.remove("Two")
    assert list(page.sections) == ["One", "Three"]
    assert (len(page.sections["One"]["rows"]), page.sections["One"]["more"]) == (2000, 500)


def test_a_table_has_every_column_of_any_row():
    page = Page()
    page.table("T", [{"a": 1}, {"b": 2, "a": 3}, "none"])
    table = page.sections["T"]
    assert (table["columns"], table["rows"]) == (["a", "b"], [["1", ""], ["3", "2"], ["none"]])


def test_live_values_are_still_a_plain_namespace():
    live = mm.live_params(tell=1, frame=2)
    twin = copy.deepcopy(live)
    live.frame, live.mine, twin.frame = 7.5, "kept", 9
    assert vars(live) == {"tell": 1, "frame": 7.5, "mine": "kept"}


def test_a_chart_keeps_its_latest_points_and_refuses_what_it_cannot_draw():
    page = Page()
    for frame in range(500):
        page.chart("Bytes", {"sent": frame}, limit=100)
    with pytest.raises(ValueError, match="finite"):
        page.chart("Bytes", {"sent": math.nan})
    assert list(page.sections["Bytes"]["lines"]["sent"]) == list(range(320, 500))


def test_problems_are_listed_worst_first():
    page = Page()
    page.problems([mm.Problem("note", "a", "n"), mm.Problem("error", "b", "e")])
    assert page.sections["Problems"]["rows"] == [["error", "b", "e"], ["note", "a", "n"]]
