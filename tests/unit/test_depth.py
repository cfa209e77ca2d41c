"""When ambient occlusion gathers the sky, what that takes, and how its setting and the outline's
travel. tests/browser/test_depth_pixels.py has the pictures."""

import numpy as np
import pytest
from drawn import cube, has_module
from effects_kit import card, frame, mesh_draws, stage
from test_drafts import Viewer, sent
from wire_kit import Wire

import manymesh as mm
from manymesh.app.panels import Panels
from manymesh.gl import constants as C
from manymesh.render.effects.survey import plan_rounds
from manymesh.render.view import View


def occluded(**effects):
    gl, renderer, scene = stage(scene={"ambient_occlusion": True, **effects})
    return gl, renderer, scene, scene.add(cube(), position=[(-1, 0, 0), (1, 0, 0)])


def frames_to_finish(gl, renderer, scene):
    """Each frame's progress, draws of the picture's meshes, and draws from other directions."""
    frames = []
    while not frames or frames[-1][0] < 1:
        stats = frame(gl, renderer, scene)
        assert stats.finished == (stats.progress == 1) and gl.draws[-1].framebuffer == 0
        frames.append((stats.progress, len(mesh_draws(gl)), len(mesh_draws(gl, casters=True))))
    return np.array(frames).T


@pytest.mark.parametrize("msaa", [4, 0])
def test_at_rest_it_tries_256_directions_draws_the_picture_only_now_and_then_and_stops(msaa):
    gl, renderer, scene, _ = occluded(msaa=msaa)

    progress, pictures, directions = frames_to_finish(gl, renderer, scene)

    assert progress.tolist() == [n / 32 for n in range(33)]
    assert directions.tolist() == [0] + [8] * 32
    assert np.flatnonzero(pictures).tolist() == [0, 8, 16, 24, 32]
    for _ in range(2):
        assert frame(gl, renderer, scene).finished
        assert (len(mesh_draws(gl)), len(mesh_draws(gl, casters=True))) == (1, 0)
    assert not renderer.needs_frame(scene)
    assert gl.getParameter(C.BLEND_EQUATION_RGB) == C.FUNC_ADD


@pytest.mark.parametrize("frames_before", [5, 40])
@pytest.mark.parametrize(
    "edit",
    [
        lambda scene, boxes: scene.camera.orbit(0.1, 0),
        lambda scene, boxes: boxes.update(boxes.ids[:1], position=(0, 3, 0)),
        lambda scene, boxes: scene.cut((0, 0, 0), (0, 1, 0)),
        lambda scene, boxes: setattr(scene, "msaa", 2),
    ],
)
def test_an_edit_shows_at_once_and_starts_the_gathering_again(edit, frames_before):
    gl, renderer, scene, boxes = occluded()
    for _ in range(frames_before):
        frame(gl, renderer, scene)

    edit(scene, boxes)
    progress, pictures, directions = frames_to_finish(gl, renderer, scene)

    assert (progress[0], pictures[0], directions[0], len(progress)) == (0, 1, 0, 33)


def test_a_picture_that_a_function_colours_is_never_held():
    gl, renderer, scene, _ = occluded()
    glowing = {"color_hook": "color.r = heat;", "object_uniforms": {"heat": lambda serial: 0.5}}
    scene.add(card(**glowing))

    for _ in range(5):
        frame(gl, renderer, scene)
        assert len(mesh_draws(gl)) == 2


def test_a_cloud_has_no_sky_to_gather():
    gl, renderer, scene = stage(scene={"ambient_occlusion": True})
    scene.add_points(np.eye(3))
    scene.add(cube(), color=(1, 1, 1, 0.5))

    assert frame(gl, renderer, scene).finished
    assert not any(has_module(draw, "output/depth") for draw in gl.draws)
    frame(gl, renderer, scene)
    assert not renderer.needs_frame(scene)


def test_a_large_cloud_beside_a_mesh_is_drawn_only_before_and_after_the_gathering():
    gl, renderer, scene, _ = occluded()
    scene.add_points(np.random.default_rng(0).random((2000, 3)))
    frames_with_points, finished = 0, False
    while not finished:
        finished = frame(gl, renderer, scene).finished
        frames_with_points += any(draw.mode == C.POINTS for draw in gl.draws)

    assert frames_with_points == 2


def test_the_pacer_does_not_take_a_round_for_what_a_moving_picture_costs():
    gl, renderer, scene, _ = occluded()

    kinds = [frame(gl, renderer, scene) and renderer.work.kind for _ in range(3)]

    assert kinds == ["whole", "instalment", "instalment"]


