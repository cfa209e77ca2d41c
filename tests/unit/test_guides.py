"""What all guides share: their ink, text size, replacing, saving and bad arguments."""

import itertools

import numpy as np
import pytest
from drawn import Rig, cube
from guide_kit import with_everything
from wire_kit import saved_and_loaded

import manymesh as mm
from manymesh.scene.overlay.elements import Texts
from manymesh.scene.scene import contents_of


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
