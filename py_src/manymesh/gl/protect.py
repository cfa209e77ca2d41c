"""Lends us a context that someone else owns, and gives it back as it was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from manymesh.gl import constants as C
from manymesh.gl.state import CachedGL


class Host(NamedTuple):
    """Where the host was drawing. The handle is valid inside the scope, and 0 is the canvas."""

    framebuffer: int
    viewport: tuple[int, int, int, int]


class _Setting(NamedTuple):
    """The call `method(*selector, *value)`, where getParameter of `pnames` gives the value."""

    method: str
    selector: tuple[int, ...]
    pnames: tuple[int, ...]
    default: tuple[Any, ...] | None  # None keeps the host's value.


def _named(method: str, selector: int, pname: int, default: Any = 0) -> _Setting:
    return _Setting(method, (selector,), (pname,), (default,))


_BLEND_FACTORS = (C.BLEND_SRC_RGB, C.BLEND_DST_RGB, C.BLEND_SRC_ALPHA, C.BLEND_DST_ALPHA)
_BLEND_EQUATIONS = (C.BLEND_EQUATION_RGB, C.BLEND_EQUATION_ALPHA)
_PIXEL_STORE_DEFAULTS = {
    C.PACK_ALIGNMENT: 4,
    C.UNPACK_ALIGNMENT: 4,
    C.UNPACK_COLORSPACE_CONVERSION_WEBGL: C.BROWSER_DEFAULT_WEBGL,
}
_SETTINGS = (
    _Setting("blendColor", (), (C.BLEND_COLOR,), (0, 0, 0, 0)),
    _Setting("blendEquationSeparate", (), _BLEND_EQUATIONS, (C.FUNC_ADD, C.FUNC_ADD)),
    _Setting("blendFuncSeparate", (), _BLEND_FACTORS, (C.ONE, C.ZERO, C.ONE, C.ZERO)),
    _Setting("clearColor", (), (C.COLOR_CLEAR_VALUE,), (0, 0, 0, 0)),
    _Setting("clearDepth", (), (C.DEPTH_CLEAR_VALUE,), (1,)),
    _Setting("colorMask", (), (C.COLOR_WRITEMASK,), (True, True, True, True)),
    _Setting("cullFace", (), (C.CULL_FACE_MODE,), (C.BACK,)),
    _Setting("depthFunc", (), (C.DEPTH_FUNC,), (C.LESS,)),
    _Setting("depthMask", (), (C.DEPTH_WRITEMASK,), (True,)),
    _Setting("depthRange", (), (C.DEPTH_RANGE,), (0, 1)),
    _Setting("frontFace", (), (C.FRONT_FACE,), (C.CCW,)),
    _Setting("polygonOffset", (), (C.POLYGON_OFFSET_FACTOR, C.POLYGON_OFFSET_UNITS), (0, 0)),
    _Setting("scissor", (), (C.SCISSOR_BOX,), None),
    _Setting("viewport", (), (C.VIEWPORT,), None),
    _Setting("useProgram", (), (C.CURRENT_PROGRAM,), (0,)),
    _Setting("activeTexture", (), (C.ACTIVE_TEXTURE,), (C.TEXTURE0,)),
    _Setting("bindFramebuffer", (C.DRAW_FRAMEBUFFER,), (C.DRAW_FRAMEBUFFER_BINDING,), None),
    _named("bindFramebuffer", C.READ_FRAMEBUFFER, C.READ_FRAMEBUFFER_BINDING),
    _named("bindRenderbuffer", C.RENDERBUFFER, C.RENDERBUFFER_BINDING),
    *(
        _named("bindBuffer", getattr(C, f"{name}_BUFFER"), getattr(C, f"{name}_BUFFER_BINDING"))
        for name in ("ARRAY", "UNIFORM", "COPY_READ", "COPY_WRITE", "PIXEL_PACK", "PIXEL_UNPACK")
    ),
    *(
        _named("pixelStorei", pname, pname, _PIXEL_STORE_DEFAULTS.get(pname, 0))
        for name, pname in vars(C).items()
        if name.startswith(("PACK_", "UNPACK_"))
    ),
)
_CAPABILITIES = (
    *(C.BLEND, C.CULL_FACE, C.DEPTH_TEST, C.DITHER, C.POLYGON_OFFSET_FILL, C.RASTERIZER_DISCARD),
    *(C.SAMPLE_ALPHA_TO_COVERAGE, C.SAMPLE_COVERAGE, C.SCISSOR_TEST, C.STENCIL_TEST),
)
_TEXTURE_BINDINGS = {
    C.TEXTURE_2D: C.TEXTURE_BINDING_2D,
    C.TEXTURE_3D: C.TEXTURE_BINDING_3D,
    C.TEXTURE_2D_ARRAY: C.TEXTURE_BINDING_2D_ARRAY,
}
_CONSTANT_SETTERS = {
    C.FLOAT: "vertexAttrib4f",
    C.INT: "vertexAttribI4i",
    C.UNSIGNED_INT: "vertexAttribI4ui",
}
_DEFAULT_CONSTANT = (0, 0, 0, 1, C.FLOAT)


@contextmanager
def protected(gl: CachedGL) -> Iterator[Host]:
    """Saves all context state that the protocol can change, and restores it on the way out.

    Inside, state has WebGL's defaults, except for the host's draw framebuffer, its viewport and
    its scissor box (with the test off). `bindVertexArray(0)` gives a spare array there, since the
    default one may hold the host's pointers. On a lost context the viewport is empty.
    """
    gl.forget()
    if gl.getParameter(C.VIEWPORT) is None:  # Lost, perhaps before the browser has said so.
        yield Host(0, (0, 0, 0, 0))
        return
    # Steps are undone last first, so the settings have the last word on the active texture unit
    # and on the plain UNIFORM_BUFFER binding, which the later steps change in passing.
    undo: list[Callable[[], None]] = []
    try:
        _borrow_settings(gl, undo)
        _borrow_texture_units(gl, undo)
        _borrow_uniform_bindings(gl, undo)
        _borrow_vertex_state(gl, undo)
        host = Host(gl.getParameter(C.DRAW_FRAMEBUFFER_BINDING), gl.getParameter(C.VIEWPORT))
        for framebuffer in sorted({0, host.framebuffer}):
            _borrow_buffer_choice(gl, undo, framebuffer)
        gl.bindFramebuffer(C.READ_FRAMEBUFFER, 0)
        yield host
    finally:
        for step in reversed(undo):
            step()
        gl.forget()
        if not gl.null_vertex_array:  # An outer scope still needs its handles.
            gl.releaseBorrowed()


def _borrow_settings(gl: CachedGL, undo: list[Callable[[], None]]) -> None:
    for method, selector, pnames, default in _SETTINGS:
        found = tuple(map(gl.getParameter, pnames))
        found = found[0] if isinstance(found[0], tuple) else found
        setter = partial(getattr(gl, method), *selector)
        undo.append(partial(setter, *found))
        if default not in (None, found):
            setter(*default)
    for capability in _CAPABILITIES:
        undo.append(partial(gl.enable if gl.isEnabled(capability) else gl.disable, capability))
        (gl.enable if capability == C.DITHER else gl.disable)(capability)


def _borrow_texture_units(gl: CachedGL, undo: list[Callable[[], None]]) -> None:
    def bind(unit: int, sampler: int, textures: list[int]) -> None:
        gl.activeTexture(C.TEXTURE0 + unit)
        gl.bindSampler(unit, sampler)
        for target, texture in zip(_TEXTURE_BINDINGS, textures, strict=True):
            gl.bindTexture(target, texture)

    for unit in reversed(range(gl.getParameter(C.MAX_COMBINED_TEXTURE_IMAGE_UNITS))):
        gl.activeTexture(C.TEXTURE0 + unit)
        sampler = gl.getParameter(C.SAMPLER_BINDING)
        textures = list(map(gl.getParameter, _TEXTURE_BINDINGS.values()))
        undo.append(partial(bind, unit, sampler, textures))
        if sampler or any(textures):
            bind(unit, 0, [0] * len(textures))


def _borrow_uniform_bindings(gl: CachedGL, undo: list[Callable[[], None]]) -> None:
    for index in range(gl.getParameter(C.MAX_UNIFORM_BUFFER_BINDINGS)):
        buffer = gl.getIndexedParameter(C.UNIFORM_BUFFER_BINDING, index)
        size = buffer and gl.getIndexedParameter(C.UNIFORM_BUFFER_SIZE, index)
        if size:
            start = gl.getIndexedParameter(C.UNIFORM_BUFFER_START, index)
            undo.append(partial(gl.bindBufferRange, C.UNIFORM_BUFFER, index, buffer, start, size))
        else:
            undo.append(partial(gl.bindBufferBase, C.UNIFORM_BUFFER, index, buffer))
        if buffer:
            gl.bindBufferBase(C.UNIFORM_BUFFER, index, 0)


def _borrow_vertex_state(gl: CachedGL, undo: list[Callable[[], None]]) -> None:
    for location in range(gl.getParameter(C.MAX_VERTEX_ATTRIBS)):
        found = gl.getVertexAttrib(location, C.CURRENT_VERTEX_ATTRIB)
        undo.append(partial(getattr(gl, _CONSTANT_SETTERS[found[4]]), location, *found[:4]))
        if found != _DEFAULT_CONSTANT:
            gl.vertexAttrib4f(location, *_DEFAULT_CONSTANT[:4])

    def give_back() -> None:
        gl.null_vertex_array = outer_spare
        gl.bindVertexArray(array)
        gl.deleteVertexArray(spare)

    array, outer_spare = gl.getParameter(C.VERTEX_ARRAY_BINDING), gl.null_vertex_array
    spare = gl.null_vertex_array = gl.createVertexArray()
    undo.append(give_back)
    gl.bindVertexArray(0)


def _borrow_buffer_choice(gl: CachedGL, undo: list[Callable[[], None]], framebuffer: int) -> None:
    """Draw and read buffers belong to a framebuffer, and we may bind two that are not ours."""

    def give_back() -> None:
        gl.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
        gl.drawBuffers(drawn)
        gl.readBuffer(read)

    gl.bindFramebuffer(C.FRAMEBUFFER, framebuffer)
    count = gl.getParameter(C.MAX_DRAW_BUFFERS) if framebuffer else 1
    drawn = [gl.getParameter(C.DRAW_BUFFER0 + index) for index in range(count)]
    read = gl.getParameter(C.READ_BUFFER)
    undo.append(give_back)
    # Our shaders write one colour, and a draw buffer with no output is an error.
    first = C.COLOR_ATTACHMENT0 if framebuffer else C.BACK
    gl.drawBuffers([first])
    gl.readBuffer(first)
