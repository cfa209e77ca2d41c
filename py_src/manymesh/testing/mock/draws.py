"""MockGL's draw calls: everything that WebGL2 checks before it draws, and fetches past a buffer."""

from dataclasses import dataclass

import numpy as np

from manymesh.gl import constants as C
from manymesh.gl.arguments import as_table
from manymesh.gl.protocol import Table
from manymesh.testing.mock.buffers import DTYPES, Buffers
from manymesh.testing.mock.context import (
    FetchError,
    GLObject,
    check_enum,
    check_not_negative,
    invalid_operation,
)
from manymesh.testing.mock.formats import FORMATS
from manymesh.testing.mock.framebuffers import Framebuffer, Framebuffers
from manymesh.testing.mock.glsl import Variable
from manymesh.testing.mock.link import Linked
from manymesh.testing.mock.programs import Program, Programs
from manymesh.testing.mock.records import BoundTexture, Draw
from manymesh.testing.mock.store import Snapshot
from manymesh.testing.mock.textures import Texture

_MODES = range(C.POINTS, C.TRIANGLE_FAN + 1)
_CONSTANT_SCALARS = {C.FLOAT: "float", C.INT: "int", C.UNSIGNED_INT: "uint"}


@dataclass(eq=False)
class Query(GLObject):
    has_drawn: bool | None = None  # None until it has begun.


