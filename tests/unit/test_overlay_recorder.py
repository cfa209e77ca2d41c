import math

import numpy as np
import pytest

import manymesh as mm
from manymesh.scene.overlay.elements import Pose
from manymesh.scene.overlay.layer import Overlay
from manymesh.scene.overlay.recorder import StaleRecorderError


def elements(overlay):
    return [element for stratum in overlay.strata for element in stratum.elements]


def bar_after(overlay, dt, progress, name="fuel"):
    overlay.begin_frame(dt)
    overlay.recorder.bar(name, progress, 0, 0, 100)
    _, fill = elements(overlay)
    overlay.end_frame()
    return fill.rect[2] / 100


@pytest.mark.parametrize(
    "use",
    [
        lambda o: o.rect(0, 0, 1, 1),
        lambda o: o.image(mm.Texture(), 0, 0, 1, 1),
        lambda o: o.view(mm.Camera(), 0, 0, 1, 1),
        lambda o: o.text("a", 0, 0),
        lambda o: o.label("a", (0, 0, 0)),
        lambda o: o.bar("a", 0, 0, 0, 1),
        lambda o: o.stratum(),
        lambda o: o.pose().__enter__(),
        lambda o: o.scissor(0, 0, 1, 1).__enter__(),
    ],
)
def test_a_recorder_kept_past_its_frame_raises(use):
    overlay = Overlay()
    kept = overlay.recorder
    use(kept)
    overlay.end_frame()

    with pytest.raises(StaleRecorderError, match=r"read scene\.overlay again"):
        use(kept)
    assert not overlay.strata


def test_a_step_replaces_an_undrawn_step_but_keeps_calls_made_between_frames():
    overlay = Overlay()
    overlay.recorder.text("from a click handler", 0, 0)
    overlay.begin_frame(0.1)
    overlay.recorder.text("first", 0, 0)
    assert len(elements(overlay)) == 2

    overlay.begin_frame(0.1)
    overlay.recorder.text("second", 0, 0)
    assert [each.strings for each in elements(overlay)] == [("second",)]


def test_a_bar_starts_at_its_value_then_eases_at_the_same_pace_at_any_frame_rate():
    ends = []
    for frames in (3, 30):
        overlay = Overlay()
        assert bar_after(overlay, 0.1, 0.2) == pytest.approx(0.2)
        shown = [bar_after(overlay, 0.3 / frames, 1.0) for _ in range(frames)]
        assert shown == sorted(shown) and 0.2 < shown[0] < shown[-1] < 1
        assert bar_after(overlay, 0, 1.0) == pytest.approx(shown[-1])
        ends.append(shown[-1])
    assert ends[0] == pytest.approx(ends[1])


def test_a_bar_is_clamped_and_is_forgotten_once_it_is_not_drawn():
    overlay = Overlay()
    assert bar_after(overlay, 0.01, 7) == 1
    assert bar_after(overlay, 0.01, -1, name="other") == 0
    assert bar_after(overlay, 0.01, 0.5) == 0.5


def test_poses_nest_and_unwind_on_an_exception():
    overlay = Overlay()
    o = overlay.recorder
    with pytest.raises(KeyError), o.pose((10, 0), scale=2), o.scissor(0, 0, 5, 5):
        with o.pose((1, 1), rotate_rad=math.pi / 2):
            o.rect(0, 0, 1, 1)
        with o.pose(matrix=[[1, 0.5, 3], [0, 1, 4]]):
            o.rect(0, 0, 1, 1)
        raise KeyError
    o.rect(0, 0, 1, 1)

    turned, sheared, after = elements(overlay)
    assert turned.pose == pytest.approx(Pose(0, 2, -2, 0, 12, 2))
    assert sheared.pose == Pose(2, 0, 1, 2, 16, 8)
    assert (after.pose, after.scissors) == (Pose(), ())


def test_labels_copy_their_positions():
    overlay, xyz = Overlay(), np.zeros((2, 3))
    overlay.recorder.label(np.array([7, 8]), xyz)
    xyz += 1

    (labels,) = elements(overlay)
    assert labels.strings == ["7", "8"] and not labels.world.any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda o: o.rect(0, math.nan, 1, 1), "y is nan"),
        (lambda o: o.rect(0, 0, -1, 1), "width is -1"),
        (lambda o: o.rect(0, 0, 1, 1, (255, 0, 0)), "divide bytes by 255"),
        (lambda o: o.bar("a", "half", 0, 0, 9), "progress is 'half'"),
        (lambda o: o.bar("a", 1, 0, 0, 9, color="#12"), "not a CSS colour"),
        (lambda o: o.text("a", 0, 0, align="middle"), "choose from top-left"),
        (lambda o: o.label(["a"], np.zeros((2, 3))), "1 texts for 2 positions"),
        (lambda o: o.label("a", [[0, 0, 0], [0, math.inf, 0]]), "position row 1"),
        (lambda o: o.label("a", (1, 2)), r"shaped \(2,\)"),
        (lambda o: o.image("logo.png", 0, 0, 1, 1), "mm.load_texture"),
        (lambda o: o.view((0, 0, 0), 0, 0, 1, 1), "mm.Camera"),
        (lambda o: o.pose(matrix=np.eye(3)).__enter__(), "matrix is"),
    ],
)
def test_a_bad_call_says_why_and_records_nothing(call, message):
    overlay = Overlay()
    with pytest.raises(ValueError, match=message):
        call(overlay.recorder)
    assert not overlay.strata


def test_only_one_stratum_can_blur():
    o = Overlay().recorder
    o.stratum(blur=4)
    o.stratum()
    with pytest.raises(ValueError, match="only one stratum"):
        o.stratum(blur=4)
