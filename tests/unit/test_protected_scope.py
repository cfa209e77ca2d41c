import numpy as np
import pytest
from gl_cases import ARRAY, FB, FLOATS, INDICES, LAYERS, RB, T2D, UBO, Rig, link
from gl_scenes import busy_scene, render

import manymesh as mm
from manymesh.gl import constants as C
from manymesh.gl.protect import protected
from manymesh.gl.protocol import METHODS
from manymesh.gl.state import CachedGL
from manymesh.testing import MockGL

CAPABILITIES = [
    *(C.BLEND, C.CULL_FACE, C.DEPTH_TEST, C.DITHER, C.POLYGON_OFFSET_FILL, C.RASTERIZER_DISCARD),
    *(C.SAMPLE_ALPHA_TO_COVERAGE, C.SAMPLE_COVERAGE, C.SCISSOR_TEST, C.STENCIL_TEST),
]
PIXEL_STORE = [value for name, value in vars(C).items() if name.startswith(("PACK_", "UNPACK_"))]
TARGETS = [ARRAY, INDICES, UBO, C.COPY_READ_BUFFER, C.COPY_WRITE_BUFFER]
TARGETS += [C.PIXEL_PACK_BUFFER, C.PIXEL_UNPACK_BUFFER]
LOCATIONS = range(16)


def arguments_that_change_state(gl, n):
    """For each method that sets state, calls that reach all of it. `n` picks the values."""
    buffer, program = gl.createBuffer(), link(gl)
    return {
        "enable": [(each,) for each in CAPABILITIES],
        "disable": [(each,) for each in CAPABILITIES[n - 1 :: 2]],
        "blendColor": [(n / 4, 0, 0, 0)],
        "blendEquation": [((C.MIN, C.MAX)[n - 1],)],
        "blendEquationSeparate": [(C.MIN + n - 1, C.FUNC_SUBTRACT + n - 1)],
        "blendFunc": [(C.SRC_COLOR + n, C.SRC_ALPHA + n)],
        "blendFuncSeparate": [(C.SRC_COLOR + n,) * 4],
        "clearColor": [(n / 4, 0, 0, 0)],
        "clearDepth": [(n / 4,)],
        "colorMask": [(n == 1, n == 2, False, True)],
        "cullFace": [((C.FRONT, C.FRONT_AND_BACK)[n - 1],)],
        "depthFunc": [(C.LESS + n,)],
        "depthMask": [(n == 2,)],
        "depthRange": [(n / 4, 1)],
        "frontFace": [((C.CW, C.CCW)[n - 1],)],
        "pixelStorei": [(each, n) for each in PIXEL_STORE],
        "polygonOffset": [(n, n)],
        "scissor": [(n, n, 1, 1)],
        "viewport": [(n, n, 2, 2)],
        "useProgram": [(program,)],
        "bindVertexArray": [(gl.createVertexArray(),), (0,)],
        "bindBuffer": [(each, gl.createBuffer()) for each in TARGETS],
        "bindBufferBase": [(UBO, index, buffer) for index in range(24)],
        "bindBufferRange": [(UBO, index, buffer, 256 * n, 16) for index in range(n, 24, 2)],
        "enableVertexAttribArray": [(at,) for at in LOCATIONS],
        "disableVertexAttribArray": [(at,) for at in LOCATIONS[n::2]],
        "vertexAttribPointer": [(at, n, C.FLOAT, False, 0, 0) for at in LOCATIONS],
        "vertexAttribIPointer": [(at, n, C.INT, 0, 0) for at in LOCATIONS[::2]],
        "vertexAttribDivisor": [(at, n) for at in LOCATIONS],
        "vertexAttrib4f": [(at, n, 0, 0, 0) for at in LOCATIONS],
        "vertexAttribI4i": [(at, -n, 0, 0, 0) for at in LOCATIONS[::2]],
        "vertexAttribI4ui": [(at, n, 0, 0, 0) for at in LOCATIONS[::3]],
        "bindTexture": [(each, gl.createTexture()) for each in (T2D, LAYERS, C.TEXTURE_3D)],
        "activeTexture": [(C.TEXTURE0 + 29 + n,)],
        "bindSampler": [(unit, gl.createSampler()) for unit in range(32)],
        "drawBuffers": [([C.NONE],)],
        "readBuffer": [(C.NONE,)],
        "bindFramebuffer": [(each, gl.createFramebuffer()) for each in (FB, C.READ_FRAMEBUFFER)],
        "bindRenderbuffer": [(RB, gl.createRenderbuffer())],
    }


