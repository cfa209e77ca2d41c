"""Columns on a set, and the colouring and filter that read them."""

import copy
import datetime

import numpy as np
import pytest
from drawn import Rig, along_x, cube, has_module, pane, shown
from wire_kit import Wire, saved_and_loaded

import manymesh as mm
from manymesh.wire.archive import _opened, write_archive
from manymesh.wire.format import VERSION

LONG = 613196570357137407
NOON = np.datetime64("2024-05-01T12:00:00.000000001")
TABLE = {
    "score": np.float32([0.1, 0.7, np.nan, 0.9]),
    "kind": ["oak", "ash", None, "oak"],
    "id": [LONG, LONG + 1, None, LONG + 2],
    "seen": NOON + np.arange(4).astype("m8[ns]"),
    "took": np.array([90, 5400, "NaT", 90_000], "m8[s]"),
    "sold": [True, False, True, True],
}


def boxes_in(scene, model=None, **more):
    return scene.add(model or cube(), position=along_x(range(4)), data=TABLE, **more)


def as_bytes(colors):
    return np.rint(colors * 255).astype(int)[:, :3].tolist()


def colors_of(rig):
    return rig.all("color")[rig.all("position")[:, 0].argsort(), :3].tolist()


def test_columns_read_back_as_they_were_given_and_give_tooltips():
    boxes = boxes_in(mm.Scene())
    assert [*boxes.data] == [*TABLE]
    for name in "score", "seen", "took":
        assert boxes.data[name].dtype == TABLE[name].dtype
        np.testing.assert_array_equal(boxes.data[name], TABLE[name])
    assert [boxes.data[name].tolist() for name in ("kind", "id")] == [TABLE["kind"], TABLE["id"]]
    assert boxes.tooltip[1].splitlines() == [
        *("score: 0.7", "kind: ash", f"id: {LONG + 1}"),
        *("seen: 2024-05-01 12:00:00.000000002", "took: 1:30:00", "sold: False"),
    ]
    assert "took: 1 day 1:00:00" in boxes.tooltip[3]
    assert boxes_in(mm.Scene(), tooltip=False).tooltip == ("",) * 4
    assert boxes_in(mm.Scene(), tooltip=[*"abc", None]).tooltip == (*"abc", "")


def test_columns_follow_edits_and_widen_without_loss():
    scene = mm.Scene()
    wire = Wire(scene)
    boxes = scene.add(cube(), position=along_x(range(3)), data={"n": [1, 2, 3], "id": LONG})
    edits = [
        (lambda: boxes.append(data={"n": 0.5, "new": "a"}), [1, 2, 3, 0.5]),
        (lambda: boxes.remove(boxes.ids[:3:2]), [2, 0.5]),
        (lambda: boxes.append(position=along_x([7])), [2, 0.5, np.nan]),
        (lambda: boxes.update(boxes.ids[2], data={"n": "many", "id": 0.5}), [2, 0.5, "many"]),
        (lambda: boxes.data.update(n=np.uint8([4, 5, 6])), [4, 5, 6]),
    ]
    for edit, expected in edits:
        edit(), wire.send()
        for each in boxes, wire.copy.sets[0], saved_and_loaded(scene).sets[0]:
            np.testing.assert_equal(each.data["n"].tolist(), expected)
            assert each.tooltip == boxes.tooltip
    assert boxes.data["id"].tolist() == [LONG, None, 0.5]
    assert boxes.data["new"].tolist() == [None, "a", None]
    del boxes.data["id"]
    wire.send()
    assert [*wire.copy.sets[0].data] == ["n", "new"] == [*copy.deepcopy(scene).sets[0].data]


@pytest.mark.parametrize(
    ("rules", "xs"),
    [
        ({"score": (0.7, 0.9)}, [1, 3]),
        ({"score": (None, 0.7), "kind": ["oak", "elm"]}, [0]),
        ({"kind": ["ash", None]}, [1, 2]),
        ({"kind": []}, []),
        ({"id": (LONG + 1, LONG + 1)}, [1]),
        ({"id": [LONG + 2, 7.5, 1e30]}, [3]),
        ({"id": (-1e30, 1e30)}, [0, 1, 3]),
        ({"seen": (TABLE["seen"][1], "2024-05-01 12:00:00.000000002")}, [1]),
        ({"seen": (datetime.date(2024, 5, 1), datetime.date(9999, 1, 1))}, [0, 1, 2, 3]),
        ({"took": (datetime.timedelta(seconds=90.5), "1 day")}, [1]),
        ({"sold": True}, [0, 2, 3]),
    ],
)
def test_a_filter_is_exact_on_the_gpu_and_in_a_file(rules, xs):
    rig = Rig()
    boxes_in(rig.scene).filter(rules)
    for each in rig, Rig(scene=saved_and_loaded(rig.scene)):
        each.frame()
        assert each.xs() == xs


