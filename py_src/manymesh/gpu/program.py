"""A linked shader program, checked against its layouts."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from manymesh.gl import constants as C
from manymesh.gl.commands import encode
from manymesh.gl.state import CachedGL
from manymesh.gpu.block import UniformBlock
from manymesh.gpu.layout import Layout
from manymesh.gpu.source import ShaderError, ShaderSource, Snippets

_SETTERS = {
    C.FLOAT: "uniform1f",
    C.FLOAT_VEC2: "uniform2f",
    C.FLOAT_VEC3: "uniform3f",
    C.FLOAT_VEC4: "uniform4f",
    C.INT_VEC2: "uniform2i",
    C.UNSIGNED_INT: "uniform1ui",
    C.UNSIGNED_INT_VEC4: "uniform4ui",
}
_SAMPLERS = C.SAMPLER_2D, C.SAMPLER_2D_ARRAY, C.SAMPLER_2D_SHADOW, C.UNSIGNED_INT_SAMPLER_2D


class Declarations(NamedTuple):
    """What any of a device's programs may include by name."""

    blocks: Sequence[UniformBlock] = ()
    snippets: Snippets = MappingProxyType({})


class Interface(NamedTuple):
    """How a program is joined to its data."""

    layouts: Sequence[Layout]
    bindings: Mapping[str, int]  # Of the uniform blocks, by name.
    pass_samplers: Sequence[str]  # They have the first texture units, and the rest follow.


class Program:
    def __init__(
        self,
        gl: CachedGL,
        handle: int,
        shaders: list[int],
        sources: tuple[ShaderSource, ShaderSource],
        interface: Interface,
    ) -> None:
        self._gl, self.handle = gl, handle
        self._uniforms: dict[str, tuple[int, Callable[..., bytes]]] = {}
        self.shaders = shaders  # Its owner's to delete, once it is finished.
        self._unfinished = [(sources, interface)]
        self._units = {name: unit for unit, name in enumerate(interface.pass_samplers)}
        for shader, source in zip(shaders, sources, strict=True):
            gl.shaderSource(shader, source.text)
            gl.compileShader(shader)
            gl.attachShader(handle, shader)
        gl.linkProgram(handle)

    def finish(self) -> None:
        """Waits for the link. Nothing before this asks the GPU process anything."""
        if not self._unfinished:
            return
        gl, (sources, interface) = self._gl, self._unfinished.pop()
        if gl.getProgramParameter(self.handle, C.LINK_STATUS) is False:
            for shader, source in zip(self.shaders, sources, strict=True):
                if not gl.getShaderParameter(shader, C.COMPILE_STATUS):
                    raise source.error(gl.getShaderInfoLog(shader))
            raise ShaderError(f"the shaders do not link: {gl.getProgramInfoLog(self.handle)}")
        if not gl.lost:
            self._inspect(interface)

    def _inspect(self, interface: Interface) -> None:
        gl, handle = self._gl, self.handle
        declared = {name: spec for each in interface.layouts for name, spec in each.inputs.items()}
        for index in range(gl.getProgramParameter(handle, C.ACTIVE_ATTRIBUTES) or 0):
            name, _, gl_type = gl.getActiveAttrib(handle, index)
            found = gl.getAttribLocation(handle, name), gl_type
            if not name.startswith("gl_") and declared.get(name) != found:
                raise ShaderError(
                    f"the shader reads {name!r} with (location, type) {found}, "
                    f"but the layout gives {declared.get(name)}"
                )
        for index in range(gl.getProgramParameter(handle, C.ACTIVE_UNIFORMS) or 0):
            name, _, gl_type = gl.getActiveUniform(handle, index)
            name = name.removesuffix("[0]")
            if (location := gl.getUniformLocation(handle, name)) >= 0:
                self._uniforms[name] = location, getattr(encode, _SETTERS.get(gl_type, "uniform1i"))
                if gl_type in _SAMPLERS:
                    gl.useProgram(handle)
                    gl.uniform1i(location, self._units.setdefault(name, len(self._units)))
        for index in range(gl.getProgramParameter(handle, C.ACTIVE_UNIFORM_BLOCKS) or 0):
            block = gl.getActiveUniformBlockName(handle, index)
            gl.uniformBlockBinding(handle, index, interface.bindings[block])

    def location(self, name: str) -> int:
        """-1 if the shader lacks it."""
        return self._uniforms[name][0] if name in self._uniforms else -1

    def uniform(self, name: str, values: Sequence[Any]) -> bytes:
        """The command that sets a scalar, vector or sampler; none if the shader lacks it."""
        if name not in self._uniforms:
            return b""
        location, command = self._uniforms[name]
        return command(location, *values)

    def uniform_at(self, name: str, offset: int, width: int) -> bytes:
        """The same for floats that are read from the device's `values` at each replay."""
        if name not in self._uniforms:
            return b""
        vector = width if width <= 4 else 3  # Nine floats are the columns of a mat3.
        code: bytes = getattr(encode, f"uniform{vector}fv")(self.location(name), offset, width)
        return code

    def texture(
        self, name: str, handle: int, target: int = C.TEXTURE_2D, sampler: int = 0
    ) -> bytes:
        """The commands that bind a texture for the sampler of that name, if the shader has it."""
        if name not in self._uniforms:
            return b""
        unit = self._units[name]
        code = encode.activeTexture(C.TEXTURE0 + unit) + encode.bindTexture(target, handle)
        return code + encode.bindSampler(unit, sampler)
