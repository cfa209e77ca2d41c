"""A linked shader program, checked against its layouts, that skips repeated uniform values."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from manymesh.gl import constants as C
from manymesh.gpu.layout import Layout
from manymesh.gpu.source import ShaderError, ShaderSource

if TYPE_CHECKING:
    from manymesh.gpu.device import Device

# Fixed for every program, so that switching programs rebinds nothing.
BLOCK_BINDINGS = {"View": 0, "Shadow": 2, "Atmosphere": 3}
TEXTURE_UNITS = {"mm_texture": 0, "shadow_map": 1, "mm_placements": 2}


class Program:
    def __init__(
        self,
        device: "Device",
        vertex: ShaderSource,
        fragment: ShaderSource,
        layouts: Iterable[Layout],
    ) -> None:
        gl = self._gl = device.gl
        self.handle = device.create("Program")
        self._uniforms: dict[str, tuple[int, Any]] = {}
        self._values: dict[str, tuple[Any, ...]] = {}
        try:
            self._link(vertex, fragment)
            if not gl.lost:
                self._inspect(layouts)
        except BaseException:
            device.delete(self.handle)
            raise

    def _link(self, vertex: ShaderSource, fragment: ShaderSource) -> None:
        gl = self._gl
        shaders = [gl.createShader(C.VERTEX_SHADER), gl.createShader(C.FRAGMENT_SHADER)]
        try:
            for shader, source in zip(shaders, (vertex, fragment), strict=True):
                gl.shaderSource(shader, source.text)
                gl.compileShader(shader)
                gl.attachShader(self.handle, shader)
            gl.linkProgram(self.handle)
            # Each query waits for the GPU process, so the shaders are asked only on failure.
            if gl.getProgramParameter(self.handle, C.LINK_STATUS) is not False:
                return
            for shader, source in zip(shaders, (vertex, fragment), strict=True):
                if not gl.getShaderParameter(shader, C.COMPILE_STATUS):
                    raise source.error(gl.getShaderInfoLog(shader))
            raise ShaderError(f"the shaders do not link: {gl.getProgramInfoLog(self.handle)}")
        finally:
            for shader in shaders:
                gl.deleteShader(shader)

    def _inspect(self, layouts: Iterable[Layout]) -> None:
        gl, handle = self._gl, self.handle
        declared = {name: spec for layout in layouts for name, spec in layout.inputs.items()}
        for index in range(gl.getProgramParameter(handle, C.ACTIVE_ATTRIBUTES) or 0):
            name, _, gl_type = gl.getActiveAttrib(handle, index)
            found = gl.getAttribLocation(handle, name), gl_type
            if not name.startswith("gl_") and declared.get(name) != found:
                raise ShaderError(
                    f"the shader reads {name!r} with (location, type) {found}, "
                    f"but the layout gives {declared.get(name)}"
                )
        setters = {
            C.FLOAT: gl.uniform1f,
            C.FLOAT_VEC2: gl.uniform2f,
            C.FLOAT_VEC3: gl.uniform3f,
            C.FLOAT_VEC4: gl.uniform4f,
            C.INT_VEC2: gl.uniform2i,
            C.UNSIGNED_INT: gl.uniform1ui,
            C.UNSIGNED_INT_VEC4: gl.uniform4ui,
        }
        for index in range(gl.getProgramParameter(handle, C.ACTIVE_UNIFORMS) or 0):
            name, _, gl_type = gl.getActiveUniform(handle, index)
            name = name.removesuffix("[0]")
            if (location := gl.getUniformLocation(handle, name)) >= 0:
                self._uniforms[name] = location, setters.get(gl_type, gl.uniform1i)
        for index in range(gl.getProgramParameter(handle, C.ACTIVE_UNIFORM_BLOCKS) or 0):
            block = gl.getActiveUniformBlockName(handle, index)
            gl.uniformBlockBinding(handle, index, BLOCK_BINDINGS.get(block, 1))

    def location(self, name: str) -> int:
        """For arrays and matrices, which `set` does not take; -1 if the shader lacks it."""
        return self._uniforms[name][0] if name in self._uniforms else -1

    def set(self, name: str, values: tuple[Any, ...]) -> None:
        """Sets a scalar, vector or sampler uniform. The program must be in use."""
        if self._values.get(name) != values:
            if name in self._uniforms:
                location, setter = self._uniforms[name]
                setter(location, *values)
            self._values[name] = values
