import gc
import weakref

import numpy as np
import pytest
from gl_cases import ARRAY, EXPECTED, FLOATS, SHADER_EDITS, T2D, UBO, Rig, errors, interfaces

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL
from manymesh.testing import GLError, MockGL
from manymesh.testing.mock.gl import FetchError

MATRICES = FLOATS.reshape(4, 4, 4).swapaxes(1, 2)


@pytest.fixture
def gl():
    return MockGL()


@pytest.fixture
def rig(gl):
    rig = Rig(gl)
    gl.clear_log()
    return rig


def draw_runs(gl, rig, runs, repeat=1):
    pointers = [[rig.data, 1 + at, 4, C.FLOAT, 0, 0, 64, 16 * at] for at in range(4)]
    tables = np.array(pointers, np.int32), np.array(runs, np.int32)
    gl.drawElementsInstancedRuns(C.TRIANGLES, 3, C.UNSIGNED_SHORT, 0, *tables, repeat)


def test_each_sequence_ends_in_the_error_that_webgl2_sets(gl):
    assert errors(gl) == EXPECTED


def test_shaders_link_or_fail_as_in_a_browser(gl):
    assert [each is not None for each in interfaces(gl)] == [ok for *_, ok in SHADER_EDITS]


def test_a_compile_error_follows_line_directives(gl):
    shader = gl.createShader(C.VERTEX_SHADER)
    gl.shaderSource(shader, "#version 300 es\n#line 40 3\n/* two\nlines */\n#error here")
    gl.compileShader(shader)

    assert gl.getShaderInfoLog(shader) == "ERROR: 3:42: '' : here\n"


def test_a_draw_keeps_what_it_saw_whatever_happens_later(gl, rig):
    gl.uniform1f(rig.at("gain"), 2.0)
    gl.texSubImage2D(T2D, 0, 1, 2, 1, 1, C.RGBA, C.UNSIGNED_BYTE, bytes([1, 2, 3, 4]))
    rig.draw()
    gl.bufferSubDataRanges(ARRAY, -FLOATS, np.array([[64, 64], [192, 4]], np.int32))
    rig.draw()
    gl.bufferSubData(ARRAY, 0, FLOATS * 0)
    gl.bufferSubData(UBO, 0, FLOATS * 0)
    gl.texSubImage2D(T2D, 0, 0, 0, 4, 4, C.RGBA, C.UNSIGNED_BYTE, bytes(64))
    gl.uniform1f(rig.at("gain"), 3.0)
    gl.enable(C.BLEND)

    first, second = gl.draws
    edited = MATRICES.copy()
    edited[1] *= -1
    edited[3, 0, 0] *= -1
    assert np.array_equal(first.attribute("model"), MATRICES)
    assert np.array_equal(second.attribute("model"), edited)
    assert first.attribute("corner").tolist() == [[0, 1], [2, 3], [4, 5]]
    assert first.attribute("tag").tolist() == [7] * 4
    assert (first.uniforms["gain"], first.uniforms["time"], first.state[C.BLEND]) == (2, 19, False)
    assert np.array_equal(first.uniforms["clip_from_world"], MATRICES[0])
    assert first.textures["image"].pixels()[0, 2, 1].tolist() == [1, 2, 3, 4]
    assert gl.buffer_bytes_received == 68 + 256


@pytest.mark.parametrize(
    ("data", "size", "type", "wanted"),
    [
        (np.array([255, 51], "u1"), 2, C.UNSIGNED_BYTE, [1, 0.2]),
        (np.array([-32768, 32767], "i2"), 2, C.SHORT, [-1, 1]),
        (np.array([0.5], "f2"), 1, C.HALF_FLOAT, [0.5, 0]),
        (np.array([511 | 513 << 10], "i4"), 4, C.INT_2_10_10_10_REV, [1, -1]),
    ],
)
def test_attributes_are_normalised_and_padded(gl, rig, data, size, type, wanted):
    rig.buffer(ARRAY, np.tile(data, 3))
    gl.vertexAttribPointer(0, size, type, True, 0, 0)
    rig.draw()

    assert gl.draws[0].attribute("corner")[2].tolist() == pytest.approx(wanted)


def test_each_run_is_a_draw_from_its_own_offset_with_any_divisor(gl, rig):
    for column in range(4):
        gl.vertexAttribDivisor(1 + column, 3)
    gl.clear_log()

    draw_runs(gl, rig, [(2, 2), (0, 1)], repeat=3)

    assert len(gl.calls) == 1
    assert np.array_equal(gl.draws[0].attribute("model"), MATRICES[[2, 2, 2, 3, 3, 3]])
    assert np.array_equal(gl.draws[1].attribute("model"), MATRICES[[0, 0, 0]])


