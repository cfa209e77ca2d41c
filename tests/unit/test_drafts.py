"""The draw budget on MockGL: what reaches WebGL in each frame, and in all of them together."""

from itertools import count

import numpy as np
import pytest
from draft_scenes import KINDS, box, boxes, build, hills, lines, one_mesh, terrain
from drawn import sent, shown

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.render.drafts import rationing, rough, survey
from manymesh.render.frame import Allowance

COUNT = 6000
EYE = (2.2, 1.7, 2.6)


def of_meshes(draws):
    return [each for each in draws if "mm_eye_high" in each.uniforms]


class Viewer:
    def __init__(self, scene, **options):
        self.scene, self.gl = scene, mm.testing.MockGL()
        self.renderer = mm.Renderer(self.gl, **options)

    def frame(self, dt=0.0):
        self.gl.clear_log()
        self.scene.step(dt)
        stats = self.renderer.render(self.scene)
        assert sent(self.gl.draws) <= (self.renderer.draw_budget or np.inf)
        return stats

    def finish(self):
        """The meshes' draws in all the frames that it takes."""
        draws, progress = [], [0.0]
        while progress[-1] < 1:
            assert len(progress) < 500 and self.renderer.needs_frame(self.scene)
            stats = self.frame()
            assert stats.finished == (stats.progress == 1)
            progress.append(stats.progress)
            draws += [
                each for each in of_meshes(self.gl.draws) if any(each.state[C.COLOR_WRITEMASK])
            ]
        assert progress == sorted(progress)
        return draws

    def positions(self):
        eye = self.scene.camera.eye
        return np.concatenate(
            [
                shown(each, eye).position[each.indices if each.mode == C.POINTS else ...]
                for each in of_meshes(self.gl.draws)
            ]
        )


def whole_cost(scene, **options):
    viewer = Viewer(scene, **options)
    viewer.frame()
    return sent(of_meshes(viewer.gl.draws))


