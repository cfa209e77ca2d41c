import itertools
from collections import Counter
from functools import partial

import numpy as np
import pytest
from drawn import has_module
from effects_kit import card, culled, frame, mesh_draws, running, stage

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.testing import MockGL

EVERYTHING = {"shadows": True, "bloom": True, "sky": True, "fog": (5, 50)}


def full_stage(**options):
    """Every effect, an added pass and every kind of overlay element."""
    gl, renderer, scene = stage(scene=EVERYTHING, **options)
    scene.add(card(emissive="#f80"), position=[[0, 0, 0], [1, 0, 0]])
    scene.add(card(4), position=(0, 0, 1), color=(0, 0, 1, 0.5))
    logo = mm.Texture(pixels=np.full((2, 2, 4), 255, np.uint8))

    @scene.add_pass
    def invert(frame):
        step = frame.add_pass("invert")
        source = step.read(frame.color)
        frame.color = into = step.create("inverted")
        step.execute(lambda run: run.fullscreen("color = 1.0 - texture(s, uv);", into, s=source))

    @scene.on_frame
    def overlay(t, dt):
        scene.overlay.view(scene.camera, 0, 0, 16, 12)
        scene.overlay.stratum(blur=3)
        scene.overlay.text("hello", 0, 0)
        scene.overlay.image(logo, 20, 20, 4, 4)

    return gl, renderer, scene


def summary(gl):
    return [(draw.method, draw.count, draw.instances, draw.sources) for draw in gl.draws]


def test_a_plain_scene_draws_straight_into_the_canvas_and_allocates_no_target():
    gl, renderer, scene = stage()
    scene.add(card())

    stats = frame(gl, renderer, scene)

    assert [draw.framebuffer for draw in gl.draws] == [0] and stats.draw_calls == 1
    assert not any(gl.live_objects()[kind] for kind in ("framebuffer", "renderbuffer", "texture"))
    assert running(renderer) == ["opaque", "translucent"]
    assert culled(renderer) == ["shadows", "sky", "ambient_occlusion", "fog", "outline", "bloom"]


def test_effects_that_are_turned_off_cost_no_call_and_no_memory():
    logs = []
    for first in ({}, EVERYTHING):
        gl, renderer, scene = stage(scene=first)
        scene.add(card())
        frame(gl, renderer, scene)
        scene.shadows, scene.bloom, scene.sky, scene.fog = False, False, False, None
        for _ in range(3):
            frame(gl, renderer, scene)
        logs.append([call.name for call in gl.commands])
        assert gl.texture_memory == gl.renderbuffer_memory == 0
    assert logs[0] == logs[1]


def test_the_full_frame_runs_in_order_and_culls_the_unread_depth():
    gl, renderer, scene = full_stage()
    frame(gl, renderer, scene)

    assert running(renderer) == [
        *("shadows", "opaque", "sky", "translucent", "resolve glow", "bloom", "resolve color"),
        *("tone map", "invert", "present"),
    ]
    assert culled(renderer) == ["resolve depth", "ambient_occlusion", "outline"]


def test_the_graph_is_compiled_only_when_its_shape_changes():
    gl, renderer, scene = stage(scene=EVERYTHING)
    scene.add(card())
    for step in range(4):
        renderer.size, scene.fog, scene.bloom = (64 + step, 48), (step, 50), 1 + step
        scene.light.time_of_day = 6 * step
        frame(gl, renderer, scene)
    assert renderer.frame_graph()["compiles"] == 1

    scene.shadows = False
    frame(gl, renderer, scene)
    assert renderer.frame_graph()["compiles"] == 2 and "shadows" in culled(renderer)


def drawn_colors(gl):
    """How often each instance, known by its red byte, lands in a colour pass."""
    counts = Counter()
    for draw in mesh_draws(gl):

        def read(name, draw=draw):
            if name in draw.attributes:
                return draw.attribute(name)
            return np.array([draw.uniforms[name]])

        reds = np.rint(read("mm_color")[:, 0] * 255).astype(int)
        if has_module(draw, "fetch/select"):  # The vertex shader drops slots of another class.
            reds = reds[read("mm_tag").ravel() & 15 == draw.uniforms["mm_select"][0]]
        counts.update(reds.tolist())
    return counts


@pytest.mark.parametrize(
    ("shadows", "lod", "translucent", "bloom", "instancing", "shared"),
    [
        (*switches, shared)
        for switches in itertools.product([False, True], repeat=5)
        for shared in [False, True][: 1 + switches[3]]
    ],
)
def test_each_instance_is_drawn_exactly_once_in_the_colour_passes(
    shadows, lod, translucent, bloom, instancing, shared
):
    effects = {"shadows": shadows, "bloom": bloom}
    gl, renderer, scene = stage((640, 360), scene=effects, instancing=instancing, shared=shared)
    position = np.zeros((12, 3))
    position[:, 2] = -(np.arange(12) ** 3)
    color = np.ones((12, 4))
    color[:, 0] = np.arange(12) / 255
    color[::3, 3] = 0.5 if translucent else 1
    levels = [(card(3), 8)] if lod else []
    scene.add(card(), position=position[:9], color=color[:9], lod=levels)
    scene.draw(card(4), position=position[9:], color=color[9:])

    stats = frame(gl, renderer, scene)

    assert drawn_colors(gl) == Counter(range(12))
    assert stats.instances_drawn == 12 and stats.draw_calls == len(gl.draws)
    assert {draw.count for draw in mesh_draws(gl)} == ({6, 9, 12} if lod else {6, 12})
    assert bool(mesh_draws(gl, casters=True)) == shadows


