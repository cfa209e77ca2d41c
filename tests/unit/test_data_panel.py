"""The Data panel's side in Python: its state, its address and its download."""

import csv
import io
import json

import pytest

from manymesh.app.data.panel import DataPanel
from manymesh.app.panels import Panels

LONG = 613196570357137407
COLUMNS = f"""
row.data = {{
    "=kind": ["oak", '=HYPERLINK("a,b")', None],
    "id": [{LONG}, {LONG + 1}, {LONG + 2}],
    "score": np.float32([0.1, -0.5, np.nan]),
    "seen": np.array(["2024-01-01", "2024-06-01T08:30", "2025-01-01"], "M8[ns]"),
}}
row.color_by("score", ["red", "blue"])
"""


@pytest.fixture
def panel(app):
    app.edit(COLUMNS)
    app.session.navigate("")
    return DataPanel(app.session)


def state(panel):
    return json.loads(panel.state())


def test_choices_go_in_the_address_and_come_back_from_it(app, panel):
    assert (app.fragment, state(panel)["coloring"]["map"]) == ("", "own")
    panel.color("vmax", "2"), panel.type_limit("id", 0, str(LONG + 1)), panel.open("=kind")
    panel.show_entry("=kind", 0, False), panel.slide("seen", 0, 0.25, True)
    chosen, link = state(panel), app.fragment
    assert (chosen["shown"], chosen["coloring"]["ends"]) == (1, ["-0.5", "2"])
    assert chosen["cards"][3]["ends"][0]["text"] == "2024-04-02"
    assert [(name, on) for name, _, _, on in chosen["cards"][2]["entries"]] == [
        ('=HYPERLINK("a,b")', False),
        ("oak", True),
        ("no value", True),
    ]

    for leave in lambda: app.session.navigate("#" + link), app.session.reload:
        leave()
        assert (state(DataPanel(app.session)), app.fragment) == (chosen, link)
    app.session.follow_fragment("")
    assert (state(panel)["shown"], state(panel)["coloring"]["vmax"], app.fragment) == (3, "", "")


def test_what_the_script_chooses_later_is_its_own(app, panel):
    panel.color("column", "=kind")
    assert app.fragment.startswith("color=")
    app.row.color_by("id"), app.row.filter({"id": [LONG]}), Panels(app.session).contents("")
    assert (app.fragment, state(panel)["shown"]) == ("", 1)
    panel.close("id")
    assert (app.fragment, state(panel)["shown"]) == ("filter=%7B%7D", 3)


@pytest.mark.parametrize(
    "fragment",
    ["color=score", 'color=["gone"]', 'color=["id",[1]]', "filter=[1]", 'filter={"id":{"to":[]}}'],
)
def test_a_damaged_address_is_ignored_with_a_notice(app, panel, fragment):
    app.session.navigate("#" + fragment)
    assert "in the address is ignored" in app.notice and not app.error
    assert (state(panel)["shown"], state(panel)["coloring"]["column"]) == (3, "score")


def test_a_bad_limit_is_refused_and_one_end_pushes_the_other(app, panel):
    panel.type_limit("seen", 0, "May")
    assert "give a date" in app.notice and state(panel)["shown"] == 3
    panel.type_limit("score", 1, "-0.5"), panel.type_limit("score", 0, "0.1")
    assert [end["text"][:3] for end in state(panel)["cards"][0]["ends"]] == ["0.1", "0.1"]
    assert (app.notice, state(panel)["shown"]) == ("", 1)


def test_the_download_has_the_selection_or_else_what_shows(app, panel):
    def rows():
        return [*csv.reader(io.StringIO(panel.csv().removeprefix("\ufeff")))]

    panel.type_limit("id", 0, str(LONG + 1))
    assert rows() == [
        ["'=kind", "id", "score", "seen"],
        ['\'=HYPERLINK("a,b")', str(LONG + 1), "-0.5", "2024-06-01 08:30:00"],
        ["", str(LONG + 2), "", "2025-01-01 00:00:00"],
    ]
    app.row.selected = [False, False, True]
    assert rows()[1:] == state(panel)["table"]["rows"] == [["", str(LONG + 2), "", "2025-01-01"]]


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.csv", "x,y,z,kind\n1,2,3,oak\n4,5,6,ash\n", ["x", "y", "z", "kind"]),
        ("a.xyz", "1 2 3 70\n4 5 6 90\n", ["x", "y", "z", "column 4"]),
        (
            "a.ply",
            "ply\nformat ascii 1.0\nelement vertex 3\n"
            + "".join(f"property float {name}\n" for name in ("x", "y", "z", "intensity"))
            + "end_header\n1 2 3 70\nnan 0 0 80\n4 5 6 90\n",
            ["x", "y", "z", "intensity"],
        ),
    ],
)
def test_an_opened_table_or_cloud_has_columns(app, name, text, columns):
    (app.folder / name).write_text(text)
    app.session.open(str(app.folder / name))
    assert state(DataPanel(app.session))["columns"] == columns
    (points,) = app.session.showing.scene.sets
    assert (points.position[1].tolist(), points.data["z"].tolist()) == ([4, 5, 6], [3, 6])
    assert points.data[columns[3]][1] in (90, "ash")


def test_a_surface_has_it_for_its_vertices_at_the_present_keyframe(app):
    app.edit("""
sheet = scene.add_surface(np.eye(3), [(0, 1, 2)])
sheet.animate(data={"heat": [(1, 2, 3), (4, 5, 6), (0, 0, 0)]}, fps=1)
sheet.filter({"heat": (3, None)})
""")
    app.session.navigate("")
    panel, showing = DataPanel(app.session), app.session.showing
    assert showing.has_columns and panel.csv().split()[1:] == ["3"]
    showing.scene.seek(1.2)
    assert panel.csv().split()[1:] == ["4", "5", "6"]


def test_among_very_many_rows_those_that_pass_are_estimated(app, monkeypatch):
    monkeypatch.setattr("manymesh.app.data.panel._MOST_COUNTED", 1000)
    app.edit("dots = scene.add_points(np.zeros((9000, 3)), data={'n': np.arange(9000)})")
    app.session.navigate("")
    panel = DataPanel(app.session)
    assert state(panel)["shown"] == 9000 and "is_rough" not in state(panel)
    panel.type_limit("n", 1, "2999")
    assert (state(panel)["shown"], state(panel)["is_rough"]) == (3000, True)
    assert panel.csv().count("\n") == 3001
