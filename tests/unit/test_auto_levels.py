"""Automatic levels of detail: which sets get them, how wrong they are, and where they are used."""

import sys
from itertools import groupby

import numpy as np
import pytest
from drawn import Rig, cube
from level_kit import ball, distances, sheet
from wire_kit import Wire, saved_and_loaded

import manymesh as mm
from manymesh.formats import machine
from manymesh.formats.steps import result_of
from manymesh.model.clips import Clip, Clips, SkinnedMesh
from manymesh.model.joining import joined
from manymesh.model.rig import Link
from manymesh.model.rig import Rig as RobotRig
from manymesh.render import stages
from manymesh.render.drafts.rough import _facing, rough_steps
from manymesh.render.levels import chain, maker
from manymesh.render.levels.simplifier import simplifier
from manymesh.testing import MockGL

BALL = ball(bumps=0.15)
FULL = len(BALL.indices)
FOCAL_PX = 180 / np.tan(np.radians(25))


def levels_of(mesh, reads_uvs=False):
    with simplifier() as running:
        steps = chain.chain_of(running, mesh, chain.Needs(reads_uvs))
        try:
            while True:
                assert next(steps) <= chain._PIECE_TRIANGLES
        except StopIteration as done:
            return done.value


def avenue(count=200):
    """From just before the camera at z = 50 into the distance."""
    return np.column_stack(
        [np.arange(count) % 2 * 4 - 2, np.zeros(count), 40 - 4 * np.arange(count)]
    )


def settled(rig):
    while rig.frame() and rig.renderer.needs_frame(rig.scene):
        pass
    return rig.frame()


