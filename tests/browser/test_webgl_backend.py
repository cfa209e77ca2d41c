"""The backend on a real context, and MockGL held against it."""

import base64
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from manymesh.gl import constants as C

CASES = Path(__file__).parents[1] / "unit" / "gl_cases.py"
NEW_CONTEXT = """async () => {
  const { createBridge } = await import("./bridge.js");
  window.context = document.createElement("canvas").getContext("webgl2");
  pyodide.globals.set("bridge", createBridge(context, pyodide));
}"""


@pytest.fixture(scope="module")
def shared_page(module_pages):
    page = module_pages.bare()
    page.python(CASES.read_text())
    page.python("from manymesh.gl.webgl import WebGL; from manymesh.testing import MockGL")
    page.python("""
        def read_back(nbytes):
            out = np.zeros(nbytes, np.uint8)
            gl.getBufferSubData(ARRAY, 0, out)
            return out
        def texels(texture, width, height):
            out = np.zeros((height, width, 4), np.uint8)
            rig.into(texture)
            gl.readPixels(0, 0, width, height, *BYTES, out)
            return out.tolist()
    """)
    return page


@pytest.fixture
def page(shared_page):
    shared_page.page.evaluate(NEW_CONTEXT)
    shared_page.python("gl = WebGL(bridge); rig = Rig(gl)")
    yield shared_page
    assert shared_page.take_errors() == []


def test_the_constants_are_the_browsers(page):
    real = page.page.evaluate("({ ...WebGL2RenderingContext })")
    ours = {name: value for name, value in vars(C).items() if name.isupper()}

    of_extensions = ("_EXT", "UNMASKED", "VERTEX_CONVENTION_WEBGL", "PROVOKING_VERTEX_WEBGL")
    assert all(any(mark in name for mark in of_extensions) for name in ours.keys() - real.keys())
    assert {name: real.get(name, value) for name, value in ours.items()} == ours


def test_the_same_calls_give_the_same_errors_as_on_mockgl(page):
    real, mock = page.python("[errors(gl), errors(MockGL())]")
    page.take_errors()

    assert real == mock


def test_shaders_link_with_the_same_interface_as_on_mockgl(page):
    real, mock = page.python("[interfaces(gl), interfaces(MockGL())]")

    assert real == mock


def test_numpy_scalars_mean_what_python_numbers_do(page):
    state = page.python("""
        gl.depthMask(np.False_)
        gl.colorMask(np.True_, np.False_, np.False_, np.True_)
        gl.pixelStorei(C.UNPACK_FLIP_Y_WEBGL, np.True_)
        gl.viewport(*np.arange(4))
        gl.bindBuffer(np.int32(ARRAY), np.int64(rig.data))
        gl.bufferData(ARRAY, np.int64(12), C.STATIC_DRAW)
        gl.vertexAttribPointer(np.int8(0), 2, C.UNSIGNED_BYTE, np.False_, np.int32(8), np.int64(4))
        gl.uniform1f(np.int32(rig.at("gain")), np.True_)
        names = C.DEPTH_WRITEMASK, C.COLOR_WRITEMASK, C.UNPACK_FLIP_Y_WEBGL, C.VIEWPORT
        [*map(gl.getParameter, names), gl.getBufferParameter(ARRAY, C.BUFFER_SIZE),
         gl.getVertexAttrib(0, C.VERTEX_ATTRIB_ARRAY_NORMALIZED)]
    """)
    gain = page.page.evaluate("""() => {
      const program = context.getParameter(context.CURRENT_PROGRAM);
      return context.getUniform(program, context.getUniformLocation(program, "gain"));
    }""")

    assert state == [False, [True, False, False, True], True, [0, 1, 2, 3], 12, False]
    assert gain == 1


def test_a_range_outside_the_data_sends_nothing(page):
    with pytest.raises(Exception, match=r"range 1, \(8, 16\), lies outside the 16 bytes"):
        page.python("gl.bufferSubDataRanges(ARRAY, bytes(16), np.array([[4, 4], [8, 16]], 'i4'))")

    assert page.python("read_back(256).tobytes() == FLOATS.tobytes()")


