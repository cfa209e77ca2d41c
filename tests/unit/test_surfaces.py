"""Surfaces: their vertices, columns and keyframes, from the call to what the shaders are given."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from drawn import Rig, cube, has_module
from surface_kit import grid, lanes_of, vertices_of
from wire_kit import Wire, saved_and_loaded

import manymesh as mm
from manymesh.render.deform import lanes
from manymesh.render.view import View
from manymesh.scene.reach import scene_reach
from manymesh.scene.scene import contents_of

FLAT, QUADS = grid(3)
X, Y = FLAT[:, 0], FLAT[:, 1]
UP = np.array([0, 0, 1.0])


def rigged(vertices=FLAT, faces=QUADS, budget=None, **fields):
    rig = Rig(eye=(0, 0, 5), upload_budget=budget)
    rig.scene.camera.orthographic = True
    return rig, rig.scene.add_surface(vertices, faces, **fields)


def drawn(rig):
    rig.frame()
    return rig.shown[0].draw


def pick(rig, *point):
    rig.frame()
    x, y, _, w = View.of(rig.scene.camera, (640, 360)).to_clip(np.array(point, float))
    return rig.renderer.pick(320 + 320 * x / w, 180 - 180 * y / w)


def tooltip(rig, hit):
    return contents_of(rig.scene).members[0].data.tooltip_at(hit, rig.scene.time)


@pytest.mark.parametrize("how", [{}, {"instancing": False}, {"color": "#fff8"}])
def test_vertices_are_assigned_or_edited_in_place_on_every_path(how):
    rig, sheet = rigged(color=how.get("color"))
    rig.renderer.instancing = how.get("instancing", True)
    assert not has_module(drawn(rig), "per_vertex/vertices")

    sheet.vertices = moved = FLAT + UP
    moved[:] = 9  # It was copied.
    assert vertices_of(drawn(rig)) == pytest.approx(FLAT + UP)
    sheet.vertices[4, 2] = 3
    sheet.vertices[:, 0] *= 2

    expected = FLAT * (2, 1, 1) + UP * np.where(np.arange(9) == 4, 3, 1)[:, None]
    assert vertices_of(drawn(rig)) == pytest.approx(expected) == sheet.vertices
    assert sheet.bounds().tolist() == [[-2, -1, 1], [2, 1, 3]] == sheet.model.bounds.tolist()
    assert pick(rig, 1, 0, 2).point == pytest.approx((1, 0, 2))
    rig.frame()
    assert not rig.renderer.needs_frame(rig.scene)


def test_one_vertex_costs_one_texel_and_a_budget_shows_only_whole_shapes():
    vertices, quads = grid(20)
    rig, sheet = rigged(vertices, quads, budget=1000)
    seen = set()
    for height in range(1, 30):
        sheet.vertices = vertices + UP * height / 30
        assert rig.frame().uploaded_bytes <= 1000
        heights = vertices_of(rig.shown[0].draw)[:, 2]
        assert np.ptp(heights) == 0
        seen.add(heights[0])
    assert len(seen) >= 4 and rig.frame().pending
    while rig.frame().pending:
        pass
    assert vertices_of(rig.shown[0].draw) == pytest.approx(sheet.vertices)

    sheet.vertices[7] = 0
    assert rig.frame().uploaded_bytes == 16
    assert vertices_of(rig.shown[0].draw) == pytest.approx(sheet.vertices)


def test_a_draft_follows_its_edits_as_the_whole_does():
    vertices, quads = grid(20)
    rig, sheet = rigged(vertices, quads, edges="red")
    rig.renderer.draw_budget = 200
    for color in (1, 0, 0, 1), (0, 0, 1, 1):
        sheet.edges, sheet.vertices = color, vertices + UP * color[2]
        assert not rig.frame().finished
        (draw, *_) = (each for each in rig.gl.draws if "mm_edge_color" in each.uniforms)
        assert np.ravel(draw.uniforms["mm_edge_color"]).tolist() == [*color]
        assert vertices_of(draw) == pytest.approx(sheet.vertices)


def test_its_uvs_are_saved():
    image = mm.Texture(pixels=np.zeros((2, 2, 3), np.uint8))
    rig, _ = rigged(uvs=FLAT[:, :2], material=mm.Material(texture=image))
    assert (saved_and_loaded(rig.scene).sets[0].model.parts[0].mesh.uvs == FLAT[:, :2]).all()
    with pytest.raises(ValueError, match=r"uvs must be shaped \(9, 2\)"):
        rigged(uvs=FLAT[:4, :2])


def test_a_view_that_fits_it_holds_all_of_its_keyframes():
    scene = mm.Scene()
    sheet = scene.add_surface(np.vstack([FLAT, 99 * UP]), QUADS)
    sheet.vertices[4, 2] = 2
    slanted = np.array([(1.0, 0, 1), UP])
    assert scene_reach(contents_of(scene), slanted).tolist() == [2, 2]
    sheet.animate(vertices=[sheet.vertices, sheet.vertices + 5 * UP])
    assert scene_reach(contents_of(scene), slanted).tolist() == [8, 7]
    assert sheet.model.bounds[:, 2].tolist() == [0, 2]


def test_it_is_culled_by_where_its_vertices_are_now():
    rig, sheet = rigged(position=(90, 0, 0))
    rig.frame()
    assert not rig.shown
    sheet.vertices = FLAT - (90, 0, 0)
    assert pick(rig, 0.5, 0.5, 0).face == 3


@pytest.mark.parametrize("start", ["there", "at the origin"])
def test_survey_coordinates_keep_their_millimetres(start):
    site = np.array([512_345.678, 5_432_109.876, 123.456])
    rig, sheet = rigged(FLAT + site * (start == "there"))
    rig.frame()
    sheet.vertices = moved = FLAT + site + np.outer(X, UP) * 0.002
    rig.scene.camera.look_at(site, eye=site + 5 * UP)

    hit = pick(rig, *site + np.array([0.5, 0.25, 0]))

    assert hit.point == pytest.approx(site + np.array([0.5, 0.25, 0.001]), abs=1e-6, rel=0)
    assert np.array_equal(sheet.vertices, moved)
    assert np.array_equal(saved_and_loaded(rig.scene).sets[0].vertices, moved)


def test_a_hit_and_its_tooltip_have_the_face_and_the_values_there():
    days = np.datetime64("2024-05-10T00") + (X * 48).astype(int)
    table = {"part": X.astype(int), "heat": 10 * X + Y, "kind": np.where(X > 0, "oak", "ash")}
    rig, sheet = rigged(data=table | {"day": days, "flow": FLAT})
    assert pick(rig, 0.75, -0.5, 0).value == 1
    sheet.color_by("heat")

    hit = pick(rig, 0.75, -0.5, 0)

    assert (hit.set, hit.index, hit.face, hit.value) == (sheet, 0, 1, pytest.approx(7))
    assert hit.weights @ FLAT[sheet.faces[1]] == pytest.approx((0.75, -0.5, 0))
    assert (hit.data["part"], hit.data["kind"]) == (1, "oak")
    assert tooltip(rig, hit).split("\n") == [
        *("face: 1", "part: 1", "heat: 7", "kind: oak"),
        *("day: 2024-05-11 12:00", "flow: 0.75, -0.5, 0"),
    ]
    sheet.color_by("part")
    assert pick(rig, 0.75, -0.5, 0).value == pytest.approx(0.75)
    sheet.tooltip = "the sheet"
    assert tooltip(rig, hit) == "the sheet"


def test_a_tooltip_rounds_a_blend_and_keeps_a_value_that_the_corners_share():
    rig, _ = rigged(data={"a": X * 0.123456789, "b": 0.123456789})
    hit = replace(pick(rig, 0.5, 0.5, 0), weights=(0.5, 0.5, 0, 0))
    assert tooltip(rig, hit).split("\n")[1:] == ["a: 0.0617284", "b: 0.123456789"]


def test_a_missing_value_takes_the_places_that_are_nearest_to_it():
    rig, sheet = rigged(data={"heat": np.where(X > 0, np.nan, Y)})
    sheet.color_by("heat")

    assert pick(rig, 0.6, 0.6, 0).value is None
    assert pick(rig, 0.4, 0.4, 0).value == pytest.approx(0)
    words = lanes_of(drawn(rig))["mm_ramped"][0][:, 0]
    assert ((words == 0) == (X > 0)).all()
    assert words.view(np.float32)[X <= 0] == pytest.approx((Y[X <= 0] + 1) / 2)


def test_a_filter_cuts_along_its_limits_for_picks_too():
    rig, sheet = rigged(data={"x": X, "kind": np.where(Y > 0, "oak", "ash")})
    sheet.filter({"x": (-0.25, None), "kind": ["ash"]})

    places = (-0.3, -0.5), (-0.2, -0.5), (0.1, 0.3), (0.1, 0.8)
    assert [bool(pick(rig, *each, 0)) for each in places] == [False, True, True, False]


def test_long_ids_keep_their_digits_on_the_bar():
    rig, sheet = rigged(data={"id": 613196570357137407 + np.arange(9, dtype=np.int64)})
    sheet.color_by("id")
    words = lanes_of(drawn(rig))["mm_ramped"][0][:, 0]
    assert words.view(np.float32) == pytest.approx(np.arange(9) / 8)


def test_keyframes_play_under_one_bar_and_are_sent_once():
    rig, sheet = rigged(data={"heat": np.zeros(9, int)})
    frames, heat = [FLAT + UP * k for k in range(3)], [X, X + 4, X * 0.5]
    sheet.animate(vertices=frames, data={"heat": heat, "new": heat}, fps=2)
    sheet.color_by("heat")

    rig.scene.seek(0.25)
    hit, (bar,) = pick(rig, 0.5, 0.25, 0), contents_of(rig.scene).keys
    assert (hit.point[2], hit.value) == pytest.approx((0.5, 2.5))
    assert (bar.vmin, bar.vmax, contents_of(rig.scene).length.end_s) == (-1, 5, 1)
    assert sheet.bounds()[:, 2].tolist() == [0, 2]
    assert sheet.data["heat"].tolist() == [0] * 9 and (sheet.data["new"] == X).all()
    rig.scene.seek(0.9), rig.frame(), rig.scene.seek(1.1)
    assert rig.frame().uploaded_bytes == 0
    assert vertices_of(rig.shown[0].draw) == pytest.approx(FLAT + UP * 0.2)

    sheet.animate()
    assert (pick(rig, 0.5, 0.25, 0).point[2], pick(rig, 0.5, 0.25, 0).value) == pytest.approx(
        (0, 0)
    )
    assert contents_of(rig.scene).length is None


def test_a_long_recording_is_streamed_and_goes_with_its_set_s_own_keyframes(monkeypatch):
    monkeypatch.setattr(lanes, "LIMIT_BYTES", 100)
    rig, sheet = rigged(budget=100)
    frames = FLAT + UP * np.arange(20)[:, None, None] / 20
    sheet.animate(vertices=frames, position=np.outer(range(20), (0.1, 0, 0)), fps=1)
    for second in 0.5, 17.25, 3.5, 9.0, 17.5:
        rig.scene.seek(second)
        while rig.frame().pending:
            assert rig.scene.stats.uploaded_bytes <= 100
        assert vertices_of(rig.shown[0].draw) == pytest.approx(FLAT + UP * second / 20)
        assert pick(rig, second / 10 + 0.5, 0.5, 0).face == 3


def test_a_child_surface_plays_and_follows_its_parent():
    rig = Rig(eye=(0, 0, 9))
    boat = rig.scene.add(cube(), position=(3, 0, -5))
    sail = rig.scene.add_surface(FLAT, QUADS, position=(0, 0, 5), parent=boat)
    sail.animate(vertices=[FLAT, FLAT + UP], fps=1)
    rig.scene.seek(0.5)
    assert pick(rig, 3.5, 0.5, 0.5).point == pytest.approx((3.5, 0.5, 0.5))


def test_a_colour_is_for_the_instances_or_for_the_vertices():
    colors = np.eye(3)[np.arange(9) % 3]
    rig, sheet = rigged(color=colors)
    sheet.color[8] = "#ffffff80"

    words = lanes_of(drawn(rig))["mm_painted"][0].view(np.uint8)
    assert (words[:8, :3] == 255 * colors[:8]).all() and words[8].tolist() == [255, 255, 255, 128]
    assert len(sheet) == 1 and rig.shown[0].blended
    sheet.color = "red"
    assert not lanes_of(drawn(rig)) and sheet.color.tolist() == [[1, 0, 0, 1]]


def state_of(sheet):
    surface = sheet._rows
    columns = {name: values.tolist() for name, values in sheet.data.items()}
    shape = sheet.vertices.tolist(), sheet.faces.tolist(), surface.vertices_at(0.01).tolist()
    scale = surface.data.scale and surface.data.scale.steps().edges.tolist()
    return shape, sheet.color.tolist(), sheet.edges, columns, scale, surface.data.filter


def test_it_crosses_whole_and_then_only_its_edits():
    vertices, quads = grid(30)
    wire = Wire()
    sheet = wire.scene.add_surface(vertices, quads, data={"heat": vertices[:, 0]}, edges="red")
    edits = [
        lambda: sheet.vertices.__setitem__(5, (7, 8, 9)),
        lambda: setattr(sheet, "color", abs(vertices)),
        lambda: sheet.color.__setitem__(3, "blue"),
        lambda: sheet.animate(vertices=[vertices, -vertices], data={"kind": [["a"] * 900] * 2}),
        lambda: (sheet.color_by("kind"), sheet.filter({"heat": (0, 1)})),
        lambda: sheet.data.pop("kind"),
        lambda: (setattr(sheet, "color", "gold"), setattr(sheet, "edges", False)),
        sheet.animate,
    ]
    assert wire.send() < 900 * (24 + 16 + 8) + 2000
    for number, edit in enumerate(edits):
        edit()
        assert wire.send() < 600 or number in (1, 2, 3, 5)
        copies = saved_and_loaded(wire.scene), pickle.loads(pickle.dumps(wire.scene)), wire.copy
        assert [state_of(each.sets[0]) for each in copies] == [state_of(sheet)] * 3


def test_a_copy_of_a_scene_has_a_surface_of_its_own():
    rig, sheet = rigged()
    other = Rig(None, copy.deepcopy(rig.scene))
    other.frame()
    other.scene.sets[0].vertices = FLAT + UP
    assert vertices_of(drawn(other)) == pytest.approx(FLAT + UP)
    assert (sheet.vertices == FLAT).all()


def test_its_tables_come_back_with_the_context_and_go_with_the_set():
    rig, sheet = rigged(data={"heat": X}, edges=True)
    sheet.color_by("heat")
    sheet.vertices = FLAT + UP
    rig.frame(), rig.gl.lose_context(), rig.gl.restore_context()
    tables = [each for name, each in drawn(rig).textures.items() if name.startswith("mm_")]
    assert vertices_of(rig.shown[0].draw) == pytest.approx(FLAT + UP) and len(tables) == 4
    before = rig.gl.texture_memory

    rig.scene.remove(sheet), rig.frame(), rig.frame()

    assert before - rig.gl.texture_memory >= 2048 * (16 + 16 + 4 + 4)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: setattr(s, "vertices", FLAT[:4]), "has 4 rows, but the surface has 9"),
        (lambda s: setattr(s, "vertices", FLAT * np.nan), "vertices row 0"),
        (lambda s: setattr(s, "color", ["red", "blue"]), "one for each of 9 vertices"),
        (lambda s: setattr(s, "edges", "nope"), "not a CSS colour"),
        (lambda s: setattr(s, "data", {"a": [1, 2, 3, 4]}), "4 rows for 9 vertices"),
        (lambda s: s.update(s.ids, vertices=FLAT), "assign surface.vertices"),
        (lambda s: s.append(data={"a": 1}), "assign surface.data"),
        (lambda s: s.animate(vertices=FLAT), r"shaped \(keyframes, 9, 3\)"),
        (lambda s: s.animate(vertices=[FLAT, FLAT * np.nan]), "keyframe 1: vertices row 0"),
        (lambda s: s.animate(data={"a": X}), r"shaped \(keyframes, 9\)"),
        (lambda s: s.animate(data=[X, X]), "go in a dict"),
        (lambda s: s.animate(vertices=[FLAT], data={"a": [X, X]}), "same number of keyframes"),
        (lambda s: s.animate(vertices=[FLAT], scale=[1, 2]), "has 1 keyframes"),
        (lambda s: s.animate(vertices=[FLAT] * 2, times=[0, 1, 2]), "has 2 keyframes"),
        (lambda s: s.animate(vertices=[FLAT] * 2, fps=0), "fps must be"),
        (lambda s: s.animate(heat=[X, X]), r"data=\{'heat': frames\}"),
    ],
)
def test_a_bad_edit_says_why_and_changes_nothing(edit, message):
    _, sheet = rigged(data={"heat": X})
    sheet.animate(vertices=[FLAT, FLAT + UP])
    before = state_of(sheet)
    with pytest.raises((ValueError, TypeError), match=message):
        edit(sheet)
    assert state_of(sheet) == before


@pytest.mark.parametrize(
    ("faces", "message"),
    [
        ([0, 1, 2], r"\(F, 3\) for triangles, or \(F, 4\)"),
        ([(0, 1, 2.5)], "must be integers"),
        ([(0, 1, 2), (0, 1, 2, 3)], "rows of different lengths"),
        ([(0, 1, 2), (7, 8, 9)], "row 1 is .* numbered from 0 to 8"),
    ],
)
def test_bad_faces_are_refused(faces, message):
    with pytest.raises((ValueError, IndexError), match=message):
        (scene := mm.Scene()).add_surface(FLAT, faces)
    assert not scene.sets


def test_the_two_traps_point_to_add_surface():
    scene, mesh = mm.Scene(), mm.Mesh(FLAT, QUADS[:, :3])
    for name in "positions", "vertices":
        with pytest.raises(AttributeError, match="add_surface"):
            setattr(mesh, name, FLAT + UP)
    vertices, quads = grid(12)
    with pytest.raises(ValueError, match=r"121 faces.*add_surface"):
        scene.add(mm.Mesh(vertices, quads[:, :3]), color=np.ones((121, 3)))
    for call in scene.add, scene.draw:
        with pytest.raises(ValueError, match=r"9 vertices.*add_surface"):
            call(mesh, color=abs(FLAT), position=UP)

    assert (mesh.positions == FLAT).all() and not scene.sets
    assert len(scene.add(mesh, color=abs(FLAT), position=FLAT)) == 9
    assert len(scene.add(mesh, color=["red", "blue"])) == 2
