"""Colour bars and legends."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pytest
from drawn import Rig, cube
from guide_kit import SIZE

import manymesh as mm
from manymesh.render.overlay import painter, stamps


def test_a_colour_bar_shows_at_each_tick_the_colour_of_that_value(chart):
    chart.scene.colorbar("turbo", 0.5, 6, label="RMSF (Å)")
    (ramp,) = (each for each in chart.boxes() if each.content)
    label, *ticks = chart.words()

    assert ([text for text, _, _ in ticks], label[0]) == ([*"123456"], "RMSF (Å)")
    for text, _, y in ticks:
        shown = ramp.content.pixels[max(int(y - ramp.rect[1]), 0), 0] / 255
        assert shown == pytest.approx(mm.colormap(float(text), "turbo", 0.5, 6), abs=0.04)


def test_a_colour_bar_of_one_value_says_it(chart):
    chart.scene.colorbar("viridis", 3, 3)
    assert chart.said() == ["3"]


def test_a_legend_of_a_column_has_the_colours_that_colormap_gave():
    column = ["shop", "home", None, "shop"]
    colors = (mm.colormap(column, "Set2") * 255).round().astype(np.uint8)
    legend = mm.Scene().legend(column, mm.colormap(column, "Set2"))

    assert (legend.names, legend.colors) == (
        ("home", "shop", "no value"),
        colors[[1, 0, 2]].tobytes(),
    )
    usual = {"home": "#1f77b4", "shop": "#ff7f0e", "no value": "gray"}
    assert mm.Scene().legend(column) == mm.Scene().legend(usual)


def test_a_long_legend_wraps_and_counts_what_it_leaves_out(chart):
    chart.scene.legend({f"Category number {n}": "red" for n in range(500)})
    *shown, (rest, _, _) = words = chart.words()

    assert rest == f"{500 - len(shown)} more" and len(shown) > 24
    assert all(SIZE[0] / 2 - 20 < x < SIZE[0] and 0 < y < SIZE[1] for _, x, y in words)


def test_keys_never_cover_each_other_or_a_scene_that_frames_itself(chart):
    chart.scene.legend(dict.fromkeys("abcdefghijklmn", "red"))
    for label in "one", "two":
        chart.scene.colorbar(vmin=0, vmax=1, label=label)
    papers = [each.rect for each in chart.boxes() if each.radius == 5]
    corners = chart.on_canvas(*itertools.product((0, 100), (0, 60), (0, 20)))

    assert len(papers) == 3
    for (x, y, w, h), (left, top, wide, high) in itertools.combinations(papers, 2):
        assert x + w <= left or left + wide <= x or y + h <= top or top + high <= y
    assert corners.min() > 0 and corners[:, 0].max() < min(x for x, *_ in papers)


def test_a_camera_move_leaves_keys_alone_unless_they_follow_the_view(chart):
    def guide_calls():
        codes = []
        for _ in range(3):
            chart.frame()
        chart.camera.orbit(0.01, 0)
        sys.setprofile(lambda frame, event, _: event == "call" and codes.append(frame.f_code))
        try:
            chart.renderer.render(chart.scene)
        finally:
            sys.setprofile(None)
        ours = (each for each in codes if Path(each.co_filename).parent.name in folders)
        return {each.co_name for each in ours if not each.co_name.startswith("<")}

    folders = "guides", "overlay"
    chart.scene.colorbar(vmin=0, vmax=1)
    chart.scene.legend({"a": "red"})
    assert guide_calls() <= {"end_frame", "record"}  # Which hands out the recording that it has.
    chart.scene.scale_bar()
    assert "lay_out" in guide_calls()


def test_keys_at_the_bottom_lie_along_it_below_the_axis(chart):
    chart.plan()
    chart.scene.axes(("East", "", ""))
    chart.scene.colorbar("turbo", 1000, 6000, anchor="bottom")
    chart.scene.legend(dict.fromkeys("abcdefghijklmn", "red"), anchor="bottom")
    chart.renderer.size = 500, 320
    words = {text: (x, y) for text, x, y in chart.words()}
    (ramp,) = (each for each in chart.boxes() if each.content)

    assert min(each.rect[1] for each in chart.boxes() if each.radius == 5) > words["East"][1] + 6
    shown = ramp.content.pixels[0, int(words["4000"][0] - ramp.rect[0])] / 255
    assert shown == pytest.approx(mm.colormap(4000, "turbo", 1000, 6000), abs=0.04)


def test_a_category_whose_rows_differ_shows_all_of_their_colours(chart):
    with pytest.warns(UserWarning, match="the rows of 'oak' have 2 colours"):
        chart.scene.legend(["oak", "ash", "oak", "oak"], ["red", "lime", "blue", "red"])
    swatches = [(each.color[:3], each.rect[2]) for each in chart.boxes() if each.color[3] == 1]

    assert chart.said() == ["ash", "oak"]
    assert swatches == [((0, 1, 0), 12), ((0, 0, 1), 6), ((1, 0, 0), 6)]
    with pytest.warns(UserWarning, match="have 200 colours"):
        assert len(chart.scene.legend(["oak"] * 200, mm.colormap(range(200), "gray")).names) == 6


def test_a_key_whose_range_moves_is_right_in_every_frame_and_builds_few_quads(monkeypatch):
    rig, made, built = Rig(size=SIZE), [], []
    boxes = rig.scene.add(cube(), position=np.eye(3), data={"n": [0.0, 1.0, None]})
    rig.scene.legend({"a": "red"})
    stamped, build = painter.stamped_quads, stamps.build_quads
    monkeypatch.setattr(
        painter, "stamped_quads", lambda *given: made.append(stamped(*given)) or made[-1]
    )
    monkeypatch.setattr(stamps, "build_quads", lambda *given: built.append(1) or build(*given))

    def recolor(shift):
        boxes.color_by("n", "viridis", 0.2 + shift, 0.8 + shift)
        rig.frame()

    for shift in np.linspace(0, 0.3, 31):
        recolor(shift)
    assert (
        len(built) == 3 + 10
    )  # The legend, the bar, its colours, and each number from 0.2 to 1.1.
    for shift in 0.013, 0.29, -40:
        recolor(shift)
        Rig(None, rig.scene, size=SIZE).frame()
        (ours, _), (fresh, _) = made[-2:]
        assert (np.delete(ours, np.s_[8:12], 1) == np.delete(fresh, np.s_[8:12], 1)).all()


@pytest.mark.parametrize(
    ("limits", "ticks", "said"),
    [
        ((0, 1), [0, 0.25, 0.1 * 3, 1, 2], {"0.00": 0, "0.25": 0.25, "0.30": 0.3, "1.00": 1}),
        ((-1, 1), {-1: "cold", 1: "hot"}, {"cold": 0, "hot": 1}),
        ((0, 1), [], {}),
        (np.array(["2020-01-01", "2020-01-11"], "M8[D]"), ["2020-01-03"], {"2020-01-03": 0.2}),
    ],
)
def test_a_colour_bar_has_the_ticks_that_it_was_given(chart, limits, ticks, said):
    chart.scene.colorbar("viridis", *limits, ticks=ticks)
    ((_, top, _, length),) = (each.rect for each in chart.boxes() if each.content)
    shares = {text: 1 - (y - top) / length for text, _, y in chart.words()}
    assert shares == pytest.approx(said, abs=0.01)


def test_the_key_of_a_colouring_takes_ticks(chart):
    chart.block.data = {"n": [5.0]}
    chart.block.color_by("n", vmin=0.01, vmax=100, log=True, ticks=[0.01, 1, 100])
    _, *ticks = chart.words()
    assert [text for text, _, _ in ticks] == ["0.01", "1", "100"]
    assert ticks[1][2] == pytest.approx((ticks[0][2] + ticks[2][2]) / 2, abs=1)
