"""A selection goes from a page to the process that shows the scene, and cuts go the other way."""

import json
from contextlib import closing

import numpy as np
import pytest
from live_kit import Shown

import manymesh as mm
from manymesh.live.events import read_event

RIGHT_HALF = json.dumps([[(200, 0), (400, 0), (400, 200), (200, 200)], "replace"])


@pytest.fixture
def shown():
    with closing(Shown(mm.Scene())) as shown:
        shown.scene.camera.look_at((0, 0, 0), eye=(0, 0, 20))
        yield shown


def select(shown, page, request=RIGHT_HALF):
    with page.acting() as hand:
        hand.toolbox().select(request)
    shown.sync()


def test_a_large_selection_reaches_the_process_and_its_other_pages(shown):
    position = np.random.default_rng(0).uniform(-5, 5, (600_000, 3)).astype(np.float32)
    points, heard = shown.scene.add_points(position), []
    shown.scene.on_select(lambda: heard.append(np.array(points.selected)))
    page, other = shown.open(), shown.open()
    page.gl.record = other.gl.record = False
    with other.acting() as hand:  # While its values are crossing, a selection has those that came.
        hand.toolbox().select(RIGHT_HALF)
    assert 0 < len(early := position[other.scene.sets[0].selected]) < 290_000
    assert (early[:, 0] > 0).all()
    for _ in range(10):
        shown.sync()
    heard.clear()
    points.remove(points.ids[:5])  # The page has not heard of this yet.
    select(shown, page)
    for flags in *heard, page.scene.sets[0].selected, other.scene.sets[0].selected:
        assert np.array_equal(flags, position[5:, 0] > 0)
    select(shown, other, '[[], "replace"]')
    assert (len(heard), points.selected.any(), page.scene.sets[0].selected.any()) == (2, 0, 0)


def test_a_callback_may_overrule_the_selection_time_and_again(shown):
    points = shown.scene.add_points([(-1, 0, 0), (1, 0, 0), (2, 0, 0)])
    shown.scene.on_select(lambda: setattr(points, "selected", [True, False, False]))
    page = shown.open()
    for _ in range(3):
        select(shown, page)
        assert page.scene.sets[0].selected.tolist() == [True, False, False]


def test_cuts_follow_the_process(shown):
    cut = shown.scene.cut((0, 0, 0), (1, 0, 0))
    page = shown.open()
    cut.point = 2, 0, 0
    shown.sync()
    assert [each.point for each in page.scene.cuts] == [(2, 0, 0)]
    shown.scene.remove(cut)
    shown.sync()
    assert page.scene.cuts == ()


@pytest.mark.parametrize("values", [(0, 0, "abc"), (0, 0, "a=b="), (0, -1, "AAAA"), (0, 0)])
def test_a_damaged_piece_is_refused(values):
    with pytest.raises(ValueError, match="a page cannot say"):
        read_event(json.dumps(["selected", *values]))
