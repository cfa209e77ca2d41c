"""Keyframes are blended as they were given, and may have gaps."""

import numpy as np
import pytest
from drawn import Rig, along_x, cube
from wire_kit import Wire, saved_and_loaded

import manymesh as mm

GAP = (np.nan,) * 3


def at(rig, instances, t, row=0):
    rig.scene.seek(t)
    rig.frame()
    return rig.renderer.explain(instances, instances.ids[row])


def ends(report):
    return (report.matrix @ [[0, 0], [0, 0], [0, 1], [1, 1]])[:3].T


def picked(rig, t):
    """The rows that lie under the middle of the picture's thirds."""
    rig.scene.seek(t)
    rig.frame()
    return [hit.index for x in (25, 50, 75) if (hit := rig.renderer.pick(x, 50))]


def front_rig(scene=None, **options):
    """It shows x from -2 to 2 across 100 pixels."""
    rig = Rig(scene=scene, size=(100, 100), **options)
    rig.scene.camera.look_at((0, 0, 0), eye=(0, 0, 2 / np.tan(np.radians(25))))
    return rig


@pytest.mark.parametrize("origin", [0, 5e6])
def test_a_segment_keeps_its_fixed_end_between_keyframes(origin):
    rig = Rig()
    start, end = np.array([(1, 0, 0), (0, 0, 3)]) + origin, np.array([0.0, 2, 0]) + origin
    rods = rig.scene.add_segments(start[0], end, radius=0.25)

    rods.animate(start=start, fps=1)
    assert ends(at(rig, rods, 0.5)) - origin == pytest.approx(
        np.array([(0.5, 0, 1.5), (0, 2, 0)]), abs=1e-5
    )
    rods.end = np.add(end, (7, 0, 0))
    assert ends(at(rig, rods, 0.5))[1] - origin == pytest.approx([7, 2, 0], abs=1e-5)

    rods.animate(end=start[::-1] + 1, radius=[1, 3], fps=1)
    report = at(rig, rods, 0.25)
    assert ends(report) - origin == pytest.approx(np.array([(1, 0, 0), (1.25, 1, 3.25)]), abs=1e-5)
    assert np.linalg.norm(report.matrix[:3, :2], axis=0) == pytest.approx(1.5)
    low, high = rods.bounds() - origin
    assert (low <= (1, 0, 0)).all() and (high >= (2, 1, 4)).all()


def test_an_arrow_shrinks_rather_than_swings_and_is_picked_so():
    rig = front_rig()
    arrows = rig.scene.add_arrows((0, 0, 0), (2, 0, 0), thickness=3)
    arrows.animate(vector=[(2, 0, 0), (-2, 0, 0)], fps=1)

    tips = [ends(at(rig, arrows, t))[1] for t in (0.25, 0.5, 0.875)]

    assert tips == pytest.approx(np.array([(1, 0, 0), (0, 0, 0), (-1.5, 0, 0)]), abs=1e-6)
    assert rig.renderer.pick(25, 50) and not rig.renderer.pick(75, 50)
    assert picked(rig, 0.5) == []


@pytest.mark.parametrize(
    ("second", "halfway"), [((0, 5, 0), (0.5**0.5, 0.5**0.5, 0)), ((-1, 0, 0), (0, 0, 1))]
)
def test_a_direction_turns_the_short_way(second, halfway):
    rig = Rig()
    cubes = rig.scene.add(cube())
    cubes.animate(direction=[(2, 0, 0), second], fps=1)

    assert at(rig, cubes, 0.5).matrix[:3, 2] == pytest.approx(halfway, abs=1e-6)


def late_and_early():
    """Instance 0 starts late, 1 has a gap, 2 ends early, and 3 is never there."""
    position = np.array([along_x([-1, 0, 1, 9])] * 4, float)
    position[0, 0] = position[2:, 2] = position[:, 3] = position[1, 1, 1] = np.nan
    return position


@pytest.mark.parametrize("options", [{}, {"instancing": False}])
@pytest.mark.parametrize("color", ["white", "#fff8"])
def test_an_instance_is_absent_from_a_keyframe_with_a_nan_position(options, color):
    wire, position = Wire(), late_and_early()
    cubes = wire.scene.add(cube(), position=np.zeros((4, 3)), scale=0.3, color=color)
    rotation = np.where(np.isnan(position).any(axis=2)[..., None], np.nan, (0, 0, 0, 1))
    cubes.animate(position=position, rotation=rotation, fps=1, loop=False)
    wire.send()

    for scene in wire.scene, wire.copy, saved_and_loaded(wire.scene):
        rig = front_rig(scene, **options)
        shown = [picked(rig, t) for t in (0, 0.9, 1, 1.9, 2, 9)]
        assert shown == [[1, 2], [1, 2], [0, 2], [0, 2], [0, 1], [0, 1]]
        assert not at(rig, scene.sets[0], 1.5, row=1).drawn
        assert abs(scene.bounds()).max() < 1.3
    assert np.isnan(position).any()


def test_a_track_that_ends_holds_still_until_it_vanishes_and_takes_its_children_along():
    rig = front_rig()
    balls = rig.scene.add_points((0, 0, 0), radius=0.1)
    hats = rig.scene.add(cube(), position=(10, 0, 0), scale=3, parent=balls)
    assert picked(rig, 0) == [0, 0]

    balls.animate(position=[(-2, 0, 0), (-1, 0, 0), GAP, (0, 0, 0)], fps=1)

    assert at(rig, balls, 1.9).matrix[:3, 3].tolist() == [-1, 0, 0]
    assert [picked(rig, t) for t in (1.9, 2, 3)] == [[0, 0], [], [0, 0]]
    hats.visible = False
    assert not at(rig, hats, 1).drawn and at(rig, balls, 1).drawn
    balls.visible = False
    assert picked(rig, 1) == []


@pytest.mark.parametrize("kind", ["cubes", "lines"])
def test_visible_is_keyframed_in_place_of_the_field(kind):
    rig, xyz = front_rig(), along_x([-1, 0, 1])
    if kind == "cubes":
        marks = rig.scene.add(cube(), position=xyz, scale=0.3)
    else:
        marks = rig.scene.add_lines(xyz[:, None] + [(0, -1, 0), (0, 1, 0)], width_px=6)
    marks.visible = [False, True, True]
    marks.animate(visible=[[True, False, True], [False, True, True], False], fps=1, loop=False)

    assert [picked(rig, t) for t in (0.99, 1, 2)] == [[0, 2], [1, 2], []]
    assert rig.scene.bounds()[0, 0] <= -1
    marks.animate()
    assert picked(rig, 2) == [1, 2]


@pytest.mark.parametrize(
    ("keyframes", "message"),
    [
        ({"position": [GAP, GAP]}, "position is NaN in every keyframe"),
        ({"position": [GAP, (0, 0, 0)], "scale": [1, np.nan]}, "keyframe 1: scale row 0"),
        ({"position": [GAP, (np.inf, 0, 0)]}, "position row 0 is .inf"),
        ({"rotation": [(0, 0, 0, 1)], "direction": [(1, 0, 0)]}, "either direction or rotation"),
    ],
)
def test_a_nan_is_refused_anywhere_but_in_a_gap(keyframes, message):
    with pytest.raises(ValueError, match=message):
        mm.Scene().add(cube()).animate(**keyframes)
