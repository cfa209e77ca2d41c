"""Colour bars, legends, axes, the grid and the scale bar, as the overlay is told to draw them."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pytest
from drawn import Rig, cube
from wire_kit import saved_and_loaded

import manymesh as mm
from manymesh.render.guides.layout import GuideLayout
from manymesh.render.guides.ticks import round_step, written
from manymesh.render.overlay import painter, stamps
from manymesh.render.view import View
from manymesh.scene.overlay.elements import Box, Texts
from manymesh.scene.scene import contents_of

SIZE = 800, 500


def moved(element, x, y):
    if isinstance(element, Box):
        left, top, width, height = element.rect
        return element._replace(rect=(left + x, top + y, width, height))
    pose = element.pose
    return element._replace(pose=pose._replace(tx=pose.tx + x, ty=pose.ty + y))


class Chart(Rig):
    """A block of 100 by 60 by 20, framed automatically."""

    def __init__(self, monkeypatch):
        super().__init__(None, mm.Scene("white", up="z"), size=SIZE)
        self.camera = self.scene.camera
        self.block = self.scene.add(cube(), position=(50, 30, 10), scale=(100, 60, 20))
        lay_out = GuideLayout.lay_out

        def noting(layout, frame):
            axes, keys, self.grid = laid_out = lay_out(layout, frame)
            self.elements = axes + [
                moved(each, x, y) for key, x, y in keys for each in key.elements
            ]
            return laid_out

        monkeypatch.setattr(GuideLayout, "lay_out", noting)

    def plan(self):
        self.camera.orthographic = True
        self.camera.view("top")

    def words(self):
        """Each text, with where it is."""
        self.frame()
        texts = (each for each in self.elements if isinstance(each, Texts) and each.strings[0])
        return [(each.strings[0], each.pose.tx, each.pose.ty) for each in texts]

    def said(self):
        return [text for text, _, _ in self.words()]

    def boxes(self):
        self.frame()
        return [each for each in self.elements if isinstance(each, Box)]

    def on_canvas(self, *points):
        clip = View.of(self.camera, SIZE).to_clip(np.array(points, float))
        return (clip[:, :2] / clip[:, 3:] * (0.5, -0.5) + 0.5) * SIZE


@pytest.fixture
def chart(monkeypatch):
    return Chart(monkeypatch)


def with_everything(scene):
    scene.colorbar("turbo", -1, 1, label="Speed")
    scene.legend({"Home": "red", "Shop": (0, 0, 1)}, label="Use")
    scene.axes(("East", "North", "Up"))
    scene.grid()
    scene.scale_bar("m")


def test_steps_are_round_and_numbers_have_the_digits_that_they_need():
    assert [round_step(each) for each in (0.011, 0.2, 3, 70, 1000)] == [0.02, 0.2, 5, 100, 1000]
    cases = (0.1 * 3, 0.1), (-0.0, 0.5), (-40, 20), (5412050, 50), (2.5e-8, 5e-9), (3e9, 1e9)
    assert [written(*case) for case in cases] == [
        "0.3",
        "0.0",
        "\u221240",
        "5412050",
        "2.5e\u22128",
        "3e9",
    ]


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


@pytest.mark.parametrize(("zoom", "text", "units"), [(1, "10 m", 10), (200, "2 km", 2000)])
def test_a_scale_bar_is_as_long_as_it_says(chart, zoom, text, units):
    chart.plan()
    chart.scene.scale_bar("m")
    chart.frame()
    chart.camera.zoom(zoom)
    (start, _), (end, _) = chart.on_canvas((0, 0, 0), (units, 0, 0))

    assert chart.said() == [text]
    assert chart.boxes()[-1].rect[2] == pytest.approx(end - start, abs=0.5)


@pytest.mark.parametrize("zoom", [1, 0.01])
def test_a_plan_has_two_axes_whose_numbers_stay_in_sight_and_true(chart, zoom):
    chart.plan()
    chart.scene.axes()
    chart.frame()
    chart.camera.zoom(zoom)
    words = chart.words()
    split = [text for text, _, _ in words].index("x")
    across, upwards = words[:split], words[split + 1 : -1]

    assert words[-1][0] == "y" and len(across) > 4 and len(upwards) > 4
    assert all(0 < x < SIZE[0] and 0 < y < SIZE[1] for _, x, y in words)
    for text, x, _ in across:
        assert x == pytest.approx(chart.on_canvas((float(text), 0, 0))[0, 0])
    for text, _, y in upwards:
        assert y == pytest.approx(chart.on_canvas((0, float(text), 0))[0, 1])


def test_from_any_side_no_number_lies_over_the_box(chart):
    chart.scene.axes()
    assert {"x", "y", "z"} <= {*chart.said()}
    chart.camera.zoom(1.3)  # So that the whole box stays on the canvas.
    for step in range(12):
        chart.camera.orbit(0.6, 0.5 * np.cos(step))
        assert not any(chart.renderer.pick(x, y) for _, x, y in chart.words())
    chart.camera.look_at((0, 0, 0), eye=(50, 30, 10))
    assert chart.said() == []


def test_a_short_axis_still_has_two_numbers(chart):
    chart.scene.axes(bounds=[(-19, -19, -19), (19, 19, 19)])
    chart.camera.look_at((0, 0, 0), eye=(90, -90, 90))
    said = chart.said()
    assert min(np.diff([-1, *map(said.index, "xyz")])) > 2


def test_axes_follow_the_scene_unless_they_were_given_bounds(chart):
    chart.plan()
    chart.scene.axes()
    assert "100" in chart.said()
    chart.block.scale = (50, 60, 20)
    assert "100" not in chart.said()
    chart.scene.axes(bounds=[(0, 0, 0), (100, 60, 0)])
    assert "100" in chart.said()


def test_the_grid_lies_on_the_floor_or_on_the_wall_behind(chart):
    chart.scene.grid(10)
    chart.frame()
    origin = chart.camera.eye + chart.grid.grid_origin[:3]
    assert origin == pytest.approx((50, 30, 0))
    assert (chart.grid.grid_u_step, chart.grid.grid_v_step) == ((10, 0, 0, 0), (0, 10, 0, 0))

    chart.camera.orthographic = True
    chart.camera.view("front")
    chart.frame()
    assert chart.camera.eye[1] + chart.grid.grid_origin[1] == pytest.approx(60)
    assert chart.grid.grid_v_step == (0, 0, 10, 0)


def test_the_ink_shows_on_the_background(chart):
    chart.scene.scale_bar()
    assert max(chart.boxes()[-1].color[:3]) < 0.2
    chart.scene.background = "navy"
    assert min(chart.boxes()[-1].color[:3]) > 0.8


def test_the_ink_follows_the_sky_into_the_night(chart):
    chart.scene.sky = True
    chart.scene.scale_bar()
    for hours, is_dark in (12, True), (0, False):
        chart.scene.light.time_of_day = hours
        assert (max(chart.boxes()[-1].color[:3]) < 0.2) == is_dark


def test_a_still_scene_with_guides_needs_no_frame_and_a_moved_one_does(chart):
    with_everything(chart.scene)
    for change in (
        lambda: None,
        lambda: chart.camera.orbit(1, 0),
        lambda: chart.scene.colorbar(vmin=0, vmax=1),
    ):
        change()
        assert chart.renderer.needs_frame(chart.scene)
        for _ in range(3):
            chart.frame()
        assert not chart.renderer.needs_frame(chart.scene)


def test_a_call_replaces_its_like_and_remove_takes_it_away(chart):
    bare = chart.frame().draw_calls
    chart.scene.colorbar("viridis", 0, 1, label="T")
    guides = chart.scene.colorbar("viridis", 10, 20, label="T"), chart.scene.grid()
    assert chart.said() == ["T", "10", "12", "14", "16", "18", "20"]

    for guide in guides:
        chart.scene.remove(guide)
    assert chart.frame().draw_calls == bare
    with pytest.raises(ValueError, match="is not in this scene"):
        chart.scene.remove(guides[0])


@pytest.mark.parametrize("size", [(1, 1), (90, 60), (3000, 40)])
@pytest.mark.parametrize("scale", [0, 1e-9, (1, 0, 0), 1e12])
def test_odd_canvases_and_scenes_still_draw(size, scale):
    rig = Rig(None, size=size)
    with_everything(rig.scene)
    rig.frame()
    rig.scene.add(cube(), scale=scale)
    for orthographic, factor in itertools.product((False, True), (1e-7, 1e20, 1e-13)):
        rig.scene.camera.orthographic = orthographic
        rig.scene.camera.view("top" if orthographic else "iso")
        assert rig.frame().draw_calls >= 1
        rig.scene.camera.zoom(factor)


def test_guides_are_saved():
    scene = mm.Scene()
    with_everything(scene)
    scene.axes(bounds=np.array([[0, 0, 0], [1, 2, 3]]), ticks={"z": {1: "one"}}, text_size=9)
    scene.add(cube(), position=np.eye(3), data={"n": [1, 2, 3]}).color_by("n", ticks=[1.5])
    scene.text_size = 20
    loaded = saved_and_loaded(scene)
    assert (loaded.guides, loaded.text_size) == (scene.guides, 20)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.colorbar("jet"), "no colour map 'jet'"),
        (lambda s: s.colorbar("viridis", 2, 1), "add _r"),
        (lambda s: s.colorbar("viridis", 0, np.nan), "vmax is nan"),
        (lambda s: s.colorbar(vmin=0, vmax=1, anchor="east"), "anchor is 'east'; choose from"),
        (lambda s: s.legend({"a": "rouge"}), "not a CSS colour"),
        (lambda s: s.legend("office"), "a dict of names and colours, or a column"),
        (lambda s: s.legend(["a", "b"], ["red"]), "2 categories need as many colours"),
        (lambda s: s.axes("xyz"), "three texts"),
        (lambda s: s.axes(bounds=[(1, 1, 1), (0, 0, 0)]), r"\[min, max\]"),
        (lambda s: s.grid(0), "above 0"),
        (lambda s: s.axes(ticks=5), "ticks takes a list of values"),
        (lambda s: s.axes(ticks=[[1], [2]]), "for each of x, y and z"),
        (lambda s: s.colorbar(vmin=0, vmax=1, ticks=[np.nan]), "a tick is nan"),
        (lambda s: s.scale_bar(text_size="big"), "text_size is 'big'; give pixels"),
    ],
)
def test_a_bad_argument_is_named_and_adds_nothing(call, message):
    scene = mm.Scene()
    with pytest.raises(ValueError, match=message):
        call(scene)
    assert not contents_of(scene).guides


def test_a_zoomed_plan_is_covered_outside_its_frame(chart):
    def covered(x, y):
        rects = (each.rect for each in chart.boxes() if each.pose.tx == 0)
        return any(left <= x < left + w and top <= y < top + h for left, top, w, h in rects)

    chart.plan()
    chart.scene.axes()
    edges = (1, 250), (799, 250), (400, 1), (400, 499)
    assert not any(covered(*each) for each in edges)
    chart.camera.zoom(0.1)
    assert all(covered(*each) for each in edges) and not covered(400, 250)
    assert chart.renderer.pick(400, 250) and not any(chart.renderer.pick(*each) for each in edges)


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


def test_a_plan_that_frames_itself_again_leaves_the_same_room_for_its_guides(chart):
    chart.plan()
    with_everything(chart.scene)
    for _ in range(3):
        chart.frame()
    first = [*chart.camera.eye, *chart.camera.target]
    chart.camera.zoom(0.2)
    chart.frame()
    chart.camera.placed = False
    chart.frame()

    assert [*chart.camera.eye, *chart.camera.target] == pytest.approx(first)


def test_a_narrow_corridor_has_both_axes(chart):
    chart.plan()
    chart.block.scale = (5000, 120, 0)
    chart.scene.axes()
    words = chart.words()
    upwards = words[[text for text, _, _ in words].index("x") + 1 : -1]

    assert words[-1][0] == "y" and len(upwards) >= 2
    for text, _, y in upwards:
        number = float(text.replace("\N{MINUS SIGN}", "-"))
        assert y == pytest.approx(chart.on_canvas((0, number, 0))[0, 1])


@pytest.mark.parametrize(("north", "size"), [(5412050, 100), (2e9, 2e7), (5412050.5, 0.01)])
def test_long_numbers_leave_room_for_the_title_at_any_zoom(chart, north, size):
    chart.plan()
    chart.block.position, chart.block.scale = (0, north, 0), size
    chart.scene.axes(("East", "North", ""))
    for zoom in (1, 0.01, 0.01):
        chart.frame()
        chart.camera.zoom(zoom)
        *numbers, (title, title_x, _) = chart.words()
        papers = [each for each in chart.boxes() if each.radius == 3]
        (longest,) = {
            each.pose.tx + each.rect[0] for each in papers if each.pose[4:6] == numbers[-1][1:]
        }

        assert title == "North" and 10 < title_x < longest - 6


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


def test_a_grid_too_fine_to_see_shows_every_tenth_line_over_the_whole_box(chart):
    chart.plan()
    chart.block.scale = (1000, 1000, 1)
    chart.scene.grid(1)
    chart.scene.axes()
    chart.frame()
    assert chart.grid.grid_u_step[0] == 100
    assert np.ptp(np.reshape(chart.grid.grid_cells, (2, 2)), axis=0) == pytest.approx(10)

    chart.camera.orthographic = False
    chart.camera.zoom(0.01)
    chart.frame()
    assert chart.grid.grid_u_step[0] == 1
    assert np.ptp(np.reshape(chart.grid.grid_cells, (2, 2)), axis=0) == pytest.approx(1000)


@pytest.mark.parametrize(
    ("unit", "size", "text"),
    [
        ("m", 2e-10, "2 nm"),
        ("m", 0.05, "50 cm"),
        ("um", 0.002, "20 nm"),
        ("mm", 20, "200 mm"),
        ("ft", 200, "2000 ft"),
        ("m", 2e12, "2e10 km"),
    ],
)
def test_a_scale_bar_takes_the_unit_that_suits_its_length(chart, unit, size, text):
    chart.plan()
    chart.block.position, chart.block.scale = (0, 0, 0), np.multiply((100, 60, 20), size)
    chart.scene.scale_bar(unit)
    assert chart.said() == [text]


def test_in_perspective_a_scale_bar_says_where_it_holds(chart):
    chart.camera.look_at((0, 0, 0), eye=(0, -1234, 0))
    chart.scene.scale_bar("m")
    assert chart.said() == ["200 m", "at 1.23 km from the camera"]


def test_a_category_whose_rows_differ_shows_all_of_their_colours(chart):
    with pytest.warns(UserWarning, match="the rows of 'oak' have 2 colours"):
        chart.scene.legend(["oak", "ash", "oak", "oak"], ["red", "lime", "blue", "red"])
    swatches = [(each.color[:3], each.rect[2]) for each in chart.boxes() if each.color[3] == 1]

    assert chart.said() == ["ash", "oak"]
    assert swatches == [((0, 1, 0), 12), ((0, 0, 1), 6), ((1, 0, 0), 6)]
    with pytest.warns(UserWarning, match="have 200 colours"):
        assert len(chart.scene.legend(["oak"] * 200, mm.colormap(range(200), "gray")).names) == 6


@pytest.mark.parametrize("kind", ["points", "lines", "boxes"])
def test_data_of_two_columns_is_a_plan_from_the_top_whichever_way_is_up(kind):
    xy = np.array([(0.0, 0), (100, 0), (100, 60)])
    for up in "yz":
        rig = Rig(None, mm.Scene(up=up))
        if kind == "boxes":
            rig.scene.add(cube(), position=xy)
        else:
            getattr(rig.scene, f"add_{kind}")(xy)
        rig.scene.camera.view("top")
        rig.frame()
        assert rig.scene.camera.axes() == ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def test_a_thin_upright_model_is_still_seen_from_above():
    rig = Rig(None, mm.Scene())
    rig.scene.add(cube(), position=[(0, 1, 0), (5, 1, 0)], scale=(1, 2, 0.05))
    rig.scene.camera.view("top")
    rig.frame()
    assert rig.scene.camera.axes()[2] == (0, 1, 0)


def test_a_camera_that_is_put_back_straight_after_it_framed_the_scene_does_so_again(chart):
    start = chart.camera.target, chart.camera.eye
    for _ in range(3):
        chart.frame()
        assert chart.camera.placed and chart.camera.distance == pytest.approx(95, abs=1)
        chart.camera.look_at(*start)
        chart.camera.placed = False


def test_in_perspective_a_narrow_canvas_holds_every_title(chart):
    chart.renderer.size = 320, 420
    chart.block.scale = (2e5, 1e5, 6e4)
    chart.scene.axes(("East (m)", "North (m)", "Up (m)"))
    papers = [each for each in chart.boxes() if each.radius == 3]
    ends = [each.pose.tx + each.pose.a * each.rect[0] * side for each in papers for side in (1, -1)]

    assert {"East (m)", "North (m)", "Up (m)"} <= {*chart.said()}
    assert min(ends) > 0 and max(ends) < 320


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


def test_axes_have_the_ticks_that_they_were_given(chart):
    chart.plan()
    chart.scene.axes(ticks=([0, 33, 101, 150], {20: "low", 40: "high"}, None))
    words = {text: (x, y) for text, x, y in chart.words()}

    assert [*words] == ["0", "33", "101", "x", "low", "high", "y"]
    x, y = chart.on_canvas((33, 40, 0))[0]
    assert (words["33"][0], words["high"][1]) == pytest.approx((x, y))
    chart.scene.axes(ticks=np.array([10, 20, 30]))
    assert chart.said() == ["10", "20", "30", "x", "10", "20", "30", "y"]


def test_guides_have_the_scenes_text_size_unless_they_have_their_own(chart):
    def sizes():
        chart.frame()
        texts = (each for each in chart.elements if isinstance(each, Texts))
        return {each.strings[0]: each.style.size for each in texts}

    with_everything(chart.scene)
    titles = "Speed", "Home", "East"
    assert [*map(sizes().get, titles)] == [13, 13, 13] and sizes()["0.5"] == 12
    chart.scene.text_size = 24
    assert [*map(sizes().get, titles)] == [26, 26, 26]
    chart.scene.colorbar("turbo", -1, 1, label="Speed", text_size=9)
    assert [*map(sizes().get, titles)] == [10, 26, 26]


def test_numbers_are_evenly_spaced_at_the_far_end_of_an_axis_too(chart):
    chart.block.position = 0, 30, 10
    chart.scene.axes(ticks={"y": [], "z": []})
    for distance in range(70, 200, 6):
        chart.camera.look_at((0, 30, 10), eye=(distance, -distance * 0.6, distance * 0.5))
        texts = [each.replace("\N{MINUS SIGN}", "-") for each in chart.said() if each not in "xyz"]
        assert len(texts) > 1 and len({*np.diff([*map(float, texts)])}) == 1, texts