@pytest.mark.parametrize("kind", KINDS)
def test_a_draft_uses_its_budget_and_the_frames_at_rest_draw_everything_once(kind):
    scene, _ = build(kind, COUNT)
    whole = whole_cost(scene)
    viewer = Viewer(scene, draw_budget=whole // 8)
    for step in range(3):
        scene.camera.look_at((0, 0, 0), eye=np.add(scene.camera.eye, 0.002))
        stats = viewer.frame(0.01 * step)
        assert (stats.finished, stats.progress) == (False, 0) and stats.draft_share < 0.3
        assert sent(viewer.gl.draws) > whole // 8 * 0.25
    assert "drafted" in str(viewer.renderer.explain()) and "draft" in viewer.renderer.drafted
    finishing = [each for each in viewer.finish() if "mm_draft_sizes" not in each.sources[0]]
    assert sent(finishing) == whole_cost(scene)
    assert "drafted" not in str(viewer.renderer.explain()) and not viewer.renderer.drafted
    assert viewer.frame().finished and not of_meshes(viewer.gl.draws)
    viewer.renderer.dispose()
    assert not +viewer.gl.live_objects()


@pytest.mark.parametrize("options", [{"instancing": False}, {"culling": False}])
def test_the_budget_holds_on_other_paths(options):
    scene, _ = build(boxes, 600)
    viewer = Viewer(scene, draw_budget=900, **options)
    assert not viewer.frame().finished
    assert sent(viewer.finish()) == 600 * 12


def test_each_instance_is_finished_exactly_once():
    scene, cubes = build(boxes, COUNT)
    viewer = Viewer(scene, draw_budget=9000)
    viewer.frame()
    found = np.concatenate([shown(each, EYE).position for each in viewer.finish()])
    assert len(found) == COUNT
    assert np.allclose(np.sort(found, axis=0), np.sort(cubes.position, axis=0), atol=1e-5)
    assert not viewer.frame().uploaded_bytes and not viewer.renderer.needs_frame(scene)


def test_each_triangle_of_a_huge_mesh_is_finished_exactly_once():
    scene, hills = build(one_mesh, COUNT)
    viewer = Viewer(scene, draw_budget=700)
    viewer.frame()
    found = np.concatenate([each.indices for each in viewer.finish() if each.instances])
    assert np.array_equal(found, hills.model.parts[0].mesh.indices.ravel())


def test_a_scene_within_the_budget_is_never_drafted_and_goes_back_to_that():
    scene, points = build(terrain, COUNT)
    viewer = Viewer(scene, draw_budget=COUNT)
    assert viewer.frame().finished and viewer.gl.draws[0].framebuffer == 0
    more = points.append(position=np.zeros((COUNT, 3)))
    assert not viewer.frame().finished
    points.remove(more)
    viewer.renderer.draw_budget = 3 * COUNT
    for step in range(32):
        scene.camera.look_at((0, 0, 0), eye=np.add(EYE, step / 100))
        assert viewer.frame().finished
    assert {each.framebuffer for each in viewer.gl.draws} == {0}


def test_a_moving_camera_keeps_its_sample_and_soon_sends_nothing():
    scene, _ = build(terrain, 40_000)
    viewer, before, sent_bytes = Viewer(scene, draw_budget=4000), set(), []
    for turn_rad in np.arange(60) * np.pi / 15:
        scene.camera.look_at((0, 0, 0), eye=(3 * np.cos(turn_rad), 1.7, 3 * np.sin(turn_rad)))
        sent_bytes.append(viewer.frame().exempt_bytes)
        now = {*map(tuple, viewer.positions().round(3))}
        assert len(before & now) >= 0.85 * len(before)
        before = now
    assert sent_bytes[0] and not any(sent_bytes[30:])


def test_what_is_near_gets_more_of_the_budget():
    scene, _ = build(terrain, 100_000)
    scene.camera.look_at((0, 0, 0), eye=(0, 0.4, 1.3))
    viewer = Viewer(scene, draw_budget=5000)
    viewer.frame()
    x, _, z = viewer.positions().T
    near, far = (np.count_nonzero((abs(x) < 0.2) & (abs(z - at) < 0.2)) for at in (0.6, -0.7))
    assert near > 3 * far > 0


@pytest.mark.parametrize("is_rewritten", [False, True])
def test_lone_instances_and_giants_stay_and_hidden_ones_stay_hidden(is_rewritten):
    rng = np.random.default_rng(0)
    xyz, scale = rng.random((40_000, 3)) - 0.5, np.full(40_000, 0.01)
    xyz[[7, 30_001]], scale[123] = [(1.4, 0, -1), (-900, -700, -1100)], 0.2
    scene = mm.Scene()
    scene.camera.look_at((0, 0, 0), eye=EYE)
    is_shown = (xyz[:, 0] < 0.25) | (np.arange(40_000) < 200)
    cubes = scene.add(box(), position=xyz, scale=scale, visible=is_shown)
    viewer = Viewer(scene, draw_budget=12_000)
    for step in range(6):
        cubes.position = xyz = xyz + 0.001 * is_rewritten
        scene.camera.look_at((0, 0, 0), eye=np.add(EYE, step / 100))
        viewer.frame()
        found = viewer.positions()
        for row in 7, 30_001, 123:
            assert np.count_nonzero(abs(found - xyz[row]).max(axis=1) < 1e-3) == 1
        crowd = found[(found[:, 0] > 0.27) & (found[:, 0] < 1)]
        assert all(abs(xyz[:200] - each).max(axis=1).min() < 1e-4 for each in crowd)


def test_picks_and_selections_know_nothing_of_the_draft():
    results = []
    for budget in 0, 900:
        scene, _ = build(boxes, COUNT)
        viewer = Viewer(scene, draw_budget=budget)
        viewer.frame()
        hits = [viewer.renderer.pick(x, 180) for x in range(260, 380, 10)]
        selected = viewer.renderer.select([(300, 150), (350, 150), (320, 220)])
        results.append(([hit and hit.id for hit in hits], selected))
    assert results[0] == results[1] and any(results[0][0]) and results[0][1]


def test_an_edit_or_a_lost_context_starts_the_finishing_afresh():
    scene, cubes = build(boxes, COUNT)
    viewer = Viewer(scene, draw_budget=9000)
    for disturb in (
        lambda: cubes.update(cubes.ids[:1], color="red"),
        lambda: setattr(scene.light, "sun_intensity", 0.5),
        lambda: (viewer.gl.lose_context(), viewer.gl.restore_context()),
    ):
        assert [viewer.frame() for _ in range(4)][-1].progress > 0
        disturb()
        assert viewer.frame().progress == 0
    assert sent(viewer.finish()) == COUNT * 12


def test_a_script_that_draws_the_same_in_each_frame_is_at_rest():
    scene, cubes = build(boxes, 20_000)
    xyz, marker = cubes.position.copy(), box()

    @scene.on_frame
    def again(t, dt):
        cubes.position = xyz
        scene.draw(marker, position=(0, 1.2, 0), scale=0.1)
        scene.overlay.text(f"{t:.2f}", 10, 10)

    viewer = Viewer(scene, draw_budget=40_000)
    assert any(viewer.frame(0.1).finished for _ in range(25))


def test_refining_keeps_a_frames_queue_and_overlay():
    scene, _ = build(terrain, COUNT)
    viewer = Viewer(scene, draw_budget=1000)
    scene.draw(box(), position=(0, 1, 0))
    scene.overlay.text("kept", 10, 10)
    viewer.renderer.render(scene)
    viewer.gl.clear_log()
    while not viewer.renderer.refine().finished:
        assert "canvas_px" in viewer.gl.draws[-1].uniforms
    drawn = [each for each in of_meshes(viewer.gl.draws) if any(each.state[C.COLOR_WRITEMASK])]
    assert sent(drawn) == COUNT + 12


def test_a_sampled_line_has_no_gaps():
    scene, _ = build(lines, 40_000)
    viewer = Viewer(scene, draw_budget=4000)
    viewer.frame()
    (draw,) = of_meshes(viewer.gl.draws)
    whole_length = np.hypot(20 * np.linspace(0.3, 1, 8), 1).sum()
    assert 1.5 < draw.attribute("mm_scale")[:, 2].sum() / whole_length < 2.5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"draw_budget": -1}, "0 for no limit"),
        ({"draw_budget": "many"}, "got 'many'"),
        ({"draw_budget": 1000, "shared": True}, "shared context"),
    ],
)
def test_a_bad_budget_is_named(options, words):
    with pytest.raises(ValueError, match=words):
        mm.Renderer(mm.testing.MockGL(), **options)


