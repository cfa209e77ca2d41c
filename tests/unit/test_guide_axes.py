"""Axes, the grid and the scale bar, which measure the scene."""

import numpy as np
import pytest
from guide_kit import SIZE

from manymesh.render.guides.ticks import round_step, written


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


def test_in_perspective_a_narrow_canvas_holds_every_title(chart):
    chart.renderer.size = 320, 420
    chart.block.scale = (2e5, 1e5, 6e4)
    chart.scene.axes(("East (m)", "North (m)", "Up (m)"))
    papers = [each for each in chart.boxes() if each.radius == 3]
    ends = [each.pose.tx + each.pose.a * each.rect[0] * side for each in papers for side in (1, -1)]

    assert {"East (m)", "North (m)", "Up (m)"} <= {*chart.said()}
    assert min(ends) > 0 and max(ends) < 320


def test_axes_have_the_ticks_that_they_were_given(chart):
    chart.plan()
    chart.scene.axes(ticks=([0, 33, 101, 150], {20: "low", 40: "high"}, None))
    words = {text: (x, y) for text, x, y in chart.words()}

    assert [*words] == ["0", "33", "101", "x", "low", "high", "y"]
    x, y = chart.on_canvas((33, 40, 0))[0]
    assert (words["33"][0], words["high"][1]) == pytest.approx((x, y))
    chart.scene.axes(ticks=np.array([10, 20, 30]))
    assert chart.said() == ["10", "20", "30", "x", "10", "20", "30", "y"]


def test_numbers_are_evenly_spaced_at_the_far_end_of_an_axis_too(chart):
    chart.block.position = 0, 30, 10
    chart.scene.axes(ticks={"y": [], "z": []})
    for distance in range(70, 200, 6):
        chart.camera.look_at((0, 30, 10), eye=(distance, -distance * 0.6, distance * 0.5))
        texts = [each.replace("\N{MINUS SIGN}", "-") for each in chart.said() if each not in "xyz"]
        assert len(texts) > 1 and len({*np.diff([*map(float, texts)])}) == 1, texts
