"""A camera that was not placed fits what is there, to 80 to 95% of the tighter side."""

import itertools

import numpy as np
import pytest
from drawn import Rig, cube

import manymesh as mm
from manymesh.render.view import View
from manymesh.scene import reach
from manymesh.scene.scene import contents_of

RNG = np.random.default_rng(0)
SHELL = (lambda each: each / np.linalg.norm(each, axis=1, keepdims=True))(
    RNG.normal(size=(3000, 3))
)
CORNERS = np.array([*itertools.product((-0.5, 0.5), repeat=3)])
TURNS = np.linspace(0, 20, 400)
HELIX = np.column_stack([np.cos(TURNS), TURNS / 4, np.sin(TURNS)])
FLAT = RNG.uniform(0, 1, (2000, 3)) * (300, 0, 100) + (5e5, 40, 5e6)
SIZES = (960, 540), (390, 760), (760, 300)


def ball_mesh():
    return mm.Mesh(SHELL, np.arange(len(SHELL)).reshape(-1, 3))


def turned_boxes(scene):
    boxes = scene.add(cube(), position=SHELL[:5] * 2, direction=SHELL[5:10], scale=(1, 1, 4))
    return np.concatenate([CORNERS @ each[:3, :3].T + each[:3, 3] for each in boxes.matrix[:]])


def placed_copies(scene):
    placements = np.tile(np.eye(4), (2, 1, 1))
    placements[1, :3, 3] = 3, 1, 0
    scene.add(mm.Model([mm.Part(ball_mesh(), placements=placements)]))
    return np.vstack([SHELL, SHELL + placements[1, :3, 3]])


# Each adds something, and gives points all over its outside.
SUBJECTS = {
    "a ball of points": lambda s: s.add_points(SHELL) and SHELL,
    "a tiny ball": lambda s: s.add_points(SHELL * 1e-9) and SHELL * 1e-9,
    "a sphere": lambda s: s.add_points([(1, 2, 3)], radius=2) and SHELL * 2 + (1, 2, 3),
    "a round mesh": lambda s: s.add(ball_mesh(), scale=3) and SHELL * 3,
    "a box": lambda s: s.add(cube()) and CORNERS,
    "a tower": lambda s: s.add(cube(), scale=(1, 30, 1)) and CORNERS * (1, 30, 1),
    "turned boxes": turned_boxes,
    "placed copies": placed_copies,
    "a line": lambda s: s.add_lines(np.vstack([HELIX, [np.nan] * 3])) and HELIX,
    "a survey": lambda s: s.add_points(FLAT) and FLAT,
    "a queued ball": lambda s: s.draw(ball_mesh(), position=(4, 0, 0)) or np.add(SHELL, (4, 0, 0)),
    "the visible half": lambda s: (
        s.add_points(np.vstack([SHELL, SHELL + 9]), visible=np.arange(6000) < 3000) and SHELL
    ),
}


def span_px(rig, points):
    """The least and the greatest x and y on the canvas."""
    size = rig.renderer.size
    clip = View.of(rig.scene.camera, size).to_clip(np.asarray(points, float))
    assert (abs(clip[:, 2]) <= clip[:, 3]).all()
    xy = (clip[:, :2] / clip[:, 3:] * (0.5, -0.5) + 0.5) * size
    return xy.min(axis=0), xy.max(axis=0)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_it_fills_the_tighter_side_and_is_in_the_middle(subject):
    for size, orthographic in itertools.product(SIZES, (False, True)):
        rig = Rig(None, mm.Scene(), size=size)
        rig.scene.camera.orthographic = orthographic
        points = SUBJECTS[subject](rig.scene)
        rig.frame()
        low, high = span_px(rig, points)

        assert 0.87 < ((high - low) / size).max() < 0.905
        assert (low + high) / 2 / size == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("size", SIZES)
def test_a_key_takes_its_room_from_the_scene(size):
    rig = Rig(None, mm.Scene(), size=size)
    rig.scene.add_points(SHELL, data={"n": SHELL[:, 0]}).color_by("n")
    rig.frame()
    ((key_x, *_),), (low, high) = rig.renderer._frame.covered, span_px(rig, SHELL)

    assert 0.87 < ((high - low) / (key_x, size[1])).max() < 0.905
    assert (low + high) / 2 / (key_x, size[1]) == pytest.approx(0.5, abs=0.02)


def test_what_is_cut_away_takes_no_room():
    rig = Rig(None, mm.Scene(), size=(500, 500))
    rig.scene.add(cube(), scale=(10, 1, 1))
    rig.scene.cut((-4, 0, 0), (1, 0, 0))
    rig.frame()
    low, high = span_px(rig, CORNERS - (4.5, 0, 0))
    assert (high - low).max() == pytest.approx(450, abs=1)


def test_a_program_that_moves_the_camera_starts_from_the_same_view():
    rig, scene = Rig(None, mm.Scene(), size=(960, 540)), mm.Scene()
    for each in rig.scene, scene:
        each.add_points(SHELL)
    rig.frame(), scene.camera.zoom(1)
    assert scene.camera.eye == pytest.approx(rig.scene.camera.eye)


def test_a_line_along_the_view_or_a_lone_point_stays_in_front_of_the_eye():
    for points in [(0, 0, -5), (0, 0, 5)], [(7, 7, 7)]:
        rig = Rig(None, mm.Scene())
        rig.scene.add_points(points)
        rig.scene.camera.view("front")
        assert rig.frame().instances_drawn == len(points)


def test_a_large_set_is_sampled_with_its_strays_and_its_giants(monkeypatch):
    measured, copies_reach = [], reach._copies_reach
    monkeypatch.setattr(reach, "_MOST_PRODUCTS", 9 * 4096)
    monkeypatch.setattr(
        reach,
        "_copies_reach",
        lambda *given: measured.append(len(given[0])) or copies_reach(*given),
    )
    position, radius = np.tile(SHELL, (40, 1)), np.full(120_000, 0.001)
    position[77_777], position[33_331], radius[101_001] = (2, 2, 0), (-3, 0, 0), 2
    scene = mm.Scene()
    scene.add_points(position, radius=radius)
    directions = SHELL[:9]
    exact = (position @ directions.T + radius[:, None]).max(axis=0)

    assert reach.scene_reach(contents_of(scene), directions) == pytest.approx(exact, abs=0.01)
    assert measured[0] < 9000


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