def triangles_by_serial(rig):
    return {n: each.draw.count // 3 for each in rig.shown for n in each.serial.tolist()}


def faceted(mesh):
    corners = np.arange(mesh.indices.size).reshape(-1, 3)
    return mm.Mesh(mesh.positions[mesh.indices].reshape(-1, 3), corners)


@pytest.mark.parametrize("mesh", [ball(), BALL, faceted(BALL)], ids=["round", "bumpy", "faceted"])
@pytest.mark.parametrize("piece_triangles", [16_384, 512])
def test_no_vertex_is_farther_from_a_level_than_its_error(mesh, piece_triangles, monkeypatch):
    monkeypatch.setattr(chain, "_PIECE_TRIANGLES", piece_triangles)
    _, *levels = levels_of(mesh)

    assert len(levels[-1].triangles) < 40
    points = np.unique(mesh.positions, axis=0)[::5]
    for triangles, error in levels[1:]:
        assert error / 8 < distances(points, mesh.positions[triangles]).max() <= error


def test_a_pole_at_the_sine_of_pi_does_not_hold_on_to_its_triangles():
    up, around = np.indices((41, 41)).reshape(2, -1) * [[np.pi / 40], [np.pi / 20]]
    points = np.column_stack([np.sin(up) * np.cos(around), np.cos(up), np.sin(up) * np.sin(around)])

    levels = levels_of(mm.Mesh(points, ball(40).indices[:, ::-1]))

    assert next(each for each in levels if len(each.triangles) <= 100).error < 0.25


def test_a_level_keeps_the_colours_and_the_uvs_of_a_flat_sheet():
    x, _, z = sheet(32).positions.T
    spot = np.hypot(x - 0.5, z - 0.5) < 0.2
    bent_uvs = np.column_stack([x + 0.1 * np.sin(6 * z), z])

    def fewest_within(error, **more):
        return min(len(t) for t, own in levels_of(sheet(32, **more), True) if own <= error)

    assert fewest_within(0.001) < 24
    assert fewest_within(0.001, colors=np.where(spot[:, None], 1.0, (0, 0, 0, 1.0))) > 100
    assert fewest_within(0.001, uvs=bent_uvs) > 48  # Two for most of its 32 rows.
    assert fewest_within(0.001, uvs=np.column_stack([x, z])) < 24


def test_no_triangle_crosses_a_seam_in_the_uvs():
    for triangles, error in levels_of(BALL, reads_uvs=True):
        assert error > 0.3 or np.ptp(BALL.uvs[triangles][..., 0], axis=1).max() < 0.75


def test_a_level_of_a_skin_keeps_the_joint_that_bends_it():
    flat = sheet(32)
    share = ((flat.positions[:, 0] - 0.4) / 0.2).clip(0, 1)
    bent = [np.eye(4)[:3], [(0, -1, 0, 0.5), (1, 0, 0, -0.5), (0, 0, 1, 0)]]
    rest = np.array([[np.eye(4)[:3]] * 2])
    baked = [Clip(np.zeros(1), rest), Clip(np.zeros(1), np.array([bent]))]
    joints = np.tile([0, 1, 0, 0], (len(share), 1))
    weights = np.column_stack([1 - share, share, 0 * share, 0 * share])
    plain = flat.positions, flat.indices, None, None, None
    skin = SkinnedMesh(*plain, joints, weights, Clips({"bend": 0}, baked))
    posed = skin.posed(1, 0)

    for triangles, error in levels_of(skin)[2:]:
        assert distances(posed[::5], posed[triangles]).max() <= error + 1e-6


def test_leaves_do_not_thin_out_while_their_tree_is_large():
    places = np.tile(np.eye(4), (1000, 1, 1))
    places[:, :3, :3] *= 0.02
    places[:, :3, 3] = np.random.default_rng(0).uniform(-1, 1, (1000, 3))

    _, half, *_ = levels_of(joined([sheet(1)] * 1000, places))

    assert half.error > 0.15  # So the tree is then about six pixels wide.


def test_each_instance_has_a_level_that_is_off_by_under_half_a_pixel():
    rig, scale = Rig(), np.where(np.arange(200) % 50 == 49, -6.0, 1)
    rig.scene.add(BALL, position=avenue(), scale=scale[:, None], attributes={"a": 0})
    rig.scene.sets[0].draw_limit = 199  # So that the draws tell serial numbers.
    stats = settled(rig)

    drawn = triangles_by_serial(rig)
    error_of = {len(triangles): error for triangles, error in levels_of(BALL)}
    errors = np.array([error_of[drawn[n]] for n in range(199)])
    errors_px = errors * (abs(scale) * FOCAL_PX / (50 - avenue()[:, 2] - abs(scale)))[:199]
    assert 0.4 < errors_px.max() < 0.5
    assert stats.triangles == sum(drawn.values()) < 200 * FULL / 8
    assert stats.instances_drawn == sum(len(each.serial) for each in rig.shown) == 199


@pytest.mark.parametrize("count", [200, 20_000])
def test_a_moving_camera_changes_levels_and_uploads_nothing(count):
    rig = Rig()
    rig.scene.add(BALL, position=np.random.default_rng(0).uniform(-1, 1, (count, 3)) * (99, 0, 99))
    triangles = {settled(rig).triangles}
    for distance in 150, 250, 5000:
        rig.scene.camera.look_at((0, 0, 0), eye=(0, 30, distance))
        stats = rig.frame()
        assert (stats.uploaded_bytes, stats.exempt_bytes) == (0, 0)
        triangles.add(stats.triangles)

    assert len(triangles) == 4
    assert stats.instances_drawn == count > stats.triangles / 40


def test_a_glossy_material_keeps_more_of_the_bumps_that_it_reflects_with():
    triangles, bumpy = [], mm.Mesh(BALL.positions, BALL.indices)
    for roughness in 0.2, 0.9:
        rig = Rig()
        rig.scene.add(bumpy, position=avenue(), material=mm.Material(roughness=roughness))
        triangles.append(settled(rig).triangles)

    assert triangles[0] > 1.5 * triangles[1]


def test_parallel_rays_give_one_level_at_any_depth():
    rig = Rig(eye=(0, 0, 80))
    rig.scene.camera.orthographic = True
    rig.scene.add(BALL, position=avenue())
    settled(rig)

    (far,) = {each.draw.count for each in rig.shown}
    rig.scene.camera.look_at((0, 0, 0), eye=(0, 0, 5))
    rig.frame()
    assert far < 3 * FULL / 4
    assert {each.draw.count for each in rig.shown} == {3 * FULL}


def test_a_shadow_is_cast_by_the_level_that_is_seen():
    rig = Rig(eye=(0, 100, 200))
    rig.scene.shadows = True
    rig.scene.add(BALL, position=np.zeros((200, 3)))
    settled(rig)
    rig.scene.light.sun_direction = 0, 1, 0
    rig.frame()

    (count,) = {draw.count for draw in rig.gl.draws if "mm_vertex" in draw.attributes}
    assert len(rig.gl.draws) > len(rig.shown)
    assert count < 3 * FULL / 4


@pytest.mark.parametrize("count", [200, 20_000])
def test_levels_follow_instances_that_move_under_a_still_camera(count):
    rig, far = Rig(), np.tile([0, 0, -2000.0], (count, 1))
    rig.gl.record = False
    balls = rig.scene.add(BALL, position=far)
    for step in range(6):
        balls.position = far + step
        assert settled(rig).triangles < count * 40
    for step in range(6):
        balls.position = np.add(far, (0, 0, 2040 if step == 5 else step))
        stats = rig.frame()

    assert stats.triangles == count * FULL


def test_levels_follow_keyframes():
    rig, far = Rig(), np.tile([0, 0, -2000.0], (200, 1))
    rig.scene.add(BALL, position=far).animate(
        position=[far, np.add(far, (0, 0, 2045))], fps=1, loop=False
    )
    assert settled(rig).triangles < 200 * 40

    rig.scene.step(1)
    assert rig.frame().triangles == 200 * FULL


def test_a_robots_links_have_the_detail_of_where_they_are():
    links = [Link("arm", -1, (0, 0, 0, 0, 0, 0, 1))]
    rig, robot = Rig(), mm.Model([mm.Part(BALL, group="arm")], rig=RobotRig([], links, []))
    fleet = rig.scene.add(robot, position=np.tile([0, 0, -2000], (200, 1)))
    assert settled(rig).triangles < 200 * 40

    fleet.link_position = [(0, 0, 45)]
    assert rig.frame().triangles == 200 * FULL


def test_each_mesh_of_a_many_mesh_set_goes_by_its_own_size():
    large = mm.Mesh(BALL.positions * 100, BALL.indices)
    rig = Rig(eye=(0, 0, 900))
    rig.scene.add([BALL, cube(), large], mesh=np.arange(300) % 3, position=np.zeros((300, 3)))
    settled(rig)

    drawn = sorted((each.draw.count // 3, each.draw.instances) for each in rig.shown)
    assert [instances for _, instances in drawn] == [100] * 3
    assert drawn[0][0] == 12 < drawn[1][0] < 40 < FULL / 4 < drawn[2][0]


@pytest.mark.parametrize("how", ["faded", "glass", "per object", "placed", "cut"])
def test_every_path_draws_levels(how):
    rig = Rig(eye=(0, 0, 900), instancing=how != "per object")
    glass = mm.Material(alpha_mode="blend", double_sided=True)
    placements = np.tile(np.eye(4), (2, 1, 1)) if how == "placed" else None
    part = mm.Part(BALL, glass if how == "glass" else mm.Material(), placements=placements)
    rig.scene.add(part, position=np.zeros((200, 3)), color="#fff8" if how == "faded" else "#fff")
    if how == "cut":
        rig.scene.cut((0, 0, 0), (0, 0, 1))

    assert 200 * 12 <= settled(rig).triangles / part.copies < 200 * 40


def test_a_pick_meets_the_real_mesh_and_explain_names_the_level():
    hits = []
    for lod in False, "auto":
        rig = Rig(eye=(0, 0, 300))
        balls = rig.scene.add(BALL, position=avenue() * (0, 0, 1), lod=lod)
        settled(rig)
        hits.append(rig.renderer.pick(320.3, 180.4))

    assert hits[0].point == hits[1].point
    report = rig.renderer.explain(balls, hits[1].id)
    (part,) = report.parts
    assert (
        part.detail == f"automatic level {report.level}: {part.mesh.primitives} of 2048 triangles"
    )
    reports = rig.renderer.explain()
    assert sum(each.instances * each.mesh.primitives for each in reports) == rig.frame().triangles


@pytest.mark.parametrize(
    "options",
    [
        {"lod": False},
        {"lod": []},
        {"lod": [(cube(), 0.001)]},
        {"material": mm.Material(vertex_hook="position.y += sin(position.x);")},
        {"position": avenue(100)},
    ],
)
def test_where_levels_are_unwanted_or_would_not_pay_there_are_none(options):
    rig = Rig(eye=(0, 0, 900))
    balls = rig.scene.add(BALL, **{"position": avenue(), **options})

    assert settled(rig).triangles == len(balls) * FULL
    assert rig.renderer._stages._maker is None


def test_a_set_gains_levels_as_it_grows_and_they_can_be_turned_off():
    rig = Rig(eye=(0, 0, 900))
    balls = rig.scene.add(BALL, position=avenue(100))
    settled(rig)
    balls.append(position=avenue(100))
    assert settled(rig).triangles < 200 * 40

    balls.auto_lod = False
    assert settled(rig).triangles == 200 * FULL
    balls.auto_lod = True
    assert rig.frame().triangles < 200 * 40


def test_levels_come_back_with_a_context_and_go_with_their_set():
    rig = Rig()
    rig.scene.remove(rig.scene.add(BALL, position=avenue()))
    balls = rig.scene.add(BALL, position=avenue())
    triangles = settled(rig).triangles
    rig.gl.lose_context(), rig.gl.restore_context()
    assert settled(rig).triangles == triangles

    rig.scene.remove(balls)
    settled(rig)
    left = rig.gl.live_objects()
    assert (left["buffer"], left["vertexarray"]) == (1, 0)  # The view's block.


def test_frames_go_on_while_levels_are_made(monkeypatch):
    monkeypatch.setattr(stages, "_LEVELS_S", 1e-4)
    rig = Rig()
    rig.scene.add(ball(), position=avenue())

    frames = [rig.frame()]
    while not frames[-1].finished:
        frames.append(rig.frame())

    assert {each.triangles for each in frames[:-1]} == {200 * FULL}
    assert frames[-1].triangles < 200 * FULL / 8
    progress = [each.progress for each in frames]
    assert progress == sorted(progress)
    assert progress[0] < 0.6 < 0.9 < progress[-2] < progress[-1] == 1


def test_the_first_draft_waits_for_no_level_and_refining_draws_nothing_until_they_come(monkeypatch):
    monkeypatch.setattr(stages, "_LEVELS_S", 1e-3)
    scene, gl = mm.Scene(), MockGL()
    scene.add(ball(), position=avenue())
    renderer = mm.Renderer(gl, draw_budget=5000)
    with monkeypatch.context() as patch:
        patch.setattr(maker, "simplifier", None)  # Using it would raise.
        assert 0 < renderer.render(scene).triangles <= 5000

    kinds = []
    while not (stats := renderer.refine()).finished:
        kinds.append(renderer.work.kind)

    assert [kind for kind, _ in groupby(kinds)] == ["nothing", "instalment"]
    assert 5000 < stats.triangles < 200 * FULL / 8


@pytest.mark.parametrize("winding", [1, -1])
def test_no_triangle_of_a_two_sided_draft_is_lit_from_behind(winding):
    rig, bumpy = Rig(), ball(100, 0.15)
    mesh = mm.Mesh(bumpy.positions, bumpy.indices[:, ::winding], bumpy.normals)
    rig.scene.add(mesh, position=[(0, 0, 0)], material=mm.Material(double_sided=True))
    rig.frame()
    (render_set,) = rig.renderer._sets.by_number.values()

    rough = result_of(rough_steps(render_set.models[0]))
    _, *rungs = (each.drawn[0].mesh for each in rough.models)

    usual = np.sign(_facing(mesh, mesh.indices).sum())
    assert len(rungs) > 5
    assert all((_facing(each, each.indices) * usual > -1e-6).all() for each in rungs)


def test_a_draft_is_finished_with_the_levels_that_were_made_meanwhile(monkeypatch):
    monkeypatch.setattr(stages, "_LEVELS_S", 1e-4)
    rig = Rig(draw_budget=200 * FULL // 30)
    rig.scene.add(ball(), position=avenue())

    while not (stats := rig.frame()).finished:
        pass

    assert stats.triangles < 200 * FULL / 8


@pytest.mark.skipif(sys.platform == "emscripten", reason="the page needs no wasmtime")
def test_without_the_simplifier_there_are_none(monkeypatch):
    monkeypatch.setitem(sys.modules, "wasmtime", None)
    machine._wasmtime_module.cache_clear()
    rig = Rig()
    rig.scene.add(ball(), position=avenue())

    assert rig.frame().triangles == 200 * FULL
    assert not rig.renderer.needs_frame(rig.scene)


def test_the_choice_is_shown_and_saved():
    wire = Wire()
    wire.scene.add(cube(), lod=False), wire.scene.add(cube())
    wire.send()

    for scene in wire.copy, saved_and_loaded(wire.scene):
        assert [each.auto_lod for each in scene.sets] == [False, True]


@pytest.mark.parametrize("lod", ["off", 3, None])
def test_other_values_of_lod_are_refused(lod):
    with pytest.raises(ValueError, match='lod takes "auto", False, or a list'):
        mm.Scene().add(cube(), lod=lod)
