"""The renderer on a real context: the calls that reach it, a hostile owner, and loss."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import Error as ScriptError

HERE = Path(__file__).parent
HELPERS = """
import js, json
from manymesh.gl import constants as C
from manymesh.gl.webgl import WebGL
from manymesh.testing import MockGL

def start(effects, antialias=True, **options):
    global host, gl, renderer, scene
    host = js.newHost(js.pyodide, antialias)
    gl, scene = WebGL(host.bridge), busy_scene(effects)
    renderer = mm.Renderer(gl, (160, 90), **options)

async def settle():
    while render(renderer, scene).images_pending:
        await host.bridge.decoded()

def picture():
    return np.frombuffer(host.picture().to_bytes(), np.uint8).reshape(90, 160, 4)

def edit(scene):
    balls = scene.sets[0]
    balls.update(balls.ids[[3, 24, 45]], color="red", position=[(0, 3, 0), (2, 3, 0), (4, 3, 0)])
    balls.remove(balls.ids[30:36])
    balls.append(position=[(-5, 1, 0)], color="cyan")

def as_webgl(calls):
    '''MockGL's log, with its tables replayed as the protocol describes.'''
    for name, args in calls:
        if name == "bufferSubDataRanges":
            for at, length in args[2].tolist():
                yield "bufferSubData", [args[0], at, args[1], at, length]
        elif name == "copyBufferSubDataRanges":
            for source, (at, length) in zip(np.cumsum(args[2][:, 1]).tolist(), args[2].tolist()):
                yield "copyBufferSubData", [*args[:2], source - length, at, length]
        elif name == "copyBufferSubDataRows":
            rows, size = args[2:]
            firsts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
            for first, stop in zip(firsts, [*firsts[1:], len(rows)]):
                where = first * size, int(rows[first]) * size, (stop - first) * size
                yield "copyBufferSubData", [*args[:2], *where]
        elif name == "provokingVertexWEBGL":  # A method of the extension, not of the context.
            pass
        elif name == "drawElementsInstancedRuns":
            for first, count in args[5].tolist():
                bound = None
                for buffer, at, size, kind, normalized, integer, stride, offset in args[4].tolist():
                    if buffer != bound:
                        yield "bindBuffer", [C.ARRAY_BUFFER, bound := buffer]
                    middle = [] if integer else [bool(normalized)]
                    name = "vertexAttribIPointer" if integer else "vertexAttribPointer"
                    yield name, [at, size, kind, *middle, stride, offset + first * stride]
                yield "drawElementsInstanced", [*args[:4], count * args[6]]
        elif name.startswith("uniform") and name.endswith("fv"):
            *head, data, skip, length = args
            yield name, [*head, data._replace(nbytes=4 * length or data.nbytes - 4 * skip)]
        else:
            yield name, args

def mock_log(mock):
    plain = lambda value: {"nbytes": value.nbytes} if hasattr(value, "nbytes") else value
    return json.dumps([[name, list(map(plain, args))] for name, args in as_webgl(mock.commands)])