@pytest.mark.parametrize("record", [True, False])
def test_a_fetch_past_a_buffer_raises(gl, rig, record):
    gl.record = record
    with pytest.raises(
        FetchError, match=r"model \(location 1.* to byte 272, but buffer \d+ has 256"
    ):
        rig.draw(5)
    with pytest.raises(FetchError):
        draw_runs(gl, rig, [(0, 1), (1, 1), (3, 2), (2, 1)])
    gl.bufferSubData(C.ELEMENT_ARRAY_BUFFER, 0, np.array([32], np.uint16))
    with pytest.raises(FetchError, match="corner"):
        rig.draw(1)


def test_dropped_draws_hold_no_old_bytes(gl, rig):
    for _ in range(3):
        rig.draw()
        gl.bufferSubData(ARRAY, 0, FLOATS)
    snapshot = weakref.ref(gl.draws[1]._buffers[1])

    gl.clear_log()
    gc.collect()

    assert snapshot() is None


def test_values_that_javascript_would_coerce_are_refused(gl, rig):
    with pytest.raises(TypeError, match="bindBuffer: buffer must be int, not None"):
        gl.bindBuffer(ARRAY, None)
    with pytest.raises(TypeError, match=r"width must be int, not 1\.5"):
        gl.viewport(0, 0, 1.5, 1)
    with pytest.raises(TypeError, match="float32"):
        gl.uniform4fv(rig.at("shifts"), np.zeros(4))
    with pytest.raises(ValueError, match="ascontiguousarray"):
        gl.bufferSubData(ARRAY, 0, FLOATS[::2])


def test_texture_memory_counts_mipmaps_and_falls_on_deletion(gl, rig):
    texture = rig.texture(C.RGBA16F, levels=3)
    assert gl.texture_memory == 64 + (16 + 4 + 1) * 8

    gl.deleteTexture(texture)
    assert gl.texture_memory == 64


def test_a_lost_context_ignores_calls_and_comes_back_empty(gl, rig):
    gl.lose_context()
    rig.draw()
    assert (gl.lost, gl.draws, gl.getParameter(C.VIEWPORT)) == (True, [], None)

    gl.restore_context()
    assert (gl.lost, gl.epoch, gl.live_objects()) == (False, 1, {})
    with pytest.raises(GLError, match="lost with the context"):
        gl.bindBuffer(ARRAY, rig.data)


def test_a_planned_failure_happens_once_and_changes_nothing(gl, rig):
    gl.fail_next("bufferData")
    with pytest.raises(GLError, match="bufferData: OUT_OF_MEMORY"):
        gl.bufferData(ARRAY, 8, C.STATIC_DRAW)
    assert gl.buffer_bytes(rig.data).size == 256

    gl.bufferData(ARRAY, 8, C.STATIC_DRAW)
    assert gl.buffer_bytes(rig.data).size == 8


def test_the_cache_skips_repeats_until_it_forgets(gl, rig):
    cached = CachedGL(gl)

    def set_state():
        gl.clear_log()
        cached.useProgram(rig.program)
        cached.enable(C.BLEND)
        cached.blendFunc(C.ONE, C.ONE)
        cached.bindBufferBase(UBO, 1, rig.data)
        cached.bindTexture(T2D, rig.image)
        return len(gl.calls)

    assert [set_state(), set_state()] == [5, 0]
    cached.forget()
    assert set_state() == 5


def test_random_calls_leave_the_same_state_with_and_without_the_cache():
    def states(wrap):
        mock, rng = MockGL(), np.random.default_rng(0)
        gl = wrap(mock)
        made = {
            kind: [0, getattr(gl, "create" + kind)(), getattr(gl, "create" + kind)()]
            for kind in ("Buffer", "VertexArray", "Texture", "Framebuffer")
        }
        indices = [0, gl.createBuffer()]
        choices = {
            "bindBuffer": [(ARRAY, UBO), made["Buffer"]],
            "bindBuffer ": [(C.ELEMENT_ARRAY_BUFFER,), indices],
            "bindBufferBase": [(UBO,), (0, 1), made["Buffer"]],
            "bindBufferRange": [(UBO,), (0, 1), made["Buffer"], (0, 256), (16,)],
            "bindVertexArray": [made["VertexArray"]],
            "activeTexture": [(C.TEXTURE0, C.TEXTURE0 + 1)],
            "bindTexture": [(T2D,), made["Texture"]],
            "bindFramebuffer": [
                (C.FRAMEBUFFER, C.READ_FRAMEBUFFER, C.DRAW_FRAMEBUFFER),
                made["Framebuffer"],
            ],
            "blendFunc": [(C.ONE, C.ZERO)] * 2,
            "blendFuncSeparate": [(C.ONE, C.ZERO)] * 4,
        }
        for _ in range(1000):
            name = list(choices)[rng.integers(len(choices))]
            getattr(gl, name.strip())(*(each[rng.integers(len(each))] for each in choices[name]))
            if rng.random() < 0.03:
                kind = list(made)[rng.integers(len(made))]
                getattr(gl, "delete" + kind)(made[kind][1])
                made[kind][1] = getattr(gl, "create" + kind)()
            held = [*mock._state.values(), mock._array.indices]
            yield [getattr(each, "handle", each) for each in held]

    assert list(states(CachedGL)) == list(states(lambda mock: mock))
