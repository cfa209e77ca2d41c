import math

import numpy as np
import pytest
from rail_kit import model, oval, rotation, translation

import manymesh as mm
from manymesh import rail


def renderer():
    return mm.Renderer(mm.testing.MockGL(), size=(320, 180), culling=False)


def matrix_of(instances, row):
    x, y, z, w = np.asarray(instances.rotation)[row].astype(float)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = translation(*np.asarray(instances.position)[row])
    matrix[:3, :3] = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    return matrix


def test_lines_and_arcs_join_end_to_end():
    pieces = [rail.Line(10, rise=1), rail.Arc(20, 90, rise=2), rail.Arc(5, -90)]
    track = rail.Track(mm.Scene(), pieces, start=(1, 2, 3))

    ends = [(1, 2, 3), (1, 3, 13), (21, 5, 33), (26, 5, 38)]
    assert track.position(track.joints) == pytest.approx(np.array(ends))
    half = 20 * math.sqrt(0.5)
    assert track.position(10 + 5 * math.pi) == pytest.approx([21 - half, 4, 13 + half])
    assert track.length == pytest.approx(10 + 12.5 * math.pi)


def test_an_open_track_runs_on_straight_and_a_closed_one_wraps():
    bend = rail.Track(mm.Scene(), [rail.Arc(10, 90, rise=1)])
    loop = oval(mm.Scene())

    assert not bend.closed and loop.closed
    assert bend.position([-5, bend.length + 5]) == pytest.approx(
        np.array([(0, 0, -5), (15, 1, 10)])
    )
    assert loop.position(30 - 3 * loop.length) == pytest.approx(loop.position(30))


def test_the_lineside_matrix_is_upright_and_looks_ahead():
    track = rail.Track(mm.Scene(), [rail.Line(50, rise=5)], heading_degrees=30)

    expected = translation(*track.position(20)) @ rotation("y", math.radians(30))
    assert track.matrix(20) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("length", "interval", "step", "copies"),
    [
        (10, 0.5, 0.5, 20),
        (10.4, 0.6, 0.624, 17),
        (10.5, 1, 10.5 / 11, 11),
        (0.4, 3, 0.5, 1),
        (10, 0, 0.5, 20),
        (10, 4, 4, 3),
    ],
)
def test_copies_are_spaced_as_in_mtr(length, interval, step, copies):
    style = rail.RailStyle(model("rail"), interval)
    track = rail.Track(mm.Scene(), [rail.Line(length)], style)

    z = np.asarray(track.sets[style].position)[:, 2]
    assert z == pytest.approx((np.arange(copies) + 0.5) * step)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_copy_follows_its_chord_with_mtrs_offset_and_roll(reverse):
    style = rail.RailStyle(model("rail"), 2, y_offset=0.25, reverse=reverse)
    arc = rail.Arc(30, -70, rise=3)
    track = rail.Track(mm.Scene(), [arc], style, start=(7, 0, 3), heading_degrees=20)

    a, b = track.position(np.array([5, 6]) * 2 * arc.length / round(arc.length))
    x, y, z = (a - b) if reverse else (b - a)
    expected = (
        translation(*(a + b) / 2)
        @ translation(0, 0.25, 0)
        @ rotation("y", math.atan2(x, z))
        @ rotation("x", -math.atan2(y, math.hypot(x, z)))
        @ rotation("z", math.radians(math.fmod(a[0] * a[2], 10) / 100))
    )
    assert matrix_of(track.sets[style], 5) == pytest.approx(expected, abs=1e-5)


def test_fitted_copies_cover_their_piece_exactly():
    style = rail.RailStyle(model("rail"), 4, fit=True)
    instances = rail.Track(mm.Scene(), [rail.Line(12, rise=5)], style).sets[style]

    assert (np.asarray(instances.scale)[:, 2] * 4).sum() == pytest.approx(13)


