"""Cuts: their checks, their way through files, and what they do to picks and selections."""

import numpy as np
import pytest
from drawn import Rig, cube, has_module, pane

import manymesh as mm
from manymesh.scene.cuts import Plane, box_left
from manymesh.wire.archive import read_archive, write_archive

EVERYWHERE = [(-1e5, -1e5), (1e5, -1e5), (1e5, 1e5), (-1e5, 1e5)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((0, 0, 0), (0, 0, 0)), "normal cannot be zero"),
        (((0, 0), (0, 0, 1)), "point must be three finite numbers"),
        (((0, 0, np.nan), (0, 0, 1)), "point must be three finite numbers"),
        (((0, 0, 0), "x"), "normal must be three finite numbers"),
        (((0, 0, 0), (0, 0, 1), "no"), "give True or False"),
    ],
)
def test_a_bad_cut_is_refused(arguments, message):
    scene = mm.Scene()
    with pytest.raises(ValueError, match=message):
        scene.cut(*arguments)
    assert scene.cuts == ()


def test_six_cuts_are_kept_changed_removed_and_saved():
    scene = mm.Scene()
    cuts = [scene.cut((n, 0, 0), (0, 3, 4), whole=n == 2) for n in range(6)]
    with pytest.raises(ValueError, match="at most 6 cuts"):
        scene.cut((0, 0, 0), (1, 0, 0))
    with pytest.raises(ValueError, match="cannot be zero"):
        cuts[1].normal = 0, 0, 0
    cuts[1].point = 1e9 + 0.1, 0, 0
    for each in cuts[0], *cuts[3:]:
        scene.remove(each)
    loaded = read_archive(write_archive(scene, "a.mmscene").data, "a.mmscene")
    assert [(each.point, each.normal, each.whole) for each in loaded.cuts] == [
        ((1e9 + 0.1, 0, 0), (0, 0.6, 0.8), False),
        ((2, 0, 0), (0, 0.6, 0.8), True),
    ]


def test_only_a_cut_scene_holds_the_code_and_a_move_compiles_nothing():
    rig = Rig(eye=(0, 0, 20))
    rig.scene.add(cube())
    rig.scene.add(pane())

    def held():
        rig.frame()
        modules = "cut/surface", "cut/solid", "cut/whole"
        return sorted([has_module(each.draw, name) for name in modules] for each in rig.shown)

    assert not np.any(held())
    cut = rig.scene.cut((0, 0, 0), (1, 0, 0))
    assert held() == [[True, False, False], [True, True, False]]  # Only the cube is closed.
    cut.point = 0.1, 0, 0
    assert rig.renderer.needs_frame(rig.scene)
    assert rig.frame().uploaded_bytes == 0
    assert "compileShader" not in {call.name for call in rig.gl.calls}
    cut.whole = True
    assert held() == [[False, False, True]] * 2
    rig.scene.remove(cut)
    assert not np.any(held())


@pytest.mark.parametrize("kind", ["cubes", "spheres"])
def test_a_pick_meets_the_cap_or_goes_past(kind):
    rig, position = Rig(eye=(0, 0, 20)), [(0, 0, 4), (0, 0, 0)]
    if kind == "cubes":
        rig.scene.add(cube(), position=position, scale=2)
    else:
        rig.scene.add_points(position, radius=1)
    cut = rig.scene.cut((0, 0, 0), (0, 0, 1))
    for z, whole, wanted in (4.5, False, (0, 4.5)), (2, False, (1, 1)), (3.9, True, (1, 1)):
        cut.point, cut.whole = (0, 0, z), whole
        rig.frame()
        hit = rig.renderer.pick(320, 180)
        assert (hit.index, hit.point[2]) == pytest.approx(wanted, abs=1e-12)
    cut.point = 0, 0, -2
    rig.frame()
    assert rig.renderer.pick(320, 180) is None


def test_a_selection_leaves_out_what_is_cut_away():
    rig = Rig(eye=(0, 0, 20))
    points = rig.scene.add_points([(-1, 0, 0), (0, 0, 0), (1, 0, 0), (0, 1, 0)])
    rig.scene.cut((0, 0, 0), (1, 0, 0))
    rig.scene.cut((0, 0.5, 0), (0, 1, 0), whole=True)
    rig.frame()
    rig.renderer.select(EVERYWHERE)
    assert points.selected.tolist() == [True, True, False, False]


def test_the_axes_box_is_what_the_cuts_leave():
    box = np.array([(0.0, 0, 0), (10, 10, 10)])
    planes = [Plane.of((4, 0, 0), (1, 1, 0)), Plane.of((0, 0, 3), (0, 0, -1))]
    assert box_left(planes, box) == pytest.approx(np.array([(0, 0, 3), (4, 4, 10)]))
    assert (box_left([Plane.of((-1, 0, 0), (1, 0, 0))], box) == box).all()
    rig = Rig(eye=(30, 25, 40))
    rig.scene.add_points(box)
    rig.scene.axes()

    def numbers():
        rig.frame()
        axes, _, _ = rig.renderer._stages.layer.guides._laid_out
        texts = (text for each in axes for text in getattr(each, "strings", ()))
        return max(float(text) for text in texts if text[0].isdigit())

    assert numbers() == 10
    rig.scene.cut((4, 0, 0), (1, 1, 1))
    assert numbers() == 4


@pytest.mark.parametrize(
    ("whole", "gone"), [(False, [False, False, True]), (True, [False, True, True])]
)
def test_explain_says_that_an_instance_is_cut_away(whole, gone):
    rig, at = Rig(eye=(0, 0, 20)), [(-0.2, 0, 0), (0.4, 0, 0), (0.6, 0, 0)]
    sets = rig.scene.add(cube(), position=at), rig.scene.add_points(at, radius=0.5)
    line = rig.scene.add_lines([[(1, 0, 0), (2, 0, 0)], [(-1, 1, 0), (1, 1, 0), (2, 1, 0)]])
    rig.scene.cut((0, 0, 0), (1, 0, 0), whole)
    rig.frame()
    for instances in sets:
        reports = [rig.renderer.explain(instances, each) for each in instances.ids]
        assert [each.parts[0].reason == "cut away" for each in reports] == gone
        assert [not each.drawn for each in reports] == gone
    assert [rig.renderer.explain(line, each).drawn for each in line.ids] == [False, True]