def test_handles_and_uniform_locations_do_not_pile_up(page):
    before, after = page.python("""
        before = bridge.handleCount()
        for _ in range(3):
            program = gl.createProgram()
            for stage, source in (C.VERTEX_SHADER, VERTEX), (C.FRAGMENT_SHADER, FRAGMENT):
                shader = gl.createShader(stage)
                gl.shaderSource(shader, source), gl.compileShader(shader)
                gl.attachShader(program, shader), gl.deleteShader(shader)
            gl.linkProgram(program)
            assert gl.getUniformLocation(program, "gain") == gl.getUniformLocation(program, "gain")
            gl.deleteProgram(program)
            gl.deleteImage(gl.rasterizeText("x", "12px serif")[0])
            gl.deleteImage(gl.decodeImage(b"dropped while it is pending"))
        await bridge.decoded()
        [before, bridge.handleCount()]
    """)

    assert after == before


def test_images_arrive_top_row_first_with_straight_alpha(page):
    rows = [[[255, 0, 0, 255], [0, 200, 0, 3]], [[0, 0, 255, 255], [10, 20, 30, 0]]]
    file = io.BytesIO()
    Image.frombytes("RGBA", (2, 2), np.array(rows, np.uint8).tobytes()).save(file, "PNG")

    pending, sizes, texels = page.python(
        """
        import base64
        png = base64.b64decode(encoded)
        images = gl.decodeImage(png), gl.decodeImage(png, 8, 4), gl.decodeImage(png[:30])
        pending = gl.imageSize(images[0]) is None
        await bridge.decoded()
        gl.texSubImageFromImage(T2D, 0, 0, 0, 0, images[0])
        [pending, list(map(gl.imageSize, images)), texels(rig.image, 2, 2)]
        """,
        encoded=base64.b64encode(file.getvalue()).decode(),
    )

    assert pending
    assert sizes == [[2, 2], [8, 4], [0, 0]]
    assert texels == rows


def test_text_is_white_and_fits_inside_its_image(page):
    colors, border, ascent_px = page.python("""
        image, width, height, left, ascent, advance = gl.rasterizeText("Åjg", "32px sans-serif")
        texture = gl.createTexture()
        gl.bindTexture(T2D, texture)
        gl.texStorage2D(T2D, 1, C.RGBA8, width, height)
        gl.texSubImageFromImage(T2D, 0, 0, 0, 0, image)
        ink = np.array(texels(texture, width, height))
        alpha = ink[..., 3]
        border = int(max(alpha[[0, -1]].max(), alpha[:, [0, -1]].max()))
        [np.unique(ink[alpha > 0][:, :3]).tolist(), border, ascent]
    """)

    assert colors == [255]
    assert border == 0
    assert 25 < ascent_px < 40


@pytest.mark.parametrize("ballast_mib", [64, 2048])
def test_uploads_stay_right_when_the_heap_grows(page, ballast_mib):
    grew, address, right = page.python(
        """
        import js
        heap_before = js.pyodide._module.HEAPU8.length
        ballast = [np.empty(2**19 * ballast_mib, np.uint8) for _ in range(2)]
        late = np.empty(2**27, np.uint8)[-256:]
        late[:] = np.arange(256)
        wanted = FLOATS.view(np.uint8).copy()
        gl.bufferSubData(ARRAY, 0, FLOATS[8:12])
        gl.bufferSubData(ARRAY, 16, late[:16])
        gl.bufferSubDataRanges(ARRAY, late, np.array([[100, 8], [40, 0], [200, 56]], np.int32))
        wanted[:16], wanted[16:32] = wanted[32:48], late[:16]
        wanted[100:108], wanted[200:] = late[100:108], late[200:]
        gl.texSubImage2D(T2D, 0, 0, 0, 4, 4, *BYTES, late)
        right = [
            bool((read_back(256) == wanted).all()),
            texels(rig.image, 4, 4) == late[:64].reshape(4, 4, 4).tolist(),
        ]
        floats = late.view(np.float32)
        floats[:] = FLOATS
        gl.uniform4fv(rig.at("shifts"), floats, 4, 8)
        result = [js.pyodide._module.HEAPU8.length != heap_before, late.ctypes.data, right]
        del ballast
        result
        """,
        ballast_mib=ballast_mib,
    )
    shift = page.page.evaluate("""() => {
      const program = context.getParameter(context.CURRENT_PROGRAM);
      return [...context.getUniform(program, context.getUniformLocation(program, "shifts[1]"))];
    }""")

    assert grew
    assert address > ballast_mib * 2**20
    assert right == [True, True]
    assert shift == [8, 9, 10, 11]