@pytest.mark.parametrize("path", ["instanced", "listed", "sorted", "per object"])
def test_every_path_has_the_colours_of_colormap_and_picks_only_what_passes(path):
    rig = Rig(instancing=path != "per object")
    more = {"listed": {"mesh": [0, 1, 0, 1]}, "sorted": {"color": "#f008"}}.get(path, {})
    boxes = boxes_in(rig.scene, [cube(), pane()] if path == "listed" else None, scale=0.4, **more)
    rig.frame()
    for name, *how in ["score"], ["kind"], ["id", "magma"], ["seen"], ["took"], ["sold"]:
        boxes.color_by(name, *how), rig.frame()
        assert colors_of(rig) == as_bytes(mm.colormap(TABLE[name], *how)), name
    middle = np.divide(rig.renderer.size, 2)
    assert rig.renderer.pick(*middle).index == 0
    boxes.filter({"kind": ["ash"]}), boxes.color_by(None), rig.frame()
    assert (rig.xs(), colors_of(rig)) == ([1], [[255, 0, 0] if more.get("color") else [255] * 3])
    assert rig.renderer.pick(*middle) is None
    assert not rig.renderer.explain(boxes, boxes.ids[0]).drawn
    rig.renderer.select([(0, 0), (9999, 0), (0, 9999)])
    assert boxes.selected.tolist() == [False, True, False, False]


def test_a_column_goes_up_once_and_what_is_filtered_casts_no_shadow():
    rig, count = Rig(scene=mm.Scene(shadows=True)), 3000
    table = {"a": np.arange(count), "b": np.arange(count) % 7}
    boxes = rig.scene.add(cube(), position=along_x(np.arange(count) / 100), data=table)
    rig.frame()
    boxes.color_by("a")
    assert rig.frame().uploaded_bytes == 8 * count
    boxes.filter({"b": [1]})
    assert rig.frame().uploaded_bytes == 8 * count
    boxes.color_by("b", "magma", 2, 4), boxes.filter({"a": (10, 12)})
    stats = rig.frame()
    assert stats.uploaded_bytes == 0 and stats.exempt_bytes < count  # Those are the key's.
    shadows = [each for each in rig.gl.draws if has_module(each, "output/depth")]
    assert {int(n) for each in shadows for n in shown(each, (0, 0, 0)).serial} == {10, 11, 12}
    boxes.update(boxes.ids[[5, 2000]], data={"a": 11})
    assert (rig.frame().uploaded_bytes, len(rig.xs())) == (16, 5)


def test_the_key_follows_the_colouring_and_never_replaces_another():
    scene = mm.Scene()
    own = scene.colorbar("gray", 0, 1, label="score")
    first, second = boxes_in(scene, name="a"), boxes_in(scene, name="b")
    first.color_by("score"), second.color_by("score")
    assert len(scene.guides) == 2
    second.update(second.ids[2], data={"score": np.float32(5)})
    ranges = [(each.label, round(each.vmax, 3), bool(each.missing)) for each in scene.guides]
    assert ranges == [("score", 1, False), ("score (a)", 0.9, True), ("score (b)", 5, False)]
    first.color_by("kind"), second.color_by("took", log=False)
    assert scene.guides[1].names == ("ash", "oak", "no value")
    assert (scene.guides[2].scale, scene.guides[2].vmax) == ("duration", 90_000)
    assert saved_and_loaded(scene).guides == scene.guides
    first.shown = False
    scene.remove(second)
    assert scene.guides == (own,)


def test_a_logarithmic_scale_spreads_decades_evenly():
    rig = Rig()
    boxes = rig.scene.add(cube(), position=along_x(range(4)), data={"n": [0, 1, 100, 10_000]})
    boxes.color_by("n", "gray", log=True), rig.frame()
    assert [red for red, _, _ in colors_of(rig)] == [0, 0, 128, 255]