def test_pieces_choose_their_own_styles_and_light():
    rails, wires = rail.RailStyle(model("rail"), 1), rail.RailStyle(model("wire"), 5)
    pieces = [rail.Line(10), rail.Line(5, styles=[rails], light=(12, 0))]

    def lamp(points):
        return np.column_stack([15 - np.floor(points[:, 2]), np.full(len(points), 15)])

    track = rail.Track(mm.Scene(), pieces, [rails, wires], light=lamp)

    assert len(track.sets[wires]) == 2
    expected = [[15 - z, 15] for z in range(10)] + [[12, 0]] * 5
    assert np.asarray(track.sets[rails].light).tolist() == expected


@pytest.fixture
def long_line():
    scene, style, drawing = mm.Scene(), rail.RailStyle(model("rail"), 1), renderer()
    track = rail.Track(scene, [rail.Line(100)] * 100, style)
    record_bytes = drawing.render(scene).uploaded_bytes / 10_000
    assert record_bytes > 0 and drawing.render(scene).uploaded_bytes == 0
    return track, lambda: drawing.render(scene), record_bytes


def test_editing_one_stretch_uploads_only_that_stretch(long_line):
    track, render, record_bytes = long_line

    track.edit(40, light=(15, 0))

    assert 0 < render().uploaded_bytes <= 100 * (record_bytes + 4)  # Their light differs now.
    light = np.asarray(next(iter(track.sets.values())).light)
    assert np.flatnonzero(light[:, 0] == 15).tolist() == list(range(4000, 4100))


def test_a_hump_that_rejoins_the_line_leaves_the_rest_alone(long_line):
    track, render, record_bytes = long_line

    track.replace(40, [rail.Line(50, rise=2), rail.Line(50, rise=-2)])

    stats = render()
    assert 0 < stats.uploaded_bytes <= 100 * (record_bytes + 16)  # And their rotation.
    assert stats.instances_drawn == 10_000
    assert track.position(4050) == pytest.approx([0, 2, 4050])


def test_an_edit_that_moves_later_pieces_lays_them_again(long_line):
    track, render, _ = long_line

    track.edit(98, rise=3, length=50)

    assert render().instances_drawn == 9950
    position = np.asarray(next(iter(track.sets.values())).position)
    assert position[position[:, 2] > 9850, 1] == pytest.approx([3] * 100)


def test_a_stretch_can_change_style_and_the_track_can_be_removed(long_line):
    track, render, _ = long_line
    bridge = rail.RailStyle(model("bridge"), 10)

    track.edit(-1, styles=[bridge])
    assert render().instances_drawn == 9900 + 10
    track.remove()
    assert render().instances_drawn == 0


def test_tracks_share_a_styles_draw_and_leave_one_by_one():
    scene, style, drawing = mm.Scene(), rail.RailStyle(model("rail"), 1), renderer()
    tracks = [rail.Track(scene, [rail.Line(10)], style, start=(x, 0, 0)) for x in range(3)]
    assert drawing.render(scene).draw_calls == 1

    tracks[1].remove()

    assert sorted(np.asarray(tracks[0].sets[style].position)[:, 0]) == [0] * 10 + [2] * 10


def test_a_bad_edit_changes_nothing(long_line):
    track, render, _ = long_line
    pieces = track.pieces

    with pytest.raises(ValueError, match="0 to 15"):
        track.replace(slice(3, 5), [rail.Line(7), rail.Line(9, light=(99, 0))])
    with pytest.raises(ValueError, match="no field 'radius'"):
        track.edit(3, radius=5)
    with pytest.raises(IndexError, match="has 100"):
        track.edit(100, rise=1)
    with pytest.raises(ValueError, match="one or more"):
        track.replace(slice(None), [])

    assert track.pieces == pieces and track.length == 10_000
    assert render().uploaded_bytes == 0


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: rail.Line(0), "length must be above 0"),
        (lambda: rail.Line(5, rise=math.nan), "rise must be finite"),
        (lambda: rail.Arc(-3, 90), "radius must be above 0"),
        (lambda: rail.Arc(3, 0), "use a Line"),
        (lambda: rail.Line(5, styles=[model("rail")]), "RailStyle"),
        (lambda: rail.Track(mm.Scene(up="z"), [rail.Line(5)]), "up="),
        (lambda: oval(mm.Scene(), rail.RailStyle(model("rail"), 1e-7)), "limit"),
    ],
)
def test_bad_values_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