"""


@pytest.fixture(scope="module")
def page(module_pages):
    page = module_pages.bare(files={"gl_host.js": HERE / "gl_host.js"})
    page.page.evaluate("async () => void Object.assign(window, await import('./gl_host.js'))")
    page.python((HERE.parent / "unit" / "gl_scenes.py").read_text() + HELPERS)
    return page


def commands(log):
    return [call for call in json.loads(log) if not call[0].startswith(("get", "is", "check"))]


@pytest.mark.parametrize("instancing", [True, False])
def test_the_calls_that_reach_the_context_are_mockgls(page, instancing):
    real, mock = page.python(
        """
        start(False, instancing=instancing)
        mock = MockGL((160, 90))
        for each in renderer, mm.Renderer(mock, (160, 90), instancing=instancing):
            scene = busy_scene()
            scene.remove(scene.sets[2])  # The browser decodes its texture a frame later.
            render(each, scene)
            edit(scene)
            render(each, scene)
            each.dispose()
        [host.takeCalls(), mock_log(mock)]
        """,
        instancing=instancing,
    )
    real, mock = commands(real), commands(mock)

    assert [name for name, _ in real] == [name for name, _ in mock]
    assert sum(name.startswith("draw") for name, _ in real) >= 8
    handle_of = {}
    for (name, given), (_, wanted) in zip(real, mock, strict=True):
        for at, value in enumerate(given):
            if value is None:
                given[at] = -1 if name.startswith("uniform") else 0
            elif isinstance(value, dict) and "object" in value:
                given[at] = handle_of.setdefault(value["object"], wanted[at])
        assert given == wanted, name
    assert len(set(handle_of.values())) == len(handle_of)


@pytest.mark.parametrize("effects", [False, True])
def test_hostile_state_comes_back_identical_and_changes_no_pixel(page, effects):
    page.expect_errors("INVALID_ENUM: getParameter|too many errors")
    states, errors, same, colors, leaked = page.python(
        """
        start(effects, shared=True)
        await settle()
        host.clear()
        await settle()
        friendly = picture()

        start(effects, shared=True)
        host.turnHostile()
        states, errors = [host.state()], []
        await settle()
        errors.append(host.error())
        states.append(host.state())

        from manymesh.gl.protect import protected
        with protected(renderer._gl):
            gl.clear(C.COLOR_BUFFER_BIT | C.DEPTH_BUFFER_BIT)
        await settle()
        hostile = picture()
        renderer.dispose()
        errors.append(host.error())
        states.append(host.state())
        same, colors = bool((hostile == friendly).all()), len(np.unique(friendly.view("u4")))
        [states, errors, same, colors, host.bridge.handleCount()]
        """,
        effects=effects,
    )

    before, *after = map(json.loads, states)
    assert after == [before, before]
    assert errors == [0, 0]
    assert same and colors > 200
    assert leaked == 0


def test_a_pick_draws_its_ids_in_a_hostile_context_and_leaves_no_trace(page):
    page.expect_errors("INVALID_ENUM: getParameter|too many errors")
    before, after, error, found, while_lost = page.python(
        """
        start(False, shared=True)
        lift = mm.Material(vertex_hook="position.y += 20.0;")
        scene.add(sphere(8, 4), name="lifted", position=(0, -16, 0), material=lift)
        scene.camera.look_at((0, 4, 0), eye=(0, 4, 60))
        await settle()
        host.turnHostile()
        render(renderer, scene)
        before, (*_, width, height) = host.state(), gl.getParameter(C.VIEWPORT)
        hit = renderer.pick(width / 2, height / 2)
        results = [before, host.state(), host.error(), hit and hit.name]
        await host.lose()
        [*results, repr(renderer.pick(width / 2, height / 2))]
        """
    )

    assert json.loads(after) == json.loads(before)
    assert (error, found, while_lost) == (0, "lifted", "None")


def test_an_exception_in_a_frame_leaves_the_hosts_state_too(page):
    page.expect_errors("INVALID_ENUM: getParameter|too many errors")
    before = page.python("start(False, shared=True); host.turnHostile(); host.state()")

    with pytest.raises(ScriptError, match="ShaderError"):
        page.python("""
            scene.add(sphere(4, 2), material=mm.Material(color_hook="color = oops;"))
            render(renderer, scene)
        """)

    assert json.loads(page.python("host.state()")) == json.loads(before)


@pytest.mark.parametrize("options", [{}, {"shared": True}, {"instancing": False}], ids=str)
@pytest.mark.parametrize("effects", [False, True])
def test_a_restored_context_shows_the_same_pixels_with_edits_made_meanwhile(page, effects, options):
    first, restored, edited, wanted = page.python(
        """
        async def shot():
            await settle()
            host.clear()
            await settle()
            return picture()

        start(effects, **options)
        pictures = [await shot()]
        for change in (lambda scene: None), edit:
            lost = host.lose()
            render(renderer, scene)  # The browser has not yet said that the context is gone.
            await lost
            assert gl.lost
            change(scene)
            render(renderer, scene)
            await host.restore()
            pictures.append(await shot())
        assert gl.epoch == 2 and host.error() == 0

        start(effects, **options)
        edit(scene)
        [each.tobytes().hex() for each in (*pictures, await shot())]
        """,
        effects=effects,
        options=options,
    )

    def pixels(text):
        return np.frombuffer(bytes.fromhex(text), np.uint32)

    assert np.count_nonzero(pixels(restored) != pixels(first)) == 0
    assert np.count_nonzero(pixels(edited) != pixels(wanted)) == 0
    assert np.count_nonzero(pixels(edited) != pixels(first)) > 100


def test_a_loss_just_before_the_first_frame_is_no_shader_error(page):
    drawn = page.python("""
        start(True)
        lost = host.lose()
        render(renderer, scene)
        await lost
        await host.restore()
        await settle()
        scene.stats.instances_drawn
    """)

    assert drawn >= 49
    assert page.python("renderer.problems == []")


@pytest.mark.parametrize("effects", [False, True])
def test_a_shared_frame_goes_into_the_hosts_own_framebuffer(page, effects):
    page.expect_errors("INVALID_ENUM: getParameter|too many errors")
    before, after, canvas_touched, differing = page.python(
        """
        start(effects, antialias=False, shared=True)
        await settle()
        host.clear()
        await settle()
        in_canvas = picture().astype(int)
        host.clear()

        show = host.useOwnTarget()
        before = host.state()
        await settle()
        assert host.error() == 0
        after, canvas_touched = host.state(), bool(picture().any())
        show()
        # The overlay's blur is left out in a host's framebuffer, so compare the rows above it.
        differing = (abs(picture() - in_canvas) > 8).any(axis=2)[:70]
        [before, after, canvas_touched, float(differing.mean())]
        """,
        effects=effects,
    )

    assert json.loads(after) == json.loads(before)
    assert not canvas_touched
    assert differing < 0.01  # The canvas may be stored upside down, which moves ties on edges.
