import pytest
from effects_kit import card, culled, frame, running, stage

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.gpu.target_spec import TargetError
from manymesh.render.effects.graph import GraphError
from manymesh.testing import MockGL

COPY = "color = texture(source, uv);"


def with_pass(declare):
    gl, renderer, scene = stage()
    scene.add(card())
    scene.add_pass(declare)
    return gl, renderer, scene


def filter_pass(frame, name, draw=None, spec=None):
    step = frame.add_pass(name)
    source = step.read(frame.color)
    frame.color = into = step.create(f"after {name}", spec)
    draw = draw or (lambda run, source, into: run.fullscreen(COPY, into, source=source))
    step.execute(lambda run: draw(run, source, into))


def test_a_chain_of_filters_takes_turns_in_two_textures():
    gl, renderer, scene = with_pass(lambda frame: [filter_pass(frame, name) for name in "abcd"])
    frame(gl, renderer, scene)

    assert running(renderer)[-5:] == [*"abcd", "present"]
    _, a, b, c, d, _ = (draw.framebuffer for draw in gl.draws)
    assert a == c != b == d


def test_a_pass_is_declared_once_and_gets_fresh_inputs_in_every_frame():
    declared = []

    def tint(frame):
        declared.append(True)
        step = frame.add_pass("tint")
        depth = step.read(frame.depth)
        frame.color = into = step.write(frame.color)
        glsl = "color = vec4(rgb, texture(depth, uv).r * t);"
        step.execute(
            lambda run: run.fullscreen(
                glsl, into, "over", depth=depth, rgb=(1, 0, 0), t=run.scene.time
            )
        )

    gl, renderer, scene = with_pass(tint)
    for time in (1, 2):
        frame(gl, renderer, scene, dt=1)
        draw = gl.draws[1]
        assert draw.uniforms["t"] == time and draw.state[C.BLEND]
        assert draw.textures["depth"].complete
    assert len(declared) == 1 and "resolve depth" in running(renderer)


def test_a_pass_whose_output_is_unused_is_culled():
    def idle(frame):
        frame.add_pass("idle").create("unused")

    gl, renderer, scene = with_pass(idle)
    frame(gl, renderer, scene)

    assert "idle" in culled(renderer)


def test_a_view_covers_its_mip_range_and_is_stale_after_a_resize():
    views = []

    def pyramid(run, source, into):
        views.append(run.view(into, 1, 2))
        run.fullscreen(COPY, run.view(into, 1), source=source)
        run.fullscreen(COPY, into, source=views[0])
        with pytest.raises(IndexError, match="2 levels from level 2"):
            run.view(into, 2, 2)

    spec = mm.TargetSpec(levels=3)
    gl, renderer, scene = with_pass(lambda frame: filter_pass(frame, "mips", pyramid, spec))
    frame(gl, renderer, scene)
    set_up = [call.args[1:] for call in gl.commands if call.name == "texParameteri"]
    assert views[0].size == (32, 24)
    assert (C.TEXTURE_BASE_LEVEL, 1) in set_up and (C.TEXTURE_MAX_LEVEL, 2) in set_up

    renderer.size = (80, 60)
    frame(gl, renderer, scene)
    with pytest.raises(TargetError, match="was freed"):
        frame(gl, renderer, scene)


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (
            lambda run, s, into: run.fullscreen(COPY, into, source=into),
            GraphError,
            "while it draws",
        ),
        (lambda run, s, into: run.fullscreen("", s), GraphError, "neither creates nor writes"),
        (lambda run, s, into: run.fullscreen("", into, x="red"), ValueError, "input 'x' of pass"),
        (lambda run, s, into: run.fullscreen("", into, "mix"), ValueError, "blend='mix'"),
        (lambda run, s, into: run.view("color"), GraphError, "without declaring it"),
    ],
)
def test_a_mistake_names_the_pass_and_leaks_nothing(draw, error, message):
    gl, renderer, scene = with_pass(lambda frame: filter_pass(frame, "mine", draw))
    objects = []
    for _ in range(2):
        with pytest.raises(error, match=message) as caught:
            frame(gl, renderer, scene)
        objects.append(gl.live_objects())
    assert "'mine'" in str(caught.value) and objects[0] == objects[1]

    scene.passes.clear()
    assert frame(gl, renderer, scene).draw_calls == 1


def test_usage_flags_are_checked_when_a_target_is_used():
    spec = mm.TargetSpec(usage=mm.Usage.SAMPLE)
    gl, renderer, scene = with_pass(lambda frame: filter_pass(frame, "mine", spec=spec))

    with pytest.raises(TargetError, match="usage SAMPLE cannot be used as ATTACH"):
        frame(gl, renderer, scene)


def test_forgetting_the_new_handle_or_the_commands_is_an_error():
    def forgetful(frame):
        frame.add_pass("mine").write(frame.color)

    def silent(frame):
        frame.color = frame.add_pass("mine").write(frame.color)

    with pytest.raises(GraphError, match="'mine' has since written version 1"):
        frame(*with_pass(forgetful))
    with pytest.raises(GraphError, match="'mine' has no commands"):
        frame(*with_pass(silent))


def test_a_float_target_works_without_bloom_and_is_refused_by_name_where_it_cannot():
    def wide(frame):
        filter_pass(frame, "mine", spec=mm.TargetSpec("rgba16f"))

    gl, renderer, scene = with_pass(wide)
    frame(gl, renderer, scene)
    assert gl.draws[-1].textures["picture"].format == C.RGBA16F

    with pytest.raises(TargetError, match="EXT_color_buffer_float"):
        mm.Renderer(MockGL(extensions=())).render(scene)