class Draws(Buffers, Programs, Framebuffers):
    draws: list[Draw]
    _failures: dict[str, BaseException]
    check_fetches = True
    """Whether a fetch past a buffer raises FetchError. If not, it reads zeros."""

    def createQuery(self) -> int:
        return self._create(Query())

    def deleteQuery(self, query: int, /) -> None:
        self._delete(query, Query)

    def beginQuery(self, target: int, query: int, /) -> None:
        check_enum(target, (C.ANY_SAMPLES_PASSED,), "query target")
        if self._state.get(target):
            raise invalid_operation("another query is active")
        self._state[target] = self._get(query, Query)
        self._state[target].has_drawn = False

    def endQuery(self, target: int, /) -> None:
        if not self._state.pop(target, None):
            raise invalid_operation("no query is active")

    def getQueryParameter(self, query: int, pname: int, /) -> bool | int:
        """It has no pixels, so whatever was drawn counts as seen."""
        check_enum(pname, (C.QUERY_RESULT, C.QUERY_RESULT_AVAILABLE), "query parameter")
        found = self._get(query, Query)
        if found.has_drawn is None or found is self._state.get(C.ANY_SAMPLES_PASSED):
            raise invalid_operation(f"query {query} is active, or has never been")
        return int(found.has_drawn) if pname == C.QUERY_RESULT else True

    def drawArrays(self, mode: int, first: int, count: int, /) -> None:
        self._draw("drawArrays", mode, count, None, first, 1)

    def drawArraysInstanced(self, mode: int, first: int, count: int, instances: int, /) -> None:
        self._draw("drawArraysInstanced", mode, count, None, first, instances)

    def drawElements(self, mode: int, count: int, type: int, offset: int, /) -> None:
        self._draw("drawElements", mode, count, type, offset, 1)

    def drawElementsInstanced(
        self, mode: int, count: int, type: int, offset: int, instances: int, /
    ) -> None:
        self._draw("drawElementsInstanced", mode, count, type, offset, instances)

    def drawElementsInstancedRuns(
        self, mode: int, count: int, type: int, offset: int,
        pointers: Table, runs: Table, repeat: int, /,
    ) -> None:  # fmt: skip
        rows, runs = as_table(pointers, 8, "pointers").tolist(), as_table(runs, 2, "runs")
        if not self.record and len(runs) > 2:
            # Only these can fail where the others pass. The last also leaves the final state.
            reach = runs.sum(axis=1, dtype=np.int64)
            runs = runs[[runs.min(axis=1).argmin(), reach.argmax(), -1]]
        for first, length in runs.tolist():
            for buffer, location, size, item, normalized, integer, stride, start in rows:
                Buffers.bindBuffer(self, C.ARRAY_BUFFER, buffer)
                start += first * stride
                self._point(location, size, item, bool(normalized), bool(integer), stride, start)
            self._draw("drawElementsInstanced", mode, count, type, offset, length * repeat)

    def multiDrawElementsInstancedWEBGL(
        self, mode: int, counts: Table, type: int, offsets: Table, instances: Table, /
    ) -> None:
        self._check_extension("WEBGL_multi_draw")
        draws = list(
            enumerate(zip(counts.tolist(), offsets.tolist(), instances.tolist(), strict=True))
        )
        if not self.record and draws:  # Only the one that reaches farthest can fail alone.
            draws = [draws[int((offsets + counts * DTYPES[type].itemsize).argmax())]]
        for draw_id, (count, offset, copies) in draws:
            self._draw(
                "multiDrawElementsInstancedWEBGL", mode, count, type, offset, copies, draw_id
            )

    def _draw(
        self,
        method: str,
        mode: int,
        count: int,
        type: int | None,
        start: int,
        instances: int,
        draw_id: int = 0,
    ) -> None:
        if method in self._failures:  # Also for one draw of a table of runs.
            raise self._failures.pop(method)
        check_enum(mode, _MODES, "primitive")
        check_not_negative(count=count, start=start, instances=instances)
        vertices = start + count if type is None else self._indexed_vertices(count, type, start)
        program: Program | None = self._state[C.CURRENT_PROGRAM]
        if program is None or program.linked is None:
            raise invalid_operation("no linked program is in use")
        linked, array = program.linked, self._array
        framebuffer = self._complete(C.DRAW_FRAMEBUFFER)
        self._check_outputs(linked, framebuffer)
        self._check_attributes(linked)
        textures = self._sampled_textures(program, linked, framebuffer)
        blocks = self._block_bytes(linked)
        if count and instances and self.check_fetches:
            self._check_fetches(linked, vertices, instances)
        if query := self._state.get(C.ANY_SAMPLES_PASSED):
            query.has_drawn = True
        if not self.record:
            return
        buffers = {
            location: buffer.store.snapshot()
            for location, _ in linked.columns
            if (buffer := array.pointers[location].buffer)
        }
        indices = (array.indices.store.snapshot(), type) if array.indices and type else None
        self.draws.append(
            Draw(
                *(method, mode, count, instances, program.handle, framebuffer.handle, textures),
                *(program.sources, self._state.copy(), linked, program.values.copy(), blocks),
                *(array.pointers.copy(), buffers, indices, start, draw_id),
            )
        )

    def _indexed_vertices(self, count: int, type: int, offset: int) -> int:
        check_enum(type, (C.UNSIGNED_BYTE, C.UNSIGNED_SHORT, C.UNSIGNED_INT), "index type")
        buffer, dtype = self._bound_buffer(C.ELEMENT_ARRAY_BUFFER), DTYPES[type]
        if offset % dtype.itemsize or (count and offset + count * dtype.itemsize > buffer.size):
            raise invalid_operation(
                f"{count} indices of {dtype} at byte {offset} are misaligned, or do not fit "
                f"buffer {buffer.handle}, which has {buffer.size} bytes"
            )
        known, key = buffer.store.derived, (count, type, offset)
        if count and key not in known:
            indices = np.frombuffer(buffer.store.data, dtype, count, offset)
            # WebGL2 always takes a type's highest value as a primitive restart.
            drawn = indices[indices != np.iinfo(dtype).max]
            known[key] = int(drawn.max()) + 1 if drawn.size else 0
        return int(known.get(key, 0))

    def _check_outputs(self, linked: Linked, framebuffer: Framebuffer) -> None:
        if self._state[C.RASTERIZER_DISCARD] or not any(self._state[C.COLOR_WRITEMASK]):
            return
        for location, target in framebuffer.targets.items():
            output = linked.outputs.get(location)
            if output is None or output.type.scalar != target.scalar:
                raise invalid_operation(
                    f"draw buffer {location} needs a {target.scalar} output from the fragment "
                    "shader; write one, or turn the buffer off with drawBuffers"
                )

    def _check_attributes(self, linked: Linked) -> None:
        pointers = self._array.pointers
        for location, pointer in enumerate(pointers):
            if pointer.enabled and pointer.buffer is None:
                raise invalid_operation(f"attribute {location} is enabled, but has no buffer")
        for location, variable in linked.columns:
            pointer = pointers[location]
            if not pointer.enabled:
                given = _CONSTANT_SCALARS[self._state[C.CURRENT_VERTEX_ATTRIB, location][4]]
            elif pointer.integer:
                given = "int" if DTYPES[pointer.type].kind == "i" else "uint"
            else:
                given = "float"
            if given != variable.type.scalar:
                raise invalid_operation(
                    f"{variable.type_name} {variable.name} gets {given} values at location "
                    f"{location}, from {'its array' if pointer.enabled else 'the constant'}"
                )

    def _check_fetches(self, linked: Linked, vertices: int, instances: int) -> None:
        pointers = self._array.pointers
        for location, variable in linked.columns:
            pointer = pointers[location]
            if pointer.enabled and pointer.buffer:
                rows = -(-instances // pointer.divisor) if pointer.divisor else vertices
                width = pointer.item_bytes
                end = pointer.offset + (rows - 1) * (pointer.stride or width) + width
                if rows and end > pointer.buffer.size:
                    raise FetchError(
                        C.NO_ERROR,
                        f"{variable.name} (location {location}, offset {pointer.offset}, stride "
                        f"{pointer.stride}, divisor {pointer.divisor}) reads {rows} items, to byte "
                        f"{end}, but buffer {pointer.buffer.handle} has {pointer.buffer.size}",
                    )

    def _block_bytes(self, linked: Linked) -> list[tuple[Snapshot, int]]:
        blocks, state = [], self._state
        for block in linked.blocks:
            buffer = state[C.UNIFORM_BUFFER_BINDING, block.binding]
            start = state[C.UNIFORM_BUFFER_START, block.binding]
            room = buffer.size - start if buffer else 0
            room = min(room, state[C.UNIFORM_BUFFER_SIZE, block.binding] or room)
            if room < block.size:
                raise invalid_operation(
                    f"block {block.name} needs {block.size} bytes, but binding {block.binding} "
                    f"has {room}"
                )
            blocks.append((buffer.store.snapshot(), start))
        return blocks

    def _sampled_textures(
        self, program: Program, linked: Linked, framebuffer: Framebuffer
    ) -> dict[str, BoundTexture | None]:
        textures: dict[str, BoundTexture | None] = {}
        users: dict[int, Variable] = {}
        for uniform in linked.samplers:
            for index, unit in enumerate(program.values[uniform.name].ravel().tolist()):
                other = users.setdefault(unit, uniform)
                if other.type_name != uniform.type_name:
                    raise invalid_operation(
                        f"{other.name} and {uniform.name} differ in type, but share unit {unit}"
                    )
                binding = (
                    C.TEXTURE_BINDING_3D if "3D" in uniform.type_name else C.TEXTURE_BINDING_2D
                )
                binding = C.TEXTURE_BINDING_2D_ARRAY if "Array" in uniform.type_name else binding
                texture = self._state[binding, unit]
                name = f"{uniform.name}[{index}]" if uniform.length else uniform.name
                stored = texture and texture.levels
                textures[name] = (
                    self._sample(uniform, unit, texture, framebuffer) if stored else None
                )
        return textures

    def _sample(
        self, uniform: Variable, unit: int, texture: Texture, framebuffer: Framebuffer
    ) -> BoundTexture:
        parameters = (self._state[C.SAMPLER_BINDING, unit] or texture.sampler).parameters
        kind, minify = FORMATS[texture.format].kind, parameters[C.TEXTURE_MIN_FILTER]
        compares = kind == "depth" and parameters[C.TEXTURE_COMPARE_MODE] != C.NONE
        nearest = minify in (C.NEAREST, C.NEAREST_MIPMAP_NEAREST)
        nearest &= parameters[C.TEXTURE_MAG_FILTER] == C.NEAREST
        complete = nearest or compares or self._filterable(texture.format)
        wanted = {"i": "int", "u": "uint"}.get(uniform.type_name[0], "float")
        wanted = "shadow" if uniform.type_name.endswith("Shadow") else wanted
        given = "shadow" if compares else kind if kind in ("int", "uint") else "float"
        if complete and given != wanted:
            raise invalid_operation(
                f"{uniform.type_name} {uniform.name} cannot sample texture {texture.handle}, "
                f"which is {C.name_of(texture.format)} and gives {given} values"
            )
        last = texture.base_level if minify in (C.NEAREST, C.LINEAR) else texture.max_level
        for each in framebuffer.attachments.values():
            if each.image is texture and texture.base_level <= each.level <= last:
                raise invalid_operation(
                    f"{uniform.name} samples texture {texture.handle}, which is being drawn into"
                )
        texels = texture.store.snapshot() if texture.store else None
        description = (texture.handle, unit, texture.format, texture.size, texture.levels)
        return BoundTexture(*description, parameters, complete, texels)