def test_the_largest_numbers_pass_an_open_range_and_leave_the_others_their_colours():
    rig = Rig()
    table = {"int": np.int64([-(2**63), 0, 2**63 - 1]), "float": [-1.7e308, 0, 1.7e308]}
    boxes = rig.scene.add(cube(), position=along_x(range(3)), data=table)
    for name, values in table.items():
        boxes.color_by(name, "gray"), boxes.filter({name: (0, None)}), rig.frame()
        assert colors_of(rig) == [[128] * 3, [255] * 3] == as_bytes(mm.colormap(values, "gray"))[1:]


def test_whole_numbers_under_a_set_are_categories_and_never_share():
    colors = mm.colormap(np.arange(12) * 100, "tab10")
    assert len({*map(tuple, colors.tolist())}) == 12
    assert as_bytes(mm.colormap([0, 1, 31], "tab10")) == as_bytes(mm.colormap(["0", "1", "31"]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.color_by("scor"), "no column 'scor'; this set has 'score', 'kind'"),
        (lambda b: b.color_by(TABLE["score"]), "takes the name of a column"),
        (lambda b: b.color_by("kind", vmin=0), "needs numbers"),
        (lambda b: b.color_by("score", vmin=0, log=True), "must be above 0"),
        (lambda b: b.color_by("seen", vmin=3), "vmin is 3; give a date"),
        (lambda b: b.filter({"kind": ("oak", "ash")}), "give a list"),
        (lambda b: b.filter({"score": (1, 0)}), "runs backwards"),
        (lambda b: b.filter(TABLE["sold"]), "takes a dict"),
        (lambda b: b.update(b.ids, data={"score": [1, 2]}), "'score' has 2 rows for 4"),
        (lambda b: b.update(b.ids[:2], color=TABLE["score"][:2]), "color_by"),
        (lambda b: mm.Scene().colorbar("viridis"), "needs the vmin and vmax"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, message):
    rig = Rig()
    boxes = boxes_in(rig.scene)
    boxes.color_by("kind"), boxes.filter({"sold": True}), rig.frame()
    before = colors_of(rig)
    with pytest.raises(ValueError, match=message):
        call(boxes)
    rig.frame()
    assert colors_of(rig) == before


def test_a_rule_goes_with_its_column():
    rig = Rig()
    boxes = boxes_in(rig.scene)
    boxes.color_by("score", vmin=0), boxes.filter({"id": [LONG]}), rig.frame()
    boxes.data["score"] = "text"
    del boxes.data["id"]
    rig.frame()
    assert (colors_of(rig), rig.scene.guides) == ([[255] * 3] * 4, ())


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data["written"][1].update(labels=["only"]),
        lambda data: data["written"][1].update(labels=[["a"], ["b"]]),
        lambda data: data["written"][0].update(values=np.zeros(3)),
        lambda data: data["written"][0].update(name=""),
        lambda data: data["written"][3].update(time="O"),
        lambda data: data["written"][3].update(utc_offset_s="x"),
        lambda data: data["names"].append("#other"),
        lambda data: data["coloring"].update(column="other"),
        lambda data: data["coloring"].update(palette=[[], [], None, False]),
        lambda data: data.update(filter={"kind": (0, 1)}),
    ],
)
def test_damaged_data_in_a_file_is_a_format_error(damage, monkeypatch):
    boxes_in(scene := mm.Scene()).color_by("score")

    def opened(message, name, version):
        damage(message["sets"][0]["data"])
        return _opened(message, name, VERSION)

    monkeypatch.setattr("manymesh.wire.archive._opened", opened)
    with pytest.raises(mm.FormatError):
        write_archive(scene, "a")


def test_a_loaded_table_has_typed_columns(tmp_path):
    rows = f"x;y;w;id;tag;on\n1;2,5;1,5;{LONG};007;2024-05-01\n4;5;NA;;12;2024-06-01\n"
    (tmp_path / "a.csv").write_text(rows)
    data = mm.Scene().add_points(np.eye(3)[:2], data=mm.load_table(tmp_path / "a.csv")).data
    np.testing.assert_equal(data["w"], [1.5, np.nan])
    assert (data["id"].tolist(), data["tag"].tolist()) == ([LONG, None], ["007", "12"])
    assert data["on"].dtype == "M8[D]"