@pytest.mark.parametrize("instancing", [True, False])
@pytest.mark.parametrize("way_in", ["add", "draw"])
def test_casters_are_the_opaque_and_cutout_parts_in_or_out_of_view(instancing, way_in):
    gl, renderer, scene = stage(scene={"shadows": True}, instancing=instancing)
    scene.light.sun_direction = (0, 1, 0.1)
    put = getattr(scene, way_in)
    put(card(2))
    put(card(3, alpha_mode="cutout"))
    put(card(4), position=(0, 60, 6))
    put(card(5, alpha_mode="blend"))
    put(card(6, cast_shadow=False))

    frame(gl, renderer, scene)

    assert {draw.count // 3 for draw in mesh_draws(gl, casters=True)} == {2, 3, 4}
    assert {draw.count // 3 for draw in mesh_draws(gl)} == {2, 3, 5, 6}
    assert all(draw.textures["shadow_map"].complete for draw in mesh_draws(gl))


def test_the_shadow_map_is_redrawn_only_when_something_in_it_has_changed():
    gl, renderer, scene = stage(scene={"shadows": True})
    cards = scene.add(card(), position=[[0, 0, 0], [1, 0, 0], [2, 0, 0]])
    frame(gl, renderer, scene)

    for change in (
        lambda: cards.update(cards.ids[1:2], position=(0.5, 0, 0)),
        lambda: cards.update(cards.ids[1:2], visible=False),
        lambda: setattr(scene.light, "time_of_day", 9),
        lambda: scene.add(card(3)),
        lambda: setattr(cards, "shown", False),
    ):
        scene.camera.orbit(0.1, 0)
        frame(gl, renderer, scene)
        assert not mesh_draws(gl, casters=True)
        change()
        frame(gl, renderer, scene)
        assert mesh_draws(gl, casters=True)


def test_bloom_writes_two_float_targets_and_ends_with_a_triangle():
    gl, renderer, scene = stage(scene={"bloom": True})
    scene.add(card(emissive="#fff"))
    frame(gl, renderer, scene)

    (mesh,), last = mesh_draws(gl), gl.draws[-1]
    assert "mm_out_glow" in mesh.sources[1] and mesh.framebuffer != 0
    assert (last.framebuffer, last.count) == (0, 3)
    assert last.textures["picture"].format == last.textures["bloom"].format == C.RGBA16F
    assert not renderer.problems


def test_without_float_targets_bloom_degrades_and_says_why():
    gl, renderer, scene = stage(gl=MockGL(extensions=()), scene={"bloom": True})
    scene.add(card(emissive="#fff"))
    frame(gl, renderer, scene)

    assert gl.draws[-1].textures["bloom"].format == C.RGBA8
    (problem,) = renderer.problems
    assert "EXT_color_buffer_float" in problem.message
    assert renderer.frame_graph()["notes"] == [problem.message]


@pytest.mark.parametrize(("msaa", "samples"), [(0, 0), (1, 0), (2, 2), (8, 8), (64, 8)])
def test_msaa_sets_the_sample_count(msaa, samples):
    gl, renderer, scene = stage(gl=MockGL(limits={C.MAX_SAMPLES: 8}), scene={"msaa": msaa})
    scene.add(card())
    frame(gl, renderer, scene)

    (color,) = [each for each in renderer.frame_graph()["resources"] if each["name"] == "color"]
    assert color["samples"] == samples
    assert len(renderer.problems) == (msaa == 64)


def test_msaa_that_the_canvas_already_has_needs_no_target():
    gl, renderer, scene = stage(gl=MockGL(samples=0), scene={"msaa": 0})
    scene.add(card())
    frame(gl, renderer, scene)

    assert [draw.framebuffer for draw in gl.draws] == [0]


@pytest.mark.parametrize(
    ("name", "value"),
    [("msaa", -1), ("msaa", "4"), ("fog", (9, 3)), ("fog", 5), ("bloom", -2), ("shadows", "on")],
)
def test_a_bad_effect_value_is_named_and_the_next_frame_recovers(name, value):
    gl, renderer, scene = stage()
    scene.add(card())
    before = getattr(scene, name)
    with pytest.raises(ValueError, match=f"{name} is"):
        setattr(scene, name, value)
        frame(gl, renderer, scene)

    setattr(scene, name, before)
    assert frame(gl, renderer, scene).draw_calls == 1


def test_an_empty_scene_draws_with_every_effect():
    gl, renderer, scene = stage(scene=EVERYTHING)

    assert frame(gl, renderer, scene).instances_drawn == 0 and gl.draws[-1].framebuffer == 0


def test_100_resizes_leak_nothing():
    gl, renderer, scene = full_stage()
    gl.record = False

    def held():
        return gl.live_objects(), gl.texture_memory, gl.renderbuffer_memory

    frame(gl, renderer, scene)
    frame(gl, renderer, scene)
    before = held()
    for step in range(100):
        renderer.size = (1 + step * 3, 100 - step)
        frame(gl, renderer, scene)
    renderer.size = (64, 48)
    frame(gl, renderer, scene)
    frame(gl, renderer, scene)

    assert held() == before


def test_a_steady_frame_creates_nothing_and_reads_nothing_back():
    gl, renderer, scene = full_stage()
    for _ in range(3):
        frame(gl, renderer, scene)

    assert not [
        c.name for c in gl.commands if c.name.startswith(("create", "get", "check", "raster"))
    ]


@pytest.mark.parametrize("event", ["reload", "loss"])
def test_the_same_frame_comes_back_after(event):
    gl, renderer, scene = full_stage()
    frame(gl, renderer, scene)
    before, objects = summary(gl), gl.live_objects()

    for _ in range(2):
        if event == "reload":
            renderer.reload()
        else:
            gl.lose_context()
            frame(gl, renderer, scene)
            gl.restore_context()
        frame(gl, renderer, scene)
        assert summary(gl) == before and gl.live_objects() == objects

    renderer.dispose()
    assert not +gl.live_objects()


def test_a_shared_context_gets_its_state_back_and_is_never_cleared():
    gl, renderer, scene = full_stage(shared=True)
    gl.viewport(4, 2, 50, 40)
    gl.enable(C.SCISSOR_TEST)
    gl.bindRenderbuffer(C.RENDERBUFFER, gl.createRenderbuffer())
    gl.bindBufferBase(C.UNIFORM_BUFFER, 2, gl.createBuffer())
    gl.activeTexture(C.TEXTURE0 + 1)
    gl.bindTexture(C.TEXTURE_2D, gl.createTexture())
    gl.bindFramebuffer(C.READ_FRAMEBUFFER, gl.createFramebuffer())

    def state():
        names = C.VIEWPORT, C.RENDERBUFFER_BINDING, C.TEXTURE_BINDING_2D, C.ACTIVE_TEXTURE
        names += C.READ_FRAMEBUFFER_BINDING, C.DRAW_FRAMEBUFFER_BINDING, C.SCISSOR_TEST
        block = gl.getIndexedParameter(C.UNIFORM_BUFFER_BINDING, 2)
        return [np.array(gl.getParameter(name)).tolist() for name in names], block

    before = state()
    frame(gl, renderer, scene)

    bound = 0
    for name, args in gl.commands:
        if name == "bindFramebuffer" and args[0] != C.READ_FRAMEBUFFER:
            bound = args[1]
        assert bound or name not in ("clear", "clearBufferfv")
    assert state() == before
    assert running(renderer)[-2:] == ["present", "translucent"]


@pytest.mark.parametrize("seed", range(3))
def test_after_any_changes_of_effects_a_renderer_draws_what_a_new_one_does(seed):
    def seen(gl):
        """Without the casters, since a shadow map that still holds is not drawn again."""
        draws = [each for each in gl.draws if not has_module(each, "output/depth")]
        values = [(k, np.round(v, 4).tolist()) for each in draws for k, v in each.uniforms.items()]
        return [*values, *((each.count, each.instances, each.sources) for each in draws)]

    gl, renderer, scene = full_stage()
    invert, rng = scene.passes[0], np.random.default_rng(seed)
    choices = {
        "shadows": [False, True, 3],
        "bloom": [False, True, 2],
        "sky": [False, True],
        "fog": [None, (1, 20), (2, 30)],
        "msaa": [0, 2, 4],
        "background": ["white", "#0000"],
        "passes": [[], [invert]],
    }
    edits = [partial(setattr, scene, name, each) for name in choices for each in choices[name]]
    edits += [partial(setattr, scene.light, "time_of_day", hours) for hours in (1, 12)]
    edits += [partial(setattr, renderer, "size", size) for size in ((64, 48), (40, 1000))]
    edits += [partial(scene.camera.zoom, 0.1), partial(scene.camera.orbit, 1, 0.1), scene.grid]
    edits += [lambda: scene.remove(scene.grid()), partial(scene.camera.zoom, 10)]
    edits += [partial(scene.colorbar, "viridis", 0, 1)]
    for place in rng.integers(len(edits), size=15):
        edits[place]()
        frame(gl, renderer, scene, dt=0)
        fresh = MockGL()
        frame(fresh, mm.Renderer(fresh, renderer.size), scene, dt=0)
        assert seen(gl) == seen(fresh)