def test_a_draft_is_drawn_at_each_resolution_that_it_is_allowed():
    viewer, widths = Viewer(build(terrain, COUNT)[0]), []
    for resolution in 1, 0.5, 0.25, 1:
        viewer.renderer.allowance = Allowance(500, 500, 500, resolution=resolution)
        viewer.scene.camera.orbit(0.1, 0)
        viewer.frame()
        widths.append(of_meshes(viewer.gl.draws)[0].state[C.VIEWPORT][2])
    assert [each / widths[0] for each in widths] == [1, 0.5, 0.25, 1]


def test_a_page_keeps_its_last_picture_while_a_huge_mesh_is_made_rough(monkeypatch):
    def drafted():
        (scene := mm.Scene()).add(hills(100), lod=False)
        viewer, waits = Viewer(scene), 0
        viewer.renderer.allowance = Allowance(3000, 3000, 3000, keeps_screen=True)
        while not viewer.frame().draw_calls:
            waits += 1
            assert not (viewer.gl.draws or scene.stats.finished) and waits < 500
        return sent(of_meshes(viewer.gl.draws)), waits, viewer

    monkeypatch.setattr(rationing, "_ROUGHING_S", np.inf)
    at_once, waits, _ = drafted()
    assert 750 < at_once <= 3000 and not waits

    clock = count().__next__  # So that a frame has time for a few steps.
    monkeypatch.setattr(rationing, "_ROUGHING_S", 4)
    monkeypatch.setattr(rationing, "monotonic", clock)
    monkeypatch.setattr(survey, "monotonic", clock)
    monkeypatch.setattr(rough, "_BLOCK", 1000)
    in_steps, waits, viewer = drafted()
    assert in_steps == pytest.approx(at_once, rel=0.02) and waits > 10
    assert sent(viewer.finish()) == whole_cost(viewer.scene)