@pytest.mark.parametrize("instancing", [True, False])
@pytest.mark.parametrize("budget", [150, 700])  # Less than the picture; and than a round.
def test_under_a_budget_the_picture_shows_first_and_every_direction_follows(budget, instancing):
    scene = mm.Scene(ambient_occlusion=True, outline=True)
    scene.add(cube(), position=np.indices((4, 2, 2)).reshape(3, -1).T * 2)
    viewer = Viewer(scene, draw_budget=budget, instancing=instancing)
    drafts, from_the_sky, finished = [], 0, False
    while not finished:
        finished = viewer.frame().finished  # It holds each frame to the budget.
        from_the_sky += sent(mesh_draws(viewer.gl, casters=True))
        drafts.append(bool(viewer.renderer.drafted))
        viewer.renderer.explain()  # As a pick does, this plans the picture again.

    assert from_the_sky == 256 * 16 * 12
    assert drafts[0] == (budget < 16 * 12) and not any(drafts[3:])


def test_turning_it_off_half_way_finishes_the_picture_and_frees_everything():
    gl, renderer, scene, _ = occluded(shadows=True, outline=True)
    for _ in range(5):
        frame(gl, renderer, scene)

    scene.ambient_occlusion = False
    assert frame(gl, renderer, scene).finished
    scene.shadows = scene.outline = False
    assert frame(gl, renderer, scene).draw_calls == 1
    assert gl.texture_memory == gl.renderbuffer_memory == 0


def test_an_inset_makes_do_with_the_estimate():
    gl, renderer, scene, _ = occluded(outline=True)
    above = mm.Camera()
    above.look_at((0, 0, 0), eye=(0, 9, 1))
    scene.on_frame(lambda *_: scene.overlay.view(above, 0, 0, 16, 16))

    assert frames_to_finish(gl, renderer, scene)[2].sum() == 256


@pytest.mark.parametrize(
    ("floor", "work", "directions"),
    [(4, 100, [256]), (1e6, 100, [256, 128, 64]), (4, 500_000, [128]), (40, 1e8, [32, 16])],
)
def test_a_wide_scene_takes_more_zones_and_a_heavy_one_fewer_directions(floor, work, directions):
    camera = mm.Camera()
    camera.look_at((0, 0, 0), eye=(0, 3, 4))
    bounds = np.array([(-floor / 2, 0, -floor / 2), (floor / 2, 1, floor / 2)])

    rounds = plan_rounds(View.of(camera, (640, 360)), camera.target, np.eye(3)[1], bounds, work)

    radii = sorted({each.zone.radius for each in rounds})
    zones = [[each for each in rounds if each.zone.radius == radius] for radius in radii]
    assert [sum(len(each.directions) for each in zone) for zone in zones] == directions
    for normal in (*np.eye(3), -np.eye(3)[1]):  # A surface that sees no sky at all.
        cosines = [e.share * e.weights * np.maximum(e.directions @ normal, 0) for e in zones[0]]
        assert 4 * np.sum(cosines) / 8 == pytest.approx(1, abs=1.5 / directions[0] ** 0.75)


def test_the_settings_are_checked_and_travel():
    wire = Wire(mm.Scene(ambient_occlusion=True, outline=True))
    wire.send()
    assert (wire.copy.ambient_occlusion, wire.copy.outline) == (True, True)
    wire.scene.outline = False
    wire.send()
    assert (wire.copy.ambient_occlusion, wire.copy.outline) == (True, False)
    with pytest.raises(ValueError, match="ambient_occlusion is 'on'; give True or False"):
        wire.scene.ambient_occlusion = "on"


def test_the_page_has_a_parameter_and_a_switch_for_every_effect_that_is_on_or_off(app):
    def switches():
        settings = Panels(app.session).controls()["settings"]
        return {each["label"]: each["value"] for each in settings if each["kind"] == "bool"}

    app.edit("scene.outline = True")
    app.session.navigate("ambient_occlusion=1&sky=1")
    assert (app.scene.ambient_occlusion, app.scene.outline, app.scene.sky) == (True,) * 3
    assert switches()["ambient occlusion"] and switches()["outline"] and not app.notice

    app.session.navigate("outline=0")
    assert (app.scene.ambient_occlusion, app.scene.outline, app.scene.sky) == (False,) * 3

    app.edit("own = mm.params(outline=2.5)")
    app.session.navigate("outline=1")
    assert (app.own.outline, app.scene.outline) == (1, False) and "outline" not in switches()
