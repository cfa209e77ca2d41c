"""MockGL's shaders, programs and uniforms."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manymesh.gl import constants as C
from manymesh.gl.arguments import as_floats
from manymesh.gl.protocol import ActiveInfo, Floats
from manymesh.testing.mock.context import (
    Context,
    GLObject,
    check_enum,
    invalid_operation,
    invalid_value,
)
from manymesh.testing.mock.glsl import Interface, Variable, parse
from manymesh.testing.mock.link import Block, Linked, LinkError, link
from manymesh.testing.mock.preprocess import CompileError

SCALARS = {"float": "f4", "int": "i4", "uint": "u4", "bool": "i4", "sampler": "i4"}


@dataclass(eq=False)
class Shader(GLObject):
    stage: int
    source: str = ""
    interface: Interface | None = None
    log: str = ""


@dataclass(eq=False)
class Program(GLObject):
    shaders: dict[int, Shader] = field(default_factory=dict)
    bound_locations: dict[str, int] = field(default_factory=dict)
    linked: Linked | None = None
    log: str = ""
    sources: tuple[str, str] = ("", "")
    # Arrays of (count, columns, rows). A write replaces the array, so that draws can keep theirs.
    values: dict[str, NDArray[Any]] = field(default_factory=dict)
    locations: dict[str, int] = field(default_factory=dict)
    elements: dict[int, tuple[Variable, int]] = field(default_factory=dict)


class Programs(Context):
    def _reset(self) -> None:
        super()._reset()
        self._state[C.CURRENT_PROGRAM] = None
        self._planned_logs: dict[str, str] = {}

    def _shader(self, handle: int) -> Shader:
        return self._get(handle, Shader, C.INVALID_VALUE)

    def _program(self, handle: int) -> Program:
        return self._get(handle, Program, C.INVALID_VALUE)

    def _linked(self, handle: int) -> Linked:
        program = self._program(handle)
        if program.linked is None:
            raise invalid_operation(f"program {handle} is not linked. {program.log}")
        return program.linked

    def createShader(self, type: int, /) -> int:
        check_enum(type, (C.VERTEX_SHADER, C.FRAGMENT_SHADER), "shader type")
        return self._create(Shader(type))

    def deleteShader(self, shader: int, /) -> None:
        self._delete(shader, Shader)

    def shaderSource(self, shader: int, source: str, /) -> None:
        self._shader(shader).source = source

    def compileShader(self, shader: int, /) -> None:
        found = self._shader(shader)
        found.interface, found.log = None, self._planned_logs.pop("compileShader", "")
        try:
            if not found.log:
                found.interface = parse(found.source, found.stage)
        except CompileError as error:
            found.log = str(error)

    def getShaderParameter(self, shader: int, pname: int, /) -> Any:
        found = self._shader(shader)
        check_enum(pname, (C.COMPILE_STATUS, C.SHADER_TYPE), "shader parameter")
        return found.stage if pname == C.SHADER_TYPE else found.interface is not None

    def getShaderInfoLog(self, shader: int, /) -> str:
        return self._shader(shader).log

    def createProgram(self) -> int:
        return self._create(Program())

    def deleteProgram(self, program: int, /) -> None:
        self._delete(program, Program)

    def attachShader(self, program: int, shader: int, /) -> None:
        shaders, found = self._program(program).shaders, self._shader(shader)
        if found.stage in shaders:
            raise invalid_operation(f"program {program} has a {C.name_of(found.stage)} already")
        shaders[found.stage] = found

    def detachShader(self, program: int, shader: int, /) -> None:
        shaders, found = self._program(program).shaders, self._shader(shader)
        if shaders.get(found.stage) is not found:
            raise invalid_operation(f"shader {shader} is not attached to program {program}")
        del shaders[found.stage]

    def bindAttribLocation(self, program: int, location: int, name: str, /) -> None:
        self._check_index(location, C.MAX_VERTEX_ATTRIBS, "the attribute location")
        self._program(program).bound_locations[name] = location

    def linkProgram(self, program: int, /) -> None:
        found = self._program(program)
        found.linked, found.log = None, self._planned_logs.pop("linkProgram", "")
        found.locations, found.elements = {}, {}
        vertex, fragment = found.shaders.get(C.VERTEX_SHADER), found.shaders.get(C.FRAGMENT_SHADER)
        if found.log:
            return
        if not (vertex and vertex.interface and fragment and fragment.interface):
            found.log = "A program needs a compiled vertex shader and a compiled fragment shader."
            return
        try:
            linked = link(vertex.interface, fragment.interface, found.bound_locations, self.limits)
        except LinkError as error:
            found.log = str(error)
            return
        found.linked, found.sources = linked, (vertex.source, fragment.source)
        found.values = {
            name: np.zeros(
                (each.count, each.type.columns, each.type.rows), SCALARS[each.type.scalar]
            )
            for name, each in linked.uniforms.items()
        }

    def useProgram(self, program: int, /) -> None:
        if program:
            self._linked(program)
        self._state[C.CURRENT_PROGRAM] = self._get_or_none(program, Program)

    def _active_uniforms(self, program: int) -> list[Variable]:
        linked = self._program(program).linked or Linked()
        members = [member for block in linked.blocks for member, _ in block.members]
        return [*linked.uniforms.values(), *members]

    def getProgramParameter(self, program: int, pname: int, /) -> Any:
        linked = self._program(program).linked
        values = {
            C.LINK_STATUS: linked is not None,
            C.ACTIVE_ATTRIBUTES: len(linked.attributes) if linked else 0,
            C.ACTIVE_UNIFORMS: len(self._active_uniforms(program)),
            C.ACTIVE_UNIFORM_BLOCKS: len(linked.blocks) if linked else 0,
        }
        check_enum(pname, values, "program parameter")
        return values[pname]

    def getProgramInfoLog(self, program: int, /) -> str:
        return self._program(program).log

    def getActiveAttrib(self, program: int, index: int, /) -> ActiveInfo:
        return _info(list((self._program(program).linked or Linked()).attributes.values()), index)

    def getActiveUniform(self, program: int, index: int, /) -> ActiveInfo:
        return _info(self._active_uniforms(program), index)

    def getAttribLocation(self, program: int, name: str, /) -> int:
        attribute = self._linked(program).attributes.get(name)
        return -1 if attribute is None else attribute.location or 0

    def getUniformLocation(self, program: int, name: str, /) -> int:
        found = self._program(program)
        indexed = re.fullmatch(r"(.*)\[(\d+)\]", name)
        uniform = self._linked(program).uniforms.get(indexed[1] if indexed else name)
        element = int(indexed[2]) if indexed else 0
        if uniform is None or (indexed and element >= uniform.length):
            return -1
        if name not in found.locations:
            found.locations[name] = self._new_handle()
            found.elements[found.locations[name]] = (uniform, element)
        return found.locations[name]

    def _block(self, program: int, index: int) -> Block:
        blocks = self._linked(program).blocks
        if not 0 <= index < len(blocks):
            raise invalid_value(f"program {program} has {len(blocks)} blocks, and none at {index}")
        return blocks[index]

    def getUniformBlockIndex(self, program: int, name: str, /) -> int:
        names = [block.name for block in (self._program(program).linked or Linked()).blocks]
        return names.index(name) if name in names else C.INVALID_INDEX

    def getActiveUniformBlockName(self, program: int, index: int, /) -> str:
        return self._block(program, index).name

    def getActiveUniformBlockParameter(self, program: int, index: int, pname: int, /) -> Any:
        block = self._block(program, index)
        check_enum(pname, (C.UNIFORM_BLOCK_BINDING, C.UNIFORM_BLOCK_DATA_SIZE), "block parameter")
        return block.binding if pname == C.UNIFORM_BLOCK_BINDING else block.size

    def uniformBlockBinding(self, program: int, index: int, binding: int, /) -> None:
        self._check_index(binding, C.MAX_UNIFORM_BUFFER_BINDINGS, "the binding")
        self._block(program, index).binding = binding

    def _write(self, location: int, scalar: str, items: NDArray[Any]) -> None:
        program = self._state[C.CURRENT_PROGRAM]
        if program is None or location not in program.elements:
            raise invalid_operation(f"location {location} is not from the program in use")
        uniform, element = program.elements[location]
        wanted = {"bool": scalar, "sampler": "int"}.get(uniform.type.scalar, uniform.type.scalar)
        old = program.values[uniform.name]
        if scalar != wanted or items.shape[1:] != old.shape[1:]:
            raise invalid_operation(f"this call cannot set {uniform.type_name} {uniform.name}")
        if len(items) > 1 and not uniform.length:
            raise invalid_operation(f"{uniform.name} is not an array, but got {len(items)} values")
        if uniform.type.scalar == "sampler":
            self._check_index(items.item(0), C.MAX_COMBINED_TEXTURE_IMAGE_UNITS, "the texture unit")
        new = program.values[uniform.name] = old.copy()
        new[element : element + len(items)] = items[: len(old) - element]

    def _set(self, location: int, scalar: str, *values: float) -> None:
        if location != -1:
            self._write(location, scalar, np.array([[values]]))

    def _set_array(
        self,
        location: int,
        shape: tuple[int, int],
        data: Floats,
        offset: int,
        length: int,
        transpose: bool = False,
    ) -> None:
        floats = as_floats(data).reshape(-1)
        if location == -1:
            return
        length, step = length or floats.size - offset, shape[0] * shape[1]
        if offset < 0 or length <= 0 or offset + length > floats.size or length % step:
            raise invalid_value(
                f"{length} floats at {offset}, of {floats.size}, are not whole items of {step}"
            )
        items = floats[offset : offset + length].reshape(-1, *shape)
        self._write(location, "float", items.swapaxes(1, 2) if transpose else items)

    def uniform1f(self, location: int, x: float, /) -> None:
        self._set(location, "float", x)

    def uniform2f(self, location: int, x: float, y: float, /) -> None:
        self._set(location, "float", x, y)

    def uniform3f(self, location: int, x: float, y: float, z: float, /) -> None:
        self._set(location, "float", x, y, z)

    def uniform4f(self, location: int, x: float, y: float, z: float, w: float, /) -> None:
        self._set(location, "float", x, y, z, w)

    def uniform1i(self, location: int, x: int, /) -> None:
        self._set(location, "int", x)

    def uniform2i(self, location: int, x: int, y: int, /) -> None:
        self._set(location, "int", x, y)

    def uniform1ui(self, location: int, x: int, /) -> None:
        self._set(location, "uint", x)

    def uniform4ui(self, location: int, x: int, y: int, z: int, w: int, /) -> None:
        self._set(location, "uint", x, y, z, w)

    def uniform1fv(
        self, location: int, data: Floats, /, src_offset: int = 0, src_length: int = 0
    ) -> None:
        self._set_array(location, (1, 1), data, src_offset, src_length)

    def uniform2fv(
        self, location: int, data: Floats, /, src_offset: int = 0, src_length: int = 0
    ) -> None:
        self._set_array(location, (1, 2), data, src_offset, src_length)

    def uniform3fv(
        self, location: int, data: Floats, /, src_offset: int = 0, src_length: int = 0
    ) -> None:
        self._set_array(location, (1, 3), data, src_offset, src_length)

    def uniform4fv(
        self, location: int, data: Floats, /, src_offset: int = 0, src_length: int = 0
    ) -> None:
        self._set_array(location, (1, 4), data, src_offset, src_length)

    def uniformMatrix3fv(
        self,
        location: int,
        transpose: bool,
        data: Floats,
        /,
        src_offset: int = 0,
        src_length: int = 0,
    ) -> None:
        self._set_array(location, (3, 3), data, src_offset, src_length, transpose)

    def uniformMatrix4fv(
        self,
        location: int,
        transpose: bool,
        data: Floats,
        /,
        src_offset: int = 0,
        src_length: int = 0,
    ) -> None:
        self._set_array(location, (4, 4), data, src_offset, src_length, transpose)


def _info(variables: list[Variable], index: int) -> ActiveInfo:
    if not 0 <= index < len(variables):
        raise invalid_value(f"there are {len(variables)} active variables, and none at {index}")
    found = variables[index]
    return found.name + ("[0]" if found.length else ""), found.count, found.type.enum