# These only read, or change objects that must first be made or bound by the calls above.
WITHOUT_STATE = (
    *("get", "is", "check", "create", "delete", "flush", "finish", "releaseBorrowed"),
    *("provokingVertexWEBGL", "beginQuery", "endQuery"),  # Never called in a shared context.
    *("multiDraw", "replay"),  # It only makes other calls of the protocol.
    *("bufferData", "bufferSubData", "copyBufferSubData", "uniform", "bindAttribLocation"),
    *("shaderSource", "compileShader", "attachShader", "detachShader", "linkProgram"),
    *("texParameter", "texStorage", "texSubImage", "copyTexSubImage2D", "generateMipmap"),
    *("samplerParameter", "framebufferTexture", "framebufferRenderbuffer", "renderbufferStorage"),
    *("invalidateFramebuffer", "blitFramebuffer", "clearBuffer", "readPixels"),
    *("drawArrays", "drawElements", "decodeImage", "imageSize", "rasterizeText"),
)
SETTERS = [name for name in METHODS if name != "clear" and not name.startswith(WITHOUT_STATE)]


def state_of(mock):
    """All that MockGL holds for the context, whether or not the scope knows of it."""
    arrays = [mock._default_array, mock._array]
    framebuffers = [mock._canvas, mock._framebuffer(FB)]
    return {
        **mock._state,
        "arrays": [(list(each.pointers), each.indices) for each in arrays],
        "framebuffers": [
            ([at for at in each.draw_buffers if at], each.read_buffer) for each in framebuffers
        ],
    }


def hostile_host():
    mock = MockGL()
    for name, calls in arguments_that_change_state(mock, 1).items():
        for arguments in calls:
            getattr(mock, name)(*arguments)
    mock.bindTexture(T2D, mock.createTexture())
    return mock


def test_every_method_of_the_protocol_is_accounted_for():
    assert sorted(SETTERS) == sorted(arguments_that_change_state(MockGL(), 1))


@pytest.mark.parametrize("method", SETTERS)
def test_whatever_a_method_changes_is_put_back(method):
    changed = []
    for mock in MockGL(), hostile_host():
        gl, before = CachedGL(mock), state_of(mock)
        with protected(gl):
            inside = state_of(mock)
            for n in 1, 2:
                calls = arguments_that_change_state(gl, n)
                # Turning something off shows only once it is on.
                for name in dict.fromkeys([method.replace("disable", "enable"), method]):
                    for arguments in calls[name]:
                        getattr(gl, name)(*arguments)
                        changed.append(state_of(mock) != inside)

        assert state_of(mock) == before
    assert any(changed)


def test_inside_the_scope_state_is_that_of_a_fresh_context():
    mock = hostile_host()
    framebuffer = mock.getParameter(C.DRAW_FRAMEBUFFER_BINDING)

    with protected(CachedGL(mock)) as host:
        differing = {key for key, fresh in MockGL()._state.items() if mock._state[key] != fresh}
        assert mock._array.pointers == MockGL()._array.pointers

    assert host == (framebuffer, (1, 1, 2, 2))
    assert differing == {
        C.DRAW_FRAMEBUFFER_BINDING,
        C.VIEWPORT,
        C.SCISSOR_BOX,
        C.VERTEX_ARRAY_BINDING,
    }


def test_an_exception_in_nested_scopes_restores_the_state_and_leaks_nothing():
    mock = hostile_host()
    gl, before, objects = CachedGL(mock), state_of(mock), mock.live_objects()

    with pytest.raises(ZeroDivisionError), protected(gl), protected(gl):
        gl.depthFunc(C.ALWAYS)
        raise ZeroDivisionError

    assert (state_of(mock), mock.live_objects()) == (before, objects)


def test_the_cache_assumes_nothing_about_what_the_host_did_between_scopes():
    mock = MockGL()
    gl = CachedGL(mock)
    gl.disable(C.SCISSOR_TEST)
    mock.enable(C.SCISSOR_TEST)

    with protected(gl):
        assert not mock.isEnabled(C.SCISSOR_TEST)


def test_a_context_may_be_lost_before_or_inside_the_scope():
    mock = hostile_host()
    gl = CachedGL(mock)

    with protected(gl):
        mock.lose_context()
    with protected(gl) as host:
        assert host.framebuffer == 0

    assert gl.null_vertex_array == 0


@pytest.mark.parametrize("effects", [False, True])
def test_a_shared_renderer_draws_into_the_hosts_target_and_leaves_no_trace(effects):
    mock = hostile_host()
    rig = Rig(mock)
    target = rig.target()
    rig.attach(C.DEPTH_ATTACHMENT, C.DEPTH_COMPONENT24)
    mock.viewport(0, 0, 64, 36)
    before, objects = state_of(mock), mock.live_objects()
    renderer, scene = mm.Renderer(mock, shared=True), busy_scene(effects)

    for step in (lambda: render(renderer, scene), renderer.reload) * 2:
        step()
        assert state_of(mock) == before

    assert mock.draws[-1].framebuffer == target
    assert mock.live_objects() == objects
    assert np.array_equal(mock.buffer_bytes(rig.data), FLOATS.view(np.uint8))
